/* SPDX-License-Identifier: GPL-2.0-only */
/* One request and its replies. */
#ifndef CONTROL_NETLINK_H
#define CONTROL_NETLINK_H

#include <libmnl/libmnl.h>

#include "control/control.h"

/* Room for the longest request: every counter, each with every kind of core. */
#define REQUEST_SIZE (PMUSAMPLE_MAX_COUNTERS * (sizeof(struct event) + 512))

struct request {
	struct nlmsghdr header;
	char payload[REQUEST_SIZE];
};

struct reply {
	const struct nlmsghdr *message;
	const struct nlattr *attrs[PMUSAMPLE_A_MAX + 1];
};

typedef int reply_handler(const struct reply *reply, void *data);

/* Opens the socket and looks up the family, which makes the kernel try to load the module. */
int netlink_connect(struct control *control);

/* Begins a request about the control's session. */
struct nlmsghdr *netlink_request(struct control *control, struct request *request,
				 enum pmusample_cmd command);
/* Sends it, and gives @handle, if not NULL, each reply. */
int netlink_call(struct control *control, struct nlmsghdr *message, reply_handler *handle,
		 void *data);

/* An absent attribute reads as 0, or as the empty string. */
uint32_t attr_u32(const struct nlattr *attr);
uint64_t attr_u64(const struct nlattr *attr);
void attr_string(const struct nlattr *attr, char *string, size_t size);

#endif
