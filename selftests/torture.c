// SPDX-License-Identifier: GPL-2.0-only
/*
 * Everything at once: every trigger and sampler, storms of processes, readers
 * that stall, close or are killed, control from several processes, and CPU
 * hotplug. A round ends by unloading the module under a running session.
 *
 * PMUSAMPLE_SEED fixes each actor's choices, though not their interleaving.
 * PMUSAMPLE_TORTURE_ROUNDS sets the length, and PMUSAMPLE_TORTURE_SCALE multiplies
 * what each round must do.
 */
#include "lib/harness.h"
#include "lib/random.h"

#define SAMPLES_PER_ROUND	10000
#define STARTS_PER_ROUND	10
#define HOTPLUGS_PER_ROUND	2
#define CONTESTED		OWN "-contested"

static struct progress {
	_Atomic long samples, streams, starts, hotplugs, loads, processes, requests, killed;
	_Atomic bool over;
} *progress;

static void count_stream(struct stream *stream)
{
	progress->samples += stream->sample_count;
	progress->streams++;
	stream_free(stream);
}

static struct attr random_filter(void)
{
	switch (below(8)) {
	case 0:
		return U32(PID, getpid());
	case 1:
		return U32(TID, gettid());
	case 2:
		return STRING(CGROUP, "/");
	default:
		return NOTHING;
	}
}

static void configure(struct session *session, bool flight)
{
	for (int id = 1, count = 2 + below(4); id <= count; id++) {
		__u64 period;
		struct event event = random_event(one_of(1, 2, 5) * MS, &period);
		__u64 samplers = samplers_for(event) & (one_in(4) ? ~0ULL : random());
		bool freezes = flight && event.kind == PMUSAMPLE_KIND_MARK && one_in(2);
		struct attr filter = random_filter();

		set_action(session, id, samplers, filter, U32(STACKCOPY_SIZE, 256),
			   U32(ACTION_FLAGS, (freezes ? PMUSAMPLE_ACTION_FREEZE : 0) |
					     (one_in(2) ? PMUSAMPLE_ACTION_TABLES : 0)));
		add_trigger(session, event, period, id);
	}
}

static void read_until_killed(void *session)
{
	struct session own = { .name = ((struct session *)session)->name, .fd = -1 };

	for (;;)
		read_some(&own, 1 + below(5000));
}

/* A layout that leads through whatever the file's first bytes point to. */
static struct pmusample_interpreter random_interpreter(const struct pmusample_map_record *map)
{
	struct pmusample_interpreter interpreter = { map->offset, PMUSAMPLE_LANGUAGE_PYTHON };
	__u16 *offset = &interpreter.python.first_interpreter;

	while (offset < &interpreter.python.padding)
		*offset++ = 8 * below(32);
	interpreter.python.runtime = 8 * below(map->size / 4);
	return interpreter;
}

/* One rule for the whole file, which leads anywhere. */
static void load_table(int offers, const struct pmusample_map_record *map)
{
	const struct {
		struct pmusample_rule rule;
		__u32 start;
		__u16 index;
	} contents = { { 8 * below(9), -8, -16, .kind = below(PMUSAMPLE_RULE_NONE + 1) } };
	const struct pmusample_interpreter interpreter = random_interpreter(map);

	sys(ioctl(offers, PMUSAMPLE_IOC_LOAD_TABLE,
		  &(struct pmusample_table){ map->device, map->inode, map->file_size, map->mtime,
					     map->ctime, 0, ~0ULL, (uintptr_t)&contents, 1, 1,
					     one_in(2) ? (uintptr_t)&interpreter : 0 }) &&
			    errno != EEXIST ?
		    -1 : 0);
}

/* Open what is offered for a moment, and leave the rest unread. */
static void take_offers(struct session *session)
{
	int offers = ioctl(session_fd(session), PMUSAMPLE_IOC_OFFERS);
	struct pmusample_offer offer;

	sys(offers);
	for (int left = below(20); left && read(offers, &offer, sizeof(offer)) > 0; left--) {
		if (one_in(2))
			close(ioctl(offers, PMUSAMPLE_IOC_OPEN_OFFERED, &offer.serial));
		if (offer.flags & PMUSAMPLE_OFFER_NEEDS_TABLE)
			load_table(offers, &offer.map);
	}
	nap(below(100 * MS));
	close(offers);
}

static void linger(void)
{
	nap(one_of(10, 100, 400) * MS);
}

/* Whatever the earlier readers did, the last must get a stream that checks. */
static void misbehave(struct session *session)
{
	pid_t reader;

	switch (below(session->name ? 5 : 3)) {
	case 0:
		drain(session);
		linger();
		break;
	case 1:
		break;
	case 2:
		for (int i = 0; i < 2; i++) {
			sys(read_some(session, 1 + below(5000)));
			linger();
			sys(ioctl(session->fd, PMUSAMPLE_IOC_ROTATE));
			count_stream(collect(session));
		}
		break;
	case 3:
		sys(read_some(session, 1 + below(50000)));
		session_close(session);
		break;
	default:
		reader = spawn(read_until_killed, session);
		linger();
		kill_and_reap(reader);
		progress->killed++;
	}
	linger();
}

static void fly(struct session *session)
{
	for (int i = 0; i < 2; i++) {
		linger();
		attempt(session, MARK, U64(VALUE, i));
		if (session->name)
			count_stream(dump(session));
		attempt(session, THAW);
	}
}

static void record(void *name)
{
	while (!progress->over) {
		struct session *session = one_in(2) ? session_named(name) : session_private();
		__u32 ring = one_of(32 * KIB, 512 * KIB, 512 * KIB);
		bool flight = one_in(4);

		configure(session, flight);
		/* The others may hold every counter of the PMU. */
		if (!attempt(session, START, U32(RING_SIZE, ring), EVENT(PAGE_FAULTS), EVENT(ticks()),
			     U32(START_FLAGS, flight ? PMUSAMPLE_START_FLIGHT : 0))) {
			progress->starts++;
			attempt(session, MARK, U64(VALUE, 0));
			if (!session->name)
				take_offers(session);
			(flight ? fly : misbehave)(session);
			books_of(session, ALL_TRIGGERS);
			count_stream(finish(session));
		} else {
			require(reply.error == EBUSY, "START failed with %d: %s", reply.error, reply.text);
		}
		if (session->name)
			ask(session, RESET);
		session_close(session);
		free(session);
	}
}

/* The others spend most of their time in starts and stops. This one samples through them all. */
static void record_steadily(void *unused)
{
	struct session *session = session_of(ticks(), 10 * MS, SAMPLER(THREAD) | STACKS);

	add_trigger(session, tracepoint("syscalls", "sys_enter_getppid"), 1, 1);
	await(!attempt(session, START, U32(RING_SIZE, 4 * MIB)));
	while (!progress->over) {
		sys(read_some(session, 1));
		for (int i = 0; i < 5000 && !progress->over; i++) {
			syscall(SYS_getppid);
			if (i % 100 == 0)
				nap(10 * MS);
		}
		sys(ioctl(session->fd, PMUSAMPLE_IOC_ROTATE));
		count_stream(collect(session));
	}
	count_stream(finish(session));
}

/* Runs that end as soon as they have begun. */
static void flicker(void *unused)
{
	struct session *session = session_of(one_in(2) ? TIMER : CPU_CLOCK, 5 * MS, STACKS,
					     U32(PID, getpid()));

	for (; !progress->over; progress->starts++) {
		start(session, U32(RING_SIZE, 8 * KIB), U32(START_FLAGS, PMUSAMPLE_START_DISCARD));
		stop(session);
		books_of(session, 1);
	}
}

/* Several of these fight over one session, so any request may be refused. */
static void meddle(void *unused)
{
	struct session *session = session_named(CONTESTED);
	struct pmusample_books books;
	struct event event;
	__u64 period;

	for (; !progress->over; progress->requests++) {
		nap(below(100 * MS));
		switch (below(12)) {
		case 0 ... 1:
			attempt(session, ACTION_SET, U32(ACTION, 1),
				U64(SAMPLERS, SAMPLER(THREAD) | STACKS), random_filter());
			break;
		case 2 ... 4:
			event = random_event(10 * MS, &period);
			attempt(session, TRIGGER_ADD, TRIGGER(event, period, 1));
			break;
		case 5 ... 6:
			if (one_in(2))
				attempt(session, START, U32(START_FLAGS, below(4) | PMUSAMPLE_START_PREPARE));
			progress->starts += !attempt(session, START, U32(START_FLAGS, below(4))) ||
					    !attempt(session, START, U32(START_FLAGS, PMUSAMPLE_START_LAUNCH));
			break;
		case 7:
			attempt(session, STOP);
			break;
		case 8:
			attempt(session, RESET);
			break;
		case 9:
			attempt(NULL, MARK, U64(VALUE, 1));
			break;
		default:
			attempt(session, BOOKS_GET);
			for_each_message(message) {
				memcpy(&books,
				       mnl_attr_get_payload(message->attrs[PMUSAMPLE_A_BOOKS]),
				       sizeof(books));
				books_add(&(struct pmusample_books){}, &books);
			}
		}
	}
}

static void read_contested(void *unused)
{
	struct pmusample_attach attach = { CONTESTED };
	struct session device = { .fd = -1 };

	while (!progress->over) {
		ssize_t got = -1;

		device.fd = sys(open(PMUSAMPLE_DEVICE, O_RDONLY | O_NONBLOCK));
		if (!ioctl(device.fd, PMUSAMPLE_IOC_ATTACH, &attach)) {
			while (!progress->over && (got = read_some(&device, 64 * KIB)) &&
			       (got > 0 || errno == EAGAIN))
				nap(got > 0 ? 0 : 50 * MS);
		}
		if (!got && device.bytes.size)
			count_stream(stream_check(&device.bytes));
		session_close(&device);
		nap(100 * MS);
	}
}

static void live_briefly(void *unused)
{
	sys(prctl(PR_SET_NAME, "storm"));
	map_pages(1, PROT_READ | PROT_EXEC);
	for (int i = below(3); i; i--)
		spawn_thread(one_in(2) ? do_nothing : sleep_forever, NULL);
	if (one_in(3))
		exec_busy("1");
	if (one_in(3)) {
		spawn_thread(exec_busy, "1");
		sleep_forever(NULL);
	}
}

static void storm(void *unused)
{
	for (; !progress->over; progress->processes++) {
		pid_t child = spawn(live_briefly, NULL);

		nap(below(20 * MS));
		(one_in(4) ? kill_and_reap : reap)(child);
	}
}

static void cycle_cpus(void *unused)
{
	long cpus = sysconf(_SC_NPROCESSORS_CONF);

	for (; !progress->over; progress->hotplugs++) {
		char *path = text("/sys/devices/system/cpu/cpu%u/online", 1 + below(cpus - 1));

		require(try_write(path, "0"), "%s: %m", path);
		nap(below(300 * MS));
		require(try_write(path, "1"), "%s: %m", path);
		nap(below(2 * SECOND));
		free(path);
	}
}

static void reload(void)
{
	const char *path = getenv("PMUSAMPLE_KO");
	struct session *left = session_named(OWN "-left");
	int fd;

	require(path, "PMUSAMPLE_KO does not name the module");
	fd = sys(open(path, O_RDONLY));
	configure(left, false);
	attempt(left, START, EVENT(CPU_CLOCK));
	await(!syscall(SYS_delete_module, "pmusample", O_NONBLOCK));
	sys(syscall(SYS_finit_module, fd, "", 0));
	close(fd);
	netlink_reopen();
	progress->loads++;
}

static void run_round(long seed, long scale)
{
	const struct {
		work_fn *function;
		const void *argument;
	} actors[] = {
		{ record, OWN "-a" }, { record, OWN "-b" }, { meddle, NULL }, { meddle, NULL },
		{ read_contested, NULL }, { storm, NULL }, { cycle_cpus, NULL },
		{ record_steadily, NULL }, { flicker, NULL }, { flicker, NULL },
	};
	long samples = progress->samples + scale * SAMPLES_PER_ROUND;
	long starts = progress->starts + scale * STARTS_PER_ROUND;
	long hotplugs = progress->hotplugs + scale * HOTPLUGS_PER_ROUND;
	pid_t pids[ARRAY_SIZE(actors)];

	progress->over = false;
	for (size_t i = 0; i < ARRAY_SIZE(actors); i++) {
		srandom(seed * ARRAY_SIZE(actors) + i);
		pids[i] = spawn(actors[i].function, (void *)actors[i].argument);
	}
	while (progress->starts < starts || progress->hotplugs < hotplugs || progress->samples < samples) {
		require(!waitpid(-1, NULL, WNOHANG), "an actor has failed");
		nap(100 * MS);
	}
	progress->over = true;
	for (size_t i = 0; i < ARRAY_SIZE(actors); i++)
		reap(pids[i]);
}

CASE(everything_at_once)
{
	long rounds = setting("PMUSAMPLE_TORTURE_ROUNDS", 1), seed = setting("PMUSAMPLE_SEED", 1);
	long scale = setting("PMUSAMPLE_TORTURE_SCALE", 1);

	need("hotplug");
	note("seed %ld", seed);
	progress = shared(sizeof(*progress));
	/* So that it is put back, whenever this ends. */
	set_online(1, true);
	set(BUDGET, 25);
	for (long round = 1; round <= rounds; round++) {
		alarm(600 * scale);
		run_round(seed * 1000 + round, scale);
		for (long i = 0; i < scale; i++)
			reload();
		note("%ld loads, %ld starts, %ld hotplugs, %ld samples in %ld streams, %ld processes, %ld readers killed",
		     progress->loads, progress->starts, progress->hotplugs, progress->samples,
		     progress->streams, progress->processes, progress->killed);
	}
	require(progress->processes && progress->requests, "an actor did nothing");
}

TEST_HARNESS_MAIN
