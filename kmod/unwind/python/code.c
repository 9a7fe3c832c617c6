// SPDX-License-Identifier: GPL-2.0-only
/* Writes the record of a code object: its qualified name, its file and its line table. */

#include "base/mix.h"
#include "unwind/python/python.h"

#define TYPE_BASIC_SIZE	32
#define TYPE_IS_BYTES	BIT(27)
#define TYPE_IS_STRING	BIT(28)

/* In characters. */
#define MAX_STRING	4096
/* Code beyond so many bytes of its line table has no line. */
#define MAX_LINES	(30 * SZ_1K)
#define MAX_UTF8	4
#define CHUNK		128

static_assert(sizeof(struct pmusample_code_record) + 2 * (MAX_STRING * MAX_UTF8 + 1) + MAX_LINES + 8 <=
	      PMS_MAX_CODE_RECORD);

/* @count items of @width bytes. */
struct text {
	u64 address;
	unsigned int count, width;
	bool is_ascii;
};

static bool has_type(struct pms_interpreted_walk *walk, const struct pmusample_python *layout, u64 object,
		     u64 flag)
{
	return pms_interpreted_word(walk, pms_interpreted_word(walk, object + PY_OBJECT_TYPE) +
					  layout->type_flags) & flag;
}

static bool find_string(struct pms_interpreted_walk *walk, const struct pmusample_python *layout, u64 field,
			struct text *text)
{
	u64 string = pms_interpreted_word(walk, field);
	u64 state = pms_interpreted_word(walk, string + layout->string_state);
	u64 length = pms_interpreted_word(walk, string + PY_OBJECT_SIZE);

	*text = (struct text) { pms_python_characters(layout, string, state), length, PY_STRING_WIDTH(state),
				state & PY_STRING_ASCII };
	return has_type(walk, layout, string, TYPE_IS_STRING) && state & PY_STRING_COMPACT &&
	       length <= MAX_STRING && is_power_of_2(text->width) && (!text->is_ascii || text->width == 1);
}

static bool find_lines(struct pms_interpreted_walk *walk, const struct pmusample_python *layout, u64 code,
		       struct text *text)
{
	u64 bytes = pms_interpreted_word(walk, code + layout->code_lines);

	*text = (struct text) {
		bytes + layout->bytes_data,
		min_t(u64, pms_interpreted_word(walk, bytes + PY_OBJECT_SIZE), MAX_LINES), 1
	};
	return has_type(walk, layout, bytes, TYPE_IS_BYTES);
}

static u64 mix_text(struct pms_interpreted_walk *walk, u64 hash, const struct text *text)
{
	size_t size = text->count * text->width, done, i;

	walk->budget -= size;
	for (done = 0; done < size && !walk->faulted; done += CHUNK) {
		size_t count = min_t(size_t, size - done, CHUNK);
		u64 words[CHUNK / 8] = {};

		pms_interpreted_read(walk, words, text->address + done, count);
		for (i = 0; i * 8 < count; i++)
			hash = pms_mix(hash, words[i]);
	}
	return pms_mix(hash, size << 3 | text->width);
}

/* Python stands a surrogate in for each byte of a file's name that is not UTF-8. */
static u8 *put_character(u8 *to, u32 character)
{
	int following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;

	if (character < 0x80 || character - 0xdc80 < 0x80) {
		*to++ = character ?: '?';
		return to;
	}
	*to++ = 0xff80 >> following | (character & 0x1fffff) >> 6 * following;
	while (following--)
		*to++ = 0x80 | (character >> 6 * following & 0x3f);
	return to;
}

static size_t room_for(const struct text *text)
{
	return text->count * (text->is_ascii ? 1 : MAX_UTF8) + 1;
}

static u8 *put_string(struct pms_interpreted_walk *walk, u8 *to, const struct text *text)
{
	size_t size = text->count * text->width, done, i;
	u8 chunk[CHUNK] __aligned(4);

	for (done = 0; done < size; done += CHUNK) {
		size_t count = min_t(size_t, size - done, CHUNK);

		if (!pms_interpreted_read(walk, chunk, text->address + done, count))
			break;
		for (i = 0; i < count; i += text->width)
			to = put_character(to, text->is_ascii	? chunk[i] & 0x7f :
					       text->width == 1 ? chunk[i] :
					       text->width == 2 ? *(u16 *)&chunk[i] :
								  *(u32 *)&chunk[i]);
	}
	*to++ = 0;
	return to;
}

static bool put_record(struct pms_interpreted_walk *walk, u32 first_line, const struct text *name,
		       const struct text *file, const struct text *lines, u64 *position)
{
	struct pmusample_code_record *record;
	size_t room = ALIGN(sizeof(*record) + room_for(name) + room_for(file) + lines->count, 8);
	u8 *start = pms_codes_reserve(walk->codes, walk->user_salt, room, position);
	size_t file_offset, lines_offset, end;

	if (!start)
		return false;
	file_offset = put_string(walk, start + sizeof(*record), name) - start;
	lines_offset = put_string(walk, start + file_offset, file) - start;
	pms_interpreted_read(walk, start + lines_offset, lines->address, lines->count);
	end = lines_offset + lines->count;
	memset(start + end, 0, ALIGN(end, 8) - end);
	record = (void *)start;
	*record = (struct pmusample_code_record) {
		.record = { ALIGN(end, 8), PMUSAMPLE_RECORD_CODE },
		.id = pms_code_id(*position),
		.language = PMUSAMPLE_LANGUAGE_PYTHON,
		.first_line = first_line,
		.name_offset = sizeof(*record),
		.file_offset = file_offset,
		.lines_offset = lines_offset,
		.lines_size = lines->count,
	};
	pms_arena_commit(&walk->codes->arena, *position);
	return !walk->faulted;
}

/**
 * pms_python_describe() - find the record that has a code object's contents, or write it
 * @walk: its end is set on failure, unless it has faulted
 * @layout: of the interpreter
 * @code: the address of what should be a code object
 * @position: set to the record's
 *
 * Return: 1; 0 if the record lacks the lines, because they are not in memory now; or -1.
 */
int pms_python_describe(struct pms_interpreted_walk *walk, const struct pmusample_python *layout,
			u64 code, u64 *position)
{
	u32 first_line = pms_python_part(pms_interpreted_word(walk, code + layout->code_first_line),
					 layout->code_first_line);
	u64 type = pms_interpreted_word(walk, code + PY_OBJECT_TYPE), hash, with_lines;
	struct text name, file, lines;
	bool whole;

	/* A code object's bytecode follows its fixed part, so this tells its type from others. */
	if (pms_interpreted_word(walk, type + TYPE_BASIC_SIZE) != layout->code_bytecode ||
	    !find_string(walk, layout, code + layout->code_name, &name) ||
	    !find_string(walk, layout, code + layout->code_file, &file) || walk->budget < 0) {
		walk->end = walk->budget < 0 ? PMUSAMPLE_STACK_DEPTH : PMUSAMPLE_STACK_BAD_FRAME;
		return -1;
	}
	hash = mix_text(walk, mix_text(walk, pms_mix(~walk->user_salt, first_line), &name), &file);
	if (walk->faulted)
		return -1;

	/* The line tables of built-in modules lie in pages of the program that it may never touch. */
	whole = find_lines(walk, layout, code, &lines);
	with_lines = whole ? mix_text(walk, hash, &lines) : 0;
	whole &= !walk->faulted;
	walk->faulted = false;
	if (whole)
		hash = with_lines;
	else
		lines.count = 0;

	if (pms_codes_find(walk->codes, hash, walk->oldest, position))
		return whole;
	if (!put_record(walk, first_line, &name, &file, &lines, position)) {
		walk->end = PMUSAMPLE_STACK_DEPTH;
		return -1;
	}
	pms_codes_remember(walk->codes, hash, *position);
	return whole;
}
