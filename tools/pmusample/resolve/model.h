/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Threads and address spaces by time. Each PID and TID has a history of states, and a
 * lookup gives the one that held at a time. If several changes have the same time, the
 * last one counts.
 */
#ifndef RESOLVE_MODEL_H
#define RESOLVE_MODEL_H

#include "resolve/reader.h"
#include "resolve/space.h"
#include "util/table.h"

#define MODEL_UNKNOWN	UINT64_MAX

/* What a process's maps have shown of its JIT. A fork inherits it, and an exec ends it. */
struct jit_signs {
	bool generates_code;
	const char *advice;	/* how to have its runtime name that code */
	const char *dump_path;	/* of its jitdump file */
	uint64_t dump_inode;
};

struct process {
	struct trace_process public;
	uint64_t start_time;	/* its first thread's, or MODEL_UNKNOWN */
	uint64_t end_time;	/* its last thread's exit, or MODEL_UNKNOWN */
	uint32_t alive;		/* threads */
	uint32_t image;		/* incremented by each exec */
	uint64_t exec_time;	/* of its last exec that ended a JIT, or 0 */
	struct jit_signs jit;
};

struct thread {
	struct trace_thread public;
	struct process *process;
	uint64_t start_time;	/* or MODEL_UNKNOWN */
	uint32_t image;		/* it is alive while this equals its process's image */
};

struct state {
	uint64_t since;
	size_t losses;		/* lifecycle losses before it; the next loss ends it */
	struct state *older;
};

struct thread_state {
	struct state state;
	struct thread *thread;
	const char *comm;	/* interned; NULL if unknown */
};

struct process_state {
	struct state state;
	struct process *process;
	struct space *space;
	uint64_t version;	/* unique to this process and this content of @space */
	uint64_t stamp;		/* for space_cover() */
};

/* Start it as all zero. */
struct model {
	uint64_t now;		/* the latest time so far; an earlier one counts as this */
	uint64_t *losses;
	size_t loss_count;
	struct table tids, pids, threads, comms;
	uint32_t thread_count, process_count;
	uint64_t serial;
	struct pool pool;
};

/* A THREAD, FORK, EXEC, RENAME or EXIT. */
void model_apply(struct model *model, const struct pmusample_thread_record *record);
/* Returns the process. */
struct process *model_map(struct model *model, uint32_t pid, uint64_t time, const struct extent *extent);
/* Lifecycle records were lost: from @time on, no earlier state is trusted. */
void model_forget(struct model *model, uint64_t time);

/* The thread of a sample. If no record has described it, one with no name is created. */
const struct thread_state *model_observe(struct model *model,
					 const struct pmusample_sample_record *sample,
					 const struct pmusample_thread_section *section);
const char *model_intern_comm(struct model *model, const char comm[PMUSAMPLE_COMM_SIZE]);

/* NULL if unknown. What has ended is found until its number is reused. */
const struct thread_state *model_find_thread(const struct model *model, uint32_t tid,
					     uint64_t time);
const struct process_state *model_find_process(const struct model *model, uint32_t pid,
					       uint64_t time);
/* Find in this model a process that belongs to another model. NULL if unknown. */
const struct process *model_find_same(const struct model *model, const struct process *process);

void model_free(struct model *model);

#endif
