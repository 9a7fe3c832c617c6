// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/profile/columns.h"
#include "analysis/profile/place.h"
#include "unwind/language.h"

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
	while (*prefixes && !g_str_has_prefix(text, *prefixes))
		prefixes++;
	return *prefixes;
}

/* A static program has its runtime in its own file, so there only names can tell. */
static bool is_runtime(const struct trace_function *function, const char *call)
{
	static const char *const files[] = {
		"libc.so", "libc-2.", "libpthread", "ld-linux", "ld64.so", "ld-musl", "libstdc++", "libc++", "libgcc_s",
		"[vdso]", NULL
	};
	static const char *const names[] = {
		"__", "_IO_", "pthread_", "sem_", "std::", "core::", "runtime.", "runtime/", "syscall", "sync.",
		"internal/", NULL
	};
	const char *path = function->file->path, *slash = strrchr(path, '/');

	if (!function->file->known)
		return true;
	if (function->language)
		return function->language->only_waits(path);
	return has_any_prefix(slash ? slash + 1 : path, files) ||
	       (function->name &&
		(has_any_prefix(function->name, names) || !g_strcmp0(function->name, call)));
}

static bool is_scheduler(const char *name)
{
	return !name || strstr(name, "schedule") || strstr(name, "switch");
}

struct place place_of(const struct trace_sample *sample)
{
	const struct trace_frame *const *frame = sample->frames + sample->ustack.first;
	const struct trace_frame *const *end = frame + sample->ustack.count;
	const struct trace_frame *const *first = NULL;
	struct place place = {};

	/* Under an interpreter's frames, native code is a library's, and not the program's own. */
	for (const struct trace_frame *const *at = frame; at < end && !first; at++)
		first = (*at)->function->language ? at : NULL;
	for (; frame < end && ((first && frame < first) || is_runtime((*frame)->function, sample->call.name));
	     frame++)
		place.called = (*frame)->function->name ?: place.called;
	if (frame == end && first) {
		/* An idle pool has only the language's own functions. */
		place = (struct place){ .own = (*first)->function };
	} else if (frame == end) {
		/* With no function of the program's, the outermost name would be that of its start. */
		place.called = NULL;
	} else {
		place.own = (*frame)->function;
		while (frame + 1 < end && strcasestr((*frame)->function->name ?: "", "wait"))
			frame++;
		if ((*frame)->function != place.own && (*frame)->function->name &&
		    !is_runtime((*frame)->function, NULL))
			place.context = (*frame)->function;
	}
	place.called = place.called ?: sample->call.name;
	for (unsigned int i = 0; !place.called && !place.own && i < sample->frame_count; i++)
		if (!is_scheduler(sample->frames[i]->function->name))
			place.called = sample->frames[i]->function->name;
	return place;
}

char *place_text(const struct place *place)
{
	const struct trace_function *const functions[] = { place->context, place->own };
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
		g_autofree char *label = functions[i] ? function_label(functions[i]) : NULL;

		if (label)
			g_string_append_printf(text, "%s%s", text->len ? " > " : "", label);
	}
	if (place->called || !text->len)
		g_string_append_printf(text, "%s%s", text->len ? " > " : "",
				       place->called ?: TRACE_UNKNOWN);
	return g_string_free(text, FALSE);
}

const char *thread_stem(const char *comm)
{
	const char *label = thread_label(comm);
	size_t length = strlen(label), digits;

	while (length && g_ascii_isdigit(label[length - 1]))
		length--;
	digits = strlen(label) - length;
	/* A digit that follows a letter is more often part of a name, as in python3. */
	if (!digits || length < 2 || !strchr("-_ /#:", label[length - 1]))
		return g_intern_string(label);
	return g_intern_string(strndupa(label, length - 1));
}
