// SPDX-License-Identifier: GPL-2.0-only
/*
 * libdw opens a unit's .dwo file by itself, and has no hook for that. The parser may have no
 * right to the path, which besides must not lead out of a container. So this file stands
 * in for the C library's open(), and passes those calls to the opener.
 */
#include <dwarf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>

#include "symbols/elf/file.h"
#include "symbols/worker/request.h"

/* The traced file, while libdw is looking for one of its units. */
static const struct elf_file *seeking;

static int open_in_a_root(const char *path)
{
	static const enum request_kind roots[] = { OPEN_IN_SYMFS, OPEN_IN_HOLDER, OPEN_IN_OWN_ROOT };
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(roots) && fd < 0; i++)
		fd = request_open(roots[i], ROLE_DEBUG, path, NULL);
	return fd < 0 ? -1 : fd;
}

/* It may have been installed beside the program. */
static int open_unit(const char *path)
{
	const char *folder_end = strrchr(seeking->path, '/'), *name = strrchr(path, '/');
	int fd = open_in_a_root(path);
	char beside[PATH_MAX];

	if (fd < 0 && folder_end && name &&
	    snprintf(beside, sizeof(beside), "%.*s%s", (int)(folder_end - seeking->path), seeking->path,
		     name) < PATH_MAX)
		fd = open_in_a_root(beside);
	errno = ENOENT;
	return fd;
}

/* This program's own calls go to open64(), and so do not come here. */
int open_for_libraries(const char *path, int flags, ...) __asm__("open");

int open_for_libraries(const char *path, int flags, ...)
{
	mode_t mode = 0;
	va_list args;

	if (seeking)
		return open_unit(path);
	va_start(args, flags);
	if (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE)
		mode = va_arg(args, mode_t);
	va_end(args);
	return openat(AT_FDCWD, path, flags, mode);
}

Dwarf_Die elf_split_unit(const struct elf_file *file, Dwarf_Die *unit)
{
	Dwarf_Die split = {};
	uint8_t type = 0;

	seeking = file;
	dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	seeking = NULL;
	return type == DW_UT_skeleton && split.addr ? split : *unit;
}
