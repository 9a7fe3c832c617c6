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
#include "unwind/pages.h"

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
 * @process_salt: for hashes of addresses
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
	u64 user_salt, process_salt;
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

/* False, and noted in the walk, if they cannot be read. */
static inline bool pms_interpreted_read(struct pms_interpreted_walk *walk, void *to, u64 address, size_t size)
{
	while (size) {
		size_t count = min_t(size_t, size, PAGE_SIZE - offset_in_page(address));

		if (!pms_read_user(to, address, count, walk->in_switch)) {
			walk->faulted = true;
			return false;
		}
		to += count;
		address += count;
		size -= count;
	}
	return true;
}

/* The aligned word that holds @address, or 0. */
static noinline __cold __maybe_unused u64 pms_interpreted_word(struct pms_interpreted_walk *walk, u64 address)
{
	u64 word;

	return pms_interpreted_read(walk, &word, address & ~7ULL, sizeof(word)) ? word : 0;
}

/* A pointer that has been read, made safe to load from at any offset of 16 bits, even speculatively. */
static __always_inline u64 pms_interpreted_pointer(u64 word)
{
	return word & PMS_ARCH_STACK_MASK;
}

/*
 * The same as pms_interpreted_word(), quickly, at an aligned offset from such a pointer. @in_switch is the
 * walk's, as a constant. Context: between pms_arch_user_begin() and pms_arch_user_end().
 */
static __always_inline u64 pms_interpreted_load(struct pms_interpreted_walk *walk, u64 address, bool in_switch)
{
	u64 word = in_switch ? PMS_ARCH_NO_WORD : pms_arch_load_user(address);

	if (likely(word != PMS_ARCH_NO_WORD))
		return word;
	pms_arch_user_end();
	word = pms_interpreted_word(walk, address);
	return pms_arch_user_begin() ? word : 0;
}

#endif /* PMS_LANGUAGE_H */
