// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/decoder.h"
#include "resolve/join.h"
#include "util/access.h"

/**
 * struct join_member - one file
 * @path: as given
 * @device: with @inode, tells a file that was given twice
 * @inode: see above
 * @boot_id: with @run, tells its run from others
 * @run: the run's start, on the file's clock
 * @realtime: the same moment on CLOCK_REALTIME
 * @first: the time of its first sample since then, or of its end if it has none
 * @has_samples: which of the two
 */
struct join_member {
	char *path;
	dev_t device;
	ino_t inode;
	uint8_t boot_id[16];
	uint64_t run;
	int64_t realtime, first;
	bool has_samples;
};

static int64_t first_realtime(const struct join_member *member)
{
	return (int64_t)((uint64_t)member->realtime + member->first);
}

static bool same_run(const struct join_member *a, const struct join_member *b)
{
	return a->run == b->run && a->realtime == b->realtime &&
	       !memcmp(a->boot_id, b->boot_id, sizeof(a->boot_id));
}

/* Read up to its first sample, or with @whole to its end. Sets @time to that of the last record read. */
static int peek(struct join_member *member, bool whole, struct trace_config *config, int64_t *time)
{
	int fd = open(member->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), result;
	const struct pmusample_record *record;
	struct source source;
	struct decoder decoder = { &source };
	struct stat status;

	if (fd < 0)
		return errno == EACCES ? access_error(errno, "read", member->path, member->path) :
					 error_set(errno, "%s: %m", member->path);
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		close(fd);
		return error_set(EINVAL, "%s: of several traces, each must be a file", member->path);
	}
	member->device = status.st_dev;
	member->inode = status.st_ino;
	result = source_open(&source, fd) ?: 1;
	while (result > 0 && (whole || !member->has_samples) &&
	       (result = decoder_next(&decoder, &record)) > 0) {
		member->has_samples |= record->type == PMUSAMPLE_RECORD_SAMPLE;
		if (record->type < PMUSAMPLE_RECORD_USER)
			*time = trace_time(&decoder.config, record->time);
	}
	*config = decoder.config;
	decoder_free(&decoder);
	source_close(&source);
	close(fd);
	/* Damage further on is reported when it is read. */
	return config->header.version ?
		       0 : error_set(-result ?: ENODATA, "%s: %s", member->path, error_text());
}

/* As in "cycles, wall and the counter instructions". To be freed. */
static char *events_of(const struct trace_config *config)
{
	const char *separator = "";
	size_t size;
	char *text;
	FILE *out = must(open_memstream(&text, &size));

	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		if (config->triggers[id].id) {
			fprintf(out, "%s%u %s", separator, id, config->triggers[id].name);
			separator = ", ";
		}
		if (config->triggers[id].id && config->actions[config->triggers[id].action].tag)
			fprintf(out, " with tag %#llx", config->actions[config->triggers[id].action].tag);
	}
	for (unsigned int i = 0; i < config->counter_count; i++)
		fprintf(out, ", counter %s", config->counters[i].name);
	fclose(out);
	return text;
}

static int merge_config(struct join *join, const struct trace_config *config, const char *path)
{
	char *ours = events_of(&join->config), *theirs = events_of(config);
	int err = 0;

	if (!join->count)
		join->config = *config;
	else if (strcasecmp(ours, theirs) != 0)
		err = error_set(EINVAL, "%s and %s cannot be added up: one has %s, and the other %s",
				join->members[0].path, path, ours, theirs);
	free(ours);
	free(theirs);
	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_ACTIONS; id++)
		join->config.actions[id].samplers |= config->actions[id].samplers;
	join->config.header.cpus = MAX(join->config.header.cpus, config->header.cpus);
	join->config.header.record.flags |= config->header.record.flags & PMUSAMPLE_HEADER_NO_NEW_MAPS;
	return err;
}

static int add_member(struct join *join, const char *path, warn_fn *warn)
{
	struct join_member member = { (char *)path };
	struct trace_config config = {};
	int err = peek(&member, false, &config, &member.first);

	/* A recorder that was killed can leave such a file. */
	if (err == -ENODATA || (!err && !config.triggers[1].id && !member.has_samples && !member.first)) {
		warn_format(warn, "%s is left out: it ends before its first event", path);
		return 0;
	}
	err = err ?: merge_config(join, &config, path);
	if (err)
		return err;
	member.path = must(strdup(path));
	member.run = config.header.record.time;
	member.realtime = (int64_t)config.header.realtime;
	memcpy(member.boot_id, config.header.boot_id, sizeof(member.boot_id));
	join->members[join->count++] = member;
	return 0;
}

static int earlier_first(const void *left, const void *right)
{
	const struct join_member *a = left, *b = right;

	if (first_realtime(a) != first_realtime(b))
		return first_realtime(a) < first_realtime(b) ? -1 : 1;
	return (a->inode > b->inode) - (a->inode < b->inode);
}

/* Keep the members for which @keep is set. */
static void sift(struct join *join, const bool *keep)
{
	size_t kept = 0;

	for (size_t i = 0; i < join->count; i++) {
		if (keep[i])
			join->members[kept++] = join->members[i];
		else
			free(join->members[i].path);
	}
	join->count = kept;
}

static void drop_repeated(struct join *join)
{
	bool *keep = must(calloc(join->count, sizeof(*keep)));
	const struct join_member *member = join->members;

	for (size_t i = 0; i < join->count; i++)
		keep[i] = !i || member[i].device != member[i - 1].device ||
			  member[i].inode != member[i - 1].inode;
	sift(join, keep);
	free(keep);
}

static int64_t on_axis(const struct join *join, const struct join_member *member, int64_t time)
{
	return (int64_t)((uint64_t)member->realtime - join->span.origin + time);
}

static int find_span(struct join *join)
{
	struct trace_config config;
	int err = 0;

	join->span = (struct trace_span){ join->members->realtime, join->members->first, INT64_MIN,
					  join->count };
	/* Runs can overlap, so the last file of each may be the one that ends last. */
	for (struct join_member *member = join->members, *end = member + join->count;
	     !err && member < end; member++) {
		int64_t last = member->first;

		if (member + 1 == end || !same_run(member, member + 1))
			err = peek(member, true, &config, &last);
		join->span.end = MAX(join->span.end, on_axis(join, member, last));
	}
	join->config.header.realtime = join->span.origin;
	return err;
}

int join_open(struct join **result, char *const *paths, size_t count, warn_fn *warn)
{
	struct join *join = must(calloc(1, sizeof(*join)));
	int err = 0;

	join->members = must(calloc(count, sizeof(*join->members)));
	for (size_t i = 0; !err && i < count; i++)
		err = add_member(join, paths[i], warn);
	if (!err && !join->count)
		err = error_set(ENODATA, "none of the %zu files has a trace", count);
	if (!err) {
		qsort(join->members, join->count, sizeof(*join->members), earlier_first);
		drop_repeated(join);
		err = find_span(join);
	}
	if (err)
		join_free(join);
	else
		*result = join;
	return err;
}

void join_free(struct join *join)
{
	for (size_t i = 0; i < join->count; i++)
		free(join->members[i].path);
	free(join->members);
	twins_free(&join->twins);
	free(join);
}

void join_narrow(struct join *join, int64_t start, int64_t end)
{
	bool *keep = must(calloc(join->count, sizeof(*keep))), any = false;
	const struct join_member *member = join->members;

	for (size_t i = 0; i < join->count; i++) {
		bool is_over = i + 1 < join->count && same_run(&member[i], &member[i + 1]) &&
			       on_axis(join, &member[i + 1], member[i + 1].first) < start;

		keep[i] = !is_over && on_axis(join, &member[i], member[i].first) < end;
		any |= keep[i];
	}
	keep[0] |= !any;
	sift(join, keep);
	free(keep);
}

int join_advance(struct join *join, const char **path, warn_fn *warn)
{
	const struct join_member *member = &join->members[join->next];
	struct pmusample_header_record *header = &join->config.header;

	*path = NULL;
	if (join->next == join->count)
		return 0;
	if (join->next && same_run(member - 1, member) && member->has_samples &&
	    (member->run + member->first < join->last_sample || member->first == member[-1].first))
		return error_set(EINVAL,
				 "%s and %s cover the same time of one run, so they cannot be added up",
				 member[-1].path, member->path);
	if (join->next && !join->overlapped && member->has_samples &&
	    !memcmp(member->boot_id, header->boot_id, sizeof(header->boot_id)) &&
	    on_axis(join, member, member->first) < trace_time(&join->config, join->last_sample) &&
	    join->last_sample) {
		warn_format(warn, "%s and %s were recorded at once on one machine: what both sampled counts twice",
			    member[-1].path, member->path);
		join->overlapped = true;
	}
	join->next++;
	join->last_sample = 0;
	header->record.time = member->run - on_axis(join, member, 0);
	memcpy(header->boot_id, member->boot_id, sizeof(header->boot_id));
	twins_begin_file(&join->twins, header);
	*path = member->path;
	return 0;
}

static void add_books(const struct join *join, struct trace_books *sum, const struct trace_books *part)
{
	int64_t begin = trace_time(&join->config, part->begin), end = trace_time(&join->config, part->end);
	const struct join_member *member = &join->members[join->next - 1];

	/* Only its summary tells where a file begins. */
	if (!part->complete)
		begin = MIN(end, on_axis(join, member, member->first));
	sum->complete = part->complete && (sum->complete || !sum->files);
	sum->running = part->running;
	sum->uncovered += sum->files ? MAX(begin - (int64_t)sum->end, 0) : 0;
	sum->begin = sum->files ? MIN((int64_t)sum->begin, begin) : begin;
	sum->end = sum->files ? MAX((int64_t)sum->end, end) : end;
	sum->files++;
	sum->lifecycle_lost += part->lifecycle_lost;
	trace_books_add(&sum->total, &part->total);
	for (unsigned int id = 1; id <= PMUSAMPLE_MAX_TRIGGERS; id++) {
		sum->triggers[id].trigger |= part->triggers[id].trigger;
		trace_books_add(&sum->triggers[id], &part->triggers[id]);
	}
}

void join_add_books(struct join *join, const struct trace_books *books)
{
	add_books(join, &join->finished, books);
}

const struct trace_books *join_books(struct join *join, const struct trace_books *current)
{
	join->books = join->finished;
	if (current)
		add_books(join, &join->books, current);
	join->books.begin += join->config.header.record.time;
	join->books.end += join->config.header.record.time;
	return &join->books;
}
