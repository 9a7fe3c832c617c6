// SPDX-License-Identifier: GPL-2.0-only
/*
 * Recognizes CPython in a file, and gives its layout. The offsets are those of its 64-bit builds'
 * headers.
 */
#include <elf.h>
#include <errno.h>
#include <string.h>

#include "unwind/python/python.h"
#include "util/error.h"

#define OLDEST			11
#define RELEASE_CANDIDATE	0xc
/* POWER's thread pointer is this far past the end of the C library's data. */
#define POWER_THREAD_BIAS	0x7000

#define COMMON	.next_thread = 8, .frame_instruction = 56, .code_file = 112, .code_name = 128,	\
		.code_lines = 136, .type_flags = 168, .string_hash = 24, .string_state = 32, .bytes_data = 32
#define SINCE_3_12 COMMON, .frame_previous = 8, .entry_owner = 3, .code_first_line = 68,	\
		   .ascii_data = 40, .compact_data = 56
#define SINCE_3_13 SINCE_3_12, .thread_id = 152, .thread_top = 72, .c_frame_top = PMUSAMPLE_NO_FIELD

static const struct pmusample_python layouts[] = {
	{ COMMON, .first_interpreter = 40, .first_thread = 16, .thread_id = 152, .thread_top = 56,
	  .c_frame_top = 8, .c_frame_previous = 16, .frame_code = 32, .frame_previous = 48,
	  .frame_owner = PMUSAMPLE_NO_FIELD, .code_first_line = 72,
	  .code_bytecode = 184, .ascii_data = 48, .compact_data = 72 },
	{ SINCE_3_12, .first_interpreter = 40, .first_thread = 72, .thread_id = 136, .thread_top = 56,
	  .c_frame_previous = 8, .frame_owner = 70, .code_bytecode = 192 },
	{ SINCE_3_13, .frame_owner = 70, .code_bytecode = 200 },
	{ SINCE_3_13, .frame_owner = 74, .code_bytecode = 208 },
};

/* Since 3.13 the runtime begins with this. These offsets differ between builds of one version. */
struct debug_offsets {
	char cookie[8];
	uint64_t version, free_threaded;
	uint64_t runtime_size, finalizing, first_interpreter;
	uint64_t interpreter_size, id, next_interpreter, first_thread;
};

/* Returns NULL, or why it is not understood. */
static const char *read_debug_offsets(const struct program *program, uint64_t runtime,
				      struct pmusample_python *layout)
{
	struct debug_offsets offsets;

	if (!program->read(program->context, runtime, &offsets, sizeof(offsets)) ||
	    memcmp(offsets.cookie, "xdebugpy", sizeof(offsets.cookie)) != 0 ||
	    (offsets.first_interpreter | offsets.next_interpreter | offsets.first_thread) & ~0xfff8ULL)
		return "a build of an unknown layout";
	layout->first_interpreter = offsets.first_interpreter;
	layout->next_interpreter = offsets.next_interpreter;
	layout->first_thread = offsets.first_thread;
	return offsets.free_threaded ? "a free-threaded build" : NULL;
}

static const char *find_layout(const struct program *program, uint32_t version, uint64_t anchor,
			       struct pmusample_python *layout)
{
	unsigned int row = (version >> 16) - (3 << 8 | OLDEST);
	uint64_t runtime, size;

	if (row >= ARRAY_SIZE(layouts))
		return "not one of 3.11 to 3.14";
	if ((version >> 4 & 0xf) < RELEASE_CANDIDATE)
		return "an alpha or a beta";
	if (!program->symbol(program->context, "_PyRuntime", &runtime, &size))
		return "a build that hides _PyRuntime";
	*layout = layouts[row];
	layout->runtime = (int64_t)(runtime - anchor);
	layout->runtime_size = size;
	layout->thread_pointer = program->machine == EM_PPC64 ? POWER_THREAD_BIAS : 0;
	return layout->first_interpreter ? NULL : read_debug_offsets(program, runtime, layout);
}

int python_describe(const struct program *program, struct pmusample_interpreter *interpreter)
{
	uint64_t anchor, address, size;
	const char *problem;
	uint32_t version;

	if (!program->symbol(program->context, "PyEval_EvalCode", &anchor, &size) ||
	    !program->position(program->context, anchor, (uint64_t *)&interpreter->anchor))
		return 0;
	if (!program->is_native)
		return error_set(ENOTSUP, "a 32-bit or big-endian Python");
	if (!program->symbol(program->context, "Py_Version", &address, &size) ||
	    !program->read(program->context, address, &version, sizeof(version)))
		return error_set(ENOTSUP, "a Python older than 3.11");
	problem = find_layout(program, version, anchor, &interpreter->python);
	return problem ? error_set(ENOTSUP, "Python %u.%u.%u, which is %s", version >> 24,
				   version >> 16 & 0xff, version >> 8 & 0xff, problem) :
			 1;
}
