/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads a trace, or the live device, as events whose threads and addresses have names. */
#ifndef RESOLVE_READER_H
#define RESOLVE_READER_H

#include <stdio.h>

#include "format/books.h"
#include "format/config.h"
#include "format/names.h"
#include "format/samplers/table.h"
#include "symbols/frame.h"
#include "symbols/options.h"

/*
 * A reused PID or TID gives a new process or thread. These live as long as the reader. Ids
 * count from 0. ns_pid and ns_tid are 0 if unknown.
 */
struct trace_process {
	uint32_t id;
	uint32_t pid;
	uint32_t ns_pid;
};

struct trace_thread {
	uint32_t id;
	uint32_t tid;
	uint32_t ns_tid;
	const struct trace_process *process;
};

/**
 * struct trace_walk - the part of a sample's frames that one walk gave
 * @sampled: the sample has a section for it
 * @present: and its frames are valid, though there may be none
 * @end: why it ended, for trace_stack_end_name(); all but 0 mean that it was cut
 * @first: its first index in the sample's frames
 * @count: of its frames
 */
struct trace_walk {
	bool sampled;
	bool present;
	unsigned int end;
	unsigned int first;
	unsigned int count;
};

/**
 * struct trace_call - what a syscall section means. Equal strings are one pointer; each may be NULL
 * @name: of the call
 * @object: what it can block on
 * @holders: for a thread that wall saw blocked: the pids that had the other end of that, or its
 *	lock, when the recording ended. Each has a space after it
 * @writes: the call sends data
 * @locks: it takes a file's lock
 * @is_client: its socket is on the side that has connected
 */
struct trace_call {
	const char *name, *object, *holders;
	bool writes, locks, is_client;
};

/**
 * struct trace_sample - one sample, valid until the next event
 * @record: its fixed fields; for a repeat, with the repeat's time and CPU.
 *	An idle task has the state TRACE_STATE_IDLE
 * @repeat_of: for a repeat, the time of the sample that it repeats; else 0
 * @trigger: never NULL
 * @action: never NULL
 * @sections: as in the stream
 * @thread: never NULL
 * @comm: the thread's name at the time, or NULL. Equal names are one pointer,
 *	which lives as long as the reader
 * @process_comm: likewise, of its process's first thread
 * @frame_count: at least 1
 * @frames: the leaf first: @kstack, then @ustack, with the link register,
 *	stackcopy, inlined and interpreted frames applied. If neither begins at the sample's
 *	instruction pointer, a frame for that comes before both
 * @addresses: of each of @frames. An interpreted one has that of the frame that evaluates it
 * @kstack: the kernel's part
 * @ustack: the program's part
 * @call: from its syscall section
 * @format: of its fields section, for resolve/tracepoint.h; NULL if unknown
 * @swapped: that section is in the other byte order
 * @waker: the stacks that woke it, as a sample with no sections; or NULL
 */
struct trace_sample {
	struct pmusample_sample_record record;
	uint64_t repeat_of;
	const struct pmusample_trigger_record *trigger;
	const struct pmusample_action_record *action;
	struct trace_sections sections;
	const struct trace_thread *thread;
	const char *comm;
	const char *process_comm;
	unsigned int frame_count;
	const struct trace_frame **frames;
	uint64_t *addresses;
	struct trace_walk kstack;
	struct trace_walk ustack;
	struct trace_call call;
	const char *format;
	bool swapped;
	const struct trace_sample *waker;
};

/**
 * struct trace_event - one record, valid until the next
 * @type: &enum pmusample_record_type, never REPEAT, WAKING or an unknown one
 * @time: in nanoseconds since the run's start
 * @record: checked, and in this machine's byte order: cast it by its type
 * @sample: for a SAMPLE
 */
struct trace_event {
	unsigned int type;
	int64_t time;
	const struct pmusample_record *record;
	const struct trace_sample *sample;
};

/* An interned list of frames, which lives as long as the reader. Ids count from 0. */
struct trace_stack {
	uint32_t id;
	uint32_t count;
	const struct trace_frame *frames[];
};

/**
 * struct trace_span - the time that a reader's events are from
 * @origin: CLOCK_REALTIME when their time is 0
 * @begin: the time of the first, roughly
 * @end: that of the last
 * @files: how many they are in; 0 if the input is live, and nothing else is known
 */
struct trace_span {
	int64_t origin, begin, end;
	size_t files;
};

struct trace_reader;

/* @path is a trace, plain or zstd, or the device, or "-" for standard input. */
int trace_reader_open(struct trace_reader **reader, const char *path,
		      const struct trace_options *options);
/* The same for @fd, which stays the caller's and may be non-blocking. */
int trace_reader_open_fd(struct trace_reader **reader, int fd, const char *name,
			 const struct trace_options *options);
/*
 * Several files as one trace, in order of time. Times count from the start of the first one's run.
 * Only the first gives its header and configuration as events, and a sample's cgroup id may be made up.
 */
int trace_reader_open_files(struct trace_reader **reader, char *const *paths, size_t count,
			    const struct trace_options *options);
/* Before the first event: nothing outside this time is wanted, so some files need not be read. */
void trace_reader_narrow(struct trace_reader *reader, int64_t start, int64_t end);
void trace_reader_close(struct trace_reader *reader);

/*
 * Returns 1 with an event, the HEADER first; or 0 at the end, even of a trace
 * that was cut (see the books' complete). It never waits for a live input: after
 * -EAGAIN or -EINTR, poll trace_reader_fd() and call again. After another error,
 * such as -EBADMSG for damage, the events before it were valid: show them, and
 * then error_text().
 */
int trace_reader_next(struct trace_reader *reader, struct trace_event *event);
int trace_reader_fd(const struct trace_reader *reader);

const struct trace_config *trace_reader_config(const struct trace_reader *reader);
struct trace_span trace_reader_span(const struct trace_reader *reader);
/* The books so far. */
const struct trace_books *trace_reader_books(struct trace_reader *reader);
/* The share of the input that has been read, from 0 to 1; negative if it is live. */
double trace_reader_progress(const struct trace_reader *reader);

/* A sample's frames, as a stack that outlives the sample. */
const struct trace_stack *trace_reader_stack_of(struct trace_reader *reader,
						const struct trace_sample *sample);
/* An address of the kernel or of the current sample's process, such as a branch's. */
const struct trace_frame *trace_reader_resolve(struct trace_reader *reader, uint64_t address);
/* A cgroup's path, like "/system.slice", or NULL. It lives as long as the reader. */
const char *trace_reader_cgroup(struct trace_reader *reader, uint64_t id);

/* For the writer: read a whole file, and put the names that it needs in @trailer. */
int trace_reader_collect(struct trace_reader *reader, FILE *trailer);
/* After a stream that another follows: drop from the spool what is no longer mapped. */
void trace_reader_prune_spool(struct trace_reader *reader);

#endif
