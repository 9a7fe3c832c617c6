// SPDX-License-Identifier: GPL-2.0-only
/*
 * A CPU that goes offline loses its counters for good, and opening or releasing
 * one can take cpus_read_lock(). So the hotplug callbacks only record what
 * happened, and a work item arms the CPU afresh.
 */

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "base/queues.h"
#include "count/counting.h"
#include "run/arming.h"
#include "triggers/kinds.h"

static enum cpuhp_state online_state;

static int cpu_changed(unsigned int cpu, struct hlist_node *node, bool online)
{
	struct pms_arming *arming = hlist_entry(node, struct pms_arming, hotplug);
	struct pmusample_cpu_record record = {
		.record = { sizeof(record), PMUSAMPLE_RECORD_CPU },
		.cpu = cpu,
		.online = online,
	};

	pms_lifecycle_write(arming->lifecycle, &record.record);
	assign_bit(cpu, cpumask_bits(&arming->online), online);
	cpumask_test_and_set_cpu(cpu, &arming->stale);
	queue_work(pms_workqueue, &arming->work);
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

int pms_arming_register_hotplug(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "pmusample:online",
					    cpu_came, cpu_going);

	if (state < 0)
		return state;
	online_state = state;
	return 0;
}

void pms_arming_unregister_hotplug(void)
{
	cpuhp_remove_multi_state(online_state);
}

/* If the CPU has come or gone again, a failure to arm it means nothing: the work will retry. */
static bool changed_again(const struct pms_arming *arming, unsigned int cpu)
{
	return cpumask_test_cpu(cpu, &arming->stale);
}

static void set_error(struct pms_arming *arming, struct pms_site *site, int err)
{
	if (err && site->error != -err)
		pms_lifecycle_error(arming->lifecycle, site->cpu, site->trigger_id, 0, err);
	WRITE_ONCE(site->error, -err);
}

/* Arm all that belongs on a CPU. With @extack the first failure is returned; without, each is recorded. */
static int arm_cpu(struct pms_arming *arming, unsigned int cpu, struct netlink_ext_ack *extack)
{
	const struct pms_trigger *trigger;
	unsigned int i;
	int err;

	err = pms_counting_arm(arming->sites->counting, cpu, extack);
	if (err && extack && !changed_again(arming, cpu))
		return err;

	pms_for_each_trigger(trigger, i, arming->config) {
		struct pms_site *site = pms_site_on(arming->sites, trigger->record.id, cpu);

		if (!site->trigger || !trigger->kind->arm)
			continue;
		err = trigger->kind->arm(site);
		if (changed_again(arming, cpu))
			return 0;
		if (err && extack)
			return pms_event_explain(&trigger->event, cpu, err, extack);
		set_error(arming, site, err);
	}
	return 0;
}

static void disarm_sites(struct pms_arming *arming, unsigned int cpu)
{
	const struct pms_trigger *trigger;
	unsigned int i;

	pms_for_each_trigger(trigger, i, arming->config) {
		struct pms_site *site = pms_site_on(arming->sites, trigger->record.id, cpu);

		if (site->trigger && trigger->kind->disarm)
			trigger->kind->disarm(site);
	}
}

static void rearm(struct work_struct *work)
{
	struct pms_arming *arming = container_of(work, struct pms_arming, work);
	unsigned int cpu;

	mutex_lock(&arming->lock);
	for_each_possible_cpu(cpu) {
		if (!arming->armed || !cpumask_test_and_clear_cpu(cpu, &arming->stale))
			continue;
		disarm_sites(arming, cpu);
		pms_counting_disarm(arming->sites->counting, cpu);
		if (cpumask_test_cpu(cpu, &arming->online))
			arm_cpu(arming, cpu, NULL);
	}
	mutex_unlock(&arming->lock);
}

void pms_arming_init(struct pms_arming *arming, const struct pms_config *config,
		     struct pms_sites *sites, struct pms_lifecycle *lifecycle)
{
	arming->config = config;
	arming->sites = sites;
	arming->lifecycle = lifecycle;
	mutex_init(&arming->lock);
	INIT_WORK(&arming->work, rearm);
}

static int arm_online_cpus(struct pms_arming *arming, struct netlink_ext_ack *extack)
{
	unsigned int cpu;
	int err;

	mutex_lock(&arming->lock);
	err = cpuhp_state_add_instance_nocalls(online_state, &arming->hotplug);
	arming->armed = !err;
	cpus_read_lock();
	cpumask_copy(&arming->online, cpu_online_mask);
	cpus_read_unlock();

	for_each_possible_cpu(cpu)
		if (!err && cpumask_test_cpu(cpu, &arming->online))
			err = arm_cpu(arming, cpu, extack);
	mutex_unlock(&arming->lock);
	return err;
}

/* Let the triggers fire and the counters count. The caller must stop them even if this fails. */
int pms_arming_start(struct pms_arming *arming, struct netlink_ext_ack *extack)
{
	const struct pms_trigger *trigger;
	unsigned int i;
	int err;

	pms_sites_start(arming->sites);
	err = pms_counting_start(arming->sites->counting) ?: arm_online_cpus(arming, extack);
	if (err)
		return err;
	pms_for_each_trigger(trigger, i, arming->config) {
		void *state = trigger->kind->start ? trigger->kind->start(arming->sites, trigger) : NULL;

		if (IS_ERR(state))
			return PTR_ERR(state);
		arming->states[i] = state;
	}
	return 0;
}

static void stop_triggers(struct pms_arming *arming, bool slow)
{
	const struct pms_trigger *trigger;
	unsigned int i;

	pms_for_each_trigger(trigger, i, arming->config)
		if (arming->states[i] && trigger->kind->slow_stop == slow)
			trigger->kind->stop(arming->states[i]);
}

/* Nothing is armed after this. Handlers may be under way until pms_probes_synchronize() returns. */
void pms_arming_stop(struct pms_arming *arming)
{
	unsigned int cpu;

	stop_triggers(arming, false);
	pms_arming_check(arming);

	mutex_lock(&arming->lock);
	if (arming->armed)
		cpuhp_state_remove_instance_nocalls(online_state, &arming->hotplug);
	arming->armed = false;
	for_each_possible_cpu(cpu)
		disarm_sites(arming, cpu);
	mutex_unlock(&arming->lock);
	cancel_work_sync(&arming->work);
	pms_counting_stop(arming->sites->counting);
	stop_triggers(arming, true);
}

/* No handler or probe is under way. The books are complete after this. */
void pms_arming_finish(struct pms_arming *arming)
{
	const struct pms_trigger *trigger;
	unsigned int i;

	pms_for_each_trigger(trigger, i, arming->config)
		if (arming->states[i])
			trigger->kind->finish(arming->states[i]);
	pms_sites_finish(arming->sites);
	pms_counting_finish(arming->sites->counting);
}

static void check_site(struct pms_arming *arming, struct pms_site *site)
{
	if (site->trigger->kind->status && !site->error)
		set_error(arming, site, site->trigger->kind->status(site));
}

/* Record an error for each counter that has stopped counting. */
void pms_arming_check(struct pms_arming *arming)
{
	struct pms_site *site;
	unsigned int i;

	mutex_lock(&arming->lock);
	if (arming->armed) {
		pms_for_each_site(site, i, arming->sites)
			check_site(arming, site);
		pms_counting_check(arming->sites->counting);
	}
	mutex_unlock(&arming->lock);
}

/* Bring a site's error and its count of events up to date. */
void pms_arming_refresh(struct pms_arming *arming, struct pms_site *site)
{
	mutex_lock(&arming->lock);
	check_site(arming, site);
	if (site->trigger->kind->refresh)
		site->trigger->kind->refresh(site);
	mutex_unlock(&arming->lock);
}
