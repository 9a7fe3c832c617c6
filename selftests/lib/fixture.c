// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "machine.h"

#define EXIT_SKIP	4
/* Seconds. It only catches hangs: on the debug kernel and a busy host, a test can take 200. */
#define TIMEOUT		600

static char *skip_reason;
static size_t skip_reason_size;

static void reset_own_sessions(void)
{
	char names[PMUSAMPLE_MAX_SESSIONS][PMUSAMPLE_SESSION_NAME_SIZE];
	size_t count = 0;

	require_between(session_count(), 1, PMUSAMPLE_MAX_SESSIONS);
	for_each_message(message) {
		if (!strncmp(get_string(message, SESSION), OWN, strlen(OWN)))
			snprintf(names[count++], sizeof(names[0]), "%s", get_string(message, SESSION));
	}
	while (count--)
		ask(NULL, RESET, STRING(SESSION, names[count]));
	ask(NULL, RESET);
}

void fixture_begin(struct fixture *fixture, char *reason, size_t size)
{
	skip_reason = reason;
	skip_reason_size = size;
	sys(setpgid(0, 0));
	fixture->group = getpid();
	if (!has("icount"))
		alarm(TIMEOUT);

	reset_own_sessions();
	fixture->memory = memory_used();
	fixture->sessions = session_count();
	/* A virtual CPU that stalls in a handler must not cost a test its samples. */
	set_max_sample_rate(100000);
	set(BUDGET, 100);
}

void fixture_end(const struct fixture *fixture)
{
	kill(-fixture->group, SIGKILL);
	restore_settings();
	remove_cgroups();
	reset_own_sessions();
	await(session_count() == fixture->sessions);
	await(memory_used() == fixture->memory);
}

void skip_for(const char *feature)
{
	snprintf(skip_reason, skip_reason_size, "needs %s", feature);
	_exit(EXIT_SKIP);
}

void need(const char *feature)
{
	if (!has(feature))
		skip_for(feature);
}

void refuse_at(const char *file, int line, struct session *session, const char *word, int command,
	       struct attr attrs)
{
	struct bytes before = describe(session), after;
	size_t sessions = session_count();

	if (!request(command, is_dump(command), attrs))
		die_at(file, line, "the request was granted");
	if ((!reply.text[0] || !strcasestr(reply.text, word)) &&
	    (!is_dump(command) || has("dump-reasons")))
		die_at(file, line, "error %d, \"%s\", does not say \"%s\"", reply.error, reply.text, word);
	after = describe(session);
	if (before.size != after.size || memcmp(before.data, after.data, before.size) ||
	    session_count() != sessions)
		die_at(file, line, "the refusal changed something");
	free(before.data);
	free(after.data);
}
