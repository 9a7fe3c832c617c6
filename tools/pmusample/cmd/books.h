/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef CMD_BOOKS_H
#define CMD_BOOKS_H

#include "control/session_books.h"

/*
 * Warn of loss, throttling and counters in error in @books. @run gives the names and
 * the rates. Returns whether there was anything to warn of.
 */
bool books_warn(const struct session_books *run, const struct trace_books *books);

#endif
