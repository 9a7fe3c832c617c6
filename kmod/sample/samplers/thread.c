// SPDX-License-Identifier: GPL-2.0-only
/* The thread sampler. */

#include <asm/word-at-a-time.h>

#include "sample/samplers/list.h"

/* A rename can be under way, and older kernels leave bytes after the NUL. */
static void copy_comm(char *to, const struct task_struct *task)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long words[2], bits;
	unsigned int i;

	BUILD_BUG_ON(sizeof(words) != PMUSAMPLE_COMM_SIZE || TASK_COMM_LEN < sizeof(words));
	/* During a rename the old name will do, or the new, or a mix of the two. */
	data_race(memcpy(words, task->comm, sizeof(words)));
	for (i = 0; i < ARRAY_SIZE(words); i++) {
		if (has_zero(words[i], &bits, &constants)) {
			bits = create_zero_mask(prep_zero_mask(words[i], bits, &constants));
			words[i] &= zero_bytemask(bits);
			if (!i)
				words[1] = 0;
			break;
		}
	}
	memcpy(to, words, sizeof(words));
	to[PMUSAMPLE_COMM_SIZE - 1] = '\0';
}

static void *sample_thread(void *at, const struct pms_sample *sample)
{
	struct pmusample_thread_section *thread = at;
	const struct task_struct *task = sample->task;
	u16 valid = PMUSAMPLE_THREAD_HAS_START_TIME | PMUSAMPLE_THREAD_HAS_COMM;

	if (pms_task_ns_ids(task, &thread->ns_pid, &thread->ns_tid))
		valid |= PMUSAMPLE_THREAD_HAS_NS_IDS;
	thread->section = (struct pmusample_section)PMS_SECTION(THREAD, sizeof(*thread), valid);
	thread->section.info = pms_task_kind(task);
	thread->start_time = task->start_time;
	copy_comm(thread->comm, task);
	return thread + 1;
}

const struct pms_sampler pms_thread_sampler = {
	.name = "thread",
	.sample = sample_thread,
	.size = sizeof(struct pmusample_thread_section),
};
