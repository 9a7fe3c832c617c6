// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copies each JIT's map into a journal as it grows. The time between two looks is all the
 * doubt about when a line was written, so a map that has just changed is looked at often.
 * The bytes are only copied here: the parser reads them.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "record/live/service.h"
#include "symbols/worker/child.h"
#include "symbols/worker/journal.h"
#include "util/clock.h"
#include "util/io.h"

#define MAX_JITS	4096
/* One JIT may fill no more than this fraction of the spool. */
#define SHARE		4
/* The time between looks is this fraction of the time since the last change, within bounds. */
#define BACK_OFF	16
#define MIN_INTERVAL	(4 * NSEC_PER_MSEC)
#define MAX_INTERVAL	(100 * NSEC_PER_MSEC)
#define NO_MAP_INTERVAL	NSEC_PER_SEC
/* How long a JIT may take to write its map anew. */
#define REWRITE_TIME	NSEC_PER_SEC

/**
 * struct jit - a process that generates code
 * @identity: of the process, as a trace has it
 * @parent: likewise, of the one whose code it has inherited
 * @exec_count: as in its last offer
 * @journal: its name in the spool
 * @tmp: its /tmp, which stays within reach until the last look; or -1
 * @map_name: in there
 * @seen: the map as it was at the last look
 * @offset: the map has been dealt with up to here
 * @tail: the bytes before that, to tell a map that has grown from one that is written anew
 * @tail_size: of those
 * @looked_at: the time of the last look, or 0
 * @changed_at: of the last look that found something
 * @touched_at: when its journal was last marked as in use
 * @written_at: when its last lines were written, or 0
 * @rewrite_after: the lines of a map that is being written anew are of code from after this time
 * @rewrite_until: the time until which that holds
 * @dump: its jitdump file, or -1
 * @dump_offset: that has been copied up to here
 * @copied: bytes, in all
 * @failed: nothing more is copied
 */
struct jit {
	struct trailer_identity identity, parent;
	uint64_t exec_count;
	struct spool_name journal;
	int tmp;
	char map_name[24];
	struct stat seen;
	off_t offset;
	char tail[256];
	size_t tail_size;
	uint64_t looked_at, changed_at, touched_at, written_at;
	uint64_t rewrite_after, rewrite_until;
	int dump;
	off_t dump_offset;
	uint64_t copied;
	bool failed;
};

/* @events[0] is the socket, and @events[1 + i] the pidfd of @jits[i]. @broken: a write has failed. */
struct follower {
	struct spool *spool;
	bool broken;
	size_t count;
	struct jit jits[MAX_JITS];
	struct pollfd events[1 + MAX_JITS];
	char buffer[1 << 20];
};

static bool append(struct follower *follower, const char *name, const struct iovec *parts, int count)
{
	int fd = openat(follower->spool->folder, name, O_WRONLY | O_CREAT | O_APPEND, 0600);
	ssize_t written = fd < 0 ? -1 : writev(fd, parts, count);

	if (fd >= 0)
		close(fd);
	follower->spool->used += MAX(written, 0);
	while (count--)
		written -= (ssize_t)parts[count].iov_len;
	follower->broken |= written != 0;
	return !written;
}

static void add_entry(struct follower *follower, struct jit *jit, struct journal_entry entry,
		      const void *bytes)
{
	const struct iovec parts[] = { { &entry, sizeof(entry) }, { (void *)bytes, entry.size } };

	jit->failed |= !append(follower, jit->journal.text, parts, ARRAY_SIZE(parts));
}

/* A later line may have replaced any that was copied, so none holds from now on. */
static void give_up(struct follower *follower, struct jit *jit, const char *reason)
{
	error_format("/tmp/%s: %s", jit->map_name, reason);
	add_entry(follower, jit, (struct journal_entry){ JOURNAL_EXEC, .time = jit->looked_at }, NULL);
	add_entry(follower, jit, (struct journal_entry){ JOURNAL_PROBLEM, strlen(error_text()) },
		  error_text());
	jit->failed = true;
}

static bool has_room(struct follower *follower, struct jit *jit, off_t from, off_t to)
{
	if (to > MAX_JIT_FILE)
		give_up(follower, jit, "it is larger than 1 GiB");
	else if ((uint64_t)(to - from) > spool_room(follower->spool) ||
		 jit->copied + (to - from) > (uint64_t)follower->spool->limit / SHARE)
		give_up(follower, jit, "there was no room for a copy (set TMPDIR)");
	return !jit->failed;
}

static size_t read_tail(const struct jit *jit, int fd, char *tail)
{
	size_t size = MIN((size_t)jit->offset, sizeof(jit->tail));

	return pread(fd, tail, size, jit->offset - (off_t)size) == (ssize_t)size ? size : 0;
}

static bool was_rewritten(const struct jit *jit, int fd, const struct stat *status)
{
	char tail[sizeof(jit->tail)];

	return jit->offset && (status->st_ino != jit->seen.st_ino || status->st_size < jit->offset ||
			       read_tail(jit, fd, tail) != jit->tail_size ||
			       memcmp(tail, jit->tail, jit->tail_size) != 0);
}

/* Copy whole lines, and at the @last look also what is left of one. */
static void copy_lines(struct follower *follower, struct jit *jit, int fd, off_t size, bool last,
		       struct journal_entry entry)
{
	while (jit->offset < size && !jit->failed) {
		ssize_t got = pread(fd, follower->buffer,
				    MIN(sizeof(follower->buffer), (size_t)(size - jit->offset)), jit->offset);
		const char *end = got > 0 ? memrchr(follower->buffer, '\n', got) : NULL;

		if (got <= 0 || (!end && !last && got < (ssize_t)sizeof(follower->buffer)))
			break;
		entry.size = end ? end + 1 - follower->buffer : got;
		add_entry(follower, jit, entry, follower->buffer);
		jit->offset += entry.size;
		jit->copied += entry.size;
		jit->written_at = entry.time;
	}
}

static void copy_map(struct follower *follower, struct jit *jit, int fd, const struct stat *status,
		     bool last)
{
	int64_t written = status->st_mtim.tv_sec * (int64_t)NSEC_PER_SEC + status->st_mtim.tv_nsec -
			  realtime_offset();
	uint64_t now = monotonic_now();
	struct journal_entry entry = { JOURNAL_LINES, .after = jit->looked_at, .by = now };

	/* The wall clock may have been set, but the change came after the last look. */
	entry.time = MIN((int64_t)now, MAX(written, (int64_t)(jit->looked_at - FILE_TIME_ERROR)));
	if (!jit->looked_at && written + (int64_t)FILE_TIME_ERROR < jit->identity.mtime) {
		add_entry(follower, jit, (struct journal_entry){ JOURNAL_STALE }, NULL);
		jit->offset = status->st_size;
	} else if (!jit->looked_at) {
		entry.by = MIN(now, entry.time + FILE_TIME_ERROR);
	} else if (was_rewritten(jit, fd, status)) {
		jit->offset = 0;
		jit->rewrite_after = jit->written_at;
		jit->rewrite_until = now + REWRITE_TIME;
	}
	if (now < jit->rewrite_until)
		entry.after = jit->rewrite_after;
	if (has_room(follower, jit, jit->offset, status->st_size))
		copy_lines(follower, jit, fd, status->st_size, last, entry);
	jit->tail_size = read_tail(jit, fd, jit->tail);
}

/* Returns whether it has changed. */
static bool look_at_map(struct follower *follower, struct jit *jit, bool last)
{
	struct stat status;
	int fd;

	if (fstatat(jit->tmp, jit->map_name, &status, AT_SYMLINK_NOFOLLOW))
		return false;
	if (status.st_ino == jit->seen.st_ino && status.st_size == jit->seen.st_size &&
	    !memcmp(&status.st_mtim, &jit->seen.st_mtim, sizeof(status.st_mtim)) &&
	    (!last || jit->offset >= status.st_size))
		return false;
	if (!S_ISREG(status.st_mode)) {
		give_up(follower, jit, "it is not a regular file");
		return false;
	}
	/* open_regular_in() refuses an empty file. If it was truncated, was_rewritten() sees that later. */
	if (!status.st_size) {
		jit->seen = status;
		return true;
	}
	fd = open_regular_in(jit->tmp, jit->map_name);
	if (fd < 0 && errno == EACCES)
		give_up(follower, jit, strerror(errno));
	if (fd < 0)
		return true;
	copy_map(follower, jit, fd, &status, last);
	jit->seen = status;
	close(fd);
	return true;
}

static void look_at_dump(struct follower *follower, struct jit *jit)
{
	char name[sizeof(jit->journal) + sizeof(SPOOL_DUMP)];
	struct iovec part = { follower->buffer };
	struct stat status;

	if (jit->dump < 0 || fstat(jit->dump, &status) || status.st_size <= jit->dump_offset ||
	    !has_room(follower, jit, jit->dump_offset, status.st_size))
		return;
	snprintf(name, sizeof(name), "%s" SPOOL_DUMP, jit->journal.text);
	while (jit->dump_offset < status.st_size && !jit->failed) {
		ssize_t got = pread(jit->dump, follower->buffer, sizeof(follower->buffer), jit->dump_offset);

		if (got <= 0)
			break;
		part.iov_len = got;
		jit->failed = !append(follower, name, &part, 1);
		jit->dump_offset += got;
		jit->copied += got;
	}
}

static void look(struct follower *follower, struct jit *jit, bool last)
{
	uint64_t now = monotonic_now();

	if (!jit->failed && look_at_map(follower, jit, last))
		jit->changed_at = now;
	if (!jit->failed)
		look_at_dump(follower, jit);
	jit->looked_at = now;
	if (now - jit->touched_at >= PMUSAMPLE_OFFER_TIME / 2) {
		spool_touch(follower->spool, &jit->identity, NULL);
		if (jit->parent.inode)
			spool_touch(follower->spool, &jit->parent, NULL);
		jit->touched_at = now;
	}
}

static uint64_t next_look(const struct jit *jit)
{
	uint64_t interval = (jit->looked_at - MIN(jit->changed_at, jit->looked_at)) / BACK_OFF;

	return jit->looked_at +
	       MIN(MAX(interval, MIN_INTERVAL), jit->seen.st_ino ? MAX_INTERVAL : NO_MAP_INTERVAL);
}

static void forget(struct follower *follower, size_t index)
{
	const int fds[] = { follower->jits[index].tmp, follower->jits[index].dump,
			    follower->events[1 + index].fd };

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	follower->count--;
	follower->jits[index] = follower->jits[follower->count];
	follower->events[1 + index] = follower->events[1 + follower->count];
}

static struct jit *find(struct follower *follower, uint32_t pid, uint64_t start_time)
{
	for (struct jit *jit = follower->jits; jit < follower->jits + follower->count; jit++)
		if (jit->identity.inode == pid && jit->identity.mtime == (int64_t)start_time)
			return jit;
	return NULL;
}

static struct trailer_identity identity_of(uint32_t pid, uint64_t start_time)
{
	return (struct trailer_identity){ .inode = pid, .mtime = (int64_t)start_time, .kind = TRAILER_JIT };
}

static void note_parent(struct follower *follower, struct jit *jit, const struct pmusample_offer *offer)
{
	struct spool_name name = spool_journal_name(offer->parent_pid, offer->parent_start_time);
	struct jit *parent = find(follower, offer->parent_pid, offer->parent_start_time);

	jit->parent = identity_of(offer->parent_pid, offer->parent_start_time);
	add_entry(follower, jit, (struct journal_entry){ JOURNAL_PARENT, strlen(name.text),
							 .time = offer->start_time }, name.text);
	if (parent)
		look(follower, parent, false);
}

static void note_followed(struct follower *follower, uint64_t until)
{
	if (!follower->broken)
		follower->spool->followed_until = until;
}

/* NULL if it cannot be followed. Its map is then looked for afterwards. */
static struct jit *add(struct follower *follower, const struct pmusample_offer *offer, int root)
{
	struct jit *jit = &follower->jits[follower->count];
	int pidfd;

	if (follower->count == MAX_JITS || (root < 0 && !offer->parent_pid))
		return NULL;
	if (!follower->count)
		note_followed(follower, monotonic_now());
	*jit = (struct jit){ identity_of(offer->map.pid, offer->start_time),
			     .exec_count = offer->exec_count,
			     .journal = spool_journal_name(offer->map.pid, offer->start_time),
			     .tmp = open_path_in(root, "/tmp", O_DIRECTORY), .dump = -1,
			     .changed_at = monotonic_now() };
	snprintf(jit->map_name, sizeof(jit->map_name), "perf-%u.map", offer->ns_pid);
	append(follower, jit->journal.text, NULL, 0);
	if (offer->parent_pid)
		note_parent(follower, jit, offer);

	pidfd = (int)syscall(SYS_pidfd_open, offer->local_pid, 0);
	if (pidfd < 0 && errno != ESRCH && errno != EINVAL)
		give_up(follower, jit, strerror(errno));
	follower->events[++follower->count] = (struct pollfd){ pidfd, POLLIN };
	return jit;
}

static void open_dump(struct follower *follower, struct jit *jit, const struct pmusample_offer *offer,
		      int root)
{
	char name[sizeof(jit->journal) + sizeof(SPOOL_DUMP)];
	int handle = open_path_in(root, offer->path, 0);
	struct stat status;

	if (handle < 0)
		return;
	/* Unlike a map, it may well be empty so far. */
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) && status.st_ino == offer->map.inode)
		jit->dump = reopen(handle);
	close(handle);
	snprintf(name, sizeof(name), "%s" SPOOL_DUMP, jit->journal.text);
	if (jit->dump < 0)
		return;
	/* It replaces that of any program that the process ran before. */
	if (!unlinkat(follower->spool->folder, name, 0))
		follower->spool->used -= jit->dump_offset;
	jit->dump_offset = 0;
	append(follower, name, NULL, 0);
}

static bool is_same_folder(int left, int right)
{
	struct stat a, b;

	return !fstat(left, &a) && !fstat(right, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* The new program may have another /tmp, as after unshare or chroot. */
static void follow_exec(struct follower *follower, struct jit *jit, const struct pmusample_offer *offer,
			int root)
{
	int tmp = open_path_in(root, "/tmp", O_DIRECTORY);

	jit->exec_count = offer->exec_count;
	jit->changed_at = monotonic_now();
	add_entry(follower, jit, (struct journal_entry){ JOURNAL_EXEC, .time = offer->map.record.time }, NULL);
	if (jit->dump >= 0)
		close(jit->dump);
	jit->dump = -1;
	if (tmp < 0)
		return;
	if (!is_same_folder(tmp, jit->tmp)) {
		jit->seen = (struct stat){};
		jit->offset = 0;
		jit->looked_at = 0;
	}
	if (jit->tmp >= 0)
		close(jit->tmp);
	jit->tmp = tmp;
}

static void take_offer(struct follower *follower, const struct pmusample_offer *offer)
{
	struct jit *jit = find(follower, offer->map.pid, offer->start_time);
	int root = offer->local_pid ? open_root_of(offer->local_pid) : -1;

	jit = jit ?: add(follower, offer, root);
	if (jit && jit->exec_count != offer->exec_count)
		follow_exec(follower, jit, offer, root);
	if (jit && jit->dump < 0 && !(offer->flags & PMUSAMPLE_OFFER_JIT))
		open_dump(follower, jit, offer, root);
	if (root >= 0)
		close(root);
}

/* Look at those that are due, or at @all. Returns when the next is due. */
static uint64_t make_round(struct follower *follower, bool all)
{
	uint64_t now = monotonic_now(), soon = now + MIN_INTERVAL / 2, due = NEVER;

	for (size_t i = follower->count; i--;) {
		struct jit *jit = &follower->jits[i];
		bool ended = follower->events[1 + i].revents || follower->events[1 + i].fd < 0;

		if (all || ended || next_look(jit) <= soon)
			look(follower, jit, ended);
		if (ended)
			forget(follower, i);
		else
			due = MIN(due, next_look(jit));
	}
	note_followed(follower, !follower->count ? NEVER : all ? now : now - MAX_INTERVAL);
	return due;
}

noreturn void follower_run(struct spool *spool, int socket)
{
	static struct follower follower;
	uint64_t due = NEVER;
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	follower.spool = spool;
	follower.events[0] = (struct pollfd){ socket, POLLIN };
	for (;;) {
		struct pmusample_offer offer = {};
		uint64_t now = monotonic_now();

		poll(follower.events, 1 + follower.count,
		     due == NEVER ? -1 : (int)((MAX(due, now) - now) / NSEC_PER_MSEC));
		if (follower.events[0].revents && !child_receive(socket, &offer, sizeof(offer), NULL))
			_exit(EXIT_SUCCESS);
		if (offer.start_time)
			take_offer(&follower, &offer);
		due = make_round(&follower, offer.flags & OFFER_CATCH_UP);
		if (offer.flags & OFFER_CATCH_UP)
			spool->answered = offer.serial;
	}
}
