// SPDX-License-Identifier: GPL-2.0-only
#include <glib.h>
#include <string.h>
#include <sys/wait.h>

#include "analysis/profile/pose.h"
#include "unwind/language.h"

/* A program's own lock shows within so many frames of the leaf. */
#define LOCK_FRAMES 8

static bool is_one_of(const char *name, const char *const *names)
{
	return name && g_strv_contains(names, name);
}

#define IS(name, ...) is_one_of(name, (const char *const []){ __VA_ARGS__, NULL })

/* As in LockAcquire and mutex_lock, but not in clock, block, unlock or a template's arguments. */
static bool names_a_lock(const char *name)
{
	const char *end = name + strcspn(name, "(<");

	for (const char *at = name; (at = strcasestr(at, "lock")) && at < end; at++)
		if (at == name || *at == 'L' || !g_ascii_isalpha(at[-1]) || strchr("wdr", at[-1]))
			return true;
	return false;
}

/*
 * A lock that is built on a condition variable or a socket looks like any wait for input, but for
 * its name.
 */
static bool waits_for_a_lock(const struct pose *pose, const struct trace_sample *sample)
{
	const struct trace_frame *const *frames = sample->frames + sample->ustack.first;

	for (unsigned int i = 0; i < MIN(sample->ustack.count, LOCK_FRAMES); i++) {
		const struct trace_function *function = frames[i]->function;

		/*
		 * A Python thread that calls a futex from its own code, and not from a queue's,
		 * takes a lock.
		 */
		if (function->language)
			return !g_strcmp0(function->name, function->language->lock_frame) ||
			       (IS(pose->key.call, "futex") && !function->language->only_waits(function->file->path));
		if (function->name && names_a_lock(function->name) &&
		    !g_str_has_prefix(function->name, "PyThread"))
			return true;
	}
	return false;
}

static bool only_sleeps(const char *name, const struct pmusample_syscall_section *call)
{
	bool has_args = call && call->section.valid & PMUSAMPLE_SYSCALL_HAS_ARGS;

	return IS(name, "nanosleep", "clock_nanosleep", "pause") ||
	       (has_args && IS(name, "select", "_newselect", "pselect6") && !(uint32_t)call->args[0]) ||
	       (has_args && IS(name, "poll", "ppoll") && !(uint32_t)call->args[1]);
}

uint32_t awaited_child(const struct trace_sample *sample)
{
	const struct pmusample_syscall_section *call = sample->sections.syscall;

	if (!call || !(call->section.valid & PMUSAMPLE_SYSCALL_HAS_ARGS))
		return 0;
	if (IS(sample->call.name, "wait4", "waitpid"))
		return MAX((int32_t)call->args[0], 0);
	return IS(sample->call.name, "waitid") && (uint32_t)call->args[0] == P_PID ?
		       (uint32_t)call->args[1] : 0;
}

static bool is_on_a_file_system(const struct pose *pose, const struct pmusample_syscall_section *call)
{
	const char *path = pose->key.object;

	return call->section.info == PMUSAMPLE_OBJECT_FILE && path && *path == '/' &&
	       !g_str_has_prefix(path, "/dev/") && !g_str_has_prefix(path, "/proc/") &&
	       !g_str_has_prefix(path, "/sys/");
}

static enum doing classify(const struct pose *pose, const struct trace_sample *sample)
{
	const struct pmusample_syscall_section *call = sample->sections.syscall;
	unsigned int object = call ? call->section.info : PMUSAMPLE_OBJECT_NONE;
	const char *name = pose->key.call;

	if (pose->key.state <= PMUSAMPLE_THREAD_RUNNABLE)
		return pose->key.state == PMUSAMPLE_THREAD_RUNNING ? DOING_RUN : DOING_QUEUE;
	if (pose->key.state == PMUSAMPLE_THREAD_STOPPED)
		return DOING_STOPPED;
	if (pose->key.flags & PMUSAMPLE_OBSERVED_IO && !IS(name, "io_uring_enter"))
		return DOING_DISK;
	if (object == PMUSAMPLE_OBJECT_MUTEX || sample->call.locks)
		return DOING_LOCK;
	if (pose->key.owner || IS(name, "wait4", "waitid", "waitpid", "vfork", "clone", "clone3"))
		return DOING_CHILD;
	if (pose->key.state == PMUSAMPLE_THREAD_UNINTERRUPTIBLE ||
	    (call && is_on_a_file_system(pose, call)))
		return DOING_KERNEL;
	if (only_sleeps(name, call))
		return DOING_SLEEP;
	if (sample->call.writes || IS(name, "connect"))
		return DOING_OUTPUT;
	if (waits_for_a_lock(pose, sample))
		return DOING_LOCK;
	return sample->call.is_client ? DOING_REPLY : DOING_INPUT;
}

/* By the functions that it has come through. */
static enum cause kind_of_interrupt(const struct trace_sample *sample)
{
	static const struct {
		const char *pattern;
		enum cause cause;
	} signs[] = {
		{ "*hrtimer*", CAUSE_SLEEP }, { "process_timeout", CAUSE_SLEEP }, { "blk_*", CAUSE_DISK },
		{ "bio_endio", CAUSE_DISK }, { "net_rx_action", CAUSE_NETWORK }, { "tcp_*", CAUSE_NETWORK },
	};

	for (unsigned int i = 0; i < sample->ustack.first; i++)
		for (size_t sign = 0; sign < G_N_ELEMENTS(signs); sign++)
			if (g_pattern_match_simple(signs[sign].pattern,
						   sample->frames[i]->function->name ?: ""))
				return signs[sign].cause;
	return CAUSE_DEVICE;
}

void pose_describe(struct pose *pose, const struct trace_sample *sample)
{
	const struct pmusample_stack_section *ustack = sample ? sample->sections.ustack : NULL;

	pose->stem = thread_stem(pose->key.comm);
	if (!sample)
		return;
	pose->first_user_frame = sample->ustack.count ? sample->ustack.first : sample->frame_count;
	pose->place = place_of(sample);
	pose->is_kernel = ustack ? ustack->section.valid && !ustack->section.count :
				   sample->ustack.present && !sample->ustack.count;
	for (unsigned int i = 0; i < sample->frame_count && !pose->is_interpreted; i++) {
		const struct trace_function *function = sample->frames[i]->function;

		pose->is_interpreted = function->language;
		pose->waits_for_gil = function->language &&
				      !g_strcmp0(function->name, function->language->lock_frame);
	}
	pose->on_network = sample->sections.syscall && sample->sections.syscall->peer_port;
	pose->doing = classify(pose, sample);
	if (!pose->key.tid)
		pose->interrupt = kind_of_interrupt(sample);
}

bool pose_is_profiler(const struct pose *pose)
{
	return g_str_has_prefix(pose->stem, "pmusample");
}
