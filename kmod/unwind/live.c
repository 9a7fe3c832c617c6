// SPDX-License-Identifier: GPL-2.0-only
/*
 * The walk over a thread's own stack. Context: as in samplers.h. Interrupts are off, which
 * holds off RCU, and the CPU's cache for this context has no other user.
 */

#include <linux/hardirq.h>
#include <linux/mm_types.h>
#include <linux/sched/signal.h>

#include "base/clock.h"
#include "unwind/pages.h"
#include "unwind/unwinder.h"

/* A function may keep data this far below its stack pointer. */
#define RED_ZONE	512
/* How much to copy of a stack whose top is known, and of any other. */
#define MAX_COPY	SZ_256K
#define BLIND_COPY	SZ_32K
#define MAX_STACK	SZ_1G

/**
 * struct live - a walk
 * @frame: where it stands
 * @low: the lowest address that it may read
 * @span: how many bytes from there
 * @in_switch: another address space is loaded
 * @cache: this CPU's
 * @index: the process's, or NULL
 */
struct live {
	struct pms_frame frame;
	u64 low, span;
	bool in_switch;
	struct pms_rule_cache *cache;
	const struct pms_index *index;
};

/* The low bits alone would crowd: functions are aligned, and small ones call at the same offset. */
static __always_inline struct pms_cached_rule *entry_of(struct pms_rule_cache *cache, u64 key)
{
	return &cache->entries[(key ^ key / PMS_CACHED_RULES) / PMS_ARCH_CODE_ALIGN % PMS_CACHED_RULES];
}

/*
 * Where an entry goes when another needs its place. Two frames of one stack would otherwise evict
 * each other.
 */
static __always_inline struct pms_cached_rule *spare_of(struct pms_rule_cache *cache, u64 key)
{
	return entry_of(cache, key ^ PMS_CACHED_RULES / 2 * PMS_ARCH_CODE_ALIGN);
}

static bool read_live(const struct pms_frame *frame, u64 address, u64 *value)
{
	const struct live *live = container_of(frame, struct live, frame);
	u64 word;

	if (address - live->low >= live->span ||
	    !pms_read_user(&word, address, sizeof(word), live->in_switch))
		return false;
	*value = word;
	return true;
}

static bool is_plain(const struct pmusample_rule *rule)
{
	return rule->kind <= PMUSAMPLE_RULE_FP && rule->ra && !((rule->ra | rule->fp) % 8) &&
	       !rule->addend;
}

/* Go as far as plain rules in the cache lead. Whatever is amiss is left to pms_frame_step(). */
static __always_inline void follow_cached(struct pms_frame *frame, struct pms_walk *walk,
					  struct pms_rule_cache *cache, u64 salt, bool with_sps)
{
	u64 key = frame->pc ^ salt, sp = frame->sp, fp = frame->fp, aux_at = frame->aux_at;
	const u64 stack_mask = PMS_ARCH_STACK_MASK, code_mask = PMS_ARCH_CODE_MASK;
	u64 *next = walk->next, *limit = walk->limit;
	u32 *sps = with_sps ? walk->sps : NULL;

	if (!pms_arch_user_begin())
		return;
	while (next != limit) {
		const struct pms_cached_rule *entry = entry_of(cache, key);
		u64 cfa, pc;

		if (unlikely(entry->key != key)) {
			entry = spare_of(cache, key);
			if (entry->key != key)
				break;
		}
		cfa = (entry->rule.kind ? fp : sp) + entry->rule.cfa;
		/* The mask keeps even a speculated load out of kernel memory. */
		pc = pms_arch_load_user((cfa + entry->rule.ra) & stack_mask) & code_mask;
		if (unlikely((s64)pc <= 0 || cfa <= sp))
			break;
		if (entry->rule.fp)
			fp = pms_arch_load_user((cfa + entry->rule.fp) & stack_mask);
		if (IS_ENABLED(CONFIG_X86) && entry->rule.aux)
			aux_at = cfa + entry->rule.aux;
		sp = cfa;
		*next++ = pc;
		if (with_sps)
			*sps++ = sp;
		key = pc ^ salt;
	}
	pms_arch_user_end();
	frame->interrupted &= next == walk->next;
	frame->pc = key ^ salt;
	frame->sp = sp;
	frame->fp = fp;
	frame->aux_at = aux_at;
	walk->next = next;
	if (with_sps)
		walk->sps = sps;
}

/* The cached rule at @pc, if it is not a plain one. */
static __always_inline const struct pmusample_rule *special_rule(struct pms_rule_cache *cache,
								 u64 salt, u64 pc)
{
	const struct pms_cached_rule *entry = entry_of(cache, pc ^ salt);

	if (entry->key != ~(pc ^ salt))
		entry = spare_of(cache, pc ^ salt);
	return entry->key == ~(pc ^ salt) ? &entry->rule : NULL;
}

/* On arm64 and POWER, a leaf function commonly leaves its return address in the link register. */
static __always_inline void leave_leaf(struct pms_frame *frame, struct pms_walk *walk,
				       const struct pmusample_rule *rule, u64 link)
{
	if (!rule || rule->kind != PMUSAMPLE_RULE_SP || rule->ra || rule->ra_reg != PMS_ARCH_LINK ||
	    rule->fp || rule->addend || rule->cfa < 0 || (s64)link <= 0 || walk->next == walk->limit)
		return;
	frame->sp += rule->cfa;
	frame->pc = link;
	frame->interrupted = false;
	*walk->next++ = link;
	if (walk->sps)
		*walk->sps++ = frame->sp;
}

/* The rule at the frame, which is then in the cache; NULL if it cannot be known yet. */
static const struct pmusample_rule *find_rule(struct pms_unwinder *unwinder, struct live *live,
					      bool *missed)
{
	u64 address = live->frame.pc - 1, key = live->frame.pc ^ live->index->salt;
	struct pms_cached_rule *entry = entry_of(live->cache, key), *spare = spare_of(live->cache, key);
	const struct pmusample_rule *rule;
	const struct pms_code *code;

	*missed = false;
	if (entry->key == key || entry->key == ~key)
		return &entry->rule;
	if (spare->key == key || spare->key == ~key)
		return &spare->rule;
	*missed = true;
	code = pms_index_find(live->index, address);
	rule = code ? pms_tables_find(&unwinder->tables, code->key, address + code->bias) : &pms_jit_rule;
	if (rule) {
		if (entry->key)
			*spare = *entry;
		entry->rule = *rule;
		entry->key = is_plain(rule) ? key : ~key;
	}
	return rule;
}

static void get_regs(u64 *values, const struct pt_regs *regs)
{
	u64 all[PMUSAMPLE_POWERPC_MMCR0] = {};

	static_assert(ARRAY_SIZE(all) >= PMS_ARCH_REGS && ARRAY_SIZE(all) >= PMS_FRAME_REGS);
	pms_arch_copy_regs(all, regs);
	memcpy(values, all, PMS_FRAME_REGS * sizeof(*all));
}

/* A thread library puts a thread's own data just above its stack. */
static u64 top_of_stack(struct task_struct *task, struct pt_regs *regs)
{
	struct mm_struct *mm = current->mm;

	return mm && thread_group_leader(task) ? READ_ONCE(mm->start_stack) + RED_ZONE :
						 pms_arch_thread_data(task, regs);
}

static noinline bool copy_stack(struct pms_unwinder *unwinder, struct task_struct *task,
				struct pt_regs *regs, u64 *copy)
{
	u64 sp = ALIGN_DOWN(user_stack_pointer(regs), 8), top = ALIGN(top_of_stack(task, regs), 8);
	struct pms_copy_part parts[PMS_COPY_PARTS] = {};
	u64 values[PMS_FRAME_REGS];

	if (sp - READ_ONCE(task->sas_ss_sp) < READ_ONCE(task->sas_ss_size)) {
		parts[1] = (struct pms_copy_part) { top - BLIND_COPY, BLIND_COPY };
		top = ALIGN(READ_ONCE(task->sas_ss_sp) + READ_ONCE(task->sas_ss_size), 8);
	}
	parts[0].address = sp - RED_ZONE;
	parts[0].size = RED_ZONE + (top - sp < MAX_STACK ? min_t(u64, top - sp, MAX_COPY) : BLIND_COPY);
	get_regs(values, regs);
	return pms_copies_add(&unwinder->copies, values, parts, copy);
}

static noinline unsigned int go_on(struct pms_unwinder *unwinder, struct live *live,
				   struct pms_walk *walk, const u64 *first, struct task_struct *task,
				   struct pt_regs *regs, u64 *copy)
{
	bool confined = READ_ONCE(unwinder->confined);
	bool may_copy = unwinder->copies.buffer && !live->in_switch;
	unsigned int result = live->index ? 0 : PMS_WALK_NO_INDEX;
	struct pms_frame *frame = &live->frame;
	bool quick = live->index && !confined && !live->in_switch, has_regs = false, missed;

	live->low = confined ? user_stack_pointer(regs) : 0;
	live->span = confined ? PMUSAMPLE_MAX_STACKCOPY : U64_MAX;
	frame->code_mask = PMS_ARCH_CODE_MASK;
	frame->read = read_live;
	frame->abi = PMS_ARCH_ABI;
	frame->sp_is_low = false;
	frame->guessed = false;
	if (!live->index)
		pms_index_request(&unwinder->indexes, task->tgid);

	/* A turn that only fills the cache is followed by one that steps, so the depth bounds this. */
	for (;;) {
		const struct pmusample_rule *rule = live->index ? find_rule(unwinder, live, &missed) : NULL;

		if (!rule && may_copy && (result || pms_now() < READ_ONCE(unwinder->awaited_until)) &&
		    copy_stack(unwinder, task, regs, copy)) {
			walk->end = PMUSAMPLE_STACK_NO_TABLE;
			return result | PMS_WALK_UNFINISHED;
		}
		may_copy &= !!rule;
		if (rule && rule->kind == PMUSAMPLE_RULE_ROOT && !frame->guessed)
			return result;
		if (!rule || !missed || !is_plain(rule) || !quick) {
			if (!has_regs)
				get_regs(frame->regs, regs);
			has_regs = true;
			if (!pms_unwind_step(frame, rule ?: &pms_no_rule, walk, first))
				return result;
		}
		if (quick && !frame->sp_is_low)
			follow_cached(frame, walk, live->cache, live->index->salt, walk->sps);
	}
}

/**
 * pms_unwind_live() - walk a 64-bit thread's stack, in current's address space
 * @unwinder: the run's
 * @index: from pms_index_for()
 * @walk: an empty one
 * @task: the thread
 * @regs: its user registers
 * @in_switch: a context switch has loaded another address space than the thread's
 * @copy: set to the position of a copy, if the walk is unfinished
 *
 * Return: PMS_WALK_* flags.
 */
unsigned int pms_unwind_live(struct pms_unwinder *unwinder, const struct pms_index *index,
			     struct pms_walk *walk, struct task_struct *task, struct pt_regs *regs,
			     bool in_switch, u64 *copy)
{
	const struct pmusample_rule *rule = NULL;
	const u64 *first = walk->next;
	unsigned int result = 0;
	/* Its registers are filled in only if a rule needs them. */
	struct live live __uninitialized;

	*walk->next++ = instruction_pointer(regs);
	live.frame.pc = instruction_pointer(regs) + 1;
	live.frame.sp = user_stack_pointer(regs);
	if (unlikely(walk->sps))
		*walk->sps++ = live.frame.sp;
	live.frame.fp = pms_arch_frame_pointer(regs);
	live.frame.aux_at = 0;
	live.frame.interrupted = true;
	live.in_switch = in_switch;
	live.cache = *this_cpu_ptr(unwinder->caches) + !!in_nmi();
	live.index = index;

	pagefault_disable();
	if (likely(live.index && !in_switch && !READ_ONCE(unwinder->confined))) {
		u64 salt = live.index->salt;

		if (PMS_ARCH_LINK != PMUSAMPLE_NO_REG)
			leave_leaf(&live.frame, walk, special_rule(live.cache, salt, live.frame.pc),
				   pms_arch_link(regs) & PMS_ARCH_CODE_MASK);
		if (unlikely(walk->sps))
			follow_cached(&live.frame, walk, live.cache, salt, true);
		else
			follow_cached(&live.frame, walk, live.cache, salt, false);
		rule = special_rule(live.cache, salt, live.frame.pc);
	}
	if (unlikely(!rule || rule->kind != PMUSAMPLE_RULE_ROOT))
		result = go_on(unwinder, &live, walk, first, task, regs, copy);
	pagefault_enable();
	return result;
}
