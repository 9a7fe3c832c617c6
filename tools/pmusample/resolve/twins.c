// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "resolve/model.h"
#include "resolve/twins.h"
#include "util/util.h"

/* Its bytes are zero if it is new. */
#define OBTAIN(twins, table, ...) ({							\
	const uint64_t key[] = { __VA_ARGS__ };						\
											\
	table_obtain(&(twins)->table, &(twins)->pool, key, sizeof(key), sizeof(*twin));	\
})
#define ADDRESS(pointer) ((uintptr_t)(pointer))

static const char *twin_string(struct twins *twins, const char *string)
{
	return string ? table_intern(&twins->strings, &twins->pool, string, strlen(string)) : NULL;
}

static const void **memo_of(struct twins *twins, const void *original)
{
	return table_obtain(&twins->of_originals, &twins->file_pool, &original, sizeof(original),
			    sizeof(void *));
}

static const struct trace_file *twin_file(struct twins *twins, const struct trace_file *file)
{
	const char *path = twin_string(twins, file->path);
	struct trace_file *twin = OBTAIN(twins, files, ADDRESS(path),
					 ADDRESS(twin_string(twins, file->build_id)));

	if (!twin->path) {
		*twin = (struct trace_file){ twins->files.count - 1, path, file->known, file->kernel };
		memcpy(twin->build_id, file->build_id, sizeof(twin->build_id));
	}
	/* These are set when the first code with no name is met. */
	twin->why_unnamed = twin->why_unnamed ?: twin_string(twins, file->why_unnamed);
	twin->stripped |= file->stripped;
	return twin;
}

/* The kernel's functions are elsewhere after each boot. */
static const struct trace_function *twin_function(struct twins *twins,
						  const struct trace_function *function)
{
	const struct trace_file *file = twin_file(twins, function->file);
	const char *name = twin_string(twins, function->name), *label = twin_string(twins, function->label);
	struct trace_function *twin = OBTAIN(twins, functions, file->id, ADDRESS(name), ADDRESS(label),
					     file->kernel ? 0 : function->start);

	if (!twin->file)
		*twin = (struct trace_function){ twins->functions.count - 1, name, file, label, function->start,
						 function->language };
	return twin;
}

const struct trace_frame *twin_frame(struct twins *twins, const struct trace_frame *frame)
{
	const void **memo = memo_of(twins, frame);
	struct trace_frame copy = *frame, *twin;

	if (*memo)
		return *memo;
	copy.function = twin_function(twins, frame->function);
	copy.source = twin_string(twins, frame->source);
	copy.inlined_into = frame->inlined_into ? twin_frame(twins, frame->inlined_into) : NULL;
	copy.id = twins->frames.count;
	twin = OBTAIN(twins, frames, copy.function->id, copy.file_offset, copy.offset,
		      ADDRESS(copy.source), copy.line, ADDRESS(copy.inlined_into));
	if (!twin->function)
		*twin = copy;
	return *memo = twin;
}

static const struct trace_process *twin_process(struct twins *twins, const struct process *process,
						uint64_t boot)
{
	uint32_t id = twins->processes.count;
	struct trace_process *twin = OBTAIN(twins, processes, boot, process->public.pid,
					    process->start_time);

	if (twins->processes.count > id)
		*twin = (struct trace_process){ id, process->public.pid, process->public.ns_pid };
	return twin;
}

static const struct trace_thread *twin_thread(struct twins *twins, const struct trace_thread *public)
{
	const struct thread *thread = (const void *)public;
	const void **memo = memo_of(twins, thread);
	const struct trace_process *process;
	struct trace_thread *twin;
	uint64_t boot;

	if (*memo)
		return *memo;
	memcpy(&boot, twins->boot_id, sizeof(boot));
	process = twin_process(twins, thread->process, boot);
	twin = OBTAIN(twins, threads, process->id, public->tid, thread->start_time);
	if (!twin->process)
		*twin = (struct trace_thread){ twins->threads.count - 1, public->tid, public->ns_tid, process };
	return *memo = twin;
}

/*
 * A cgroup's id changes with each boot, and each time that it is made again. So its path's copy
 * stands for it.
 */
static void replace_cgroup(struct twins *twins, struct trace_sample *sample, const char *cgroup)
{
	const char *path = twin_string(twins, cgroup), **twin = OBTAIN(twins, cgroups, ADDRESS(path));

	*twin = path;
	twins->task = *sample->sections.task;
	twins->task.cgroup_id = ADDRESS(path);
	sample->sections.task = &twins->task;
}

const char *twin_cgroup(const struct twins *twins, uint64_t id)
{
	const char **path = table_get(&twins->cgroups, &id, sizeof(id));

	return path ? *path : NULL;
}

void twins_replace(struct twins *twins, struct trace_sample *sample, const char *cgroup)
{
	const char **const strings[] = { &sample->comm, &sample->process_comm, &sample->call.name,
					 &sample->call.object, &sample->call.holders };

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		*strings[i] = twin_string(twins, *strings[i]);
	for (unsigned int i = 0; i < sample->frame_count; i++)
		sample->frames[i] = twin_frame(twins, sample->frames[i]);
	sample->thread = twin_thread(twins, sample->thread);
	if (cgroup)
		replace_cgroup(twins, sample, cgroup);
}

void twins_begin_file(struct twins *twins, const struct pmusample_header_record *header)
{
	table_free(&twins->of_originals);
	pool_free(&twins->file_pool);
	memcpy(twins->boot_id, header->boot_id, sizeof(twins->boot_id));
}

void twins_free(struct twins *twins)
{
	struct table *const tables[] = { &twins->strings, &twins->files,       &twins->functions,
					 &twins->frames,  &twins->processes,   &twins->threads,
					 &twins->cgroups, &twins->of_originals };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		table_free(tables[i]);
	pool_free(&twins->file_pool);
	pool_free(&twins->pool);
}
