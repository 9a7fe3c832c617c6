// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/worker/child.h"
#include "symbols/worker/request.h"

static int opener_socket;

void request_connect(int opener)
{
	opener_socket = opener;
}

static int ask(const struct request *request, int given, struct reply *reply)
{
	int fd;

	if (!child_send(opener_socket, request, sizeof(*request), given) ||
	    !child_receive(opener_socket, reply, sizeof(*reply), &fd))
		_exit(EXIT_FAILURE);
	return fd >= 0 ? fd : -(reply->error ?: EMFILE);
}

int request_open(enum request_kind kind, enum file_role role, const char *path, struct reply *reply)
{
	struct request request = { kind, role };
	struct reply unwanted;
	struct stat status;
	int fd, copy;

	if (snprintf(request.path, sizeof(request.path), "%s", path ?: "") >= PATH_MAX)
		return -ENOENT;
	fd = ask(&request, -1, reply ?: &unwanted);
	/* FUSE can refuse even an open file to any user but the one who mounted it. */
	if (fd < 0 || !fstat(fd, &status))
		return fd;
	request.kind = COPY_TO_MEMORY;
	copy = ask(&request, fd, &unwanted);
	close(fd);
	return copy;
}
