/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Copies of frames, threads and strings that outlive the file that they were read from. Equal
 * things in different files get the same copy, so that they still compare by pointer.
 */
#ifndef RESOLVE_TWINS_H
#define RESOLVE_TWINS_H

#include "resolve/reader.h"
#include "util/table.h"

/* Start it as all zero. */
struct twins {
	struct table strings, files, functions, frames, processes, threads, cgroups;
	struct table of_originals;		/* by their addresses, in the current file */
	struct pool pool, file_pool;
	uint8_t boot_id[16];
	struct pmusample_task_section task;
};

/* Call before each file. The originals of the last one may be gone. */
void twins_begin_file(struct twins *twins, const struct pmusample_header_record *header);
void twins_free(struct twins *twins);

const struct trace_frame *twin_frame(struct twins *twins, const struct trace_frame *frame);
/* Replace all that a sample keeps beyond its event. @cgroup is the path of its cgroup, or NULL. */
void twins_replace(struct twins *twins, struct trace_sample *sample, const char *cgroup);
/* By the id that twins_replace() has put in a sample. NULL if unknown. */
const char *twin_cgroup(const struct twins *twins, uint64_t id);

#endif
