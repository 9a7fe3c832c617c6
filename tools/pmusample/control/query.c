// SPDX-License-Identifier: GPL-2.0-only
/* The requests that only ask. */
#include <errno.h>
#include <linux/genetlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "control/netlink.h"
#include "util/error.h"

#define U32(name)	attr_u32(reply->attrs[PMUSAMPLE_A_##name])
#define U64(name)	attr_u64(reply->attrs[PMUSAMPLE_A_##name])
#define STRING(name, s)	attr_string(reply->attrs[PMUSAMPLE_A_##name], s, sizeof(s))

static int take_info(const struct reply *reply, void *data)
{
	*(struct module_info *)data = (struct module_info){
		.budget = U32(BUDGET),
		.memory_limit = U64(MEMORY_LIMIT),
		.memory_used = U64(MEMORY_USED),
	};
	return 0;
}

static int take_session(const struct reply *reply, void *data)
{
	struct session *session = data;

	STRING(SESSION, session->name);
	session->owner = U32(OWNER);
	session->state = U32(STATE);
	session->flags = U32(SESSION_FLAGS);
	session->ring_size = U32(RING_SIZE);
	session->duration = U64(DURATION);
	session->lifecycle_lost = U64(LIFECYCLE_LOST);
	return 0;
}

static int take_action(const struct reply *reply, void *data)
{
	struct action *action = data;
	const struct nlattr *attr;

	action->id = U32(ACTION);
	action->flags = U32(ACTION_FLAGS);
	action->samplers = U64(SAMPLERS);
	action->tag = U64(TAG);
	action->kstack_depth = U32(KSTACK_DEPTH);
	action->ustack_depth = U32(USTACK_DEPTH);
	action->stackcopy_size = U32(STACKCOPY_SIZE);
	action->branch_filter = U32(BRANCH_FILTER);
	action->filter = U32(FILTER);
	STRING(CGROUP, action->cgroup);
	mnl_attr_for_each(attr, reply->message, GENL_HDRLEN) {
		uint16_t type = mnl_attr_get_type(attr);

		if ((type == PMUSAMPLE_A_PID || type == PMUSAMPLE_A_TID) &&
		    action->id_count < ARRAY_SIZE(action->ids))
			action->ids[action->id_count++] = attr_u32(attr);
	}
	return 0;
}

/* Returns the event's flags. */
static uint32_t take_event_name(const struct reply *reply, char name[PMUSAMPLE_EVENT_NAME_SIZE])
{
	const struct nlattr *event = reply->attrs[PMUSAMPLE_A_EVENT], *attr;
	uint32_t flags = 0;

	if (!event)
		return 0;
	mnl_attr_for_each_nested(attr, event) {
		if (mnl_attr_get_type(attr) == PMUSAMPLE_A_EVENT_NAME)
			attr_string(attr, name, PMUSAMPLE_EVENT_NAME_SIZE);
		if (mnl_attr_get_type(attr) == PMUSAMPLE_A_EVENT_FLAGS)
			flags = attr_u32(attr);
	}
	return flags;
}

static int take_trigger(const struct reply *reply, void *data)
{
	struct trigger *trigger = data;

	trigger->id = U32(TRIGGER);
	trigger->action = U32(ACTION);
	trigger->min_gap = U64(MIN_GAP);
	STRING(CPUS, trigger->cpus);
	trigger->event.flags = take_event_name(reply, trigger->event.name);
	trigger->event.kind = U32(KIND);
	trigger->event.unit = U32(UNIT);
	trigger->event.period = U64(PERIOD);
	trigger->event.frequency = U64(FREQUENCY);
	return 0;
}

static int take_books(const struct reply *reply, void *books)
{
	const struct nlattr *attr = reply->attrs[PMUSAMPLE_A_BOOKS];

	if (attr)
		memcpy(books, mnl_attr_get_payload(attr),
		       MIN(mnl_attr_get_payload_len(attr), sizeof(struct pmusample_books)));
	return 0;
}

static int take_count(const struct reply *reply, void *data)
{
	bool filtered_times = reply->attrs[PMUSAMPLE_A_MATCHED_ENABLED];
	struct count *count = data;

	take_event_name(reply, count->name);
	count->counter = U32(COUNTER);
	count->unit = U32(UNIT);
	count->cpu = U32(CPU);
	count->error = U32(ERROR);
	count->value = U64(VALUE);
	count->matched = reply->attrs[PMUSAMPLE_A_MATCHED] ? U64(MATCHED) : count->value;
	count->enabled = U64(TIME_ENABLED);
	count->running = U64(TIME_RUNNING);
	count->matched_enabled = filtered_times ? U64(MATCHED_ENABLED) : count->enabled;
	count->matched_running = filtered_times ? U64(MATCHED_RUNNING) : count->running;
	return 0;
}

/* A request that names no session. */
static struct nlmsghdr *request_about_module(const struct control *control,
					     struct request *request, enum pmusample_cmd command)
{
	struct control module = { .family = control->family };

	return netlink_request(&module, request, command);
}

int control_get_info(struct control *control, struct module_info *info)
{
	struct request request;

	return netlink_call(control, request_about_module(control, &request, PMUSAMPLE_CMD_INFO_GET),
			    take_info, info);
}

int control_get_session(struct control *control, struct session *session)
{
	struct request request;

	return netlink_call(control, netlink_request(control, &request, PMUSAMPLE_CMD_SESSION_GET),
			    take_session, session);
}

struct array {
	reply_handler *take;
	size_t size;
	char *items;
	size_t count;
	size_t room;
};

static int append(const struct reply *reply, void *data)
{
	struct array *array = data;

	if (array->count == array->room) {
		char *items = reallocarray(array->items, 2 * array->room + 4, array->size);

		if (!items)
			return error_set(ENOMEM, "%m");
		array->items = items;
		array->room = 2 * array->room + 4;
	}
	return array->take(reply, memset(array->items + array->count++ * array->size, 0,
					 array->size));
}

/* @items points to the caller's pointer. */
static int dump(struct control *control, enum pmusample_cmd command, reply_handler *take,
		size_t size, void *items)
{
	struct array array = { take, size };
	struct nlmsghdr *message;
	struct request request;
	int err;

	if (command == PMUSAMPLE_CMD_SESSION_GET)
		message = request_about_module(control, &request, command);
	else
		message = netlink_request(control, &request, command);
	message->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	err = netlink_call(control, message, append, &array);
	if (err) {
		free(array.items);
		array.items = NULL;
	}
	memcpy(items, &array.items, sizeof(array.items));
	return err ?: (int)array.count;
}

int control_get_sessions(struct control *control, struct session **sessions)
{
	return dump(control, PMUSAMPLE_CMD_SESSION_GET, take_session, sizeof(**sessions), sessions);
}

int control_get_actions(struct control *control, struct action **actions)
{
	return dump(control, PMUSAMPLE_CMD_ACTION_GET, take_action, sizeof(**actions), actions);
}

int control_get_triggers(struct control *control, struct trigger **triggers)
{
	return dump(control, PMUSAMPLE_CMD_TRIGGER_GET, take_trigger, sizeof(**triggers), triggers);
}

int control_get_books(struct control *control, struct pmusample_books **books)
{
	return dump(control, PMUSAMPLE_CMD_BOOKS_GET, take_books, sizeof(**books), books);
}

int control_get_counts(struct control *control, struct count **counts)
{
	return dump(control, PMUSAMPLE_CMD_COUNTER_GET, take_count, sizeof(**counts), counts);
}
