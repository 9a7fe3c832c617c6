// SPDX-License-Identifier: GPL-2.0-only
/* Samples wait for their tables, so a file that fails gets an empty one. */
#include <errno.h>
#include <link.h>
#include <linux/binfmts.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "record/live/tables.h"
#include "util/file.h"

/* Further files go without a table, so that the queue's memory is bounded. */
#define MAX_QUEUED	8192

/* The vDSO's offer is all zero. */
struct table_request {
	struct table_request *next;
	struct pmusample_offer offer;
};

static bool is_for(const struct table_request *request, const struct pmusample_map_record *map)
{
	const struct pmusample_map_record *own = request ? &request->offer.map : NULL;

	return own && own->inode == map->inode && own->device == map->device && own->mtime == map->mtime &&
	       own->file_size == map->file_size && own->ctime == map->ctime &&
	       own->offset == map->offset && own->size == map->size;
}

/* @fact is a FACT_TABLE, and @interpreter a FACT_INTERPRETER. Either may be NULL. */
static int load(const struct tables *tables, const struct pmusample_map_record *map,
		const struct fact *fact, const struct fact *interpreter)
{
	struct pmusample_table table = {};
	/* A map that was not seen to be of an ELF file may be of one library in an archive. */
	bool whole = !map->size || map->build_id_size || map->record.flags & PMUSAMPLE_MAP_PLAIN_ELF;

	if (fact && fact->size >= sizeof(table))
		memcpy(&table, fact_text(fact), sizeof(table));
	if (fact && fact->size < sizeof(table) + PMUSAMPLE_TABLE_SIZE(table.rule_count, table.row_count))
		return -EINVAL;
	table = (struct pmusample_table){
		map->device, map->inode, map->file_size, map->mtime, map->ctime, whole ? 0 : map->offset,
		whole ? UINT64_MAX : map->offset + map->size,
		fact ? (uintptr_t)(fact_text(fact) + sizeof(table)) : 0, table.rule_count, table.row_count,
		interpreter ? (uintptr_t)fact_text(interpreter) : 0 };
	return ioctl(tables->offers, PMUSAMPLE_IOC_LOAD_TABLE, &table) && errno != EEXIST ? -errno : 0;
}

static const struct fact *find_interpreter(const struct answer *answer)
{
	for_each_fact(fact, answer)
		if (fact->kind == FACT_INTERPRETER && fact->size >= sizeof(struct pmusample_interpreter))
			return fact;
	return NULL;
}

/* It comes with an empty table, for a part of the file that cannot exist. */
void tables_load_interpreter(struct tables *tables, const struct pmusample_map_record *map,
			     const struct answer *answer)
{
	const struct fact *fact = find_interpreter(answer);

	if (fact)
		ioctl(tables->offers, PMUSAMPLE_IOC_LOAD_TABLE,
		      &(struct pmusample_table){ map->device, map->inode, map->file_size,
						 map->mtime, map->ctime, UINT64_MAX - 1, UINT64_MAX,
						 .interpreter = (uintptr_t)fact_text(fact) });
}

void tables_add(struct tables *tables, const struct pmusample_offer *offer)
{
	struct spool *spool = tables->setup->options.spool;
	struct table_request *request;

	for (size_t i = 0; offer && i < COMPILERS; i++)
		if (is_for(tables->compilers[i].request, &offer->map))
			return;
	for (request = tables->first; offer && request; request = request->next)
		if (is_for(request, &offer->map))
			return;
	if (offer && spool->tables_left >= MAX_QUEUED) {
		load(tables, &offer->map, NULL, NULL);
		return;
	}
	request = must(calloc(1, sizeof(*request)));
	if (offer)
		request->offer = *offer;
	*(tables->first ? &tables->last->next : &tables->first) = request;
	tables->last = request;
	spool->tables_left++;
}

/* If the kernel describes the file in another way than stat() does, its table is made again later. */
static bool add_path(struct tables *tables, const char *path)
{
	struct pmusample_offer offer = { .map = { .record.flags = PMUSAMPLE_MAP_PLAIN_ELF, .size = 1 } };
	char real[PATH_MAX];
	struct stat status;

	if (!realpath(path, real) || stat(real, &status) || !S_ISREG(status.st_mode) ||
	    snprintf(offer.path, sizeof(offer.path), "%s", real) >= (int)sizeof(offer.path))
		return false;
	offer.map.device = status.st_dev;
	offer.map.inode = status.st_ino;
	offer.map.file_size = status.st_size;
	offer.map.mtime = status.st_mtim.tv_sec * (int64_t)NSEC_PER_SEC + status.st_mtim.tv_nsec;
	offer.map.ctime = status.st_ctim.tv_sec * (int64_t)NSEC_PER_SEC + status.st_ctim.tv_nsec;
	tables_add(tables, &offer);
	return true;
}

static int add_runtime(struct dl_phdr_info *library, size_t size, void *tables)
{
	if (library->dlpi_addr == getauxval(AT_BASE) || strstr(library->dlpi_name, "/libc.so"))
		add_path(tables, library->dlpi_name);
	return 0;
}

/* Sets @path to where a command is, and queues it. */
static bool add_command(struct tables *tables, const char *command, char path[PATH_MAX])
{
	char *folders = strdupa(getenv("PATH") ?: "");

	if (strchr(command, '/'))
		return snprintf(path, PATH_MAX, "%s", command) < PATH_MAX && add_path(tables, path);
	for (const char *folder; (folder = strsep(&folders, ":"));)
		if (snprintf(path, PATH_MAX, "%s/%s", *folder ? folder : ".", command) < PATH_MAX &&
		    add_path(tables, path))
			return true;
	return false;
}

void tables_foresee(struct tables *tables, const char *command)
{
	char path[PATH_MAX], line[BINPRM_BUF_SIZE], first[BINPRM_BUF_SIZE], second[BINPRM_BUF_SIZE];

	/* An interpreter's frames are found only from when it has been described. */
	if (add_command(tables, command, path) && !file_read_line(line, sizeof(line), "%s", path)) {
		int words = sscanf(line, "#! %255s %255s", first, second);

		if (words > 0)
			add_command(tables,
				    words == 2 && !strcmp(basename(first), "env") ? second : first,
				    path);
	}
	dl_iterate_phdr(add_runtime, tables);
}

static void note_stranger(struct spool *spool, const char *path, const char *what)
{
	size_t used = strlen(spool->strangers);
	char line[sizeof(spool->strangers)];

	if (snprintf(line, sizeof(line), "%s is %s\n", path, what) < (int)(sizeof(line) - used) &&
	    !strstr(spool->strangers, line))
		memcpy(spool->strangers + used, line, strlen(line) + 1);
}

static void finish(struct tables *tables, struct compiler *compiler, int err)
{
	const struct pmusample_map_record *map = &compiler->request->offer.map;
	struct spool *spool = tables->setup->options.spool;
	struct answer answer = {};
	const struct fact *fact, *more;

	if (err)
		worker_stop(&compiler->worker);
	else
		err = worker_receive(&compiler->worker, &answer);
	fact = fact_next(&answer, NULL);
	if (err == -ETIMEDOUT || (fact && fact->kind == FACT_ERROR && fact->number == ETIMEDOUT))
		spool_note_hung(spool, map->device);
	more = fact ? fact_next(&answer, fact) : NULL;
	if (more && more->kind == FACT_WARNING)
		note_stranger(spool, compiler->request->offer.path, fact_text(more));
	err = fact && fact->kind == FACT_TABLE ? load(tables, map, fact, find_interpreter(&answer)) :
						 -ENOENT;
	if (err == -ENOSPC)
		spool->tables_overflowed = true;
	if (err)
		load(tables, map, NULL, NULL);
	free(answer.data);
	free(compiler->request);
	compiler->request = NULL;
	spool->tables_left--;
}

static void begin(struct tables *tables, struct compiler *compiler)
{
	const struct pmusample_offer *offer = &tables->first->offer;
	static struct job job;
	int err;

	compiler->request = tables->first;
	tables->first = tables->first->next;
	job = (struct job){ JOB_TABLE, .identity.kind = TRAILER_VDSO, .holder = offer->local_pid,
			    .hung = spool_is_hung(tables->setup->options.spool, offer->map.device) };
	if (offer->map.size)
		identify_map(&offer->map, &job.identity, &job.build_id);
	job_set_path(&job, offer->path);
	compiler->worker.setup = tables->setup;
	err = worker_send(&compiler->worker, &job);
	if (err)
		finish(tables, compiler, err);
}

bool tables_attend(struct tables *tables, bool wait)
{
	for (struct compiler *compiler = tables->compilers;
	     compiler < tables->compilers + COMPILERS; compiler++) {
		int result = 0;

		if (compiler->request)
			result = wait ? worker_poll(&compiler->worker) :
					poll(&(struct pollfd){ compiler->worker.socket, POLLIN }, 1, 0) > 0;
		if (result)
			finish(tables, compiler, result < 0 ? result : 0);
		if (!compiler->request && tables->first)
			begin(tables, compiler);
	}
	return tables->setup->options.spool->tables_left;
}

void tables_stop(struct tables *tables)
{
	for (size_t i = 0; i < COMPILERS; i++)
		worker_stop(&tables->compilers[i].worker);
}
