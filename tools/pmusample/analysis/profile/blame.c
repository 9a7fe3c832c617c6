// SPDX-License-Identifier: GPL-2.0-only
/*
 * A wait is passed on to whatever its waker was doing at that moment. For a lock that is not
 * the waiter's own waker, who may have been in the same queue, but whoever next released the lock.
 * A wait that never ends has no waker: there the owner of what it waits on shows the way.
 */
#include <stdlib.h>
#include <string.h>

#include "analysis/profile/blame.h"
#include "analysis/profile/columns.h"

/* The holder of the GIL is sought among so many threads at most. */
#define MAX_RIVALS	256
/* A lock's waiter may wake on a timer, look around and wait again, so many times and this soon. */
#define MAX_RETRIES	64
#define RETRY_GAP	(50 * (int64_t)NSEC_PER_MSEC)

/* A private futex's address means something only with its process. */
struct lock {
	struct cell key;
	GArray *releases; /* of struct stay: the waits that tasks have ended, with @end at their wake-up */
};

struct blame {
	const struct history *history;
	GHashTable *locks;
	GHashTable *tallies;	/* by a family, or by its array of children */
};

/* Where a thread is at one moment. */
struct step {
	const struct life *life;
	const struct stay *stay;	/* NULL if nothing was sampled then */
	bool is_wait;
	struct link link;
};

static guint lock_hash(gconstpointer key)
{
	return cells_hash(key, 1);
}

static gboolean lock_equal(gconstpointer left, gconstpointer right)
{
	return cells_equal(left, right, 1);
}

static void lock_free(gpointer data)
{
	g_array_unref(((struct lock *)data)->releases);
	g_free(data);
}

/* Its object is NULL if threads do not share it: a lock that is built on each waiter's own socket, say. */
static struct cell lock_key(const struct pose *pose)
{
	const char *object = pose->doing == DOING_LOCK ? pose->key.object : NULL;

	if (object && g_str_has_prefix(object, "futex:"))
		return (struct cell){ object, pose->key.pid };
	return (struct cell){ object && *object == '/' && !g_strcmp0(pose->key.call, "flock") ?
				      object : NULL };
}

/* A signal only interrupts a wait for a lock, as a timer does. */
static bool by_task(const struct stay *wait)
{
	return wait->waker && wait->waker->key.tid &&
	       !(wait->waker->key.is_signal && wait->pose->doing == DOING_LOCK &&
		 lock_key(wait->pose).object);
}

static gint earlier_first(gconstpointer left, gconstpointer right)
{
	const struct stay *a = left, *b = right;

	return (a->end > b->end) - (a->end < b->end);
}

static void note_releases(gpointer tid, gpointer data, gpointer context)
{
	const struct life *life = data;
	struct blame *blame = context;

	for (unsigned int i = 0; i < life->waits->len; i++) {
		struct stay wait = g_array_index(life->waits, struct stay, i);
		struct cell key = lock_key(wait.pose);
		struct lock *lock;

		if (!key.object || !by_task(&wait))
			continue;
		lock = g_hash_table_lookup(blame->locks, &key);
		if (!lock) {
			lock = g_memdup2(&(struct lock){ key,
							 g_array_new(FALSE, FALSE, sizeof(wait)) },
					 sizeof(*lock));
			g_hash_table_add(blame->locks, lock);
		}
		wait.end = wait.woken;
		g_array_append_val(lock->releases, wait);
	}
}

static void sort_releases(gpointer key, gpointer lock, gpointer unused)
{
	g_array_sort(((struct lock *)lock)->releases, earlier_first);
}

struct blame *blame_new(const struct history *history)
{
	struct blame *blame = g_new0(struct blame, 1);

	blame->history = history;
	blame->locks = g_hash_table_new_full(lock_hash, lock_equal, lock_free, NULL);
	blame->tallies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_hash_table_foreach(history->lives, note_releases, blame);
	g_hash_table_foreach(blame->locks, sort_releases, NULL);
	return blame;
}

void blame_free(struct blame *blame)
{
	g_hash_table_unref(blame->locks);
	g_hash_table_unref(blame->tallies);
	g_free(blame);
}

static struct step step_in(const struct life *life, const struct stay *stay, bool is_wait, int64_t time)
{
	return (struct step){ life,
			      stay,
			      is_wait,
			      { stay->pose,
				is_wait && time >= stay->woken ? DOING_QUEUE : stay->pose->doing,
				.ended = is_wait, .woken = is_wait ? stay->woken : 0 } };
}

/* @hint is a pose of the thread's from about then, or NULL. False if nothing is known. */
static bool locate(const struct history *history, const struct life *life, int64_t time,
		   const struct pose *hint, struct step *step)
{
	const struct stay *wait = stay_after(life->waits, time), *look = stay_after(life->looks, time);
	int64_t near = (int64_t)history->wall_period;

	if (wait && wait->start <= time) {
		*step = step_in(life, wait, true, time);
		return true;
	}
	look = look ?: history_final_look(history, life);
	/* A look that comes after the next wait is not about this moment. */
	if (look && look->start <= time + near &&
	    (!wait || look->start < wait->start || look->pose->doing == DOING_RUN) &&
	    (look->weight || look->pose->doing != DOING_QUEUE)) {
		*step = step_in(life, look, false, time);
		return true;
	}
	*step = (struct step){ life, .link = { hint, DOING_RUN } };
	return hint && history->has_waits && time >= life->born;
}

struct tally {
	unsigned int threads, busy;
	const struct pose *any, *last_busy;
};

static void add_tally(struct tally *sum, const struct tally *part)
{
	*sum = (struct tally){ sum->threads + part->threads, sum->busy + part->busy, part->any ?: sum->any,
			       part->last_busy ?: sum->last_busy };
}

/* False if it is new, and so still has to be filled. */
static bool recall_tally(struct blame *blame, const void *key, struct tally **tally)
{
	*tally = g_hash_table_lookup(blame->tallies, key);
	if (*tally)
		return true;
	*tally = g_new0(struct tally, 1);
	g_hash_table_insert(blame->tallies, (gpointer)key, *tally);
	return false;
}

static const struct tally *tally_family(struct blame *blame, const struct family *family)
{
	struct tally *tally;

	if (recall_tally(blame, family, &tally))
		return tally;
	for (unsigned int i = 0; family && i < family->lives->len; i++) {
		const struct stay *look = history_final_look(blame->history, family->lives->pdata[i]);
		bool busy = look && look->pose->doing != DOING_INPUT && look->pose->doing != DOING_CHILD;

		if (look)
			add_tally(tally, &(struct tally){ 1, busy, look->pose, busy ? look->pose : NULL });
	}
	return tally;
}

/* By the pid that its parent knows. */
static const struct family *find_child(const struct history *history, const struct family *parent,
				       uint32_t pid)
{
	const struct life *own = history_life(history, parent->pid);

	if (!own || !own->ns_pid || own->ns_pid == own->pid)
		return history_family(history, pid);
	for (unsigned int i = 0; i < parent->children->len; i++) {
		const struct family *child = parent->children->pdata[i];
		const struct life *life = history_life(history, child->pid);

		if (life && life->ns_pid == pid)
			return child;
	}
	return NULL;
}

/* Those that the pose waits for. */
static const struct tally *tally_children(struct blame *blame, const struct family *parent,
					  const struct pose *pose)
{
	struct tally *tally;

	if (recall_tally(blame, pose->key.child ? (const void *)pose : parent->children, &tally))
		return tally;
	if (pose->key.child)
		*tally = *tally_family(blame, find_child(blame->history, parent, pose->key.child));
	for (unsigned int i = 0; !pose->key.child && i < parent->children->len; i++)
		add_tally(tally, tally_family(blame, parent->children->pdata[i]));
	return tally;
}

/* Of the processes that could end a wait, their only thread, or their only busy one; or NULL. */
static const struct pose *sole_thread(struct blame *blame, const struct pose *pose, bool *by_process)
{
	const struct family *family = history_family(blame->history, pose->key.pid);
	const struct pose *found;
	struct tally tally = {};
	char *end;

	for (const char *at = pose->key.holders; at && *at && tally.busy < 2; at = end + !!*end) {
		uint32_t pid = strtoul(at, &end, 10);

		if (pid != pose->key.pid)
			add_tally(&tally, tally_family(blame, history_family(blame->history, pid)));
	}
	if (family && pose->doing == DOING_CHILD)
		add_tally(&tally, tally_children(blame, family, pose));
	found = tally.threads == 1 ? tally.any : tally.busy == 1 ? tally.last_busy : NULL;
	family = found ? history_family(blame->history, found->key.pid) : NULL;
	*by_process = family && family->lives->len > 1;
	return found;
}

/* The last of a series of waits for a lock, which timers or signals have split. */
static const struct stay *last_retry(const struct step *step)
{
	const GArray *waits = step->life->waits;
	const struct stay *wait = step->stay, *last = &g_array_index(waits, struct stay, waits->len - 1);

	for (int i = 0; i < MAX_RETRIES && !by_task(wait) && wait != last; i++, wait++)
		if (wait[1].pose->doing != DOING_LOCK || wait[1].start - wait->end > RETRY_GAP ||
		    wait[1].pose->place.own != wait->pose->place.own)
			break;
	return wait;
}

/*
 * A wait for the GIL mostly ends by its timeout, so no waker is seen. Its holder is the one thread of the
 * process that was in Python code then and not blocked; or NULL.
 */
static const struct pose *gil_holder(const struct history *history, const struct pose *waiter, int64_t time)
{
	const struct family *family = history_family(history, waiter->key.pid);
	const struct pose *holder = NULL;
	struct step step;

	for (unsigned int i = 0; family && family->lives->len <= MAX_RIVALS && i < family->lives->len; i++) {
		if (!locate(history, family->lives->pdata[i], time, NULL, &step) ||
		    step.link.pose->doing > DOING_QUEUE || !step.link.pose->is_interpreted ||
		    step.link.pose->waits_for_gil || step.link.pose->key.tid == waiter->key.tid)
			continue;
		if (holder)
			return NULL;
		holder = step.link.pose;
	}
	return holder;
}

/* The thread that a blocked one waits for, or 0. */
static uint32_t find_next(struct blame *blame, const struct step *step, int64_t time,
			  const struct pose **hint, bool *by_process)
{
	const struct pose *pose = step->link.pose;
	const struct cell key = lock_key(pose);
	const struct lock *lock = key.object ? g_hash_table_lookup(blame->locks, &key) : NULL;
	const struct stay *wait = lock ? stay_after(lock->releases, time) : NULL;
	const struct stay *own = step->is_wait && pose->doing == DOING_LOCK ? last_retry(step) : step->stay;

	*hint = NULL;
	*by_process = false;
	if (pose->doing == DOING_DISK || pose->doing == DOING_SLEEP || pose->doing == DOING_STOPPED)
		return 0;
	if (!step->is_wait && pose->key.owner)
		return pose->key.owner;
	*hint = pose->waits_for_gil ? gil_holder(blame->history, pose, time) : NULL;
	if (*hint)
		return (*hint)->key.tid;
	/* A release that comes after the thread has given up may be a later holder's. */
	if (wait && (wait->waker->key.tid == pose->key.tid || wait->end > own->end))
		wait = NULL;
	if (!wait && step->is_wait && by_task(own))
		wait = own;
	if (wait)
		*hint = wait->waker;
	else if (step->stay == history_final_look(blame->history, step->life))
		*hint = sole_thread(blame, pose, by_process);
	return *hint ? (*hint)->key.tid : 0;
}

static enum cause cause_of(const struct step *step)
{
	const struct pose *pose = step->link.pose, *waker = step->is_wait ? step->stay->waker : NULL;

	if (pose->doing == DOING_DISK || pose->doing == DOING_STOPPED)
		return pose->doing == DOING_DISK ? CAUSE_DISK : CAUSE_STOPPED;
	if (pose->doing == DOING_SLEEP)
		return CAUSE_SLEEP;
	/* A timer that ends a wait for a lock is not what it was waiting for. */
	if (waker && !waker->key.tid && waker->interrupt &&
	    (pose->doing != DOING_LOCK || waker->interrupt != CAUSE_SLEEP))
		return waker->interrupt;
	return pose->on_network && !pose->key.holders && !step->is_wait ? CAUSE_NETWORK : CAUSE_UNKNOWN;
}

/* Wall's look at a thread that is on the run queue after a wait: at @time, or else its last before. */
static const struct stay *queue_look(const struct step *step, int64_t time)
{
	const GArray *looks = step->life->looks;
	const struct stay *first = (const void *)looks->data,
			  *look = stay_after(looks, time) ?: first + looks->len;

	if (look < first + looks->len && look->pose->doing == DOING_QUEUE && look->start <= time)
		return look;
	return look > first && look[-1].pose->doing == DOING_QUEUE &&
			       look[-1].end >= step->stay->woken ?
		       look - 1 : step->stay;
}

/* Tell a quota from a rival by wall's look at the thread, and at its CPU. */
static void end_in_queue(const struct history *history, const struct step *step, int64_t time,
			 struct path *path)
{
	const struct stay *look = step->is_wait && step->life->looks->len ? queue_look(step, time) :
									    step->stay;
	const struct stay *rival = NULL;

	path->cause = look->pose->key.flags & PMUSAMPLE_OBSERVED_THROTTLED ? CAUSE_THROTTLED : CAUSE_CPU;
	if (path->cause == CAUSE_CPU && look->cpu < history->running->len)
		rival = stay_after(history->running->pdata[look->cpu], time);
	if (!rival || rival->start > time || rival->pose->key.tid == step->life->tid)
		return;
	/* A culprit that the recording itself has preempted is still at its work. */
	if (pose_is_profiler(rival->pose) && path->count > 1 && !step->is_wait) {
		path->links[path->count - 1].doing = DOING_RUN;
		path->cause = CAUSE_RUNNING;
		return;
	}
	path->links[path->count++] = (struct link){ rival->pose, DOING_RUN };
}

/*
 * Each of a cycle's threads must have stayed there, for good: one pass alone sees them at different
 * moments.
 */
static bool is_for_good(const struct history *history, const struct step *step)
{
	return step->stay && step->stay == history_final_look(history, step->life) &&
	       step->stay->weight >= 2 * history->wall_period && !step->link.by_process &&
	       (step->link.pose->key.owner || step->link.doing == DOING_LOCK);
}

static void end_in_cycle(const struct history *history, const struct step *steps,
			 unsigned int first, struct path *path)
{
	path->cause = CAUSE_DEADLOCK;
	path->cycle = first;
	for (unsigned int i = first; i < path->count; i++)
		if (!is_for_good(history, &steps[i]))
			path->cause = CAUSE_UNKNOWN;
}

/* False if the path ends here. */
static bool advance(struct blame *blame, struct step *steps, int64_t time, struct path *path)
{
	const struct history *history = blame->history;
	struct step *step = &steps[path->count - 1], *next = step + 1;
	const struct pose *hint;
	const struct life *life;
	bool by_process;
	uint32_t tid = find_next(blame, step, time, &hint, &by_process);

	path->cause = cause_of(step);
	life = tid ? history_life(history, tid) : NULL;
	/* A thread that has yet to be started waits for its creator to do so. */
	for (int i = 0;
	     life && time < life->born && life->creator != step->life->tid && i < MAX_LINKS; i++) {
		life = history_life(history, life->creator);
		hint = NULL;
	}
	for (unsigned int i = 0; life && i < path->count; i++) {
		if (steps[i].life == life) {
			end_in_cycle(history, steps, i, path);
			return false;
		}
	}
	if (!life || path->count == MAX_LINKS || !locate(history, life, time, hint, next))
		return false;
	/* A kernel thread that was idle has only passed on a device's answer. */
	if (next->link.pose->is_kernel && next->link.doing >= DOING_CHILD) {
		path->cause = CAUSE_DEVICE;
		return false;
	}
	next->link.by_process = by_process;
	path->links[path->count++] = next->link;
	return true;
}

void blame_follow(struct blame *blame, const struct life *life, const struct stay *stay, bool is_wait,
		  int64_t time, struct path *path)
{
	struct step steps[MAX_LINKS + 1];

	steps[0] = step_in(life, stay, is_wait, time);
	path->links[0] = steps[0].link;
	path->count = 1;
	path->cycle = 0;
	do {
		const struct step *step = &steps[path->count - 1];

		if (step->link.doing == DOING_QUEUE)
			end_in_queue(blame->history, step, time, path);
		else if (step->link.doing == DOING_RUN)
			path->cause = CAUSE_RUNNING;
		if (step->link.doing <= DOING_QUEUE)
			return;
	} while (advance(blame, steps, time, path));
}
