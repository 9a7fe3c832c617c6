/* SPDX-License-Identifier: GPL-2.0-only */
/* The generic netlink family: its commands, their requests and their replies. */
#ifndef PMS_NETLINK_H
#define PMS_NETLINK_H

#include <net/genetlink.h>

#include "api/session.h"

int pms_netlink_init(void);
void pms_netlink_exit(void);

/* netlink_parse.c */
extern const struct nla_policy pms_netlink_policy[PMUSAMPLE_A_MAX + 1];
int pms_check_repeats(const void *attrs, int length, u64 repeatable, struct netlink_ext_ack *extack);
int pms_parse_session_name(const struct nlattr *attr, char *name, struct netlink_ext_ack *extack);
int pms_parse_id(struct genl_info *info, int type);
struct pms_action *pms_parse_action(struct genl_info *info);
struct pms_trigger *pms_parse_trigger(struct genl_info *info);
int pms_parse_run_options(struct genl_info *info, struct pms_run_options *options);

/**
 * struct pms_cursor - how far a dump has come
 * @session: the one that it names, or NULL
 * @run: that session's when the dump began, or NULL
 * @index: of the next item
 */
struct pms_cursor {
	struct pms_session *session;
	struct pms_run *run;
	unsigned int index;
};

/*
 * netlink_fill.c. A function for a dump fills in the first item from the cursor
 * on, and moves the cursor to it; -ENOENT if there is none.
 */
typedef int pms_dump_fn(struct sk_buff *skb, struct pms_cursor *cursor);
pms_dump_fn pms_fill_action, pms_fill_trigger, pms_fill_books, pms_fill_counter;
int pms_fill_info(struct sk_buff *skb);
int pms_fill_session(struct sk_buff *skb, struct pms_session *session, struct pid_namespace *ns);

#endif /* PMS_NETLINK_H */
