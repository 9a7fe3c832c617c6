/* SPDX-License-Identifier: GPL-2.0-only */
/* The two wire types of Protocol Buffers that a pprof profile needs. */
#ifndef ANALYSIS_OUTPUT_PROTOBUF_H
#define ANALYSIS_OUTPUT_PROTOBUF_H

#include <glib.h>
#include <stdint.h>

/* A bare varint: one element of a packed field. */
static inline void protobuf_varint(GString *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		g_string_append_c(out, value | 0x80);
	g_string_append_c(out, value);
}

static inline void protobuf_number(GString *out, unsigned int field, uint64_t value)
{
	protobuf_varint(out, field << 3);
	protobuf_varint(out, value);
}

static inline void protobuf_bytes(GString *out, unsigned int field, const char *data, size_t size)
{
	protobuf_varint(out, field << 3 | 2);
	protobuf_varint(out, size);
	g_string_append_len(out, data, size);
}

/* Add @inner as a message or a packed field, and free it. */
static inline void protobuf_nest(GString *out, unsigned int field, GString *inner)
{
	protobuf_bytes(out, field, inner->str, inner->len);
	g_string_free(inner, TRUE);
}

#endif
