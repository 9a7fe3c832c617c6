// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "symbols/elf/file.h"
#include "symbols/worker/child.h"
#include "symbols/worker/journal.h"
#include "symbols/worker/parser.h"
#include "symbols/worker/request.h"
#include "util/io.h"

/* Seconds of CPU time, after which a job ends the parser. DWARF can run to gigabytes. */
#define JOB_TIME	30
#define DWARF_JOB_TIME	300

struct parser {
	const struct job_setup *setup;
	struct table files;	/* by a job's file: a struct elf_file * */
	struct pool pool;
};

static void put_ranges(FILE *out, enum fact_kind kind, const struct ranges *ranges)
{
	for (size_t i = 0; i < ranges->count; i++) {
		const struct range *range = &ranges->items[i];

		fact_put(out, (struct fact){ kind, 0, range->start, range->end, range->value }, NULL, 0,
			 range->name);
	}
}

static void put_file(FILE *out, const struct elf_file *file)
{
	fact_put(out, (struct fact){ FACT_FILE, .number = file->stripped ? TRAILER_FILE_STRIPPED : 0 },
		 &file->handles[ROLE_MAIN].build_id, sizeof(struct build_id), NULL);
	put_ranges(out, FACT_SYMBOL, &file->symbols);
	for (size_t role = 0; role < ROLES; role++)
		if (file->wanted[role].size)
			fact_put(out, (struct fact){ FACT_WANTED, .number = role }, &file->wanted[role],
				 sizeof(struct build_id), NULL);
}

static void put_lines(FILE *out, struct elf_file *file, uint64_t position)
{
	struct source_line levels[MAX_INLINED];

	for (unsigned int i = elf_file_lines(file, position, levels); i--;)
		fact_put_line(out, (struct fact){ FACT_LINE, .number = levels[i].line }, levels[i].name,
			      levels[i].source);
}

static void put_rule(FILE *out, struct elf_file *file, uint64_t position)
{
	union {
		struct unwind_rule rule;
		char room[sizeof(struct unwind_rule) + UNWIND_MAX_OPS * sizeof(struct unwind_op)];
	} made;

	if (elf_file_rule(file, position, &made.rule))
		fact_put(out, (struct fact){ FACT_RULE }, &made, unwind_rule_size(&made.rule), NULL);
}

/* Any job loads its file if need be, since a crash may have ended the parser that had it. */
static int do_elf_job(struct parser *parser, const struct job *job, FILE *out)
{
	struct elf_file **file = table_obtain(&parser->files, &parser->pool, &job->file,
					      sizeof(job->file), sizeof(void *));
	struct ranges bounds = {};
	int err = 0;

	if (!*file || job->kind == JOB_LOAD) {
		elf_file_close(*file);
		*file = NULL;
		err = elf_file_load(parser->setup, job, file);
	}
	if (err && job->build_id.size)
		fact_put(out,
			 (struct fact){ FACT_WANTED,
					.number = job->has_bias ? ROLE_DEBUG : ROLE_MAIN },
			 &job->build_id, sizeof(job->build_id), NULL);
	if (err)
		return err;

	if (job->kind == JOB_LOAD) {
		put_file(out, *file);
	} else if (job->kind == JOB_BOUNDS) {
		elf_file_bounds(*file, &bounds);
		put_ranges(out, FACT_FUNCTION, &bounds);
		ranges_free(&bounds);
	} else if (job->kind == JOB_LINES) {
		put_lines(out, *file, job->position);
	} else if (job->kind == JOB_RULE) {
		put_rule(out, *file, job->position);
	} else if (overloads_include(&(*file)->overloads, &(*file)->symbols, job->position)) {
		fact_put(out, (struct fact){ FACT_YES }, NULL, 0, NULL);
	}
	return 0;
}

static int put_table(const struct parser *parser, const struct job *job, FILE *out)
{
	struct pmusample_interpreter interpreter;
	struct unwind_table table = {};
	struct elf_file *file;
	int err = elf_file_open(parser->setup, job, &file);
	size_t size;
	int found = 0;

	if (!err) {
		elf_file_table(file, job->identity.kind == TRAILER_VDSO, &table);
		found = elf_find_interpreter(&file->handles[ROLE_MAIN], &interpreter, NULL, NULL);
	}
	elf_file_close(file);
	if (err)
		return err;
	size = unwind_table_size(&table);
	fwrite(&(struct fact){ FACT_TABLE, size + 8 - size % 8 }, sizeof(struct fact), 1, out);
	unwind_table_write(&table, out);
	fwrite(&(uint64_t){ 0 }, 8 - size % 8, 1, out);
	unwind_table_free(&table);
	if (found > 0)
		fact_put(out, (struct fact){ FACT_INTERPRETER }, &interpreter, sizeof(interpreter), NULL);
	else if (found)
		fact_put(out, (struct fact){ FACT_WARNING }, NULL, 0, error_text());
	return 0;
}

static int do_job(struct parser *parser, const struct job *job, FILE *out)
{
	const struct itimerval limit = {
		.it_value.tv_sec = parser->setup->options.lines ? DWARF_JOB_TIME : JOB_TIME };

	setitimer(ITIMER_PROF, &limit, NULL);
	if (job->kind == JOB_TAKE)
		return elf_file_take(parser->setup, job, out);
	if (job->kind == JOB_TABLE)
		return put_table(parser, job, out);
	return job->kind == JOB_JIT ? journal_read(out, job) : do_elf_job(parser, job, out);
}

static bool receive_job(int socket, struct job *job)
{
	uint64_t size;

	return recv(socket, &size, sizeof(size), MSG_WAITALL) == sizeof(size) && size <= sizeof(*job) &&
	       recv(socket, job, size, MSG_WAITALL) == (ssize_t)size;
}

noreturn void parser_run(const struct job_setup *setup, int jobs, int opener)
{
	struct parser parser = { setup };
	struct job job;

	child_drop_privilege();
	request_connect(opener);
	while (receive_job(jobs, &job)) {
		struct answer answer;
		FILE *out = must(open_memstream(&answer.data, &answer.size));
		uint64_t size = 0;

		fwrite(&size, sizeof(size), 1, out);
		fact_put_error(out, do_job(&parser, &job, out));
		if (ferror(out) || fclose(out))
			break;
		size = answer.size - sizeof(size);
		memcpy(answer.data, &size, sizeof(size));
		if (write_all(jobs, answer.data, answer.size, NULL))
			break;
		free(answer.data);
	}
	_exit(EXIT_FAILURE);
}
