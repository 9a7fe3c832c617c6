/* SPDX-License-Identifier: GPL-2.0-only */
/* A full screen of text between a heading and a line of help, on ncurses. */
#ifndef ANALYSIS_OUTPUT_SCREEN_H
#define ANALYSIS_OUTPUT_SCREEN_H

#include <stdbool.h>

#define SCREEN_REDRAW	(-1)

/* Returns false if standard input and output are no terminal that can do it. */
bool screen_open(void);
/* Give the terminal back, until the next screen_draw(). */
void screen_leave(void);

void screen_draw(const char *heading, const char *body, const char *help);

/* Never waits. Returns a character, SCREEN_REDRAW after scrolling or resizing, or 0. */
int screen_key(void);

#endif
