/* SPDX-License-Identifier: GPL-2.0-only */
/* Moving a stream from the module to a file: what record, drain and dump share. */
#ifndef RECORD_CAPTURE_H
#define RECORD_CAPTURE_H

#include <pthread.h>

#include "control/session_books.h"
#include "record/sink.h"
#include "record/watch.h"

/* Start it as all zero. */
struct capture {
	struct control control;
	struct sink sink;
	struct watch watch;
	bool netlink;
	bool strict;
	bool quiet;
	bool owner;		/* the end of the watch stops the run, and not just the stream */
	bool ending;		/* the module has been told */
	bool pipe_closed;
	bool stopping;		/* @stopper has been started, and not joined */
	pthread_t stopper;
};

/* The sink's options, --strict and -q. */
extern const struct cmd_option capture_options[];
bool capture_option(struct capture *capture, int key);

/* Save the stream up to its end, and return true; or until @deadline, if the run goes on. */
bool capture_copy(struct capture *capture, uint64_t deadline);
/* Finish the file, tell what it holds and lacks, and return the exit status. */
int capture_finish(struct capture *capture);

#endif
