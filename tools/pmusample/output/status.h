/* SPDX-License-Identifier: GPL-2.0-only */
/* What the verb status shows, as text or JSON on standard output. */
#ifndef OUTPUT_STATUS_H
#define OUTPUT_STATUS_H

#include "control/session_books.h"

struct status {
	struct module_info module;
	struct session_books run;
	struct action *actions;
	int action_count;
};

const char *status_state_name(const struct session *session);
/* The sum over CPUs of the counter with this index. Returns false if there is none. */
bool status_counter(const struct session_books *run, unsigned int index, struct count *sum);

void status_print(const struct status *status, bool per_cpu);
void status_print_session(const struct session *session);
void status_print_json(const struct status *status);
void status_print_session_json(const struct session *session);

#endif
