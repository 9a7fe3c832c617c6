// SPDX-License-Identifier: GPL-2.0-only
/*
 * Nearly valid netlink requests and device calls. The kernel must stay quiet,
 * a refusal must give a reason and change nothing, and every stream must check.
 * PMUSAMPLE_SEED replays the calls, and PMUSAMPLE_FUZZ_CALLS sets their number.
 */
#include "lib/harness.h"
#include "lib/random.h"

#include <linux/genetlink.h>
#include <poll.h>

#define DEVICES		3
#define ACTIONS		3

static const char *const names[] = { PMUSAMPLE_DEFAULT_SESSION, OWN "-a", OWN "-b" };
static struct session devices[DEVICES];
static const char *cgroup;

static struct {
	long granted[PMUSAMPLE_CMD_THAW + 1], refused, device_calls, streams, samples;
} tally;

static void reopen(struct session *device)
{
	session_close(device);
	device->fd = sys(open(PMUSAMPLE_DEVICE, O_RDONLY | O_NONBLOCK));
	sys(ioctl(device->fd, PMUSAMPLE_IOC_TOKEN, &device->token));
}

static void end_stream(struct session *device)
{
	struct stream *stream;

	if (!device->bytes.size)
		return;
	stream = stream_check(&device->bytes);
	tally.streams++;
	tally.samples += stream->sample_count;
	stream_free(stream);
}

/* As read_some(), by way of a file. */
static ssize_t save_some(struct session *device, size_t size)
{
	static char piece[65536];
	static int file;
	ssize_t got;

	file = file ?: sys(memfd_create("saved", 0));
	got = ioctl(device->fd, PMUSAMPLE_IOC_SAVE, &(struct pmusample_save){ 0, file, size });
	if (got > 0)
		bytes_append(&device->bytes, piece, sys(pread(file, piece, got, 0)));
	return got;
}

static __u64 odd_number(void)
{
	return one_of(0, 1, 2, 7, 16, 17, 32, 33, 64, 255, 256, 1025, 0x10000, 0x7fffffff, 0x80000000,
		      0xffffffff, 1ULL << below(64), (1ULL << below(64)) - 1, ~0ULL, random());
}

#define maybe(times, attr) (one_in(times) ? (attr) : NOTHING)

static struct attr any_filter(void)
{
	switch (below(6)) {
	case 0:
		return U32(PID, one_of(1, getpid(), getppid()));
	case 1:
		return U32(TID, one_of(2, gettid()));
	case 2:
		return STRING(CGROUP, one_in(2) ? cgroup : "/");
	default:
		return NOTHING;
	}
}

static const char *any_cpus(void)
{
	static const char *const lists[] = { "0", "1", "0-1", "0,1", "0-N", "1-0", "0-1:1/2", "," };

	return lists[below(ARRAY_SIZE(lists))];
}

/* One draw for each statement: a seed must not depend on the compiler's order of evaluation. */
static struct nlmsghdr *build_valid(void *buffer, int command, struct session *target)
{
	static struct event events[2];
	struct attr attrs[12] = { session_attr(target) }, *next = attrs + 1;
	__u64 period;

	switch (command) {
	case PMUSAMPLE_CMD_INFO_GET:
		attrs[0] = NOTHING;
		break;
	case PMUSAMPLE_CMD_ACTION_SET:
		*next++ = U64(SAMPLERS, random() & samplers_for(one_in(4) ? TIMER : WALL));
		*next++ = maybe(20, U32(ACTION_FLAGS, below(8)));
		*next++ = maybe(3, U64(TAG, odd_number()));
		*next++ = maybe(3, U32(KSTACK_DEPTH, 1 + below(40)));
		*next++ = maybe(3, U32(USTACK_DEPTH, 1 + below(40)));
		*next++ = U32(STACKCOPY_SIZE, 1 + below(500));
		*next++ = maybe(20, U32(BRANCH_FILTER, below(256)));
		*next++ = maybe(20, U32(SIGNAL, SIGURG));
		*next++ = any_filter();
		__attribute__((fallthrough));
	case PMUSAMPLE_CMD_ACTION_DEL:
		*next++ = U32(ACTION, 1 + below(ACTIONS));
		break;
	case PMUSAMPLE_CMD_TRIGGER_ADD:
		events[0] = random_event(20 * MS, &period);
		*next++ = U32(ACTION, 1 + below(ACTIONS));
		*next++ = U32(KIND, events[0].kind);
		*next++ = (struct attr){ ATTR_EVENT, PMUSAMPLE_A_EVENT, 0, &events[0] };
		*next++ = one_in(5) ? U64(FREQUENCY, 1 + below(50)) : period_attr(period);
		*next++ = maybe(4, STRING(CPUS, any_cpus()));
		*next++ = maybe(3, U64(MIN_GAP, below(50 * MS)));
		break;
	case PMUSAMPLE_CMD_TRIGGER_DEL:
		*next++ = U32(TRIGGER, 1 + below(4));
		break;
	case PMUSAMPLE_CMD_START:
		if (one_in(4)) {
			*next++ = U32(START_FLAGS, PMUSAMPLE_START_LAUNCH);
			break;
		}
		*next++ = U32(RING_SIZE, (8 + below(57)) * KIB);
		*next++ = U32(START_FLAGS, below(4) | (one_in(4) ? PMUSAMPLE_START_MULTIPLEX : 0) |
					   (one_in(4) ? PMUSAMPLE_START_PREPARE : 0));
		*next++ = maybe(8, U32(ACTION, 1 + below(ACTIONS)));
		for (int i = below(3); i--;) {
			do
				events[i] = random_event(0, &period);
			while (events[i].kind != PMUSAMPLE_KIND_COUNTER);
			*next++ = (struct attr){ ATTR_EVENT, PMUSAMPLE_A_EVENT, 0, &events[i] };
		}
		break;
	case PMUSAMPLE_CMD_READ:
		*next++ = maybe(2, U32(SIZE, 1 + below(PMUSAMPLE_MAX_READ)));
		break;
	case PMUSAMPLE_CMD_MARK:
		*next++ = U64(VALUE, odd_number());
		break;
	}
	return request_build(buffer, command, is_dump(command), ARRAY(attrs, next - attrs));
}

static struct nlattr *any_attr(void *payload, size_t size)
{
	struct nlattr *attr, *chosen = NULL;
	int seen = 0;

	mnl_attr_for_each_payload(payload, size) {
		if (one_in(++seen))
			chosen = attr;
	}
	if (chosen && chosen->nla_type & NLA_F_NESTED && !one_in(4))
		return any_attr(mnl_attr_get_payload(chosen), mnl_attr_get_payload_len(chosen)) ?: chosen;
	return chosen;
}

/* The netlink header keeps its type, so that every request goes to this family. */
static void mutate(struct nlmsghdr *request)
{
	struct genlmsghdr *generic = mnl_nlmsg_get_payload(request);
	size_t size = mnl_nlmsg_get_payload_len(request) - GENL_HDRLEN;
	struct nlattr *attr = any_attr(generic + 1, size);
	size_t length = attr ? mnl_attr_get_payload_len(attr) : 0;
	__u64 number = odd_number();

	switch (attr ? below(12) : 0) {
	case 0:
		mnl_attr_put(request, below(PMUSAMPLE_A_MAX + 3), number % 2 ? 4 : 8, &number);
		break;
	case 1:
		attr->nla_type = below(PMUSAMPLE_A_MAX + 3) | (attr->nla_type & NLA_F_NESTED);
		break;
	case 2:
		attr->nla_len = below(attr->nla_len + 9);
		break;
	case 3:
		request->nlmsg_len -= below(size + 1) & ~3;
		break;
	case 4:
		for (int copies = one_of(1, 1, 4, 17, 65); copies && request->nlmsg_len + length < 4000; copies--)
			mnl_attr_put(request, attr->nla_type, length, mnl_attr_get_payload(attr));
		break;
	case 5:
		generic->cmd = below(PMUSAMPLE_CMD_STATE_NTF + 2);
		break;
	case 6:
		request->nlmsg_flags ^= NLM_F_DUMP | NLM_F_ACK;
		break;
	case 7:
		if (length)
			((char *)mnl_attr_get_payload(attr))[below(length)] = number;
		break;
	default:
		memcpy(mnl_attr_get_payload(attr), &number, length < 8 ? length : 8);
	}
}

/* Keep the fuzzer alive and its sessions its own. Return the device that the request names. */
static struct session *tame(struct nlmsghdr *request)
{
	struct session *device = NULL;
	struct nlattr *attr;

	mnl_attr_for_each(attr, request, GENL_HDRLEN) {
		size_t length = mnl_attr_get_payload_len(attr);
		void *value = mnl_attr_get_payload(attr);
		int type = mnl_attr_get_type(attr);

		if (type == PMUSAMPLE_A_SIGNAL && length == 4 && *(__u32 *)value - 1 < 64)
			*(__u32 *)value = SIGURG;
		if (type == PMUSAMPLE_A_SESSION && length && strncmp(value, OWN, strlen(OWN)) &&
		    strncmp(value, PMUSAMPLE_DEFAULT_SESSION, length))
			*(char *)value = '/';
		for (int i = 0; i < DEVICES && type == PMUSAMPLE_A_TOKEN && length == 8; i++)
			device = devices[i].token == mnl_attr_get_u64(attr) ? &devices[i] : device;
	}
	return device;
}

static int any_command(void)
{
	/* Those that wait for grace periods are rare, or a long run would take days. */
	static const int weights[] = {
		[PMUSAMPLE_CMD_INFO_GET] = 20, [PMUSAMPLE_CMD_SESSION_GET] = 50,
		[PMUSAMPLE_CMD_ACTION_SET] = 300, [PMUSAMPLE_CMD_ACTION_DEL] = 40,
		[PMUSAMPLE_CMD_ACTION_GET] = 50, [PMUSAMPLE_CMD_TRIGGER_ADD] = 40,
		[PMUSAMPLE_CMD_TRIGGER_DEL] = 30, [PMUSAMPLE_CMD_TRIGGER_GET] = 90,
		[PMUSAMPLE_CMD_START] = 14, [PMUSAMPLE_CMD_STOP] = 14, [PMUSAMPLE_CMD_RESET] = 4,
		[PMUSAMPLE_CMD_BOOKS_GET] = 70, [PMUSAMPLE_CMD_COUNTER_GET] = 50,
		[PMUSAMPLE_CMD_READ] = 98, [PMUSAMPLE_CMD_MARK] = 100, [PMUSAMPLE_CMD_THAW] = 30,
	};
	int draw = below(1000), command = 0;

	while ((draw -= weights[command]) >= 0)
		command++;
	return command;
}

static void take_reply(int command, struct session *device)
{
	const struct nlattr *data;

	tally.granted[command]++;
	if (command != PMUSAMPLE_CMD_READ)
		return;
	require(device && reply.count, "a READ was granted without a token");
	data = reply.messages->attrs[PMUSAMPLE_A_DATA];
	if (data)
		bytes_append(&device->bytes, mnl_attr_get_payload(data), mnl_attr_get_payload_len(data));
	if (has_attr(reply.messages, END))
		end_stream(device);
}

static void call_netlink(void)
{
	long buffer[REQUEST_SIZE / sizeof(long)];
	struct session named = { .name = names[below(ARRAY_SIZE(names))] }, *target = &named, *device;
	struct bytes before = {}, after;
	struct nlmsghdr *request;
	int command = any_command();

	if (command == PMUSAMPLE_CMD_READ || one_in(3))
		target = &devices[below(DEVICES)];
	if (one_in(32))
		before = describe(target);
	request = build_valid(buffer, command, target);
	while (one_in(3))
		mutate(request);
	device = tame(request);
	command = ((struct genlmsghdr *)mnl_nlmsg_get_payload(request))->cmd;

	if (!request_send(request)) {
		take_reply(command, device);
	} else {
		tally.refused++;
		require(reply.text[0] || reply.error == EOPNOTSUPP ||
			(request->nlmsg_flags & NLM_F_DUMP && !has("dump-reasons")),
			"command %d gives error %d without a reason", command, reply.error);
		if (before.data) {
			after = describe(target);
			require(before.size == after.size && !memcmp(before.data, after.data, after.size),
				"command %d was refused, but changed the session", command);
			free(after.data);
		}
	}
	free(before.data);
}

static void call_device(void)
{
	struct session *device = &devices[below(DEVICES)];
	struct pmusample_attach attach = {};
	struct pmusample_mark marker = { .value = odd_number() };
	size_t size = one_of(1, 7, 8, 100, 4096, 65536, 65536, 65536);
	int draw = below(200);
	ssize_t got;

	tally.device_calls++;
	if (draw < 2) {
		reopen(device);
	} else if (draw < 4) {
		ioctl(device->fd, PMUSAMPLE_IOC_PRIVATE);
	} else if (draw < 24) {
		snprintf(attach.name, sizeof(attach.name), "%s", names[below(ARRAY_SIZE(names))]);
		if (one_in(3))
			memset(attach.name + below(16), (int)marker.value, 16);
		ioctl(device->fd, PMUSAMPLE_IOC_ATTACH, &attach);
	} else if (draw < 70) {
		marker.flags = one_of(0, 0, PMUSAMPLE_MARK_ALL, marker.value);
		ioctl(device->fd, PMUSAMPLE_IOC_MARK, &marker);
	} else if (draw < 74) {
		ioctl(device->fd, PMUSAMPLE_IOC_ROTATE);
	} else if (draw < 100) {
		/* An address in the first page, and a request of any size and direction. */
		require(ioctl(device->fd, _IOC(draw % 4, PMUSAMPLE_IOC_TYPE, draw % 7,
					       one_of(1, 8, 16, 32)), 16) < 0, "a bad ioctl worked");
	} else if (draw < 130) {
		sys(poll(&(struct pollfd){ .fd = device->fd, .events = POLLIN }, 1, 0));
	} else {
		got = draw < 140 ? syscall(SYS_read, device->fd, 16, size) :
		      draw < 160 ? save_some(device, size) : read_some(device, size);
		require(got >= 0 || errno == EAGAIN || errno == EBUSY || errno == ENOENT ||
			(draw < 140 && errno == EFAULT), "read: %m");
		if (!got)
			end_stream(device);
	}
}

CASE(nearly_valid_calls)
{
	long calls = setting("PMUSAMPLE_FUZZ_CALLS", 5000), seed = setting("PMUSAMPLE_SEED", 1);

	note("seed %ld", seed);
	srandom(seed);
	set(BUDGET, 5);
	cgroup = make_cgroup("fuzz");
	for (int i = 0; i < DEVICES; i++) {
		devices[i].fd = -1;
		reopen(&devices[i]);
	}
	for (long call = 1; call <= calls; call++) {
		if (one_in(4))
			call_device();
		else
			call_netlink();
		if (call % 1000 == 0)
			alarm(180);
		if (call % 50000 == 0)
			note("%ld calls", call);
	}

	note("%ld calls: %ld on the device, %ld refused by netlink, %ld runs, %ld streams, %ld samples",
	     calls, tally.device_calls, tally.refused, tally.granted[PMUSAMPLE_CMD_START],
	     tally.streams, tally.samples);
	for (int command = PMUSAMPLE_CMD_INFO_GET; command < PMUSAMPLE_CMD_THAW; command++)
		require(tally.granted[command], "command %d was never granted", command);
	EXPECT_GT(tally.streams, 0);
}

TEST_HARNESS_MAIN
