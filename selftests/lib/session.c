// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "machine.h"
#include "session.h"

#define READ_SIZE (64 * KIB)

struct event ticks(void)
{
	static int pmu = -1;

	if (pmu < 0)
		pmu = has("pmu");
	return pmu ? CYCLES : CPU_CLOCK;
}

struct event tracepoint(const char *system, const char *name)
{
	return (struct event){
		.name = name,
		.type = PERF_TYPE_TRACEPOINT,
		.config = number_after(read_file("/sys/kernel/tracing/events/%s/%s/id", system, name), ""),
	};
}

struct event with_flags(struct event event, __u32 flags)
{
	event.flags = flags;
	return event;
}

__u64 samplers_for(struct event event)
{
	__u64 samplers = ((2ULL << LAST_SAMPLER) - 2) &
			 ~(SAMPLER(BRANCHES) | SAMPLER(FIELDS) | SAMPLER(WAKER));

	if (event.kind == PMUSAMPLE_KIND_WALL)
		return samplers & ~(SAMPLER(COUNTERS) | SAMPLER(THREAD_COUNTERS) | SAMPLER(REGS));
	return event.kind == PMUSAMPLE_KIND_WAIT ? (samplers & ~SAMPLER(REGS)) | SAMPLER(WAKER) : samplers;
}

struct session *session_named(const char *name)
{
	struct session *session = allocate(sizeof(*session));

	session->name = name;
	session->fd = -1;
	return session;
}

struct session *session_private(void)
{
	struct session *session = session_named(NULL);

	session_fd(session);
	return session;
}

int session_fd(struct session *session)
{
	struct pmusample_attach attach = {};

	if (session->fd >= 0)
		return session->fd;
	session->fd = sys(open(PMUSAMPLE_DEVICE, O_RDONLY | O_CLOEXEC));
	if (!session->name) {
		sys(ioctl(session->fd, PMUSAMPLE_IOC_PRIVATE));
	} else if (strcmp(session->name, PMUSAMPLE_DEFAULT_SESSION)) {
		snprintf(attach.name, sizeof(attach.name), "%s", session->name);
		sys(ioctl(session->fd, PMUSAMPLE_IOC_ATTACH, &attach));
	}
	sys(ioctl(session->fd, PMUSAMPLE_IOC_TOKEN, &session->token));
	return session->fd;
}

void session_close(struct session *session)
{
	if (session->fd >= 0)
		close(session->fd);
	session->fd = -1;
	free(session->bytes.data);
	session->bytes = (struct bytes){};
}

struct attr session_attr(const struct session *session)
{
	if (!session)
		return NOTHING;
	return session->name ? STRING(SESSION, session->name) : U64(TOKEN, session->token);
}

struct attr period_attr(__u64 period)
{
	return period ? U64(PERIOD, period) : NOTHING;
}

int add_trigger_with(struct session *session, struct event event, __u64 period, int action,
		     struct attr more)
{
	require(!attempt(session, TRIGGER_ADD, TRIGGER(event, period, action), more) && reply.count,
		"the trigger %s failed with %d: %s", event.name, reply.error, reply.text);
	return get(reply.messages, TRIGGER);
}

struct session *session_with(struct event event, __u64 period, __u64 samplers, struct attr more)
{
	struct session *session = session_private();

	set_action(session, 1, samplers, more);
	require_equal(add_trigger(session, event, period, 1), 1);
	return session;
}

void mark(struct session *session, __u64 value)
{
	struct pmusample_mark marker = { .value = value };

	sys(ioctl(session_fd(session), PMUSAMPLE_IOC_MARK, &marker));
}

__u64 memory_used(void)
{
	return get(ask(NULL, INFO_GET), MEMORY_USED);
}

size_t session_count(void)
{
	require_equal(request(PMUSAMPLE_CMD_SESSION_GET, true, NOTHING), 0);
	return reply.count;
}

static struct pmusample_books books_in(const struct message *message)
{
	const struct nlattr *attr = message->attrs[PMUSAMPLE_A_BOOKS];
	struct pmusample_books books;

	require(attr && mnl_attr_get_payload_len(attr) == sizeof(books), "a reply without books");
	memcpy(&books, mnl_attr_get_payload(attr), sizeof(books));
	return books;
}

struct pmusample_books books_on(struct session *session, int trigger, int cpu)
{
	struct pmusample_books total = {};

	ask(session, BOOKS_GET);
	for_each_message(message) {
		struct pmusample_books line = books_in(message);

		if ((trigger == ALL_TRIGGERS || line.trigger == trigger) &&
		    (cpu == ALL_CPUS || line.cpu == cpu))
			books_add(&total, &line);
	}
	return total;
}

struct pmusample_books books_of(struct session *session, int trigger)
{
	return books_on(session, trigger, ALL_CPUS);
}

static __u64 taken(struct session *session, int trigger, int cpu)
{
	struct pmusample_books books = books_on(session, trigger, cpu);

	return books.delivered + books.pending + books.lost[PMUSAMPLE_LOST_OVERWRITTEN];
}

void await_samples(struct session *session, int trigger, __u64 count)
{
	await(taken(session, trigger, ALL_CPUS) >= count);
}

void await_more_samples(struct session *session, int trigger, __u64 count)
{
	await_samples(session, trigger, taken(session, trigger, ALL_CPUS) + count);
}

void await_samples_on(struct session *session, int cpu, __u64 count)
{
	await(taken(session, ALL_TRIGGERS, cpu) >= count);
}

void burn_for_samples(struct session *session, int trigger, __u64 count)
{
	count += taken(session, trigger, ALL_CPUS);
	for (int tries = 0; taken(session, trigger, ALL_CPUS) < count; tries++) {
		require(tries < 3000, "trigger %d does not sample", trigger);
		burn(10 * MS);
	}
}

ssize_t read_some(struct session *session, size_t size)
{
	char buffer[READ_SIZE];
	ssize_t got = read(session_fd(session), buffer, size < READ_SIZE ? size : READ_SIZE);

	if (got > 0)
		bytes_append(&session->bytes, buffer, got);
	return got;
}

struct stream *peek(struct session *session)
{
	int flags = sys(fcntl(session_fd(session), F_GETFL));

	sys(fcntl(session->fd, F_SETFL, flags | O_NONBLOCK));
	/* Only a full read can end inside a record. */
	while (read_some(session, READ_SIZE) == READ_SIZE)
		;
	sys(fcntl(session->fd, F_SETFL, flags));
	return stream_so_far(&session->bytes);
}

static void *read_all(void *session)
{
	while (sys(TEMP_FAILURE_RETRY(read_some(session, READ_SIZE))))
		;
	return NULL;
}

void drain(struct session *session)
{
	session_fd(session);
	require_equal(pthread_create(&session->reader, NULL, read_all, session), 0);
	session->draining = true;
}

struct stream *collect(struct session *session)
{
	if (session->draining)
		pthread_join(session->reader, NULL);
	else
		read_all(session);
	session->draining = false;
	return stream_check(&session->bytes);
}

struct stream *finish(struct session *session)
{
	struct stream *stream;

	stop(session);
	stream = collect(session);
	require_equal(stream->summary->record.flags, 0);
	if (stream->header->record.flags & (PMUSAMPLE_HEADER_CONTINUED | PMUSAMPLE_HEADER_FLIGHT))
		return stream;

	ask(session, BOOKS_GET);
	require_equal(reply.count, stream->summary->books_count);
	for_each_message(message) {
		struct pmusample_books line = books_in(message);

		require(memmem(stream->books, reply.count * sizeof(line), &line, sizeof(line)),
			"BOOKS_GET differs from the summary for trigger %d on CPU %d",
			line.trigger, line.cpu);
	}
	return stream;
}

struct stream *dump(const struct session *session)
{
	struct session reader = { .name = session->name, .fd = -1 };
	struct stream *stream = collect(&reader);

	session_close(&reader);
	require(stream->header->record.flags & PMUSAMPLE_HEADER_FLIGHT, "this is no dump");
	return stream;
}

struct bytes describe(struct session *session)
{
	static const int dumps[] = { PMUSAMPLE_CMD_ACTION_GET, PMUSAMPLE_CMD_TRIGGER_GET };
	struct bytes description = {};
	__u64 state[3] = { attempt(session, SESSION_GET) };

	if (reply.count) {
		state[1] = get(reply.messages, STATE);
		state[2] = has_attr(reply.messages, START_TIME) ? get(reply.messages, START_TIME) : 0;
	}
	bytes_append(&description, state, sizeof(state));
	for (size_t i = 0; i < ARRAY_SIZE(dumps); i++) {
		request(dumps[i], true, session_attr(session));
		for_each_message(message)
			bytes_append(&description, mnl_nlmsg_get_payload(message->header),
				     mnl_nlmsg_get_payload_len(message->header));
	}
	return description;
}
