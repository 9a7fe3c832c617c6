/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Controls a session of the module over netlink. A function returns 0 or a count, or a
 * negative errno with error_text().
 */
#ifndef CONTROL_CONTROL_H
#define CONTROL_CONTROL_H

#include <limits.h>
#include <stddef.h>

#include "control/event.h"

/**
 * struct control - a connection to the module
 * @socket: generic netlink
 * @family: the module's id there
 * @sequence: of the last request
 * @session: the name that requests carry, or NULL
 * @device: the open device, or -1
 * @token: names @device in requests, in place of @session
 */
struct control {
	struct mnl_socket *socket;
	uint16_t family;
	uint32_t sequence;
	const char *session;
	int device;
	uint64_t token;
};

enum control_mode {
	CONTROL_NETLINK,	/* no device */
	CONTROL_READER,		/* a device, on the named session */
	CONTROL_PRIVATE,	/* a device, on a new private session */
};

/* Loads the module if need be. The device does not block. */
int control_open(struct control *control, const char *session, enum control_mode mode);
void control_close(struct control *control);

/* A depth or size of 0 leaves it to the module. */
struct action {
	uint32_t id;
	uint32_t flags;
	uint64_t samplers;
	uint64_t tag;
	uint32_t kstack_depth;
	uint32_t ustack_depth;
	uint32_t stackcopy_size;
	uint32_t branch_filter;
	uint32_t filter;
	unsigned int id_count;
	uint32_t ids[PMUSAMPLE_MAX_FILTER_IDS];
	char cgroup[PATH_MAX];
};

struct trigger {
	uint32_t id;
	uint32_t action;
	uint64_t min_gap;
	char cpus[CPUS_TEXT_SIZE];	/* empty for every CPU */
	struct event event;
};

/* How a run starts. @action, if not 0, selects what the counters report as matched. */
struct run {
	uint32_t flags;
	uint32_t ring_size;
	uint32_t action;
	unsigned int counter_count;
	struct event counters[PMUSAMPLE_MAX_COUNTERS];
};

int control_set_action(struct control *control, const struct action *action);
int control_remove_action(struct control *control, uint32_t id);
/* Returns its id. */
int control_add_trigger(struct control *control, const struct trigger *trigger);
int control_remove_trigger(struct control *control, uint32_t id);
/* Test whether an event opens, by adding and removing a trigger for the existing @action. */
int control_try_event(struct control *control, const struct event *event, uint32_t action);
int control_start(struct control *control, const struct run *run);
/* control_start() in two steps, between which unwind tables can be loaded. */
int control_prepare(struct control *control, const struct run *run);
int control_launch(struct control *control, const struct run *run);
int control_stop(struct control *control);
int control_reset(struct control *control);
int control_thaw(struct control *control);
int control_mark(struct control *control, uint64_t value);
/* End the device's stream, while the run goes on into the next. -EINVAL if none has begun. */
int control_rotate(struct control *control);
/* As read(2) on the device: 0 at the end, and -EAGAIN while there is nothing. */
int control_read(struct control *control, void *buffer, size_t size);

struct session {
	char name[PMUSAMPLE_SESSION_NAME_SIZE];	/* empty for a private one */
	uint32_t owner;
	uint32_t state;
	uint32_t flags;
	uint32_t ring_size;			/* 0 until it has had a run */
	uint64_t duration;
	uint64_t lifecycle_lost;
};

/* One counter on one CPU. If the module sends no matched_* value, it equals the unfiltered one. */
struct count {
	char name[PMUSAMPLE_EVENT_NAME_SIZE];
	uint32_t counter;
	uint32_t unit;
	uint32_t cpu;
	uint32_t error;
	uint64_t value;
	uint64_t matched;
	uint64_t enabled;
	uint64_t running;
	uint64_t matched_enabled;
	uint64_t matched_running;
};

struct module_info {
	uint32_t budget;
	uint64_t memory_limit;
	uint64_t memory_used;
};

int control_get_info(struct control *control, struct module_info *info);
int control_get_session(struct control *control, struct session *session);

/* Each returns the length of an array, which the caller frees. */
int control_get_sessions(struct control *control, struct session **sessions);
int control_get_actions(struct control *control, struct action **actions);
int control_get_triggers(struct control *control, struct trigger **triggers);
int control_get_books(struct control *control, struct pmusample_books **books);
int control_get_counts(struct control *control, struct count **counts);

#endif
