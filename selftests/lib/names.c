// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"

/* A list that only grows at its head, so that a fork shares its parent's. A hole has no record. */
struct map {
	__u64 start, size;
	const struct pmusample_map_record *record;
	const struct map *covered;
	struct map *allocated_before;
};

struct task {
	pid_t id;
	const struct pmusample_thread_record *name, *former_name;
	/* Of the process with this id. */
	const struct map *maps;
	size_t last_sample[PMUSAMPLE_MAX_TRIGGERS + 1];
};

struct names {
	void *tasks;
	struct map *maps;
};

static int by_id(const void *a, const void *b)
{
	return ((const struct task *)a)->id - ((const struct task *)b)->id;
}

static struct task *task_of(struct names *names, pid_t id)
{
	struct task key = { .id = id }, **found = tfind(&key, &names->tasks, by_id), *task;

	if (found)
		return *found;
	task = allocate(sizeof(*task));
	task->id = id;
	require(tsearch(task, &names->tasks, by_id), "no memory");
	return task;
}

struct names *names_new(void)
{
	return allocate(sizeof(struct names));
}

void names_free(struct names *names)
{
	while (names->maps) {
		struct map *map = names->maps;

		names->maps = map->allocated_before;
		free(map);
	}
	tdestroy(names->tasks, free);
	free(names);
}

static void forget_task(const void *node, VISIT visit, int depth)
{
	struct task *task = *(struct task *const *)node;

	task->name = task->former_name = NULL;
	task->maps = NULL;
}

void names_forget(struct names *names)
{
	twalk(names->tasks, forget_task);
}

void names_thread(struct names *names, const struct pmusample_thread_record *record)
{
	struct task *task = task_of(names, record->tid);
	int type = record->record.type;

	task->former_name = type == PMUSAMPLE_RECORD_FORK ? NULL : task->name;
	task->name = record;
	if (type == PMUSAMPLE_RECORD_FORK && record->tid == record->pid)
		task->maps = task_of(names, record->parent_pid)->maps;
	if (type == PMUSAMPLE_RECORD_EXEC) {
		require_equal(record->tid, record->pid);
		task->maps = NULL;
	}
}

static void cover(struct names *names, pid_t pid, __u64 start, __u64 size,
		  const struct pmusample_map_record *record)
{
	struct task *task = task_of(names, pid);
	struct map *map = allocate(sizeof(*map));

	*map = (struct map){ start, size, record, task->maps, names->maps };
	task->maps = names->maps = map;
}

void names_map(struct names *names, const struct pmusample_map_record *record)
{
	cover(names, record->pid, record->start, record->size, record);
}

void names_unmap(struct names *names, const struct pmusample_unmap_record *record)
{
	cover(names, record->pid, record->start, record->size, NULL);
}

/* The kernel announces a name just before it copies it, and the copy can be interrupted. */
static bool is_called(const struct task *task, const char *comm)
{
	const char *former = (task->former_name ?: task->name)->comm;

	for (int i = 0; i < PMUSAMPLE_COMM_SIZE && (!i || comm[i - 1]); i++) {
		if (comm[i] != task->name->comm[i] && comm[i] != former[i])
			return false;
	}
	return true;
}

bool names_resolve(struct names *names, struct sample *sample)
{
	const struct task *task = task_of(names, sample->tid);
	const struct map *map = NULL;

	if (sample->mode == PMUSAMPLE_MODE_USER)
		map = task_of(names, sample->pid)->maps;
	while (map && sample->ip - map->start >= map->size)
		map = map->covered;
	sample->map = map ? map->record : NULL;
	sample->name = task->name;

	if (!task->name)
		return true;
	if (task->name->pid != sample->pid)
		return false;
	if (!sample->thread || !sample->tid ||
	    !(sample->thread->section.valid & PMUSAMPLE_THREAD_HAS_COMM))
		return true;
	/* A thread that execs takes the ended leader's id before any record says so. */
	if (task->name->record.type == PMUSAMPLE_RECORD_EXIT ||
	    task->name->record.flags & PMUSAMPLE_THREAD_IS_EXITED)
		return true;
	return is_called(task, sample->thread->comm);
}

size_t *names_last_sample(struct names *names, pid_t tid, int trigger)
{
	return &task_of(names, tid)->last_sample[trigger];
}
