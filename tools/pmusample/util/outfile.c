// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/access.h"
#include "util/error.h"
#include "util/outfile.h"

#define RESCUE_FOLDER	"/var/tmp"

static struct {
	int folder;
	char name[NAME_MAX + 1];	/* empty if there is no draft */
} draft;

static void remove_draft(void)
{
	if (draft.name[0])
		unlinkat(draft.folder, draft.name, 0);
	draft.name[0] = '\0';
}

static void remove_draft_and_die(int number)
{
	remove_draft();
	signal(number, SIG_DFL);
	raise(number);
}

static void remove_draft_at_any_end(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ };
	static bool registered;
	struct sigaction action;

	if (registered)
		return;
	registered = !atexit(remove_draft);
	for (unsigned int i = 0; i < ARRAY_SIZE(fatal); i++)
		if (!sigaction(fatal[i], NULL, &action) && action.sa_handler == SIG_DFL)
			signal(fatal[i], remove_draft_and_die);
}

static const char *name_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static int set_path(char path[PATH_MAX], const char *beside, const char *name)
{
	int folder_length = (int)(name_of(beside) - beside);

	if (snprintf(path, PATH_MAX, "%.*s%s", folder_length, beside, name) >= PATH_MAX)
		return access_error(ENAMETOOLONG, "write", name, name);
	return 0;
}

static bool is_at(const struct outfile *file, const char *path)
{
	struct stat ours, theirs;

	return !fstat(file->fd, &ours) && !stat(path, &theirs) && ours.st_dev == theirs.st_dev &&
	       ours.st_ino == theirs.st_ino;
}

bool outfile_is_being_written(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	bool locked;

	if (fd < 0)
		return false;
	locked = flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
	close(fd);
	return locked;
}

/* As renameat(2), but it fails with EEXIST rather than replace a file. */
static int rename_to_free(int folder, const char *from, const char *to)
{
	struct stat status;

	if (!renameat2(folder, from, folder, to, RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL && errno != ENOSYS)
		return -1;
	/* NFS and 9p lack that flag. */
	if (fstatat(folder, to, &status, AT_SYMLINK_NOFOLLOW))
		return renameat(folder, from, folder, to);
	errno = EEXIST;
	return -1;
}

static int create_draft(struct outfile *file, mode_t mode)
{
	const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
	char name[sizeof(draft.name)];
	unsigned long long suffix;

	if (getrandom(&suffix, sizeof(suffix), GRND_NONBLOCK) < 0)
		suffix = getpid();
	snprintf(name, sizeof(name), "%.200s.%010llx", name_of(file->place), suffix & 0xffffffffff);
	remove_draft_at_any_end();
	file->fd = sudo_user_openat(file->folder, name, flags, mode);
	if (file->fd < 0)
		file->fd = openat(file->folder, name, flags, mode);
	if (file->fd < 0)
		return -errno;
	/* Where the file system has no locks, outfile_confirm() is the only safeguard. */
	flock(file->fd, LOCK_EX | LOCK_NB);
	draft.folder = file->folder;
	memcpy(draft.name, name, sizeof(name));
	return 0;
}

static int open_draft(struct outfile *file, mode_t mode)
{
	const char *folder = dirname(strdupa(file->place));
	int err;

	file->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (file->folder < 0)
		return access_error(errno, "write", file->path, folder);
	if (outfile_is_being_written(file->folder, name_of(file->place))) {
		err = error_set(EBUSY, "another run is still writing %s (give -o another name)",
				file->path);
	} else {
		err = create_draft(file, mode);
		err = err ? access_error(-err, "write", file->path, folder) : 0;
	}
	if (err) {
		close(file->folder);
		file->folder = -1;
	}
	return err;
}

static int open_directly(struct outfile *file, int flags)
{
	file->fd = open(file->place, O_WRONLY | O_NOCTTY | O_CLOEXEC | flags);
	return file->fd < 0 ? access_error(errno, "write", file->path, file->path) : 0;
}

static bool names_a_descriptor(const char *path)
{
	return !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ||
	       !strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) ||
	       !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/stderr");
}

/* In a folder like /tmp, anybody could have put this entry there. */
static bool may_be_planted(const struct stat *entry, const char *path)
{
	struct stat folder;

	return entry->st_uid != geteuid() && entry->st_uid != sudo_user() &&
	       (stat(dirname(strdupa(path)), &folder) || folder.st_mode & S_ISVTX);
}

/* If the path is a symbolic link, write its target, unless that could be an attack. */
static int follow_link(struct outfile *file, struct stat *status)
{
	bool planted = may_be_planted(status, file->path);
	char target[PATH_MAX];
	struct stat behind;

	/* A link that leads nowhere is replaced. */
	if (!realpath(file->path, target) || lstat(target, &behind))
		return errno == ENOENT ? 0 : access_error(errno, "write", file->path, file->path);
	if (planted || (sudo_user() && behind.st_uid != sudo_user()))
		return error_set(ELOOP,
				 "cannot write %s: it is %s, which is not followed (give -o another name)",
				 file->path, planted ? "another user's symbolic link" :
						       "a symbolic link to another user's file");
	memcpy(file->place, target, sizeof(target));
	*status = behind;
	return 0;
}

static int init(struct outfile *file, const char *path)
{
	*file = (struct outfile){ .fd = -1, .folder = -1 };
	return set_path(file->path, "", path) ?: set_path(file->place, "", path);
}

int outfile_open(struct outfile *file, const char *path, mode_t mode)
{
	struct stat status;
	int err = init(file, path);

	if (err)
		return err;
	if (names_a_descriptor(path))
		return open_directly(file, O_TRUNC);
	if (lstat(path, &status))
		return errno == ENOENT && *name_of(path) ? open_draft(file, mode) :
							   access_error(errno, "write", path, path);
	err = S_ISLNK(status.st_mode) ? follow_link(file, &status) : 0;
	if (err)
		return err;
	if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
		return open_draft(file, mode);
	return open_directly(file, O_NOFOLLOW);
}

int outfile_open_in_place(struct outfile *file, const char *path)
{
	return init(file, path) ?: open_directly(file, O_TRUNC | O_NOFOLLOW);
}

int outfile_open_fd(struct outfile *file, int fd, const char *name)
{
	*file = (struct outfile){ .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0), .folder = -1 };
	if (file->fd < 0)
		return error_set(errno, "cannot write %s: %m", name);
	return set_path(file->path, "", name);
}

static void take_over_access(const struct outfile *file, const struct stat *earlier)
{
	if (!may_be_planted(earlier, file->place) &&
	    !fchown(file->fd, earlier->st_uid, earlier->st_gid))
		fchmod(file->fd, earlier->st_mode & DEFFILEMODE);
}

/* Returns NULL, or why the draft could not be renamed into place. */
static const char *move_draft(struct outfile *file, enum outfile_earlier earlier)
{
	const char *name = name_of(file->place);
	char old[PATH_MAX + 8];
	struct stat status;

	if (earlier != OUTFILE_LEAVE && !fstatat(file->folder, name, &status, AT_SYMLINK_NOFOLLOW)) {
		bool is_file = S_ISREG(status.st_mode);

		if (is_file && outfile_is_being_written(file->folder, name))
			return "another run is writing it";
		if (is_file && earlier == OUTFILE_REPLACE)
			take_over_access(file, &status);
		if (!is_file || !status.st_size || earlier == OUTFILE_REPLACE)
			return renameat(file->folder, draft.name, file->folder, name) ?
			       strerror(errno) : NULL;
		snprintf(old, sizeof(old), "%s.old", name);
		if (renameat(file->folder, name, file->folder, old) && errno != ENOENT)
			return "the earlier file cannot be renamed to .old";
	}
	if (!rename_to_free(file->folder, draft.name, name))
		return NULL;
	return errno == EEXIST ? "another file has taken that name" : strerror(errno);
}

int outfile_place(struct outfile *file, enum outfile_earlier earlier)
{
	const char *failure;
	int err = 0;

	if (file->folder < 0 || file->placed)
		return 0;
	failure = move_draft(file, earlier);
	if (failure) {
		const char *wanted = strdupa(file->path);

		err = set_path(file->path, file->place, draft.name) ?:
		      error_set(EEXIST, "cannot write %s: %s; the output is in %s", wanted, failure,
				file->path);
	}
	draft.name[0] = '\0';
	file->placed = true;
	return err;
}

/* Copy the file, which has been unlinked, to @path; if that is taken, to a new name beside it. */
static int save_again(struct outfile *file, const char *path)
{
	struct outfile copy;
	off_t position = 0;
	ssize_t done;
	int err = init(&copy, path);

	if (err)
		return err;
	copy.folder = open(dirname(strdupa(path)), O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (copy.folder < 0)
		return -errno;
	err = create_draft(&copy, 0600);
	if (err) {
		close(copy.folder);
		return err;
	}
	while ((done = sendfile(copy.fd, file->fd, &position, 1 << 30)) > 0)
		;
	if (done < 0) {
		err = -errno;
		outfile_close(&copy);
		return err;
	}
	/* If the name is taken, the copy keeps its draft's name, which is good enough. */
	outfile_place(&copy, OUTFILE_LEAVE);
	outfile_close(file);
	*file = copy;
	return 0;
}

int outfile_confirm(struct outfile *file)
{
	char link[32], moved[PATH_MAX], rescue[PATH_MAX];
	const char *was = strdupa(file->path);
	int err;

	if (!file->placed || is_at(file, file->path))
		return 0;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", file->fd);
	if (realpath(link, moved) && is_at(file, moved)) {
		memcpy(file->path, moved, sizeof(moved));
		error_format("%s was moved while it was being written: it is now %s", was, moved);
		return 1;
	}
	err = save_again(file, was);
	if (err && !set_path(rescue, RESCUE_FOLDER "/", name_of(was)))
		err = save_again(file, rescue);
	if (err)
		return error_set(-err, "%s was removed while it was being written, and is lost: %s",
				 was, strerror(-err));
	error_format("%s was removed while it was being written: it is saved again as %s", was,
		     file->path);
	return 1;
}

int outfile_rename(struct outfile *file, const char *path)
{
	const char *was = strdupa(file->path);
	char renamed[PATH_MAX];
	int err = set_path(renamed, was, name_of(path));

	if (err)
		return err;
	if (rename_to_free(AT_FDCWD, was, renamed))
		return error_set(errno, "cannot rename %s to %s: %m", was, renamed);
	memcpy(file->path, renamed, sizeof(renamed));
	return 0;
}

int outfile_close(struct outfile *file)
{
	if (file->folder >= 0 && !file->placed)
		remove_draft();
	if (file->folder >= 0)
		close(file->folder);
	return close(file->fd) ? error_set(errno, "cannot write %s: %m", file->path) : 0;
}
