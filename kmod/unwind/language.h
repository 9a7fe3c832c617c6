/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the walk of one language's frames is given. Each language has a folder here, and a row in
 * interpreters.c. The interpreter's memory is untrusted, and may be half written.
 * Context: as in samplers.h, with page faults disabled.
 */
#ifndef PMS_LANGUAGE_H
#define PMS_LANGUAGE_H

#include "arch/arch.h"
#include "unwind/codes.h"

/**
 * struct pms_interpreted_walk - a walk over a thread's interpreted frames
 * @next: where the next entry goes
 * @limit: the end of the room for frames; the end of their run may go there
 * @task: the thread
 * @regs: its user registers
 * @anchor: the address at which its process has the interpreter's anchor
 * @codes: the run's
 * @oldest: from pms_codes_oldest()
 * @user_salt: for hashes of contents, so that no user can spoil another's names
 * @thread_hash: of the thread, and the program that it runs
 * @budget: bytes of new records that it may still read
 * @in_switch: another address space is loaded
 * @faulted: some memory could not be read
 * @waits_for_lock: the thread waits for the interpreter's global lock
 * @end: why the walk ended
 */
struct pms_interpreted_walk {
	struct pmusample_interpreted_frame *next, *limit;
	struct task_struct *task;
	struct pt_regs *regs;
	u64 anchor;
	struct pms_codes *codes;
	s64 oldest;
	u64 user_salt, thread_hash;
	long budget;
	bool in_switch, faulted, waits_for_lock;
	enum pmusample_stack_end end;
};

/**
 * struct pms_language - one &enum pmusample_language
 * @is_valid: checks a layout once
 * @walk: gives the frames. The end of a run has the low bits of an address in its native frame
 */
struct pms_language {
	bool (*is_valid)(const struct pmusample_interpreter *interpreter);
	void (*walk)(struct pms_interpreted_walk *walk, const struct pmusample_interpreter *interpreter);
};

extern const struct pms_language pms_python;

/* A pointer that has been read, made safe to load from at any offset of 16 bits, even speculatively. */
static __always_inline u64 pms_interpreted_pointer(u64 word)
{
	u64 mask = PMS_ARCH_STACK_MASK;

	/* Or the compiler applies the mask's parts one by one. */
	OPTIMIZER_HIDE_VAR(mask);
	return word & mask;
}

/*
 * If they cannot read, these note that in the walk. The word is the aligned one that holds
 * @address, or 0.
 */
bool pms_interpreted_read(struct pms_interpreted_walk *walk, void *to, u64 address, size_t size);
u64 pms_interpreted_word(struct pms_interpreted_walk *walk, u64 address);

#endif /* PMS_LANGUAGE_H */
