// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record/live/service.h"
#include "record/live/tables.h"
#include "symbols/worker/child.h"

#define WORKERS		8
/* So that one hung file system cannot tie up all the workers. */
#define PER_DEVICE	3
/* How long a file may hold up the next offer, before it is left to go on in the background. */
#define TURN_STEPS	100
/* How long a file waits for a taker. The offers behind it expire meanwhile. */
#define QUEUE_STEPS	250
/* A request to catch up is answered after so many offers, even if more keep coming. */
#define MAX_BATCH	8192

/* A stuck one has made no progress for long. It may still finish, so it is not killed. */
struct taker {
	struct worker worker;
	bool busy, stuck;
	struct job job;
	struct pmusample_map_record map;
};

struct service {
	struct job_setup setup;
	int offers, doorbell;
	struct taker takers[WORKERS];
	struct tables tables;
	pid_t follower;
	int to_follower;
};

static noreturn void leave(struct service *service)
{
	for (size_t i = 0; i < WORKERS; i++)
		worker_stop(&service->takers[i].worker);
	tables_stop(&service->tables);
	if (service->follower > 0)
		child_kill(service->follower);
	spool_remove(service->setup.options.spool);
	_exit(EXIT_SUCCESS);
}

static void leave_if_told(struct service *service)
{
	if (poll(&(struct pollfd){ service->doorbell, POLLRDHUP }, 1, 0) > 0)
		leave(service);
}

static void start_follower(struct service *service)
{
	struct spool *spool = service->setup.options.spool;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		return;
	service->follower = child_fork("pmusample-jit", (int[]){ ends[1], spool->folder }, 2);
	if (!service->follower)
		follower_run(spool, ends[1]);
	close(ends[1]);
	service->to_follower = ends[0];
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

/* False if the follower is stuck or gone. */
static bool forward(struct service *service, const struct pmusample_offer *offer)
{
	if (service->follower <= 0)
		return false;
	poll(&(struct pollfd){ service->to_follower, POLLOUT }, 1, STEP_MS * 10);
	return child_send(service->to_follower, offer, sizeof(*offer), -1);
}

/* A JIT must be followed from its start, so it does not wait behind files. */
static void forward_jits(struct service *service)
{
	struct pmusample_offer offer;

	while (!ioctl(service->offers, PMUSAMPLE_IOC_JIT_OFFER, &offer))
		forward(service, &offer);
}

static void collect(struct service *service, struct taker *taker)
{
	struct answer answer;

	if (worker_receive(&taker->worker, &answer))
		spool_finish_copies(service->setup.options.spool, &taker->job, false);
	tables_load_interpreter(&service->tables, &taker->map, &answer);
	free(answer.data);
	taker->busy = false;
	taker->stuck = false;
}

/* Wait a moment for a busy taker. */
static void attend(struct service *service, struct taker *taker)
{
	int result = worker_poll(&taker->worker);

	if (result > 0)
		collect(service, taker);
	else
		leave_if_told(service);
	forward_jits(service);
	tables_attend(&service->tables, false);
	taker->stuck = result < 0;
	service->setup.options.spool->progress += !taker->worker.idle_polls;
}

/* A taker for a file of this device; or NULL if the device, or every taker, is slow or stuck. */
static struct taker *find_taker(struct service *service, uint64_t device)
{
	for (int step = 0; step < QUEUE_STEPS; step++) {
		struct taker *idle = NULL, *moving = NULL;
		unsigned int on_device = 0;

		for (struct taker *taker = service->takers + WORKERS; taker-- > service->takers;) {
			bool same = taker->busy && taker->job.identity.device == device;

			if (taker->busy && poll(&(struct pollfd){ taker->worker.socket, POLLIN }, 1, 0) > 0)
				collect(service, taker);
			if (!taker->busy)
				idle = taker;
			else if (same && taker->stuck)
				return NULL;
			else if (!taker->stuck && (same || !on_device))
				moving = taker;
			on_device += same && taker->busy;
		}
		if (!moving || (idle && on_device < PER_DEVICE))
			return idle;
		attend(service, moving);
	}
	return NULL;
}

static void take(struct service *service, const struct pmusample_offer *offer)
{
	const struct pmusample_map_record *map = &offer->map;
	const struct spool *spool = service->setup.options.spool;
	struct trailer_identity identity;
	struct build_id build_id;
	struct taker *taker;

	identify_map(map, &identity, &build_id);
	taker = spool_touch(spool, &identity, &build_id) ? NULL : find_taker(service, map->device);
	if (!taker)
		return;
	taker->job = (struct job){ JOB_TAKE, .identity = identity, .build_id = build_id,
				   .holder = offer->local_pid,
				   .offer = { offer->serial, map->start, map->start + map->size } };
	taker->map = *map;
	job_set_path(&taker->job, offer->path);
	if (!spool_begin_copies(spool, &taker->job))
		return;
	taker->busy = !worker_send(&taker->worker, &taker->job);
	if (!taker->busy)
		spool_finish_copies(service->setup.options.spool, &taker->job, false);
	for (int step = 0; step < TURN_STEPS && taker->busy; step++)
		attend(service, taker);
}

static void take_offers(struct service *service)
{
	struct pmusample_offer offer;

	for (int i = 0;
	     i < MAX_BATCH && read(service->offers, &offer, sizeof(offer)) == sizeof(offer); i++) {
		if (offer.flags & PMUSAMPLE_OFFER_JIT || is_jit_dump(offer.path))
			forward(service, &offer);
		else
			take(service, &offer);
		if (offer.flags & PMUSAMPLE_OFFER_NEEDS_TABLE && !is_jit_dump(offer.path))
			tables_add(&service->tables, &offer);
		tables_attend(&service->tables, false);
		service->setup.options.spool->progress++;
		leave_if_told(service);
	}
}

noreturn void service_run(struct spool *spool, int offers, int doorbell, enum live_needs needs,
			  const char *command)
{
	static struct service service;

	service.setup = (struct job_setup){ { .lines = needs == LIVE_LINES, .spool = spool },
					    .same_boot = true };
	/* A SIGKILL for the recorder's process group must leave us to remove the spool. */
	setpgid(0, 0);
	service.offers = offers;
	service.doorbell = doorbell;
	for (size_t i = 0; i < WORKERS; i++)
		service.takers[i].worker = (struct worker){ &service.setup, offers };
	service.tables = (struct tables){ &service.setup, offers };
	/* An empty request fails in another way if the run walks by tables. */
	if (ioctl(offers, PMUSAMPLE_IOC_LOAD_TABLE, &(struct pmusample_table){}) && errno != ENODEV) {
		tables_add(&service.tables, NULL);
		if (command)
			tables_foresee(&service.tables, command);
	}
	if (needs != LIVE_TABLES)
		start_follower(&service);
	for (;;) {
		struct pollfd events[] = { { offers, POLLIN }, { doorbell, POLLIN } };
		struct pmusample_offer request = { .flags = OFFER_CATCH_UP };
		bool rung;
		char byte;

		poll(events, ARRAY_SIZE(events), tables_attend(&service.tables, true) ? 0 : -1);
		leave_if_told(&service);
		rung = recv(doorbell, &byte, sizeof(byte), MSG_DONTWAIT) > 0;
		request.serial = spool->asked;
		take_offers(&service);
		if (rung && !forward(&service, &request))
			spool->answered = request.serial;
	}
}
