// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/profile/columns.h"
#include "analysis/profile/history.h"
#include "format/triggers.h"

static guint pose_hash(gconstpointer data)
{
	const struct pose_key *key = data;

	return cells_hash(
		(const struct cell[]){ { key->stack, key->tid }, { key->object, key->owner } }, 2);
}

static gboolean pose_equal(gconstpointer left, gconstpointer right)
{
	return !memcmp(left, right, sizeof(struct pose_key));
}

static void pose_free(gpointer data)
{
	g_free(((struct pose *)data)->addresses);
	g_free(data);
}

static void life_free(gpointer data)
{
	struct life *life = data;

	g_array_unref(life->waits);
	g_array_unref(life->looks);
	g_free(life);
}

static void family_free(gpointer data)
{
	struct family *family = data;

	g_ptr_array_unref(family->lives);
	g_ptr_array_unref(family->children);
	g_free(family);
}

static GArray *stays_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct stay));
}

struct history *history_new(struct trace_reader *reader)
{
	struct history *history = g_new0(struct history, 1);

	history->reader = reader;
	history->not_before = INT64_MIN;
	history->begin = INT64_MAX;
	history->end = INT64_MIN;
	history->lives = g_hash_table_new_full(NULL, NULL, NULL, life_free);
	history->families = g_hash_table_new_full(NULL, NULL, NULL, family_free);
	history->running = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	history->poses = g_hash_table_new_full(pose_hash, pose_equal, pose_free, NULL);
	return history;
}

void history_free(struct history *history)
{
	g_hash_table_unref(history->lives);
	g_hash_table_unref(history->families);
	g_ptr_array_unref(history->running);
	g_hash_table_unref(history->poses);
	g_free(history);
}

struct life *history_life(const struct history *history, uint32_t tid)
{
	return g_hash_table_lookup(history->lives, GUINT_TO_POINTER(tid));
}

struct family *history_family(const struct history *history, uint32_t pid)
{
	return g_hash_table_lookup(history->families, GUINT_TO_POINTER(pid));
}

static struct family *obtain_family(struct history *history, uint32_t pid)
{
	struct family *family = history_family(history, pid);

	if (!family) {
		family = g_memdup2(&(struct family){ pid, 0, g_ptr_array_new(), g_ptr_array_new() },
				   sizeof(*family));
		g_hash_table_insert(history->families, GUINT_TO_POINTER(pid), family);
	}
	return family;
}

/*
 * Threads that have one tid in turn share a life. Each of its stays still has the right process and
 * name.
 */
static struct life *obtain_life(struct history *history, uint32_t tid, uint32_t pid)
{
	struct life *life = history_life(history, tid);

	if (!life) {
		life = g_memdup2(&(struct life){ tid, .born = INT64_MIN, INT64_MAX, stays_new(),
						 stays_new() },
				 sizeof(*life));
		g_hash_table_insert(history->lives, GUINT_TO_POINTER(tid), life);
	}
	if (life->pid != pid)
		g_ptr_array_add(obtain_family(history, pid)->lives, life);
	life->pid = pid;
	return life;
}

static void add_thread(struct history *history, const struct trace_event *event)
{
	const struct pmusample_thread_record *record = (const void *)event->record;
	bool is_new = !history_life(history, record->tid);
	struct life *life = obtain_life(history, record->tid, record->pid);
	struct family *family = obtain_family(history, record->pid);

	life->ns_pid = record->ns_pid ?: life->ns_pid;
	life->died = event->type == PMUSAMPLE_RECORD_EXIT ||
				     record->record.flags & PMUSAMPLE_THREAD_IS_EXITED ?
			     event->time : INT64_MAX;
	if (event->type == PMUSAMPLE_RECORD_FORK && is_new) {
		life->born = event->time;
		life->creator = record->parent_tid;
	}
	if (record->tid == record->pid && !family->parent && record->parent_pid &&
	    record->parent_pid != record->pid) {
		family->parent = record->parent_pid;
		g_ptr_array_add(obtain_family(history, family->parent)->children, family);
	}
}

/* @sample has the stack, and is NULL if there is none. */
static const struct pose *obtain_pose(struct history *history, struct pose_key *key,
				      const struct trace_sample *sample)
{
	const struct pmusample_task_section *task = sample ? sample->sections.task : NULL;
	struct pose *pose;

	key->stack = sample ? trace_reader_stack_of(history->reader, sample) : NULL;
	pose = g_hash_table_lookup(history->poses, key);
	if (pose)
		return pose;
	pose = g_memdup2(&(struct pose){ *key }, sizeof(*pose));
	if (sample)
		pose->addresses = g_memdup2(sample->addresses, sample->frame_count * sizeof(uint64_t));
	if (task && task->section.valid & PMUSAMPLE_TASK_HAS_CGROUP)
		pose->cgroup = trace_reader_cgroup(history->reader, task->cgroup_id);
	pose_describe(pose, sample);
	g_hash_table_add(history->poses, pose);
	return pose;
}

static const struct pose *pose_of(struct history *history, const struct trace_sample *sample)
{
	const struct trace_sections *sections = &sample->sections;

	return obtain_pose(history,
			   &(struct pose_key){
				   NULL, sample->comm, sample->call.name, sample->call.object,
				   sample->call.holders, sample->record.pid, sample->record.tid,
				   sections->syscall ? sections->syscall->owner : 0,
				   awaited_child(sample), sample->record.state,
				   sections->observed ? sections->observed->section.info : 0 },
			   sample);
}

static const struct pose *waker_of(struct history *history, const struct trace_sample *sample)
{
	const struct pmusample_waker_section *waker = sample->sections.waker;

	if (!waker || !(waker->section.valid & PMUSAMPLE_WAKER_HAS_TIME))
		return NULL;
	return obtain_pose(
		history,
		&(struct pose_key){
			.comm = g_intern_string(strndupa(waker->comm, sizeof(waker->comm))),
			.pid = waker->pid,
			.tid = waker->tid,
			.is_signal = !!(waker->section.valid & PMUSAMPLE_WAKER_IS_SIGNAL) },
		sample->waker);
}

static struct stay *last_of(const GArray *stays)
{
	return stays->len ? &g_array_index(stays, struct stay, stays->len - 1) : NULL;
}

/* A look can stand for many passes. Make one of its own, at @index + 1, of those after @time. */
static bool split_look(GArray *looks, unsigned int index, int64_t time, uint64_t period)
{
	struct stay *look = &g_array_index(looks, struct stay, index), later = *look;

	later.weight = (later.end - time + period - 1) / period * period;
	if (later.weight >= look->weight)
		return false;
	look->weight -= later.weight;
	look->end = MAX(look->start, look->end - (int64_t)later.weight);
	later.start = look->end;
	g_array_insert_val(looks, index + 1, later);
	return true;
}

/*
 * Wall has seen parts of a wait that is now known exactly. Of those, only its looks at the run
 * queue tell more.
 */
static void cover_looks(GArray *looks, int64_t start, uint64_t period)
{
	for (unsigned int i = looks->len; i-- && g_array_index(looks, struct stay, i).end > start;) {
		enum doing doing = g_array_index(looks, struct stay, i).pose->doing;
		unsigned int covered = i + (doing != DOING_RUN && split_look(looks, i, start, period));

		if (doing == DOING_QUEUE)
			g_array_index(looks, struct stay, covered).weight = 0;
		else if (doing != DOING_RUN)
			g_array_remove_index(looks, covered);
	}
}

static void add_wait(struct history *history, struct life *life, const struct trace_event *event)
{
	const struct trace_sample *sample = event->sample;
	const struct pmusample_observed_section *observed = sample->sections.observed;
	const struct stay *last = last_of(life->waits);
	int64_t period = (int64_t)MIN(sample->record.period, INT64_MAX / 4);
	int64_t start = observed ? trace_time(trace_reader_config(history->reader), observed->time) :
				   event->time - period;
	struct stay wait = { .pose = pose_of(history, sample),
			     .waker = waker_of(history, sample),
			     .cpu = sample_cpu(sample) };

	start = CLAMP(start, event->time - 2 * period - (int64_t)NSEC_PER_SEC, event->time);
	wait.start = MAX(MAX(start, history->begin), last ? last->end : history->not_before);
	wait.end = start + period;
	if (wait.end <= wait.start)
		return;
	wait.woken = wait.end - (sample->sections.waker ?
					 (int64_t)MIN(sample->sections.waker->runnable,
						      (uint64_t)(wait.end - wait.start)) :
					 0);
	cover_looks(life->looks, wait.start, MAX(history->wall_period, 1));
	g_array_append_val(life->waits, wait);
}

/* A pass that is late leaves a gap between two looks at one wait. */
static bool still_waits(const struct life *life, const struct stay *look)
{
	const struct stay *wait = last_of(life->waits);

	return look->pose->doing > DOING_QUEUE && (!wait || wait->end <= look->end);
}

static void add_look(struct history *history, struct life *life, const struct trace_event *event)
{
	const struct trace_sample *sample = event->sample;
	struct stay look = { event->time - (int64_t)MIN(sample->record.period, INT64_MAX / 4),
			     event->time, .weight = sample->record.period, pose_of(history, sample),
			     .cpu = sample_cpu(sample) };
	struct stay *last = last_of(life->looks);

	history->last_pass = event->time;
	if (look.start < history->not_before) {
		look.start = history->not_before;
		look.weight = MAX(look.end - look.start, 1);
	}
	if (look.pose->doing == DOING_RUN && look.cpu < trace_reader_config(history->reader)->header.cpus) {
		while (history->running->len <= look.cpu)
			g_ptr_array_add(history->running, stays_new());
		g_array_append_val(history->running->pdata[look.cpu], look);
	}
	if (last && last->pose == look.pose && last->weight && last->cpu == look.cpu &&
	    (look.start <= last->end + (int64_t)history->wall_period || still_waits(life, last))) {
		last->end = look.end;
		last->weight += look.weight;
		return;
	}
	look.start = MIN(MAX(look.start, last ? last->end : history->begin), look.end);
	g_array_append_val(life->looks, look);
}

static void add_trigger(struct history *history, const struct pmusample_trigger_record *trigger)
{
	if (trigger->kind == PMUSAMPLE_KIND_WAIT && !history->wait) {
		history->wait = trigger->id;
		history->has_waits = true;
	} else if (trigger->kind == PMUSAMPLE_KIND_WALL && !history->wall) {
		history->wall = trigger->id;
		history->wall_period = MIN(trigger->period ?:
						   NSEC_PER_SEC / MAX(trigger->frequency, 1),
					   PMUSAMPLE_MAX_PERIOD);
	}
}

void history_add(struct history *history, const struct trace_event *event, bool chosen)
{
	const struct trace_sample *sample = event->sample;

	if (event->type == PMUSAMPLE_RECORD_TRIGGER) {
		add_trigger(history, (const void *)event->record);
	} else if (event->type >= PMUSAMPLE_RECORD_THREAD && event->type <= PMUSAMPLE_RECORD_EXIT) {
		history->begin = MIN(history->begin, event->time);
		add_thread(history, event);
	} else if (chosen && sample->record.tid &&
		   (sample->record.trigger == history->wait || sample->record.trigger == history->wall)) {
		history->begin = MIN(history->begin, event->time);
		history->end = MAX(history->end, event->time);
		(sample->record.trigger == history->wait ? add_wait : add_look)(
			history, obtain_life(history, sample->record.tid, sample->record.pid), event);
	}
}

const struct stay *stay_after(const GArray *stays, int64_t time)
{
	unsigned int low = 0, high = stays->len;

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (g_array_index(stays, struct stay, middle).end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low < stays->len ? &g_array_index(stays, struct stay, low) : NULL;
}

/* A pass over many threads can take far longer than its period. */
const struct stay *history_final_look(const struct history *history, const struct life *life)
{
	const struct stay *look = last_of(life->looks), *wait = last_of(life->waits);
	int64_t slack = MAX(2 * (int64_t)history->wall_period, (history->end - history->begin) / 4);

	return look && life->died > history->last_pass && (!wait || wait->end <= look->end) &&
	       look->end >= history->last_pass - slack ? look : NULL;
}
