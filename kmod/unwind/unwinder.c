// SPDX-License-Identifier: GPL-2.0-only
/* An unwinder's life, and the walk over a copy. See unwinder.h. */

#include <linux/capability.h>
#include <linux/user_namespace.h>

#include "base/clock.h"
#include "unwind/unwinder.h"

/* A recorder may attach after the run has started. Copies are made for this long meanwhile. */
#define RECORDER_GRACE	NSEC_PER_SEC
#define SWEEP_EVERY	(30 * HZ)

/* Take one step, and add the caller to the frames, which begin at @first. False at the end. */
bool pms_unwind_step(struct pms_frame *frame, const struct pmusample_rule *rule,
		     struct pms_walk *walk, const u64 *first)
{
	bool is_leaf = walk->next == first + 1;

	/* With no rule, only symbols can tell whether the link register holds the caller. */
	if (is_leaf && PMS_ARCH_LINK != PMUSAMPLE_NO_REG && rule->kind >= PMUSAMPLE_RULE_FRAME)
		walk->link = frame->regs[PMS_ARCH_LINK % PMS_FRAME_REGS] & frame->code_mask;
	/* A handler returns to the very start of the trampoline. */
	if (!is_leaf && !frame->interrupted && rule->kind == PMUSAMPLE_RULE_SIGNAL)
		walk->next[-1]++;
	if (!pms_frame_step(frame, rule)) {
		walk->end = frame->end;
		return false;
	}
	if (!pms_walk_push(walk, frame->pc))
		return false;
	if (walk->sps)
		*walk->sps++ = frame->sp;
	return true;
}

struct copy_frame {
	struct pms_frame frame;
	const u64 *words;
	struct pms_copy_part parts[PMS_COPY_PARTS];
	u64 low, span;		/* of what the walk may read */
};

static bool read_copy(const struct pms_frame *frame, u64 address, u64 *value)
{
	const struct copy_frame *copy = container_of(frame, struct copy_frame, frame);
	u64 offset = address - copy->parts[0].address, word;

	if (address - copy->low >= copy->span)
		return false;
	if (offset >= copy->parts[0].size) {
		if (address - copy->parts[1].address >= copy->parts[1].size)
			return false;
		offset = copy->parts[0].size + (address - copy->parts[1].address);
	}
	word = READ_ONCE(copy->words[offset / sizeof(u64)]);
	if (word != U64_MAX)
		*value = word;
	return word != U64_MAX;
}

/**
 * pms_unwind_copy() - walk a copy of a stack, from its leaf
 * @unwinder: the run's
 * @walk: an empty one, with room for stack pointers
 * @copy: its position
 * @may_guess: follow the frame pointer where a table is missing
 * @find_code: knows the maps as they were when the copy was made
 * @data: its argument
 *
 * Return: 0; -ENOENT if a table is missing, also if the walk has gone on; or -ESTALE if the
 * copy has been overwritten.
 */
int pms_unwind_copy(struct pms_unwinder *unwinder, struct pms_walk *walk, u64 copy, bool may_guess,
		    pms_find_code_fn *find_code, void *data)
{
	const struct pms_copy *stack = pms_arena_at(&unwinder->copies, copy);
	struct copy_frame at = {
		{ .code_mask = PMS_ARCH_CODE_MASK, .read = read_copy, .abi = PMS_ARCH_ABI },
		stack->words,
	};
	const struct pmusample_rule *rule;
	const u64 *first = walk->next;
	struct pms_code code;
	bool missing = false;

	/* A writer may be overwriting these. */
	data_race(memcpy(at.frame.regs, stack->regs, sizeof(stack->regs)));
	data_race(memcpy(at.parts, stack->parts, sizeof(stack->parts))); /* likewise */
	/* A stalled writer may have overwritten the sizes, and not have said so yet. */
	if (pms_arena_margin(&unwinder->copies, copy) < 0 || (at.parts[0].size | at.parts[1].size) % 8 ||
	    size_add(at.parts[0].size, at.parts[1].size) >
	    pms_arena_reach(&unwinder->copies, copy) - sizeof(*stack))
		return -ESTALE;
	pms_frame_begin(&at.frame);
	*walk->next++ = at.frame.pc - 1;
	*walk->sps++ = at.frame.sp;

	rcu_read_lock();
	at.low = READ_ONCE(unwinder->confined) ? at.frame.sp : 0;
	at.span = at.low ? PMUSAMPLE_MAX_STACKCOPY : U64_MAX;
	do {
		if (!find_code(data, at.frame.pc - 1, &code))
			rule = &pms_no_rule;
		else if (!code.key)
			rule = &pms_jit_rule;
		else
			rule = pms_tables_find(&unwinder->tables, code.key, at.frame.pc - 1 + code.bias);
		missing |= !rule;
	} while ((rule || may_guess) && pms_unwind_step(&at.frame, rule ?: &pms_no_rule, walk, first));
	rcu_read_unlock();
	if (pms_arena_margin(&unwinder->copies, copy) < 0)
		return -ESTALE;
	return missing ? -ENOENT : 0;
}

/* At the launch. This changes nothing if a recorder is there already. */
void pms_unwinder_await_recorder(struct pms_unwinder *unwinder)
{
	cmpxchg(&unwinder->awaited_until, 0, pms_now() + RECORDER_GRACE);
}

/* A recorder has come or gone. */
void pms_unwinder_serve(struct pms_unwinder *unwinder, bool served)
{
	WRITE_ONCE(unwinder->awaited_until, served ? U64_MAX : 0);
}

/*
 * Rules can follow pointers anywhere, and report what they find as frames. So if the caller could
 * not read that memory anyway, the run's walks keep to what the stackcopy sampler would show.
 */
int pms_unwinder_load(struct pms_unwinder *unwinder, const struct pmusample_table *table,
		      const struct pms_interpreter *interpreter)
{
	mutex_lock(&unwinder->tables.lock);
	if (!unwinder->confined && !ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE)) {
		WRITE_ONCE(unwinder->confined, true);
		synchronize_rcu_expedited();
	}
	mutex_unlock(&unwinder->tables.lock);
	return pms_tables_load(&unwinder->tables, table, interpreter);
}

/* The worker's part. Without a recorder, nobody could load a table again. */
void pms_unwinder_maintain(struct pms_unwinder *unwinder)
{
	unsigned long last = unwinder->swept_at;

	if (time_before(jiffies, last + SWEEP_EVERY))
		return;
	unwinder->swept_at = jiffies;
	pms_indexes_keep_tables(&unwinder->indexes);
	if (pms_unwinder_is_served(unwinder))
		pms_tables_drop_unused(&unwinder->tables, last);
}

static bool alloc_caches(struct pms_unwinder *unwinder, struct pms_memory *memory)
{
	unsigned int cpu;

	unwinder->caches = pms_alloc_percpu(memory, sizeof(*unwinder->caches));
	if (!unwinder->caches)
		return false;
	for_each_possible_cpu(cpu) {
		struct pms_rule_cache **pair = per_cpu_ptr(unwinder->caches, cpu);

		*pair = pms_alloc_pages(memory, 2 * sizeof(**pair), cpu_to_node(cpu), __GFP_ZERO);
		if (!*pair)
			return false;
	}
	return true;
}

static void free_caches(struct pms_unwinder *unwinder)
{
	unsigned int cpu;

	if (!unwinder->caches)
		return;
	for_each_possible_cpu(cpu)
		pms_free_pages(*per_cpu_ptr(unwinder->caches, cpu), 2 * sizeof(struct pms_rule_cache));
	free_percpu(unwinder->caches);
}

/* NULL if there is no memory. Without @copies, a walk that lacks a table guesses at once. */
struct pms_unwinder *pms_unwinder_alloc(struct pms_memory *memory, bool copies)
{
	struct pms_unwinder *unwinder = pms_alloc(memory, sizeof(*unwinder));
	bool failed = false;
	unsigned int i;

	if (!unwinder)
		return NULL;
	pms_tables_init(&unwinder->tables, memory);
	pms_indexes_init(&unwinder->indexes, &unwinder->tables);
	unwinder->swept_at = jiffies;
	for (i = 0; i < ARRAY_SIZE(unwinder->sps); i++) {
		unwinder->sps[i] = pms_alloc_percpu(memory, sizeof(struct pms_sps));
		failed |= !unwinder->sps[i];
	}
	failed = failed || !alloc_caches(unwinder, memory);
	failed = failed || (copies && pms_arena_alloc(&unwinder->copies, memory, PMS_COPIES_SIZE));
	if (!failed)
		return unwinder;
	pms_unwinder_free(unwinder);
	return NULL;
}

void pms_unwinder_free(struct pms_unwinder *unwinder)
{
	if (!unwinder)
		return;
	pms_arena_free(&unwinder->copies);
	pms_codes_free(unwinder->codes);
	free_caches(unwinder);
	for (unsigned int i = 0; i < ARRAY_SIZE(unwinder->sps); i++)
		free_percpu(unwinder->sps[i]);
	pms_indexes_destroy(&unwinder->indexes);
	pms_tables_destroy(&unwinder->tables);
	pms_free(unwinder);
}
