/* SPDX-License-Identifier: GPL-2.0-only */
/* A dump: a copy of a flight recorder, which a stream reads while the recording goes on. */
#ifndef PMS_DUMP_H
#define PMS_DUMP_H

#include "stream/stream.h"

/**
 * struct pms_dump - one dump
 * @memory: its reader pays for it
 * @merge: of @copies
 * @copies: of the run's lanes, in the order of its merge
 * @books: for each site, its own counts; blank for one that had not begun
 * @reported: for each site, what the stream has reported
 * @running: the run had not stopped
 */
struct pms_dump {
	struct pms_memory memory;
	struct pms_merge merge;
	struct pms_lane *copies;
	struct pmusample_books *books;
	struct pms_reported *reported;
	bool running;
};

int pms_dump_begin(struct pms_stream *stream);
void pms_dump_free(struct pms_dump *dump);

#endif /* PMS_DUMP_H */
