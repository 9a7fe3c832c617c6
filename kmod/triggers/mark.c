// SPDX-License-Identifier: GPL-2.0-only
/* The mark trigger. Marks share the samples' lane, so a flight recorder overwrites both alike. */

#include <linux/sched/task_stack.h>

#include "base/refuse.h"
#include "base/task.h"
#include "sample/sample.h"
#include "triggers/kinds.h"
#include "triggers/mark.h"

static int write_mark(struct pms_sites *sites, u64 value)
{
	struct pms_ring *ring = this_cpu_ptr(sites->rings->cpus);
	struct pms_lane *lane = &ring->lanes[PMS_LANE_IRQ];
	struct pmusample_mark_record *mark;
	int err = -ENOBUFS;
	u64 time;

	if (pms_flight_frozen(&sites->rings->flight) || !pms_lane_enter(lane))
		return err;
	time = pms_lane_stamp(lane, pms_now());
	if (pms_sites_make_room(sites, lane, sizeof(*mark))) {
		mark = pms_lane_next(lane);
		*mark = (struct pmusample_mark_record) {
			.record = { sizeof(*mark), PMUSAMPLE_RECORD_MARK, 0, time },
			.value = value,
			.pid = current->tgid,
			.tid = current->pid,
			.cpu = smp_processor_id(),
		};
		pms_lane_commit(lane, sizeof(*mark));
		err = 0;
	}
	pms_ring_check_level(ring, lane);
	pms_lane_leave(lane);
	return err;
}

static void fire_marks(struct pms_sites *sites)
{
	unsigned int id;

	for (id = 1; id <= sites->count; id++) {
		struct pms_site *site = pms_sites_of(sites, id) ?
						this_cpu_ptr(pms_sites_of(sites, id)) : NULL;

		if (!site || !site->trigger || site->trigger->kind != &pms_mark_kind ||
		    !pms_site_fire_for(site, current))
			continue;
		/* An io_uring worker can send a request, and has no user registers. */
		if (pms_task_has_user_side(current))
			pms_sample_take(site, task_pt_regs(current), 1, NULL);
		else
			pms_site_lose(site, PMUSAMPLE_LOST_GONE, pms_now());
	}
}

/**
 * pms_mark() - write a mark, and fire the run's mark triggers for the caller
 * @sites: the run's
 * @value: for the record
 *
 * Context: a system call. Interrupts are off so that a stop waits for it.
 * Return: 0, -ESRCH if the run is over, or -ENOBUFS if the mark found no room.
 */
int pms_mark(struct pms_sites *sites, u64 value)
{
	unsigned long flags;
	int err = -ESRCH;

	local_irq_save(flags);
	if (READ_ONCE(sites->rings->active)) {
		err = write_mark(sites, value);
		fire_marks(sites);
	}
	local_irq_restore(flags);
	return err;
}

static int mark_check(const struct pms_trigger *trigger, const struct pms_action *action,
		      struct netlink_ext_ack *extack)
{
	if (trigger->record.period > 1)
		return pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "it takes no period",
				  trigger->event.name);
	return 0;
}

const struct pms_trigger_kind pms_mark_kind = {
	.offers = PMS_SAMPLER_NEEDS_REGS | PMS_SAMPLER_NEEDS_CURRENT,
	.check = mark_check,
};
