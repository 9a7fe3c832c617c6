// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "symbols/interpreted.h"
#include "unwind/language.h"

/* One for all records with the same contents. @function is NULL if it is hidden. */
struct code {
	const struct pmusample_code_record *record;
	const struct trace_function *function;
};

static const struct trace_function *function_of(struct symbols *symbols, const struct language *language,
						const char *name, const char *source, uint32_t first_line)
{
	const char *path = symbols_string(symbols, source, MAX_NAME);
	struct trace_file *file = table_obtain(&symbols->sources, &symbols->pool, &path, sizeof(path),
					       sizeof(*file));
	const uint64_t key[] = { (uintptr_t)path, first_line,
				 name ? (uintptr_t)symbols_string(symbols, name, MAX_NAME) : 0 };
	struct trace_function *function = table_obtain(&symbols->functions, &symbols->pool, key,
						       sizeof(key), sizeof(*function));

	if (!file->path)
		symbols_init_file(symbols, file, path, false);
	if (!name)
		file->why_unnamed = "the module no longer had the names of those interpreted functions";
	if (!function->file)
		*function = (struct trace_function){ symbols->function_count++,
						     name ? symbols_string(symbols, name, MAX_NAME) :
							    NULL,
						     file, .language = language };
	return function;
}

static const struct trace_frame *frame_of(struct symbols *symbols, const struct trace_function *function,
					  uint32_t line)
{
	const uint32_t key[] = { function->id, line };
	struct trace_frame *frame = table_obtain(&symbols->source_frames, &symbols->pool, key, sizeof(key),
						 sizeof(*frame));

	if (!frame->function)
		*frame = (struct trace_frame){
			symbols->frame_count++, function,
			.source = function->file->known ? function->file->path : NULL, .line = line
		};
	return frame;
}

void interpreted_add_code(struct symbols *symbols, const struct pmusample_code_record *record)
{
	const size_t head = offsetof(struct pmusample_code_record, language);
	const struct language *language = language_of(record->language);
	const char *name = (const char *)record + record->name_offset;
	const char *source = (const char *)record + record->file_offset;
	size_t size = record->record.length - head;
	struct code *code = table_get(&symbols->codes, (const char *)record + head, size);

	if (!language)
		return;
	if (!code) {
		code = pool_new(&symbols->pool, struct code);
		code->record = pool_copy(&symbols->pool, record, record->record.length);
		if (!language->is_hidden(name, source))
			code->function = function_of(symbols, language, name, source, record->first_line);
		table_add(&symbols->codes, (const char *)code->record + head, size, code);
	}
	*(struct code **)table_obtain(&symbols->code_ids, &symbols->pool, &record->id, sizeof(record->id),
				      sizeof(void *)) = code;
}

const struct trace_frame *interpreted_frame(struct symbols *symbols, const struct language *language,
					    const struct pmusample_interpreted_frame *frame)
{
	struct code *const *code = table_get(&symbols->code_ids, &frame->code, sizeof(frame->code));
	const struct trace_frame **found;
	uint64_t key[2];

	if (!code)
		return interpreted_note(symbols, language, NULL);
	if (!(*code)->function)
		return NULL;
	key[0] = (uintptr_t)*code;
	key[1] = frame->position;
	found = table_obtain(&symbols->source_frames, &symbols->pool, key, sizeof(key), sizeof(void *));
	if (!*found)
		*found = frame_of(symbols, (*code)->function, language->line_at((*code)->record, frame->position));
	return *found;
}

const struct trace_frame *interpreted_note(struct symbols *symbols, const struct language *language,
					   const char *name)
{
	return frame_of(symbols, function_of(symbols, language, name, "", 0), 0);
}
