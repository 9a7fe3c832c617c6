// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "symbols/bpf.h"

#define MAX_FUNCTIONS 256	/* in one program: the verifier's limit */

/* The kernel refuses a request whose unused bytes are not zero. */
static union bpf_attr *cleared(union bpf_attr *attr)
{
	return memset(attr, 0, sizeof(*attr));
}

static void add_program(struct ranges *functions, uint32_t id)
{
	uint64_t starts[MAX_FUNCTIONS] = {};
	uint32_t lengths[MAX_FUNCTIONS] = {};
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_FUNCTIONS, .jited_ksyms = (uintptr_t)starts,
		.nr_jited_func_lens = MAX_FUNCTIONS, .jited_func_lens = (uintptr_t)lengths,
	};
	union bpf_attr attr;
	int fd;

	cleared(&attr)->prog_id = id;
	fd = (int)syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &attr, sizeof(attr));
	if (fd < 0)
		return;
	cleared(&attr)->info.bpf_fd = fd;
	attr.info.info_len = sizeof(info);
	attr.info.info = (uintptr_t)&info;
	syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &attr, sizeof(attr));
	close(fd);
	for (size_t i = 0; i < MAX_FUNCTIONS && starts[i]; i++)
		ranges_add(functions, &(struct range){ starts[i], starts[i] + lengths[i],
						       .value = info.load_time });
}

void bpf_list_functions(struct ranges *functions)
{
	union bpf_attr attr;

	for (uint32_t id = 0;; add_program(functions, id)) {
		cleared(&attr)->start_id = id;
		if (syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &attr, sizeof(attr)))
			return;
		id = attr.next_id;
	}
}
