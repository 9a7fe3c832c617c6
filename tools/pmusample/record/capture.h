/* SPDX-License-Identifier: GPL-2.0-only */
/* Moving a stream from the module to a file: what record, drain and dump share. */
#ifndef RECORD_CAPTURE_H
#define RECORD_CAPTURE_H

#include <pthread.h>

#include "control/session_books.h"
#include "record/sink.h"
#include "record/watch.h"

/**
 * struct capture - start it as all zero, and open @control and @sink and prepare @watch
 * @control: the session, with its device
 * @sink: the file
 * @watch: what ends the capture
 * @netlink: take the stream from netlink, not from the device
 * @owner: when @watch is over, stop the run, and not just the stream
 * @show_progress: if set, is called now and then during capture_copy(). It may use @control
 * @hide_progress: if set, is called before capture_copy() returns
 * @ending: the stream's end is on its way, so that the module need not be asked for it
 * @live: the live recorder has been started, or is not wanted
 * @program: the name of the command, or NULL
 * @pause_at: capture_copy() returns when the file has this size, as at a deadline; or 0
 * @pipe_closed: the output is a pipe whose reader has gone, which is not an error
 */
struct capture {
	const char *program;
	struct control control;
	struct sink sink;
	struct watch watch;
	bool netlink;
	bool owner;
	void (*show_progress)(struct capture *capture);
	void (*hide_progress)(void);
	bool ending;
	bool live;
	uint64_t pause_at;
	bool pipe_closed;

	/* private: the thread that stops the run */
	bool stopping;			/* it has been started, and not joined */
	pthread_t stopper;
	_Atomic int stop_error;		/* set after @stop_text */
	char stop_text[ERROR_TEXT_SIZE];
};

/**
 * struct capture_result - what was saved
 * @books: of the file
 * @size: of the file, in bytes
 * @run: the module's books, for session_books_free(). Empty if the session is gone
 */
struct capture_result {
	struct trace_books books;
	uint64_t size;
	struct session_books run;
};

/*
 * Start the live recorder, give it up to @limit for its first files, and launch the prepared run.
 * Without this call, the live recorder starts when the stream's first bytes come.
 */
int capture_launch(struct capture *capture, const struct run *run, uint64_t limit);
/*
 * Save the stream up to its end, and return 1; or until @deadline, and return 0. After
 * a negative errno a thread may still use @capture, so the process must exit.
 */
int capture_copy(struct capture *capture, uint64_t deadline);
/* Append the names and close the file. Even on failure, @result has what is known. */
int capture_finish(struct capture *capture, struct capture_result *result);

#endif
