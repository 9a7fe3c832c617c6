// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbols/worker/child.h"
#include "util/file.h"

#define NOBODY		65534
#define MORE_MEMORY	(16ULL << 30)
#define REAP_STEPS	250

static void leave_at_once(void)
{
	_exit(EXIT_FAILURE);
}

/* A child that is stuck must not hold the session's device, or a pipe that a script waits on. */
static void close_others(const int *keep, size_t count)
{
	int null = open("/dev/null", O_RDWR);

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	for (int from = STDERR_FILENO + 1, next = 0; next != INT_MAX; from = next + (next != INT_MAX)) {
		next = INT_MAX;
		for (size_t i = 0; i < count; i++)
			if (keep[i] >= from && keep[i] < next)
				next = keep[i];
		close_range(from, next - 1, 0);
	}
}

pid_t child_fork(const char *name, const int *keep, size_t count)
{
	static const int ignored[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ };
	pid_t pid = fork();

	if (pid)
		return pid;
	for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
		signal(ignored[i], SIG_IGN);
	prctl(PR_SET_NAME, name);
	atexit(leave_at_once);
	close_others(keep, count);
	return 0;
}

static void limit(int resource, rlim_t value)
{
	setrlimit(resource, &(struct rlimit){ value, value });
}

void child_drop_privilege(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
	char pages[128];

	if (!file_read_line(pages, sizeof(pages), "/proc/self/statm"))
		limit(RLIMIT_AS, strtoull(pages, NULL, 10) * getpagesize() + MORE_MEMORY);
	limit(RLIMIT_CORE, 0);
	/* This fails for any other user, and for root in a user namespace that has no nobody. */
	if (!setgroups(0, NULL) && !setresgid(NOBODY, NOBODY, NOBODY) &&
	    setresuid(NOBODY, NOBODY, NOBODY) && errno != EINVAL && errno != EPERM)
		_exit(EXIT_FAILURE);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_capset, &header, none))
		_exit(EXIT_FAILURE);
	limit(RLIMIT_NPROC, 0);
	prctl(PR_SET_DUMPABLE, 0);
}

void child_sleep_a_step(void)
{
	poll(NULL, 0, STEP_MS);
}

bool child_wait(pid_t pid, unsigned int steps)
{
	struct pollfd ended = { (int)syscall(SYS_pidfd_open, pid, 0), POLLIN };

	for (; steps && !waitpid(pid, NULL, WNOHANG); steps--)
		poll(&ended, 1, STEP_MS);
	if (ended.fd >= 0)
		close(ended.fd);
	return steps;
}

void child_kill(pid_t pid)
{
	kill(pid, SIGKILL);
	child_wait(pid, REAP_STEPS);
}

union descriptor_message {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

bool child_send(int socket, const void *data, size_t size, int fd)
{
	union descriptor_message control = { { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec part = { (void *)data, size };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };

	if (fd >= 0) {
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == (ssize_t)size;
}

bool child_receive(int socket, void *data, size_t size, int *fd)
{
	union descriptor_message control = {};
	struct iovec part = { data, size };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1, .msg_control = &control,
				  .msg_controllen = fd ? sizeof(control) : 0 };
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));

	if (fd) {
		*fd = -1;
		if (control.header.cmsg_type == SCM_RIGHTS)
			memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	}
	return got == (ssize_t)size;
}
