/* SPDX-License-Identifier: GPL-2.0-only */
/* A decoder that holds a stream to every promise of the UAPI. */
#ifndef SELFTESTS_STREAM_H
#define SELFTESTS_STREAM_H

#include "work.h"

#define SAMPLER(name)	PMUSAMPLE_SAMPLER(name)
#define LAST_SAMPLER	PMUSAMPLE_SECTION_FIELDS
#define STACKS		(SAMPLER(KSTACK) | SAMPLER(USTACK))
/* What a debug kernel's module fills new rings with. */
#define POISON		0xa5

struct bytes {
	char *data;
	size_t size, capacity;
};

/* A repeat has the fields of the sample that it repeats, but for time and cpu. */
struct sample {
	__u64 time, period, ip;
	pid_t pid, tid;
	int cpu, trigger, action, mode, state, flags;
	bool repeat;
	/* By the lifecycle records before it; NULL if they do not tell. */
	const struct pmusample_thread_record *name;
	const struct pmusample_map_record *map;
	const struct pmusample_observed_section *observed;
	union {
		const struct pmusample_section *sections[LAST_SAMPLER + 1];
		struct {
			const void *unused;
			const struct pmusample_thread_section *thread;
			const struct pmusample_task_section *task;
			const struct pmusample_stack_section *kstack, *ustack;
			const struct pmusample_sched_section *sched;
			const struct pmusample_mem_section *mem;
			const struct pmusample_sysmem_section *sysmem;
			const struct pmusample_counters_section *counters, *thread_counters;
			const struct pmusample_branches_section *branches;
			const struct pmusample_regs_section *regs;
			const struct pmusample_stackcopy_section *stackcopy;
			const struct pmusample_waker_section *waker;
			const struct pmusample_syscall_section *syscall;
		};
	};
};

struct stream {
	struct bytes bytes;
	const struct pmusample_header_record *header;
	const struct pmusample_action_record *actions[PMUSAMPLE_MAX_ACTIONS + 1];
	const struct pmusample_trigger_record *triggers[PMUSAMPLE_MAX_TRIGGERS + 1];
	const struct pmusample_counter_record *counters[PMUSAMPLE_MAX_COUNTERS];
	size_t counter_count;
	struct sample *samples;
	size_t sample_count;
	/* Some lifecycle records are missing, so samples may lack names. */
	bool forgetful;
	const struct pmusample_summary_record *summary;
	const struct pmusample_books *books;
};

#define for_each_sample(s, stream) \
	for (const struct sample *s = (stream)->samples; \
	     (s) < (stream)->samples + (stream)->sample_count; (s)++)

/* How many samples s satisfy the condition. */
#define weight_of(from, condition) ({		\
	__u64 weight_ = 0;			\
						\
	for_each_sample(s, from)		\
		weight_ += (condition) ? s->period : 0;	\
	weight_;				\
})

#define count_samples(from, condition) ({					\
	const struct stream *from_ = (from);					\
	size_t count_ = 0;							\
										\
	for_each_sample(s, from_)						\
		count_ += !!(condition);					\
	count_;									\
})

/* The records of one type, as r, which points to a struct pmusample_KIND_record. */
#define for_each_record(r, stream, kind, type)					\
	for (const struct pmusample_##kind##_record *r =			\
		next_record(stream, NULL, PMUSAMPLE_RECORD_##type);		\
	     r; (r) = next_record(stream, r, PMUSAMPLE_RECORD_##type))

#define count_records(from, kind, type, condition) ({				\
	const struct stream *from_ = (from);					\
	size_t count_ = 0;							\
										\
	for_each_record(r, from_, kind, type)					\
		count_ += !!(condition);					\
	count_;									\
})

/* The first such record, which must exist. */
#define find_record(from, kind, type, condition) ({				\
	const struct stream *from_ = (from);					\
	const struct pmusample_##kind##_record *found_ = NULL;			\
										\
	for_each_record(r, from_, kind, type) {					\
		if (condition) {						\
			found_ = r;						\
			break;							\
		}								\
	}									\
	require(found_, "no %s record with %s", #type, #condition);		\
	found_;									\
})

void bytes_append(struct bytes *bytes, const void *data, size_t size);

/* Decode a whole stream, or fail the test. The stream takes the bytes. */
struct stream *stream_check(struct bytes *bytes);
/* Decode a copy of a stream's first records. Only its samples may be used. */
struct stream *stream_so_far(const struct bytes *bytes);
void stream_free(struct stream *stream);
const void *next_record(const struct stream *stream, const void *after, int type);
const struct sample *last_sample(const struct stream *stream);

const char *map_path(const struct pmusample_map_record *map);
bool stack_has(const struct pmusample_stack_section *stack, struct span span);

#define ALL_TRIGGERS 0

__u64 filtered_sum(const struct pmusample_books *books);
__u64 lost_sum(const struct pmusample_books *books);
/* Add one line of the books to a total, having checked that it balances. */
void books_add(struct pmusample_books *total, const struct pmusample_books *line);
struct pmusample_books stream_books(const struct stream *stream, int trigger);

#endif
