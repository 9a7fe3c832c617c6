// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "symbols/kallsyms.h"
#include "symbols/load.h"
#include "util/clock.h"

#define MAX_FILE_WARNINGS	8
/* How long a live reader waits for the recorder's service. */
#define LIVE_STEPS		25

static void warn_no_names(struct symbols *symbols, const struct image *image, const char *problem)
{
	warn_fn *warn = symbols->setup.options.warn;

	if (image == symbols->kernel)
		warn_format(warn, "kernel functions have no names: %s", problem);
	else if (symbols->warnings++ < MAX_FILE_WARNINGS)
		warn_format(warn, "no names from %.500s: %s", image->file.path, problem);
	else if (symbols->warnings == MAX_FILE_WARNINGS + 1)
		warn_format(warn, "further files give no names either");
}

static bool *is_hung(struct symbols *symbols, const struct image *image)
{
	return table_obtain(&symbols->hung_devices, &symbols->pool, &image->identity.device,
			    sizeof(image->identity.device), sizeof(bool));
}

static void describe(struct symbols *symbols, const struct image *image, struct job *job)
{
	job_set_path(job, image->identity.kind == TRAILER_JIT ? image->jit.dump_path ?: "" :
								image->file.path);
	job->file = image->file.id;
	job->identity = image->identity;
	job->build_id = image->build_id;
	job->holder = image->holder;
	job->hung = image->identity.kind == TRAILER_ELF &&
		    (*is_hung(symbols, image) ||
		     spool_is_hung(symbols->setup.options.spool, image->identity.device));
	job->has_bias = image->stored_bounds.count;
	job->bias = job->has_bias ?
			    image->stored_bounds.items->value - image->stored_bounds.items->start :
			    0;
	job->jit = image->jit.facts;
	for (size_t role = 0; role < ROLES; role++)
		snprintf(job->fetched[role], PATH_MAX, "%s", image->fetched[role] ?: "");
}

/* Returns the worker's error, or else the answer's. */
static int ask(struct symbols *symbols, struct image *image, enum job_kind kind, uint64_t position,
	       struct answer *answer)
{
	struct job *job = &symbols->job;
	int err;

	*answer = (struct answer){};
	describe(symbols, image, job);
	job->kind = kind;
	job->position = position;
	err = worker_ask(&symbols->worker, job, answer);
	image->holder = job->holder;
	for_each_fact(fact, answer) {
		if (fact->kind == FACT_ERROR)
			err = error_set((int)(fact->number % EUSAGE), "%s", fact_text(fact));
		else if (fact->kind == FACT_WARNING && !image->jit.facts.size)
			warn_format(symbols->setup.options.warn, "%s", fact_text(fact));
	}
	if (err == -ETIMEDOUT && image->identity.kind == TRAILER_ELF) {
		*is_hung(symbols, image) = true;
		spool_note_hung(symbols->setup.options.spool, image->identity.device);
	}
	return err;
}

struct answer image_ask(struct symbols *symbols, struct image *image, enum job_kind kind,
			uint64_t position)
{
	struct answer answer = {};

	image_load(symbols, image);
	if (image->readable && ask(symbols, image, kind, position, &answer)) {
		image->readable = false;
		warn_format(symbols->setup.options.warn, "no more is read from %.500s: %s",
			    image->file.path, error_text());
	}
	return answer;
}

/* Whether debuginfod has any file that the last answer wanted. */
static bool fetch_wanted(struct symbols *symbols, struct image *image)
{
	char path[PATH_MAX];
	struct build_id id;
	bool fetched = false;

	for_each_fact(fact, &image->names) {
		if (fact->kind != FACT_WANTED || fact->number >= ROLES || image->fetched[fact->number] ||
		    !fact_build_id(fact, &id) || image->identity.kind != TRAILER_ELF ||
		    !debuginfod_fetch(fact->number, &id, image->file.path, symbols->setup.options.warn,
				      path))
			continue;
		image->fetched[fact->number] = symbols_string(symbols, path, sizeof(path));
		fetched = true;
	}
	return fetched;
}

static void catch_up(const struct symbols *symbols)
{
	if (symbols->setup.options.spool)
		spool_catch_up(symbols->setup.options.spool, symbols->live ? LIVE_STEPS : UINT_MAX);
}

static int ask_for_symbols(struct symbols *symbols, struct image *image)
{
	free(image->names.data);
	return ask(symbols, image, JOB_LOAD, 0, &image->names);
}

static int load_elf(struct symbols *symbols, struct image *image)
{
	int err = ask_for_symbols(symbols, image);
	char problem[ERROR_TEXT_SIZE];
	struct build_id id;

	/* Its offer may not have been dealt with yet. */
	if (symbols->setup.options.spool && (err == -ENOENT || err == -ESTALE || err == -EACCES)) {
		catch_up(symbols);
		err = ask_for_symbols(symbols, image);
	}
	snprintf(problem, sizeof(problem), "%s", error_text());
	while (!symbols->setup.options.recording && fetch_wanted(symbols, image)) {
		err = ask_for_symbols(symbols, image);
		snprintf(problem, sizeof(problem), "%s", error_text());
	}
	if (err == -ENOENT && spool_overflowed(symbols->setup.options.spool))
		return error_set(ENOENT, "it is gone, and there was no room to keep copies (set TMPDIR)");
	if (err == -ENOENT && symbols->setup.options.recording)
		return error_set(ENOENT, "it was gone before its names were taken (use --symfs)");
	if (err)
		return error_set(-err, "%s", problem);

	image->readable = true;
	for_each_fact(fact, &image->names) {
		if (fact->kind == FACT_SYMBOL)
			ranges_add(&image->symbols,
				   &(struct range){ fact->start, fact->end, fact_text(fact) });
		if (fact->kind == FACT_FILE)
			image->flags = fact->number & TRAILER_FILE_STRIPPED;
		if (fact->kind == FACT_FILE && fact_build_id(fact, &id))
			image_set_build_id(image, &id);
	}
	return 0;
}

#ifdef THIN
#define from_shelf(...)	false
#define to_shelf(...)	((void)0)
#define is_outdated(...) false

void image_note_kernel_change(struct symbols *symbols)
{
}
#else
/* Empty if the image is to have no shelf. */
static struct spool_name shelf_name(const struct symbols *symbols, const struct image *image,
				    const struct ranges *ranges)
{
	const char *suffix = ranges == &image->bounds ? ".bounds" : ".symbols";

	if (!symbols->setup.options.in_series || !symbols->setup.options.spool ||
	    image->identity.kind == TRAILER_JIT)
		return (struct spool_name){};
	return image == symbols->kernel ? shelf_kernel_name() :
					  spool_file_name(&image->identity, &(struct build_id){}, suffix);
}

static bool from_shelf(struct symbols *symbols, struct image *image, struct ranges *ranges)
{
	struct spool_name name = shelf_name(symbols, image, ranges);
	struct shelf_label label;

	if (image == symbols->kernel)
		memcpy(symbols->kernel_shelf, name.text, sizeof(name.text));
	if (!name.text[0] || !shelf_get(symbols->setup.options.spool, name.text, ranges, &label))
		return false;
	if (image->build_id.size &&
	    memcmp(&image->build_id, &label.build_id, sizeof(label.build_id)) != 0) {
		ranges_free(ranges);
		return false;
	}
	image->readable = image != symbols->kernel;
	image->flags = label.flags;
	image_set_build_id(image, &label.build_id);
	return true;
}

/* The kernel's gets the name that from_shelf() has looked for: a module may have been loaded since. */
static void to_shelf(struct symbols *symbols, const struct image *image, struct ranges *ranges)
{
	struct spool_name own = shelf_name(symbols, image, ranges);
	const char *name = image == symbols->kernel ? symbols->kernel_shelf : own.text;

	if (!*name)
		return;
	if (image == symbols->kernel) {
		kallsyms_read_past(symbols, 0);
		symbols->setup.options.spool->kernel_changed = false;
	}
	shelf_put(symbols->setup.options.spool, name, ranges,
		  &(struct shelf_label){ image->build_id, image->flags });
}

void image_note_kernel_change(struct symbols *symbols)
{
	if (symbols->setup.options.spool)
		symbols->setup.options.spool->kernel_changed = true;
}

/* BPF programs and trampolines come and go often. That matters only for a sample in such code. */
static bool is_outdated(struct symbols *symbols, uint64_t address)
{
	const struct range *symbol;

	if (!symbols->kernel->symbols.map || !symbols->setup.options.spool->kernel_changed)
		return false;
	symbol = ranges_find(&symbols->kernel->symbols, address);
	return !symbol || (symbol->module && (!strcmp(symbol->module, "bpf") ||
					      !strncmp(symbol->module, "__builtin__", 11)));
}
#endif

void image_reach_kernel(struct symbols *symbols, uint64_t address)
{
	struct image *kernel = symbols->kernel;

	if (is_outdated(symbols, address)) {
		ranges_free(&kernel->symbols);
		if (!kallsyms_open(symbols))
			to_shelf(symbols, kernel, &kernel->symbols);
	}
	kallsyms_read_past(symbols, address);
}

static int load_symbols(struct symbols *symbols, struct image *image)
{
	int err;

	if (from_shelf(symbols, image, &image->symbols))
		return 0;
	err = image == symbols->kernel ? kallsyms_open(symbols) : load_elf(symbols, image);
	if (!err)
		to_shelf(symbols, image, &image->symbols);
	return err;
}

void image_load_bounds(struct symbols *symbols, struct image *image)
{
	struct answer answer;

	if (image->bounds_read)
		return;
	image->bounds_read = true;
	if (from_shelf(symbols, image, &image->bounds))
		return;
	answer = image_ask(symbols, image, JOB_BOUNDS, 0);
	for_each_fact(fact, &answer)
		if (fact->kind == FACT_FUNCTION)
			ranges_add(&image->bounds,
				   &(struct range){ fact->start, fact->end, .value = fact->number });
	free(answer.data);
	if (image->readable)
		to_shelf(symbols, image, &image->bounds);
}

static void take_code(struct image *image, const struct fact *fact, struct timed_symbol **last)
{
	struct timed_symbol symbol = { fact->start, fact->end, .order = image->jit.next_order };

	if (fact->kind == FACT_CODE_LINE && *last && !(*last)->lines)
		(*last)->lines = fact;
	if (fact->kind != FACT_CODE || fact->size <= sizeof(symbol.times))
		return;
	memcpy(&symbol.times, fact_text(fact), sizeof(symbol.times));
	symbol.name = fact_text(fact) + sizeof(symbol.times);
	*last = timed_add(&image->code, &symbol);
	image->jit.next_order++;
	image->flags |= TRAILER_FILE_LISTS_CODE;
}

static int load_code(struct symbols *symbols, struct image *image)
{
	struct timed_symbol *last = NULL;
	const struct fact *first;
	struct answer answer;
	int err;

	image->jit.read_at = monotonic_now();
	if (symbols->live || !symbols->caught_up) {
		catch_up(symbols);
		symbols->job.stalled_at = spool_stalled_at(symbols->setup.options.spool,
							   image->jit.read_at);
	}
	symbols->caught_up = true;
	err = ask(symbols, image, JOB_JIT, 0, &answer);
	first = fact_next(&answer, NULL);
	if (!first || first->kind != FACT_FILE) {
		free(answer.data);
		return err;
	}
	free(image->names.data);
	timed_free(&image->code);
	image->names = answer;
	image->jit.facts.size = first->end;
	/* The lines that were not read may replace any that were. */
	for_each_fact(fact, &image->names)
		if (err != -E2BIG)
			take_code(image, fact, &last);
	return err;
}

void image_reload_code(struct symbols *symbols, struct image *image, uint64_t time)
{
	if (symbols->live && time >= image->jit.read_at)
		load_code(symbols, image);
}

void image_load(struct symbols *symbols, struct image *image)
{
	int err;

	if (image->loaded)
		return;
	image->loaded = true;
	err = image->identity.kind == TRAILER_JIT ? load_code(symbols, image) :
						    load_symbols(symbols, image);
	if (err && !image->stored)
		image->problem = symbols_string(symbols, error_text(), MAX_NAME);
	else if (!image->symbols.count && !image->code.count && (err || image != symbols->kernel))
		image->problem = image->stored_problem;

	image->number = trailer_put_file(&symbols->trailer, &image->identity, image->build_id.bytes,
					 image->build_id.size,
					 image->file.known ? image->file.path : NULL, image->problem,
					 image->flags);
	/* A thin recorder leaves ELF files to whoever reads its trace. */
	if (image->problem && !(symbols->trailer.out && err == -ENOTSUP))
		warn_no_names(symbols, image, image->problem);
}
