// SPDX-License-Identifier: GPL-2.0-only
/* The records that name samples: threads, their changes, and maps. */
#include "lib/harness.h"

#include <link.h>

static struct session *session;

static void rename_and_end(void *name)
{
	rename_self(name);
}

CASE(the_census_is_what_proc_shows)
{
	pid_t thread = spawn_thread(sleep_forever, NULL);
	const struct pmusample_thread_record *record;
	struct stream *stream;
	char *maps, *line;
	int executable = 0;

	rename_self("census");
	session = session_of(MARKS, 0, 0);
	start(session);
	stream = finish(session);

	record = find_record(stream, thread, THREAD, r->tid == getpid());
	EXPECT_STREQ("census", record->comm);
	EXPECT_EQ(getppid(), record->parent_pid);
	EXPECT_EQ(0, record->record.flags);
	EXPECT_EQ(getpid(), find_record(stream, thread, THREAD, r->tid == thread)->pid);
	EXPECT_EQ(PMUSAMPLE_THREAD_IS_KERNEL, find_record(stream, thread, THREAD, r->tid == 2)->record.flags);
	EXPECT_TRUE(find_record(stream, thread, THREAD, !r->tid)->record.flags & PMUSAMPLE_THREAD_IS_IDLE);

	maps = read_file("/proc/self/maps");
	while ((line = strsep(&maps, "\n")) && *line) {
		const struct pmusample_map_record *map;
		__u64 start, end, offset, inode;
		char mode[5];
		int path;

		ASSERT_EQ(5, sscanf(line, "%llx-%llx %4s %llx %*s %llu %n", &start, &end, mode,
				    &offset, &inode, &path));
		if (mode[2] != 'x' || !strcmp(line + path, "[vsyscall]"))
			continue;
		map = find_record(stream, map, MAP, r->pid == getpid() && r->start == start);
		EXPECT_EQ(end - start, map->size);
		EXPECT_STREQ(line + path, map_path(map));
		EXPECT_EQ(inode ? PMUSAMPLE_MAP_FILE : 0, map->record.flags);
		EXPECT_EQ(inode, map->inode);
		EXPECT_EQ(offset, map->offset);
		executable++;
	}
	EXPECT_EQ(executable, count_records(stream, map, MAP, r->pid == getpid()));
}

static int find_build_id(struct dl_phdr_info *program, size_t size, void *found)
{
	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		const char *at = (const char *)(program->dlpi_addr + segment->p_vaddr);
		const char *end = at + segment->p_memsz;

		while (segment->p_type == PT_NOTE && at < end) {
			const ElfW(Nhdr) *header = (const void *)at;

			if (header->n_type == NT_GNU_BUILD_ID)
				*(const void **)found = header;
			at += sizeof(*header) + (header->n_namesz + 3) / 4 * 4 + (header->n_descsz + 3) / 4 * 4;
		}
	}
	return 1;
}

CASE(a_map_has_the_build_id)
{
	const struct pmusample_map_record *map;
	const ElfW(Nhdr) *header = NULL;

	dl_iterate_phdr(find_build_id, &header);
	ASSERT_TRUE(header);
	session = session_of(MARKS, 0, 0, U32(PID, getpid()));
	start(session);
	map = find_record(finish(session), map, MAP, (unsigned long)find_build_id - r->start < r->size);
	ASSERT_EQ(header->n_descsz, map->build_id_size);
	EXPECT_EQ(0, memcmp((const char *)(header + 1) + 4, map->build_id, map->build_id_size));
}

static __s64 nanoseconds(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec;
}

CASE(new_maps)
{
	char path[] = "/dev/shm/a map XXXXXX", *file, *data, *anonymous;
	const struct timespec times[] = { { 5, 6 }, { 7, 8 } };
	const struct pmusample_map_record *map;
	size_t page = getpagesize();
	int fd = sys(mkstemp(path));
	struct stream *stream;
	struct stat status;

	sys(ftruncate(fd, 3 * page + 1));
	sys(futimens(fd, times));
	sys(fstat(fd, &status));
	session = session_of(MARKS, 0, 0, U32(PID, getpid()));
	start(session);
	file = mmap(NULL, 2 * page, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, page);
	data = mmap(NULL, page, PROT_READ, MAP_PRIVATE, fd, 0);
	anonymous = (char *)map_pages(3 * page, PROT_READ | PROT_WRITE) + page;
	sys(mprotect(anonymous, page, PROT_READ | PROT_EXEC));
	stream = finish(session);
	unlink(path);

	map = find_record(stream, map, MAP, r->start == (unsigned long)file);
	EXPECT_STREQ(path, map_path(map));
	EXPECT_EQ(PMUSAMPLE_MAP_FILE, map->record.flags);
	EXPECT_EQ(getpid(), map->pid);
	EXPECT_EQ(2 * page, map->size);
	EXPECT_EQ(page, map->offset);
	EXPECT_EQ(status.st_dev, map->device);
	EXPECT_EQ(status.st_ino, map->inode);
	EXPECT_EQ(status.st_size, map->file_size);
	EXPECT_EQ(7 * SECOND + 8, map->mtime);
	EXPECT_EQ(nanoseconds(status.st_ctim), map->ctime);
	EXPECT_EQ(0, map->build_id_size);

	map = find_record(stream, map, MAP, r->start == (unsigned long)anonymous);
	EXPECT_STREQ("", map_path(map));
	EXPECT_EQ(0, map->record.flags);
	EXPECT_EQ(page, map->size);
	EXPECT_EQ(0, count_records(stream, map, MAP, r->start == (unsigned long)data));
}

/* Hold the census of the session's next stream to the kernel's own list. */
static void require_census_of_live_maps(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	const struct pmusample_map_record *map;
	__u64 start, end, offset, inode, total = 0;
	struct stream *stream;
	char mode[5];

	sys(ioctl(session->fd, PMUSAMPLE_IOC_ROTATE));
	collect(session);
	stream = finish(session);
	require(!stream->forgetful, "names were lost");
	map = find_record(stream, map, MAP, r->pid == getpid());
	while (fscanf(maps, "%llx-%llx %4s %llx %*s %llu%*[^\n]", &start, &end, mode, &offset, &inode) == 5) {
		if (mode[2] != 'x' || start >> 63)
			continue;
		for (__u64 at = start; at < end; at += map->size, map = (const void *)map + map->record.length) {
			require(map->record.type == PMUSAMPLE_RECORD_MAP && map->start == at &&
				map->inode == inode && (!inode || map->offset == offset + at - start),
				"the census differs at %llx", at);
		}
		total += end - start;
	}
	for_each_record(r, stream, map, MAP)
		total -= r->pid == getpid() ? r->size : 0;
	require_equal(total, 0);
	fclose(maps);
}

CASE(the_census_follows_unmaps_and_moves)
{
	const size_t page = getpagesize(), pages = 64;
	char *area = map_pages(pages * page, PROT_NONE);
	int fd = sys(memfd_create("code", 0));

	session = session_of(MARKS, 0, 0, U32(PID, getpid()));
	start(session);
	sys(read_some(session, 1));
	srandom(1);
	for (int i = 0; i < 600; i++) {
		size_t size = (1 + random() % 8) * page;
		char *at = area + random() % (pages - 8) * page, *to = area + random() % (pages - 8) * page;
		int rights = random() % 3 ? PROT_READ | PROT_EXEC : PROT_READ;

		/* Some of these fail, because the range has a hole or spans several maps. */
		switch (random() % 5) {
		case 0:
			(void)mmap(at, size, rights, MAP_PRIVATE | MAP_FIXED, fd, random() % 9 * page);
			break;
		case 1:
			(void)mmap(at, size, rights, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0);
			break;
		case 2:
			mprotect(at, size, rights);
			break;
		case 3:
			munmap(at, size);
			break;
		default:
			mremap(at, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to);
		}
	}
	require_census_of_live_maps();
}

CASE(the_census_holds_many_maps)
{
	const size_t page = getpagesize(), count = has("debug-kernel") ? 3000 : 20000;
	char *area = map_pages(2 * count * page, PROT_NONE);

	for (size_t i = 0; i < count; i++)
		sys(mprotect(area + 2 * i * page, page, PROT_READ | PROT_EXEC));
	session = session_of(MARKS, 0, 0, U32(PID, getpid()));
	start(session);
	sys(read_some(session, 1));
	require_census_of_live_maps();
}

/* Load the module afresh, and return an address of its text. */
static __u64 reload_loop(void)
{
	require(!system("modprobe -r loop && modprobe loop"), "cannot load the loop module");
	return strtoull(read_file("/sys/module/loop/sections/.text"), NULL, 16);
}

static void require_module(const struct stream *stream, __u64 address, const char *name)
{
	find_record(stream, map, MAP, r->record.flags == PMUSAMPLE_MAP_MODULE &&
		    address - r->start < r->size && !strcmp(map_path(r), name));
}

CASE(a_module_is_told_of_however_late_it_is_loaded)
{
	__u64 address;

	need("loop-module");
	session = session_named(OWN);
	set_action(session, 1, 0, U32(ACTION_FLAGS, PMUSAMPLE_ACTION_FREEZE));
	add_trigger(session, MARKS, 0, 1);
	start(session, U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
	address = reload_loop();
	require_module(dump(session), address, "loop");

	mark(session, 0);
	address = reload_loop();
	require_module(dump(session), address, "");
	ask(session, THAW);
	EXPECT_EQ(0, count_records(dump(session), map, MAP, !r->pid && !*map_path(r)));

	session = session_of(MARKS, 0, 0);
	start(session);
	stop(session);
	address = reload_loop();
	require_module(collect(session), address, "");
}

CASE(a_module_that_loads_while_a_stream_is_read_is_told_of)
{
	__u64 address;

	need("loop-module");
	session = session_of(MARKS, 0, 0);
	start(session, U32(START_FLAGS, PMUSAMPLE_START_FLIGHT));
	sys(read_some(session, 1));
	address = reload_loop();
	require_module(collect(session), address, "");

	session = session_of(MARKS, 0, 0);
	start(session);
	sys(read_some(session, 1));
	sys(ioctl(session->fd, PMUSAMPLE_IOC_ROTATE));
	address = reload_loop();
	require_module(collect(session), address, "");
	require_module(finish(session), address, "loop");
}

CASE(fork_rename_and_exit)
{
	const struct pmusample_thread_record *fork, *rename, *exit;
	struct stream *stream;
	__u64 before, after;
	pid_t ids[2], other;

	rename_self("parent");
	other = spawn_thread(sleep_forever, NULL);
	session = session_of(MARKS, 0, 0);
	start(session);
	before = now();
	await_thread(ids[0] = spawn_thread(rename_and_end, "renamed"));
	reap(ids[1] = spawn(rename_and_end, "renamed"));
	after = now();
	ASSERT_TRUE(try_write(text("/proc/self/task/%d/comm", other), "by another"));
	stream = finish(session);

	for (int i = 0; i < 2; i++) {
		fork = find_record(stream, thread, FORK, r->tid == ids[i]);
		rename = find_record(stream, thread, RENAME, r->tid == ids[i]);
		exit = find_record(stream, thread, EXIT, r->tid == ids[i]);
		EXPECT_TRUE(fork < rename && rename < exit);
		EXPECT_EQ(i ? ids[i] : getpid(), fork->pid);
		EXPECT_EQ(ids[i], fork->ns_tid);
		EXPECT_EQ(getpid(), fork->parent_pid);
		EXPECT_EQ(gettid(), fork->parent_tid);
		EXPECT_STREQ("parent", fork->comm);
		EXPECT_STREQ("renamed", rename->comm);
		EXPECT_EQ(fork->start_time, exit->start_time);
		require_between(fork->start_time, before, fork->record.time);
		require_between(exit->record.time, before, after);
	}
	EXPECT_STREQ("by another", find_record(stream, thread, RENAME, r->tid == other)->comm);
}

static void burn_and_exec(void *unused)
{
	burn(20 * MS);
	exec_busy("50");
}

static void exec_from_a_thread(void *unused)
{
	rename_self("before");
	spawn_thread(burn_and_exec, NULL);
	sleep_forever(NULL);
}

CASE(exec_from_a_thread_that_does_not_lead)
{
	const char *program = workload("busy");
	pid_t child = spawn_held(exec_from_a_thread, NULL);
	const struct pmusample_thread_record *exec;
	const struct pmusample_map_record *image;
	struct stream *stream;

	session = session_of(ticks(), MS / 2, SAMPLER(THREAD) | STACKS, U32(PID, child));
	drain(session);
	start(session);
	resume(child);
	reap(child);
	stream = finish(session);

	exec = find_record(stream, thread, EXEC, true);
	image = find_record(stream, map, MAP, !strcmp(map_path(r), program));
	EXPECT_EQ(1, count_records(stream, thread, EXEC, true));
	EXPECT_EQ(child, exec->tid);
	EXPECT_STREQ("busy", exec->comm);
	EXPECT_TRUE(find_record(stream, thread, EXIT, r->tid == child) < exec);
	EXPECT_TRUE((const void *)exec < (const void *)image);
	EXPECT_EQ(1, count_records(stream, map, MAP, r > image && !strcmp(map_path(r), "[vdso]")));
	EXPECT_GT(count_samples(stream, s->tid != child && !strcmp(s->name->comm, "before")), 0);
	EXPECT_GT(count_samples(stream, s->tid == child && s->map == image), 0);
}

static void start_many(void *unused)
{
	for (int i = 0; i < 15; i++)
		reap(spawn(exec_busy, "2"));
}

/* The stream's checker demands a name and a map for each sample, from whichever CPU. */
CASE(a_storm_of_short_processes)
{
	const char *program = workload("busy");
	/* On the debug kernel, 2 kHz of PMIs leave an emulated CPU almost no time for the storm. */
	__u64 period = has("debug-kernel") ? 2 * MS : MS / 2;
	struct stream *stream;
	pid_t parents[2];

	session = session_of(ticks(), period, SAMPLER(THREAD) | STACKS, U32(PID, getpid()));
	add_trigger(session, SWITCHES, 1, 1);
	drain(session);
	start(session, U32(RING_SIZE, 4 * MIB));
	for (int i = 0; i < 2; i++)
		parents[i] = spawn(start_many, NULL);
	for (int i = 0; i < 2; i++)
		reap(parents[i]);
	stream = finish(session);

	EXPECT_FALSE(stream->forgetful);
	EXPECT_EQ(32, count_records(stream, thread, FORK, true));
	EXPECT_EQ(30, count_records(stream, thread, EXEC, true));
	EXPECT_EQ(32, count_records(stream, thread, EXIT, true));
	EXPECT_GT(count_samples(stream, s->map && !strcmp(map_path(s->map), program)), 0);
}

static void start_and_lose_names(void)
{
	pin(0);
	session = session_of(MARKS, 0, SAMPLER(THREAD), U32(PID, getpid()));
	start(session, U32(RING_SIZE, PMUSAMPLE_MIN_RING_SIZE));
	/* While this sample is unread, no later record may be folded into the census. */
	mark(session, 0);
	for (int round = 0; !get(ask(session, SESSION_GET), LIFECYCLE_LOST); round++) {
		require(round < 1000, "no record is lost");
		flood_with_renames(1000);
	}
}

/* Where the stream has the name, at @from or later; or 0. */
static size_t find_name(const char *name, size_t from)
{
	const char *all, *found;

	while (read_some(session, 64 * KIB) > 0)
		;
	all = (const char *)session->bytes.data;
	found = memmem(all + from, session->bytes.size - from, name, strlen(name));
	return found ? found - all : 0;
}

CASE(after_a_loss_the_state_is_sent_again)
{
	const struct pmusample_lifecycle_lost_record *lost = NULL;
	const struct sample *sample;
	struct stream *stream;

	start_and_lose_names();
	sys(fcntl(session->fd, F_SETFL, O_NONBLOCK));
	rename_self("unheard");
	await(find_name("unheard", 0));
	/* The maps come later if this process had them locked. */
	await(find_name("[vdso]", find_name("unheard", 0)));
	mark(session, 0);
	sys(fcntl(session->fd, F_SETFL, 0));
	stream = finish(session);

	for_each_record(r, stream, lifecycle_lost, LIFECYCLE_LOST)
		lost = r;
	EXPECT_EQ(2, count_records(stream, lifecycle_lost, LIFECYCLE_LOST, true));
	EXPECT_EQ(get(ask(session, SESSION_GET), LIFECYCLE_LOST), stream->summary->lifecycle_lost);
	EXPECT_GT(count_records(stream, map, MAP, (const void *)r > (const void *)lost), 2);
	sample = last_sample(stream);
	ASSERT_TRUE(sample->name);
	EXPECT_STREQ("unheard", sample->name->comm);
}

CASE(a_module_whose_record_is_lost_is_told_of)
{
	__u64 address;

	need("loop-module");
	start_and_lose_names();
	address = reload_loop();
	sys(read_some(session, 1));
	sys(ioctl(session->fd, PMUSAMPLE_IOC_ROTATE));
	require_module(collect(session), address, "");
}

TEST_HARNESS_MAIN
