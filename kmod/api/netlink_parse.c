// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns requests into objects. Ranges are checked here and not by the policy, so that
 * a refusal can state them. A selftest holds the policy to the YAML specification.
 */

#include <linux/ctype.h>
#include <linux/sizes.h>

#include "api/netlink.h"
#include "base/refuse.h"
#include "triggers/kinds.h"

#define MAX_CPU_LIST 4096

#define EVENT_FLAGS (PMUSAMPLE_EVENT_EXCLUDE_USER | PMUSAMPLE_EVENT_EXCLUDE_KERNEL | \
		     PMUSAMPLE_EVENT_JITTER)
#define START_FLAGS (PMUSAMPLE_START_FLIGHT | PMUSAMPLE_START_DISCARD | PMUSAMPLE_START_MULTIPLEX | \
		     PMUSAMPLE_START_PREPARE | PMUSAMPLE_START_LAUNCH)

static const struct nla_policy encoding_policy[PMUSAMPLE_A_ENCODING_MAX + 1] = {
	[PMUSAMPLE_A_ENCODING_TYPE] = { .type = NLA_U32 },
	[PMUSAMPLE_A_ENCODING_CONFIG] = { .type = NLA_U64 },
	[PMUSAMPLE_A_ENCODING_CONFIG1] = { .type = NLA_U64 },
	[PMUSAMPLE_A_ENCODING_CONFIG2] = { .type = NLA_U64 },
	[PMUSAMPLE_A_ENCODING_CPUS] = { .type = NLA_STRING, .len = MAX_CPU_LIST },
};

static const struct nla_policy event_policy[PMUSAMPLE_A_EVENT_MAX + 1] = {
	[PMUSAMPLE_A_EVENT_NAME] = { .type = NLA_STRING },
	[PMUSAMPLE_A_EVENT_FLAGS] = NLA_POLICY_MASK(NLA_U32, EVENT_FLAGS),
	[PMUSAMPLE_A_EVENT_ENCODING] = NLA_POLICY_NESTED(encoding_policy),
};

const struct nla_policy pms_netlink_policy[PMUSAMPLE_A_MAX + 1] = {
	[PMUSAMPLE_A_SESSION] = { .type = NLA_STRING },
	[PMUSAMPLE_A_TOKEN] = { .type = NLA_U64 },
	[PMUSAMPLE_A_START_FLAGS] = NLA_POLICY_MASK(NLA_U32, START_FLAGS),
	[PMUSAMPLE_A_RING_SIZE] = { .type = NLA_U32 },
	[PMUSAMPLE_A_ACTION] = { .type = NLA_U32 },
	[PMUSAMPLE_A_SAMPLERS] = { .type = NLA_U64 },
	[PMUSAMPLE_A_ACTION_FLAGS] =
		NLA_POLICY_MASK(NLA_U32, PMUSAMPLE_ACTION_FROM_EXEC | PMUSAMPLE_ACTION_FREEZE |
					 PMUSAMPLE_ACTION_TABLES),
	[PMUSAMPLE_A_TAG] = { .type = NLA_U64 },
	[PMUSAMPLE_A_KSTACK_DEPTH] = { .type = NLA_U32 },
	[PMUSAMPLE_A_USTACK_DEPTH] = { .type = NLA_U32 },
	[PMUSAMPLE_A_STACKCOPY_SIZE] = { .type = NLA_U32 },
	[PMUSAMPLE_A_BRANCH_FILTER] = { .type = NLA_U32 },
	[PMUSAMPLE_A_SIGNAL] = { .type = NLA_U32 },
	[PMUSAMPLE_A_PID] = { .type = NLA_U32 },
	[PMUSAMPLE_A_TID] = { .type = NLA_U32 },
	[PMUSAMPLE_A_CGROUP] = { .type = NLA_STRING, .len = SZ_1K },
	[PMUSAMPLE_A_TRIGGER] = { .type = NLA_U32 },
	[PMUSAMPLE_A_KIND] = { .type = NLA_U32 },
	[PMUSAMPLE_A_EVENT] = NLA_POLICY_NESTED(event_policy),
	[PMUSAMPLE_A_PERIOD] = { .type = NLA_U64 },
	[PMUSAMPLE_A_FREQUENCY] = { .type = NLA_U64 },
	[PMUSAMPLE_A_MIN_GAP] = { .type = NLA_U64 },
	[PMUSAMPLE_A_CPUS] = { .type = NLA_STRING, .len = MAX_CPU_LIST },
	[PMUSAMPLE_A_VALUE] = { .type = NLA_U64 },
	[PMUSAMPLE_A_SIZE] = { .type = NLA_U32 },
};

static u32 u32_or(const struct nlattr *attr, u32 otherwise)
{
	return attr ? nla_get_u32(attr) : otherwise;
}

static u64 u64_or_zero(const struct nlattr *attr)
{
	return attr ? nla_get_u64(attr) : 0;
}

/* Refuse an attribute that comes twice, unless its bit is in @repeatable. Their types are known. */
int pms_check_repeats(const void *attrs, int length, u64 repeatable, struct netlink_ext_ack *extack)
{
	const struct nlattr *attr;
	u64 seen = 0;
	int left;

	nla_for_each_attr(attr, attrs, length, left) {
		if (seen & ~repeatable & BIT_ULL(nla_type(attr))) {
			NL_SET_BAD_ATTR(extack, attr);
			return pms_refuse(extack, -EINVAL, "attribute %d is given twice",
					  nla_type(attr));
		}
		seen |= BIT_ULL(nla_type(attr));
	}
	return 0;
}

/* Copy a string, with zeros after its first NUL. False if it is empty or too long. */
static bool copy_string(char *to, size_t size, const struct nlattr *attr)
{
	size_t length = strnlen(nla_data(attr), nla_len(attr));

	if (!length || length >= size)
		return false;
	memcpy_and_pad(to, size, nla_data(attr), length, 0);
	return true;
}

/* @name has PMUSAMPLE_SESSION_NAME_SIZE bytes. */
int pms_parse_session_name(const struct nlattr *attr, char *name, struct netlink_ext_ack *extack)
{
	bool valid = copy_string(name, PMUSAMPLE_SESSION_NAME_SIZE, attr);

	for (; valid && *name; name++)
		valid = (isascii(*name) && isalnum(*name)) || strchr("_-.", *name);
	if (!valid)
		return pms_refuse(extack, -EINVAL,
				  "a session's name is 1 to %d letters, digits, '_', '-' and '.'",
				  PMUSAMPLE_SESSION_NAME_SIZE - 1);
	return 0;
}

/* The id in PMUSAMPLE_A_ACTION or PMUSAMPLE_A_TRIGGER, or a negative errno. */
int pms_parse_id(struct genl_info *info, int type)
{
	bool action = type == PMUSAMPLE_A_ACTION;
	u32 highest = action ? PMUSAMPLE_MAX_ACTIONS : PMUSAMPLE_MAX_TRIGGERS;
	const char *what = action ? "an action" : "a trigger";
	u32 id = u32_or(info->attrs[type], 0);

	if (!info->attrs[type])
		return pms_refuse(info->extack, -EINVAL, "the request needs the id of %s", what);
	if (!id || id > highest)
		return pms_refuse(info->extack, -ERANGE, "the id of %s must be from 1 to %u",
				  what, highest);
	return id;
}

static int parse_cpus(const struct nlattr *attr, struct cpumask *cpus,
		      struct netlink_ext_ack *extack)
{
	char *list = nla_strdup(attr, GFP_KERNEL);
	int err;

	if (!list)
		return -ENOMEM;
	err = cpulist_parse(list, cpus);
	if (err == -ERANGE || (!err && !cpumask_subset(cpus, cpu_possible_mask)))
		err = pms_refuse(extack, -ERANGE, "no such CPU in %.24s: this machine has %*pbl",
				 list, cpumask_pr_args(cpu_possible_mask));
	else if (err || cpumask_empty(cpus))
		err = pms_refuse(extack, -EINVAL, "not a list of CPUs like 0,2-3: '%.32s'", list);
	kfree(list);
	return err;
}

static int parse_encoding(const struct nlattr *nest, struct pms_event *event,
			  struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[PMUSAMPLE_A_ENCODING_MAX + 1];
	struct pms_encoding *encoding;
	unsigned int i;
	int err;

	if (event->nr_encodings == PMUSAMPLE_MAX_ENCODINGS)
		return pms_refuse(extack, -E2BIG, "an event has at most %d encodings",
				  PMUSAMPLE_MAX_ENCODINGS);
	err = nla_parse_nested(attrs, PMUSAMPLE_A_ENCODING_MAX, nest, encoding_policy, extack) ?:
	      pms_check_repeats(nla_data(nest), nla_len(nest), 0, extack);
	if (err)
		return err;
	if (!attrs[PMUSAMPLE_A_ENCODING_TYPE])
		return pms_refuse(extack, -EINVAL, "an encoding needs a type");

	encoding = &event->encodings[event->nr_encodings++];
	encoding->type = nla_get_u32(attrs[PMUSAMPLE_A_ENCODING_TYPE]);
	for (i = 0; i < ARRAY_SIZE(encoding->config); i++)
		encoding->config[i] = u64_or_zero(attrs[PMUSAMPLE_A_ENCODING_CONFIG + i]);
	if (attrs[PMUSAMPLE_A_ENCODING_CPUS])
		return parse_cpus(attrs[PMUSAMPLE_A_ENCODING_CPUS], &encoding->cpus, extack);
	cpumask_copy(&encoding->cpus, cpu_possible_mask);
	return 0;
}

/* Fill in a zeroed event. */
static int parse_event(const struct nlattr *nest, struct pms_event *event,
		       struct netlink_ext_ack *extack)
{
	const struct nlattr *attr = nla_find_nested(nest, PMUSAMPLE_A_EVENT_NAME);
	int left, err;

	err = pms_check_repeats(nla_data(nest), nla_len(nest), BIT(PMUSAMPLE_A_EVENT_ENCODING), extack);
	if (err)
		return err;
	if (!attr || !copy_string(event->name, sizeof(event->name), attr))
		return pms_refuse(extack, -EINVAL, "an event needs a name of 1 to %d bytes",
				  PMUSAMPLE_EVENT_NAME_SIZE - 1);
	event->flags = u32_or(nla_find_nested(nest, PMUSAMPLE_A_EVENT_FLAGS), 0);
	if (event->flags & PMUSAMPLE_EVENT_EXCLUDE_USER &&
	    event->flags & PMUSAMPLE_EVENT_EXCLUDE_KERNEL)
		return pms_refuse(extack, -EINVAL, PMS_EVENT_FMT "it excludes both user and kernel",
				  event->name);

	nla_for_each_nested(attr, nest, left)
		if (!err && nla_type(attr) == PMUSAMPLE_A_EVENT_ENCODING)
			err = parse_encoding(attr, event, extack);
	return err;
}

static int parse_filter(struct genl_info *info, struct pms_action *action)
{
	const struct nlattr *attr;
	int left, err = 0;
	char *path;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		if (nla_type(attr) == PMUSAMPLE_A_PID)
			err = pms_action_add_task(action, PMUSAMPLE_FILTER_PROCESS,
						  nla_get_u32(attr), info->extack);
		else if (nla_type(attr) == PMUSAMPLE_A_TID)
			err = pms_action_add_task(action, PMUSAMPLE_FILTER_THREAD,
						  nla_get_u32(attr), info->extack);
		if (err)
			return err;
	}
	if (!info->attrs[PMUSAMPLE_A_CGROUP])
		return 0;

	path = nla_strdup(info->attrs[PMUSAMPLE_A_CGROUP], GFP_KERNEL);
	err = path ? pms_action_set_cgroup(action, path, info->extack) : -ENOMEM;
	kfree(path);
	return err;
}

/* A checked action, or an ERR_PTR(). */
struct pms_action *pms_parse_action(struct genl_info *info)
{
	int id = pms_parse_id(info, PMUSAMPLE_A_ACTION);
	struct pmusample_action_record *record;
	struct nlattr **attrs = info->attrs;
	struct pms_action *action;
	int err = 0;

	if (id < 0)
		return ERR_PTR(id);
	action = pms_action_alloc(id);
	if (!action)
		return ERR_PTR(-ENOMEM);

	record = &action->record;
	record->record.flags = u32_or(attrs[PMUSAMPLE_A_ACTION_FLAGS], 0);
	record->samplers = u64_or_zero(attrs[PMUSAMPLE_A_SAMPLERS]);
	record->tag = u64_or_zero(attrs[PMUSAMPLE_A_TAG]);
	record->kstack_depth = u32_or(attrs[PMUSAMPLE_A_KSTACK_DEPTH], record->kstack_depth);
	record->ustack_depth = u32_or(attrs[PMUSAMPLE_A_USTACK_DEPTH], record->ustack_depth);
	record->stackcopy_size = ALIGN(u32_or(attrs[PMUSAMPLE_A_STACKCOPY_SIZE],
					      record->stackcopy_size), 8);
	record->branch_filter = u32_or(attrs[PMUSAMPLE_A_BRANCH_FILTER], record->branch_filter);
	if (attrs[PMUSAMPLE_A_SIGNAL])
		err = pms_action_set_signal(action, nla_get_u32(attrs[PMUSAMPLE_A_SIGNAL]),
					    info->extack);

	err = err ?: parse_filter(info, action) ?: pms_samplers_check(record->samplers, info->extack) ?:
	      pms_action_check(action, info->extack);
	if (err) {
		pms_action_put(action);
		return ERR_PTR(err);
	}
	return action;
}

/* A complete trigger, or an ERR_PTR(). */
struct pms_trigger *pms_parse_trigger(struct genl_info *info)
{
	int action = pms_parse_id(info, PMUSAMPLE_A_ACTION);
	struct nlattr **attrs = info->attrs;
	struct pms_trigger *trigger;
	int err;

	if (action < 0)
		return ERR_PTR(action);
	if (!attrs[PMUSAMPLE_A_EVENT])
		return ERR_PTR(pms_refuse(info->extack, -EINVAL, "a trigger needs an event"));
	trigger = pms_trigger_alloc();
	if (!trigger)
		return ERR_PTR(-ENOMEM);

	trigger->record.action = action;
	trigger->record.kind = u32_or(attrs[PMUSAMPLE_A_KIND], PMUSAMPLE_KIND_COUNTER);
	trigger->record.period = u64_or_zero(attrs[PMUSAMPLE_A_PERIOD]);
	trigger->record.frequency = u64_or_zero(attrs[PMUSAMPLE_A_FREQUENCY]);
	trigger->record.min_gap = u64_or_zero(attrs[PMUSAMPLE_A_MIN_GAP]);
	trigger->some_cpus = attrs[PMUSAMPLE_A_CPUS];

	err = parse_event(attrs[PMUSAMPLE_A_EVENT], &trigger->event, info->extack);
	if (!err && trigger->some_cpus)
		err = parse_cpus(attrs[PMUSAMPLE_A_CPUS], &trigger->cpus, info->extack);
	err = err ?: pms_trigger_complete(trigger, info->extack);
	if (err) {
		pms_trigger_put(trigger);
		return ERR_PTR(err);
	}
	return trigger;
}

static int parse_counter(const struct nlattr *nest, struct pms_run_options *options,
			 struct netlink_ext_ack *extack)
{
	struct pms_event *event;

	if (options->nr_counters == PMUSAMPLE_MAX_COUNTERS)
		return pms_refuse(extack, -E2BIG, "a run has at most %d counters",
				  PMUSAMPLE_MAX_COUNTERS);
	if (!options->counters)
		options->counters = kvcalloc(PMUSAMPLE_MAX_COUNTERS, sizeof(*event), GFP_KERNEL);
	if (!options->counters)
		return -ENOMEM;
	event = &options->counters[options->nr_counters++];
	return parse_event(nest, event, extack) ?: pms_event_check(event, extack);
}

/* Fill in zeroed options. The caller frees their counters, even after a failure. */
int pms_parse_run_options(struct genl_info *info, struct pms_run_options *options)
{
	u32 size = u32_or(info->attrs[PMUSAMPLE_A_RING_SIZE], PMUSAMPLE_DEFAULT_RING_SIZE);
	const struct nlattr *attr;
	int left, err = 0;

	if (size < PMUSAMPLE_MIN_RING_SIZE || size > PMUSAMPLE_MAX_RING_SIZE)
		return pms_refuse(info->extack, -ERANGE, "the ring size must be from %dK to %dM",
				  PMUSAMPLE_MIN_RING_SIZE / SZ_1K, PMUSAMPLE_MAX_RING_SIZE / SZ_1M);
	options->ring_size = roundup_pow_of_two(size);
	options->flags = u32_or(info->attrs[PMUSAMPLE_A_START_FLAGS], 0);
	if (options->flags & PMUSAMPLE_START_LAUNCH &&
	    (options->flags != PMUSAMPLE_START_LAUNCH || info->attrs[PMUSAMPLE_A_RING_SIZE] ||
	     info->attrs[PMUSAMPLE_A_ACTION] || info->attrs[PMUSAMPLE_A_EVENT]))
		return pms_refuse(info->extack, -EINVAL,
				  "a launch takes no options: give them when the run is prepared");
	if (info->attrs[PMUSAMPLE_A_ACTION]) {
		int id = pms_parse_id(info, PMUSAMPLE_A_ACTION);

		if (id < 0)
			return id;
		options->counting_action = id;
	}

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left)
		if (!err && nla_type(attr) == PMUSAMPLE_A_EVENT)
			err = parse_counter(attr, options, info->extack);
	return err;
}
