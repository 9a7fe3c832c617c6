// SPDX-License-Identifier: GPL-2.0-only
/* The requests that change a session. */
#include <errno.h>
#include <string.h>

#include "control/netlink.h"
#include "format/triggers.h"
#include "util/error.h"

static void put_u32_if_set(struct nlmsghdr *message, uint16_t type, uint32_t value)
{
	if (value)
		mnl_attr_put_u32(message, type, value);
}

static void put_u64_if_set(struct nlmsghdr *message, uint16_t type, uint64_t value)
{
	if (value)
		mnl_attr_put_u64(message, type, value);
}

static void put_string_if_set(struct nlmsghdr *message, uint16_t type, const char *string)
{
	if (*string)
		mnl_attr_put_strz(message, type, string);
}

static void put_event(struct nlmsghdr *message, const struct event *event)
{
	struct nlattr *outer = mnl_attr_nest_start(message, PMUSAMPLE_A_EVENT);

	mnl_attr_put_strz(message, PMUSAMPLE_A_EVENT_NAME, event->name);
	put_u32_if_set(message, PMUSAMPLE_A_EVENT_FLAGS, event->flags);
	for (unsigned int i = 0; i < event->encoding_count; i++) {
		struct nlattr *inner = mnl_attr_nest_start(message, PMUSAMPLE_A_EVENT_ENCODING);
		const struct encoding *encoding = &event->encodings[i];

		mnl_attr_put_u32(message, PMUSAMPLE_A_ENCODING_TYPE, encoding->type);
		mnl_attr_put_u64(message, PMUSAMPLE_A_ENCODING_CONFIG, encoding->config[0]);
		put_u64_if_set(message, PMUSAMPLE_A_ENCODING_CONFIG1, encoding->config[1]);
		put_u64_if_set(message, PMUSAMPLE_A_ENCODING_CONFIG2, encoding->config[2]);
		put_string_if_set(message, PMUSAMPLE_A_ENCODING_CPUS, encoding->cpus);
		mnl_attr_nest_end(message, inner);
	}
	mnl_attr_nest_end(message, outer);
}

/* A request with at most one attribute, an id. */
static int call(struct control *control, enum pmusample_cmd command, uint16_t type, uint32_t id)
{
	struct request request;
	struct nlmsghdr *message = netlink_request(control, &request, command);

	put_u32_if_set(message, type, id);
	return netlink_call(control, message, NULL, NULL);
}

int control_set_action(struct control *control, const struct action *action)
{
	struct request request;
	struct nlmsghdr *message = netlink_request(control, &request, PMUSAMPLE_CMD_ACTION_SET);
	uint16_t id_type = action->filter == PMUSAMPLE_FILTER_THREAD ? PMUSAMPLE_A_TID :
								       PMUSAMPLE_A_PID;

	mnl_attr_put_u32(message, PMUSAMPLE_A_ACTION, action->id);
	mnl_attr_put_u64(message, PMUSAMPLE_A_SAMPLERS, action->samplers);
	put_u32_if_set(message, PMUSAMPLE_A_ACTION_FLAGS, action->flags);
	put_u64_if_set(message, PMUSAMPLE_A_TAG, action->tag);
	put_u32_if_set(message, PMUSAMPLE_A_KSTACK_DEPTH, action->kstack_depth);
	put_u32_if_set(message, PMUSAMPLE_A_USTACK_DEPTH, action->ustack_depth);
	put_u32_if_set(message, PMUSAMPLE_A_STACKCOPY_SIZE, action->stackcopy_size);
	put_u32_if_set(message, PMUSAMPLE_A_BRANCH_FILTER, action->branch_filter);
	put_string_if_set(message, PMUSAMPLE_A_CGROUP, action->cgroup);
	for (unsigned int i = 0; i < action->id_count; i++)
		mnl_attr_put_u32(message, id_type, action->ids[i]);
	return netlink_call(control, message, NULL, NULL);
}

int control_remove_action(struct control *control, uint32_t id)
{
	return call(control, PMUSAMPLE_CMD_ACTION_DEL, PMUSAMPLE_A_ACTION, id);
}

/* Append advice to the module's error, whose own text is too short to hold any. */
static int advise(int err, const struct event *events, unsigned int count)
{
	bool hardware = false;

	for (unsigned int i = 0; i < count; i++)
		hardware |= event_is_hardware(&events[i]);
	if (!err || !hardware)
		return err;
	if (strstr(error_text(), "has no PMU"))
		return error_set(-err, "%s (try cpu-clock, or see 'pmusample list')", error_text());
	if (!strstr(error_text(), "has no such event"))
		return err;
	return error_set(-err, "%s (%s)", error_text(), event_machine_is_hybrid() ?
			 "if one kind of core has it, write PMU/EVENT/" : "see 'pmusample list'");
}

static int take_trigger_id(const struct reply *reply, void *id)
{
	*(int *)id = (int)attr_u32(reply->attrs[PMUSAMPLE_A_TRIGGER]);
	return 0;
}

int control_add_trigger(struct control *control, const struct trigger *trigger)
{
	struct request request;
	struct nlmsghdr *message = netlink_request(control, &request, PMUSAMPLE_CMD_TRIGGER_ADD);
	int id = 0;

	mnl_attr_put_u32(message, PMUSAMPLE_A_ACTION, trigger->action);
	mnl_attr_put_u32(message, PMUSAMPLE_A_KIND, trigger->event.kind);
	put_event(message, &trigger->event);
	put_u64_if_set(message, PMUSAMPLE_A_PERIOD, trigger->event.period);
	put_u64_if_set(message, PMUSAMPLE_A_FREQUENCY, trigger->event.frequency);
	put_u64_if_set(message, PMUSAMPLE_A_MIN_GAP, trigger->min_gap);
	put_string_if_set(message, PMUSAMPLE_A_CPUS, trigger->cpus);
	return advise(netlink_call(control, message, take_trigger_id, &id), &trigger->event, 1) ?: id;
}

int control_remove_trigger(struct control *control, uint32_t id)
{
	return call(control, PMUSAMPLE_CMD_TRIGGER_DEL, PMUSAMPLE_A_TRIGGER, id);
}

int control_try_event(struct control *control, const struct event *event, uint32_t action)
{
	struct trigger trigger = { .action = action, .event = *event };
	int id;

	/* A period, since the machine's limit on frequencies may have been lowered. */
	if (trigger_has_rate(trigger_kind(event->kind)))
		trigger.event.period = 100 * NSEC_PER_MSEC;
	trigger.event.frequency = 0;
	id = control_add_trigger(control, &trigger);
	return id < 0 ? id : control_remove_trigger(control, id);
}

static int start(struct control *control, const struct run *run, uint32_t step)
{
	struct request request;
	struct nlmsghdr *message = netlink_request(control, &request, PMUSAMPLE_CMD_START);

	put_u32_if_set(message, PMUSAMPLE_A_START_FLAGS, run->flags | step);
	put_u32_if_set(message, PMUSAMPLE_A_RING_SIZE, run->ring_size);
	put_u32_if_set(message, PMUSAMPLE_A_ACTION, run->action);
	for (unsigned int i = 0; i < run->counter_count; i++)
		put_event(message, &run->counters[i]);
	return advise(netlink_call(control, message, NULL, NULL), run->counters, run->counter_count);
}

int control_start(struct control *control, const struct run *run)
{
	return start(control, run, 0);
}

int control_prepare(struct control *control, const struct run *run)
{
	return start(control, run, PMUSAMPLE_START_PREPARE);
}

int control_launch(struct control *control, const struct run *run)
{
	return advise(call(control, PMUSAMPLE_CMD_START, PMUSAMPLE_A_START_FLAGS, PMUSAMPLE_START_LAUNCH),
		      run->counters, run->counter_count);
}

int control_stop(struct control *control)
{
	return call(control, PMUSAMPLE_CMD_STOP, 0, 0);
}

int control_reset(struct control *control)
{
	return call(control, PMUSAMPLE_CMD_RESET, 0, 0);
}

int control_thaw(struct control *control)
{
	return call(control, PMUSAMPLE_CMD_THAW, 0, 0);
}

int control_mark(struct control *control, uint64_t value)
{
	struct request request;
	struct nlmsghdr *message = netlink_request(control, &request, PMUSAMPLE_CMD_MARK);

	mnl_attr_put_u64(message, PMUSAMPLE_A_VALUE, value);
	return netlink_call(control, message, NULL, NULL);
}

struct chunk {
	void *buffer;
	size_t size;
	int result;
};

static int take_chunk(const struct reply *reply, void *data)
{
	const struct nlattr *bytes = reply->attrs[PMUSAMPLE_A_DATA];
	struct chunk *chunk = data;

	if (bytes && mnl_attr_get_payload_len(bytes) > chunk->size)
		return error_set(EPROTO, "the module sent more than was asked for");
	if (bytes) {
		chunk->result = mnl_attr_get_payload_len(bytes);
		memcpy(chunk->buffer, mnl_attr_get_payload(bytes), chunk->result);
	} else if (reply->attrs[PMUSAMPLE_A_END]) {
		chunk->result = 0;
	}
	return 0;
}

int control_read(struct control *control, void *buffer, size_t size)
{
	struct request request;
	struct nlmsghdr *message = netlink_request(control, &request, PMUSAMPLE_CMD_READ);
	struct chunk chunk = { buffer, size, -EAGAIN };

	if (size < PMUSAMPLE_MAX_READ)
		mnl_attr_put_u32(message, PMUSAMPLE_A_SIZE, size);
	return netlink_call(control, message, take_chunk, &chunk) ?: chunk.result;
}
