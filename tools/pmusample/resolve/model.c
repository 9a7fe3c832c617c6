// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "resolve/model.h"

struct history {
	struct state *newest;
};

/* Identifies a thread, even when its TID is reused. */
struct thread_key {
	uint64_t start_time;
	uint32_t pid, tid;
};

static void *newest(const struct table *table, uint32_t number)
{
	const struct history *history = table_get(table, &number, sizeof(number));

	return history ? history->newest : NULL;
}

static const void *find(const struct model *model, const struct table *table, uint32_t number,
			uint64_t time)
{
	const struct state *state = newest(table, number);

	while (state && state->since > time)
		state = state->older;
	if (state && state->losses < model->loss_count && model->losses[state->losses] <= time)
		return NULL;
	return state;
}

const struct thread_state *model_find_thread(const struct model *model, uint32_t tid, uint64_t time)
{
	return find(model, &model->tids, tid, time);
}

const struct process_state *model_find_process(const struct model *model, uint32_t pid,
					       uint64_t time)
{
	return find(model, &model->pids, pid, time);
}

const struct process *model_find_same(const struct model *model, const struct process *process)
{
	const struct thread_key key = { process->start_time, process->public.pid, process->public.pid };
	const struct thread *first = table_get(&model->threads, &key, sizeof(key));

	return first ? first->process : NULL;
}

/* Add a state. It is backdated to @since, but not past the previous state or loss. */
static void *push(struct model *model, struct table *table, uint32_t number, uint64_t since,
		  size_t size)
{
	struct history *history = table_obtain(table, &model->pool, &number, sizeof(number),
					       sizeof(*history));
	struct state *state = pool_alloc(&model->pool, size);

	if (since > model->now)
		since = model->now;
	if (history->newest && since < history->newest->since)
		since = history->newest->since;
	if (model->loss_count && since < model->losses[model->loss_count - 1])
		since = model->losses[model->loss_count - 1];
	*state = (struct state){ since, model->loss_count, history->newest };
	history->newest = state;
	return state;
}

static void advance(struct model *model, uint64_t time)
{
	if (time > model->now)
		model->now = time;
}

static struct process_state *set_space(struct model *model, struct process *process,
				       struct space *space)
{
	struct process_state *state = push(model, &model->pids, process->public.pid, model->now,
					   sizeof(*state));

	state->process = process;
	state->space = space;
	state->version = ++model->serial;
	state->stamp = state->version;
	return state;
}

/* Make @process the current owner of its PID, if it is not already. */
static struct process_state *enter(struct model *model, struct process *process)
{
	struct process_state *state = newest(&model->pids, process->public.pid);

	if (state && state->process == process && state->state.losses == model->loss_count)
		return state;
	return set_space(model, process, NULL);
}

static struct process *new_process(struct model *model, uint32_t pid)
{
	struct process *process = pool_new(&model->pool, struct process);

	*process = (struct process){ { model->process_count++, pid }, MODEL_UNKNOWN, MODEL_UNKNOWN,
				     .image = 1 };
	return process;
}

/* The process of a thread that has not been seen before. */
static struct process *choose_process(struct model *model, const struct thread_key *key, bool forked)
{
	const struct process_state *state = newest(&model->pids, key->pid);
	struct process *process = state ? state->process : NULL;
	bool first = key->tid == key->pid && key->start_time != MODEL_UNKNOWN;

	if (!process || (key->start_time != MODEL_UNKNOWN && key->start_time > process->end_time) ||
	    (first && (forked || process->start_time != MODEL_UNKNOWN)))
		process = new_process(model, key->pid);
	if (first)
		process->start_time = key->start_time;
	return process;
}

static struct thread *identify(struct model *model, const struct thread_key *key, bool forked)
{
	struct thread *thread = table_get(&model->threads, key, sizeof(*key));
	const struct thread_state *state = newest(&model->tids, key->tid);
	struct process *process;

	if (thread)
		return thread;
	process = choose_process(model, key, forked);
	if (state && !forked && state->thread->start_time == MODEL_UNKNOWN &&
	    state->thread->process == process) {
		thread = state->thread;
	} else {
		thread = pool_new(&model->pool, struct thread);
		thread->public = (struct trace_thread){ model->thread_count++, key->tid,
							.process = &process->public };
		thread->process = process;
	}
	thread->start_time = key->start_time;
	if (key->start_time != MODEL_UNKNOWN)
		table_add(&model->threads, pool_copy(&model->pool, key, sizeof(*key)), sizeof(*key),
			  thread);
	return thread;
}

static const struct thread_state *set_name(struct model *model, struct thread *thread,
					   const char *comm)
{
	struct thread_state *state = newest(&model->tids, thread->public.tid);
	bool same = state && state->thread == thread;

	if (same && state->comm == comm && state->state.losses == model->loss_count)
		return state;
	state = push(model, &model->tids, thread->public.tid,
		     same ? model->now : thread->start_time, sizeof(*state));
	state->thread = thread;
	state->comm = comm;
	return state;
}

static void set_alive(struct model *model, struct thread *thread, bool alive)
{
	struct process *process = thread->process;

	process->alive += alive - (thread->image == process->image);
	thread->image = alive ? process->image : 0;
	process->end_time = process->alive ? MODEL_UNKNOWN : model->now;
}

static void set_ns_ids(struct thread *thread, uint32_t ns_pid, uint32_t ns_tid)
{
	if (ns_pid)
		thread->process->public.ns_pid = ns_pid;
	if (ns_tid)
		thread->public.ns_tid = ns_tid;
}

static void inherit(struct model *model, struct process *child, uint32_t parent_pid)
{
	struct process_state *parent = newest(&model->pids, parent_pid);

	if (!parent || parent->state.losses != model->loss_count) {
		set_space(model, child, NULL);
		return;
	}
	parent->stamp = ++model->serial;
	child->jit = parent->process->jit;
	child->jit.dump_path = NULL;
	set_space(model, child, parent->space);
}

const char *model_intern_comm(struct model *model, const char comm[PMUSAMPLE_COMM_SIZE])
{
	return table_intern(&model->comms, &model->pool, comm, strnlen(comm, PMUSAMPLE_COMM_SIZE));
}

void model_apply(struct model *model, const struct pmusample_thread_record *record)
{
	const struct thread_key key = { record->tid ? record->start_time : 0, record->pid,
					record->tid };
	unsigned int type = record->record.type;
	struct thread *thread;

	advance(model, record->record.time);
	thread = identify(model, &key, type == PMUSAMPLE_RECORD_FORK);
	set_name(model, thread, model_intern_comm(model, record->comm));
	set_ns_ids(thread, record->ns_pid, record->ns_tid);

	if (type == PMUSAMPLE_RECORD_EXEC) {
		thread->process->image++;
		thread->process->alive = 0;
		if (thread->process->jit.generates_code)
			thread->process->exec_time = model->now;
		thread->process->jit = (struct jit_signs){};
		set_space(model, thread->process, NULL);
	} else if (type == PMUSAMPLE_RECORD_FORK && record->tid == record->pid) {
		inherit(model, thread->process, record->parent_pid);
	} else {
		enter(model, thread->process);
	}
	set_alive(model, thread, type != PMUSAMPLE_RECORD_EXIT &&
				 !(record->record.flags & PMUSAMPLE_THREAD_IS_EXITED));
}

struct process *model_map(struct model *model, uint32_t pid, uint64_t time, const struct extent *extent)
{
	struct process_state *state = newest(&model->pids, pid);
	const struct extent *old;

	advance(model, time);
	state = enter(model, state ? state->process : new_process(model, pid));

	/* A JIT that flips its pages between writable and executable must cost nothing. */
	old = space_find(state->space, extent->start);
	if (extent->start == extent->end || (old && old->end >= extent->end &&
					     old->owner == extent->owner && old->bias == extent->bias))
		return state->process;
	if (state->state.since != model->now)
		state = set_space(model, state->process, state->space);
	state->space = space_cover(state->space, extent, state->stamp, &model->pool);
	state->version = ++model->serial;
	return state->process;
}

void model_forget(struct model *model, uint64_t time)
{
	advance(model, time);
	model->losses = array_extend(model->losses, model->loss_count, sizeof(*model->losses));
	model->losses[model->loss_count++] = model->now;
}

const struct thread_state *model_observe(struct model *model,
					 const struct pmusample_sample_record *sample,
					 const struct pmusample_thread_section *section)
{
	struct thread_key key = { MODEL_UNKNOWN, sample->pid, sample->tid };
	unsigned int valid = section ? section->section.valid : 0;
	const struct thread_state *state;

	if (!sample->tid)
		key.start_time = 0;
	else if (valid & PMUSAMPLE_THREAD_HAS_START_TIME)
		key.start_time = section->start_time;

	advance(model, sample->record.time);
	state = model_find_thread(model, sample->tid, model->now);
	if (!state || state->thread->process->public.pid != key.pid ||
	    (key.start_time != MODEL_UNKNOWN && key.start_time != state->thread->start_time)) {
		state = set_name(model, identify(model, &key, false),
				 sample->tid ? NULL : model_intern_comm(model, (char[16]){ "swapper" }));
		enter(model, state->thread->process);
	}
	if (valid & PMUSAMPLE_THREAD_HAS_NS_IDS)
		set_ns_ids(state->thread, section->ns_pid, section->ns_tid);
	return state;
}

void model_free(struct model *model)
{
	table_free(&model->tids);
	table_free(&model->pids);
	table_free(&model->threads);
	table_free(&model->comms);
	pool_free(&model->pool);
	free(model->losses);
}
