// SPDX-License-Identifier: GPL-2.0-only
/*
 * busy		spin for ever
 * busy MS		spin for that much CPU time
 * busy -n LOOPS	do a fixed amount of work, and touch 2,000 new pages
 * busy -t THREADS	start that many more threads, and sleep in all of them
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGES	2000
#define MS	(CLOCKS_PER_SEC / 1000)

static __attribute__((noinline)) void busy_loop(long loops)
{
	for (volatile long i = 0; i < loops; i++)
		;
}

static int touch_pages(void)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return 1;
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		memory[i * page] = 1;
	return 0;
}

static void *sleep_forever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

int main(int argc, char **argv)
{
	clock_t then = clock();

	if (argc == 3 && !strcmp(argv[1], "-t")) {
		pthread_t thread;

		for (long i = atol(argv[2]); i > 0; i--)
			if (pthread_create(&thread, NULL, sleep_forever, NULL))
				return 1;
		sleep_forever(NULL);
	}
	if (argc == 3) {
		busy_loop(atol(argv[2]));
		return touch_pages();
	}
	/* A stall of the host counts for little, so that the work always gets its samples. */
	for (long done = 0; argc == 1 || done < atol(argv[1]) * MS;) {
		clock_t now;

		busy_loop(200000);
		now = clock();
		done += now - then < 5 * MS ? now - then : 5 * MS;
		then = now;
	}
	return 0;
}
