// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/profile/chains.h"
#include "analysis/profile/columns.h"

/* A wait is followed at up to so many moments, as far apart as this share of the recording. */
#define MAX_MOMENTS	32
#define MOMENTS_IN_ALL	128
/* Shares of the recording: a chain that costs less is not told, or is no reason to look no further. */
#define LEAST_TOLD	0.01
#define LEAST_FINAL	0.05
/* Threads that are woken this close together have waited for one thing. */
#define BURST		(5 * (int64_t)NSEC_PER_MSEC)
#define MAX_ANCESTORS	64

/* One of the paths that a sum has, by its culprit's thread and stack. */
struct vote {
	uint64_t time;
	enum cause cause;
	unsigned int count, cycle;
	struct link links[];
};

/* @wakings and @bursts are sets: of each thread's wake-ups, and of the moments at which any came. */
struct sum {
	uint64_t key;
	enum circle circle;
	uint64_t time;
	GHashTable *threads, *votes, *wakings, *bursts;
	const struct vote *best;
};

struct search {
	const struct history *history;
	const struct origin *origin;
	struct blame *blame;
	GHashTable *chosen;	/* pids */
	GHashTable *sums;
	int64_t span;
};

static void sum_free(gpointer data)
{
	struct sum *sum = data;

	g_hash_table_unref(sum->threads);
	g_hash_table_unref(sum->votes);
	g_hash_table_unref(sum->wakings);
	g_hash_table_unref(sum->bursts);
	g_free(sum);
}

static void choose(gpointer tid, gpointer data, gpointer context)
{
	const struct life *life = data;
	struct search *search = context;
	const struct origin *origin = search->origin;

	for (unsigned int i = 0; i < origin->count; i++)
		if (origin->in_namespace ? life->ns_pid == origin->pids[i] && life->ns_pid != life->pid :
					   life->tid == origin->pids[i] || life->pid == origin->pids[i])
			g_hash_table_add(search->chosen, GUINT_TO_POINTER(life->pid));
}

static enum circle circle_of(const struct search *search, const struct pose *pose)
{
	const struct origin *origin = search->origin;
	const struct family *family = history_family(search->history, pose->key.pid);
	size_t length = origin->cgroup && origin->cgroup[1] ? strlen(origin->cgroup) : 0;

	if (length)
		return pose->cgroup && !strncmp(pose->cgroup, origin->cgroup, length) &&
		       (!pose->cgroup[length] || pose->cgroup[length] == '/') ? CIRCLE_CHOSEN : CIRCLE_NONE;
	if (!origin->count)
		return pose->is_kernel ? CIRCLE_NONE : CIRCLE_CHOSEN;
	for (int i = 0; family && i < MAX_ANCESTORS; i++) {
		if (g_hash_table_contains(search->chosen, GUINT_TO_POINTER(family->pid)))
			return i && !origin->with_descendants ? CIRCLE_DESCENDANT : CIRCLE_CHOSEN;
		family = history_family(search->history, family->parent);
	}
	return CIRCLE_NONE;
}

/* Whether the threads that it waits for were doing anything but wait for input or sleep. */
static bool is_behind_work(const struct path *path)
{
	for (unsigned int i = 1; i < path->count; i++)
		if (path->links[i].doing < DOING_CHILD)
			return true;
	return false;
}

/*
 * A server that is busy with one slow request waits for nobody, but its clients wait for it.
 * A program that only reads an idle server's output is no such client.
 */
static enum circle circle_of_path(const struct search *search, const struct path *path, enum circle first)
{
	for (unsigned int i = 0; i < path->count; i++)
		if (pose_is_profiler(path->links[i].pose))
			return CIRCLE_NONE;
	if (first != CIRCLE_NONE || path->links[0].pose->is_kernel || path->links[0].doing == DOING_CHILD ||
	    path->links[0].doing == DOING_QUEUE ||
	    (path->links[0].doing == DOING_INPUT && !is_behind_work(path)))
		return first;
	for (unsigned int i = 1; i < path->count; i++)
		if (circle_of(search, path->links[i].pose) != CIRCLE_NONE)
			return CIRCLE_BEHIND;
	return CIRCLE_NONE;
}

static bool is_held_up(enum doing doing)
{
	return doing >= DOING_QUEUE && doing < DOING_CHILD;
}

/*
 * A wait for a lock, a disk or a CPU is lost in full. A wait for input may be idleness, so it counts by
 * what its source was doing, and as no more than one thread's time: many threads must not outweigh a lock.
 * A pool is threads that are woken one at a time.
 */
static double cost_of(const struct path *path, uint64_t time, bool is_pool, int64_t span)
{
	const struct link *first = path->links, *last = first + path->count - 1;
	double capped = (double)MIN(time, (uint64_t)span);

	if (path->cause == CAUSE_DEADLOCK && !path->cycle)
		return 2 * (double)MAX(time, (uint64_t)span);
	/* A thread that is late for new work holds up less than one that is stopped in the middle of it. */
	if (is_held_up(first->doing))
		return (double)time *
		       (first->pose->doing >= DOING_INPUT && path->cause == CAUSE_CPU ? 0.25 : 1);
	if (is_behind_work(path))
		return capped * (first->doing == DOING_CHILD || is_pool ? 0.35 : 0.5);
	if (path->cause == CAUSE_NETWORK && last->doing == DOING_REPLY)
		return capped * 0.15;
	if (path->cause != CAUSE_SLEEP || path->count == 1 || is_pool)
		return 0;
	return capped * (first->doing == DOING_REPLY ? 0.3 : first->doing == DOING_CHILD ? 0.15 : 0.25);
}

static bool is_pool(const struct sum *sum)
{
	return sum->best->links[0].doing == DOING_INPUT && g_hash_table_size(sum->threads) > 1 &&
	       2 * g_hash_table_size(sum->wakings) <= 3 * g_hash_table_size(sum->bursts);
}

static gpointer as_key(uint64_t number)
{
	return (gpointer)(uintptr_t)number; /* NOLINT(performance-no-int-to-ptr) */
}

static uint64_t mix(uint64_t hash, uintptr_t word)
{
	return ((hash << 29 | hash >> 35) ^ word) * 0x9e3779b97f4a7c15;
}

/* A running thread is somewhere else in each sample, so its place does not tell chains apart. */
static uint64_t key_of(const struct path *path, enum circle circle)
{
	uint64_t key = mix(path->cause + 1, circle);

	for (const struct link *link = path->links; link < path->links + path->count; link++) {
		const struct place *place = &link->pose->place;

		key = mix(mix(key, (uintptr_t)link->pose->stem), link->doing);
		if (link->doing > DOING_QUEUE)
			key = mix(mix(mix(key, (uintptr_t)place->own), (uintptr_t)place->context),
				  (uintptr_t)place->called);
		if (path->cause == CAUSE_DEADLOCK && link >= path->links + path->cycle)
			key = mix(key, link->pose->key.tid);
	}
	return key;
}

/* Each of a cycle's threads would begin the same chain at another point. */
static void turn_cycle(struct path *path)
{
	struct link links[MAX_LINKS + 1];
	unsigned int first = 0;

	memcpy(links, path->links, path->count * sizeof(*links));
	for (unsigned int i = 1; i < path->count; i++)
		if (links[i].pose->key.tid < links[first].pose->key.tid)
			first = i;
	for (unsigned int i = 0; i < path->count; i++)
		path->links[i] = links[(first + i) % path->count];
}

static void add_vote(struct sum *sum, const struct path *path, uint64_t time)
{
	const struct pose *last = path->links[path->count - 1].pose;
	gpointer key = as_key(mix(mix(1, last->key.tid), (uintptr_t)last->place.own));
	struct vote *vote = g_hash_table_lookup(sum->votes, key);

	if (!vote) {
		vote = g_malloc(sizeof(*vote) + path->count * sizeof(*path->links));
		*vote = (struct vote){ 0, path->cause, path->count, path->cycle };
		memcpy(vote->links, path->links, path->count * sizeof(*path->links));
		g_hash_table_insert(sum->votes, key, vote);
	}
	vote->time += time;
	if (!sum->best || vote->time > sum->best->time)
		sum->best = vote;
}

static void add_path(struct search *search, struct path *path, enum circle first, uint64_t time)
{
	enum circle circle = circle_of_path(search, path, first);
	uint32_t tid = path->links[0].pose->key.tid;
	struct sum *sum;
	uint64_t key;

	if (circle == CIRCLE_NONE)
		return;
	if (path->cause == CAUSE_DEADLOCK && !path->cycle &&
	    circle_of(search, path->links[path->count - 1].pose) == circle)
		turn_cycle(path);
	/* An idle thread's source is of no interest, unless that is its own child. */
	if (path->links[0].doing > DOING_CHILD && !cost_of(path, 1, false, 1)) {
		path->count = 1;
		path->cause = CAUSE_UNKNOWN;
	}
	key = key_of(path, circle);
	sum = g_hash_table_lookup(search->sums, &key);
	if (!sum) {
		sum = g_memdup2(&(struct sum){ key, circle, .threads = g_hash_table_new(NULL, NULL),
					       g_hash_table_new_full(NULL, NULL, NULL, g_free),
					       g_hash_table_new(NULL, NULL),
					       g_hash_table_new(NULL, NULL) },
				sizeof(*sum));
		g_hash_table_add(search->sums, sum);
	}
	sum->time += time;
	g_hash_table_add(sum->threads, GUINT_TO_POINTER(tid));
	if (path->links[0].doing == DOING_INPUT && path->links[0].ended && path->count > 1) {
		g_hash_table_add(sum->wakings, as_key(mix(mix(1, tid), path->links[0].woken / BURST)));
		g_hash_table_add(sum->bursts, as_key(path->links[0].woken / BURST));
	}
	add_vote(sum, path, time);
}

/* Share @weight among moments from @start to @end. */
static void follow(struct search *search, const struct life *life, const struct stay *stay, bool is_wait,
		   int64_t start, int64_t end, uint64_t weight)
{
	int64_t moments = CLAMP((end - start) / (search->span / MOMENTS_IN_ALL + 1), 1, MAX_MOMENTS);
	enum circle first = circle_of(search, stay->pose);
	struct path path;

	for (int64_t i = 0; weight && i < moments; i++) {
		blame_follow(search->blame, life, stay, is_wait,
			     start + (end - start) / (2 * moments) * (2 * i + 1), &path);
		add_path(search, &path, first, weight / moments + (i ? 0 : weight % moments));
	}
}

static void follow_life(gpointer tid, gpointer data, gpointer search)
{
	const struct life *life = data;

	for (unsigned int i = 0; i < life->waits->len; i++) {
		const struct stay *wait = &g_array_index(life->waits, struct stay, i);

		follow(search, life, wait, true, wait->start, wait->woken, wait->woken - wait->start);
		follow(search, life, wait, true, wait->woken, wait->end, wait->end - wait->woken);
	}
	for (unsigned int i = 0; i < life->looks->len; i++) {
		const struct stay *look = &g_array_index(life->looks, struct stay, i);

		follow(search, life, look, false, look->start, look->end, look->weight);
	}
}

static gint costlier_first(gconstpointer left, gconstpointer right)
{
	const struct chain *a = left, *b = right;
	uint32_t first = a->path.links[0].pose->key.tid, second = b->path.links[0].pose->key.tid;

	if (a->cost != b->cost)
		return a->cost > b->cost ? -1 : 1;
	return a->time != b->time ? (a->time > b->time ? -1 : 1) : (first > second) - (first < second);
}

/* The chains of one circle that cost something, or those that do not. */
static GArray *list_chains(const struct search *search, enum circle circle, bool held_up)
{
	GArray *chains = g_array_new(FALSE, FALSE, sizeof(struct chain));
	GHashTableIter iterator;
	gpointer data;

	g_hash_table_iter_init(&iterator, search->sums);
	while (g_hash_table_iter_next(&iterator, &data, NULL)) {
		const struct sum *sum = data;
		struct chain chain = { { sum->best->cause, sum->best->count, sum->best->cycle }, sum->time,
				       g_hash_table_size(sum->threads), sum->circle };

		memcpy(chain.path.links, sum->best->links, chain.path.count * sizeof(struct link));
		chain.cost = cost_of(&chain.path, chain.time, is_pool(sum), search->span);
		if (sum->circle == circle && (chain.cost > 0) == held_up &&
		    (double)chain.time >= LEAST_TOLD * (double)search->span)
			g_array_append_val(chains, chain);
	}
	g_array_sort(chains, costlier_first);
	return chains;
}

static double top_cost(const GArray *chains)
{
	return chains->len ? g_array_index(chains, struct chain, 0).cost : 0;
}

struct chains chains_find(const struct history *history, const struct origin *origin)
{
	struct search search = {
		history, origin, blame_new(history), g_hash_table_new(NULL, NULL),
		g_hash_table_new_full(g_int64_hash, g_int64_equal, sum_free, NULL),
		history->end > history->begin ? history->end - history->begin : 1 };
	struct chains chains;

	g_hash_table_foreach(history->lives, choose, &search);
	g_hash_table_foreach(history->lives, follow_life, &search);
	chains = (struct chains){ list_chains(&search, CIRCLE_CHOSEN, true),
				  list_chains(&search, CIRCLE_CHOSEN, false) };
	for (enum circle circle = CIRCLE_DESCENDANT; circle < CIRCLE_NONE; circle++) {
		GArray *wider = list_chains(&search, circle, true);

		if (top_cost(chains.held_up) < MIN(LEAST_FINAL * (double)search.span, top_cost(wider))) {
			g_array_append_vals(chains.held_up, wider->data, wider->len);
			g_array_sort(chains.held_up, costlier_first);
		}
		g_array_unref(wider);
	}
	g_hash_table_unref(search.sums);
	g_hash_table_unref(search.chosen);
	blame_free(search.blame);
	return chains;
}

void chains_free(struct chains *chains)
{
	g_array_unref(chains->held_up);
	g_array_unref(chains->others);
}
