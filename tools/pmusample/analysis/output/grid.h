/* SPDX-License-Identifier: GPL-2.0-only */
/* Aligned text, which is filled a column at a time. */
#ifndef ANALYSIS_OUTPUT_GRID_H
#define ANALYSIS_OUTPUT_GRID_H

#include "analysis/profile/profile.h"

/* For grid_add_cells(): an empty cell. */
#define GRID_BLANK " "

/* Of GString. The first holds the headings. */
GPtrArray *grid_new(unsigned int rows);
/* Add the texts of the rows to this, and give it to grid_add(). */
GPtrArray *grid_column(const char *heading);
void grid_add(GPtrArray *grid, GPtrArray *texts, bool right);
/* Add one of a profile's columns. @texts has its raw text for each row, or NULL, and is freed. */
void grid_add_cells(GPtrArray *grid, const struct column_list *list, unsigned int place, GPtrArray *texts);
/* In columns of a terminal. */
unsigned int grid_width(const GPtrArray *grid);
/* Append its lines, and free it. */
void grid_finish(GPtrArray *grid, GString *text);

#endif
