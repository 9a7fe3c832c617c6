/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A worker does jobs in two child processes. The opener keeps the caller's privilege, and
 * only opens files. The parser has none, and reads them. So a hostile file can at worst
 * crash the parser, a hung file system holds up only the worker, and either loses no
 * more than one file's names.
 */
#ifndef SYMBOLS_WORKER_H
#define SYMBOLS_WORKER_H

#include <sys/types.h>

#include "symbols/jit.h"

/**
 * struct worker - start it as all zero, with @setup
 * @setup: for its jobs
 * @offers: for JOB_TAKE, the module's descriptor; or 0
 * @socket: to the parser
 * @parser: 0 until the first job, and after a failure
 * @opener: likewise
 * @job: the last one, in memory that the opener shares and the parser does not
 * @cpu_time: of the two, when it was last looked at
 * @idle_polls: since that changed
 * @steps_left: of the job's time
 */
struct worker {
	const struct job_setup *setup;
	int offers;
	int socket;
	pid_t parser, opener;
	struct job *job;
	uint64_t cpu_time;
	unsigned int idle_polls;
	uint64_t steps_left;
};

#define WORKER_HUNG "its file system does not answer"

#ifndef THIN

#include "symbols/worker/shelf.h"

/* Errors are negative errnos with error_text(): -ETIMEDOUT for a hang, -ECHILD for a crash. */

/* Do a job, and update its holder. The answer can itself hold an error. */
int worker_ask(struct worker *worker, struct job *job, struct answer *answer);
void worker_stop(struct worker *worker);

/* The parts of worker_ask(). worker_poll() waits a moment, and returns 1 once there is an answer. */
int worker_send(struct worker *worker, const struct job *job);
int worker_poll(struct worker *worker);
int worker_receive(struct worker *worker, struct answer *answer);

/*
 * Fetch the file that has this role and build id from the servers in $DEBUGINFOD_URLS,
 * into libdebuginfod's cache. @name is for messages.
 */
bool debuginfod_fetch(enum file_role role, const struct build_id *id, const char *name,
		      warn_fn *warn, char path[PATH_MAX]);

#else /* THIN */

/* A thin build reads only JIT maps, and does so itself. */
static inline int worker_ask(struct worker *worker, struct job *job, struct answer *answer)
{
	struct jit_source source;
	FILE *out;
	int fd;

	if (job->kind != JOB_JIT)
		return error_set(ENOTSUP, "a thin build reads no ELF files (use a full one, with --symfs)");
	fd = jit_find_map(worker->setup, job, &source);
	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	out = must(open_memstream(&answer->data, &answer->size));
	jit_read_map(out, job, fd, &source);
	fclose(out);
	return 0;
}

static inline void worker_stop(struct worker *worker)
{
}

#define spool_catch_up(...)	((void)0)
#define spool_stalled_at(...)	NEVER
#define spool_overflowed(...)	false
#define spool_note_hung(...)	((void)0)
#define spool_is_hung(...)	false
#define spool_touch(...)	((void)0)
#define spool_prune(...)	((void)0)

static inline bool debuginfod_fetch(enum file_role role, const struct build_id *id, const char *name,
				    warn_fn *warn, char path[PATH_MAX])
{
	return false;
}

#endif /* THIN */

#endif
