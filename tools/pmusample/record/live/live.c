// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record/live.h"
#include "record/live/service.h"
#include "symbols/worker/child.h"

static struct spool *spool;
static pid_t service;
static warn_fn *warning;

void live_stop(void)
{
	if (!spool)
		return;
	if (spool->tables_overflowed)
		warn_format(
			warning,
			"the module had no memory for some unwind tables, so their stacks are cut");
	for (char *rest = strndupa(spool->strangers, sizeof(spool->strangers)), *line;
	     (line = strsep(&rest, "\n"));)
		if (*line)
			warn_format(warning, "%s, so its stacks have only native frames", line);
	/* The service removes the spool, so that this happens even if we are killed. */
	shutdown(spool->doorbell, SHUT_RDWR);
	if (service < 0 || !child_wait(service, PATIENCE))
		spool_remove(spool);
	close(spool->doorbell);
	spool_free(spool);
	spool = NULL;
}

void live_disown(void)
{
	spool = NULL;
}

void live_settle(uint64_t limit)
{
	uint64_t deadline = monotonic_now() + limit, ticket = spool ? spool_ring(spool) : 0;

	while (ticket && (spool->answered < ticket || spool->tables_left) && monotonic_now() < deadline)
		child_sleep_a_step();
}

static int start(int offers, enum live_needs needs, const char *command)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_set(errno, "socketpair: %m");
	spool = spool_create();
	if (!spool) {
		close(ends[0]);
		close(ends[1]);
		return -ENOENT;
	}
	spool->doorbell = ends[0];
	service = child_fork("pmusample-files", (int[]){ offers, ends[1], spool->folder }, 3);
	if (!service)
		service_run(spool, offers, ends[1], needs, command);
	close(ends[1]);
	if (service > 0)
		return 0;
	live_stop();
	return error_set(EAGAIN, "no process could be started for it");
}

struct spool *live_start(int device, enum live_needs needs, const char *command, warn_fn *warn)
{
	int offers = ioctl(device, PMUSAMPLE_IOC_OFFERS);
	static bool stops_at_exit;

	warning = warn;
	/* A session that has been reset has no programs to follow. */
	if (offers < 0 && errno == ESRCH)
		return NULL;
	if (offers < 0 ? error_set(errno, "%s: %m", PMUSAMPLE_DEVICE) : start(offers, needs, command))
		warn_format(warn,
			    "stacks may be cut, and programs that end early may get no names: %s",
			    error_text());
	if (offers >= 0)
		close(offers);
	if (!stops_at_exit)
		stops_at_exit = !atexit(live_stop);
	return spool;
}

void live_load_tables(int device, warn_fn *warn)
{
	live_start(device, LIVE_TABLES, NULL, warn);
	live_settle(LIVE_LONG_WAIT);
	live_stop();
}
