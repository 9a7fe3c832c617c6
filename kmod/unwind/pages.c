// SPDX-License-Identifier: GPL-2.0-only
/*
 * An ordinary access fails in the middle of a context switch, and on an arm64 CPU that faults to
 * set the access flag, as after a fork. The page is then found through the page tables.
 */

#include <linux/irq_work.h>
#include <linux/mm.h>

#include "unwind/pages.h"

/* A page that was unmapped while it was read. Freeing it takes locks, so @work does that. */
struct orphan {
	struct page *page;
	struct irq_work work;
};

static void put_orphan(struct irq_work *work)
{
	struct orphan *orphan = container_of(work, struct orphan, work);

	put_page(xchg(&orphan->page, NULL));
}

/* For outside and inside an NMI. */
static DEFINE_PER_CPU(struct orphan, orphans[2]) = {
	{ .work = IRQ_WORK_INIT(put_orphan) }, { .work = IRQ_WORK_INIT(put_orphan) },
};

static bool read_through_page(void *to, u64 address, size_t size)
{
	struct orphan *orphan = this_cpu_ptr(&orphans[!!in_nmi()]);
	struct page *page;

	if (!current->mm || READ_ONCE(orphan->page) || !get_user_page_fast_only(address, 0, &page))
		return false;
	/* Another thread may be writing to it. */
	data_race(memcpy(to, page_address(page) + offset_in_page(address), size));
	if (is_zone_device_page(page) || !atomic_add_unless(&page_folio(page)->_refcount, -1, 1)) {
		WRITE_ONCE(orphan->page, page);
		irq_work_queue(&orphan->work);
	}
	return true;
}

/* With @in_switch, another address space is loaded. */
bool pms_read_user(void *to, u64 address, size_t size, bool in_switch)
{
	return (!in_switch &&
		!pms_copy_from_user_nmi(to, (const void __user *)(unsigned long)address, size)) ||
	       read_through_page(to, address, size);
}

void pms_pages_sync(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		irq_work_sync(&per_cpu_ptr(&orphans[0], cpu)->work);
		irq_work_sync(&per_cpu_ptr(&orphans[1], cpu)->work);
	}
	/* On PREEMPT_RT the kernel still touches an irq_work for a moment after it is idle. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		synchronize_rcu_expedited();
}
