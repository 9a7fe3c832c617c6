// SPDX-License-Identifier: GPL-2.0-only
/*
 * stallfs FOLDER FILE [stall]: serve FILE as FOLDER/app, to root alone. With stall, never
 * answer pmusample's attempts to open it.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define FOREVER 1000000

static int device, file;
static bool stalls;

static void answer(const struct fuse_in_header *request, int error, void *data, size_t size)
{
	struct fuse_out_header header = { sizeof(header) + size, -error, request->unique };

	if (writev(device, (struct iovec[]){ { &header, sizeof(header) }, { data, size } }, 2) < 0)
		warn("answer");
}

static bool is_pmusample(unsigned int pid)
{
	char text[64] = "";
	FILE *comm;

	snprintf(text, sizeof(text), "/proc/%u/comm", pid);
	comm = fopen(text, "r");
	if (!comm)
		return false;
	text[fread(text, 1, strlen("pmusample"), comm)] = 0;
	fclose(comm);
	return !strcmp(text, "pmusample");
}

static void serve(const struct fuse_in_header *request)
{
	const struct fuse_read_in *range = (const void *)(request + 1);
	struct fuse_attr attr = { 2, lseek(file, 0, SEEK_END), .mode = S_IFREG | 0755, .nlink = 1 };
	static char data[1 << 20];

	if (request->opcode == FUSE_INIT)
		answer(request, 0, &(struct fuse_init_out){ FUSE_KERNEL_VERSION, 31, .max_write = 4096 },
		       sizeof(struct fuse_init_out));
	else if (request->opcode == FUSE_LOOKUP)
		answer(request, 0, &(struct fuse_entry_out){ 2, 0, FOREVER, FOREVER, .attr = attr },
		       sizeof(struct fuse_entry_out));
	else if (request->opcode == FUSE_GETATTR && request->nodeid == 2)
		answer(request, 0, &(struct fuse_attr_out){ FOREVER, .attr = attr },
		       sizeof(struct fuse_attr_out));
	else if (request->opcode == FUSE_OPEN && !(stalls && is_pmusample(request->pid)))
		answer(request, 0, &(struct fuse_open_out){}, sizeof(struct fuse_open_out));
	else if (request->opcode == FUSE_READ)
		answer(request, 0, data, pread(file, data, range->size, (off_t)range->offset));
	else if (request->opcode != FUSE_OPEN && request->opcode != FUSE_INTERRUPT &&
		 request->opcode != FUSE_FORGET)
		answer(request, ENOSYS, NULL, 0);
}

int main(int argc, char **argv)
{
	static long buffer[(256 << 10) / sizeof(long)];
	char options[64];

	stalls = argc > 3;
	device = open("/dev/fuse", O_RDWR);
	file = argc >= 3 ? open(argv[2], O_RDONLY) : -1;
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
	if (file < 0 || mount("stallfs", argv[1], "fuse", 0, options) || write(1, "\n", 1) != 1)
		err(1, "mount");
	while (read(device, buffer, sizeof(buffer)) > 0)
		serve((const void *)buffer);
	return 0;
}
