/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef OUTPUT_STATUS_H
#define OUTPUT_STATUS_H

#include "control/session_books.h"

struct status {
	struct module_info module;
	struct account account;
	struct action *actions;
	int action_count;
};

const char *status_state_name(const struct session *session);
/* The sum over CPUs of the counter with this index. Returns false if there is none such. */
bool status_counter(const struct account *account, unsigned int index, struct count *sum);

void status_print_json(const struct status *status);
void status_print_session_json(const struct session *session);

#endif
