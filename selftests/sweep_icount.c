// SPDX-License-Identifier: GPL-2.0-only
/*
 * An x86 NMI can land on any instruction. The emulator's sweep, in
 * tools/vm/x86-pmu/sweep.c, lands one on each that an operation runs.
 *
 * perf takes a sample in the same NMIs, and must have the same kernel stack.
 * The operations' user code has no loop, so each of its instructions has a
 * sample too, which says what the user stack of a kernel-mode sample must be.
 */
#include "lib/harness.h"

#include <elf.h>

#ifdef __x86_64__
#define SWEEP_BEGIN	0x53570001
#define SWEEP_END	0x53570000
#define SYSCALL_SIZE	2
#define CPU_ENTRY_AREA	0xfffffe0000000000ULL

struct perf_sample {
	struct perf_event_header header;
	__u64 count, context, frames[];
};

static __always_inline __u32 sweep_control(__u32 request, __u32 value)
{
	asm volatile("rdpmc" : "+a"(value) : "c"(request) : "rdx", "memory");
	return value;
}

/* Inline, so that each call has an address of its own. */
static __always_inline long own_syscall(long number, long a, long b, long c)
{
	register long fourth asm("r10") = 0;

	asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(fourth)
		     : "rcx", "r11", "memory");
	return number;
}

/* Whether the kernel's text has a call just before the address. */
static bool follows_a_call(__u64 address)
{
	static Elf64_Phdr segments[64];
	static int core;
	__u8 code[7];

	if (!core) {
		core = sys(open("/proc/kcore", O_RDONLY));
		sys(pread(core, segments, sizeof(segments), sizeof(Elf64_Ehdr)));
	}
	for (Elf64_Phdr *at = segments; at < segments + ARRAY_SIZE(segments); at++) {
		if (at->p_type != PT_LOAD || address - at->p_vaddr >= at->p_filesz)
			continue;
		sys(pread(core, code, sizeof(code), at->p_offset + address - at->p_vaddr - sizeof(code)));
		for (int size = 2; size <= 7; size++)
			if (code[7 - size] == 0xff && (code[8 - size] & 0x38) == 0x10)
				return true;
		return code[2] == 0xe8;
	}
	return false;
}

/* A frame is a return address, or an instruction that ran and was interrupted. */
static void require_true_frames(const struct stream *stream)
{
	static __u64 checked[1 << 16];

	for_each_sample(s, stream) {
		for (int i = 1; i < s->kstack->section.count; i++) {
			__u64 frame = s->kstack->frames[i], *known = &checked[frame % ARRAY_SIZE(checked)];
			const struct sample *at = s;

			if (*known == frame)
				continue;
			*known = frame;
			while (at > stream->samples && at > s - 3000 && at->ip != frame)
				at--;
			/* A new thread's first frame is made up by fork. */
			require(at->ip == frame || follows_a_call(frame) ||
				!strcmp(kernel_symbol(frame), "ret_from_fork_asm") ||
				count_samples(stream, s->ip == frame),
				"frame %d at %#llx, %#llx in %s, is false", i, s->ip, frame,
				kernel_symbol(frame));
		}
	}
}

static void require_perfs_stacks(const struct stream *stream, const void *records, size_t size)
{
	const struct perf_sample *record = records;

	for_each_sample(s, stream) {
		int count = s->kstack->section.count;

		require((const void *)record < records + size, "perf has fewer samples");
		require_equal(record->header.type, PERF_RECORD_SAMPLE);
		require(count == (record->count ? record->count - 1 : 0) &&
			!memcmp(record->frames, s->kstack->frames, count * sizeof(__u64)),
			"at %#llx in %s there are %d frames, and perf has %llu others", s->ip,
			kernel_symbol(s->ip), count, record->count - 1);
		record = (const void *)record + record->header.size;
	}
}

/* Whether a kernel-mode sample has the stack of a user-mode one, @skip bytes further on. */
static bool continues(const struct sample *s, const struct sample *user, int skip)
{
	int count = s->ustack->section.count;

	if (!user || s->ustack->frames[0] != user->ip + skip)
		return false;
	/* Amid a switch of address spaces the walk reads no memory. */
	if (count == 1 && s->ustack->section.info == PMUSAMPLE_STACK_FAULT)
		return true;
	return count == user->ustack->section.count &&
	       !memcmp(s->ustack->frames + 1, user->ustack->frames + 1, (count - 1) * sizeof(__u64));
}

static const struct sample *next_in_user_mode(const struct stream *stream, const struct sample *s)
{
	for (const struct sample *at = s; at < stream->samples + stream->sample_count; at++)
		if (at->tid == s->tid && at->mode == PMUSAMPLE_MODE_USER)
			return at;
	return NULL;
}

/* In the kernel, the user stack is the one that the thread left, or the one that it returns to. */
static void require_user_stacks(const struct stream *stream, pid_t tid)
{
	const struct sample *left = NULL, *next = NULL;
	size_t walked = 0;

	for_each_sample(s, stream) {
		if (s->tid != tid)
			continue;
		if (s->mode == PMUSAMPLE_MODE_USER) {
			left = s;
			next = NULL;
		}
		if (s->mode == PMUSAMPLE_MODE_USER || !s->ustack->section.count ||
		    continues(s, left, 0) || continues(s, left, SYSCALL_SIZE)) {
			walked += s->mode == PMUSAMPLE_MODE_KERNEL && s->ustack->section.count > 1;
			continue;
		}
		next = next ?: next_in_user_mode(stream, s);
		require(continues(s, next, 0), "at %#llx in %s the user stack is at %#llx, not at %#llx",
			s->ip, kernel_symbol(s->ip), s->ustack->frames[0], left ? left->ip : 0);
	}
	require(walked > 20, "only %zu user stacks of thread %d were walked in the kernel", walked, tid);
}

/* An NMI must have landed on the very instruction that each of these labels names. */
static void require_landings(const struct stream *stream, const char *labels)
{
	for (char *list = text("%s", labels), *label; (label = strsep(&list, " "));) {
		__u64 address = kernel_address(label);

		require(count_samples(stream, s->ip == address), "no NMI landed on %s", label);
	}
}

/* The operation begins the sweep, and may end it. */
static struct stream *sweep(work_fn *operation, void *argument, __u32 ring_size)
{
	struct session *session = session_of(CYCLES, 1000 * SECOND, STACKS | SAMPLER(REGS));
	int perf = sys(perf_open((struct perf_event_attr){
		.config = PERF_COUNT_HW_CPU_CYCLES, .sample_period = 1000 * SECOND, .pinned = 1,
		.sample_type = PERF_SAMPLE_CALLCHAIN, .exclude_callchain_user = 1,
	}, -1, 0));
	struct perf_event_mmap_page *ring = mmap(NULL, getpagesize() + ring_size / 2,
						 PROT_READ | PROT_WRITE, MAP_SHARED, perf, 0);
	__u64 interrupts = pmi_count(0), overflows;
	struct stream *stream;

	require(ring != MAP_FAILED, "mmap: %m");
	set_max_sample_rate(100000000);
	start(session, U32(RING_SIZE, ring_size));
	operation(argument);
	overflows = sweep_control(SWEEP_END, 0);
	stream = finish(session);

	note("an NMI on each of %llu instructions, with%s page-table isolation", overflows,
	     has("pti") ? "" : "out");
	require_equal(count_samples(stream, s->flags & PMUSAMPLE_SAMPLE_NMI), overflows);
	require_equal(stream_books(stream, 1).fired, overflows);
	require_equal(pmi_count(0) - interrupts, overflows);
	require_perfs_stacks(stream, (char *)ring + ring->data_offset, ring->data_head);
	require_true_frames(stream);
	require_user_stacks(stream, stream->samples[0].tid);
	return stream;
}

static void begin_case(void)
{
	need("x86-sweep");
	need("icount");
	require_equal(has("pti"), !!strstr(read_file("/proc/cpuinfo"), " pti "));
	/* Nothing else may run, or be paged in. */
	sys(mlockall(MCL_CURRENT));
	sys(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
}

INTACT static void call_the_kernel(void *unused)
{
	long number = 20; /* getpid, to a 32-bit program */

	sweep_control(SWEEP_BEGIN, 0);
	own_syscall(SYS_getppid, 0, 0, 0);
	/* This leaves another user stack, which the entry must not take for the last. */
	framed_syscall(SYS_getuid, 0, 0, 0, 0);
	asm volatile("int $0x80" : "+a"(number) : : "memory");
}

CASE(system_calls)
{
	struct stream *stream;
	size_t in_cr3;

	begin_case();
	stream = sweep(call_the_kernel, NULL, 2 * MIB);
	require_landings(stream, "entry_SYSCALL_64 entry_SYSCALL_64_safe_stack "
			 "entry_SYSCALL_64_after_hwframe do_syscall_64 __x64_sys_getuid "
			 "syscall_return_via_sysret entry_SYSRETQ_unsafe_stack asm_int80_emulation");

	/* To switch page tables, the entry borrows the stack pointer for a physical address. */
	in_cr3 = count_samples(stream, s->regs->values[PMUSAMPLE_X86_SP] < 1ULL << 32);
	EXPECT_EQ(has("pti"), in_cr3 > 0);
}

/* With an NMI on each instruction, the lookup outlasts a tick, and so do the no-ops. */
INTACT static void be_interrupted(void *page)
{
	sweep_control(SWEEP_BEGIN, 1);
	own_syscall(SYS_access, (long)"/proc/self", F_OK, 0);
	*(volatile char *)page = 1;
	asm volatile(".rept 3000; nop; .endr");
}

CASE(interrupts_and_faults)
{
	struct stream *stream;

	begin_case();
	stream = sweep(be_interrupted, map_pages(getpagesize(), PROT_READ | PROT_WRITE), 32 * MIB);
	require_landings(stream, "asm_exc_page_fault error_entry sync_regs handle_mm_fault "
			 "hrtimer_interrupt swapgs_restore_regs_and_return_to_usermode "
			 "restore_regs_and_return_to_kernel native_irq_return_iret");
	/* An interrupt from user mode begins on the entry stack. */
	EXPECT_GT(count_samples(stream, s->regs->values[PMUSAMPLE_X86_SP] >> 39 == CPU_ENTRY_AREA >> 39 &&
				strstr(kernel_symbol(s->ip), "asm_sysvec")), 0);
}

INTACT static void yield_twice(void *unused)
{
	own_syscall(SYS_sched_yield, 0, 0, 0);
	own_syscall(SYS_sched_yield, 0, 0, 0);
}

INTACT static void switch_twice(void *unused)
{
	sweep_control(SWEEP_BEGIN, 0);
	yield_twice(NULL);
}

/* Its stack lies at the same addresses as its parent's, and holds other frames. */
INTACT static void partner(void *ready)
{
	*(volatile bool *)ready = true;
	for (;;)
		yield_twice(NULL);
}

CASE(context_switches)
{
	volatile bool *ready = shared(sizeof(*ready));
	struct stream *stream;
	pid_t other;

	begin_case();
	other = spawn(partner, (void *)ready);
	while (!*ready)
		sched_yield();
	/* A kernel thread can take its turn too, and is swept as well. */
	stream = sweep(switch_twice, NULL, 32 * MIB);
	require_landings(stream, "__schedule switch_mm_irqs_off __switch_to_asm __switch_to");
	require_user_stacks(stream, other);
	EXPECT_GT(count_samples(stream, s->ustack->section.info == PMUSAMPLE_STACK_FAULT), 0);
}

/* A program that ends the sweep, and exits. Returns its path. */
static char *smallest_program(void)
{
	struct image {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
		char code[16];
	} image = {
		.header = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, 1 },
			.e_type = ET_EXEC, .e_machine = EM_X86_64, .e_phnum = 1,
			.e_entry = MIB + offsetof(struct image, code),
			.e_phoff = sizeof(Elf64_Ehdr), .e_phentsize = sizeof(Elf64_Phdr),
		},
		.segment = { PT_LOAD, PF_R | PF_X, 0, MIB, MIB, sizeof(image), sizeof(image), 4096 },
		/* mov $SWEEP_END, %ecx; rdpmc; mov $SYS_exit, %eax; xor %edi, %edi; syscall */
		.code = "\xb9\0\0\x57\x53\x0f\x33\xb8\x3c\0\0\0\x31\xff\x0f\x05",
	};
	int fd = sys(memfd_create("smallest", 0));

	sys(write(fd, &image, sizeof(image)));
	return text("/proc/self/fd/%d", fd);
}

static int exec_swept(void *path)
{
	void *arguments[] = { path, NULL };

	sweep_control(SWEEP_BEGIN, 0);
	return own_syscall(SYS_execve, (long)path, (long)arguments, 0);
}

/* The child shares this memory, so that the exec has none to free. */
static void run_program(void *path)
{
	static char stack[64 * KIB] __attribute__((aligned(16)));

	reap(sys(clone(exec_swept, stack + sizeof(stack), CLONE_VM | SIGCHLD, path)));
}

CASE(exec)
{
	struct stream *stream;

	begin_case();
	stream = sweep(run_program, smallest_program(), 32 * MIB);
	require_landings(stream, "__x64_sys_execve load_elf_binary begin_new_exec switch_mm_irqs_off "
			 "start_thread swapgs_restore_regs_and_return_to_usermode");
	EXPECT_EQ(2, count_samples(stream, s->ip >= MIB && s->ip < 2 * MIB));
}
#else
CASE(every_instruction)
{
	skip_for("x86-sweep");
}
#endif

TEST_HARNESS_MAIN
