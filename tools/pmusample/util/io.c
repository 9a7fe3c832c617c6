// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/error.h"
#include "util/io.h"

int write_all(int fd, const void *data, size_t size, unsigned long long *written)
{
	while (size) {
		ssize_t done = write(fd, data, size);

		if (done >= 0) {
			data += done;
			size -= done;
			if (written)
				*written += done;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ fd, POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return 0;
}

const char *scratch_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
}

int open_scratch_file(void)
{
	const char *folder = scratch_folder();
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/pmusample.XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return error_set(errno, "cannot make a temporary file in %s: %m (set TMPDIR)", folder);
	unlink(path);
	return fd;
}

int reopen(int fd)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Refusing empty files also refuses those in /proc that block a reader, such as kmsg. */
static int reopen_regular(int handle)
{
	struct stat status;
	int fd = -1;

	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) && status.st_size)
		fd = reopen(handle);
	else
		errno = EINVAL;
	close(handle);
	return fd;
}

int open_regular(const char *path, int flags)
{
	return reopen_regular(open(path, O_PATH | O_CLOEXEC | flags));
}

int open_root_of(unsigned int pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/root", pid);
	return open(path, O_PATH | O_CLOEXEC);
}

int open_path_in(int root, const char *path, int flags)
{
	struct open_how how = { O_PATH | O_CLOEXEC | flags, 0, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int open_regular_in(int root, const char *path)
{
	return reopen_regular(open_path_in(root, path, 0));
}
