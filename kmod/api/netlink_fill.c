// SPDX-License-Identifier: GPL-2.0-only
/* Turns objects into attributes. Each function returns -EMSGSIZE if they do not fit. */

#include "api/netlink.h"
#include "base/clock.h"

static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, PMUSAMPLE_A_PAD);
}

static int put_cpus(struct sk_buff *skb, int type, const struct cpumask *cpus)
{
	int size = snprintf(NULL, 0, "%*pbl", cpumask_pr_args(cpus)) + 1;
	struct nlattr *attr = nla_reserve(skb, type, size);

	if (!attr)
		return -EMSGSIZE;
	snprintf(nla_data(attr), size, "%*pbl", cpumask_pr_args(cpus));
	return 0;
}

int pms_fill_info(struct sk_buff *skb)
{
	return put_u64(skb, PMUSAMPLE_A_SAMPLERS, pms_samplers_known()) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_BUDGET, pms_budget_percent()) ?:
	       put_u64(skb, PMUSAMPLE_A_MEMORY_LIMIT, pms_memory_limit()) ?:
	       put_u64(skb, PMUSAMPLE_A_MEMORY_USED, pms_memory_used());
}

static int put_run(struct sk_buff *skb, const struct pms_run *run, bool has_reader)
{
	bool stopped = pms_rings_stopped(&run->rings);
	u64 start = run->rings.start_time;
	u64 end = stopped ? run->rings.stop_time : pms_now();
	u32 flags = (run->rings.flight.enabled ? PMUSAMPLE_SESSION_FLIGHT : 0) |
		    (pms_flight_frozen(&run->rings.flight) ? PMUSAMPLE_SESSION_FROZEN : 0) |
		    (has_reader ? PMUSAMPLE_SESSION_HAS_READER : 0) |
		    (pms_run_unread(run) ? PMUSAMPLE_SESSION_UNREAD : 0);

	return nla_put_u32(skb, PMUSAMPLE_A_STATE,
			   stopped ? PMUSAMPLE_STATE_STOPPED : PMUSAMPLE_STATE_RUNNING) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_SESSION_FLAGS, flags) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_RING_SIZE, run->rings.size) ?:
	       put_u64(skb, PMUSAMPLE_A_START_TIME, start) ?:
	       put_u64(skb, PMUSAMPLE_A_DURATION, max(end, start) - start) ?:
	       put_u64(skb, PMUSAMPLE_A_LIFECYCLE_LOST, atomic64_read(&run->names.lifecycle.lost));
}

/* It does not take the session's lock, which the caller or a stop may hold. */
int pms_fill_session(struct sk_buff *skb, struct pms_session *session, struct pid_namespace *ns)
{
	struct pms_run *run = pms_session_get_run(session);
	bool has_reader = data_race(session->claim); /* only a hint */
	bool deleted = data_race(session->deleted); /* only ever set */
	int err;

	if (session->owner)
		err = nla_put_u32(skb, PMUSAMPLE_A_OWNER, pid_nr_ns(session->owner, ns));
	else
		err = nla_put_string(skb, PMUSAMPLE_A_SESSION, session->name);
	if (!err && run)
		err = put_run(skb, run, has_reader);
	else if (!err)
		err = nla_put_u32(skb, PMUSAMPLE_A_STATE,
				  deleted ? PMUSAMPLE_STATE_DELETED : PMUSAMPLE_STATE_CONFIGURED) ?:
		      nla_put_u32(skb, PMUSAMPLE_A_SESSION_FLAGS,
				  has_reader ? PMUSAMPLE_SESSION_HAS_READER : 0);
	pms_run_put(run);
	return err;
}

static int put_filter(struct sk_buff *skb, const struct pms_action *action)
{
	bool process = action->record.filter == PMUSAMPLE_FILTER_PROCESS;
	int err = nla_put_u32(skb, PMUSAMPLE_A_FILTER, action->record.filter);
	unsigned int i;

	for (i = 0; !err && i < action->nr_pids; i++) {
		struct pid *pid = action->pids[i];

		err = nla_put_u32(skb, process ? PMUSAMPLE_A_PID : PMUSAMPLE_A_TID,
				  pid_has_task(pid, PIDTYPE_PID) ? pid_vnr(pid) : 0);
	}
	if (!err && action->cgroup)
		err = nla_put_string(skb, PMUSAMPLE_A_CGROUP, action->cgroup_path);
	return err;
}

static int put_action(struct sk_buff *skb, const struct pms_action *action)
{
	const struct pmusample_action_record *record = &action->record;

	return nla_put_u32(skb, PMUSAMPLE_A_ACTION, record->id) ?:
	       put_u64(skb, PMUSAMPLE_A_SAMPLERS, record->samplers) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_ACTION_FLAGS, record->record.flags) ?:
	       put_u64(skb, PMUSAMPLE_A_TAG, record->tag) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_KSTACK_DEPTH, record->kstack_depth) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_USTACK_DEPTH, record->ustack_depth) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_STACKCOPY_SIZE, record->stackcopy_size) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_BRANCH_FILTER, record->branch_filter) ?:
	       (action->signal ? nla_put_u32(skb, PMUSAMPLE_A_SIGNAL, action->signal) : 0) ?:
	       put_filter(skb, action);
}

int pms_fill_action(struct sk_buff *skb, struct pms_cursor *cursor)
{
	struct pms_session *session = cursor->session;
	int err = -ENOENT;

	mutex_lock(&session->lock);
	while (cursor->index < PMUSAMPLE_MAX_ACTIONS && !session->config.actions[cursor->index])
		cursor->index++;
	if (cursor->index < PMUSAMPLE_MAX_ACTIONS)
		err = put_action(skb, session->config.actions[cursor->index]);
	mutex_unlock(&session->lock);
	return err;
}

static int put_encoding(struct sk_buff *skb, const struct pms_encoding *encoding)
{
	struct nlattr *nest = nla_nest_start(skb, PMUSAMPLE_A_EVENT_ENCODING);
	unsigned int i;
	int err;

	err = nest ? nla_put_u32(skb, PMUSAMPLE_A_ENCODING_TYPE, encoding->type) : -EMSGSIZE;
	for (i = 0; !err && i < ARRAY_SIZE(encoding->config); i++)
		err = nla_put_u64_64bit(skb, PMUSAMPLE_A_ENCODING_CONFIG + i, encoding->config[i],
					PMUSAMPLE_A_ENCODING_PAD);
	if (!err && !cpumask_equal(&encoding->cpus, cpu_possible_mask))
		err = put_cpus(skb, PMUSAMPLE_A_ENCODING_CPUS, &encoding->cpus);
	if (!err)
		nla_nest_end(skb, nest);
	return err;
}

static int put_event(struct sk_buff *skb, const struct pms_event *event)
{
	struct nlattr *nest = nla_nest_start(skb, PMUSAMPLE_A_EVENT);
	unsigned int i;
	int err;

	if (!nest)
		return -EMSGSIZE;
	err = nla_put_string(skb, PMUSAMPLE_A_EVENT_NAME, event->name) ?:
	      nla_put_u32(skb, PMUSAMPLE_A_EVENT_FLAGS, event->flags);
	for (i = 0; !err && i < event->nr_encodings; i++)
		err = put_encoding(skb, &event->encodings[i]);
	nla_nest_end(skb, nest);
	return err;
}

static int put_trigger(struct sk_buff *skb, const struct pms_trigger *trigger)
{
	const struct pmusample_trigger_record *record = &trigger->record;

	return nla_put_u32(skb, PMUSAMPLE_A_TRIGGER, record->id) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_ACTION, record->action) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_KIND, record->kind) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_UNIT, record->unit) ?:
	       put_event(skb, &trigger->event) ?:
	       (record->period ? put_u64(skb, PMUSAMPLE_A_PERIOD, record->period) : 0) ?:
	       (record->frequency ? put_u64(skb, PMUSAMPLE_A_FREQUENCY, record->frequency) : 0) ?:
	       (record->min_gap ? put_u64(skb, PMUSAMPLE_A_MIN_GAP, record->min_gap) : 0) ?:
	       (trigger->some_cpus ? put_cpus(skb, PMUSAMPLE_A_CPUS, &trigger->cpus) : 0);
}

int pms_fill_trigger(struct sk_buff *skb, struct pms_cursor *cursor)
{
	const struct pms_trigger *trigger;
	int err;

	mutex_lock(&cursor->session->lock);
	trigger = pms_config_next_trigger(&cursor->session->config, &cursor->index);
	err = trigger ? put_trigger(skb, trigger) : -ENOENT;
	mutex_unlock(&cursor->session->lock);
	return err;
}

int pms_fill_books(struct sk_buff *skb, struct pms_cursor *cursor)
{
	struct pms_run *run = cursor->run;
	struct pms_site *site = run ? pms_sites_next(&run->sites, &cursor->index) : NULL;
	struct pmusample_books books;

	if (!site)
		return -ENOENT;
	pms_arming_refresh(&run->arming, site);
	pms_books_read(&run->books, site, &books);
	return nla_put_64bit(skb, PMUSAMPLE_A_BOOKS, sizeof(books), &books, PMUSAMPLE_A_PAD);
}

static int put_matched(struct sk_buff *skb, const struct pms_reading *reading)
{
	int err = put_u64(skb, PMUSAMPLE_A_MATCHED, reading->matched);

	if (err || !reading->multiplexed)
		return err;
	return put_u64(skb, PMUSAMPLE_A_MATCHED_ENABLED, reading->matched_enabled) ?:
	       put_u64(skb, PMUSAMPLE_A_MATCHED_RUNNING, reading->matched_running);
}

static int put_counter(struct sk_buff *skb, struct pms_counting *counting, unsigned int counter,
		       unsigned int cpu)
{
	const struct pms_event *event = pms_counting_event(counting, counter);
	struct pms_reading reading;

	if (!cpu_possible(cpu) || !pms_counting_read(counting, counter, cpu, &reading))
		return -ENOENT;
	return nla_put_u32(skb, PMUSAMPLE_A_COUNTER, counter) ?:
	       put_event(skb, event) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_UNIT, pms_event_unit(event)) ?:
	       nla_put_u32(skb, PMUSAMPLE_A_CPU, cpu) ?:
	       put_u64(skb, PMUSAMPLE_A_VALUE, reading.value) ?:
	       put_u64(skb, PMUSAMPLE_A_TIME_ENABLED, reading.enabled) ?:
	       put_u64(skb, PMUSAMPLE_A_TIME_RUNNING, reading.running) ?:
	       (reading.has_matched ? put_matched(skb, &reading) : 0) ?:
	       (reading.error ? nla_put_u32(skb, PMUSAMPLE_A_ERROR, reading.error) : 0);
}

int pms_fill_counter(struct sk_buff *skb, struct pms_cursor *cursor)
{
	struct pms_counting *counting = cursor->run ? cursor->run->counting : NULL;

	for (; cursor->index < pms_counting_count(counting) * nr_cpu_ids; cursor->index++) {
		int err = put_counter(skb, counting, cursor->index / nr_cpu_ids,
				      cursor->index % nr_cpu_ids);

		if (err != -ENOENT)
			return err;
	}
	return -ENOENT;
}
