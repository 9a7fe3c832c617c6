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
#define LINE_BYTES	31
#define NO_HASH		U64_MAX

/*
 * With an @error to set, this is one instruction, and needs pms_arch_user_begin(). With NULL it is
 * a call, which also reaches the pages that such a load cannot.
 */
#define LOAD(address) (error ? pms_arch_try_user(address, error) : pms_interpreted_word(walk, address))
#define POINTER(address) pms_interpreted_pointer(LOAD(address))
#define PART(object, offset) pms_python_part(LOAD((object) + ((offset) & ~7)), offset)

static u64 read_pointer(struct pms_interpreted_walk *walk, u64 address)
{
	return pms_interpreted_pointer(pms_interpreted_word(walk, address));
}

/* The innermost frame of a thread's state if that is this thread's; or 0. */
static u64 top_frame(struct pms_interpreted_walk *walk, const struct pmusample_python *layout, u64 state)
{
	u64 pthread = pms_arch_thread_data(walk->task, walk->regs) - layout->thread_pointer, top;

	if (pthread - pms_interpreted_word(walk, state + layout->thread_id) >= PTHREAD_SIZE)
		return 0;
	top = read_pointer(walk, state + layout->thread_top);
	return top && layout->c_frame_top != PMUSAMPLE_NO_FIELD ?
		       read_pointer(walk, top + layout->c_frame_top) : top;
}

/*
 * The thread's innermost frame, or 0; and its @state. Its pthread_t identifies it, since that holds after
 * a fork and in any PID namespace. Of several interpreters the newest, and so innermost, comes first.
 */
static noinline u64 find_thread(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
				u64 interpreter, u64 *state)
{
	unsigned int steps = 0;
	u64 top;

	while (interpreter && steps++ < MAX_STEPS) {
		for (*state = read_pointer(walk, interpreter + layout->first_thread);
		     *state && steps++ < MAX_STEPS;
		     *state = read_pointer(walk, *state + layout->next_thread)) {
			top = top_frame(walk, layout, *state);
			if (top)
				return top;
		}
		interpreter = read_pointer(walk, interpreter + layout->next_interpreter);
	}
	if (steps > MAX_STEPS)
		walk->end = PMUSAMPLE_STACK_BAD_FRAME;
	return 0;
}

/*
 * It takes one byte more than @size: the NUL that ends Python's strings and bytes. The last word is
 * only xored in, and the caller's next pms_mix() spreads it.
 */
static __always_inline u64 mix_bytes(struct pms_interpreted_walk *walk, u64 hash, u64 address,
				     u64 size, int *error)
{
	const u64 last = address + (size & ~7ULL);

	for (; address != last; address += 8)
		hash = pms_mix(hash, LOAD(address));
	return rol64(hash, 29) ^ LOAD(address) << (~size * 8 & 63);
}

/* Python's own hash of the string if it has made one, or else one of its last bytes. */
static __always_inline u64 hash_string(struct pms_interpreted_walk *walk,
				       const struct pmusample_python *layout, u64 string, int *error)
{
	u64 hash = LOAD(string + layout->string_hash), state, size, skipped;

	if (hash != NO_HASH)
		return hash;
	state = LOAD(string + layout->string_state);
	size = LOAD(string + PY_OBJECT_SIZE);
	if (likely(state & PY_STRING_ASCII && size <= NAME_BYTES))
		return mix_bytes(walk, size, string + layout->ascii_data, size, error);
	size *= PY_STRING_WIDTH(state);
	skipped = size > NAME_BYTES ? (size - NAME_BYTES) & ~7ULL : 0;
	return mix_bytes(walk, size,
			 pms_interpreted_pointer(pms_python_characters(layout, string, state) +
						 skipped),
			 size - skipped, error);
}

/* The file of the last frame, which the next one often shares; and its hash, salted. */
struct last_file {
	u64 string, hash;
};

/* A dead code object's address is soon another's, and so is its version. Only its contents can tell. */
static __always_inline u64 identify(struct pms_interpreted_walk *walk,
				    const struct pmusample_python *layout, u64 code,
				    struct last_file *last, int *error)
{
	u64 name = POINTER(code + layout->code_name), file = POINTER(code + layout->code_file),
	    hash, lines, size;

	if (unlikely(file != last->string))
		*last = (struct last_file) { file, pms_mix(walk->user_salt, hash_string(walk, layout, file, error)) };
	hash = pms_mix(pms_mix(last->hash, code), hash_string(walk, layout, name, error));
	lines = POINTER(code + layout->code_lines);
	size = LOAD(lines + PY_OBJECT_SIZE);
	hash = pms_mix(hash, size << 32 | (u32)PART(code, layout->code_first_line));
	return pms_mix(0, mix_bytes(walk, hash, lines + layout->bytes_data,
				    min_t(u64, size, LINE_BYTES), error));
}

/* A frame that has not begun stands before its first instruction. */
static __always_inline struct pmusample_interpreted_frame entry_for(
	const struct pmusample_python *layout, u64 position, u64 code, u64 instruction)
{
	return (struct pmusample_interpreted_frame) {
		pms_code_id(position),
		min_t(u64, instruction - code - layout->code_bytecode, PMUSAMPLE_NO_POSITION)
	};
}

/* Add frames for as long as they are of known functions. Returns the first that needs more care. */
static __always_inline u64 add_known(struct pms_interpreted_walk *walk,
				     const struct pmusample_python *layout, u64 frame, u64 stop,
				     bool by_owner)
{
	struct pmusample_interpreted_frame *next = walk->next, *const limit = walk->limit;
	struct pms_codes *const codes = walk->codes;
	const s64 oldest = walk->oldest;
	int fault = 0, *const error = &fault;
	struct last_file last = {};
	u64 last_code = U64_MAX, position = 0;

	if (walk->in_switch || !pms_arch_user_begin())
		return frame;
	while (frame && frame != stop && next < limit &&
	       !(by_owner && (u8)PART(frame, layout->frame_owner) >= layout->entry_owner)) {
		u64 code = POINTER(frame + layout->frame_code),
		    instruction = LOAD(frame + layout->frame_instruction);
		u64 previous = POINTER(frame + layout->frame_previous);

		if (code != last_code &&
		    unlikely(!pms_codes_find(codes, identify(walk, layout, code, &last, error),
					     oldest, &position)))
			break;
		if (unlikely(fault))
			break;
		last_code = code;
		*next++ = entry_for(layout, position, code, instruction);
		frame = previous;
	}
	pms_arch_user_end();
	walk->next = next;
	return frame;
}

/* It makes no call, so that all its values stay in registers. */
static noinline u64 follow_known(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
				 u64 frame, u64 stop)
{
	return layout->frame_owner != PMUSAMPLE_NO_FIELD ? add_known(walk, layout, frame, stop, true) :
							   add_known(walk, layout, frame, stop, false);
}

/* False if the walk has ended. A function is remembered only if all of it could be read. */
static noinline bool add_frame(struct pms_interpreted_walk *walk,
			       const struct pmusample_python *layout, u64 frame)
{
	u64 instruction = pms_interpreted_word(walk, frame + layout->frame_instruction);
	u64 code = read_pointer(walk, frame + layout->frame_code), hash, position;
	bool is_whole;
	int result;

	if (walk->faulted)
		return false;
	hash = identify(walk, layout, code, &(struct last_file) {}, NULL);
	is_whole = !walk->faulted;
	walk->faulted = false;
	if (!is_whole || !pms_codes_find(walk->codes, hash, walk->oldest, &position)) {
		result = pms_python_describe(walk, layout, code, &position);
		if (result < 0)
			return false;
		if (result && is_whole)
			pms_codes_remember(walk->codes, hash, position);
	}
	*walk->next++ = entry_for(layout, position, code, instruction);
	return true;
}

static bool is_entry(struct pms_interpreted_walk *walk, const struct pmusample_python *layout, u64 frame)
{
	return layout->frame_owner != PMUSAMPLE_NO_FIELD &&
	       (u8)pms_python_part(pms_interpreted_word(walk, frame + layout->frame_owner),
				   layout->frame_owner) >= layout->entry_owner;
}

/* Add frames from *@frame until that is @stop, or the native loop's own. False if neither comes. */
static bool follow_run(struct pms_interpreted_walk *walk, const struct pmusample_python *layout, u64 *frame,
		       u64 stop, int *steps)
{
	u64 passed = 0;

	for (unsigned int count = 1; (*steps)-- > 0 && !walk->faulted; count++) {
		*frame = follow_known(walk, layout, *frame, stop);
		if (*frame == stop || !*frame || is_entry(walk, layout, *frame))
			return (*frame || !stop) && !walk->faulted;
		/* Frames that go in a circle must not pass for a deep stack. */
		if (*frame == passed) {
			walk->end = PMUSAMPLE_STACK_BAD_FRAME;
			return false;
		}
		passed = is_power_of_2(count) ? *frame : passed;
		if (walk->next >= walk->limit)
			walk->end = PMUSAMPLE_STACK_DEPTH;
		else if (!add_frame(walk, layout, *frame))
			return false;
		*frame = read_pointer(walk, *frame + layout->frame_previous);
	}
	return false;
}

/*
 * A run is the frames that one call of the native loop evaluates. That call keeps something on the
 * native stack: either a frame of its own, after the run, or a C frame, which leads to the next run's.
 * A run whose end is not found may be half written, and is dropped, unless it is only too long.
 */
static void follow(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
		   u64 state, u64 frame)
{
	bool by_owner = layout->frame_owner != PMUSAMPLE_NO_FIELD;
	u64 outer = by_owner ? 0 : read_pointer(walk, state + layout->thread_top), stop = 0;
	int steps = MAX_STEPS;

	while (frame && !walk->end) {
		struct pmusample_interpreted_frame *run = walk->next;
		u64 native = outer;
		bool ends;

		if (!by_owner) {
			outer = read_pointer(walk, native + layout->c_frame_previous);
			stop = outer ? read_pointer(walk, outer + layout->c_frame_top) : 0;
		}
		ends = follow_run(walk, layout, &frame, stop, &steps);
		if (ends && by_owner) {
			native = frame;
			frame = native ? read_pointer(walk, native + layout->frame_previous) : 0;
		}
		if (!ends && walk->end == PMUSAMPLE_STACK_DEPTH && walk->next > run) {
			*walk->next++ = (struct pmusample_interpreted_frame) { 0, PMUSAMPLE_NO_POSITION };
		} else if (!ends || !native) {
			walk->next = run;
			walk->end = walk->end ?: PMUSAMPLE_STACK_BAD_FRAME;
		} else if (walk->next != run) {
			*walk->next++ = (struct pmusample_interpreted_frame) { 0, native };
		}
	}
}

/* Try the state that the thread had last time. That may have been freed, so false unless all goes well. */
static bool follow_hint(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
			const struct pms_hint *hint, u64 interpreter)
{
	struct pmusample_interpreted_frame *first = walk->next;
	u64 state, top;

	if (!pms_hint_get(hint, walk->thread_hash, &state) ||
	    read_pointer(walk, interpreter + layout->next_interpreter))
		return false;
	top = top_frame(walk, layout, state);
	if (top)
		follow(walk, layout, state, top);
	if (likely(top && !walk->faulted && (!walk->end || walk->end == PMUSAMPLE_STACK_DEPTH)))
		return true;
	walk->next = first;
	walk->end = 0;
	return false;
}

static void python_walk(struct pms_interpreted_walk *walk, const struct pmusample_interpreter *interpreter)
{
	struct pms_hint *hint = &walk->codes->threads[walk->thread_hash >> (64 - ilog2(PMS_THREAD_HINTS))];
	const struct pmusample_python *layout = &interpreter->python;
	u64 runtime = walk->anchor + layout->runtime, state, top;
	u64 first = read_pointer(walk, runtime + layout->first_interpreter);

	/* The only futexes in the runtime's state are the GIL's. */
	walk->waits_for_lock = pms_awaited_futex(walk->task, walk->regs) - runtime < layout->runtime_size;
	/* The state of an interpreter that never ran may not be in memory yet. */
	if (!first || likely(follow_hint(walk, layout, hint, first)))
		return;
	walk->faulted = false;
	top = find_thread(walk, layout, first, &state);
	if (top) {
		pms_hint_set(hint, walk->thread_hash, state);
		follow(walk, layout, state, top);
	}
	if (walk->faulted)
		walk->end = PMUSAMPLE_STACK_FAULT;
}

static bool python_is_valid(const struct pmusample_interpreter *interpreter)
{
	const struct pmusample_python *layout = &interpreter->python;
	bool has_c_frames = layout->c_frame_top != PMUSAMPLE_NO_FIELD;

	return !IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) &&
	       (has_c_frames || layout->frame_owner != PMUSAMPLE_NO_FIELD) && !layout->padding &&
	       !((interpreter->anchor + layout->runtime) % 8) &&
	       !((layout->first_interpreter | layout->next_interpreter | layout->first_thread |
		  layout->next_thread | layout->thread_id | layout->thread_top |
		  layout->frame_code | layout->frame_previous | layout->frame_instruction |
		  layout->code_name | layout->code_file | layout->code_lines | layout->type_flags |
		  layout->string_hash | layout->string_state | layout->ascii_data |
		  layout->compact_data | layout->bytes_data |
		  (has_c_frames ? layout->c_frame_top | layout->c_frame_previous : 0)) %
		 8);
}

const struct pms_language pms_python = {
	.is_valid = python_is_valid,
	.walk = python_walk,
};
