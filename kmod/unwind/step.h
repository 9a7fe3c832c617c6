/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One step of a walk by rules, from a frame to its caller's. Rules and stacks are untrusted:
 * a step reads memory only through the frame's read(), and has no loop that they control. This needs
 * nothing of the kernel, so that tests can build it on the host.
 */
#ifndef PMS_STEP_H
#define PMS_STEP_H

#include <linux/types.h>

#include "uapi/pmusample.h"

#define PMS_FRAME_REGS (PMUSAMPLE_POWERPC_LR + 1)

enum pms_abi { PMS_ABI_X86, PMS_ABI_ARM64, PMS_ABI_POWER };

/**
 * struct pms_frame - a frame, and what is known of its registers
 * @pc: one past an address in its current instruction, as a return address is
 * @sp: its stack pointer
 * @fp: its frame pointer
 * @aux_at: on x86, where its rbx has been saved; 0 if that is still in @regs
 * @code_mask: the bits of a return address that are no signature
 * @read: loads an aligned word of the stack; false if it cannot
 * @abi: which architecture's
 * @interrupted: it made no call, so all of @regs are its own
 * @sp_is_low: on arm64, after a step by the frame pointer, @sp is only a lower bound
 * @guessed: some step has followed the frame pointer through a file's code
 * @end: why the walk has ended
 * @regs: of the last frame that was interrupted, by the stream's numbers
 */
struct pms_frame {
	u64 pc, sp, fp, aux_at;
	u64 code_mask;
	bool (*read)(const struct pms_frame *frame, u64 address, u64 *value);
	enum pms_abi abi;
	bool interrupted, sp_is_low, guessed;
	enum pmusample_stack_end end;
	u64 regs[PMS_FRAME_REGS];
};

/**
 * struct pms_rows - the contents of a table; see &struct pmusample_table
 * @rules: that the rows refer to
 * @starts: of the rows
 * @rule_of: each row
 * @rule_count: of @rules
 * @count: of rows
 */
struct pms_rows {
	const struct pmusample_rule *rules;
	const u32 *starts;
	const u16 *rule_of;
	u32 rule_count, count;
};

/* For generated code, and for a file's code that has no rule. */
extern const struct pmusample_rule pms_jit_rule, pms_no_rule;

/* Stand at the interrupted frame that the frame's regs describe. */
void pms_frame_begin(struct pms_frame *frame);
/* Go to the caller. False at the end of the walk. */
bool pms_frame_step(struct pms_frame *frame, const struct pmusample_rule *rule);

/* Point at the parts of @data, whose counts are set already. False if they are not valid. */
bool pms_rows_init(struct pms_rows *rows, const void *data);
const struct pmusample_rule *pms_rows_find(const struct pms_rows *rows, u64 offset);

#endif /* PMS_STEP_H */
