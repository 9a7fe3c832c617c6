/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of the live recorder's service that compiles unwind tables, and gives them to the module. */
#ifndef RECORD_LIVE_TABLES_H
#define RECORD_LIVE_TABLES_H

#include "symbols/worker.h"

/* So that a large file does not hold up all the others. */
#define COMPILERS	2

struct table_request;

/* Start it as all zero, with @setup and @offers. */
struct tables {
	const struct job_setup *setup;
	int offers;
	struct table_request *first, *last;
	struct compiler {
		struct worker worker;
		struct table_request *request;	/* NULL if it is idle */
	} compilers[COMPILERS];
};

/* Queue the file that @offer is for, or with NULL the vDSO. */
void tables_add(struct tables *tables, const struct pmusample_offer *offer);
/*
 * Queue a command that is about to be run, its interpreter if it is a script, and the C library and
 * loader.
 */
void tables_foresee(struct tables *tables, const char *command);
/* If @answer has an interpreter, load that ahead of its table. Samples cannot wait for it. */
void tables_load_interpreter(struct tables *tables, const struct pmusample_map_record *map,
			     const struct answer *answer);
/* Load what is ready, and begin what can be. With @wait, wait a moment first. True if any is left. */
bool tables_attend(struct tables *tables, bool wait);
void tables_stop(struct tables *tables);

#endif
