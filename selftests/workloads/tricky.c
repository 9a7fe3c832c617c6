// SPDX-License-Identifier: GPL-2.0-only
/*
 * tricky [THREADS]: work in leaf() under stacks that are hard to walk; or wait for ever in THREADS.
 * With 0 it exits, by a function that the loader has yet to bind.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile int done;

/* A stall of the host counts for little, so that it always gets its samples. */
static KEPT void leaf(void)
{
	for (long left = 60000, then = clock(), now; left > 0;
	     now = clock(), left -= now - then < 1000 ? now - then : 1000, then = now)
		for (int i = 0; i < 100000; i++)
			asm volatile("");
}

static KEPT void handler(int number)
{
	leaf();
	done = 1;
}

static KEPT void interrupted(void)
{
	while (!done)
		;
}

static KEPT void take_signal(int flags)
{
	sigaltstack(&(stack_t){ .ss_sp = malloc(1 << 17), .ss_size = 1 << 17 }, NULL);
	sigaction(SIGVTALRM, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
	done = 0;
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 10000 }, NULL);
	interrupted();
}

static KEPT void on_other_stack(void)
{
	take_signal(SA_ONSTACK);
}

static KEPT void untouched(void)
{
	char room[100 << 10];

	leaf();
	asm volatile("" : : "r" (room));
}

static KEPT void realigned(int size)
{
	char aligned[64] __attribute__((aligned(256)));
	char *varying = __builtin_alloca(size);

	leaf();
	asm volatile("" : : "r" (aligned), "r" (varying));
}

static KEPT void deep(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		deep(depth - 1);
	else
		leaf();
}

static KEPT void *thread(void *unused)
{
	leaf();
	return NULL;
}

/* It calls its argument, and keeps a frame pointer. */
static KEPT __attribute__((used, section("template"), optimize("no-omit-frame-pointer")))
void call_it(void (*function)(void))
{
	function();
	asm volatile("");
}

static KEPT void generated(void)
{
	extern char __start_template[], __stop_template[];
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, __start_template, __stop_template - __start_template);
	__builtin___clear_cache(code, code + 4096);
	((typeof(&call_it))code)(leaf);
}

static KEPT void stuck(void)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&mutex);
	if (write(1, "\n", 1) == 1)
		pthread_mutex_lock(&mutex);
}

static KEPT void *stuck_thread(void *unused)
{
	stuck();
	return NULL;
}

static KEPT void bind_late(void)
{
	_exit(0);
}

int main(int argc, char **argv)
{
	pthread_t other;

	if (argc > 1 && !atoi(argv[1]))
		bind_late();
	for (int i = 1; argc > 1 && i < atoi(argv[1]); i++)
		if (pthread_create(&other, NULL, stuck_thread, NULL))
			return 1;
	if (argc > 1)
		stuck();
	on_other_stack();
	take_signal(0);
	untouched();
	realigned(argc * 100);
	deep(400);
	generated();
	return pthread_create(&other, NULL, thread, NULL) || pthread_join(other, NULL);
}
