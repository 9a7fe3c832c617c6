// SPDX-License-Identifier: GPL-2.0-only
#include <stddef.h>
#include <string.h>

#include "format/layout.h"
#include "format/rule.h"
#include "format/trailer.h"
#include "util/util.h"

/*
 * @fields has a digit for each number after the struct pmusample_record, which is its size
 * in bytes, and '.' for eight bytes of text. What follows the last number needs no
 * swapping. @strings counts the strings after the structure.
 */
struct record_layout {
	size_t size;
	const char *fields;
	unsigned int strings;
};

#define STREAM(TYPE, name, fields) \
	[PMUSAMPLE_RECORD_##TYPE] = { sizeof(struct pmusample_##name##_record), fields }
#define TRAILER(TYPE, name, ...) \
	[TRAILER_##TYPE - PMUSAMPLE_RECORD_USER] = { sizeof(struct name), __VA_ARGS__ }

static const struct record_layout stream_layouts[] = {
	STREAM(HEADER, header, ".44444488"),
	STREAM(ACTION, action, "88444444"),
	STREAM(TRIGGER, trigger, "8884444"),
	STREAM(COUNTER, counter, "44"),
	STREAM(SAMPLE, sample, "88442"),
	STREAM(REPEAT, repeat, "842"),
	STREAM(THREAD, thread, "8444444"),
	STREAM(FORK, thread, "8444444"),
	STREAM(EXEC, thread, "8444444"),
	STREAM(RENAME, thread, "8444444"),
	STREAM(EXIT, thread, "8444444"),
	STREAM(MAP, map, "88844888884"),
	STREAM(LIFECYCLE_LOST, lifecycle_lost, "8"),
	STREAM(LOST, lost, "882"),
	STREAM(THROTTLE, throttle, "882"),
	STREAM(ERROR, error, "42"),
	STREAM(CPU, cpu, "44"),
	STREAM(MARK, mark, "8444"),
	STREAM(SUMMARY, summary, "88444"),
	STREAM(UNMAP, unmap, "884"),
	STREAM(SYMBOL, symbol, "8844"),
	STREAM(CODE, code, "4444444"),
	STREAM(WAKING, sample, "88442"),
};

static const struct record_layout trailer_layouts[] = {
	TRAILER(FILE, trailer_file, "8888444", 2),
	TRAILER(SYMBOL, trailer_symbol, "884", 2),
	TRAILER(LINE, trailer_line, "844", 2),
	TRAILER(RULE, trailer_rule, ""),
	TRAILER(UNWIND, trailer_unwind, "844"),
	TRAILER(CGROUP, trailer_cgroup, "8", 1),
	TRAILER(END, pmusample_record, ""),
	TRAILER(FUNCTION, trailer_function, "8884"),
	TRAILER(CODE, trailer_code, "88888844", 1),
	TRAILER(NOTE, pmusample_record, "", 2),
};

#define BOOKS_FIELDS	"2114" "888" "8888" "88888888" "888"

static void swap_number(char *number, size_t size)
{
	for (size_t i = 0; i < size / 2; i++) {
		char low = number[i];

		number[i] = number[size - 1 - i];
		number[size - 1 - i] = low;
	}
}

static void swap_fields(void *data, const char *fields)
{
	for (; *fields; fields++) {
		size_t size = *fields == '.' ? 8 : *fields - '0';

		if (*fields != '.')
			swap_number(data, size);
		data += size;
	}
}

static void swap_array(void *data, size_t count, size_t size, const char *fields)
{
	for (size_t i = 0; i < count; i++)
		swap_fields(data + i * size, fields);
}

static const struct record_layout *find_layout(unsigned int type)
{
	if (type && type < ARRAY_SIZE(stream_layouts))
		return &stream_layouts[type];
	type -= PMUSAMPLE_RECORD_USER;
	return type < ARRAY_SIZE(trailer_layouts) ? &trailer_layouts[type] : NULL;
}

bool layout_knows(unsigned int type)
{
	return find_layout(type);
}

static void swap_members(void *data, const struct section_field *field)
{
	for (; field && field->put; field++)
		if (field->size <= sizeof(__u64))
			swap_number(data + field->offset, field->size);
}

static void swap_section(void *section, const struct sampler_row *row, size_t count)
{
	const struct sampler *sampler = row->sampler;

	swap_members(section, sampler->fields);
	for (void *entry = section + row->size; count--; entry += sampler->entry_size) {
		if (sampler->entry_fields)
			swap_members(entry, sampler->entry_fields);
		else
			swap_number(entry, sampler->entry_size);
	}
}

static const char *check_section(struct pmusample_section *section, bool swap,
				 const struct sampler_row *row)
{
	const struct sampler *sampler = row->sampler;
	size_t count = sampler->entry_size ? section->count : 0;
	size_t size;

	if (count > sampler->max_entries)
		return "a section has too many entries";
	for (unsigned int bits = section->valid & sampler->extra_entries; bits; bits &= bits - 1)
		count++;
	size = row->size + count * sampler->entry_size;
	if (section->length < size)
		return "a section is too short";
	if (swap)
		swap_section(section, row, count);
	return sampler->check ? sampler->check(section, section->length - size) : NULL;
}

static const char *check_sample(struct pmusample_record *record, bool swap,
				struct trace_sections *sections)
{
	struct pmusample_section *section;

	*sections = (struct trace_sections){};
	for (size_t at = sizeof(struct pmusample_sample_record); at < record->length;
	     at += section->length) {
		const struct sampler_row *row;
		const char *problem;

		section = (void *)record + at;
		if (swap)
			swap_fields(section, "11222");
		if (!section->length || section->length % 8 || section->length > record->length - at)
			return "a section has an impossible length";
		row = sampler_row_by_type[section->type];
		if (!row)
			continue;
		problem = check_section(section, swap, row);
		if (problem)
			return problem;
		memcpy((void *)sections + row->member, &section, sizeof(void *));
	}
	return NULL;
}

static const char *check_strings(const void *bytes, size_t at, unsigned int count)
{
	const struct pmusample_record *record = bytes;

	for (; count; count--) {
		if (at >= record->length)
			return "a name is outside its record";
		at += strnlen(bytes + at, record->length - at) + 1;
	}
	return at > record->length ? "a name has no end" : NULL;
}

static const char *check_map(const struct pmusample_map_record *map)
{
	if (map->build_id_size > sizeof(map->build_id))
		return "a build id is too long";
	if (map->start + map->size < map->start)
		return "a map wraps around";
	if (map->path_offset < sizeof(*map))
		return "a path overlaps its map";
	return check_strings(map, map->path_offset, 1);
}

static const char *check_symbol(const struct pmusample_symbol_record *symbol)
{
	if (symbol->name_offset < sizeof(*symbol) || symbol->module_offset < sizeof(*symbol))
		return "a name overlaps its symbol";
	return check_strings(symbol, symbol->name_offset, 1) ?:
	       check_strings(symbol, symbol->module_offset, 1);
}

static const char *check_code(const struct pmusample_code_record *code)
{
	if (code->name_offset < sizeof(*code) || code->file_offset < sizeof(*code))
		return "a name overlaps its code";
	if ((uint64_t)code->lines_offset + code->lines_size > code->record.length)
		return "a table of lines is outside its record";
	return check_strings(code, code->name_offset, 1) ?: check_strings(code, code->file_offset, 1);
}

static const char *check_summary(struct pmusample_summary_record *summary, bool swap)
{
	if (summary->books_offset < sizeof(*summary) || summary->books_offset % 8 ||
	    summary->books_size < sizeof(struct pmusample_books) || summary->books_size % 8 ||
	    summary->books_offset + (uint64_t)summary->books_count * summary->books_size >
	    summary->record.length)
		return "the books do not fit the summary";
	if (swap)
		swap_array((void *)summary + summary->books_offset, summary->books_count,
			   summary->books_size, BOOKS_FIELDS);
	return NULL;
}

static const char *check_rule(struct pmusample_record *record, bool swap)
{
	struct unwind_rule *rule = (void *)(record + 1);
	size_t size = record->length - sizeof(*record);

	if (size < sizeof(*rule))
		return "a record is too short";
	if (swap)
		swap_fields(rule, "44");
	if (rule->count > UNWIND_MAX_OPS || unwind_rule_size(rule) > size)
		return "an unwind rule is too long";
	if (swap)
		swap_array(rule->ops, rule->count, sizeof(rule->ops[0]), "448");
	return NULL;
}

const char *layout_check(struct pmusample_record *record, bool swap,
			 struct trace_sections *sections)
{
	const struct record_layout *layout = find_layout(record->type);

	if (record->length < layout->size)
		return "a record is too short";
	if (swap)
		swap_fields(record + 1, layout->fields);
	switch (record->type) {
	case PMUSAMPLE_RECORD_SAMPLE:
	case PMUSAMPLE_RECORD_WAKING:
		return check_sample(record, swap, sections);
	case PMUSAMPLE_RECORD_MAP:
		return check_map((void *)record);
	case PMUSAMPLE_RECORD_SYMBOL:
		return check_symbol((void *)record);
	case PMUSAMPLE_RECORD_CODE:
		return check_code((void *)record);
	case PMUSAMPLE_RECORD_SUMMARY:
		return check_summary((void *)record, swap);
	case TRAILER_RULE:
		return check_rule(record, swap);
	}
	return check_strings(record, layout->size, layout->strings);
}
