// SPDX-License-Identifier: GPL-2.0-only
/* A file's path is only a hint: what is found there must have the identity that was traced. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/worker/child.h"
#include "symbols/worker/opener.h"
#include "symbols/worker/spool.h"
#include "util/io.h"

#define MAX_MEMORY_COPY	(1LL << 30)

/* A copy has another inode, and archives keep only whole seconds. */
static bool is_same(const struct trailer_identity *identity, const struct stat *status, bool copy)
{
	if ((__u64)status->st_size != identity->size ||
	    status->st_mtim.tv_sec != identity->mtime / (int64_t)NSEC_PER_SEC)
		return false;
	if (status->st_mtim.tv_nsec != identity->mtime % (int64_t)NSEC_PER_SEC)
		return copy && !status->st_mtim.tv_nsec;
	return copy || status->st_ino == identity->inode;
}

int opener_check(const struct job *job, int fd, bool copy)
{
	struct stat status;

	if (fd < 0)
		return -errno;
	if (!fstat(fd, &status) && is_same(&job->identity, &status, copy))
		return fd;
	close(fd);
	return -ESTALE;
}

static int or_errno(int fd)
{
	return fd < 0 ? -errno : fd;
}

static int open_under(const char *folder, const char *path)
{
	char whole[PATH_MAX];

	errno = ENOENT;
	if (!folder || !path || snprintf(whole, sizeof(whole), "%s%s", folder, path) >= PATH_MAX)
		return -1;
	return open_regular(whole, 0);
}

/* The user has chosen these files, so a build id is enough, and one may be less stripped. */
static int open_in_symfs(const struct job_setup *setup, const struct job *job, const char *path)
{
	int fd = open_under(setup->options.symfs, *job->path == '/' ? path : NULL);

	return job->build_id.size ? or_errno(fd) : opener_check(job, fd, true);
}

/* A build id does not cover the symbols, so by itself it does not identify a file. */
static int open_at_path(const struct job_setup *setup, const struct job *job)
{
	if (job->hung)
		return -ETIMEDOUT;
	return opener_check(job, open_under("", *job->path == '/' ? job->path : NULL),
			    job->build_id.size && !setup->same_boot);
}

static int open_in_holder(const struct job *job, const char *path)
{
	int root = job->holder && !job->hung ? open_root_of(job->holder) : -1, fd;

	if (root < 0)
		return -ENOENT;
	fd = or_errno(open_regular_in(root, path));
	close(root);
	return fd;
}

/* Two mounts of one folder can lead to different files, so the mount must be the same too. */
static bool is_in_container(const struct job *job)
{
	int root = job->holder && !job->hung ? open_root_of(job->holder) : -1;
	struct statx ours, theirs;
	bool differs;

	if (root < 0)
		return false;
	differs = statx(root, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &theirs) ||
		  statx(AT_FDCWD, "/", 0, STATX_INO, &ours) || ours.stx_ino != theirs.stx_ino ||
		  ours.stx_mnt_id != theirs.stx_mnt_id;
	close(root);
	return differs;
}

/* A path that comes from a container's file must not be looked up outside the container. */
static int open_in_own_root(const struct job_setup *setup, const struct job *job, const char *path)
{
	int fd = is_in_container(job) ? -1 : open_at_path(setup, job);

	if (fd < 0)
		return -ENOENT;
	close(fd);
	return or_errno(open_regular(path, 0));
}

static int open_in_debug_root(const char *path)
{
	if (strncmp(path, DEBUG_ROOT "/", strlen(DEBUG_ROOT "/")) != 0 || strstr(path, "/../"))
		return -ENOENT;
	return or_errno(open_regular(path, 0));
}

/* The parser chose the path, so it gets nothing but ELF files. */
static int only_elf(int fd)
{
	char magic[SELFMAG];

	if (fd < 0 || (pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG)))
		return fd;
	close(fd);
	return -ENOEXEC;
}

static int copy_to_memory(int from)
{
	struct stat status;
	off_t offset = 0;
	int to;

	if (fstat(from, &status) || status.st_size > MAX_MEMORY_COPY)
		return -EACCES;
	to = memfd_create("copy", MFD_CLOEXEC);
	while (to >= 0 && offset < status.st_size && sendfile(to, from, &offset, status.st_size - offset) > 0)
		;
	if (to < 0 || (offset == status.st_size && !lseek(to, 0, SEEK_SET)))
		return or_errno(to);
	close(to);
	return -EACCES;
}

/* A jitdump file grows, so only its inode identifies it. */
static int open_jit_dump(const struct job_setup *setup, struct job *job)
{
	struct stat status;
	int fd;

	if (!*job->path)
		return -ENOENT;
	fd = open_under(setup->options.symfs, job->path);
	if (fd >= 0 || !setup->same_boot)
		return or_errno(fd);
	job->holder = job->identity.inode;
	fd = open_in_holder(job, job->path);
	if (fd < 0 && !is_in_container(job))
		fd = or_errno(open_regular(job->path, 0));
	if (fd < 0 || (!fstat(fd, &status) && status.st_ino == job->jit.dump_inode))
		return fd;
	close(fd);
	return -ESTALE;
}

static int open_for_jit(const struct job_setup *setup, struct job *job, const struct request *request,
			struct reply *reply)
{
	const struct spool *spool = setup->options.spool;
	int fd;

	if (request->kind == OPEN_JOURNAL)
		return spool ? spool_open_journal(spool, request->path) : -ENOENT;
	if (request->kind == OPEN_JIT_DUMP)
		return open_jit_dump(setup, job);
	fd = jit_find_map(setup, job, &reply->source);
	snprintf(reply->text, sizeof(reply->text), "%.500s", error_text());
	return fd;
}

static int open_for_take(struct spool *spool, const struct job *job, const struct request *request,
			 struct reply *reply)
{
	if (request->kind == CREATE_COPY)
		return spool_create_copy(spool, job, request->role, &reply->room);
	if (request->kind == NOTE_NO_ROOM)
		spool->overflowed = true;
	else
		spool_finish_copies(spool, job, request->kind == KEEP_COPIES);
	return -ENOENT;
}

static int serve(const struct job_setup *setup, struct job *job, int offers, int given,
		 const struct request *request, struct reply *reply)
{
	struct spool *spool = setup->options.spool;

	switch (request->kind) {
	case OPEN_SYMFS:
		return open_in_symfs(setup, job, job->path);
	case OPEN_SYMFS_NAME:
		return open_in_symfs(setup, job, strrchr(job->path, '/'));
	case OPEN_OFFERED:
		return opener_check(job, ioctl(offers, PMUSAMPLE_IOC_OPEN_OFFERED, &job->offer.serial),
				    true);
	case OPEN_PATH:
		return open_at_path(setup, job);
	case OPEN_HELD:
		return setup->same_boot && !job->hung ? holders_open(job) : -ENOENT;
	case OPEN_COPY:
		return spool ? spool_open_copy(spool, job, request->role) : -ENOENT;
	case OPEN_FETCHED:
		return or_errno(open_regular(job->fetched[request->role], 0));
	case OPEN_IN_SYMFS:
		return only_elf(or_errno(open_under(setup->options.symfs, request->path)));
	case OPEN_IN_HOLDER:
		return only_elf(open_in_holder(job, request->path));
	case OPEN_IN_OWN_ROOT:
		return only_elf(open_in_own_root(setup, job, request->path));
	case OPEN_IN_DEBUG_ROOT:
		return only_elf(open_in_debug_root(request->path));
	case COPY_TO_MEMORY:
		return copy_to_memory(given);
	case CREATE_COPY ... NOTE_NO_ROOM:
		return job->kind == JOB_TAKE ? open_for_take(spool, job, request, reply) : -EPERM;
	case OPEN_JOURNAL ... OPEN_JIT_MAP:
		return job->kind == JOB_JIT ? open_for_jit(setup, job, request, reply) : -EPERM;
	}
	return -EPERM;
}

noreturn void opener_run(const struct job_setup *setup, struct job *job, int socket, int offers)
{
	struct request request;
	int given;

	while (child_receive(socket, &request, sizeof(request), &given) && request.role < ROLES) {
		struct reply reply = {};
		int fd;

		request.path[sizeof(request.path) - 1] = 0;
		fd = serve(setup, job, offers, given, &request, &reply);
		reply.error = fd < 0 ? -fd : 0;
		child_send(socket, &reply, sizeof(reply), fd);
		if (fd >= 0)
			close(fd);
		if (given >= 0)
			close(given);
	}
	_exit(EXIT_SUCCESS);
}
