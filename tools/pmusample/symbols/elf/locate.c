// SPDX-License-Identifier: GPL-2.0-only
/* Finding a traced file on this machine. Its path is only a hint: its identity must match. */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <glob.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <zlib.h>

#include "symbols/elf/file.h"
#include "util/error.h"
#include "util/io.h"

#define DEBUG_ROOT	"/usr/lib/debug"
#define DELETED		" (deleted)"
#define MAX_HOLDERS	32
#define MAX_DEBUG_SIZE	(16LL << 30)

/* Of several failed tries, the one that comes last here is reported. */
enum outcome { MISSING, FORBIDDEN, IRREGULAR, DIFFERENT, NOT_ELF, FOUND };

struct search {
	const struct image *image;
	struct elf_handle *handle;
	enum outcome best;
};

void elf_handle_detach(struct elf_handle *handle)
{
	if (!handle->file)
		return;
	elf_cntl(handle->elf, ELF_C_FDDONE);
	fclose(handle->file);
	handle->file = NULL;
}

void elf_handle_close(struct elf_handle *handle)
{
	elf_handle_detach(handle);
	elf_end(handle->elf);
	*handle = (struct elf_handle){};
}

static struct build_id make_build_id(const void *bytes, ssize_t size)
{
	struct build_id id = {};

	if (size > 0) {
		id.size = size < TRACE_BUILD_ID_SIZE ? size : TRACE_BUILD_ID_SIZE;
		memcpy(id.bytes, bytes, id.size);
	}
	return id;
}

static bool has_build_id(const struct elf_handle *handle, const struct build_id *id)
{
	return id->size && !memcmp(&handle->build_id, id, sizeof(*id));
}

static bool identify(struct elf_handle *handle)
{
	const void *bytes = NULL;
	ssize_t size;

	if (elf_kind(handle->elf) != ELF_K_ELF)
		return false;
	size = dwelf_elf_gnu_build_id(handle->elf, &bytes);
	handle->build_id = make_build_id(bytes, size);
	return true;
}

/* Read, not mapped: a file that is rewritten meanwhile must not raise SIGBUS. */
static PRINTF_LIKE(2) enum outcome open_elf(struct elf_handle *handle, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;
	int fd, length;

	elf_handle_close(handle);
	va_start(args, format);
	length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (length >= PATH_MAX)
		return MISSING;
	fd = open_regular(path, 0);
	if (fd < 0)
		return errno == EINVAL ? IRREGULAR : errno == EACCES ? FORBIDDEN : MISSING;
	handle->file = must(fdopen(fd, "r"));
	handle->elf = elf_begin(fd, ELF_C_READ, NULL);
	return identify(handle) ? FOUND : NOT_ELF;
}

/* A copy has another inode, and archives keep only whole seconds. */
static bool is_same(const struct search *search, bool copy)
{
	const struct trailer_identity *identity = &search->image->identity;
	struct stat status;

	if (search->image->build_id.size)
		return has_build_id(search->handle, &search->image->build_id);
	if (fstat(fileno(search->handle->file), &status) || (__u64)status.st_size != identity->size ||
	    status.st_mtim.tv_sec != identity->mtime / (int64_t)NSEC_PER_SEC)
		return false;
	if (status.st_mtim.tv_nsec != identity->mtime % (int64_t)NSEC_PER_SEC)
		return copy && !status.st_mtim.tv_nsec;
	return copy || status.st_ino == identity->inode;
}

static bool try(struct search *search, const char *root, const char *path, bool copy)
{
	enum outcome outcome = open_elf(search->handle, "%s%s", root, path);

	if (outcome >= NOT_ELF && !is_same(search, copy))
		outcome = DIFFERENT;
	if (outcome > search->best)
		search->best = outcome;
	return outcome == FOUND;
}

static size_t undeleted_length(const char *path)
{
	size_t length = strlen(path), suffix = strlen(DELETED);

	return length > suffix && !strcmp(path + length - suffix, DELETED) ? length - suffix : length;
}

/*
 * Parse a line of /proc/PID/maps, "START-END r-xp OFFSET DEVICE INODE PATH". The range
 * that is kept spans the inode number; its module is the link in map_files, and its value
 * the PID.
 */
static void note_mapping(struct symbols *symbols, uint64_t pid, const char *line)
{
	char range[40], rights[8], inode[24], link[64];
	uint64_t start, number;
	char *end;
	int path = 0;

	if (sscanf(line, "%39s %7s %*s %*s %23s %n", range, rights, inode, &path) != 3 ||
	    !strchr(rights, 'x') || line[path] != '/')
		return;
	start = strtoull(range, &end, 16);
	number = strtoull(inode, NULL, 10);
	snprintf(link, sizeof(link), "/map_files/%llx-%llx", (__u64)start,
		 strtoull(end + 1, NULL, 16));
	ranges_add(&symbols->mappings, &(struct range){
		number, number + 1, symbols_string(symbols, line + path, strcspn(line + path, "\n")),
		symbols_string(symbols, link, sizeof(link)), pid });
}

static void read_mappings(struct symbols *symbols)
{
	char *line = NULL;
	size_t size = 0;
	glob_t maps;

	ranges_free(&symbols->mappings);
	symbols->mappings_read = true;
	if (glob("/proc/[0-9]*/maps", GLOB_NOSORT, NULL, &maps))
		return;
	for (size_t i = 0; i < maps.gl_pathc; i++) {
		uint64_t pid = strtoull(maps.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		FILE *file = fopen(maps.gl_pathv[i], "re");

		if (!file)
			continue;
		while (getline(&line, &size, file) > 0)
			note_mapping(symbols, pid, line);
		fclose(file);
	}
	free(line);
	globfree(&maps);
}

/*
 * Open it through a process that has it mapped, which works even if it is deleted or in
 * another mount namespace.
 */
static bool try_holders(struct symbols *symbols, struct search *search, const char *path,
			char root[PATH_MAX])
{
	unsigned int tries = 0;
	char process[32];

	if (!symbols->mappings_read || symbols->live)
		read_mappings(symbols);
	/* Match by inode, and then by path: overlayfs can show another inode. */
	for (int by_path = 0; by_path < 2; by_path++) {
		for (size_t i = 0; i < symbols->mappings.count && tries < MAX_HOLDERS; i++) {
			const struct range *mapping = &symbols->mappings.items[i];

			if (by_path ? strcmp(mapping->name, search->image->file.path) != 0 :
				      mapping->start != search->image->identity.inode)
				continue;
			tries++;
			snprintf(process, sizeof(process), "/proc/%llu", (__u64)mapping->value);
			snprintf(root, PATH_MAX, "%s/root", process);
			if (try(search, root, path, false) ||
			    try(search, process, mapping->module, false) ||
			    try(search, process, "/exe", false))
				return true;
		}
	}
	return false;
}

static bool try_symfs(const char *symfs, struct search *search, const char *path)
{
	const char *base = strrchr(path, '/');

	return base && (try(search, symfs, path, true) || try(search, symfs, base, true));
}

/* Every 64-bit process of a boot has the same vDSO, so use our own. */
static int open_vdso(struct symbols *symbols, const struct image *image, struct elf_handle *handle)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT */
	size_t size;

	if (!symbols->same_boot)
		return error_set(ESTALE, "the trace is from another boot");
	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64 || image->identity.kind != TRAILER_VDSO)
		return error_set(ENOENT, "a 32-bit program's is not at hand");
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	handle->elf = elf_memory(pool_copy(&symbols->pool, header, size), size);
	return identify(handle) ? 0 : error_set(ENOEXEC, "%s", elf_errmsg(-1));
}

int elf_locate(struct symbols *symbols, const struct image *image, struct elf_handle *handle,
	       char root[PATH_MAX])
{
	static const char *const reasons[] = {
		[MISSING] = "it is not on this machine (use --symfs)",
		[FORBIDDEN] = "permission to read it is denied",
		[IRREGULAR] = "it is empty or not a regular file",
		[DIFFERENT] = "the file there now is not the one that ran (use --symfs)",
		[NOT_ELF] = "it is not an ELF file",
	};
	const char *path = symbols_string(symbols, image->file.path,
					  undeleted_length(image->file.path));
	const char *symfs = symbols->options.symfs;
	struct search search = { image, handle };

	elf_version(EV_CURRENT);
	*root = 0;
	if (image->identity.kind != TRAILER_ELF)
		return open_vdso(symbols, image, handle);
	if ((symfs && try_symfs(symfs, &search, path)) ||
	    (*path == '/' && try(&search, "", path, false)) ||
	    (symbols->same_boot && try_holders(symbols, &search, path, root)))
		return 0;
	elf_handle_close(handle);
	return error_set(ENOENT, "%s", reasons[search.best]);
}

static bool open_by_build_id(struct elf_handle *handle, const char *root, const struct build_id *id)
{
	struct image named = {};

	image_set_build_id(&named, id);
	return id->size && open_elf(handle, "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root,
				    named.file.build_id, named.file.build_id + 2) == FOUND &&
	       has_build_id(handle, id);
}

static bool has_checksum(FILE *file, uint32_t expected)
{
	unsigned char block[16 << 10];
	unsigned long sum = 0;
	struct stat status;
	size_t size;

	if (fstat(fileno(file), &status) || status.st_size > MAX_DEBUG_SIZE)
		return false;
	while ((size = fread(block, 1, sizeof(block), file)))
		sum = crc32(sum, block, size);
	return sum == expected;
}

static bool open_by_link(struct elf_file *file, const char *root, const char *path)
{
	static const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
	const char *base = strrchr(path, '/');
	GElf_Word checksum;
	const char *name = dwelf_elf_gnu_debuglink(file->main.elf, &checksum);

	for (size_t i = 0; name && base && i < ARRAY_SIZE(places); i++) {
		/* The link may bear the name of the stripped file itself. */
		if ((i || strcmp(name, base + 1) != 0) &&
		    open_elf(&file->debug, "%s%s%.*s/%s%s", root, places[i][0], (int)(base - path),
			     path, places[i][1], name) == FOUND &&
		    (file->main.build_id.size ? has_build_id(&file->debug, &file->main.build_id) :
						has_checksum(file->debug.file, checksum)))
			return true;
	}
	return false;
}

bool elf_locate_debug(const struct symbols *symbols, const struct image *image, const char *root,
		      struct elf_file *file)
{
	const char *const roots[] = { symbols->options.symfs, *root ? root : NULL, "" };

	for (size_t i = 0; i < ARRAY_SIZE(roots); i++)
		if (roots[i] && (open_by_build_id(&file->debug, roots[i], &file->main.build_id) ||
				 open_by_link(file, roots[i], image->file.path)))
			return true;
	elf_handle_close(&file->debug);
	return false;
}

bool elf_locate_shared(const struct symbols *symbols, const char *root, struct elf_file *file)
{
	const char *const roots[] = { symbols->options.symfs, *root ? root : NULL, "" };
	const void *bytes = NULL;
	const char *path = "";
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &path, &bytes);
	struct build_id id = make_build_id(bytes, size);

	for (size_t i = 0; id.size && i < ARRAY_SIZE(roots); i++)
		if (roots[i] && (open_by_build_id(&file->shared, roots[i], &id) ||
				 (open_elf(&file->shared, "%s%s", roots[i], path) == FOUND &&
				  has_build_id(&file->shared, &id))))
			return true;
	elf_handle_close(&file->shared);
	return false;
}
