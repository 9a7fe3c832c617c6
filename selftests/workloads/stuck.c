// SPDX-License-Identifier: GPL-2.0-only
/*
 * stuck SCENE: threads named "victim" are held up by one named "culprit", for ever. Beside them are
 * decoys that wait for longer and are innocent: a pool with no work, one that a ticker feeds, and a
 * sleeper. It prints a line once all have started.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define VICTIMS 3
#define POOL 8

struct queue {
	pthread_mutex_t mutex;
	pthread_cond_t ready;
	int items;
};

static pthread_mutex_t mutexes[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static struct queue queues[3];
static pthread_barrier_t both;
static int ends[2], ends_of_middle[2];

struct start {
	const char *name;
	void (*function)(void);
};

static void *begin(void *data)
{
	const struct start *start = data;

	prctl(PR_SET_NAME, start->name);
	for (;;)
		start->function();
	return NULL;
}

static void threads(int count, const char *name, void (*function)(void))
{
	struct start *start = malloc(sizeof(*start));
	pthread_t thread;

	*start = (struct start){ name, function };
	do {
		if (pthread_create(&thread, NULL, begin, start))
			errx(1, "no thread");
	} while (--count);
}

static void process(const char *name, void (*function)(void))
{
	if (fork())
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	begin(&(struct start){ name, function });
}

static KEPT void slow_sleep(void)
{
	usleep(200000);
}

static KEPT void slow_work(void)
{
	for (time_t start = time(NULL), turns = 0; turns < 300 && time(NULL) < start + 2; turns++)
		for (int i = 0; i < 100000; i++)
			asm volatile("");
}

static KEPT void take(struct queue *queue)
{
	pthread_mutex_lock(&queue->mutex);
	while (!queue->items)
		pthread_cond_wait(&queue->ready, &queue->mutex);
	queue->items--;
	pthread_mutex_unlock(&queue->mutex);
}

static void give(struct queue *queue)
{
	pthread_mutex_lock(&queue->mutex);
	queue->items++;
	pthread_mutex_unlock(&queue->mutex);
	pthread_cond_signal(&queue->ready);
}

static KEPT void no_work(void)
{
	take(&queues[0]);
}

static KEPT void little_work(void)
{
	take(&queues[1]);
}

static KEPT void tick(void)
{
	usleep(100000);
	give(&queues[1]);
}

static KEPT void handle_request(void)
{
	pthread_mutex_lock(&mutexes[0]);
	pthread_mutex_unlock(&mutexes[0]);
	usleep(1000);
}

static KEPT void flush_log(void)
{
	pthread_mutex_lock(&mutexes[0]);
	slow_sleep();
	pthread_mutex_unlock(&mutexes[0]);
	usleep(3000);
}

static void mutex(void)
{
	threads(1, "culprit", flush_log);
	threads(VICTIMS, "victim", handle_request);
}

static pid_t pestered;

static void ignore(int number)
{
}

static void be_pestered(void)
{
	pestered = gettid();
	handle_request();
}

static void pester(void)
{
	usleep(30000);
	tgkill(getpid(), pestered, SIGUSR1);
}

/* Most of the victim's waits are ended by a thread that never has the mutex. */
static void signalled(void)
{
	signal(SIGUSR1, ignore);
	threads(1, "culprit", flush_log);
	threads(1, "victim", be_pestered);
	threads(1, "pest", pester);
}

static KEPT void consume(void)
{
	take(&queues[2]);
}

static KEPT void produce(void)
{
	slow_work();
	give(&queues[2]);
}

static void condition(void)
{
	threads(1, "culprit", produce);
	threads(1, "victim", consume);
}

static KEPT void announce(void)
{
	slow_sleep();
	pthread_cond_broadcast(&queues[2].ready);
}

static void broadcast(void)
{
	threads(1, "culprit", announce);
	threads(VICTIMS, "victim", consume);
}

static KEPT void receive(int fd)
{
	char byte;

	if (read(fd, &byte, 1) != 1)
		exit(0);
}

static KEPT void read_answer(void)
{
	receive(ends[0]);
}

static KEPT void write_answer(void)
{
	slow_work();
	if (write(ends[1], "", 1) != 1)
		exit(0);
}

static void answer_over_ends(void)
{
	process("culprit", write_answer);
	close(ends[1]);
	threads(1, "victim", read_answer);
}

static void by_pipe(void)
{
	if (!pipe(ends))
		answer_over_ends();
}

static void by_unix(void)
{
	if (!socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		answer_over_ends();
}

/* Returns the listener. */
static int connect_client(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(listener, &address, size) || listen(listener, 1) ||
	    getsockname(listener, &address, &size) || connect(ends[0], &address, size))
		err(1, "loopback");
	return listener;
}

static void connect_ends(void)
{
	ends[1] = accept(connect_client(), NULL, NULL);
}

/* The server is too busy to accept the connection. */
static void backlog(void)
{
	int listener = connect_client();

	process("culprit", slow_work);
	close(listener);
	threads(1, "victim", read_answer);
}

static void by_tcp(void)
{
	connect_ends();
	answer_over_ends();
}

static KEPT void lock_file(void (*meanwhile)(void))
{
	int fd = open("lock", O_RDWR | O_CREAT, 0600);

	flock(fd, LOCK_EX);
	if (meanwhile)
		meanwhile();
	close(fd);
	usleep(5000);
}

static KEPT void hold_file(void)
{
	lock_file(slow_sleep);
}

static KEPT void want_file(void)
{
	lock_file(NULL);
}

static void file_lock(void)
{
	process("culprit", hold_file);
	threads(1, "victim", want_file);
}

static KEPT void run_child(void)
{
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_NAME, "culprit");
		slow_work();
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

static void child(void)
{
	threads(1, "victim", run_child);
}

static KEPT void await_one_child(void)
{
	pid_t child = fork();

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		begin(&(struct start){ "culprit", read_answer });
	}
	waitpid(child, NULL, 0);
}

/* The child that is awaited hangs, and the other is busy. */
static void children(void)
{
	if (pipe(ends))
		err(1, "pipe");
	process("sibling", slow_work);
	threads(1, "victim", await_one_child);
}

static KEPT void ask_under_mutex(void)
{
	pthread_mutex_lock(&mutexes[0]);
	read_answer();
	pthread_mutex_unlock(&mutexes[0]);
	usleep(3000);
}

/* From a mutex, over a pipe, to another process. */
static void hops(void)
{
	if (pipe(ends))
		return;
	process("culprit", write_answer);
	threads(1, "middle", ask_under_mutex);
	threads(VICTIMS, "victim", handle_request);
}

static KEPT void sleep_for_ever(void)
{
	sleep(100000);
}

static KEPT void hold_file_for_ever(void)
{
	if (write(ends_of_middle[1], "", 1) == 1)
		sleep_for_ever();
}

static KEPT void keep_file(void)
{
	lock_file(hold_file_for_ever);
}

/* The same with nothing that ever ends: a mutex, a socket and a file's lock. */
static void hang(void)
{
	if (pipe(ends_of_middle))
		return;
	process("culprit", keep_file);
	receive(ends_of_middle[0]);
	connect_ends();
	process("server", want_file);
	close(ends[1]);
	threads(1, "middle", ask_under_mutex);
	while (!pthread_mutex_trylock(&mutexes[0])) {
		pthread_mutex_unlock(&mutexes[0]);
		usleep(10000);
	}
	threads(VICTIMS, "victim", handle_request);
}

static void lock_both(int first)
{
	pthread_mutex_lock(&mutexes[first]);
	pthread_barrier_wait(&both);
	pthread_mutex_lock(&mutexes[!first]);
}

static KEPT void left_then_right(void)
{
	lock_both(0);
}

static KEPT void right_then_left(void)
{
	lock_both(1);
}

static void deadlock(void)
{
	pthread_barrier_init(&both, NULL, 2);
	threads(1, "left", left_then_right);
	threads(1, "right", right_then_left);
}

static KEPT void abandon(void)
{
	pthread_mutex_lock(&mutexes[0]);
	pthread_barrier_wait(&both);
	pthread_exit(NULL);
}

static void abandoned(void)
{
	pthread_barrier_init(&both, NULL, 2);
	threads(1, "gone", abandon);
	pthread_barrier_wait(&both);
	threads(1, "victim", handle_request);
}

static KEPT void work_on_first_cpu(int niceness)
{
	cpu_set_t first = { { 1 } };

	sched_setaffinity(0, sizeof(first), &first);
	if (nice(niceness) >= 0)
		slow_work();
}

static KEPT void hog(void)
{
	work_on_first_cpu(0);
}

static KEPT void be_nice(void)
{
	work_on_first_cpu(19);
}

static void starved(void)
{
	process("culprit", hog);
	threads(1, "victim", be_nice);
}

static void busy(void)
{
	threads(1, "victim", slow_work);
}

static KEPT void sync_file(void)
{
	static char block[1 << 20] __attribute__((aligned(4096)));
	int fd = open(getenv("DISK") ?: "", O_WRONLY | O_DIRECT);

	pthread_mutex_lock(&mutexes[0]);
	if (write(fd, block, sizeof(block)) < 0)
		err(1, "DISK");
	pthread_mutex_unlock(&mutexes[0]);
	close(fd);
	usleep(3000);
}

static void disk(void)
{
	threads(1, "culprit", sync_file);
	threads(VICTIMS, "victim", handle_request);
}

static void idle(void)
{
}

int main(int argc, char **argv)
{
	static const struct start scenes[] = {
		{ "mutex", mutex }, { "condition", condition }, { "pipe", by_pipe }, { "unix", by_unix },
		{ "tcp", by_tcp }, { "flock", file_lock }, { "child", child }, { "hops", hops }, { "hang", hang },
		{ "deadlock", deadlock }, { "abandoned", abandoned }, { "starved", starved }, { "busy", busy },
		{ "disk", disk }, { "broadcast", broadcast }, { "idle", idle }, { "signalled", signalled },
		{ "children", children }, { "backlog", backlog }, { NULL },
	};
	const struct start *scene = scenes;

	while (scene->name && (argc != 2 || strcmp(scene->name, argv[1]) != 0))
		scene++;
	if (!scene->name)
		errx(2, "usage: stuck SCENE");
	scene->function();
	threads(POOL, "unused", no_work);
	threads(1, "sleeper", slow_sleep);
	threads(POOL, "pool", little_work);
	threads(1, "ticker", tick);
	if (write(1, "\n", 1) == 1)
		pause();
	return 0;
}
