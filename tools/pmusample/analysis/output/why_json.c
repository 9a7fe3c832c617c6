// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/output/why.h"
#include "output/script.h"

static const char *const cause_names[CAUSES] = {
	"unknown", "running", "cpu", "throttled", "sleep", "disk", "network", "device", "stopped", "deadlock",
};

static void put_frames(struct script *script, const char *key, const struct pose *pose, bool user)
{
	const struct trace_stack *stack = pose->key.stack;

	if (!stack) {
		fields_null(&script->fields, key);
		return;
	}
	fields_open(&script->fields, key, '[');
	for (unsigned int i = user ? pose->first_user_frame : 0;
	     i < (user ? stack->count : pose->first_user_frame); i++)
		script_frame(script, NULL, stack->frames[i], pose->addresses[i]);
	fields_close(&script->fields, ']');
}

static const char *waits_on(const struct path *path, const struct link *link)
{
	if (link->doing == DOING_RUN)
		return NULL;
	if (link->doing == DOING_QUEUE)
		return cause_names[path->cause == CAUSE_THROTTLED ? CAUSE_THROTTLED : CAUSE_CPU];
	if (link->pose->key.object)
		return link->pose->key.object;
	if (link->doing == DOING_CHILD)
		return "child";
	return link == &path->links[path->count - 1] && path->cause != CAUSE_UNKNOWN ?
		       cause_names[path->cause] : NULL;
}

static void put_link(struct script *script, const struct path *path, const struct link *link)
{
	const struct pose_key *key = &link->pose->key;
	unsigned int state = link->doing == DOING_RUN ? PMUSAMPLE_THREAD_RUNNING :
			     link->doing == DOING_QUEUE ? PMUSAMPLE_THREAD_RUNNABLE : key->state;
	struct fields *fields = &script->fields;

	fields_open(fields, NULL, '{');
	fields_string(fields, "comm", key->comm);
	fields_uint(fields, "pid", key->pid);
	fields_uint(fields, "tid", key->tid);
	fields_word(fields, "state", trace_state_name(state), state);
	fields_string(fields, "waits_on", waits_on(path, link));
	fields_string(fields, "syscall", key->call);
	fields_string(fields, "cgroup", link->pose->cgroup);
	fields_bool(fields, "by_process", link->by_process);
	put_frames(script, "ustack", link->pose, true);
	put_frames(script, "kstack", link->pose, false);
	fields_close(fields, '}');
}

static void put_chains(struct script *script, const char *key, const GArray *chains, unsigned int limit)
{
	struct fields *fields = &script->fields;

	fields_open(fields, key, '[');
	for (unsigned int i = 0; i < chains->len && (!limit || i < limit); i++) {
		const struct chain *chain = &g_array_index(chains, struct chain, i);

		fields_open(fields, NULL, '{');
		fields_uint(fields, "time", chain->time);
		fields_uint(fields, "threads", chain->threads);
		fields_bool(fields, "deadlock", chain->path.cause == CAUSE_DEADLOCK);
		fields_string(fields, "cause", cause_names[chain->path.cause]);
		fields_open(fields, "links", '[');
		for (unsigned int link = 0; link < chain->path.count; link++)
			put_link(script, &chain->path, &chain->path.links[link]);
		fields_close(fields, ']');
		fields_close(fields, '}');
	}
	fields_close(fields, ']');
}

void why_json(FILE *out, const struct history *history, const struct chains *chains, unsigned int limit)
{
	struct script script = { { out, .json = true }, history->reader };

	fields_open(&script.fields, NULL, '{');
	put_chains(&script, "chains", chains->held_up, limit);
	put_chains(&script, "others", chains->others, limit);
	fields_uint(&script.fields, "duration",
		    history->end > history->begin ? history->end - history->begin : 0);
	fields_uint(&script.fields, "lost", trace_books_lost(&trace_reader_books(history->reader)->total));
	fields_close(&script.fields, '}');
}
