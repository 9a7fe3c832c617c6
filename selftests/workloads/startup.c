// SPDX-License-Identifier: GPL-2.0-only
/*
 * Run the code that the compiler adds to every file, between the marks that "stepper" wants.
 * With an argument, only start and exit.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

extern void (*const __init_array_start[])(void);
extern void (*const __fini_array_start[])(void);
void _start(void);
void _init(void);
void _fini(void);
void __cxa_finalize(void *file);

/* The C library's takes a lock, and an atomic sequence never ends while it is stepped. */
void __cxa_finalize(void *file)
{
}

/* By a tail call it returns straight to the loader, so the first instruction of _start then faults. */
static __attribute__((optimize("optimize-sibling-calls"))) void unmap_entry(void)
{
	char *entry = (char *)_start;
	size_t page = getpagesize();

	madvise(entry - (size_t)entry % page, page, MADV_DONTNEED);
}

static __attribute__((used, section(".preinit_array"))) void (*const early)(void) = unmap_entry;

static __attribute__((noipa)) void start_and_end(long pid)
{
	syscall(SYS_kill, pid, SIGUSR1);
	_init();
	__init_array_start[0]();
	__fini_array_start[0]();
	__fini_array_start[0]();
	_fini();
	syscall(SYS_kill, pid, SIGUSR1);
	asm volatile("");
}

int main(int argc, char **argv)
{
	if (argc == 1)
		start_and_end(getpid());
	return 0;
}
