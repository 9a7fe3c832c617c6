/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The spool: a private temporary folder, in which a recorder keeps what it has taken from
 * files while they could be reached. It holds, each named by its identity:
 *
 * - for each ELF file, and its debug files, a sparse copy of the sections that names need;
 * - for each JIT, a journal of its map with times, and a copy of its jitdump file;
 * - in a rotation, shelves: see shelf.h.
 */
#ifndef SYMBOLS_WORKER_SPOOL_H
#define SYMBOLS_WORKER_SPOOL_H

#include <stdatomic.h>

#include "symbols/job.h"

#define SPOOL_NAME_SIZE	128
#define SPOOL_DUMP	".dump"		/* after a journal's name */

/**
 * struct spool - in memory that all of a recorder's processes share
 * @folder: open
 * @doorbell: a socket; a message on it asks the service to catch up
 * @limit: of @used
 * @used: bytes
 * @asked: counts those requests
 * @answered: the last that the service has caught up with
 * @progress: counts the service's work
 * @followed_until: up to this time, the journals have all that their JITs wrote
 * @overflowed: some file has not been copied, for lack of room
 * @tables_left: how many unwind tables the service has yet to load
 * @tables_overflowed: the module has had no memory for one
 * @kernel_changed: code such as a BPF program has come or gone since the kernel's shelf was made
 * @strangers: each a line, the interpreters that are not understood
 * @hung: by a hash of its number, a device that did not answer, and until when to leave it alone
 * @path: of @folder
 */
struct spool {
	int folder;
	int doorbell;
	int64_t limit;
	_Atomic int64_t used;
	_Atomic uint64_t asked, answered, progress, followed_until;
	atomic_bool overflowed;
	atomic_uint tables_left;
	atomic_bool tables_overflowed, kernel_changed;
	char strangers[4096];
	struct {
		_Atomic uint64_t device, until;
	} hung[61];
	char path[PATH_MAX];
};

struct spool_name {
	char text[SPOOL_NAME_SIZE];
};

/* NULL on failure, with error_text(). */
struct spool *spool_create(void);
/* Remove the folder, and all in it. */
void spool_remove(struct spool *spool);
/* In the process that created it. */
void spool_free(struct spool *spool);

/* Ask the service to deal with all that was mapped so far. @answered reaches the result then. */
uint64_t spool_ring(struct spool *spool);
/* The same, and wait for that, for at most @steps or LONG_PATIENCE. */
void spool_catch_up(struct spool *spool, unsigned int steps);
/* If the journals have fallen far behind @now, the time up to which they hold; or else NEVER. */
uint64_t spool_stalled_at(const struct spool *spool, uint64_t now);
bool spool_overflowed(const struct spool *spool);
/* So that not every file of a rotation waits for the same device. */
void spool_note_hung(struct spool *spool, uint64_t device);
bool spool_is_hung(const struct spool *spool, uint64_t device);
/* Mark what it has of this file or JIT as in use. False if it has nothing. */
bool spool_touch(const struct spool *spool, const struct trailer_identity *identity,
		 const struct build_id *build_id);
/* Remove what has not been in use since @time, on the stream's clock. */
void spool_prune(struct spool *spool, uint64_t time);
/* How many more bytes it may hold. */
uint64_t spool_room(const struct spool *spool);

/* Each int from here on is a descriptor or a negative errno. */

/* Call spool_begin_copies() before the file is touched: a reader then knows to wait for it. */
bool spool_begin_copies(const struct spool *spool, const struct job *job);
int spool_create_copy(const struct spool *spool, const struct job *job, enum file_role role,
		      uint64_t *room);
void spool_finish_copies(struct spool *spool, const struct job *job, bool keep);
/* -ETIMEDOUT if the copy was begun, and makes no progress. */
int spool_open_copy(const struct spool *spool, const struct job *job, enum file_role role);

struct spool_name spool_file_name(const struct trailer_identity *identity, const struct build_id *build_id,
				  const char *suffix);
struct spool_name spool_journal_name(uint32_t pid, uint64_t start_time);
int spool_open_journal(const struct spool *spool, const char *name);

#endif
