/* SPDX-License-Identifier: GPL-2.0-only */
/* The options that shape a table, which report and diff share. */
#ifndef ANALYSIS_CMD_KEYS_H
#define ANALYSIS_CMD_KEYS_H

#include "analysis/output/report.h"
#include "cmd/cmd.h"

/* Start it as all zero. */
struct table_choice {
	struct column_list columns;
	enum ranking_order order;
	struct report_style style;
	bool limit_given, min_percent_given, json;
};

extern const struct cmd_option table_options[];

/* Returns whether @key was one of those. */
bool table_option(struct table_choice *choice, int key);
/* Add the columns of a key of --sort. An unknown one is a usage error. */
void keys_add(struct column_list *list, const char *word);
/* After the options. @key is the default. */
void table_settle(struct table_choice *choice, const char *key, struct trace_options *options);
/* Exits if the trace lacks a sampler that a column needs. */
void keys_check(const struct profile *profile);

#endif
