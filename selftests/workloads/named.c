// SPDX-License-Identifier: GPL-2.0-only
/* named MODE [ARGUMENT]: work under known names. Its builds differ in what WORK is called. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#ifndef WORK
#define WORK alpha
#endif

#define KEPT	__attribute__((noipa))
#define PART_MS	40

/* A stall of the host counts for little, so that a part always gets its samples. */
#define FOR_MS(ms)								\
	for (long left = (ms) * 1000L, then = clock(), now; left > 0;		\
	     now = clock(), left -= now - then < 1000 ? now - then : 1000, then = now)

#define SPIN(ms)						\
	FOR_MS(ms)						\
		for (int i = 0; i < 100000; i++)		\
			asm volatile("")

static KEPT void WORK(long ms)
{
	SPIN(ms);
}

static KEPT void renamed(void)
{
	SPIN(PART_MS);
}

static void *exec_from_thread(void *path)
{
	prctl(PR_SET_NAME, "first");
	WORK(PART_MS);
	execl(path, path, "rename", NULL);
	abort();
}

static void *work_as(void *name)
{
	prctl(PR_SET_NAME, name);
	WORK(PART_MS / 2);
	return NULL;
}

static void in_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, argument))
		abort();
	pthread_join(thread, NULL);
}

static KEPT __attribute__((section("jit_code"))) void template(void)
{
	for (int i = 0; i < 30000; i++)
		asm volatile("");
}

static void jit(void)
{
	extern char __start_jit_code[], __stop_jit_code[];
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];
	FILE *map;

	for (int i = 0; i < 3; i++)
		memcpy(code + 1024 * i, __start_jit_code, __stop_jit_code - __start_jit_code);
	__builtin___clear_cache(code, code + 4096);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (!map || mprotect(code, 4096, PROT_READ | PROT_EXEC))
		abort();
	fprintf(map, "%lx 400 JS:*with spaces a.js:1\n%lx 400 crlf\r\n%lx 400 tor", (long)code,
		(long)code + 1024, (long)code + 2048);
	fclose(map);
	template();
	for (int i = 0; i < 3; i++)
		FOR_MS(PART_MS)
			((void (*)(void))(code + 1024 * i))();
}

static KEPT void deep(int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		deep(depth - 1);
	else
		WORK(PART_MS);
	asm volatile("");
}

/* On every architecture a frame begins with the address of its caller's. */
#define UNDER_BROKEN_CHAIN(name, bad)					\
static KEPT void name(void)						\
{									\
	void *volatile *frame = __builtin_frame_address(0);		\
	void *good = *frame;						\
									\
	*frame = (void *)(bad);						\
	WORK(PART_MS);							\
	*frame = good;							\
}

UNDER_BROKEN_CHAIN(looping, frame)
UNDER_BROKEN_CHAIN(into_kernel, -4096L) /* NOLINT(performance-no-int-to-ptr) */

/* A chain that breaks only behind main would count as whole. */
static KEPT void break_chains(void)
{
	looping();
	into_kernel();
}

static KEPT void tiny(void)
{
	for (int i = 0; i < 3; i++)
		asm volatile("");
}

#ifdef __powerpc64__
/* As the linker's stubs do, it has no frame and saves the link register outside its slot. */
static KEPT __attribute__((optimize("omit-frame-pointer"))) void stub(void)
{
	asm volatile("mflr 0; std 0, 8(1); .cfi_offset 65, 8; nop; .cfi_restore 65" : : : "r0");
}
#else
#define stub tiny
#endif

static KEPT void middle(void)
{
	tiny();
	stub();
}

static KEPT void outer(void)
{
	FOR_MS(8 * PART_MS)
		for (int i = 0; i < 5000; i++)
			middle();
}

static KEPT void read_clock(void)
{
	struct timespec time;

	FOR_MS(2 * PART_MS)
		for (int i = 0; i < 1000; i++)
			clock_getres(CLOCK_MONOTONIC, &time);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "spin")) {
		WORK(atol(argv[2]));
	} else if (!strcmp(mode, "serve")) {
		/* Work once for each byte of input, and answer it. */
		for (; getchar() != EOF; putchar('\n'), fflush(stdout))
			WORK(PART_MS);
	} else if (!strcmp(mode, "exec")) {
		in_thread(exec_from_thread, argv[2]);
	} else if (!strcmp(mode, "rename")) {
		WORK(PART_MS);
		prctl(PR_SET_NAME, "third");
		renamed();
	} else if (!strcmp(mode, "threads")) {
		for (int i = 2; i < argc; i++)
			in_thread(work_as, argv[i]);
	} else if (!strcmp(mode, "jit")) {
		jit();
	} else if (!strcmp(mode, "cut")) {
		deep(200);
		break_chains();
	} else if (!strcmp(mode, "calls")) {
		outer();
		read_clock();
	} else {
		return 2;
	}
	return 0;
}
