// SPDX-License-Identifier: GPL-2.0-only
/* Finds the thread that a wait on a futex depends on. The kernel does not know, but the C library does. */

#include <linux/pid_namespace.h>

#include "base/syscall.h"
#include "sample/objects.h"
#include "unwind/pages.h"

/* The word of a plain lock that has waiters, in glibc and in most other runtimes. */
#define CONTENDED	2
/* The bits that the kind of a glibc mutex can have. */
#define MUTEX_KINDS	0x3f3

/* The start of glibc's pthread_mutex_t. */
struct glibc_mutex {
	u32 word, depth, owner, users, kind;
};

/* The thread that the waiter knows by this id, or NULL. Only a shared futex can be another process's. */
static struct task_struct *find_thread(struct task_struct *waiter, u32 id, u32 operation)
{
	struct pid_namespace *namespace = task_active_pid_ns(waiter);
	struct task_struct *thread = namespace && id && id <= PID_MAX_LIMIT ?
				     pid_task(find_pid_ns(id, namespace), PIDTYPE_PID) : NULL;

	return thread && (thread->tgid == waiter->tgid || !(operation & FUTEX_PRIVATE_FLAG)) ?
		       thread : NULL;
}

/* The id of the owner of what may be a mutex, or 0. */
static u32 read_owner(u64 address, bool in_word, bool in_switch)
{
	size_t size = in_word ? sizeof(u32) : sizeof(struct glibc_mutex);
	size_t first = min_t(size_t, size, PAGE_SIZE - offset_in_page(address));
	struct glibc_mutex mutex;

	if (!pms_read_user(&mutex, address, first, in_switch) ||
	    (first < size &&
	     !pms_read_user((void *)&mutex + first, address + first, size - first, in_switch)))
		return 0;
	if (in_word)
		return mutex.word & FUTEX_TID_MASK;
	return mutex.word && mutex.word <= CONTENDED && mutex.users && !(mutex.kind & ~MUTEX_KINDS) ?
		       mutex.owner : 0;
}

void pms_describe_futex(struct pmusample_syscall_section *section, const struct pms_sample *sample,
			const unsigned long *args)
{
	u32 operation = args[1], command = operation & FUTEX_CMD_MASK, expected = args[2];
	/* A robust mutex, or one that inherits priority, has its owner in its word. */
	bool in_word = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 ||
		       (expected & FUTEX_WAITERS && expected & FUTEX_TID_MASK &&
			(expected & FUTEX_TID_MASK) <= PID_MAX_LIMIT && !(operation & FUTEX_PRIVATE_FLAG));
	/* Condition variables wait with a bitset, and so does a lock with a timeout. */
	bool is_mutex = in_word || (expected == CONTENDED && command == FUTEX_WAIT);
	struct task_struct *owner = NULL;

	if (!pms_futex_waits(operation))
		return;
	section->section.info = is_mutex ? PMUSAMPLE_OBJECT_MUTEX : PMUSAMPLE_OBJECT_FUTEX;
	if (sample->waker && is_mutex) {
		/* The wait is over. Unless a signal ended it, whoever did so had the mutex. */
		if (!(sample->waker->section.valid & PMUSAMPLE_WAKER_IS_SIGNAL))
			section->owner = sample->waker->tid;
		return;
	}
	rcu_read_lock();
	if (!sample->waker && (in_word || expected == CONTENDED))
		owner = find_thread(sample->task,
				    read_owner(args[0], in_word, pms_sample_in_switch(sample)),
				    operation);
	if (owner) {
		section->section.info = PMUSAMPLE_OBJECT_MUTEX;
	} else {
		/* pthread_join() waits for the word that the thread's exit clears. */
		owner = find_thread(sample->task, expected, FUTEX_PRIVATE_FLAG);
		if (owner && (unsigned long)READ_ONCE(owner->clear_child_tid) != args[0])
			owner = NULL;
	}
	section->owner = owner ? owner->pid : 0;
	rcu_read_unlock();
}
