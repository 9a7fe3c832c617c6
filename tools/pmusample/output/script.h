/* SPDX-License-Identifier: GPL-2.0-only */
/* Each event as text or as JSON. Documentation/json.md lists the keys. */
#ifndef OUTPUT_SCRIPT_H
#define OUTPUT_SCRIPT_H

#include "resolve/reader.h"
#include "util/fields.h"

struct script {
	struct fields fields;
	struct trace_reader *reader;
	bool lines;
};

/* Any event but the SUMMARY: the summary comes last, even if the stream has none. */
void script_event(struct script *script, const struct trace_event *event);
void script_summary(struct script *script);

void script_frame(struct script *script, const char *key, const struct trace_frame *frame,
		  uint64_t address);

/* Shared by this folder's files. */
void script_call(struct script *script, const struct trace_sample *sample);
/* Both of a sample's walks. It may be NULL. */
void script_stacks(struct script *script, const struct trace_sample *sample);
void script_sample(struct script *script, const struct trace_event *event);
/* Print a time on CLOCK_MONOTONIC, relative to the run's start. */
void script_time(struct script *script, const char *key, uint64_t time);
void script_seconds(FILE *out, int64_t time);

#endif
