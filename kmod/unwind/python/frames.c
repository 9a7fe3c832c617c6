// SPDX-License-Identifier: GPL-2.0-only
/* Finds a thread's state in CPython, and follows its frames. */

#include "base/mix.h"
#include "base/syscall.h"
#include "unwind/python/python.h"

/* Over interpreters and threads, and again over frames. */
#define MAX_STEPS	16384
/* A pthread_t lies this near to where the layout puts it. Two threads' are a stack apart. */
#define PTHREAD_SIZE	4096
/* So many bytes of a name, and of a line table, tell one function from the next at its address. */
#define NAME_BYTES	256
#define LINE_BYTES	32
#define NO_HASH		U64_MAX

#define LOAD(address) pms_interpreted_load(walk, address, in_switch)
#define POINTER(address) pms_interpreted_pointer(LOAD(address))
#define PART(object, offset) pms_python_part(LOAD((object) + ((offset) & ~7)), offset)

/* The innermost frame of a thread's state if that is this thread's; or 0. */
static __always_inline u64 top_frame(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
				     u64 state, u64 pthread, bool in_switch)
{
	u64 top;

	if (pthread - LOAD(state + layout->thread_id) >= PTHREAD_SIZE)
		return 0;
	top = POINTER(state + layout->thread_top);
	return top && layout->c_frame_top != PMUSAMPLE_NO_FIELD ? POINTER(top + layout->c_frame_top) : top;
}

/*
 * The thread's state, if it has frames; or 0. Its pthread_t identifies it, since that holds after
 * a fork and in any PID namespace. Of several interpreters the newest, and so innermost, comes first.
 */
static noinline u64 find_state(struct pms_interpreted_walk *walk, const struct pmusample_python *layout, u64 *top)
{
	u64 pthread = pms_arch_thread_data(walk->task, walk->regs) - layout->thread_pointer;
	u64 hash = pms_mix(walk->process_salt, pthread);
	struct pms_hint *hint = &walk->codes->threads[hash >> (64 - ilog2(PMS_THREAD_HINTS))];
	unsigned int steps = 0;
	const bool in_switch = walk->in_switch;
	u64 interpreter, state;

	*top = 0;
	if (!pms_arch_user_begin())
		return 0;
	interpreter = POINTER(pms_interpreted_pointer(walk->anchor + layout->runtime) + layout->first_interpreter);
	if (interpreter && pms_hint_get(hint, hash, &state) && !LOAD(interpreter + layout->next_interpreter))
		*top = top_frame(walk, layout, pms_interpreted_pointer(state), pthread, in_switch);
	if (*top)
		goto out;
	/* The hint's memory may be gone; and the state of an interpreter that never ran, not there yet. */
	walk->faulted = false;
	for (; interpreter && steps++ < MAX_STEPS; interpreter = POINTER(interpreter + layout->next_interpreter)) {
		for (state = POINTER(interpreter + layout->first_thread); state && steps++ < MAX_STEPS;
		     state = POINTER(state + layout->next_thread)) {
			*top = top_frame(walk, layout, state, pthread, in_switch);
			if (*top) {
				pms_hint_set(hint, hash, state);
				goto out;
			}
		}
	}
	if (steps > MAX_STEPS)
		walk->end = PMUSAMPLE_STACK_BAD_FRAME;
out:
	pms_arch_user_end();
	return *top ? pms_interpreted_pointer(state) : 0;
}

static __always_inline u64 mix_bytes(struct pms_interpreted_walk *walk, u64 hash, u64 address, u64 size,
				     bool in_switch)
{
	for (; size > 8; size -= 8, address += 8)
		hash = pms_mix(hash, LOAD(address));
	return size ? pms_mix(hash, LOAD(address) << (-size * 8 & 63)) : hash;
}

/* Python's own hash of the string if it has made one, or else one of its last bytes. */
static __always_inline u64 hash_string(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
				       u64 string, bool in_switch)
{
	u64 hash = LOAD(string + layout->string_hash), state, size, skipped;

	if (hash != NO_HASH)
		return hash;
	state = LOAD(string + layout->string_state);
	size = LOAD(string + PY_OBJECT_SIZE);
	if (likely(state & PY_STRING_ASCII && size <= NAME_BYTES))
		return mix_bytes(walk, size, string + layout->ascii_data, size, in_switch);
	size *= PY_STRING_WIDTH(state);
	skipped = size > NAME_BYTES ? (size - NAME_BYTES) & ~7ULL : 0;
	return mix_bytes(walk, size, pms_interpreted_pointer(pms_python_characters(layout, string, state) + skipped),
			 size - skipped, in_switch);
}

/* The file of the last frame, which the next one often shares; and its hash, salted. */
struct last_file {
	u64 string, hash;
};

/* A dead code object's address is soon another's. Where it has no version, its contents must tell. */
static __always_inline u64 identify(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
				    u64 code, struct last_file *last, bool in_switch)
{
	u64 name = POINTER(code + layout->code_name), hash, lines, size, file;

	if (layout->code_version != PMUSAMPLE_NO_FIELD) {
		u32 version = PART(code, layout->code_version);

		if (likely(version))
			return pms_mix(pms_mix(pms_mix(walk->process_salt, code), version), name);
	}
	file = POINTER(code + layout->code_file);
	if (unlikely(file != last->string))
		*last = (struct last_file) { file, pms_mix(walk->user_salt, hash_string(walk, layout, file, in_switch)) };
	hash = pms_mix(pms_mix(last->hash, code), hash_string(walk, layout, name, in_switch));
	hash = pms_mix(hash, (u32)PART(code, layout->code_first_line));
	/* What cannot be read of the line table hashes as zeros. */
	lines = POINTER(code + layout->code_lines);
	size = LOAD(lines + PY_OBJECT_SIZE);
	return mix_bytes(walk, pms_mix(hash, size), lines + layout->bytes_data, min_t(u64, size, LINE_BYTES),
			 in_switch);
}

/* Only a function whose memory could all be read is remembered, so a hash that a fault has spoilt is not found. */
static noinline bool describe(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
			      u64 code, u64 hash, u64 *position)
{
	bool faulted = walk->faulted;
	int result;

	walk->faulted = false;
	result = pms_python_describe(walk, layout, code, position);
	if (result > 0 && !faulted)
		pms_codes_remember(walk->codes, hash, *position);
	return result >= 0;
}

/* False if the walk has ended. */
static __always_inline bool put_frame(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
				      u64 frame, struct pmusample_interpreted_frame *to, struct last_file *last,
				      bool in_switch)
{
	u64 code = POINTER(frame + layout->frame_code), position, described;
	u64 offset = LOAD(frame + layout->frame_instruction) - code - layout->code_bytecode;
	u64 hash = identify(walk, layout, code, last, in_switch);

	if (unlikely(!pms_codes_find(walk->codes, hash, walk->oldest, &position))) {
		bool found;

		pms_arch_user_end();
		found = describe(walk, layout, code, hash, &described);
		if (!pms_arch_user_begin() || !found)
			return false;
		position = described;
		last->string = 0;
	}
	/* A frame that has not begun stands before its first instruction. */
	*to = (struct pmusample_interpreted_frame) { pms_code_id(position), min_t(u64, offset, PMUSAMPLE_NO_POSITION) };
	return true;
}

/*
 * A run is the frames that one call of the native loop evaluates. That call keeps something on the
 * native stack: either a frame of its own, after the run, or a C frame, which leads to the next run's.
 * A run whose end is not found may be half written, and is dropped.
 */
static __always_inline void follow(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
				   u64 state, u64 frame, bool by_owner, bool in_switch)
{
	struct pmusample_interpreted_frame *run = walk->next, *next = run, *const limit = walk->limit;
	u64 outer = 0, stop = 0, native;
	unsigned int steps = MAX_STEPS;
	struct last_file last = {};

	if (!pms_arch_user_begin())
		return;
	if (!by_owner)
		outer = POINTER(state + layout->thread_top);
	while (frame && !walk->end) {
		native = outer;
		if (!by_owner) {
			outer = POINTER(native + layout->c_frame_previous);
			stop = outer ? POINTER(outer + layout->c_frame_top) : 0;
		}
		for (; frame != stop; frame = POINTER(frame + layout->frame_previous)) {
			if (unlikely(!frame || !--steps))
				goto bad;
			if (by_owner && (u8)PART(frame, layout->frame_owner) >= layout->entry_owner)
				break;
			if (unlikely(next >= limit))
				walk->end = PMUSAMPLE_STACK_DEPTH;
			else if (unlikely(!put_frame(walk, layout, frame, next++, &last, in_switch)))
				goto bad;
		}
		if (by_owner && frame) {
			native = frame;
			frame = POINTER(frame + layout->frame_previous);
		}
		if (!native || walk->faulted || steps-- <= 1)
			goto bad;
		if (next != run)
			*next++ = (struct pmusample_interpreted_frame) { 0, native };
		run = next;
	}
	goto out;
bad:
	walk->end = walk->end ?: PMUSAMPLE_STACK_BAD_FRAME;
out:
	pms_arch_user_end();
	walk->next = run;
}

static void python_walk(struct pms_interpreted_walk *walk, const struct pmusample_interpreter *interpreter)
{
	const struct pmusample_python *layout = &interpreter->python;
	bool by_owner = layout->frame_owner != PMUSAMPLE_NO_FIELD;
	u64 top, state = find_state(walk, layout, &top);

	/* The only futexes in the runtime's state are the GIL's. */
	walk->waits_for_lock = pms_awaited_futex(walk->task, walk->regs) - (walk->anchor + layout->runtime) <
			       layout->runtime_size;
	if (state && unlikely(walk->in_switch))
		follow(walk, layout, state, top, by_owner, true);
	else if (state && by_owner)
		follow(walk, layout, state, top, true, false);
	else if (state)
		follow(walk, layout, state, top, false, false);
	if (walk->faulted)
		walk->end = PMUSAMPLE_STACK_FAULT;
}

static bool python_is_valid(const struct pmusample_interpreter *interpreter)
{
	const struct pmusample_python *layout = &interpreter->python;
	bool has_c_frames = layout->c_frame_top != PMUSAMPLE_NO_FIELD;

	return !IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) && (has_c_frames || layout->frame_owner != PMUSAMPLE_NO_FIELD) &&
	       !((layout->runtime | layout->first_interpreter | layout->next_interpreter | layout->first_thread |
		  layout->next_thread | layout->thread_id | layout->thread_top | layout->frame_code |
		  layout->frame_previous | layout->frame_instruction | layout->code_name | layout->code_file |
		  layout->code_lines | layout->type_flags | layout->string_hash | layout->string_state |
		  layout->ascii_data | layout->compact_data | layout->bytes_data |
		  (has_c_frames ? layout->c_frame_top | layout->c_frame_previous : 0)) % 8);
}

const struct pms_language pms_python = {
	.is_valid = python_is_valid,
	.walk = python_walk,
};
