// SPDX-License-Identifier: GPL-2.0-only
/* Finding a traced file and its debug files. The opener checks their identity, and this their contents. */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <zlib.h>

#include "symbols/elf/file.h"
#include "symbols/worker.h"
#include "symbols/worker/request.h"

#define MAX_DEBUG_SIZE	(16LL << 30)

/* Of several failed tries, the one that comes last here is reported. */
static const struct failure {
	int error;
	const char *text;
} failures[] = {
	{ ENOENT, "it is not on this machine (use --symfs)" },
	{ EACCES, "permission to read it is denied" },
	{ EINVAL, "it is empty or not a regular file" },
	{ ESTALE, "the file there now is not the one that ran (use --symfs)" },
	{ ENOEXEC, "it is not an ELF file" },
	{ ETIMEDOUT, WORKER_HUNG },
};

static bool has_build_id(const struct elf_handle *handle, const struct build_id *id)
{
	return id->size && !memcmp(&handle->build_id, id, sizeof(*id));
}

/* Returns 0 or an errno. If @id is not empty, the file must have it. */
static int try(struct elf_handle *handle, enum request_kind kind, enum file_role role,
	       const char *path, const struct build_id *id, uint64_t offset)
{
	int fd = request_open(kind, role, path, NULL);

	if (fd < 0)
		return -fd;
	if (!elf_handle_open(handle, fd, offset))
		return id->size ? ESTALE : ENOEXEC;
	handle->spooled = kind == OPEN_COPY;
	if (!id->size || has_build_id(handle, id))
		return 0;
	elf_handle_close(handle);
	return ESTALE;
}

/* Every 64-bit process of a boot has the same vDSO, so use our own. */
static int open_vdso(const struct job_setup *setup, const struct job *job, struct elf_handle *handle)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT */
	size_t size;

	if (!setup->same_boot)
		return error_set(ESTALE, "the trace is from another boot");
	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64 || job->identity.kind != TRAILER_VDSO)
		return error_set(ENOENT, "a 32-bit program's is not at hand");
	size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	if (!elf_handle_open_memory(handle, memcpy(must(malloc(size)), header, size), size))
		return error_set(ENOEXEC, "%s", elf_errmsg(-1));
	return 0;
}

static bool applies(const struct job_setup *setup, const struct job *job, enum request_kind kind)
{
	if (kind == OPEN_SYMFS || kind == OPEN_SYMFS_NAME || kind == OPEN_IN_SYMFS)
		return setup->options.symfs;
	if (kind == OPEN_OFFERED)
		return job->kind == JOB_TAKE;
	if (kind == OPEN_COPY)
		return job->kind != JOB_TAKE && setup->options.spool;
	/* What is on this machine anyway is not worth taking. */
	if (kind == OPEN_FETCHED || kind == OPEN_IN_DEBUG_ROOT)
		return job->kind != JOB_TAKE;
	return true;
}

int elf_locate(const struct job_setup *setup, const struct job *job, struct elf_handle *handle)
{
	static const enum request_kind places[] = {
		OPEN_SYMFS, OPEN_SYMFS_NAME, OPEN_COPY, OPEN_OFFERED, OPEN_PATH, OPEN_HELD, OPEN_FETCHED
	};
	const struct failure *worst = failures;

	if (job->identity.kind != TRAILER_ELF)
		return open_vdso(setup, job, handle);
	for (size_t i = 0; i < ARRAY_SIZE(places) && worst->error != ETIMEDOUT; i++) {
		int error = !applies(setup, job, places[i]) ? ENOENT :
			    try(handle, places[i], ROLE_MAIN, NULL, &job->build_id,
				(uint64_t)job->identity.page * TRAILER_PAGE_SIZE);

		if (!error)
			return 0;
		for (const struct failure *other = worst; other < failures + ARRAY_SIZE(failures); other++)
			if (other->error == error)
				worst = other;
	}
	return error_set(worst->error, "%s", worst->text);
}

struct search {
	const struct job_setup *setup;
	const struct job *job;
	struct elf_file *file;
	enum file_role role;
	struct build_id id;	/* or else the file must have @checksum */
	uint32_t checksum;
};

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

static PRINTF_LIKE(3) bool try_path(const struct search *search, enum request_kind kind,
				    const char *format, ...)
{
	struct elf_handle *handle = &search->file->handles[search->role];
	char path[PATH_MAX];
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	if (length >= PATH_MAX || !applies(search->setup, search->job, kind) ||
	    try(handle, kind, search->role, path, &search->id, 0))
		return false;
	if (search->id.size || has_checksum(handle->file, search->checksum))
		return true;
	elf_handle_close(handle);
	return false;
}

static bool try_by_build_id(const struct search *search, enum request_kind root)
{
	struct build_id_text id = format_build_id(&search->id);

	return search->id.size &&
	       try_path(search, root, DEBUG_ROOT "/.build-id/%.2s/%s.debug", id.text, id.text + 2);
}

static bool try_by_link(const struct search *search, enum request_kind root, const char *link)
{
	static const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
	const char *path = search->job->path, *base = strrchr(path, '/');

	if (link && *link == '/' && search->role == ROLE_SHARED)
		return try_path(search, root, "%s", link);
	for (size_t i = 0; link && base && root != OPEN_IN_DEBUG_ROOT && i < ARRAY_SIZE(places); i++)
		/* The link may bear the name of the stripped file itself. */
		if ((i || strcmp(link, base + 1) != 0) &&
		    try_path(search, root, "%s%.*s/%s%s", places[i][0], (int)(base - path), path,
			     places[i][1], link))
			return true;
	return false;
}

static bool find(const struct search *search, const char *link)
{
	static const enum request_kind roots[] = {
		OPEN_IN_SYMFS, OPEN_IN_DEBUG_ROOT, OPEN_IN_HOLDER, OPEN_IN_OWN_ROOT
	};
	int error = !applies(search->setup, search->job, OPEN_COPY) ? ENOENT :
		    try(&search->file->handles[search->role], OPEN_COPY, search->role, NULL, &search->id, 0);
	/* If the file's own root had nothing to copy when it was taken, leave it: it may hang by now. */
	size_t count = search->file->handles[ROLE_MAIN].spooled && error == ENOENT ? 2 : ARRAY_SIZE(roots);

	if (!error)
		return true;
	for (size_t i = 0; i < count; i++)
		if ((roots[i] != OPEN_IN_OWN_ROOT && try_by_build_id(search, roots[i])) ||
		    try_by_link(search, roots[i], link))
			return true;
	if (search->id.size && try_path(search, OPEN_FETCHED, "%s", ""))
		return true;
	search->file->wanted[search->role] = search->id;
	return false;
}

bool elf_locate_debug(const struct job_setup *setup, const struct job *job, struct elf_file *file)
{
	const struct elf_handle *main = &file->handles[ROLE_MAIN];
	struct search search = { setup, job, file, ROLE_DEBUG, main->build_id };
	const char *link = dwelf_elf_gnu_debuglink(main->elf, &search.checksum);

	return (link || search.id.size) && find(&search, link);
}

bool elf_locate_stand_in(const struct job_setup *setup, const struct job *job, struct elf_file *file)
{
	if (!job->has_bias || !job->build_id.size ||
	    !find(&(struct search){ setup, job, file, ROLE_DEBUG, job->build_id }, NULL))
		return false;
	file->handles[ROLE_MAIN] = file->handles[ROLE_DEBUG];
	file->handles[ROLE_DEBUG] = (struct elf_handle){};
	return true;
}

/* The section holds a path, and then a build id. */
bool elf_locate_shared(const struct job_setup *setup, const struct job *job, struct elf_file *file,
		       Elf *linking)
{
	Elf_Data *link = elf_getdata(elf_find_section(linking, SHT_PROGBITS, ".gnu_debugaltlink"), NULL);
	const char *end = link && link->d_buf ? memchr(link->d_buf, 0, link->d_size) : NULL;
	struct search search = { setup, job, file, ROLE_SHARED };

	if (!end)
		return false;
	search.id.size = MIN((const char *)link->d_buf + link->d_size - end - 1, TRACE_BUILD_ID_SIZE);
	memcpy(search.id.bytes, end + 1, search.id.size);
	return search.id.size && find(&search, link->d_buf);
}

struct elf_handle *elf_dwarf_holder(struct elf_file *file, const char *section)
{
	for (size_t role = ROLE_MAIN; role <= ROLE_DEBUG; role++)
		if (elf_find_section(file->handles[role].elf, SHT_PROGBITS, section))
			return &file->handles[role];
	return NULL;
}

bool elf_needs_debug(const struct job_setup *setup, Elf *elf)
{
	return !elf_find_section(elf, SHT_SYMTAB, NULL) ||
	       (setup->options.lines && !elf_find_section(elf, SHT_PROGBITS, ".debug_info"));
}
