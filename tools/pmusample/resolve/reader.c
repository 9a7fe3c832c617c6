// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/decoder.h"
#include "resolve/call.h"
#include "resolve/join.h"
#include "resolve/stack.h"
#include "resolve/tracepoint.h"
#include "resolve/trailer.h"
#include "resolve/waker.h"
#include "symbols/cgroup.h"
#include "util/access.h"
#include "util/clock.h"
#include "util/error.h"

/* What belongs to the file that is being read. Its name is NULL if there is none. */
struct file {
	char *name;
	int own_fd;
	struct source source;
	struct decoder decoder;
	struct resolver resolver;
	struct pmusample_header_record header;
	struct trace_span span;
	bool begun, in_trailer, bad_trailer;
	struct wakers wakers;
};

struct trace_reader {
	struct file file;
	struct join *join;	/* NULL unless there are several */
	struct trace_options options;
	bool finished;
	int error;
	char *error_text;
	struct trace_sample sample;
	struct table stacks;
	struct pool pool;
};

static void begin(struct file *file, const struct pmusample_header_record *header)
{
	if (file->begun)
		return;
	file->begun = true;
	file->header = *header;
	symbols_begin(&file->resolver.symbols, &file->header);
}

/*
 * The trailer comes last, so a first pass skims the trace for it. A pipe is copied to a
 * temporary file meanwhile, until a record turns out to be newer than this reader, which
 * means that the pipe is live. Damage is ignored here: the second pass reports it when it
 * gets there.
 */
static int look_ahead(struct file *file)
{
	struct decoder decoder = { &file->source, .skim = true };
	struct symbols *symbols = &file->resolver.symbols;
	const struct trace_books *books = &decoder.books.sum;
	struct trailer_loader loader = { symbols };
	const struct pmusample_record *record;
	uint64_t opened = monotonic_now();
	int result;

	while ((result = decoder_next(&decoder, &record)) > 0) {
		if (record && record->type == PMUSAMPLE_RECORD_HEADER)
			begin(file, (const void *)record);
		else if (record && record->type < PMUSAMPLE_RECORD_USER)
			resolver_look_ahead(&file->resolver, record);
		else if (record && !trailer_load(&loader, record))
			file->bad_trailer = true;
		symbols->live = file->source.kind == SOURCE_PIPE && symbols->setup.same_boot &&
				decoder.latest > opened && !books->complete;
		if (symbols->live || file->bad_trailer)
			break;
	}
	symbols->end_time = books->end;
	file->span = (struct trace_span){ (int64_t)file->header.realtime,
					  trace_time(&decoder.config, books->begin),
					  trace_time(&decoder.config, books->end), !symbols->live };
	trailer_loader_free(&loader);
	decoder_free(&decoder);
	source_rewind(&file->source);
	return result < 0 && result != -EBADMSG ? result : 0;
}

static int check_options(const struct trace_options *options)
{
	struct stat status;

	if (options->kallsyms && access(options->kallsyms, R_OK))
		return errno == EACCES ?
		       access_error(errno, "read", options->kallsyms, options->kallsyms) :
		       error_set(errno, "--kallsyms %s: %m", options->kallsyms);
	if (options->symfs && stat(options->symfs, &status))
		return error_set(errno, "--symfs %s: %m", options->symfs);
	if (options->symfs && !S_ISDIR(status.st_mode))
		return error_set(ENOTDIR, "--symfs %s: it is not a directory", options->symfs);
	return 0;
}

static int file_open_fd(struct file *file, int fd, const char *name, const struct trace_options *options)
{
	int err;

	*file = (struct file){ must(strdup(name)), -1, .decoder.source = &file->source };
	resolver_init(&file->resolver, options);
	err = source_open(&file->source, fd);
	file->resolver.symbols.live = file->source.kind == SOURCE_LIVE;
	if (!err && file->source.kind != SOURCE_LIVE)
		err = look_ahead(file);
	return err ? error_set(-err, "%s: %s", name, error_text()) : 0;
}

static int file_open(struct file *file, const char *path, const struct trace_options *options)
{
	int fd, err;

	if (!strcmp(path, "-")) {
		if (isatty(STDIN_FILENO))
			return error_set(EINVAL, "standard input is a terminal, not a trace");
		return file_open_fd(file, STDIN_FILENO, "standard input", options);
	}
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0 && errno == ENOENT && !strcmp(path, PMUSAMPLE_DEVICE))
		return error_set(ENOENT, "%s: the module is not loaded", path);
	if (fd < 0 && errno == EACCES)
		return access_error(errno, "read", path, path);
	if (fd < 0)
		return error_set(errno, "%s: %m", path);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	err = file_open_fd(file, fd, path, options);
	file->own_fd = fd;
	return err;
}

static void file_close(struct file *file)
{
	if (!file->name)
		return;
	if (file->own_fd >= 0)
		close(file->own_fd);
	wakers_free(&file->wakers);
	resolver_free(&file->resolver);
	decoder_free(&file->decoder);
	source_close(&file->source);
	free(file->name);
	file->name = NULL;
}

static struct trace_reader *reader_new(const struct trace_options *options)
{
	struct trace_reader *reader = must(calloc(1, sizeof(*reader)));

	reader->options = *options;
	reader->sample.frames = must(malloc(STACK_MAX_FRAMES * sizeof(void *)));
	reader->sample.addresses = must(malloc(STACK_MAX_FRAMES * sizeof(uint64_t)));
	return reader;
}

static int hand_out(struct trace_reader *reader, int err, struct trace_reader **result)
{
	if (err)
		trace_reader_close(reader);
	else
		*result = reader;
	return err;
}

int trace_reader_open_fd(struct trace_reader **result, int fd, const char *name,
			 const struct trace_options *options)
{
	struct trace_reader *reader = reader_new(options);

	return hand_out(reader,
			check_options(options) ?: file_open_fd(&reader->file, fd, name, options),
			result);
}

int trace_reader_open(struct trace_reader **result, const char *path, const struct trace_options *options)
{
	struct trace_reader *reader = reader_new(options);

	return hand_out(reader, check_options(options) ?: file_open(&reader->file, path, options), result);
}

int trace_reader_open_files(struct trace_reader **result, char *const *paths, size_t count,
			    const struct trace_options *options)
{
	struct trace_reader *reader = reader_new(options);

	return hand_out(reader,
			check_options(options) ?:
				join_open(&reader->join, paths, count, options->warn),
			result);
}

void trace_reader_narrow(struct trace_reader *reader, int64_t start, int64_t end)
{
	if (reader->join)
		join_narrow(reader->join, start, end);
}

void trace_reader_close(struct trace_reader *reader)
{
	file_close(&reader->file);
	if (reader->join)
		join_free(reader->join);
	table_free(&reader->stacks);
	pool_free(&reader->pool);
	free(reader->sample.frames);
	free(reader->sample.addresses);
	free(reader->error_text);
	free(reader);
}

/* A sample can interrupt a rename, and then holds parts of both names. */
static bool is_torn(const struct thread_state *state, const char comm[PMUSAMPLE_COMM_SIZE])
{
	const struct thread_state *older = (const void *)state->state.older;
	char before[PMUSAMPLE_COMM_SIZE + 1], after[PMUSAMPLE_COMM_SIZE + 1];

	if (!state->comm || !older || !older->comm)
		return false;
	strncpy(before, older->comm, PMUSAMPLE_COMM_SIZE);
	strncpy(after, state->comm, PMUSAMPLE_COMM_SIZE);
	for (size_t i = 0; i < strnlen(comm, PMUSAMPLE_COMM_SIZE); i++)
		if (comm[i] != before[i] && comm[i] != after[i])
			return false;
	return strncmp(comm, before, PMUSAMPLE_COMM_SIZE) != 0;
}

static void name_thread(struct trace_reader *reader)
{
	struct trace_sample *sample = &reader->sample;
	const struct pmusample_thread_section *section = sample->sections.thread;
	struct model *model = &reader->file.resolver.now.model;
	const struct thread_state *state = model_observe(model, &sample->record, section);
	const struct thread_state *first = state;

	sample->thread = &state->thread->public;
	sample->comm = state->comm;
	if (section && section->section.valid & PMUSAMPLE_THREAD_HAS_COMM &&
	    (!state->comm || strncmp(state->comm, section->comm, sizeof(section->comm)) != 0) &&
	    !is_torn(state, section->comm))
		sample->comm = model_intern_comm(model, section->comm);

	if (sample->record.tid != sample->record.pid)
		first = model_find_thread(model, sample->record.pid, model->now);
	sample->process_comm = first == state && sample->record.tid ? sample->comm :
			       first ? first->comm : NULL;
	reader->file.resolver.process = model_find_process(model, sample->record.pid, model->now);
}

static void outlive_file(struct trace_reader *reader)
{
	struct trace_sample *sample = &reader->sample;
	const struct pmusample_task_section *task = sample->sections.task;

	twins_replace(&reader->join->twins, sample,
		      task && task->section.valid & PMUSAMPLE_TASK_HAS_CGROUP ?
			      cgroup_path(&reader->file.resolver.symbols, task->cgroup_id) : NULL);
	reader->join->last_sample = sample->record.record.time;
}

static void take_sample(struct trace_reader *reader, const struct pmusample_record *record)
{
	const struct pmusample_repeat_record *repeat = (const void *)record;
	struct trace_sample *sample = &reader->sample;
	struct decoder *decoder = &reader->file.decoder;

	sample->record = *decoder->sample;
	sample->sections = decoder->sections;
	sample->repeat_of = 0;
	if (record->type == PMUSAMPLE_RECORD_REPEAT) {
		sample->repeat_of = repeat->observed;
		sample->record.record.time = record->time;
		sample->record.cpu = repeat->cpu;
	}
	if (!sample->record.tid)
		sample->record.state = TRACE_STATE_IDLE;
	sample->trigger = &decoder->config.triggers[sample->record.trigger];
	sample->action = &decoder->config.actions[sample->record.action];
	name_thread(reader);
	stack_build(&reader->file.resolver, sample, decoder->swap);
	sample->swapped = decoder->swap;
	call_describe(&reader->file.resolver.symbols, sample);
	tracepoint_describe(&reader->file.resolver.symbols, sample);
	sample->waker = wakers_find(&reader->file.wakers, sample);
	if (reader->join)
		outlive_file(reader);
}

/* False if the record is an event. */
static bool absorb(struct trace_reader *reader, const struct pmusample_record *record)
{
	if (record->type >= PMUSAMPLE_RECORD_USER) {
		reader->file.in_trailer = record->type != TRAILER_END;
	} else if (record->type == PMUSAMPLE_RECORD_WAKING) {
		take_sample(reader, record);
		wakers_keep(&reader->file.wakers, &reader->sample);
	}
	return record->type >= PMUSAMPLE_RECORD_USER || record->type == PMUSAMPLE_RECORD_WAKING;
}

/* Returns @result, or an error of the trailer's. */
static int end_file(struct trace_reader *reader, int result)
{
	const struct file *file = &reader->file;

	if (!result && file->bad_trailer)
		result = error_set(EBADMSG, "the names at its end are damaged");
	if (!result && file->decoder.books.sum.complete && (file->in_trailer || file->decoder.cut))
		warn_format(reader->options.warn, "%s: the names at its end are incomplete", file->name);
	return result ? error_set(-result, "%s: %s", file->name, error_text()) : 0;
}

/* As trace_reader_next(). */
static int next_in_file(struct trace_reader *reader, struct trace_event *event)
{
	const struct pmusample_record *record;
	int result;

	while ((result = decoder_next(&reader->file.decoder, &record)) > 0 && absorb(reader, record))
		;
	if (result == -EAGAIN || result == -EINTR)
		return result;
	if (result <= 0)
		return end_file(reader, result);

	*event = (struct trace_event){ record->type, .record = record };
	if (record->type == PMUSAMPLE_RECORD_SAMPLE || record->type == PMUSAMPLE_RECORD_REPEAT) {
		take_sample(reader, record);
		*event = (struct trace_event){ PMUSAMPLE_RECORD_SAMPLE, .sample = &reader->sample,
					       .record = &reader->sample.record.record };
	} else if (record->type == PMUSAMPLE_RECORD_HEADER) {
		begin(&reader->file, (const void *)record);
	} else {
		resolver_advance(&reader->file.resolver, record);
	}
	event->time = trace_time(trace_reader_config(reader), record->time);
	return 1;
}

/* The last error is the one that is returned. Any before it is a warning. */
static void keep_error(struct trace_reader *reader, int err)
{
	char *text = must(strdup(error_text()));

	if (reader->error)
		warn_format(reader->options.warn, "%s", reader->error_text);
	free(reader->error_text);
	reader->error_text = text;
	reader->error = err;
}

/* A file that is damaged, or gone by now, does not keep the others from being read. */
static int next_in_join(struct trace_reader *reader, struct trace_event *event)
{
	struct file *file = &reader->file;
	struct join *join = reader->join;
	const char *path;
	int result;

	for (;;) {
		if (file->name) {
			do
				result = next_in_file(reader, event);
			while (result > 0 && event->type <= PMUSAMPLE_RECORD_COUNTER &&
			       join->finished.files);
			if (result > 0)
				return result;
			if (!result && !file->decoder.books.sum.complete)
				warn_format(reader->options.warn, "%s is incomplete: it ends before its summary", file->name);
			join_add_books(join, counted_books_sum(&file->decoder.books));
		} else {
			result = join_advance(join, &path, reader->options.warn);
			if (!path)
				return result;
			result = file_open(file, path, &reader->options);
			if (!result)
				continue;
		}
		if (result)
			keep_error(reader, result);
		file_close(file);
	}
}

int trace_reader_next(struct trace_reader *reader, struct trace_event *event)
{
	if (!reader->finished) {
		int result = reader->join ? next_in_join(reader, event) : next_in_file(reader, event);

		if (result > 0 || result == -EAGAIN || result == -EINTR)
			return result;
		reader->finished = true;
		if (result)
			keep_error(reader, result);
	}
	return reader->error ? error_set(-reader->error, "%s", reader->error_text) : 0;
}

const struct trace_config *trace_reader_config(const struct trace_reader *reader)
{
	return reader->join ? &reader->join->config : &reader->file.decoder.config;
}

struct trace_span trace_reader_span(const struct trace_reader *reader)
{
	return reader->join ? reader->join->span : reader->file.span;
}

const struct trace_books *trace_reader_books(struct trace_reader *reader)
{
	const struct trace_books *books = reader->file.name ?
						  counted_books_sum(&reader->file.decoder.books) :
						  NULL;

	return reader->join ? join_books(reader->join, books) : books;
}

double trace_reader_progress(const struct trace_reader *reader)
{
	const struct source *source = &reader->file.source;

	if (reader->join)
		return (double)reader->join->finished.files / (double)reader->join->count;
	if (reader->file.resolver.symbols.live)
		return -1;
	return source->position < source->size ? (double)source->position / (double)source->size : 1;
}

int trace_reader_fd(const struct trace_reader *reader)
{
	return reader->file.name ? reader->file.source.fd : -1;
}

const struct trace_stack *trace_reader_stack_of(struct trace_reader *reader,
						const struct trace_sample *sample)
{
	size_t size = sample->frame_count * sizeof(void *);
	struct trace_stack *stack = table_get(&reader->stacks, sample->frames, size);

	if (stack)
		return stack;
	stack = pool_alloc(&reader->pool, sizeof(*stack) + size);
	stack->id = reader->stacks.count;
	stack->count = sample->frame_count;
	memcpy(stack->frames, sample->frames, size);
	table_add(&reader->stacks, stack->frames, size, stack);
	return stack;
}

const struct trace_frame *trace_reader_resolve(struct trace_reader *reader, uint64_t address)
{
	const struct trace_frame *frame =
		&resolver_find(&reader->file.resolver, address, address >> 63, false)->frame;

	return reader->join ? twin_frame(&reader->join->twins, frame) : frame;
}

const char *trace_reader_cgroup(struct trace_reader *reader, uint64_t id)
{
	return reader->join ? twin_cgroup(&reader->join->twins, id) :
			      cgroup_path(&reader->file.resolver.symbols, id);
}

static void collect_address(void *reader, uint64_t address)
{
	trace_reader_resolve(reader, address);
}

static void collect_cgroup(void *reader, uint64_t id)
{
	trace_reader_cgroup(reader, id);
}

/* Reading a sample looks up its frames. This looks up all else that a verb could print. */
static void collect_sample(struct trace_reader *reader, const struct sampler_row *const *row)
{
	const struct name_collector collector = { reader, collect_address, collect_cgroup };
	const struct trace_sample *sample = &reader->sample;

	if (!(sample->record.record.flags & PMUSAMPLE_SAMPLE_NO_IP))
		trace_reader_resolve(reader, sample->record.ip);
	for (; *row; row++) {
		const void *section = sampler_section(*row, &sample->sections);

		if (section)
			(*row)->sampler->collect(&collector, section);
	}
}

int trace_reader_collect(struct trace_reader *reader, FILE *trailer)
{
	const struct sampler_row *with_names[SAMPLER_ROWS + 1] = {}, **last = with_names;
	struct trace_event event = {};
	int result;

	for_each_sampler(row)
		if (row->sampler->collect)
			*last++ = row;
	reader->file.resolver.symbols.trailer.out = trailer;
	while ((result = trace_reader_next(reader, &event)) > 0)
		if (event.sample)
			collect_sample(reader, with_names);
	trailer_put_end(&reader->file.resolver.symbols.trailer);
	return result;
}

void trace_reader_prune_spool(struct trace_reader *reader)
{
	const struct trace_books *books = trace_reader_books(reader);

	if (books->complete && books->running)
		symbols_prune_spool(&reader->file.resolver.symbols, books->end);
}
