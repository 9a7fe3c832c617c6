/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Walks user stacks by the tables that the tool compiles from each file's unwind information.
 *
 * A handler finds a frame's file in its process's index, and the rule in that file's table. Return
 * addresses repeat, so each CPU has a cache of rules. If a table has not arrived yet, the handler
 * copies the stack, and the walk is made again on the copy when the sample is about to be read.
 */
#ifndef PMS_UNWINDER_H
#define PMS_UNWINDER_H

#include "arch/arch.h"
#include "unwind/codes.h"
#include "unwind/copies.h"
#include "unwind/index.h"

#define PMS_CACHED_RULES 2048

/* @key is the address, salted by its index; its complement if the rule needs pms_frame_step(). */
struct pms_cached_rule {
	u64 key;
	struct pmusample_rule rule;
};

struct pms_rule_cache {
	struct pms_cached_rule entries[PMS_CACHED_RULES];
};

/* Room for a walk's stack pointers. */
struct pms_sps {
	u32 sps[PMUSAMPLE_MAX_DEPTH];
};

/**
 * struct pms_unwinder - a run's
 * @caches: each CPU's pair, for outside and inside an NMI. That is too large for per-CPU memory
 * @sps: for outside and inside an NMI
 * @finishing: for the walk over a copy; under the rings' lock
 * @confined: a table has come from somebody who may not read every process's memory
 * @awaited_until: up to this time, a table that is missing may still be loaded
 * @swept_at: when unused tables were last looked for, in jiffies
 * @copies: of stacks; it has no buffer if the run makes none
 * @codes: of interpreted functions; NULL until an interpreter is loaded
 * @tables: the tables
 * @indexes: the processes' maps
 */
struct pms_unwinder {
	struct pms_rule_cache * __percpu *caches;
	struct pms_sps __percpu *sps[2];
	struct pms_sps finishing;
	bool confined;
	u64 awaited_until;
	unsigned long swept_at;
	struct pms_arena copies;
	struct pms_codes *codes;
	struct pms_tables tables;
	struct pms_indexes indexes;
};

/* What a walk asks of its caller. */
#define PMS_WALK_UNFINISHED	BIT(0)	/* it has left a copy of the stack */
#define PMS_WALK_NO_INDEX	BIT(1)	/* it has put a request among the indexes' */

/* The code at @address of the process that is being finished; false if no map is known there. */
typedef bool pms_find_code_fn(void *data, u64 address, struct pms_code *code);

/* live.c. Context: as in samplers.h. */
unsigned int pms_unwind_live(struct pms_unwinder *unwinder, const struct pms_index *index,
			     struct pms_walk *walk, struct task_struct *task, struct pt_regs *regs,
			     bool in_switch, u64 *copy);

/* unwinder.c. Context: any. */
bool pms_unwind_step(struct pms_frame *frame, const struct pmusample_rule *rule,
		     struct pms_walk *walk, const u64 *first);

static inline struct pms_code pms_code_of(struct pms_unwinder *unwinder,
					  const struct pmusample_map_record *map)
{
	return (struct pms_code) { map->start, map->start + map->size, map->offset - map->start,
				   pms_tables_key(&unwinder->tables, map) };
}

/* Whether a recorder is there to load the tables that are missing. */
static inline bool pms_unwinder_is_served(const struct pms_unwinder *unwinder)
{
	return READ_ONCE(unwinder->awaited_until) == U64_MAX;
}

/* Context: may sleep. */
struct pms_unwinder *pms_unwinder_alloc(struct pms_memory *memory, bool copies);
void pms_unwinder_await_recorder(struct pms_unwinder *unwinder);
void pms_unwinder_serve(struct pms_unwinder *unwinder, bool served);
int pms_unwinder_load(struct pms_unwinder *unwinder, const struct pmusample_table *table,
		      const struct pms_interpreter *interpreter);
int pms_unwind_copy(struct pms_unwinder *unwinder, struct pms_walk *walk, u64 copy, bool may_guess,
		    pms_find_code_fn *find_code, void *data);
void pms_unwinder_maintain(struct pms_unwinder *unwinder);
void pms_unwinder_free(struct pms_unwinder *unwinder);

#endif /* PMS_UNWINDER_H */
