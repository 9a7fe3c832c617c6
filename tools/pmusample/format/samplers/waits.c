// SPDX-License-Identifier: GPL-2.0-only
/* waker and syscall. What is printed is what resolve/waker.c and resolve/call.c make of them. */
#include "format/samplers/table.h"

/* These rows serve only to swap the bytes of numbers. */
#define IN_WAKER(member) { #member, MEMBER_OF(struct pmusample_waker_section, member), field_uint }
#define IN_CALL(member) { #member, MEMBER_OF(struct pmusample_syscall_section, member), field_uint }

static const struct section_field waker_fields[] = {
	IN_WAKER(runnable), IN_WAKER(time), IN_WAKER(pid), IN_WAKER(tid), IN_WAKER(comm), {}
};

const struct sampler waker_sampler = {
	.name = "waker",
	.needs = TRIGGER_WAKER,
	.fields = waker_fields,
	.in_head = true,
};

static const struct section_field call_fields[] = {
	IN_CALL(number),      IN_CALL(owner),	     IN_CALL(args[0]),
	IN_CALL(args[1]),     IN_CALL(args[2]),	     IN_CALL(args[3]),
	IN_CALL(args[4]),     IN_CALL(args[5]),	     IN_CALL(device),
	IN_CALL(inode),	      IN_CALL(peer_inode),   IN_CALL(family),
	IN_CALL(socket_type), IN_CALL(port),	     IN_CALL(peer_port),
	IN_CALL(address),     IN_CALL(peer_address), {}
};

static const char *check_call(const void *section, size_t rest)
{
	const struct pmusample_syscall_section *call = section;

	return rest && !memchr(call->name, 0, rest) ? "a name has no end" : NULL;
}

const struct sampler syscall_sampler = {
	.name = "syscall",
	.fields = call_fields,
	.check = check_call,
	.in_head = true,
};
