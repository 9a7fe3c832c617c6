// SPDX-License-Identifier: GPL-2.0-only
/* A file's mtime says when it was last in use. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "symbols/worker/child.h"
#include "symbols/worker/spool.h"
#include "util/clock.h"
#include "util/io.h"

#define MAX_SIZE	(2LL << 30)
#define STALL_TIME	(2 * NSEC_PER_SEC)
#define HUNG_TIME	(60 * NSEC_PER_SEC)
#define PART		".part"
#define JOURNAL		"jit-"
/* A file that is mapped again is offered again, but no more often than this. */
#define PRUNE_MARGIN	(2 * (uint64_t)PMUSAMPLE_OFFER_TIME)

static const char *const suffixes[ROLES] = { "", ".debug", ".shared" };

static int64_t free_space(const struct spool *spool)
{
	struct statvfs status;

	return fstatvfs(spool->folder, &status) ? 0 : (int64_t)(status.f_bavail * status.f_frsize);
}

struct spool *spool_create(void)
{
	struct spool *spool = mmap(NULL, sizeof(*spool), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must(spool == MAP_FAILED ? NULL : spool);
	snprintf(spool->path, sizeof(spool->path), "%s/pmusample.XXXXXX", scratch_folder());
	spool->folder = mkdtemp(spool->path) ? open(spool->path, O_DIRECTORY | O_CLOEXEC) : -1;
	if (spool->folder < 0) {
		error_format("cannot make a temporary folder in %s: %m (set TMPDIR)", scratch_folder());
		munmap(spool, sizeof(*spool));
		return NULL;
	}
	spool->limit = MIN(MAX_SIZE, free_space(spool) / 4);
	return spool;
}

void spool_free(struct spool *spool)
{
	close(spool->folder);
	munmap(spool, sizeof(*spool));
}

/* It may share a disk with the trace, which matters more. */
uint64_t spool_room(const struct spool *spool)
{
	int64_t half = free_space(spool) / 2, left = spool->limit - spool->used;

	return MAX(0, MIN(left, half));
}

/* How long ago the file was last in use. */
static int64_t age_of(const struct stat *status)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (now.tv_sec - status->st_mtim.tv_sec) * (int64_t)NSEC_PER_SEC + now.tv_nsec -
	       status->st_mtim.tv_nsec;
}

static void remove_older(struct spool *spool, int64_t age, bool parts)
{
	int fd = openat(spool->folder, ".", O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	struct stat status;

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (!fstatat(fd, entry->d_name, &status, 0) && age_of(&status) > age &&
		    (parts || !strstr(entry->d_name, PART)) && !unlinkat(fd, entry->d_name, 0))
			spool->used -= strstr(entry->d_name, JOURNAL) ? status.st_size :
									 status.st_blocks * 512;
	closedir(folder);
}

/* A copy that is stuck stays, so that readers do not try its file themselves. */
void spool_prune(struct spool *spool, uint64_t time)
{
	remove_older(spool, (int64_t)(monotonic_now() - time + PRUNE_MARGIN), false);
}

void spool_remove(struct spool *spool)
{
	remove_older(spool, INT64_MIN, true);
	rmdir(spool->path);
}

uint64_t spool_ring(struct spool *spool)
{
	uint64_t ticket = ++spool->asked;

	return send(spool->doorbell, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1 ? ticket : 0;
}

void spool_catch_up(struct spool *spool, unsigned int steps)
{
	uint64_t ticket = spool_ring(spool), progress = spool->progress;
	unsigned int idle = 0;

	for (steps = MIN(steps, LONG_PATIENCE); spool->answered < ticket && idle < PATIENCE && steps;
	     steps--) {
		child_sleep_a_step();
		idle = spool->progress == progress ? idle + 1 : 0;
		progress = spool->progress;
	}
}

uint64_t spool_stalled_at(const struct spool *spool, uint64_t now)
{
	uint64_t followed = spool ? spool->followed_until : now;

	return followed < now && now - followed > STALL_TIME ? followed : NEVER;
}

bool spool_overflowed(const struct spool *spool)
{
	return spool && spool->overflowed;
}

void spool_note_hung(struct spool *spool, uint64_t device)
{
	if (!spool || spool_is_hung(spool, device))
		return;
	spool->hung[device % ARRAY_SIZE(spool->hung)].device = device;
	spool->hung[device % ARRAY_SIZE(spool->hung)].until = monotonic_now() + HUNG_TIME;
}

bool spool_is_hung(const struct spool *spool, uint64_t device)
{
	return spool && spool->hung[device % ARRAY_SIZE(spool->hung)].device == device &&
	       spool->hung[device % ARRAY_SIZE(spool->hung)].until > monotonic_now();
}

struct spool_name spool_journal_name(uint32_t pid, uint64_t start_time)
{
	struct spool_name name;

	snprintf(name.text, sizeof(name.text), JOURNAL "%u-%llx", pid, (__u64)start_time);
	return name;
}

/* Containers of one image see its files on different devices, so a build id replaces the device. */
struct spool_name spool_file_name(const struct trailer_identity *identity, const struct build_id *build_id,
				  const char *suffix)
{
	struct build_id_text where = format_build_id(build_id);
	struct spool_name name;

	if (!build_id->size)
		snprintf(where.text, sizeof(where.text), "%llx-%x", identity->device, identity->page);
	snprintf(name.text, sizeof(name.text), "%llx-%llx-%llx-%s%s", identity->inode, identity->size,
		 identity->mtime, where.text, suffix);
	return name;
}

#define NAME(job, suffix) (spool_file_name(&(job)->identity, &(job)->build_id, suffix).text)

bool spool_touch(const struct spool *spool, const struct trailer_identity *identity,
		 const struct build_id *build_id)
{
	struct spool_name journal = spool_journal_name(identity->inode, identity->mtime);
	char dump[sizeof(journal) + sizeof(SPOOL_DUMP)];

	if (identity->kind == TRAILER_JIT) {
		snprintf(dump, sizeof(dump), "%s" SPOOL_DUMP, journal.text);
		utimensat(spool->folder, dump, NULL, 0);
		return !utimensat(spool->folder, journal.text, NULL, 0);
	}
	for (size_t role = 0; role < ROLES; role++)
		if (utimensat(spool->folder,
			      spool_file_name(identity, build_id, suffixes[role]).text, NULL, 0))
			if (role == ROLE_MAIN)	/* as in spool_open_copy() */
				return build_id->size && spool_touch(spool, identity, &(struct build_id){});
	return true;
}

bool spool_begin_copies(const struct spool *spool, const struct job *job)
{
	return !mknodat(spool->folder, NAME(job, PART), S_IFREG | 0600, 0);
}

int spool_create_copy(const struct spool *spool, const struct job *job, enum file_role role,
		      uint64_t *room)
{
	int fd = openat(spool->folder, NAME(job, role == ROLE_MAIN ? PART : suffixes[role]),
			O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	*room = spool_room(spool);
	return fd < 0 ? -errno : fd;
}

void spool_finish_copies(struct spool *spool, const struct job *job, bool keep)
{
	struct stat status;

	if (!keep || renameat(spool->folder, NAME(job, PART), spool->folder, NAME(job, ""))) {
		for (size_t role = 0; role < ROLES; role++)
			unlinkat(spool->folder, NAME(job, role == ROLE_MAIN ? PART : suffixes[role]), 0);
		return;
	}
	for (size_t role = 0; role < ROLES; role++)
		if (!fstatat(spool->folder, NAME(job, suffixes[role]), &status, 0))
			spool->used += status.st_blocks * 512;
}

/* One that was last written long ago has been waited for already, and gets only a few steps. */
static int await_copy(const struct spool *spool, const struct job *job)
{
	unsigned int idle = 0;
	blkcnt_t before = -1;
	struct stat status;

	while (!fstatat(spool->folder, NAME(job, PART), &status, 0)) {
		int64_t age = age_of(&status);
		blkcnt_t blocks = status.st_blocks;

		for (size_t role = ROLE_DEBUG; role < ROLES; role++) {
			if (fstatat(spool->folder, NAME(job, suffixes[role]), &status, 0))
				continue;
			age = MIN(age, age_of(&status));
			blocks += status.st_blocks;
		}
		idle = blocks == before ? idle + 1 : 0;
		if (idle > (age > (int64_t)NSEC_PER_MSEC * STEP_MS * PATIENCE ? PATIENCE / 20 : PATIENCE))
			return -ETIMEDOUT;
		before = blocks;
		child_sleep_a_step();
	}
	return 0;
}

int spool_open_copy(const struct spool *spool, const struct job *job, enum file_role role)
{
	int err = role == ROLE_MAIN && !job->hung ? await_copy(spool, job) : 0;
	int fd = openat(spool->folder, NAME(job, suffixes[role]), O_RDONLY | O_CLOEXEC);

	/* The map that was offered may have lacked the build id that a later one had. */
	if (fd < 0 && job->build_id.size)
		fd = openat(spool->folder,
			    spool_file_name(&job->identity, &(struct build_id){}, suffixes[role]).text,
			    O_RDONLY | O_CLOEXEC);
	return fd >= 0 ? fd : err ?: -ENOENT;
}

int spool_open_journal(const struct spool *spool, const char *name)
{
	int fd;

	if (strncmp(name, JOURNAL, strlen(JOURNAL)) != 0 || strchr(name, '/'))
		return -EPERM;
	fd = openat(spool->folder, name, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}
