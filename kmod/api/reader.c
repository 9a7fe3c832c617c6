// SPDX-License-Identifier: GPL-2.0-only
/* Ties an open device to a session and, from its first read, to a stream. */

#include <linux/random.h>
#include <linux/slab.h>

#include "api/reader.h"

static DEFINE_SPINLOCK(readers_lock);
static LIST_HEAD(readers);

/* A reader of the default session, or an ERR_PTR(). */
struct pms_reader *pms_reader_open(void)
{
	struct pms_reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);

	if (!reader)
		return ERR_PTR(-ENOMEM);
	kref_init(&reader->ref);
	mutex_init(&reader->lock);
	reader->token = get_random_u64() ?: 1;
	/* The default session stays until the module goes. */
	reader->session = pms_session_find(PMUSAMPLE_DEFAULT_SESSION, false);

	spin_lock(&readers_lock);
	list_add(&reader->node, &readers);
	spin_unlock(&readers_lock);
	return reader;
}

static void reader_free(struct kref *ref)
{
	struct pms_reader *reader = container_of(ref, struct pms_reader, ref);

	pms_session_put(reader->session);
	kfree(reader);
}

void pms_reader_put(struct pms_reader *reader)
{
	kref_put(&reader->ref, reader_free);
}

void pms_reader_close(struct pms_reader *reader)
{
	spin_lock(&readers_lock);
	list_del(&reader->node);
	spin_unlock(&readers_lock);

	/* A request that found it before this sees that it is closed. */
	mutex_lock(&reader->lock);
	reader->closed = true;
	if (reader->stream)
		pms_stream_close(reader->stream);
	/* Only now can another stream of the run begin. */
	pms_session_unclaim(reader->session, &reader->claim);
	mutex_unlock(&reader->lock);

	if (reader->owns_session)
		pms_session_delete(reader->session);
	pms_reader_put(reader);
}

/* A reference to the reader that has @token, or NULL. */
struct pms_reader *pms_reader_find(u64 token)
{
	struct pms_reader *reader, *found = NULL;

	spin_lock(&readers_lock);
	list_for_each_entry(reader, &readers, node) {
		if (reader->token == token) {
			kref_get(&reader->ref);
			found = reader;
			break;
		}
	}
	spin_unlock(&readers_lock);
	return found;
}

/* A reference to its session. This does not wait for the reader's lock, which a read may hold. */
struct pms_session *pms_reader_get_session(struct pms_reader *reader)
{
	struct pms_session *session;

	spin_lock(&readers_lock);
	session = pms_session_get(reader->session);
	spin_unlock(&readers_lock);
	return session;
}

/* Point the reader at the session of that name, or with NULL at a new private one. */
int pms_reader_point(struct pms_reader *reader, const char *name)
{
	struct pms_session *session;

	if (reader->begun || reader->owns_session)
		return -EBUSY;
	session = name ? pms_session_find(name, false) : pms_session_create_private();
	if (IS_ERR(session))
		return PTR_ERR(session);

	reader->owns_session = !name;
	spin_lock(&readers_lock);
	swap(reader->session, session);
	spin_unlock(&readers_lock);
	pms_session_put(session);
	return 0;
}

/* As pms_stream_peek(), beginning the reader's stream as soon as there is a run. */
ssize_t pms_reader_peek(struct pms_reader *reader, size_t wanted, bool eager, const void **bytes)
{
	if (reader->closed)
		return -ENOENT;
	if (!reader->stream) {
		struct pms_run *run = pms_session_claim(reader->session, &reader->claim);

		reader->begun |= run != ERR_PTR(-EBUSY);
		if (IS_ERR(run))
			return PTR_ERR(run);
		reader->stream = pms_stream_open(run);
		if (!reader->stream)
			return -ENOMEM;
	}
	return pms_stream_peek(reader->stream, wanted, eager, bytes);
}

bool pms_reader_ready(struct pms_reader *reader)
{
	return reader->stream ? pms_stream_ready(reader->stream) :
				pms_session_claimable(reader->session, &reader->claim);
}
