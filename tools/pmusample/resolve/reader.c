// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/decoder.h"
#include "resolve/call.h"
#include "resolve/stack.h"
#include "resolve/tracepoint.h"
#include "resolve/trailer.h"
#include "resolve/waker.h"
#include "symbols/cgroup.h"
#include "util/access.h"
#include "util/clock.h"
#include "util/error.h"

struct trace_reader {
	char *name;
	int own_fd;
	struct source source;
	struct decoder decoder;
	struct resolver resolver;
	struct pmusample_header_record header;
	bool begun, in_trailer, finished;
	int error;
	char *error_text;
	struct trace_sample sample;
	struct wakers wakers;
	struct table stacks;
};

static void begin(struct trace_reader *reader, const struct pmusample_header_record *header)
{
	if (reader->begun)
		return;
	reader->begun = true;
	reader->header = *header;
	symbols_begin(&reader->resolver.symbols, &reader->header);
}

/*
 * The trailer comes last, so a first pass skims the trace for it. A pipe is copied to a
 * temporary file meanwhile, until a record turns out to be newer than this reader, which
 * means that the pipe is live. Damage is ignored here: the second pass reports it when it
 * gets there.
 */
static int look_ahead(struct trace_reader *reader)
{
	struct decoder decoder = { &reader->source, .skim = true };
	struct symbols *symbols = &reader->resolver.symbols;
	struct trailer_loader loader = { symbols };
	const struct pmusample_record *record;
	uint64_t opened = monotonic_now();
	int result;

	while ((result = decoder_next(&decoder, &record)) > 0) {
		if (record && record->type == PMUSAMPLE_RECORD_HEADER)
			begin(reader, (const void *)record);
		else if (record && record->type < PMUSAMPLE_RECORD_USER)
			resolver_look_ahead(&reader->resolver, record);
		else if (record && !trailer_load(&loader, record))
			reader->error = -EBADMSG;
		symbols->live = reader->source.kind == SOURCE_PIPE && symbols->setup.same_boot &&
				decoder.latest > opened && !decoder.books.sum.complete;
		if (symbols->live || reader->error)
			break;
	}
	symbols->end_time = decoder.books.sum.end;
	trailer_loader_free(&loader);
	decoder_free(&decoder);
	source_rewind(&reader->source);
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

int trace_reader_open_fd(struct trace_reader **result, int fd, const char *name,
			 const struct trace_options *options)
{
	struct trace_reader *reader;
	int err = check_options(options);

	if (err)
		return err;
	reader = must(calloc(1, sizeof(*reader)));
	reader->name = must(strdup(name));
	reader->own_fd = -1;
	reader->decoder.source = &reader->source;
	reader->sample.frames = must(malloc(STACK_MAX_FRAMES * sizeof(void *)));
	reader->sample.addresses = must(malloc(STACK_MAX_FRAMES * sizeof(uint64_t)));
	resolver_init(&reader->resolver, options);

	err = source_open(&reader->source, fd);
	reader->resolver.symbols.live = reader->source.kind == SOURCE_LIVE;
	if (!err && reader->source.kind != SOURCE_LIVE)
		err = look_ahead(reader);
	if (err) {
		trace_reader_close(reader);
		return error_set(-err, "%s: %s", name, error_text());
	}
	*result = reader;
	return 0;
}

int trace_reader_open(struct trace_reader **reader, const char *path,
		      const struct trace_options *options)
{
	int fd, err;

	if (!strcmp(path, "-")) {
		if (isatty(STDIN_FILENO))
			return error_set(EINVAL, "standard input is a terminal, not a trace");
		return trace_reader_open_fd(reader, STDIN_FILENO, "standard input", options);
	}
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0 && errno == ENOENT && !strcmp(path, PMUSAMPLE_DEVICE))
		return error_set(ENOENT, "%s: the module is not loaded", path);
	if (fd < 0 && errno == EACCES)
		return access_error(errno, "read", path, path);
	if (fd < 0)
		return error_set(errno, "%s: %m", path);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	err = trace_reader_open_fd(reader, fd, path, options);
	if (err)
		close(fd);
	else
		(*reader)->own_fd = fd;
	return err;
}

void trace_reader_close(struct trace_reader *reader)
{
	if (reader->own_fd >= 0)
		close(reader->own_fd);
	table_free(&reader->stacks);
	wakers_free(&reader->wakers);
	resolver_free(&reader->resolver);
	decoder_free(&reader->decoder);
	source_close(&reader->source);
	free(reader->sample.frames);
	free(reader->sample.addresses);
	free(reader->error_text);
	free(reader->name);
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
	struct model *model = &reader->resolver.now.model;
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
	reader->resolver.process = model_find_process(model, sample->record.pid, model->now);
}

static void take_sample(struct trace_reader *reader, const struct pmusample_record *record)
{
	const struct pmusample_repeat_record *repeat = (const void *)record;
	struct trace_sample *sample = &reader->sample;
	struct decoder *decoder = &reader->decoder;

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
	stack_build(&reader->resolver, sample, decoder->swap);
	sample->swapped = decoder->swap;
	call_describe(&reader->resolver.symbols, sample);
	tracepoint_describe(&reader->resolver.symbols, sample);
	sample->waker = wakers_find(&reader->wakers, sample);
}

/* False if the record is an event. */
static bool absorb(struct trace_reader *reader, const struct pmusample_record *record)
{
	if (record->type >= PMUSAMPLE_RECORD_USER) {
		reader->in_trailer = record->type != TRAILER_END;
	} else if (record->type == PMUSAMPLE_RECORD_WAKING) {
		take_sample(reader, record);
		wakers_keep(&reader->wakers, &reader->sample);
	}
	return record->type >= PMUSAMPLE_RECORD_USER || record->type == PMUSAMPLE_RECORD_WAKING;
}

static int finish(struct trace_reader *reader, int result)
{
	if (!result && reader->error)
		result = error_set(EBADMSG, "the names at its end are damaged");
	if (!result && reader->decoder.books.sum.complete &&
	    (reader->in_trailer || reader->decoder.cut))
		warn_format(reader->resolver.symbols.setup.options.warn,
			    "%s: the names at its end are incomplete", reader->name);
	if (result)
		error_format("%s: %s", reader->name, error_text());
	reader->finished = true;
	reader->error = result;
	reader->error_text = must(strdup(error_text()));
	return result;
}

int trace_reader_next(struct trace_reader *reader, struct trace_event *event)
{
	const struct pmusample_record *record;
	int result;

	if (reader->finished)
		return reader->error ? error_set(-reader->error, "%s", reader->error_text) : 0;
	while ((result = decoder_next(&reader->decoder, &record)) > 0 && absorb(reader, record))
		;
	if (result == -EAGAIN || result == -EINTR)
		return result;
	if (result <= 0)
		return finish(reader, result);

	*event = (struct trace_event){ record->type, .record = record };
	if (record->type == PMUSAMPLE_RECORD_SAMPLE || record->type == PMUSAMPLE_RECORD_REPEAT) {
		take_sample(reader, record);
		*event = (struct trace_event){ PMUSAMPLE_RECORD_SAMPLE, .sample = &reader->sample,
					       .record = &reader->sample.record.record };
	} else if (record->type == PMUSAMPLE_RECORD_HEADER) {
		begin(reader, (const void *)record);
	} else {
		resolver_advance(&reader->resolver, record);
	}
	event->time = (int64_t)(record->time - reader->header.record.time);
	return 1;
}

const struct trace_config *trace_reader_config(const struct trace_reader *reader)
{
	return &reader->decoder.config;
}

const struct trace_books *trace_reader_books(struct trace_reader *reader)
{
	return counted_books_sum(&reader->decoder.books);
}

double trace_reader_progress(const struct trace_reader *reader)
{
	const struct source *source = &reader->source;

	if (reader->resolver.symbols.live)
		return -1;
	return source->position < source->size ? (double)source->position / (double)source->size : 1;
}

int trace_reader_fd(const struct trace_reader *reader)
{
	return reader->source.fd;
}

const struct trace_stack *trace_reader_stack_of(struct trace_reader *reader, const struct trace_sample *sample)
{
	size_t size = sample->frame_count * sizeof(void *);
	struct trace_stack *stack = table_get(&reader->stacks, sample->frames, size);

	if (stack)
		return stack;
	stack = pool_alloc(&reader->resolver.symbols.pool, sizeof(*stack) + size);
	stack->id = reader->stacks.count;
	stack->count = sample->frame_count;
	memcpy(stack->frames, sample->frames, size);
	table_add(&reader->stacks, stack->frames, size, stack);
	return stack;
}

const struct trace_frame *trace_reader_resolve(struct trace_reader *reader, uint64_t address)
{
	return &resolver_find(&reader->resolver, address, address >> 63, false)->frame;
}

const char *trace_reader_cgroup(struct trace_reader *reader, uint64_t id)
{
	return cgroup_path(&reader->resolver.symbols, id);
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
	reader->resolver.symbols.trailer.out = trailer;
	while ((result = trace_reader_next(reader, &event)) > 0)
		if (event.sample)
			collect_sample(reader, with_names);
	trailer_put_end(&reader->resolver.symbols.trailer);
	return result;
}

void trace_reader_prune_spool(struct trace_reader *reader)
{
	const struct trace_books *books = trace_reader_books(reader);

	if (books->complete && books->running)
		symbols_prune_spool(&reader->resolver.symbols, books->end);
}
