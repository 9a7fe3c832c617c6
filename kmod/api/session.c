// SPDX-License-Identifier: GPL-2.0-only
/* The table of sessions, and what can be done to one. A refusal changes nothing. */

#include <linux/perf_event.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "api/session.h"
#include "base/queues.h"
#include "base/refuse.h"
#include "triggers/kinds.h"
#include "triggers/mark.h"

static DEFINE_MUTEX(table_lock);
static struct pms_session *table[PMUSAMPLE_MAX_SESSIONS];

static DEFINE_MUTEX(listener_lock);
static pms_session_listener *listener;

/* Set the one listener, or with NULL remove it. This waits for a call that is under way. */
void pms_sessions_set_listener(pms_session_listener *function)
{
	mutex_lock(&listener_lock);
	listener = function;
	mutex_unlock(&listener_lock);
}

static void notify(void *session)
{
	mutex_lock(&listener_lock);
	if (listener)
		listener(session);
	mutex_unlock(&listener_lock);
}

/*
 * Whether a security module forbids the caller to profile the kernel. That rules out
 * every session: a stream holds kernel addresses even if its triggers exclude the kernel.
 * Ask only for a caller with CAP_PERFMON or CAP_SYS_ADMIN, or perf_event_paranoid applies too.
 */
bool pms_sessions_forbidden(void)
{
	return pms_perf_allow_kernel();
}

static void session_free(struct kref *ref)
{
	struct pms_session *session = container_of(ref, struct pms_session, ref);

	put_pid(session->owner);
	kfree(session);
}

struct pms_session *pms_session_get(struct pms_session *session)
{
	if (session)
		kref_get(&session->ref);
	return session;
}

void pms_session_put(struct pms_session *session)
{
	kref_put(&session->ref, session_free);
}

/* Context: under the session's lock. Returns the one that it replaces. */
static struct pms_run *set_prepared(struct pms_session *session, struct pms_run *run)
{
	spin_lock(&session->run_lock);
	swap(session->prepared, run);
	spin_unlock(&session->run_lock);
	return run;
}

static void drop_prepared(struct pms_session *session)
{
	struct pms_run *run = set_prepared(session, NULL);

	if (run)
		pms_run_stop(run);
	pms_run_put(run);
}

static void expire(struct work_struct *work)
{
	struct pms_session *session = container_of(work, struct pms_session, expiry.work);

	mutex_lock(&session->lock);
	/* If it is pending again, a later run has been prepared meanwhile. */
	if (!delayed_work_pending(&session->expiry))
		drop_prepared(session);
	mutex_unlock(&session->lock);
}

/* Context: under table_lock. */
static struct pms_session *session_create(const char *name, struct pid *owner)
{
	struct pms_session *session;
	unsigned int i = 0;

	while (table[i])
		if (++i == PMUSAMPLE_MAX_SESSIONS)
			return ERR_PTR(-ENOSPC);
	session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	if (!session)
		return ERR_PTR(-ENOMEM);
	kref_init(&session->ref);
	mutex_init(&session->lock);
	INIT_DELAYED_WORK(&session->expiry, expire);
	spin_lock_init(&session->run_lock);
	memcpy(session->name, name, strnlen(name, sizeof(session->name) - 1));
	session->owner = get_pid(owner);
	table[i] = session;
	return pms_session_get(session);
}

/* A reference to the session of that name, or an ERR_PTR(). */
struct pms_session *pms_session_find(const char *name, bool create)
{
	struct pms_session *session = NULL;
	unsigned int i;

	mutex_lock(&table_lock);
	for (i = 0; !session && i < PMUSAMPLE_MAX_SESSIONS; i++)
		if (table[i] && !table[i]->owner && !strcmp(table[i]->name, name))
			session = pms_session_get(table[i]);
	if (!session)
		session = create ? session_create(name, NULL) : ERR_PTR(-ENOENT);
	mutex_unlock(&table_lock);
	return session;
}

/* A reference to a new session of the calling process, or an ERR_PTR(). */
struct pms_session *pms_session_create_private(void)
{
	struct pms_session *session;

	mutex_lock(&table_lock);
	session = session_create("", task_tgid(current));
	mutex_unlock(&table_lock);
	return session;
}

/* A reference to the first session from @index on, or NULL. */
struct pms_session *pms_session_next(unsigned int *index)
{
	struct pms_session *session = NULL;

	mutex_lock(&table_lock);
	while (*index < PMUSAMPLE_MAX_SESSIONS && !table[*index])
		++*index;
	if (*index < PMUSAMPLE_MAX_SESSIONS)
		session = pms_session_get(table[*index]);
	mutex_unlock(&table_lock);
	return session;
}

/* A reference to the current or last run, or NULL. */
struct pms_run *pms_session_get_run(struct pms_session *session)
{
	struct pms_run *run;

	spin_lock(&session->run_lock);
	run = pms_run_get(session->run);
	spin_unlock(&session->run_lock);
	return run;
}

/* Likewise, but a prepared run comes first. */
struct pms_run *pms_session_get_newest_run(struct pms_session *session)
{
	struct pms_run *run;

	spin_lock(&session->run_lock);
	run = pms_run_get(session->prepared ?: session->run);
	spin_unlock(&session->run_lock);
	return run;
}

static bool running(const struct pms_session *session)
{
	return session->run && !pms_rings_stopped(&session->run->rings);
}

static int check_idle(const struct pms_session *session, struct netlink_ext_ack *extack)
{
	if (session->deleted)
		return pms_refuse(extack, -ENOENT, "the session has been deleted");
	if (running(session))
		return pms_refuse(extack, -EBUSY, "the session is running (stop it first)");
	if (session->prepared)
		return pms_refuse(extack, -EBUSY, "the session is about to start (stop it first)");
	return 0;
}

/* Define an action, if every trigger that names its id can fire it. */
int pms_session_set_action(struct pms_session *session, struct pms_action *action,
			   struct netlink_ext_ack *extack)
{
	struct pms_action **slot = &session->config.actions[action->record.id - 1];
	const struct pms_trigger *trigger;
	unsigned int i;
	int err;

	mutex_lock(&session->lock);
	err = check_idle(session, extack);
	pms_for_each_trigger(trigger, i, &session->config)
		if (!err && trigger->record.action == action->record.id)
			err = pms_trigger_check(trigger, action, extack);
	if (!err) {
		pms_action_put(*slot);
		*slot = pms_action_get(action);
	}
	mutex_unlock(&session->lock);
	return err;
}

static int check_action_exists(const struct pms_session *session, u32 id,
			       struct netlink_ext_ack *extack)
{
	if (!session->config.actions[id - 1])
		return pms_refuse(extack, -ENOENT, "there is no action %u", id);
	return 0;
}

int pms_session_del_action(struct pms_session *session, u32 id, struct netlink_ext_ack *extack)
{
	const struct pms_trigger *trigger;
	unsigned int i;
	int err;

	mutex_lock(&session->lock);
	err = check_idle(session, extack) ?: check_action_exists(session, id, extack);
	pms_for_each_trigger(trigger, i, &session->config)
		if (!err && trigger->record.action == id)
			err = pms_refuse(extack, -EBUSY, "trigger %u uses action %u", i + 1, id);
	if (!err) {
		pms_action_put(session->config.actions[id - 1]);
		session->config.actions[id - 1] = NULL;
	}
	mutex_unlock(&session->lock);
	return err;
}

static int insert_trigger(struct pms_config *config, struct pms_trigger *trigger,
			  struct netlink_ext_ack *extack)
{
	unsigned int i;

	for (i = 0; i < PMUSAMPLE_MAX_TRIGGERS; i++) {
		if (config->triggers[i])
			continue;
		trigger->record.id = i + 1;
		config->triggers[i] = pms_trigger_get(trigger);
		return 0;
	}
	return pms_refuse(extack, -ENOSPC, "a session has at most %d triggers",
			  PMUSAMPLE_MAX_TRIGGERS);
}

/* Add a complete trigger, and give it the lowest free id. */
int pms_session_add_trigger(struct pms_session *session, struct pms_trigger *trigger,
			    struct netlink_ext_ack *extack)
{
	u32 action = trigger->record.action;
	int err;

	mutex_lock(&session->lock);
	err = check_idle(session, extack) ?: check_action_exists(session, action, extack) ?:
	      pms_trigger_check(trigger, session->config.actions[action - 1], extack) ?:
	      insert_trigger(&session->config, trigger, extack);
	mutex_unlock(&session->lock);
	return err;
}

int pms_session_del_trigger(struct pms_session *session, u32 id, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&session->lock);
	err = check_idle(session, extack);
	if (!err && !session->config.triggers[id - 1])
		err = pms_refuse(extack, -ENOENT, "there is no trigger %u", id);
	if (!err) {
		pms_trigger_put(session->config.triggers[id - 1]);
		session->config.triggers[id - 1] = NULL;
	}
	mutex_unlock(&session->lock);
	return err;
}

/*
 * A reader of the old run keeps it, and finishes alone. One that was waiting gets
 * the new run now, however soon that is replaced in turn.
 */
static void replace_run(struct pms_session *session, struct pms_run *run)
{
	struct pms_claim *claim;
	struct pms_run *old;

	spin_lock(&session->run_lock);
	old = session->run;
	session->run = run;
	claim = session->claim;
	if (!claim || claim->run || !run || run->rings.flight.enabled)
		session->claim = NULL;
	if (claim && !claim->run) {
		claim->run = pms_run_get(run);
		claim->void_by_reset = !run;
	}
	spin_unlock(&session->run_lock);

	pms_run_put(old);
	wake_up_interruptible_all(&pms_readers_wait);
	notify(session);
}

/* Context: under the session's lock. This takes over the caller's reference. */
static int launch(struct pms_session *session, struct pms_run *run, struct netlink_ext_ack *extack)
{
	int err = pms_run_launch(run, extack);

	if (err)
		pms_run_put(run);
	else
		replace_run(session, run);
	return err;
}

int pms_session_start(struct pms_session *session, const struct pms_run_options *options,
		      struct netlink_ext_ack *extack)
{
	const struct pms_run_owner owner = { session->name, notify, session };
	struct pms_run *run;
	int err;

	mutex_lock(&session->lock);
	err = check_idle(session, extack);
	if (!err && session->run && pms_run_unread(session->run) &&
	    !(options->flags & PMUSAMPLE_START_DISCARD))
		err = pms_refuse(extack, -EBUSY,
				 "the last run has unread samples (drain them, or give --discard)");
	if (!err) {
		run = pms_run_prepare(&session->config, options, &owner, extack);
		err = PTR_ERR_OR_ZERO(run);
	}
	if (!err && options->flags & PMUSAMPLE_START_PREPARE) {
		set_prepared(session, run);
		/* A private session ends with its descriptor. */
		if (!session->owner)
			mod_delayed_work(pms_workqueue, &session->expiry, PMUSAMPLE_PREPARED_SECONDS * HZ);
	} else if (!err) {
		err = launch(session, run, extack);
	}
	mutex_unlock(&session->lock);
	return err;
}

/* If the launch fails, the prepared run is gone. */
int pms_session_launch(struct pms_session *session, struct netlink_ext_ack *extack)
{
	int err;

	mutex_lock(&session->lock);
	if (session->prepared)
		err = launch(session, pms_run_get(session->prepared), extack);
	else
		err = pms_refuse(extack, -ESRCH, "no run is prepared: it was stopped, or waited too long");
	pms_run_put(set_prepared(session, NULL));
	mutex_unlock(&session->lock);
	return err;
}

static void stop_locked(struct pms_session *session)
{
	drop_prepared(session);
	if (!running(session))
		return;
	pms_run_stop(session->run);
	wake_up_interruptible_all(&pms_readers_wait);
	notify(session);
}

void pms_session_stop(struct pms_session *session)
{
	mutex_lock(&session->lock);
	stop_locked(session);
	mutex_unlock(&session->lock);
}

static void clear(struct pms_session *session, bool delete)
{
	mutex_lock(&session->lock);
	stop_locked(session);
	pms_config_clear(&session->config);
	spin_lock(&session->run_lock);
	session->deleted |= delete;
	spin_unlock(&session->run_lock);
	replace_run(session, NULL);
	mutex_unlock(&session->lock);
}

/* Stop a session for good. The caller holds a reference. */
void pms_session_delete(struct pms_session *session)
{
	unsigned int i;

	clear(session, true);
	cancel_delayed_work_sync(&session->expiry);
	mutex_lock(&table_lock);
	for (i = 0; i < PMUSAMPLE_MAX_SESSIONS; i++) {
		if (table[i] == session) {
			table[i] = NULL;
			pms_session_put(session);
		}
	}
	mutex_unlock(&table_lock);
}

void pms_session_reset(struct pms_session *session)
{
	if (session->owner || !strcmp(session->name, PMUSAMPLE_DEFAULT_SESSION))
		clear(session, false);
	else
		pms_session_delete(session);
}

int pms_session_thaw(struct pms_session *session, struct netlink_ext_ack *extack)
{
	struct pms_run *run = pms_session_get_run(session);
	int err = 0;

	if (!run || !run->rings.flight.enabled || pms_rings_stopped(&run->rings))
		err = pms_refuse(extack, -EINVAL, "no flight recorder is running");
	else if (pms_rings_thaw(&run->rings))
		notify(session);
	pms_run_put(run);
	return err;
}

static int mark_one(struct pms_session *session, u64 value)
{
	struct pms_run *run = pms_session_get_run(session);
	int err = run ? pms_mark(&run->sites, value) : -ESRCH;

	pms_run_put(run);
	return err;
}

/* Mark a session, or with NULL each running one. -ESRCH: none runs. -ENOBUFS: a ring had no room. */
int pms_session_mark(struct pms_session *session, u64 value)
{
	int result = -ESRCH;
	unsigned int i;

	if (session)
		return mark_one(session, value);
	for (i = 0; (session = pms_session_next(&i)); i++) {
		int err = mark_one(session, value);

		if (err != -ESRCH && result != -ENOBUFS)
			result = err;
		pms_session_put(session);
	}
	return result;
}

/* What pms_session_claim() would return. Context: under run_lock. */
static struct pms_run *run_for(const struct pms_session *session, const struct pms_claim *claim)
{
	struct pms_run *run = session->run;

	if (claim->run || claim->void_by_reset || session->deleted)
		return claim->run;
	if (run && run->rings.flight.enabled)
		return run;
	/* A reader that has reached the summary no longer keeps another out. */
	if (session->claim && session->claim != claim &&
	    !(session->claim->run && READ_ONCE(session->claim->run->drained)))
		return ERR_PTR(-EBUSY);
	return run && !READ_ONCE(run->drained) ? run : ERR_PTR(-EAGAIN);
}

/**
 * pms_session_claim() - become a session's reader
 * @session: the session
 * @claim: zeroed before the first call; to be undone by pms_session_unclaim()
 *
 * Any number may read a flight recorder, which they do not consume.
 *
 * Return: the run to read, which @claim holds; NULL if there will be none;
 * ERR_PTR(-EAGAIN) until it starts; ERR_PTR(-EBUSY) if another is the reader.
 */
struct pms_run *pms_session_claim(struct pms_session *session, struct pms_claim *claim)
{
	struct pms_run *run;

	spin_lock(&session->run_lock);
	run = run_for(session, claim);
	if (run == ERR_PTR(-EAGAIN)) {
		session->claim = claim;
	} else if (!IS_ERR_OR_NULL(run) && !claim->run) {
		claim->run = pms_run_get(run);
		if (!run->rings.flight.enabled)
			session->claim = claim;
	}
	spin_unlock(&session->run_lock);
	return run;
}

/* Whether pms_session_claim() would have an answer. */
bool pms_session_claimable(struct pms_session *session, const struct pms_claim *claim)
{
	bool claimable;

	spin_lock(&session->run_lock);
	claimable = run_for(session, claim) != ERR_PTR(-EAGAIN);
	spin_unlock(&session->run_lock);
	return claimable;
}

void pms_session_unclaim(struct pms_session *session, struct pms_claim *claim)
{
	spin_lock(&session->run_lock);
	if (session->claim == claim)
		session->claim = NULL;
	spin_unlock(&session->run_lock);
	pms_run_put(claim->run);
}

int pms_sessions_init(void)
{
	struct pms_session *session = pms_session_find(PMUSAMPLE_DEFAULT_SESSION, true);

	if (IS_ERR(session))
		return PTR_ERR(session);
	pms_session_put(session);
	return 0;
}

void pms_sessions_exit(void)
{
	struct pms_session *session;
	unsigned int i;

	for (i = 0; (session = pms_session_next(&i)); i++) {
		pms_session_delete(session);
		pms_session_put(session);
	}
}
