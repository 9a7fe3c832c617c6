// SPDX-License-Identifier: GPL-2.0-only
#include <setjmp.h>
#include <string.h>

/* Debian keeps libiberty's headers in a folder of their own. Some distributions do not. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#undef ARRAY_SIZE	/* libiberty has its own */
#include "symbols/demangle.h"
#include "symbols/job.h"

struct output {
	char *next;
	size_t left;
	jmp_buf full;
};

/* A short name can expand exponentially, and a jump is the only way to stop that. */
static void append(const char *text, size_t length, void *opaque)
{
	struct output *output = opaque;

	if (!length)
		return;
	if (length >= output->left)
		longjmp(output->full, 1);
	output->next = mempcpy(output->next, text, length);
	output->left -= length;
	*output->next = 0;
}

static bool try(int (*demangler)(const char *, int, demangle_callbackref, void *), const char *name,
		int options, char *result, size_t size)
{
	struct output output = { result, size };

	*result = 0;
	if (setjmp(output.full))
		return false;
	return demangler(name, options, append, &output) && *result;
}

/* Rust's older names are also valid C++, so it goes first. They have a hash in place of parameters. */
bool demangle(const char *name, bool with_parameters, char *result, size_t size)
{
	const char *suffix = strstr(name, STUB_SUFFIX) ? STUB_SUFFIX : "";
	size_t room = size - strlen(suffix);
	char bare[MAX_NAME];

	if (*name != '_')
		return false;
	snprintf(bare, sizeof(bare), "%.*s", (int)(strlen(name) - strlen(suffix)), name);
	if (!try(rust_demangle_callback, bare, with_parameters ? DMGL_VERBOSE : DMGL_NO_OPTS, result, room) &&
	    !try(cplus_demangle_v3_callback, bare,
		 with_parameters ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS, result, room))
		return false;
	memcpy(result + strlen(result), suffix, strlen(suffix) + 1);
	return true;
}
