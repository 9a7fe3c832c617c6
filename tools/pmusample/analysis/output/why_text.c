// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/output/why.h"
#include "analysis/profile/columns.h"
#include "util/text.h"
#include "util/units.h"

#define OTHERS		3
#define STACK_FRAMES	8

static void print_owned(FILE *out, char *text)
{
	text_print(out, text);
	g_free(text);
}

static void print_thread(FILE *out, const struct pose *pose)
{
	print_owned(out, g_strdup_printf("\"%s\" (%s %u)", thread_label(pose->key.comm),
					 pose->key.tid == pose->key.pid ? "pid" : "tid", pose->key.tid));
}

static void print_place(FILE *out, const struct link *link)
{
	const char *object = link->pose->key.object;

	if (!link->pose->key.stack)
		return;
	fputs(" in ", out);
	print_owned(out, place_text(&link->pose->place));
	if (link->doing > DOING_QUEUE && object && !g_str_has_prefix(object, "futex") && *object != '[') {
		fputs(", on ", out);
		text_print(out, object);
	}
}

/* Its innermost frames, in the order of their calls. */
static void print_stack(FILE *out, const struct pose *pose, int indent)
{
	const struct trace_stack *stack = pose->key.stack;
	unsigned int first, end;

	if (!stack)
		return;
	first = pose->first_user_frame < stack->count ? pose->first_user_frame : 0;
	while (first + 1 < stack->count && pose->place.own &&
	       stack->frames[first]->function != pose->place.own)
		first++;
	for (end = first + 1; end < MIN(stack->count, first + STACK_FRAMES); end++)
		if (!g_strcmp0(stack->frames[end - 1]->function->name, "main") &&
		    !stack->frames[end - 1]->function->language)
			break;
	/* A stripped C library has no names for the start of a thread. */
	if (end == stack->count && end > first + 2 && !stack->frames[end - 1]->function->name &&
	       stack->frames[end - 1]->function->file == stack->frames[end - 2]->function->file &&
	       stack->frames[end - 1]->function->file != stack->frames[first]->function->file)
		end -= 2;
	fprintf(out, "%*sstack: ", indent, "");
	for (unsigned int i = end; i-- > first;) {
		print_owned(out, function_label(stack->frames[i]->function));
		if (stack->frames[i]->function->language && stack->frames[i]->line)
			fprintf(out, ":%u", stack->frames[i]->line);
		fputs(i > first ? " > " : "\n", out);
	}
}

static void print_waiters(FILE *out, const struct chain *chain, const char *verb)
{
	const struct link *first = &chain->path.links[0];

	if (chain->threads > 1)
		print_owned(out,
			    g_strdup_printf("%s threads \"%s\"", format_count(chain->threads).text,
					    first->pose->stem));
	else
		print_thread(out, first->pose);
	fprintf(out, "%s %s %s%s", chain->circle == CIRCLE_DESCENDANT ? ", of a child process," : "", verb,
		format_duration(chain->time).text, first->doing == DOING_RUN && first->pose->key.stack ? ", mostly" : "");
	print_place(out, first);
	putc('\n', out);
}

static void print_deadlock(FILE *out, const struct chain *chain)
{
	const struct path *path = &chain->path;

	fprintf(out, path->count == 1 ? "Deadlock: a thread waits for itself\n" :
					"Deadlock: %u threads wait for one another\n", path->count);
	for (unsigned int i = 0; i < path->count; i++) {
		fputs("  ", out);
		print_thread(out, path->links[i].pose);
		fputs(" waits", out);
		print_place(out, &path->links[i]);
		fputs(" for ", out);
		print_thread(out, path->links[(i + 1) % path->count].pose);
		putc('\n', out);
		print_stack(out, path->links[i].pose, 4);
	}
}

static void print_cause(FILE *out, const struct path *path, const struct link *last, int indent)
{
	static const char *const words[CAUSES] = {
		[CAUSE_CPU] = "ready to run, and waiting for a CPU",
		[CAUSE_THROTTLED] = "ready to run, but throttled: its cgroup had used up its CPU quota",
		[CAUSE_SLEEP] = "sleeping by its own choice",
		[CAUSE_DISK] = "waiting for the disk",
		[CAUSE_NETWORK] = "waiting for the network",
		[CAUSE_DEVICE] = "waiting for a device",
		[CAUSE_STOPPED] = "stopped by a signal or a debugger, or frozen",
		[CAUSE_DEADLOCK] = "which is a deadlock",
	};

	if (path->cause == CAUSE_RUNNING)
		return;
	fprintf(out, "%*s%s", indent, "",
		words[path->cause] ?:
			last->ended ?
			"cause unknown: the trace does not show who ended that wait, or what that thread did" :
			"cause unknown: no waker was seen, and what it waits on has no one known owner");
	if (path->cause == CAUSE_THROTTLED && last->pose->cgroup)
		print_owned(out, g_strdup_printf(" (%s)", last->pose->cgroup));
	if (last + 1 < path->links + path->count) {
		fputs(", which ", out);
		print_thread(out, last[1].pose);
		fputs(" had", out);
		print_place(out, last + 1);
	}
	putc('\n', out);
}

static void print_chain(FILE *out, const struct chain *chain)
{
	const struct path *path = &chain->path;
	const struct link *link = path->links;
	int indent = 2;

	print_waiters(out, chain, link->doing < DOING_CHILD ? "lost" : "waited for");
	for (; link->doing != DOING_QUEUE && link + 1 < path->links + path->count; indent += 2) {
		link++;
		fprintf(out, "%*sbehind ", indent, "");
		print_thread(out, link->pose);
		if (link->by_process)
			fputs(", the only busy thread of its process", out);
		fprintf(out, link->doing == DOING_RUN ? ", which was running" : ", which held %s up",
			chain->threads > 1 ? "them" : "it");
		print_place(out, link);
		putc('\n', out);
	}
	print_cause(out, path, link, indent);
	print_stack(out, link->pose, indent);
}

static void print_other(FILE *out, const struct chain *chain)
{
	enum doing doing = chain->path.links[0].doing;

	fputs("  ", out);
	print_waiters(out, chain,
		      doing == DOING_RUN   ? "ran for" :
		      doing == DOING_SLEEP ? "slept for" :
					     "waited for");
	for (unsigned int i = 1; i < chain->path.count; i++) {
		fprintf(out, "%*sbehind ", 2 * (int)i + 2, "");
		print_thread(out, chain->path.links[i].pose);
		fputs(", which waited", out);
		print_place(out, &chain->path.links[i]);
		putc('\n', out);
	}
}

static bool has_go(const GArray *chains)
{
	for (unsigned int i = 0; i < chains->len; i++) {
		const struct trace_stack *stack = g_array_index(chains, struct chain, i).path.links->pose->key.stack;

		for (unsigned int depth = 0; stack && depth < stack->count; depth++)
			if (g_str_has_prefix(stack->frames[depth]->function->name ?: "", "runtime.futex"))
				return true;
	}
	return false;
}

void why_text(FILE *out, const struct history *history, const struct chains *chains, unsigned int limit)
{
	const GArray *held_up = chains->held_up, *others = chains->others;
	unsigned int shown = limit ? MIN(limit, held_up->len) : held_up->len;

	if (history->end > history->begin)
		fprintf(out, "In %s%s\n", format_duration(history->end - history->begin).text,
			shown ? ":" : ", no thread was seen to be held up.");
	for (unsigned int i = 0; i < shown; i++) {
		const struct chain *chain = &g_array_index(held_up, struct chain, i);

		putc('\n', out);
		if (chain->path.cause == CAUSE_DEADLOCK && !chain->path.cycle)
			print_deadlock(out, chain);
		else
			print_chain(out, chain);
	}
	if (shown < held_up->len)
		fprintf(out, "\n(%u more; see --limit)\n", held_up->len - shown);
	if (others->len)
		fputs("\nRunning, or idle as far as can be told:\n", out);
	for (unsigned int i = 0; i < others->len && (!limit || i < (shown ? OTHERS : 2 * limit)); i++)
		print_other(out, &g_array_index(others, struct chain, i));
	if (has_go(others))
		fputs("\nThis is a Go program. A goroutine that waits is on no thread, so its wait is not seen.\n",
		      out);
}
