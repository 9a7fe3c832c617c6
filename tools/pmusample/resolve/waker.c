// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "resolve/waker.h"
#include "util/util.h"

struct waking {
	struct waking *next;
	struct trace_sample sample;
};

static bool is_interrupt_entry(const char *name)
{
	static const char *const patterns[] = {
		"handle_softirqs", "__do_softirq", "asm_sysvec_*", "asm_common_interrupt", "el[01][ht]_*_irq",
		"*_common_virt", "*replay_soft_interrupts",
	};

	for (size_t i = 0; name && i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

/* What lies beyond an interrupt's entry is the stack of the task that it has landed on. */
static void cut_at_entry(struct trace_sample *sample)
{
	for (unsigned int i = 0; i < sample->kstack.count; i++) {
		if (is_interrupt_entry(sample->frames[sample->kstack.first + i]->function->name)) {
			sample->kstack.count = i + 1;
			sample->kstack.end = PMUSAMPLE_STACK_END;
			sample->frame_count = sample->kstack.first + sample->kstack.count;
		}
	}
}

void wakers_keep(struct wakers *wakers, const struct trace_sample *waking)
{
	const uint32_t key[] = { waking->record.period, waking->record.trigger };
	struct waking *kept = table_obtain(&wakers->by_woken, &wakers->pool, key, sizeof(key),
					   sizeof(*kept));
	struct trace_sample *copy = &kept->sample;

	if (!copy->frames) {
		kept->next = wakers->all;
		wakers->all = kept;
	}
	free(copy->frames);
	free(copy->addresses);
	*copy = *waking;
	copy->sections = (struct trace_sections){};
	copy->frames = memcpy(must(malloc(copy->frame_count * sizeof(void *))), waking->frames,
			      copy->frame_count * sizeof(void *));
	copy->addresses = memcpy(must(malloc(copy->frame_count * sizeof(uint64_t))), waking->addresses,
				 copy->frame_count * sizeof(uint64_t));
	if (!copy->record.tid)
		cut_at_entry(copy);
}

const struct trace_sample *wakers_find(const struct wakers *wakers, const struct trace_sample *wait)
{
	const struct pmusample_waker_section *section = wait->sections.waker;
	const uint32_t key[] = { wait->record.tid, wait->record.trigger };
	const struct waking *kept = section ? table_get(&wakers->by_woken, key, sizeof(key)) : NULL;

	return kept && kept->sample.record.record.time == section->time ? &kept->sample : NULL;
}

void wakers_free(struct wakers *wakers)
{
	for (struct waking *kept = wakers->all; kept; kept = kept->next) {
		free(kept->sample.frames);
		free(kept->sample.addresses);
	}
	table_free(&wakers->by_woken);
	pool_free(&wakers->pool);
}
