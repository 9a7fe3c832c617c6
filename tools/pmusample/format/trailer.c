// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "format/trailer.h"
#include "util/util.h"

struct part {
	const void *data;
	size_t size;
};

static struct part string(const char *text)
{
	return (struct part){ text ?: "", text ? strnlen(text, TRAILER_MAX_STRING) : 0 };
}

/* Write a record's structure of @size bytes, and then each of @parts with a NUL after it. */
static void put(FILE *out, unsigned int type, struct pmusample_record *record, size_t size,
		const struct part *parts, size_t count)
{
	size_t length = size;

	if (!out)
		return;
	for (size_t i = 0; i < count; i++)
		length += parts[i].size + 1;
	*record = (struct pmusample_record){ (length + 7) & ~7, type, record->flags };
	fwrite(record, 1, size, out);
	for (size_t i = 0; i < count; i++) {
		fwrite(parts[i].data, 1, parts[i].size, out);
		putc(0, out);
	}
	for (; length < record->length; length++)
		putc(0, out);
}

uint32_t trailer_put_file(struct trailer_writer *writer, const struct trailer_identity *identity,
			  const uint8_t *build_id, uint32_t build_id_size, const char *path,
			  const char *problem, unsigned int flags)
{
	struct trailer_file file = { { .flags = flags }, *identity, build_id_size };
	const struct part strings[] = { string(path), string(problem) };

	memcpy(file.build_id, build_id, build_id_size);
	put(writer->out, TRAILER_FILE, &file.record, sizeof(file), strings, ARRAY_SIZE(strings));
	return writer->file_count++;
}

void trailer_put_symbol(struct trailer_writer *writer, uint32_t file, uint64_t start, uint64_t end,
			const char *name, const char *module, unsigned int flags)
{
	struct trailer_symbol entry = { { .flags = flags }, start, end, file };
	const struct part strings[] = { string(name), string(module) };

	put(writer->out, TRAILER_SYMBOL, &entry.record, sizeof(entry), strings, ARRAY_SIZE(strings));
}

void trailer_put_function(struct trailer_writer *writer, struct trailer_function function)
{
	put(writer->out, TRAILER_FUNCTION, &function.record, sizeof(function), NULL, 0);
}

void trailer_put_code(struct trailer_writer *writer, struct trailer_code code, const char *name)
{
	const struct part text = string(name);

	put(writer->out, TRAILER_CODE, &code.record, sizeof(code), &text, 1);
}

void trailer_put_line(struct trailer_writer *writer, uint32_t file, uint64_t position,
		      const char *inlined, const char *source, uint32_t line)
{
	struct trailer_line entry = { {}, position, file, line };
	const struct part strings[] = { string(inlined), string(source) };

	put(writer->out, TRAILER_LINE, &entry.record, sizeof(entry), strings, ARRAY_SIZE(strings));
}

void trailer_put_unwind(struct trailer_writer *writer, uint32_t file, uint64_t position,
			const struct unwind_rule *rule)
{
	struct trailer_unwind entry = { {}, position, file };
	size_t count = writer->rule_numbers.count;
	uint32_t *number = table_obtain(&writer->rule_numbers, &writer->pool, &rule, sizeof(void *),
					sizeof(*number));

	if (writer->rule_numbers.count > count) {
		struct trailer_rule start = {};

		*number = count;
		put(writer->out, TRAILER_RULE, &start.record, sizeof(start),
		    &(struct part){ rule, unwind_rule_size(rule) }, 1);
	}
	entry.rule = *number;
	put(writer->out, TRAILER_UNWIND, &entry.record, sizeof(entry), NULL, 0);
}

void trailer_put_cgroup(struct trailer_writer *writer, uint64_t id, const char *path)
{
	struct trailer_cgroup cgroup = { .id = id };
	const struct part text = string(path);

	put(writer->out, TRAILER_CGROUP, &cgroup.record, sizeof(cgroup), &text, 1);
}

void trailer_put_note(struct trailer_writer *writer, const char *key, const char *text)
{
	const struct part parts[] = { string(key), string(text) };
	struct pmusample_record note = {};

	put(writer->out, TRAILER_NOTE, &note, sizeof(note), parts, sizeof(parts) / sizeof(*parts));
}

void trailer_put_end(struct trailer_writer *writer)
{
	struct pmusample_record end = {};

	put(writer->out, TRAILER_END, &end, sizeof(end), NULL, 0);
}

void trailer_writer_free(struct trailer_writer *writer)
{
	table_free(&writer->rule_numbers);
	pool_free(&writer->pool);
}
