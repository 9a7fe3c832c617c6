// SPDX-License-Identifier: GPL-2.0-only
/*
 * On x86, code that keeps no frame pointer can leave anything in that register, 0 included. So how
 * a chain ends tells nothing: a whole one breaks in the C library's startup code, and a broken one
 * may end cleanly. What counts is where it ends.
 */
#include <elf.h>
#include <string.h>

#include "format/names.h"
#include "resolve/verdict.h"

/* A few frames of startup code may follow these. */
#define STARTUP_FRAMES	4

static bool is_entry(const struct trace_function *function)
{
	static const char *const names[] = {
		"main", "_start", "__libc_start_main", "__libc_start_call_main", "start_thread", "thread_start",
		"clone", "clone3", "_dl_start_user", "runtime.goexit", "runtime.goexit.abi0",
		"runtime.mstart", "runtime.mstart.abi0", "runtime.rt0_go", "runtime.rt0_go.abi0",
	};

	for (size_t i = 0; function->name && i < ARRAY_SIZE(names); i++)
		if (*function->name == *names[i] && !strcmp(function->name, names[i]))
			return true;
	return false;
}

static bool is_in(const struct trace_frame *frame, const char *library)
{
	return strstr(frame->function->file->path, library);
}

/* A stripped C library has no names for its startup code, but little else in it calls a program. */
static bool is_startup(const struct trace_frame *const *last, unsigned int count)
{
	return count > 1 && !last[0]->function->name && is_in(last[0], "/libc.so") &&
	       !is_in(last[-1], "/libc.so");
}

static bool is_root(struct resolver *resolver, const struct trace_sample *sample, struct location *last)
{
	const struct trace_frame *const *frame = sample->frames + sample->ustack.first + sample->ustack.count - 1;
	const struct unwind_rule *rule;

	for (unsigned int i = 0; i < STARTUP_FRAMES && i < sample->ustack.count; i++)
		if (is_entry((*(frame - i))->function))
			return true;
	if (is_startup(frame, sample->ustack.count))
		return true;
	rule = symbols_rule(&resolver->symbols, last);
	/* The loader's entry is the only code of its own that it does not describe. */
	return rule ? rule->flags & UNWIND_OUTERMOST :
		      sample->ustack.count > 1 && last->image && last->image->readable && is_in(*frame, "/ld-linux");
}

void verdict_give(struct resolver *resolver, struct trace_sample *sample, struct location *last)
{
	struct trace_walk *walk = &sample->ustack;

	if (walk->end == PMUSAMPLE_STACK_DEPTH || walk->end == TRACE_STACK_COPY)
		return;
	if (is_root(resolver, sample, last))
		walk->end = PMUSAMPLE_STACK_END;
	else if (walk->end == PMUSAMPLE_STACK_END && resolver->symbols.setup.header->machine == EM_X86_64)
		walk->end = TRACE_STACK_NO_ROOT;
}
