// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "work.h"

__u64 read_clock(clockid_t clock)
{
	struct timespec time;

	sys(clock_gettime(clock, &time));
	return time.tv_sec * SECOND + time.tv_nsec;
}

__u64 now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

void nap(__u64 duration)
{
	struct timespec time = { duration / SECOND, duration % SECOND };

	while (nanosleep(&time, &time) && errno == EINTR)
		;
}

void burn(__u64 duration)
{
	__u64 last = read_clock(CLOCK_THREAD_CPUTIME_ID);

	for (__u64 done = 0; done < duration;) {
		__u64 lap;

		spin(50000);
		lap = read_clock(CLOCK_THREAD_CPUTIME_ID) - last;
		last += lap;
		/* A stall of the host counts for little, so that the work always gets its samples. */
		done += MIN(lap, 5 * MS);
	}
}

void have_the_cpu_alone(void)
{
	sys(mlockall(MCL_CURRENT));
	sys(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
}

INTACT void on_deep_stack(void *function)
{
	volatile char deep[PMUSAMPLE_MAX_STACKCOPY];

	for (size_t i = 0; i < sizeof(deep); i += KIB)
		deep[i] = 1;
	((work_fn *)function)(NULL);
	deep[0] = 0;
}

void rename_self(const char *name)
{
	sys(prctl(PR_SET_NAME, name));
}

void flood_with_renames(int count)
{
	while (count--)
		rename_self("flood");
}

void pin(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sys(sched_setaffinity(0, sizeof(cpus), &cpus));
}

static void *map_anonymous(size_t size, int protection, int sharing)
{
	void *memory = mmap(NULL, size, protection, sharing | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap: %m");
	return memory;
}

void *shared(size_t size)
{
	return map_anonymous(size, PROT_READ | PROT_WRITE, MAP_SHARED);
}

void *map_pages(size_t size, int protection)
{
	return map_anonymous(size, protection, MAP_PRIVATE);
}

const char *workload(const char *name)
{
	char self[PATH_MAX] = "";

	sys(readlink("/proc/self/exe", self, sizeof(self) - 1));
	return text("%s/workloads/%s", dirname(self), name);
}

void spin_forever(void *unused)
{
	for (;;)
		spin(1000);
}

void sleep_forever(void *unused)
{
	for (;;)
		pause();
}

void do_nothing(void *unused)
{
}

void exec_busy(void *milliseconds)
{
	execl(workload("busy"), "busy", milliseconds, NULL);
	die("exec: %m");
}

INTACT long framed_syscall(long number, long a, long b, long c, long d)
{
	return syscall(number, a, b, c, d, 0L, 0L);
}

/* On all three architectures a frame starts with the address of the next. */
INTACT void below_forged_frame(void *next, work_fn *function)
{
	void *volatile *frame = __builtin_frame_address(0);

	*frame = next == OWN_FRAME ? (void *)frame : next;
	function(NULL);
	die("a function returned to a forged frame");
}

static pid_t fork_to(work_fn *function, void *argument, bool held)
{
	pid_t pid = sys(fork());

	if (pid)
		return pid;
	if (held)
		raise(SIGSTOP);
	function(argument);
	_exit(0);
}

pid_t spawn(work_fn *function, void *argument)
{
	return fork_to(function, argument, false);
}

pid_t spawn_held(work_fn *function, void *argument)
{
	pid_t pid = fork_to(function, argument, true);

	sys(waitpid(pid, NULL, WUNTRACED));
	return pid;
}

void resume(pid_t pid)
{
	sys(kill(pid, SIGCONT));
}

pid_t spawn_spinner(int cpu)
{
	pid_t pid = spawn(spin_forever, NULL);
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sys(sched_setaffinity(pid, sizeof(cpus), &cpus));
	return pid;
}

void reap(pid_t pid)
{
	int status;

	sys(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
	require(!status, "child %d ended with status %#x", pid, status);
}

void kill_and_reap(pid_t pid)
{
	int status;

	sys(kill(pid, SIGKILL));
	sys(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)));
	require(!status || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL),
		"child %d had ended with status %#x", pid, status);
}

struct launch {
	work_fn *function;
	void *argument;
	sem_t started;
	pid_t tid;
};

static void *run_thread(void *argument)
{
	struct launch *launch = argument;
	work_fn *function = launch->function;

	argument = launch->argument;
	launch->tid = gettid();
	sem_post(&launch->started);
	function(argument);
	return NULL;
}

pid_t spawn_thread_on(void *stack, size_t size, work_fn *function, void *argument)
{
	struct launch launch = { .function = function, .argument = argument };
	pthread_attr_t attributes;
	pthread_t thread;

	sem_init(&launch.started, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (stack)
		pthread_attr_setstack(&attributes, stack, size);
	else
		pthread_attr_setstacksize(&attributes, size);
	errno = pthread_create(&thread, &attributes, run_thread, &launch);
	require(!errno, "pthread_create: %m");
	pthread_attr_destroy(&attributes);
	sys(TEMP_FAILURE_RETRY(sem_wait(&launch.started)));
	return launch.tid;
}

pid_t spawn_thread(work_fn *function, void *argument)
{
	return spawn_thread_on(NULL, 512 * KIB, function, argument);
}

void await_thread(pid_t tid)
{
	await(tgkill(getpid(), tid, 0));
}
