// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <linux/bpf.h>
#include <linux/btf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "fixture.h"
#include "lsm.h"
#include "machine.h"

#define KERNEL_BTF		"/sys/kernel/btf/vmlinux"
#define ACTIVE_MODULES		"/sys/kernel/security/lsm"
/* The hook's last argument when perf asks about the kernel. */
#define PERF_SECURITY_KERNEL	2

struct hook {
	__u32 id;
	int arguments;
};

static struct btf_header *read_btf(void)
{
	FILE *file = fopen(KERNEL_BTF, "re");
	struct stat status;
	void *btf;

	require(file, "%s: %m", KERNEL_BTF);
	sys(fstat(fileno(file), &status));
	btf = allocate(status.st_size);
	require_equal(fread(btf, status.st_size, 1, file), 1);
	fclose(file);
	return btf;
}

static const struct btf_type *next_type(const struct btf_type *type)
{
	static const struct {
		size_t fixed, each;
	} tails[32] = {
		[BTF_KIND_INT] = { sizeof(__u32), 0 },
		[BTF_KIND_ARRAY] = { sizeof(struct btf_array), 0 },
		[BTF_KIND_STRUCT] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_UNION] = { 0, sizeof(struct btf_member) },
		[BTF_KIND_ENUM] = { 0, sizeof(struct btf_enum) },
		[BTF_KIND_FUNC_PROTO] = { 0, sizeof(struct btf_param) },
		[BTF_KIND_VAR] = { sizeof(struct btf_var), 0 },
		[BTF_KIND_DATASEC] = { 0, sizeof(struct btf_var_secinfo) },
		[BTF_KIND_DECL_TAG] = { sizeof(struct btf_decl_tag), 0 },
		[BTF_KIND_ENUM64] = { 0, sizeof(struct btf_enum64) },
	};
	int kind = BTF_INFO_KIND(type->info);

	return (const void *)(type + 1) + tails[kind].fixed +
	       tails[kind].each * BTF_INFO_VLEN(type->info);
}

static struct hook find_hook(const char *name)
{
	struct btf_header *btf = read_btf();
	const void *first = (void *)btf + btf->hdr_len + btf->type_off;
	const char *names = (char *)btf + btf->hdr_len + btf->str_off;
	const struct btf_type *type = first, *prototype = first;
	struct hook hook = { .id = 1 };

	while (BTF_INFO_KIND(type->info) != BTF_KIND_FUNC || strcmp(names + type->name_off, name)) {
		type = next_type(type);
		hook.id++;
		require((const void *)type < first + btf->type_len, "the kernel has no %s", name);
	}
	for (__u32 id = 1; id < type->type; id++)
		prototype = next_type(prototype);
	hook.arguments = BTF_INFO_VLEN(prototype->info);
	free(btf);
	return hook;
}

static int load_policy(struct hook hook, gid_t group)
{
	const struct bpf_insn program[] = {
		/* r6 = the last argument; r1 = the real group; r0 = 0 */
		{ BPF_LDX | BPF_MEM | BPF_DW, 6, 1, (__s16)(8 * (hook.arguments - 1)), 0 },
		{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_current_uid_gid },
		{ BPF_ALU64 | BPF_MOV | BPF_X, 1, 0, 0, 0 },
		{ BPF_ALU64 | BPF_RSH, 1, 0, 0, 32 },
		{ BPF_ALU64 | BPF_MOV, 0, 0, 0, 0 },
		/* if (r6 == PERF_SECURITY_KERNEL && r1 == group) r0 = -EACCES */
		{ BPF_JMP32 | BPF_JNE, 6, 0, 2, PERF_SECURITY_KERNEL },
		{ BPF_JMP32 | BPF_JNE, 1, 0, 1, (__s32)group },
		{ BPF_ALU64 | BPF_MOV, 0, 0, 0, -EACCES },
		{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_LSM;
	attr.expected_attach_type = BPF_LSM_MAC;
	attr.attach_btf_id = hook.id;
	attr.insns = (uintptr_t)program;
	attr.insn_cnt = ARRAY_SIZE(program);
	attr.license = (uintptr_t)"GPL";
	return sys(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)));
}

int forbid_kernel_profiling(gid_t group)
{
	union bpf_attr attr;
	int link;

	if (access(KERNEL_BTF, R_OK) || access(ACTIVE_MODULES, R_OK) ||
	    !strstr(read_file(ACTIVE_MODULES), "bpf"))
		skip_for("bpf-lsm");
	memset(&attr, 0, sizeof(attr));
	attr.raw_tracepoint.prog_fd = load_policy(find_hook("bpf_lsm_perf_event_open"), group);
	link = sys(syscall(SYS_bpf, BPF_RAW_TRACEPOINT_OPEN, &attr, sizeof(attr)));
	close((int)attr.raw_tracepoint.prog_fd);
	return link;
}
