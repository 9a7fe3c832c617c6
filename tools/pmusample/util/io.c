// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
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

int open_scratch_file(void)
{
	const char *folder = getenv("TMPDIR");
	char path[PATH_MAX];
	int fd;

	if (!folder || !*folder)
		folder = access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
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
int open_regular(const char *path, int flags)
{
	int handle = open(path, O_PATH | O_CLOEXEC | flags), fd = -1;
	struct stat status;

	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) && status.st_size)
		fd = reopen(handle);
	else
		errno = EINVAL;
	close(handle);
	return fd;
}
