// SPDX-License-Identifier: GPL-2.0-only
/* The mark trigger. A mark is among the samples, so a flight recorder ages it with them. */

#include <linux/sched/task_stack.h>

#include "base/shared.h"
#include "base/task.h"
#include "sample/sample.h"
#include "triggers/mark.h"

static int write_mark(struct pms_ring *ring, u64 value)
{
	struct pms_lane *lane = &ring->lanes[PMS_LANE_IRQ];
	struct pmusample_mark_record *mark;
	int err = -ENOBUFS;
	u64 time;

	if (READ_ONCE(ring->run->frozen_at) || !pms_lane_enter(lane))
		return err;
	time = pms_lane_stamp(lane, pms_now());
	if (pms_ring_make_room(ring, lane, sizeof(*mark))) {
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

static void fire_marks(struct pms_ring *ring)
{
	struct pms_site *site;

	for (site = ring->sites; site < ring->sites + ring->run->nr_sites; site++) {
		if (!site->trigger || site->trigger->kind != &pms_mark_kind ||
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
 * @run: the run
 * @value: for the record
 *
 * Context: a system call. Interrupts are off so that a stop waits for it.
 * Return: 0, -ESRCH if the run is over, or -ENOBUFS if the mark found no room.
 */
int pms_mark(struct pms_run *run, u64 value)
{
	unsigned long flags;
	int err = -ESRCH;

	local_irq_save(flags);
	if (READ_ONCE(run->active)) {
		err = write_mark(run->rings[smp_processor_id()], value);
		fire_marks(run->rings[smp_processor_id()]);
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
	.refused_samplers = PMUSAMPLE_SAMPLER(BRANCHES),
	.check = mark_check,
};
