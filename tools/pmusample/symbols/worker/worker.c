// SPDX-License-Identifier: GPL-2.0-only
/* The caller's side of a worker. On its socket, each job and each answer follows its size. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "symbols/worker.h"
#include "symbols/worker/child.h"
#include "symbols/worker/opener.h"
#include "symbols/worker/parser.h"
#include "symbols/worker/spool.h"

#define MAX_ANSWER	(2ULL << 30)
/* A file system that only trickles counts as hung too: CPU time earns this much waiting time. */
#define WAIT_PER_WORK	20
#define CRASHED		"it is damaged or too large: the process that parsed it failed"

static int start(struct worker *worker)
{
	struct spool *spool = worker->setup->options.spool;
	int jobs[2], opens[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, jobs))
		return error_set(errno, "socketpair: %m");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, opens)) {
		close(jobs[0]);
		close(jobs[1]);
		return error_set(errno, "socketpair: %m");
	}
	worker->socket = jobs[0];
	worker->parser = child_fork("pmusample-parse", (int[]){ jobs[1], opens[1] }, 2);
	if (!worker->parser) {
		/* Privileged processes trust what is in it. */
		if (spool && munmap(spool, sizeof(*spool)))
			_exit(EXIT_FAILURE);
		parser_run(worker->setup, jobs[1], opens[1]);
	}

	/* No parser inherits this, so none can choose what is opened for it. */
	worker->job = mmap(NULL, sizeof(*worker->job), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(worker->job == MAP_FAILED ? NULL : worker->job);
	worker->opener = child_fork("pmusample-open",
				    (int[]){ opens[0], worker->offers, spool ? spool->folder : 0 }, 3);
	if (!worker->opener)
		opener_run(worker->setup, worker->job, opens[0], worker->offers);
	madvise(worker->job, sizeof(*worker->job), MADV_DONTFORK);

	close(jobs[1]);
	close(opens[0]);
	close(opens[1]);
	if (worker->parser > 0 && worker->opener > 0)
		return 0;
	worker_stop(worker);
	return error_set(EAGAIN, "no process could be started to read it");
}

void worker_stop(struct worker *worker)
{
	if (!worker->parser)
		return;
	close(worker->socket);
	if (worker->opener > 0)
		child_kill(worker->opener);
	if (worker->parser > 0)
		child_kill(worker->parser);
	munmap(worker->job, sizeof(*worker->job));
	worker->parser = 0;
}

int worker_send(struct worker *worker, const struct job *job)
{
	uint64_t size = offsetof(struct job, path) + strlen(job->path) + 1;
	struct iovec parts[] = { { &size, sizeof(size) }, { (void *)job, size } };
	int err = worker->parser ? 0 : start(worker);

	if (err)
		return err;
	memcpy(worker->job, job, size);
	for (size_t role = 0; role < ROLES; role++)
		memcpy(worker->job->fetched[role], job->fetched[role], strlen(job->fetched[role]) + 1);
	worker->idle_polls = 0;
	worker->steps_left = LONG_PATIENCE;
	/* If the parser has died, worker_receive() finds that out. */
	sendmsg(worker->socket, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_NOSIGNAL);
	return 0;
}

static uint64_t cpu_time_of(pid_t pid)
{
	struct timespec time = {};
	clockid_t clock;

	if (!clock_getcpuclockid(pid, &clock))
		clock_gettime(clock, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* A large file takes long too, but uses the CPU meanwhile. The parser limits that itself. */
int worker_poll(struct worker *worker)
{
	uint64_t cpu_time;

	if (poll(&(struct pollfd){ worker->socket, POLLIN }, 1, STEP_MS) > 0)
		return 1;
	cpu_time = cpu_time_of(worker->parser) + cpu_time_of(worker->opener);
	worker->idle_polls = cpu_time == worker->cpu_time ? worker->idle_polls + 1 : 0;
	if (cpu_time > worker->cpu_time)
		worker->steps_left += (cpu_time - worker->cpu_time) * WAIT_PER_WORK / (STEP_MS * NSEC_PER_MSEC);
	worker->cpu_time = cpu_time;
	if (worker->idle_polls >= PATIENCE || !worker->steps_left)
		return error_set(ETIMEDOUT, WORKER_HUNG);
	worker->steps_left--;
	return 0;
}

static int receive_bytes(struct worker *worker, char *to, size_t size)
{
	while (size) {
		ssize_t got = recv(worker->socket, to, size, MSG_DONTWAIT);
		int ready = got < 0 && errno == EAGAIN ? worker_poll(worker) : got > 0 ? 1 :
			    error_set(ECHILD, CRASHED);

		if (ready < 0)
			return ready;
		if (got > 0) {
			to += got;
			size -= got;
		}
	}
	return 0;
}

int worker_receive(struct worker *worker, struct answer *answer)
{
	uint64_t size = 0;
	int err = receive_bytes(worker, (char *)&size, sizeof(size));

	*answer = (struct answer){};
	if (!err && size) {
		*answer = (struct answer){ size <= MAX_ANSWER ? malloc(size) : NULL, size };
		err = answer->data ? receive_bytes(worker, answer->data, size) :
				     error_set(ECHILD, CRASHED);
	}
	if (err) {
		free(answer->data);
		*answer = (struct answer){};
		worker_stop(worker);
	}
	return err;
}

int worker_ask(struct worker *worker, struct job *job, struct answer *answer)
{
	int err = worker_send(worker, job) ?: worker_receive(worker, answer);

	if (!err)
		job->holder = worker->job->holder;
	return err;
}
