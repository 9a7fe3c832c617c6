/* SPDX-License-Identifier: GPL-2.0-only */
/* A tracepoint's fields, by the kernel's own description of them. */
#ifndef RESOLVE_TRACEPOINT_H
#define RESOLVE_TRACEPOINT_H

#include "resolve/reader.h"

#define TRACE_FIELD_NAME_SIZE 64

enum trace_field_kind {
	FIELD_UNSIGNED = 'u', FIELD_SIGNED = 'i', FIELD_POINTER = 'x', FIELD_TEXT = 's',
};

/**
 * struct trace_field - one field of a sample
 * @name: the kernel's
 * @kind: of it, or of each of its elements
 * @is_array: of numbers
 * @data: its bytes, or NULL if the sample has been cut before their end
 * @size: of those
 * @width: of each number
 * @bits: of each number that count; a system call's arguments are wider than their types
 * @swap: they are in the other byte order
 */
struct trace_field {
	char name[TRACE_FIELD_NAME_SIZE];
	enum trace_field_kind kind;
	bool is_array;
	const uint8_t *data;
	unsigned int size, width, bits;
	bool swap;
};

struct symbols;

/* Fill @sample's format. */
void tracepoint_describe(struct symbols *symbols, struct trace_sample *sample);
/* Start with *@cursor at the sample's format. False after the last. */
bool trace_field_next(const struct trace_sample *sample, const char **cursor, struct trace_field *field);
/* A signed one is extended. */
uint64_t trace_field_number(const struct trace_field *field, unsigned int index);

#endif
