/* SPDX-License-Identifier: GPL-2.0-only */
/* Sessions: their configuration, their state and their reader. Context: may sleep. */
#ifndef PMS_SESSION_H
#define PMS_SESSION_H

#include "run/run.h"

/**
 * struct pms_claim - a reader's hold on a session, under its run_lock
 * @run: the one run that the reader gets, once it is known; holds a reference
 * @void_by_reset: the session was reset before the reader got a run
 */
struct pms_claim {
	struct pms_run *run;
	bool void_by_reset;
};

/**
 * struct pms_session - one session
 * @ref: held by the table of sessions, and by each user
 * @name: empty for a private one
 * @owner: the process that made a private one
 * @lock: serialises control, and protects @config
 * @config: for its next run
 * @expiry: drops a prepared run whose maker has gone
 * @run_lock: protects the rest, so that no reader waits for a start or a stop;
 *	@run, @prepared and @deleted change under both locks
 * @run: the current or the last, or NULL
 * @prepared: the next, if it waits for its launch; or NULL
 * @claim: of the reader that consumes @run or waits for the next, or NULL
 * @deleted: it has left the table
 */
struct pms_session {
	struct kref ref;
	char name[PMUSAMPLE_SESSION_NAME_SIZE];
	struct pid *owner;
	struct mutex lock; /* see above */
	struct pms_config config;
	struct delayed_work expiry;
	spinlock_t run_lock; /* see above */
	struct pms_run *run;
	struct pms_run *prepared;
	struct pms_claim *claim;
	bool deleted;
};

/* Called after each change of a session's state. It may sleep, but not take the session's lock. */
typedef void pms_session_listener(struct pms_session *session);

int pms_sessions_init(void);
void pms_sessions_exit(void);
void pms_sessions_set_listener(pms_session_listener *function);
bool pms_sessions_forbidden(void);
struct pms_session *pms_session_find(const char *name, bool create);
struct pms_session *pms_session_next(unsigned int *index);
struct pms_session *pms_session_create_private(void);
struct pms_session *pms_session_get(struct pms_session *session);
void pms_session_put(struct pms_session *session);
void pms_session_delete(struct pms_session *session);

int pms_session_set_action(struct pms_session *session, struct pms_action *action,
			   struct netlink_ext_ack *extack);
int pms_session_del_action(struct pms_session *session, u32 id, struct netlink_ext_ack *extack);
int pms_session_add_trigger(struct pms_session *session, struct pms_trigger *trigger,
			    struct netlink_ext_ack *extack);
int pms_session_del_trigger(struct pms_session *session, u32 id, struct netlink_ext_ack *extack);
int pms_session_start(struct pms_session *session, const struct pms_run_options *options,
		      struct netlink_ext_ack *extack);
int pms_session_launch(struct pms_session *session, struct netlink_ext_ack *extack);
void pms_session_stop(struct pms_session *session);
void pms_session_reset(struct pms_session *session);
int pms_session_thaw(struct pms_session *session, struct netlink_ext_ack *extack);
int pms_session_mark(struct pms_session *session, u64 value);

struct pms_run *pms_session_get_run(struct pms_session *session);
struct pms_run *pms_session_get_newest_run(struct pms_session *session);
struct pms_run *pms_session_claim(struct pms_session *session, struct pms_claim *claim);
bool pms_session_claimable(struct pms_session *session, const struct pms_claim *claim);
void pms_session_unclaim(struct pms_session *session, struct pms_claim *claim);

#endif /* PMS_SESSION_H */
