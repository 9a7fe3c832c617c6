/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The live recorder takes what names need from each executable file and each JIT while the
 * program lives, into a spool, and gives the module each file's unwind table. It is a service
 * of several processes, which may block on a file system; whoever drains the stream never does.
 * There is one at a time.
 */
#ifndef RECORD_LIVE_H
#define RECORD_LIVE_H

#include "symbols/options.h"
#include "util/clock.h"

/* How long a start waits for the first files. The long wait is for a run that is useless without them. */
#define LIVE_WAIT	(3 * NSEC_PER_SEC)
#define LIVE_LONG_WAIT	(10 * NSEC_PER_SEC)

/* Each includes those before it. Unwind tables are loaded if the run walks by them. */
enum live_needs { LIVE_TABLES, LIVE_NAMES, LIVE_LINES };

#ifndef THIN

/*
 * Start it for the run of @device's session. It ends at exit if not before. Returns its
 * spool; or NULL after a warning, and then names are looked for only afterwards. @command, if
 * not NULL, is about to be run.
 */
struct spool *live_start(int device, enum live_needs needs, const char *command, warn_fn *warn);
void live_stop(void);
/* For a child: leave it running at exit. */
void live_disown(void);
/* Wait until it has the names and tables of all that is mapped now, but for @limit at most. */
void live_settle(uint64_t limit);
/* Load the unwind tables of all that the run's processes have mapped, and stop again. */
void live_load_tables(int device, warn_fn *warn);

#else /* THIN */

static inline struct spool *live_start(int device, enum live_needs needs, const char *command, warn_fn *warn)
{
	return NULL;
}

static inline void live_stop(void)
{
}

static inline void live_disown(void)
{
}

static inline void live_settle(uint64_t limit)
{
}

static inline void live_load_tables(int device, warn_fn *warn)
{
}

#endif /* THIN */

#endif
