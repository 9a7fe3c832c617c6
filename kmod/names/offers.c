// SPDX-License-Identifier: GPL-2.0-only
/*
 * Probes put offers into a fixed array of slots, without a lock. What was mapped before
 * the recorder came, or did not fit, is found by a walk over all processes. The recorder's
 * own reads drive that walk, whenever no slot is ready.
 */

#include <linux/cred.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/slab.h>

#include "base/clock.h"
#include "base/queues.h"
#include "base/task.h"
#include "names/map_record.h"
#include "names/map_walk.h"
#include "names/offers.h"

#define SLOTS		128
#define SEEN_SLOTS	2048
#define JIT_BITS	(1 << 17)
#define MAX_ANCESTORS	4
#define EXPIRY_TICK	(HZ / 4)

enum slot_state { SLOT_FREE, SLOT_FILLING, SLOT_READY };

/* @path holds a reference, unless its dentry is NULL. It has done so since @since. */
struct slot {
	atomic_t state;
	u64 since;
	struct path path;
	struct pmusample_offer offer;
};

/**
 * struct pms_offers - a run's offers
 * @filters: the run's
 * @unwinder: likewise, or NULL
 * @open: a recorder takes offers
 * @holds: it may open the files, so references to them are kept
 * @key: for the hashes in @seen
 * @seen: the hashes of recent offers, each with the time up to which it is not repeated
 * @jits: by a hash of its pid, whether a process has run generated code since its exec
 * @next_slot: counts the slots that probes have asked for
 * @slots: the offers that have not been read
 * @must_walk: another walk is due
 * @kick: wakes the recorder, and queues @expiry
 * @wait: where the recorder sleeps
 * @expiry: lets go of files
 * @lock: protects what follows, and the slots that are ready
 * @cursor: the slot to look at first
 * @serial: of the last offer that was read
 * @last: that offer's file
 * @last_since: when it was offered
 * @walk: over all processes
 * @scratch: the map that the walk is looking at
 */
struct pms_offers {
	const struct pms_filters *filters;
	struct pms_unwinder *unwinder;
	bool open;
	bool holds;
	siphash_key_t key;
	struct {
		u64 hash;
		u64 until;
	} seen[SEEN_SLOTS];
	DECLARE_BITMAP(jits, JIT_BITS);
	atomic_t next_slot;
	struct slot slots[SLOTS];
	int must_walk;
	struct irq_work kick;
	struct wait_queue_head wait;
	struct delayed_work expiry;

	struct mutex lock; /* see above */
	unsigned int cursor;
	u64 serial;
	struct path last;
	u64 last_since;
	struct pms_map_walk walk;
	struct pmusample_offer scratch;
};

/*
 * What it takes to follow /proc/PID/map_files for any process: to see the process, to
 * search that folder, to trace the process, and to follow such links at all.
 */
static bool may_open_files(void)
{
	struct user_namespace *ns = &init_user_ns;

	return task_active_pid_ns(current) == &init_pid_ns &&
	       (ns_capable_noaudit(ns, CAP_DAC_READ_SEARCH) || ns_capable_noaudit(ns, CAP_DAC_OVERRIDE)) &&
	       ns_capable_noaudit(ns, CAP_SYS_PTRACE) &&
	       (ns_capable_noaudit(ns, CAP_CHECKPOINT_RESTORE) || ns_capable_noaudit(ns, CAP_SYS_ADMIN));
}

/*
 * A run that is filtered by cgroup has names for all processes, but needs only that cgroup's
 * files. A filter of threads cannot judge a process by its leader, so it wants every process.
 */
static bool is_wanted(const struct pms_offers *offers, struct task_struct *leader)
{
	const struct pms_filter *filter;

	pms_for_each_filter(filter, offers->filters)
		if (filter->action &&
		    (filter->kind == PMUSAMPLE_FILTER_THREAD || pms_action_samples_others(filter->action) ||
		     pms_filter_passes(filter, leader)))
			return true;
	return false;
}

static bool was_offered(const struct pms_offers *offers, u64 hash)
{
	return READ_ONCE(offers->seen[hash % SEEN_SLOTS].hash) == hash &&
	       pms_now() < READ_ONCE(offers->seen[hash % SEEN_SLOTS].until);
}

/* A slot to fill, or NULL. In that case a walk will find the offer again, if its process lives. */
static struct slot *claim_slot(struct pms_offers *offers)
{
	struct slot *slot = &offers->slots[(unsigned int)atomic_fetch_inc(&offers->next_slot) % SLOTS];

	if (atomic_cmpxchg(&slot->state, SLOT_FREE, SLOT_FILLING) != SLOT_FREE) {
		WRITE_ONCE(offers->must_walk, true);
		return NULL;
	}
	memset(&slot->offer, 0, sizeof(slot->offer));
	slot->since = pms_now();
	return slot;
}

static void publish(struct pms_offers *offers, struct slot *slot, u64 hash, u64 until)
{
	WRITE_ONCE(offers->seen[hash % SEEN_SLOTS].until, until);
	WRITE_ONCE(offers->seen[hash % SEEN_SLOTS].hash, hash);
	atomic_set_release(&slot->state, SLOT_READY);
	irq_work_queue(&offers->kick);
}

static void describe_process(struct pmusample_offer *offer, struct task_struct *leader)
{
	u32 ns_tid;

	offer->map.pid = leader->tgid;
	offer->start_time = leader->start_time;
	offer->exec_count = READ_ONCE(leader->self_exec_id);
	pms_task_ns_ids(leader, &offer->ns_pid, &ns_tid);
}

/* The parent, if neither has called exec since the fork; or else NULL. */
static struct task_struct *forked_from(struct task_struct *leader)
{
	struct task_struct *parent;

	if (!(leader->flags & PF_FORKNOEXEC) || !pid_alive(leader))
		return NULL;
	parent = rcu_dereference(leader->real_parent)->group_leader;
	return parent->pid && parent->self_exec_id == leader->self_exec_id ? parent : NULL;
}

/* A process runs its parent's generated code too, so its ancestors are offered with it. Under RCU. */
static void offer_jit(struct pms_offers *offers, struct task_struct *leader, u64 time)
{
	unsigned int i;

	for (i = 0; leader && i <= MAX_ANCESTORS; i++) {
		u64 hash = siphash_3u64(leader->tgid, leader->start_time, leader->self_exec_id,
					&offers->key);
		struct task_struct *parent = forked_from(leader);
		struct slot *slot;

		set_bit(leader->tgid % JIT_BITS, offers->jits);
		slot = was_offered(offers, hash) ? NULL : claim_slot(offers);
		if (!slot)
			return;
		describe_process(&slot->offer, leader);
		slot->offer.flags = PMUSAMPLE_OFFER_JIT;
		slot->offer.map.record.time = time;
		if (parent) {
			slot->offer.parent_pid = parent->tgid;
			slot->offer.parent_start_time = parent->start_time;
		}
		publish(offers, slot, hash, U64_MAX);
		leader = parent;
	}
}

static bool is_elf(const struct pmusample_map_record *record)
{
	return record->build_id_size || record->record.flags & PMUSAMPLE_MAP_PLAIN_ELF;
}

/* One offer serves all maps of an ELF file. Any other file may hold a library at each offset. */
static u64 hash_file(const struct pms_offers *offers, const struct pmusample_map_record *record,
		     bool elf)
{
	const u64 key[] = { record->device, record->inode, record->file_size, record->mtime,
			    record->ctime, elf ? U64_MAX : record->offset };

	return siphash(key, sizeof(key), &offers->key);
}

/* @leader is NULL if the process has gone. */
static void offer_file(struct pms_offers *offers, struct task_struct *leader,
		       const struct pmusample_map_record *record, struct file *file)
{
	u64 hash = hash_file(offers, record, is_elf(record));
	struct slot *slot = was_offered(offers, hash) ? NULL : claim_slot(offers);

	if (!slot)
		return;
	slot->offer.map = *record;
	slot->offer.map.record.length = sizeof(*record) + sizeof(slot->offer.path);
	if (strscpy(slot->offer.path, (const char *)(record + 1), sizeof(slot->offer.path)) < 0)
		memset(slot->offer.path, 0, sizeof(slot->offer.path));
	if (leader)
		describe_process(&slot->offer, leader);
	if (READ_ONCE(offers->holds)) {
		slot->path = *file_user_path(file);
		path_get(&slot->path);
	}
	publish(offers, slot, hash, slot->since + PMUSAMPLE_OFFER_TIME);
}

static bool is_generated(const struct pmusample_map_record *record, const struct file *file)
{
	return file ? record->record.flags & PMUSAMPLE_MAP_GENERATED : !*(const char *)(record + 1);
}

static bool is_open(const struct pms_offers *offers)
{
	return offers && READ_ONCE(offers->open);
}

/* Offer what a new map holds. With a @file it takes a spinlock_t, which sleeps on PREEMPT_RT. */
void pms_offers_add_map(struct pms_offers *offers, const struct pmusample_map_record *record,
			struct file *file)
{
	struct task_struct *leader;

	if (!is_open(offers))
		return;
	rcu_read_lock();
	leader = pid_task(find_pid_ns(record->pid, &init_pid_ns), PIDTYPE_TGID);
	if (!leader || is_wanted(offers, leader)) {
		if (is_generated(record, file))
			offer_jit(offers, leader, record->record.time);
		else if (file)
			offer_file(offers, leader, record, file);
	}
	rcu_read_unlock();
}

/* A JIT's child can generate code into the memory that it inherits, with no new map. */
void pms_offers_add_child(struct pms_offers *offers, struct task_struct *child)
{
	if (!is_open(offers))
		return;
	clear_bit(child->tgid % JIT_BITS, offers->jits);
	if (!test_bit(current->tgid % JIT_BITS, offers->jits))
		return;
	rcu_read_lock();
	offer_jit(offers, child, pms_now());
	rcu_read_unlock();
}

void pms_offers_note_exec(struct pms_offers *offers)
{
	if (is_open(offers))
		clear_bit(current->tgid % JIT_BITS, offers->jits);
}

/* Offer all that is mapped once more. */
void pms_offers_repeat(struct pms_offers *offers)
{
	if (is_open(offers) && !xchg(&offers->must_walk, true))
		irq_work_queue(&offers->kick);
}

/* The oldest offer that has these flags, or NULL. */
static struct slot *find_ready(struct pms_offers *offers, u32 flags)
{
	unsigned int i;

	for (i = 0; i < SLOTS; i++) {
		struct slot *slot = &offers->slots[(offers->cursor + i) % SLOTS];

		if (atomic_read_acquire(&slot->state) == SLOT_READY &&
		    (slot->offer.flags & flags) == flags)
			return slot;
	}
	return NULL;
}

static bool walk_wants(struct pms_map_walk *walk, struct task_struct *leader)
{
	return is_wanted(container_of(walk, struct pms_offers, walk), leader);
}

/* Look at one map. True if that made an offer. */
static bool walk_map(struct pms_map_walk *walk, struct vm_area_struct *vma, pid_t pid)
{
	struct pms_offers *offers = container_of(walk, struct pms_offers, walk);
	struct pms_map map = pms_map_get(vma, vma->vm_start, vma->vm_end, vma->vm_pgoff);
	struct pmusample_map_record *record = &offers->scratch.map;
	int before = atomic_read(&offers->next_slot);

	pms_map_fill(record, &map, pid, pms_now());
	if (!map.file || !(was_offered(offers, hash_file(offers, record, true)) ||
			   was_offered(offers, hash_file(offers, record, false)))) {
		if (map.file)
			pms_map_resolve(record, map.file, sizeof(offers->scratch.path));
		pms_offers_add_map(offers, record, map.file);
	}
	pms_map_put(&map);
	return atomic_read(&offers->next_slot) != before;
}

/* Take one step of the walk. False if there is no walk to make. */
static bool walk(struct pms_offers *offers)
{
	if (!offers->walk.pid && !READ_ONCE(offers->must_walk))
		return false;
	if (!offers->walk.pid) {
		WRITE_ONCE(offers->must_walk, false);
		pms_map_walk_begin(&offers->walk);
	}
	pms_map_walk_step(&offers->walk);
	return true;
}

struct release {
	struct work_struct work;
	struct path path;
};

static void release_path(struct work_struct *work)
{
	struct release *release = container_of(work, struct release, work);

	path_put(&release->path);
	kfree(release);
}

/* The last reference can wait for a frozen or dead file system, so each is put by its own work. */
static void let_go(struct path *path)
{
	struct release *release;

	if (!path->dentry)
		return;
	release = kmalloc(sizeof(*release), GFP_KERNEL | __GFP_NOFAIL);
	INIT_WORK(&release->work, release_path);
	release->path = *path;
	*path = (struct path) {};
	queue_work(pms_workqueue, &release->work);
}

/* Let go of the files that were offered before @time. True if any others are held. */
static bool let_go_before(struct pms_offers *offers, u64 time)
{
	struct slot *slot;
	bool held = false;

	mutex_lock(&offers->lock);
	for (slot = offers->slots; slot < offers->slots + SLOTS; slot++) {
		if (atomic_read_acquire(&slot->state) != SLOT_READY)
			continue;
		if (slot->since < time)
			let_go(&slot->path);
		held |= !!slot->path.dentry;
	}
	if (offers->last_since < time)
		let_go(&offers->last);
	held |= !!offers->last.dentry;
	mutex_unlock(&offers->lock);
	return held;
}

static void expire(struct work_struct *work)
{
	struct pms_offers *offers = container_of(work, struct pms_offers, expiry.work);
	u64 now = pms_now();

	if (let_go_before(offers, now - min_t(u64, now, PMUSAMPLE_OFFER_TIME)))
		queue_delayed_work(pms_workqueue, &offers->expiry, EXPIRY_TICK);
}

static void kick(struct irq_work *work)
{
	struct pms_offers *offers = container_of(work, struct pms_offers, kick);

	wake_up_interruptible(&offers->wait);
	queue_delayed_work(pms_workqueue, &offers->expiry, EXPIRY_TICK);
}

/* The offer's process as the caller's PID namespace sees it, or 0. */
static pid_t local_pid(const struct pmusample_offer *offer)
{
	struct task_struct *leader;
	pid_t pid = 0;

	rcu_read_lock();
	leader = pid_task(find_pid_ns(offer->map.pid, &init_pid_ns), PIDTYPE_TGID);
	if (leader && leader->start_time == offer->start_time)
		pid = task_tgid_vnr(leader);
	rcu_read_unlock();
	return pid;
}

static bool needs_table(struct pms_unwinder *unwinder, const struct pmusample_map_record *map)
{
	u64 key = pms_tables_key(&unwinder->tables, map);
	bool found;

	rcu_read_lock();
	pms_tables_keep(&unwinder->tables, key);
	found = pms_tables_find(&unwinder->tables, key, map->offset) &&
		pms_tables_find(&unwinder->tables, key, map->offset + map->size - 1);
	rcu_read_unlock();
	return !found;
}

static void give_out(struct pms_offers *offers, struct slot *slot, struct pmusample_offer *offer)
{
	*offer = slot->offer;
	if (offers->unwinder && !offer->flags && needs_table(offers->unwinder, &offer->map))
		offer->flags = PMUSAMPLE_OFFER_NEEDS_TABLE;
	offer->local_pid = local_pid(offer);
	atomic_set_release(&slot->state, SLOT_FREE);
}

/* Take the next offer of a JIT, ahead of any files. False if there is none. */
bool pms_offers_next_jit(struct pms_offers *offers, struct pmusample_offer *offer)
{
	struct slot *slot;

	mutex_lock(&offers->lock);
	slot = find_ready(offers, PMUSAMPLE_OFFER_JIT);
	if (slot)
		give_out(offers, slot, offer);
	mutex_unlock(&offers->lock);
	return slot;
}

/* Take the next offer, and let go of the last one's file. False if there is none. */
bool pms_offers_next(struct pms_offers *offers, struct pmusample_offer *offer)
{
	struct slot *slot;

	mutex_lock(&offers->lock);
	let_go(&offers->last);
	while (!(slot = find_ready(offers, 0)) && !fatal_signal_pending(current) && walk(offers))
		cond_resched();
	if (slot) {
		slot->offer.serial = ++offers->serial;
		swap(offers->last, slot->path);
		offers->last_since = slot->since;
		offers->cursor = slot - offers->slots;
		give_out(offers, slot, offer);
	}
	mutex_unlock(&offers->lock);
	return slot;
}

__poll_t pms_offers_poll(struct pms_offers *offers, struct file *file, poll_table *table)
{
	bool ready;

	poll_wait(file, &offers->wait, table);
	mutex_lock(&offers->lock);
	ready = find_ready(offers, 0) || offers->walk.pid || READ_ONCE(offers->must_walk);
	mutex_unlock(&offers->lock);
	return ready ? EPOLLIN | EPOLLRDNORM : 0;
}

/* Open the file of the last offer that was read, as the caller. This can wait for its file system. */
struct file *pms_offers_open_file(struct pms_offers *offers, u64 serial)
{
	struct path path = {};
	struct file *file;
	int err;

	if (!may_open_files())
		return ERR_PTR(-EPERM);
	mutex_lock(&offers->lock);
	if (serial == offers->serial)
		swap(path, offers->last);
	mutex_unlock(&offers->lock);
	if (!path.dentry)
		return ERR_PTR(-ESTALE);

	err = d_is_reg(path.dentry) ? path_permission(&path, MAY_READ | MAY_OPEN) : -EINVAL;
	file = err ? ERR_PTR(err) :
		     dentry_open(&path, O_RDONLY | O_LARGEFILE | O_NONBLOCK, current_cred());
	path_put(&path);
	return file;
}

/* Begin to make offers to the caller. */
int pms_offers_open(struct pms_offers *offers)
{
	int err = -EBUSY;

	mutex_lock(&offers->lock);
	if (!offers->open) {
		/* A new key, so that nothing counts as offered. */
		get_random_bytes(&offers->key, sizeof(offers->key));
		offers->walk.pid = 0;
		WRITE_ONCE(offers->must_walk, true);
		WRITE_ONCE(offers->holds, may_open_files());
		WRITE_ONCE(offers->open, true);
		if (offers->unwinder)
			pms_unwinder_serve(offers->unwinder, true);
		err = 0;
	}
	mutex_unlock(&offers->lock);
	return err;
}

/* A probe that is under way may still make an offer, whose file then expires like any other. */
void pms_offers_close(struct pms_offers *offers)
{
	if (offers->unwinder)
		pms_unwinder_serve(offers->unwinder, false);
	WRITE_ONCE(offers->open, false);
	let_go_before(offers, U64_MAX);
}

/* Offers that are closed, or NULL. */
struct pms_offers *pms_offers_alloc(const struct pms_filters *filters, struct pms_unwinder *unwinder)
{
	struct pms_offers *offers = pms_alloc_for_reader(sizeof(*offers));

	if (!offers)
		return NULL;
	offers->filters = filters;
	offers->unwinder = unwinder;
	offers->walk = (struct pms_map_walk) { .wants = walk_wants, .visit = walk_map };
	init_irq_work(&offers->kick, kick);
	init_waitqueue_head(&offers->wait);
	INIT_DELAYED_WORK(&offers->expiry, expire);
	mutex_init(&offers->lock);
	return offers;
}

/* No probe is left. */
void pms_offers_free(struct pms_offers *offers)
{
	if (!offers)
		return;
	irq_work_sync(&offers->kick);
	/* On PREEMPT_RT the kernel still touches an irq_work for a moment after it is idle. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		synchronize_rcu_expedited();
	cancel_delayed_work_sync(&offers->expiry);
	let_go_before(offers, U64_MAX);
	pms_free(offers);
}
