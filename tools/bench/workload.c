// SPDX-License-Identifier: GPL-2.0-only
/*
 * The benchmark's fixed jobs. Each times itself, so that a profiler's start
 * and end stay out of the figure, and writes to RESULT the nanoseconds that it
 * took and the overflow interrupts that came meanwhile.
 *
 *	workload RESULT JOB ARGUMENTS...
 */
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define noinline __attribute__((noinline))
#define keep(pointer) asm volatile("" : : "r"(pointer) : "memory")

/* The leaf, the job, main, and the C library's three. */
#define OTHER_FRAMES 6
#define USUAL_FRAMES 22
/* Nanoseconds. No interrupt is shorter, and no reading of the clock is longer. */
#define LEAST_INTERRUPT 500
#define CROWD_STACK (16 << 10)
#define MAX_CROWD 2000

static uint64_t elapsed, interrupts;

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* The sum of the PMU's lines in /proc/interrupts. */
static uint64_t pmu_interrupts(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char *line = NULL, *next, *end;
	uint64_t total = 0;
	size_t size;

	if (!file)
		err(1, "/proc/interrupts");
	while (getline(&line, &size, file) > 0) {
		if (!strstr(line, "arm-pmu") && !strstr(line, "PMI:"))
			continue;
		end = strchr(line, ':') + 1;
		do {
			next = end;
			total += strtoull(next, &end, 10);
		} while (end != next);
	}
	free(line);
	fclose(file);
	return total;
}

static void start_timing(void)
{
	interrupts = pmu_interrupts();
	elapsed = now();
}

static void stop_timing(void)
{
	elapsed = now() - elapsed;
	interrupts = pmu_interrupts() - interrupts;
}

/* An emulator runs these at many times its usual speed, and counts them all the same. */
static noinline void spin(long units)
{
	while (units--)
		asm volatile(".rept 250\n\tnop\n\t.endr");
}

static noinline void read_zeroes(long units)
{
	int zero = open("/dev/zero", O_RDONLY);
	char buffer[4096];

	while (units--) {
		if (read(zero, buffer, sizeof(buffer)) < 0)
			err(1, "/dev/zero");
	}
	close(zero);
}

static noinline void descend(long depth, long frame_size, void (*leaf)(long), long units)
{
	char padding[frame_size + 1];

	keep(padding);
	if (depth > 1)
		descend(depth - 1, frame_size, leaf, units);
	else
		leaf(units);
	keep(padding);
}

static long number(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < 0)
		errx(2, "%s is not a count", text);
	return value;
}

static pid_t checked_fork(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	return pid;
}

static void reap_all(void)
{
	int status;

	while (wait(&status) > 0) {
		if (status)
			errx(1, "a child ended with status %#x", status);
	}
}

/* stack FRAMES FRAME_SIZE UNITS */
static void job_stack(char **args)
{
	start_timing();
	descend(number(args[0]) - OTHER_FRAMES, number(args[1]), spin, number(args[2]));
	stop_timing();
}

/* Each of 256 functions calls another at random, so no two samples have the same stack. */
static void (*const wanderers[256])(long depth, uint64_t path);

#define FOUR(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define SIXTEEN(each, n) FOUR(each, n##0) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3)
#define SIXTY_FOUR(each, n) SIXTEEN(each, n##0) SIXTEEN(each, n##1) SIXTEEN(each, n##2) SIXTEEN(each, n##3)
#define ALL(each) SIXTY_FOUR(each, 0) SIXTY_FOUR(each, 1) SIXTY_FOUR(each, 2) SIXTY_FOUR(each, 3)
#define WANDERER(n)										\
	static __attribute__((noipa)) void wander##n(long depth, uint64_t path)			\
	{											\
		if (depth > 1)									\
			wanderers[path >> 56](depth - 1, path * 6364136223846793005ULL + 1);	\
		else										\
			spin(100);								\
		keep(#n);									\
	}
#define ADDRESS(n) wander##n,

ALL(WANDERER)
static void (*const wanderers[256])(long depth, uint64_t path) = { ALL(ADDRESS) };

/* wander UNITS */
static void job_wander(char **args)
{
	start_timing();
	for (long left = number(args[0]) / 100; left; left--)
		wanderers[left % 256](USUAL_FRAMES - OTHER_FRAMES, left * 0x9e3779b97f4a7c15);
	stop_timing();
}

/* syscall UNITS */
static void job_syscall(char **args)
{
	start_timing();
	descend(USUAL_FRAMES - OTHER_FRAMES, 0, read_zeroes, number(args[0]));
	stop_timing();
}

static void bounce(int from, int to, long rounds, long units)
{
	char byte = 0;

	while (rounds--) {
		spin(units);
		if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
			err(1, "pipe");
	}
}

static int pipes[2][2];

static void *bounce_back(void *data)
{
	char **args = data, byte;

	if (read(pipes[0][0], &byte, 1) == 1)
		bounce(pipes[0][0], pipes[1][1], number(args[0]), number(args[1]));
	return NULL;
}

/* pingpong ROUNDS UNITS: two threads work in turn, so that each waits once in a round */
static void job_pingpong(char **args)
{
	pthread_t other;

	/*
	 * Otherwise a thread that is woken can preempt its waker, which then finds its answer with
	 * no wait.
	 */
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}) ||
	    pipe(pipes[0]) || pipe(pipes[1]) || pthread_create(&other, NULL, bounce_back, args))
		err(1, "pingpong");
	/* A recorder has work to do at its start. */
	sleep(3);
	start_timing();
	bounce(pipes[1][0], pipes[0][1], number(args[0]), number(args[1]));
	stop_timing();
}

/* parallel CPUS UNITS: the usual stack, on each of the first CPUs */
static void job_parallel(char **args)
{
	cpu_set_t only;

	start_timing();
	for (long cpu = number(args[0]); cpu--;) {
		if (checked_fork())
			continue;
		CPU_ZERO(&only);
		CPU_SET(cpu, &only);
		if (sched_setaffinity(0, sizeof(only), &only))
			err(1, "CPU %ld", cpu);
		descend(USUAL_FRAMES - OTHER_FRAMES, 0, spin, number(args[1]));
		_exit(0);
	}
	reap_all();
	stop_timing();
}

static int by_length(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

/*
 * interrupts COUNT: watch the clock for so many interruptions, and give the time of the
 * middle half of them by length. Ticks and background work fall outside that half.
 */
static void job_interrupts(char **args)
{
	long count = number(args[0]);
	uint64_t *lengths = calloc(count, sizeof(*lengths));

	if (!lengths)
		err(1, "calloc");
	for (uint64_t seen = 0, before = now(), after; seen < (uint64_t)count; before = after) {
		after = now();
		if (after - before > LEAST_INTERRUPT)
			lengths[seen++] = after - before;
	}
	qsort(lengths, count, sizeof(*lengths), by_length);
	for (interrupts = 0; interrupts < (uint64_t)count / 2; interrupts++)
		elapsed += lengths[count / 4 + interrupts];
	free(lengths);
}

static int bell;

static noinline void doze(long unused __attribute__((unused)))
{
	for (;;)
		syscall(SYS_futex, &bell, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
}

static void *sleeper(void *unused)
{
	descend(USUAL_FRAMES - OTHER_FRAMES, 0, doze, 0);
	return unused;
}

/* sleepers THREADS WAKE ROUNDS UNITS: spin beside threads that sleep, or wake each round */
static void job_sleepers(char **args)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 << 10);
	for (long i = number(args[0]); i--;) {
		if (pthread_create(&thread, &attr, sleeper, NULL))
			errx(1, "cannot create a thread");
	}
	/* Let the first pass, which is always in full, go by. */
	sleep(1);

	start_timing();
	for (long round = number(args[2]); round--;) {
		if (number(args[1]))
			syscall(SYS_futex, &bell, FUTEX_WAKE_PRIVATE, INT32_MAX, NULL, NULL, 0);
		spin(number(args[3]));
	}
	stop_timing();
}

static int leash[2];

static int wait_on_leash(void *unused __attribute__((unused)))
{
	char byte;

	close(leash[1]);
	return read(leash[0], &byte, 1) != 0;
}

/*
 * Start processes that live until the returned descriptor is closed. They share this
 * one's memory. To a profiler that is a fork like any other, but the kernel's own cost
 * for it is far smaller, and so is the noise in that cost.
 */
static int start_crowd(long count)
{
	static char stacks[MAX_CROWD][CROWD_STACK] __attribute__((aligned(16)));

	if (count > MAX_CROWD)
		errx(2, "a crowd is at most %d processes", MAX_CROWD);
	if (pipe2(leash, O_CLOEXEC))
		err(1, "pipe");
	while (count--) {
		if (clone(wait_on_leash, stacks[count] + CROWD_STACK, CLONE_VM | SIGCHLD, NULL) < 0)
			err(1, "clone");
	}
	close(leash[0]);
	return leash[1];
}

/* storm PROCESSES ROUNDS: in each round all are born, then all end */
static void job_storm(char **args)
{
	start_timing();
	for (uint64_t round = number(args[1]); round; round--) {
		close(start_crowd(number(args[0])));
		reap_all();
	}
	/* A reader that lags has work left to pay for. */
	spin(2000000);
	stop_timing();
}

/* command PROCESSES COMMAND...: time a command, with so many other processes alive */
static void job_command(char **args)
{
	int crowd = start_crowd(number(args[0]));
	int status;
	pid_t pid;

	usleep(200000);
	start_timing();
	if (posix_spawnp(&pid, args[1], NULL, NULL, args + 1, environ))
		errx(1, "cannot run %s", args[1]);
	if (waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s failed", args[1]);
	stop_timing();
	close(crowd);
	reap_all();
}

static const struct job {
	const char *name;
	int arguments;
	void (*run)(char **args);
} jobs[] = {
	{ "stack", 3, job_stack },
	{ "wander", 1, job_wander },
	{ "syscall", 1, job_syscall },
	{ "pingpong", 2, job_pingpong },
	{ "parallel", 2, job_parallel },
	{ "interrupts", 1, job_interrupts },
	{ "sleepers", 4, job_sleepers },
	{ "storm", 2, job_storm },
	{ "command", 2, job_command },
	{ NULL },
};

int main(int argc, char **argv)
{
	const struct job *job = jobs;
	FILE *result;

	while (job->name && (argc < 3 + job->arguments || strcmp(job->name, argv[2])))
		job++;
	if (!job->name)
		errx(2, "usage: workload RESULT JOB ARGUMENTS...");
	job->run(argv + 3);

	result = fopen(argv[1], "w");
	if (!result)
		err(1, "%s", argv[1]);
	fprintf(result, "%ju %ju\n", (uintmax_t)elapsed, (uintmax_t)interrupts);
	if (fclose(result))
		err(1, "%s", argv[1]);
	return 0;
}
