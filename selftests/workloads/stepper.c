// SPDX-License-Identifier: GPL-2.0-only
/*
 * stepper COMMAND...: single-step the command from its first SIGUSR1 to its second. Each step ends
 * in a SIGTRAP, so signal:signal_generate then samples every instruction. It gets no signal.
 * Before the first step, print its pid and wait for a byte of input.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	pid_t child = fork();
	bool stepping = false;
	int status = -1;

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[1], argv + 1);
		return 127;
	}
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		stepping ^= WSTOPSIG(status) == SIGUSR1;
		if (stepping && WSTOPSIG(status) == SIGUSR1) {
			dprintf(STDOUT_FILENO, "%d\n", child);
			getchar();
		}
		ptrace(stepping ? PTRACE_SINGLESTEP : PTRACE_CONT, child, NULL, NULL);
	}
	return status != 0;
}
