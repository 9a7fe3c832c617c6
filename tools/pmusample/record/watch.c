// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <stdnoreturn.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "record/watch.h"
#include "util/clock.h"

/* sudo and timeout deliver one Ctrl-C twice, so only a signal this much later kills the tool. */
#define SECOND_SIGNAL_AFTER	NSEC_PER_SEC
/* A thread has no pidfd before Linux 6.9. */
#define THREAD_CHECK_EVERY	(200 * NSEC_PER_MSEC)

enum { FD_CALLER, FD_SIGNAL, FD_TARGETS };

static int signal_fd;
static volatile sig_atomic_t signalled;
static volatile pid_t child;

static void on_signal(int number, siginfo_t *info, void *context)
{
	static uint64_t first;
	int saved = errno;

	/* Forward it, unless it came from the terminal, which has signalled the command too. */
	if (child && info->si_code != SI_KERNEL)
		kill(child, number);
	if (!signalled) {
		first = monotonic_now();
	} else if (monotonic_now() - first > SECOND_SIGNAL_AFTER) {
		signal(number, SIG_DFL);
		raise(number);
	}
	signalled = number;
	eventfd_write(signal_fd, 1);
	errno = saved;
}

static int catch_signals(void)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART };

	signal_fd = eventfd(0, EFD_CLOEXEC);
	if (signal_fd < 0)
		return error_set(errno, "eventfd: %m");
	sigfillset(&action.sa_mask);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	/* Leave SIGHUP ignored under nohup. */
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
		sigaction(SIGHUP, &action, NULL);
	signal(SIGCHLD, SIG_DFL);
	/* Have write(2) fail instead of killing the tool, which would leave the command running. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return 0;
}

/* Its own exit statuses go unread: the parent has ended, or learns the errno from @gate. */
static noreturn void run_child(char **command, int gate, bool divert)
{
	int error;

	/* End of file: the tool has failed, and the command must not start. */
	if (read(gate, &error, 1) != 1)
		_exit(EXIT_FAILURE);
	if (divert)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(command[0], command);
	error = errno;
	send(gate, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(EXIT_FAILURE);
}

static void end_child(void)
{
	if (child)
		kill(child, SIGTERM);
}

static void add_target(struct watch *watch, int id, bool process)
{
	watch->fds[FD_TARGETS + watch->targets] = (struct pollfd){
		.fd = process ? (int)syscall(SYS_pidfd_open, id, 0) : -1,
		.events = POLLIN,
	};
	watch->ids[watch->targets++] = id;
}

static int fork_command(struct watch *watch, bool divert)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_set(errno, "socketpair: %m");
	pid = fork();
	if (pid < 0)
		return error_set(errno, "fork: %m");
	close(ends[!!pid]);
	if (!pid)
		run_child(watch->command, ends[1], divert);
	watch->gate = ends[0];
	child = pid;
	atexit(end_child);
	add_target(watch, pid, true);
	if (watch->fds[FD_TARGETS].fd < 0)
		return error_set(errno, "pidfd_open: %m");
	return 0;
}

int watch_prepare(struct watch *watch, char **command, struct plan *plan, bool divert)
{
	const struct action *action = &plan->action;
	int err;

	if (command && command[0]) {
		watch->command = command;
		err = fork_command(watch, divert);
		if (err)
			return err;
		plan_follow(plan, child);
	} else {
		for (unsigned int i = 0; i < action->id_count; i++)
			add_target(watch, (int)action->ids[i],
				   action->filter == PMUSAMPLE_FILTER_PROCESS);
	}
	err = catch_signals();
	watch->fds[FD_SIGNAL] = (struct pollfd){ signal_fd, POLLIN };
	return err;
}

int watch_begin(struct watch *watch)
{
	int error;

	watch->began = monotonic_now();
	if (!watch->command)
		return 0;
	send(watch->gate, "", 1, MSG_NOSIGNAL);
	if (read(watch->gate, &error, sizeof(error)) == sizeof(error))
		return error_set(error, "cannot run %s: %s", watch->command[0],
				 error == ENOENT && !strchr(watch->command[0], '/') ?
				 "command not found" : strerror(error));
	close(watch->gate);
	return 0;
}

static void drop_ended_targets(struct watch *watch)
{
	struct pollfd *fds = watch->fds + FD_TARGETS;

	for (unsigned int i = watch->targets; i--;) {
		if (fds[i].fd >= 0 ? !fds[i].revents : !kill(watch->ids[i], 0) || errno != ESRCH)
			continue;
		if (fds[i].fd >= 0)
			close(fds[i].fd);
		watch->targets--;
		fds[i] = fds[watch->targets];
		watch->ids[i] = watch->ids[watch->targets];
		watch->over |= !watch->targets;
	}
}

static uint64_t next_check(const struct watch *watch, uint64_t now)
{
	uint64_t when = watch->duration ? watch->began + watch->duration : WATCH_NEVER;

	for (unsigned int i = 0; i < watch->targets; i++)
		if (watch->fds[FD_TARGETS + i].fd < 0)
			when = MIN(when, now + THREAD_CHECK_EVERY);
	return when;
}

int watch_wait(struct watch *watch, int fd, uint64_t deadline)
{
	uint64_t now = monotonic_now(), left;
	struct timespec timeout;
	int ready;

	if (!watch->over)
		deadline = MIN(deadline, next_check(watch, now));
	left = deadline > now ? deadline - now : 0;
	timeout = (struct timespec){ (time_t)(left / NSEC_PER_SEC), (long)(left % NSEC_PER_SEC) };
	watch->fds[FD_CALLER] = (struct pollfd){ fd, POLLIN };
	ready = ppoll(watch->fds, watch->over ? 1 : FD_TARGETS + watch->targets,
		      deadline == WATCH_NEVER ? NULL : &timeout, NULL);
	if (ready < 0 && errno != EINTR)
		return error_set(errno, "poll: %m");
	if (ready >= 0 && !watch->over)
		drop_ended_targets(watch);
	watch->over |= signalled ||
		       (watch->duration && monotonic_now() >= watch->began + watch->duration);
	return ready > 0 && watch->fds[FD_CALLER].revents;
}

int watch_end_command(struct watch *watch, struct command_end *end)
{
	bool cut_short = watch->targets && !signalled;
	pid_t pid = child;
	siginfo_t info = {};

	if (cut_short)
		end_child();
	/* Clear @child before reaping it, or the handler could signal a reused PID. */
	if (waitid(P_PID, pid, &info, WEXITED | WNOWAIT))
		return error_set(errno, "wait: %m");
	child = 0;
	waitpid(pid, NULL, 0);
	if (info.si_code == CLD_EXITED)
		*end = (struct command_end){ .status = info.si_status };
	else
		*end = (struct command_end){ .signal = info.si_status,
					     .by_watch = cut_short && info.si_status == SIGTERM };
	return 0;
}

void watch_disown(void)
{
	child = 0;
}
