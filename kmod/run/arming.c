// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CPU that goes offline loses its counters for good, and opening or releasing
 * one can take cpus_read_lock(). So the hotplug callbacks only note what
 * happened, and a work item arms the CPU afresh.
 */

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "base/shared.h"
#include "count/counting.h"
#include "names/lifecycle.h"
#include "ring/lane_memory.h"
#include "run/arming.h"

/**
 * struct pms_hotplug - a run's view of the CPUs
 * @run: the run
 * @prepare_node: in prepare_state, from attach to detach
 * @online_node: in online_state, while @armed
 * @work: arms the @stale CPUs
 * @online: those that are up, and not on their way down
 * @stale: those that have come or gone since they were armed
 * @armed: between arm and disarm; under the run's arm_lock
 */
struct pms_hotplug {
	struct pms_run *run;
	struct hlist_node prepare_node;
	struct hlist_node online_node;
	struct work_struct work;
	struct cpumask online;
	struct cpumask stale;
	bool armed;
};

static enum cpuhp_state prepare_state, online_state;

/* A CPU gets its lanes before it runs anything that could write to them. */
static int cpu_prepare(unsigned int cpu, struct hlist_node *node)
{
	struct pms_run *run = hlist_entry(node, struct pms_hotplug, prepare_node)->run;
	unsigned int i;
	int err = 0;

	/* PMS_LANE_IRQ is last: its memory says that the ring is whole. */
	for (i = PMS_LANES; !err && i-- > 0;)
		if (!run->rings[cpu]->lanes[i].data)
			err = pms_lane_alloc(&run->rings[cpu]->lanes[i], &run->memory,
					     cpu_to_node(cpu));
	if (err && READ_ONCE(run->active))
		pr_warn("CPU %u stays offline: a running session has no memory for its ring\n", cpu);
	return err;
}

static int cpu_changed(unsigned int cpu, struct hlist_node *node, bool online)
{
	struct pms_hotplug *hotplug = hlist_entry(node, struct pms_hotplug, online_node);
	struct pmusample_cpu_record record = {
		.record = { sizeof(record), PMUSAMPLE_RECORD_CPU },
		.cpu = cpu,
		.online = online,
	};

	pms_lifecycle_write(hotplug->run, &record.record);
	assign_bit(cpu, cpumask_bits(&hotplug->online), online);
	cpumask_test_and_set_cpu(cpu, &hotplug->stale);
	queue_work(pms_workqueue, &hotplug->work);
	return 0;
}

static int cpu_came(unsigned int cpu, struct hlist_node *node)
{
	return cpu_changed(cpu, node, true);
}

static int cpu_going(unsigned int cpu, struct hlist_node *node)
{
	return cpu_changed(cpu, node, false);
}

/* Whether a failure to arm only means that the CPU has moved again. */
static bool overtaken(const struct pms_hotplug *hotplug, unsigned int cpu)
{
	return cpumask_test_cpu(cpu, &hotplug->stale);
}

static void set_error(struct pms_site *site, int err)
{
	if (err && site->error != -err)
		pms_lifecycle_error(site->run, site->cpu, site->trigger_id, 0, err);
	WRITE_ONCE(site->error, -err);
}

/* Arm all that belongs on a CPU. With @extack, the first failure ends it. */
static int arm_cpu(struct pms_run *run, unsigned int cpu, struct netlink_ext_ack *extack)
{
	const struct pms_trigger *trigger;
	unsigned int i;
	int err;

	err = pms_counting_arm(run->counting, cpu, extack);
	if (err && extack && !overtaken(run->hotplug, cpu))
		return err;

	pms_for_each_trigger(trigger, i, &run->config) {
		struct pms_site *site = &run->rings[cpu]->sites[i];

		if (!site->trigger || !trigger->kind->arm)
			continue;
		err = trigger->kind->arm(site);
		if (overtaken(run->hotplug, cpu))
			return 0;
		if (err && extack)
			return pms_event_explain(&trigger->event, cpu, err, extack);
		set_error(site, err);
	}
	return 0;
}

static void disarm_sites(struct pms_run *run, unsigned int cpu)
{
	const struct pms_trigger *trigger;
	unsigned int i;

	pms_for_each_trigger(trigger, i, &run->config)
		if (run->rings[cpu]->sites[i].trigger && trigger->kind->disarm)
			trigger->kind->disarm(&run->rings[cpu]->sites[i]);
}

static void rearm(struct work_struct *work)
{
	struct pms_hotplug *hotplug = container_of(work, struct pms_hotplug, work);
	struct pms_run *run = hotplug->run;
	unsigned int cpu;

	mutex_lock(&run->arm_lock);
	for_each_possible_cpu(cpu) {
		if (!hotplug->armed || !cpumask_test_and_clear_cpu(cpu, &hotplug->stale))
			continue;
		disarm_sites(run, cpu);
		pms_counting_disarm(run->counting, cpu);
		if (cpumask_test_cpu(cpu, &hotplug->online))
			arm_cpu(run, cpu, NULL);
	}
	mutex_unlock(&run->arm_lock);
}

/* Give lanes to each CPU that is online, now or later. */
int pms_hotplug_attach(struct pms_run *run)
{
	struct pms_hotplug *hotplug = pms_alloc(&run->memory, sizeof(*hotplug));
	int err;

	if (!hotplug)
		return -ENOMEM;
	hotplug->run = run;
	INIT_WORK(&hotplug->work, rearm);
	err = cpuhp_state_add_instance(prepare_state, &hotplug->prepare_node);
	if (err)
		pms_free(hotplug);
	else
		run->hotplug = hotplug;
	return err;
}

/* Arm each CPU that is online, now or later. Disarm even after a failure. */
int pms_hotplug_arm(struct pms_run *run, struct netlink_ext_ack *extack)
{
	struct pms_hotplug *hotplug = run->hotplug;
	unsigned int cpu;
	int err;

	mutex_lock(&run->arm_lock);
	err = cpuhp_state_add_instance_nocalls(online_state, &hotplug->online_node);
	hotplug->armed = !err;
	cpus_read_lock();
	cpumask_copy(&hotplug->online, cpu_online_mask);
	cpus_read_unlock();

	for_each_possible_cpu(cpu)
		if (!err && cpumask_test_cpu(cpu, &hotplug->online))
			err = arm_cpu(run, cpu, extack);
	mutex_unlock(&run->arm_lock);
	return err;
}

/* Disarm the triggers. The counters that samplers read are released later. */
void pms_hotplug_disarm(struct pms_run *run)
{
	struct pms_hotplug *hotplug = run->hotplug;
	unsigned int cpu;

	pms_hotplug_check(run);

	mutex_lock(&run->arm_lock);
	if (hotplug->armed)
		cpuhp_state_remove_instance_nocalls(online_state, &hotplug->online_node);
	hotplug->armed = false;
	for_each_possible_cpu(cpu)
		disarm_sites(run, cpu);
	mutex_unlock(&run->arm_lock);
	cancel_work_sync(&hotplug->work);
}

/* No writer is left. */
void pms_hotplug_detach(struct pms_run *run)
{
	cpuhp_state_remove_instance_nocalls(prepare_state, &run->hotplug->prepare_node);
	pms_free(run->hotplug);
	run->hotplug = NULL;
}

static void check_site(struct pms_site *site)
{
	if (site->trigger->kind->status && !site->error)
		set_error(site, site->trigger->kind->status(site));
}

/* Report the counters that have stopped counting. It interrupts no CPU. */
void pms_hotplug_check(struct pms_run *run)
{
	struct pms_site *site;
	unsigned int i;

	mutex_lock(&run->arm_lock);
	if (run->hotplug->armed) {
		pms_for_each_site(site, i, run)
			check_site(site);
		pms_counting_check(run->counting);
	}
	mutex_unlock(&run->arm_lock);
}

/* Bring a site's error and its count of events up to date. */
void pms_hotplug_refresh(struct pms_site *site)
{
	mutex_lock(&site->run->arm_lock);
	check_site(site);
	if (site->trigger->kind->refresh)
		site->trigger->kind->refresh(site);
	mutex_unlock(&site->run->arm_lock);
}

int pms_hotplug_init(void)
{
	int state;

	state = cpuhp_setup_state_multi(CPUHP_BP_PREPARE_DYN, "pmusample:prepare",
					cpu_prepare, NULL);
	if (state < 0)
		return state;
	prepare_state = state;

	state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "pmusample:online",
					cpu_came, cpu_going);
	if (state < 0) {
		cpuhp_remove_multi_state(prepare_state);
		return state;
	}
	online_state = state;
	return 0;
}

void pms_hotplug_exit(void)
{
	cpuhp_remove_multi_state(online_state);
	cpuhp_remove_multi_state(prepare_state);
}
