// SPDX-License-Identifier: GPL-2.0-only
/* The syscall sampler. */

#include <linux/poll.h>

#include "base/syscall.h"
#include "sample/objects.h"
#include "sample/sites.h"
#include "unwind/pages.h"

/* The descriptor that a call can block on, or a negative number. */
static int descriptor_of(int number, const unsigned long *args, const struct pms_sample *sample)
{
	int fd;

	switch (number) {
	case __NR_read: case __NR_readv: case __NR_pread64: case __NR_preadv: case __NR_preadv2:
	case __NR_write: case __NR_writev: case __NR_pwrite64: case __NR_pwritev: case __NR_pwritev2:
	case __NR_recvfrom: case __NR_recvmsg: case __NR_recvmmsg: case __NR_accept: case __NR_accept4:
	case __NR_sendto: case __NR_sendmsg: case __NR_sendmmsg: case __NR_connect: case __NR_sendfile:
	case __NR_fsync: case __NR_fdatasync: case __NR_syncfs: case __NR_fallocate: case __NR_ftruncate:
	case __NR_flock: case __NR_fcntl: case __NR_ioctl: case __NR_getdents64: case __NR_epoll_pwait:
	case __NR_epoll_pwait2:
#ifdef __NR_epoll_wait
	case __NR_epoll_wait:
#endif
#ifdef __NR_recv
	case __NR_recv: case __NR_send:
#endif
		return args[0];
#ifdef __NR_poll
	case __NR_poll:
#endif
	case __NR_ppoll:
		return (u32)args[1] == 1 && IS_ALIGNED(args[0], sizeof(fd)) &&
		       pms_read_user(&fd, args[0] + offsetof(struct pollfd, fd), sizeof(fd),
				     pms_sample_in_switch(sample)) ? fd : -1;
	default:
		return -1;
	}
}

static void *sample_syscall(void *at, const struct pms_sample *sample)
{
	struct pt_regs *regs = pms_sample_user_regs(sample);
	int number = regs ? syscall_get_nr(sample->task, regs) : -1, fd;
	struct pmusample_syscall_section *section = at;
	unsigned long args[PMS_SYSCALL_ARGS];
	size_t length = 0;

	*section = (struct pmusample_syscall_section) { PMS_SECTION(SYSCALL, sizeof(*section), 0) };
	if (number < 0)
		return section + 1;
	section->section.valid = PMUSAMPLE_SYSCALL_HAS_NUMBER;
	section->number = number;
	syscall_get_arguments(sample->task, regs, args);
	if (!sample->site->sites->locked_down) {
		section->section.valid |= PMUSAMPLE_SYSCALL_HAS_ARGS;
		memcpy(section->args, args, sizeof(args));
	}
	if (pms_arch_is_32bit(regs)) {
		section->section.valid |= PMUSAMPLE_SYSCALL_IS_32BIT;
	} else if (number == __NR_futex) {
		pms_describe_futex(section, sample, args);
	} else {
		fd = descriptor_of(number, args, sample);
		length = fd < 0 ? 0 : pms_describe_descriptor(section, sample->task, fd);
	}
	if (length) {
		memset(section->name + length, 0, 8 - length % 8);
		section->section.length += length + 8 - length % 8;
	}
	return at + section->section.length;
}

const struct pms_sampler pms_syscall_sampler = {
	.name = "syscall",
	.sample = sample_syscall,
	.size = sizeof(struct pmusample_syscall_section) + PMUSAMPLE_MAX_OBJECT_NAME,
};
