// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record/live.h"
#include "record/live/service.h"
#include "symbols/worker/child.h"

static struct spool *spool;
static pid_t service;

void live_stop(void)
{
	if (!spool)
		return;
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

bool live_is_starting(void)
{
	if (spool && !spool->asked)
		spool_ring(spool);
	return spool && !spool->answered;
}

static int start(int offers, bool lines)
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
		service_run(spool, offers, ends[1], lines);
	close(ends[1]);
	if (service > 0)
		return 0;
	live_stop();
	return error_set(EAGAIN, "no process could be started for it");
}

struct spool *live_start(int device, bool lines, warn_fn *warn)
{
	int offers = ioctl(device, PMUSAMPLE_IOC_OFFERS);
	static bool stops_at_exit;

	/* A session that has been reset has no programs to follow. */
	if (offers < 0 && errno == ESRCH)
		return NULL;
	if (offers < 0 ? error_set(errno, "%s: %m", PMUSAMPLE_DEVICE) : start(offers, lines))
		warn_format(warn, "programs that end early may get no names: %s", error_text());
	if (offers >= 0)
		close(offers);
	if (!stops_at_exit)
		stops_at_exit = !atexit(live_stop);
	return spool;
}
