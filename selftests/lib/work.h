/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes, threads and functions to be sampled. */
#ifndef SELFTESTS_WORK_H
#define SELFTESTS_WORK_H

#include <time.h>

#include "check.h"

#if __has_attribute(noipa)
#define INTACT __attribute__((noipa))
#else
#define INTACT __attribute__((noinline))
#endif

/* Define a function in a section of its own, so that SPAN() knows where it lies. */
#define SPANNED(name)								\
	extern const char __start_text_##name[], __stop_text_##name[];		\
	INTACT __attribute__((section("text_" #name))) static void name
#define SPAN(name) ((struct span){ (unsigned long)__start_text_##name,		\
				   (unsigned long)__stop_text_##name })

struct span {
	__u64 start, end;
};

/* The end is included: a call that never returns may be the last instruction. */
static inline bool within(struct span span, __u64 address)
{
	return address >= span.start && address <= span.end;
}

static inline __attribute__((always_inline)) void spin(unsigned long turns)
{
	/* The operand keeps POWER's compiler from unrolling it to nothing. */
	while (turns--)
		asm volatile("" : "+r"(turns));
}

__u64 read_clock(clockid_t clock);
__u64 now(void);
void nap(__u64 duration);
/* Compute until this thread has had so much more of a CPU. */
void burn(__u64 duration);
void pin(int cpu);
void rename_self(const char *name);
/* Each rename is a lifecycle record. */
void flood_with_renames(int count);
/* Let nothing else run or be paged in: a request to the host masks interrupts for long. */
void have_the_cpu_alone(void);
/* Call a work_fn with enough of the stack in use for the largest stackcopy. */
void on_deep_stack(void *function);
/* Zeroed memory that children share. */
void *shared(size_t size);
void *map_pages(size_t size, int protection);
/* The path of a program of workloads/. */
const char *workload(const char *name);

typedef void work_fn(void *argument);

void spin_forever(void *unused);
void sleep_forever(void *unused);
void do_nothing(void *unused);
/* Become workloads/busy, which computes for as long as the string says. */
void exec_busy(void *milliseconds);

/* A system call from a function with a frame, so that its caller is on the stack. */
long framed_syscall(long number, long a, long b, long c, long d);
/* Call the function below a frame whose link leads to next. It must not return. */
void below_forged_frame(void *next, work_fn *function);
/* As next: the frame leads to itself. */
#define OWN_FRAME ((void *)1)

pid_t spawn(work_fn *function, void *argument);
/* The child waits for resume(), so that a filter can name it first. */
pid_t spawn_held(work_fn *function, void *argument);
void resume(pid_t pid);
pid_t spawn_spinner(int cpu);
/* Wait for a child, which must succeed. */
void reap(pid_t pid);
void kill_and_reap(pid_t pid);

/* Start a detached thread, and return its id. */
pid_t spawn_thread(work_fn *function, void *argument);
pid_t spawn_thread_on(void *stack, size_t size, work_fn *function, void *argument);
/* Wait until the kernel has forgotten a thread of this process. */
void await_thread(pid_t tid);

#endif
