/* SPDX-License-Identifier: GPL-2.0-only */
/* What one thread was doing at some moments: its stack, and what kind of wait that is. */
#ifndef ANALYSIS_PROFILE_POSE_H
#define ANALYSIS_PROFILE_POSE_H

#include "analysis/profile/place.h"

enum doing {
	DOING_RUN,
	DOING_QUEUE,	/* it is runnable */
	/* A thread that does one of these is held up, whatever the cause. */
	DOING_LOCK, DOING_DISK, DOING_KERNEL, DOING_OUTPUT, DOING_STOPPED,
	/* One that does these may only be idle. */
	DOING_CHILD, DOING_REPLY, DOING_INPUT, DOING_SLEEP,
};

/* What a wait comes down to. */
enum cause {
	CAUSE_UNKNOWN, CAUSE_RUNNING, CAUSE_CPU, CAUSE_THROTTLED, CAUSE_SLEEP, CAUSE_DISK, CAUSE_NETWORK,
	CAUSE_DEVICE, CAUSE_STOPPED, CAUSE_DEADLOCK, CAUSES
};

/* Equal keys give one pose. Strings are the reader's, or GLib's interned ones. */
struct pose_key {
	const struct trace_stack *stack;	/* NULL if unknown */
	const char *comm, *call, *object, *holders;
	uint32_t pid, tid, owner;
	uint32_t child;				/* the one that it waits for, by the pid that it knows */
	uint16_t state;
	uint16_t flags;				/* PMUSAMPLE_OBSERVED_* */
	uint32_t is_signal;			/* for a waker: it sent one */
};

/**
 * struct pose - a thread, in one state and under one stack
 * @key: what it was sampled with
 * @addresses: of the stack's frames
 * @first_user_frame: the frames before it are the kernel's
 * @place: in the program
 * @stem: of the thread's name
 * @cgroup: the thread's, or NULL
 * @doing: its kind of wait
 * @interrupt: for a waker that is no thread, what kind it is
 * @is_kernel: it is a kernel thread
 * @waits_for_gil: it waits for its turn in an interpreter
 * @is_interpreted: it has an interpreter's frames
 * @on_network: it waits on an IP socket that has a peer
 */
struct pose {
	struct pose_key key;
	uint64_t *addresses;
	unsigned int first_user_frame;
	struct place place;
	const char *stem, *cgroup;
	enum doing doing;
	enum cause interrupt;
	bool is_kernel, waits_for_gil, is_interpreted, on_network;
};

/* For a key. */
uint32_t awaited_child(const struct trace_sample *sample);
/* Fill in all but the key, the addresses and the cgroup. */
void pose_describe(struct pose *pose, const struct trace_sample *sample);
/* Whether the thread is one of pmusample's own. */
bool pose_is_profiler(const struct pose *pose);

#endif
