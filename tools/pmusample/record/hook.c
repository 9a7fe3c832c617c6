// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <stdnoreturn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/hook.h"

/* The last file comes early, so a command is not slow merely because that is waiting. */
#define SLOW_MS		1000
#define FINAL_WAIT_MS	10000

/*
 * A program's path is taken as it is. Otherwise the shell reads the command, and the file is no
 * part of that text.
 */
static noreturn void run_command(const char *command, const char *path)
{
	struct stat status;
	int length = (int)strlen(command);
	char *script;

	while (length && strchr(" \t\r\n", command[length - 1]))
		length--;
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	if (strchr(command, '/') && !stat(command, &status) && S_ISREG(status.st_mode))
		execl("/bin/sh", "sh", "-c", "exec \"$0\" \"$1\"", command, path, NULL);
	else if (asprintf(&script, "%.*s \"$1\"", length, command) >= 0)
		execl("/bin/sh", "sh", "-c", script, "sh", path, NULL);
	_exit(127);
}

static bool has_backlog(const struct hook *hook)
{
	char byte;

	return recv(hook->socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT) > 0;
}

/* @warned is set while the user knows of a backlog. */
static void deal_with(const struct hook *hook, const char *path, bool *warned)
{
	pid_t child = fork();
	struct pollfd fds[2];
	int status;

	if (!child)
		run_command(hook->command, path);
	if (child < 0) {
		warn_format(hook->warn, "--on-rotate could not be run for %s: %m", path);
		return;
	}
	fds[0] = (struct pollfd){ (int)syscall(SYS_pidfd_open, child, 0), POLLIN };
	fds[1] = (struct pollfd){ hook->socket, POLLIN };
	if (!*warned && poll(fds, 2, -1) > 0 && !poll(fds, 1, SLOW_MS) && has_backlog(hook)) {
		warn_format(hook->warn,
			    "--on-rotate is slow: it is still at %s, so later files wait their turn",
			    path);
		*warned = true;
	}
	close(fds[0].fd);
	waitpid(child, &status, 0);
	*warned &= has_backlog(hook);
	if (WIFSIGNALED(status))
		warn_format(hook->warn, "--on-rotate failed for %s: %s", path, strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		warn_format(hook->warn, "--on-rotate failed for %s: exit status %d", path,
			    WEXITSTATUS(status));
}

/* It is in a session of its own, so that Ctrl-C leaves it to deal with the last file. */
static noreturn void serve(const struct hook *hook)
{
	char path[2 * PATH_MAX + 3] = "./";
	bool warned = false;
	ssize_t size;

	setsid();
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_NAME, "pmusample-hook");
	/* A service's capabilities are for the recorder. */
	prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
	/* A message has a file's name, a NUL, and the name of one to remove or nothing. */
	while ((size = recv(hook->socket, path + 2, sizeof(path) - 3, 0)) > 0) {
		const char *spent = path + strnlen(path, size + 1) + 1;

		path[2 + size] = '\0';
		if (access(path + 2, F_OK))
			warn_format(hook->warn, "--on-rotate does not get %s: it was removed before its turn", path + 2);
		else
			deal_with(hook, path[2] == '-' ? path : path + 2, &warned);
		if (*spent && unlink(spent) && errno != ENOENT)
			warn_format(hook->warn, "cannot remove %s: %m", spent);
	}
	_exit(EXIT_SUCCESS);
}

int hook_start(struct hook *hook, warn_fn *warn)
{
	int ends[2];
	pid_t server;

	if (!hook->command)
		return 0;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_set(errno, "socketpair: %m");
	server = fork();
	if (server < 0)
		return error_set(errno, "fork: %m");
	hook->warn = warn;
	hook->socket = ends[!server];
	close(ends[!!server]);
	if (!server)
		serve(hook);
	return 0;
}

bool hook_give(const struct hook *hook, const char *path, const char *spent)
{
	struct iovec parts[] = { { (char *)path, strlen(path) + 1 }, { (char *)spent, spent ? strlen(spent) : 0 } };

	if (!hook->command)
		return false;
	if (sendmsg(hook->socket, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 },
		    MSG_DONTWAIT | MSG_NOSIGNAL) >= 0)
		return true;
	warn_format(hook->warn, "--on-rotate does not get %s: %s", path,
		    errno == EAGAIN ? "too many files are waiting for it" : strerror(errno));
	return false;
}

void hook_finish(struct hook *hook)
{
	struct pollfd end = { hook->socket, POLLIN };

	if (!hook->command)
		return;
	shutdown(hook->socket, SHUT_WR);
	if (poll(&end, 1, FINAL_WAIT_MS) <= 0)
		warn_format(hook->warn, "--on-rotate has not finished, and goes on in the background");
	close(hook->socket);
}
