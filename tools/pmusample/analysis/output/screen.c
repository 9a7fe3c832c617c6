// SPDX-License-Identifier: GPL-2.0-only
#include <curses.h>
#include <glib.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/output/screen.h"

static int first_line;

void screen_leave(void)
{
	if (stdscr && !isendwin())
		endwin();
}

bool screen_open(void)
{
	setlocale(LC_CTYPE, "");
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !newterm(NULL, stdout, stdin))
		return false;
	if (!tigetstr("cup")) {
		endwin();
		return false;
	}
	atexit(screen_leave);
	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	curs_set(0);
	return true;
}

/* Lines are drawn from the top down, and each wipes what ran over from the one above. */
static void draw_line(int y, const char *text, int attribute)
{
	move(y, 0);
	clrtobot();
	addstr(text);
	mvchgat(y, 0, -1, attribute, 0, NULL);
}

void screen_draw(const char *heading, const char *body, const char *help)
{
	g_auto(GStrv) lines = g_strsplit(body, "\n", 0);
	int count = g_strv_length(lines), room = LINES - 2;

	first_line = MAX(MIN(first_line, count - 1 - room), 0);
	draw_line(0, heading, A_REVERSE);
	for (int y = 0; y < room; y++)
		draw_line(1 + y, first_line + y < count ? lines[first_line + y] : "", A_NORMAL);
	draw_line(LINES - 1, help, A_REVERSE);
	refresh();
}

int screen_key(void)
{
	int key = getch();

	switch (key) {
	case ERR:
		return 0;
	case KEY_UP:
	case KEY_DOWN:
		first_line += key == KEY_UP ? -1 : 1;
		return SCREEN_REDRAW;
	case KEY_PPAGE:
	case KEY_NPAGE:
		first_line += key == KEY_PPAGE ? 2 - LINES : LINES - 2;
		return SCREEN_REDRAW;
	case KEY_HOME:
		first_line = 0;
		return SCREEN_REDRAW;
	}
	return key < KEY_MIN ? key : SCREEN_REDRAW;
}
