/* SPDX-License-Identifier: GPL-2.0-only */
/* A reader: an open device, which netlink reaches by its token. Context: may sleep. */
#ifndef PMS_READER_H
#define PMS_READER_H

#include "api/session.h"
#include "stream/stream.h"

/**
 * struct pms_reader - one open device
 * @ref: held by its file, and by each request that names it
 * @node: in the list of readers, until its file is closed
 * @token: names it
 * @lock: protects what follows; held across copies to userspace, and writes to a file
 * @session: changes under @lock and the list's lock, so either is enough to read it
 * @owns_session: that is its private one
 * @begun: it has read, and so can no longer be pointed elsewhere
 * @closed: its file is
 * @save_error: a file's error that PMUSAMPLE_IOC_SAVE has yet to return
 * @claim: on @session
 * @stream: once it has a run
 */
struct pms_reader {
	struct kref ref;
	struct list_head node;
	u64 token;
	struct mutex lock; /* see above */
	struct pms_session *session;
	bool owns_session;
	bool begun;
	bool closed;
	int save_error;
	struct pms_claim claim;
	struct pms_stream *stream;
};

struct pms_reader *pms_reader_open(void);
void pms_reader_close(struct pms_reader *reader);
struct pms_reader *pms_reader_find(u64 token);
void pms_reader_put(struct pms_reader *reader);
struct pms_session *pms_reader_get_session(struct pms_reader *reader);

/* Under the reader's lock. */
int pms_reader_point(struct pms_reader *reader, const char *name);
ssize_t pms_reader_peek(struct pms_reader *reader, size_t wanted, bool eager, const void **bytes);
bool pms_reader_ready(struct pms_reader *reader);

#endif /* PMS_READER_H */
