/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeps each WAKING record's stacks until the wait that it has ended is sampled. */
#ifndef RESOLVE_WAKER_H
#define RESOLVE_WAKER_H

#include "resolve/reader.h"
#include "util/table.h"

/* Start it as all zero. */
struct wakers {
	struct table by_woken;
	struct waking *all;
	struct pool pool;
};

/* @waking is the record, read as a sample. */
void wakers_keep(struct wakers *wakers, const struct trace_sample *waking);
/* The one that has ended this wait, or NULL. */
const struct trace_sample *wakers_find(const struct wakers *wakers, const struct trace_sample *wait);
void wakers_free(struct wakers *wakers);

#endif
