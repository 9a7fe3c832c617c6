// SPDX-License-Identifier: GPL-2.0-only
/*
 * The released interface: every size, offset and number. A line here may be
 * added, and a size may grow where the header allows it. Nothing else may change.
 * It is built as a 32-bit program too.
 */
#include "kselftest_harness.h"

#include <stddef.h>

#include "pmusample.h"

struct pin {
	const char *name;
	unsigned long long now, released;
};

#define QUOTE_(name)		#name
#define QUOTE(name)		QUOTE_(name)
#define SIZE(bytes)		{ "the size of " QUOTE(NAME), sizeof(struct NAME), bytes }
#define AT(field, offset)	{ QUOTE(NAME) "." #field, offsetof(struct NAME, field), offset }
#define IS(name, value)		{ "PMUSAMPLE_" #name, PMUSAMPLE_##name, value }

static const struct pin layouts[] = {
#define NAME pmusample_rule
	SIZE(24), AT(cfa, 0), AT(ra, 4), AT(fp, 8), AT(aux, 12), AT(addend, 16), AT(kind, 20), AT(reg, 21),
	AT(index, 22), AT(ra_reg, 23),
#undef NAME
#define NAME pmusample_table
	SIZE(80), AT(device, 0), AT(inode, 8), AT(file_size, 16), AT(mtime, 24), AT(ctime, 32), AT(start, 40),
	AT(end, 48), AT(data, 56), AT(rule_count, 64), AT(row_count, 68), AT(interpreter, 72),
#undef NAME
#define NAME pmusample_interpreter
	SIZE(128), AT(anchor, 0), AT(language, 8), AT(python, 16),
#undef NAME
#define NAME pmusample_python
	SIZE(64), AT(runtime_size, 8), AT(thread_pointer, 12), AT(first_interpreter, 16), AT(c_frame_top, 28),
	AT(frame_code, 32), AT(code_first_line, 40), AT(type_flags, 50), AT(bytes_data, 60),
#undef NAME
#define NAME pmusample_interpreted_section
	SIZE(16), AT(language, 8), AT(flags, 12), AT(frames, 16),
#undef NAME
#define NAME pmusample_code_record
	SIZE(48), AT(id, 16), AT(language, 20), AT(first_line, 24), AT(name_offset, 28), AT(file_offset, 32),
	AT(lines_offset, 36), AT(lines_size, 40),
#undef NAME
#define NAME pmusample_waker_section
	SIZE(48), AT(runnable, 8), AT(time, 16), AT(pid, 24), AT(tid, 28), AT(comm, 32),
#undef NAME
#define NAME pmusample_syscall_section
	SIZE(128), AT(number, 8), AT(owner, 12), AT(args, 16), AT(device, 64), AT(inode, 72), AT(peer_inode, 80),
	AT(family, 88), AT(socket_type, 90), AT(port, 92), AT(peer_port, 94), AT(address, 96),
	AT(peer_address, 112), AT(name, 128),
#undef NAME
#define NAME pmusample_record
	SIZE(16), AT(length, 0), AT(type, 4), AT(flags, 6), AT(time, 8),
#undef NAME
#define NAME pmusample_header_record
	SIZE(184), AT(record, 0), AT(magic, 16), AT(byte_order, 24), AT(version, 28),
	AT(machine, 32), AT(cpus, 36), AT(page_size, 40), AT(ring_size, 44), AT(realtime, 48),
	AT(boottime, 56), AT(boot_id, 64), AT(release, 80), AT(session, 152),
#undef NAME
#define NAME pmusample_action_record
	SIZE(56), AT(record, 0), AT(samplers, 16), AT(tag, 24), AT(id, 32), AT(filter, 36),
	AT(kstack_depth, 40), AT(ustack_depth, 44), AT(stackcopy_size, 48), AT(branch_filter, 52),
#undef NAME
#define NAME pmusample_trigger_record
	SIZE(184), AT(record, 0), AT(period, 16), AT(frequency, 24), AT(min_gap, 32), AT(id, 40),
	AT(action, 44), AT(kind, 48), AT(unit, 52), AT(name, 56),
#undef NAME
#define NAME pmusample_counter_record
	SIZE(152), AT(record, 0), AT(index, 16), AT(unit, 20), AT(name, 24),
#undef NAME
#define NAME pmusample_sample_record
	SIZE(48), AT(record, 0), AT(period, 16), AT(ip, 24), AT(pid, 32), AT(tid, 36), AT(cpu, 40),
	AT(trigger, 42), AT(action, 43), AT(mode, 44), AT(state, 45), AT(padding, 46),
#undef NAME
#define NAME pmusample_repeat_record
	SIZE(32), AT(record, 0), AT(observed, 16), AT(tid, 24), AT(cpu, 28), AT(trigger, 30),
	AT(padding, 31),
#undef NAME
#define NAME pmusample_section
	SIZE(8), AT(type, 0), AT(info, 1), AT(length, 2), AT(valid, 4), AT(count, 6),
#undef NAME
#define NAME pmusample_thread_section
	SIZE(40), AT(section, 0), AT(start_time, 8), AT(ns_pid, 16), AT(ns_tid, 20), AT(comm, 24),
#undef NAME
#define NAME pmusample_task_section
	SIZE(56), AT(section, 0), AT(threads, 8), AT(oom_score_adj, 12), AT(ended_pageins, 16),
	AT(thread_pageins, 24), AT(ended_user_time, 32), AT(ended_system_time, 40),
	AT(cgroup_id, 48),
#undef NAME
#define NAME pmusample_stack_section
	SIZE(8), AT(section, 0), AT(frames, 8),
#undef NAME
#define NAME pmusample_sched_section
	SIZE(72), AT(section, 0), AT(policy, 8), AT(nice, 12), AT(rt_priority, 16),
	AT(priority, 20), AT(user_time, 24), AT(system_time, 32), AT(run_time, 40),
	AT(queue_time, 48), AT(voluntary_switches, 56), AT(involuntary_switches, 64),
#undef NAME
#define NAME pmusample_mem_section
	SIZE(64), AT(section, 0), AT(anon, 8), AT(file, 16), AT(shared, 24), AT(swap, 32),
	AT(page_tables, 40), AT(minor_faults, 48), AT(major_faults, 56),
#undef NAME
#define NAME pmusample_sysmem_section
	SIZE(48), AT(section, 0), AT(total, 8), AT(free, 16), AT(available, 24), AT(file, 32),
	AT(anon, 40),
#undef NAME
#define NAME pmusample_counters_section
	SIZE(8), AT(section, 0), AT(values, 8),
#undef NAME
#define NAME pmusample_branch
	SIZE(24), AT(from, 0), AT(to, 8), AT(flags, 16), AT(cycles, 20),
#undef NAME
#define NAME pmusample_branches_section
	SIZE(8), AT(section, 0), AT(entries, 8),
#undef NAME
#define NAME pmusample_regs_section
	SIZE(16), AT(section, 0), AT(present, 8), AT(values, 16),
#undef NAME
#define NAME pmusample_stackcopy_section
	SIZE(32), AT(section, 0), AT(present, 8), AT(address, 16), AT(size, 24), AT(values, 32),
#undef NAME
#define NAME pmusample_observed_section
	SIZE(24), AT(section, 0), AT(time, 8), AT(cpu, 16), AT(padding, 20),
#undef NAME
#define NAME pmusample_thread_record
	SIZE(64), AT(record, 0), AT(start_time, 16), AT(pid, 24), AT(tid, 28), AT(ns_pid, 32),
	AT(ns_tid, 36), AT(parent_pid, 40), AT(parent_tid, 44), AT(comm, 48),
#undef NAME
#define NAME pmusample_map_record
	SIZE(112), AT(record, 0), AT(start, 16), AT(size, 24), AT(offset, 32), AT(pid, 40),
	AT(path_offset, 44), AT(device, 48), AT(inode, 56), AT(file_size, 64), AT(mtime, 72),
	AT(ctime, 80), AT(build_id_size, 88), AT(build_id, 92),
#undef NAME
#define NAME pmusample_lifecycle_lost_record
	SIZE(24), AT(record, 0), AT(count, 16),
#undef NAME
#define NAME pmusample_lost_record
	SIZE(40), AT(record, 0), AT(count, 16), AT(since, 24), AT(cpu, 32), AT(trigger, 34),
	AT(reason, 35), AT(padding, 36),
#undef NAME
#define NAME pmusample_throttle_record
	SIZE(40), AT(record, 0), AT(episodes, 16), AT(duration, 24), AT(cpu, 32), AT(trigger, 34),
	AT(padding, 35),
#undef NAME
#define NAME pmusample_error_record
	SIZE(24), AT(record, 0), AT(error, 16), AT(cpu, 20), AT(trigger, 22), AT(counter, 23),
#undef NAME
#define NAME pmusample_cpu_record
	SIZE(24), AT(record, 0), AT(cpu, 16), AT(online, 20),
#undef NAME
#define NAME pmusample_mark_record
	SIZE(40), AT(record, 0), AT(value, 16), AT(pid, 24), AT(tid, 28), AT(cpu, 32),
	AT(padding, 36),
#undef NAME
#define NAME pmusample_books
	SIZE(152), AT(cpu, 0), AT(trigger, 2), AT(flags, 3), AT(error, 4), AT(fired, 8),
	AT(delivered, 16), AT(pending, 24), AT(filtered, 32), AT(lost, 64),
	AT(throttle_episodes, 128), AT(throttle_duration, 136), AT(events, 144),
#undef NAME
#define NAME pmusample_summary_record
	SIZE(48), AT(record, 0), AT(begin, 16), AT(lifecycle_lost, 24), AT(books_offset, 32),
	AT(books_size, 36), AT(books_count, 40), AT(padding, 44),
#undef NAME
#define NAME pmusample_unmap_record
	SIZE(40), AT(record, 0), AT(start, 16), AT(size, 24), AT(pid, 32), AT(padding, 36),
#undef NAME
#define NAME pmusample_symbol_record
	SIZE(40), AT(record, 0), AT(start, 16), AT(size, 24), AT(name_offset, 32), AT(module_offset, 36),
#undef NAME
#define NAME pmusample_offer
	SIZE(672), AT(serial, 0), AT(start_time, 8), AT(exec_count, 16), AT(parent_start_time, 24),
	AT(parent_pid, 32), AT(ns_pid, 36), AT(local_pid, 40), AT(flags, 44), AT(map, 48), AT(path, 160),
#undef NAME
#define NAME pmusample_attach
	SIZE(32), AT(name, 0),
#undef NAME
#define NAME pmusample_mark
	SIZE(16), AT(value, 0), AT(flags, 8), AT(padding, 12),
#undef NAME
#define NAME pmusample_save
	SIZE(16), AT(offset, 0), AT(fd, 8), AT(size, 12),
#undef NAME
};

static const struct pin numbers[] = {
	IS(MAX_SESSIONS, 64), IS(MAX_ACTIONS, 32), IS(MAX_TRIGGERS, 16), IS(MAX_COUNTERS, 16),
	IS(MAX_ENCODINGS, 4), IS(MAX_FILTER_IDS, 64), IS(MAX_BRANCHES, 64), IS(MAX_DEPTH, 1024),
	IS(DEFAULT_DEPTH, 127), IS(MAX_STACKCOPY, 64512), IS(DEFAULT_STACKCOPY, 8192),
	IS(MIN_RING_SIZE, 8192), IS(MAX_RING_SIZE, 268435456), IS(DEFAULT_RING_SIZE, 524288),
	IS(MAX_RECORD, 131072),
	IS(SESSION_NAME_SIZE, 32),
	IS(EVENT_NAME_SIZE, 128),
	IS(COMM_SIZE, 16),
	IS(MIN_CYCLES_PERIOD, 10000), IS(MIN_HARDWARE_PERIOD, 100), IS(MIN_CLOCK_PERIOD, 50000),
	IS(MIN_WALL_PERIOD, 1000000), IS(MIN_WAIT_PERIOD, 10000), IS(MAX_PERIOD, 0x1000000000000),
	IS(MAX_FREQUENCY, 20000),
	IS(BYTE_ORDER, 0x1020304),
	IS(FORMAT_VERSION, 1),
	IS(RECORD_HEADER, 1), IS(RECORD_ACTION, 2), IS(RECORD_TRIGGER, 3), IS(RECORD_COUNTER, 4),
	IS(RECORD_SAMPLE, 5), IS(RECORD_REPEAT, 6), IS(RECORD_THREAD, 7), IS(RECORD_FORK, 8),
	IS(RECORD_EXEC, 9), IS(RECORD_RENAME, 10), IS(RECORD_EXIT, 11), IS(RECORD_MAP, 12),
	IS(RECORD_LIFECYCLE_LOST, 13), IS(RECORD_LOST, 14), IS(RECORD_THROTTLE, 15),
	IS(RECORD_ERROR, 16), IS(RECORD_CPU, 17), IS(RECORD_MARK, 18), IS(RECORD_SUMMARY, 19),
	IS(RECORD_UNMAP, 20), IS(RECORD_SYMBOL, 21), IS(RECORD_CODE, 22), IS(RECORD_WAKING, 23), IS(RECORD_USER, 0x8000),
	IS(HEADER_FLIGHT, 1), IS(HEADER_CONTINUED, 2), IS(HEADER_NO_NEW_MAPS, 4),
	IS(SECTION_THREAD, 1), IS(SECTION_TASK, 2), IS(SECTION_KSTACK, 3), IS(SECTION_USTACK, 4),
	IS(SECTION_SCHED, 5), IS(SECTION_MEM, 6), IS(SECTION_SYSMEM, 7), IS(SECTION_COUNTERS, 8),
	IS(SECTION_THREAD_COUNTERS, 9), IS(SECTION_BRANCHES, 10), IS(SECTION_REGS, 11),
	IS(SECTION_STACKCOPY, 12), IS(SECTION_WAKER, 13), IS(SECTION_SYSCALL, 14), IS(SECTION_FIELDS, 15),
	IS(SECTION_OBSERVED, 64), IS(SECTION_INTERPRETED, 65), IS(LANGUAGE_PYTHON, 1), IS(SAMPLE_INTERPRETED, 8),
	IS(CONTEXT_IRQ, 1), IS(CONTEXT_SOFTIRQ, 2), IS(OBJECT_FILE, 1), IS(OBJECT_MUTEX, 5),
	IS(OBSERVED_IO, 1), IS(OBSERVED_THROTTLED, 2),
	IS(FILTER_NONE, 0), IS(FILTER_PROCESS, 1), IS(FILTER_THREAD, 2), IS(FILTER_CGROUP, 3),
	IS(ACTION_FROM_EXEC, 1), IS(ACTION_FREEZE, 2), IS(ACTION_TABLES, 4),
	IS(RULE_SP, 0), IS(RULE_FP, 1), IS(RULE_REGISTER, 2), IS(RULE_LOAD, 3), IS(RULE_CLONE, 4),
	IS(RULE_SIGNAL, 5), IS(RULE_ROOT, 6), IS(RULE_FRAME, 7), IS(RULE_NONE, 8), IS(WAKER_IS_SIGNAL, 4),
	IS(STACK_UNVERIFIED, 4), IS(STACK_NO_TABLE, 5),
	IS(KIND_COUNTER, 0), IS(KIND_TIMER, 1), IS(KIND_WALL, 2), IS(KIND_WAIT, 3),
	IS(KIND_MARK, 4),
	IS(UNIT_EVENTS, 0), IS(UNIT_NANOSECONDS, 1),
	IS(EVENT_EXCLUDE_USER, 1), IS(EVENT_EXCLUDE_KERNEL, 2), IS(EVENT_JITTER, 4),
	IS(MODE_KERNEL, 0), IS(MODE_USER, 1),
	IS(THREAD_RUNNING, 0), IS(THREAD_RUNNABLE, 1), IS(THREAD_SLEEPING, 2),
	IS(THREAD_UNINTERRUPTIBLE, 3), IS(THREAD_STOPPED, 4),
	IS(SAMPLE_NO_IP, 1), IS(SAMPLE_NMI, 2), IS(SAMPLE_FROZE, 4),
	IS(THREAD_IS_KERNEL, 1), IS(THREAD_IS_IDLE, 2), IS(THREAD_IS_EXITED, 4),
	IS(THREAD_HAS_START_TIME, 1), IS(THREAD_HAS_NS_IDS, 2), IS(THREAD_HAS_COMM, 4),
	IS(TASK_BACKGROUND, 1), IS(TASK_REALTIME, 2), IS(TASK_BOOSTED, 4), IS(TASK_EXITING, 8),
	IS(TASK_STOPPED, 16), IS(TASK_TRACED, 32), IS(TASK_FROZEN, 64), IS(TASK_HAS_THREADS, 1),
	IS(TASK_HAS_OOM_SCORE, 2), IS(TASK_HAS_PAGEINS, 4), IS(TASK_HAS_TIMES, 8),
	IS(TASK_HAS_CGROUP, 16),
	IS(STACK_END, 0), IS(STACK_DEPTH, 1), IS(STACK_FAULT, 2), IS(STACK_BAD_FRAME, 3),
	IS(STACK_HAS_FRAMES, 1), IS(STACK_HAS_LINK, 2), IS(STACK_HAS_SAVED_LINK, 4),
	IS(SCHED_HAS_POLICY, 1), IS(SCHED_HAS_TIMES, 2), IS(SCHED_HAS_RUN_TIME, 4),
	IS(SCHED_HAS_QUEUE_TIME, 8), IS(SCHED_HAS_SWITCHES, 16),
	IS(MEM_HAS_SIZES, 1), IS(MEM_HAS_FAULTS, 2),
	IS(SYSMEM_HAS_SIZES, 1),
	IS(BRANCH_MISPREDICTED, 1), IS(BRANCH_PREDICTED, 2), IS(BRANCH_IN_TRANSACTION, 4),
	IS(BRANCH_ABORT, 8), IS(BRANCH_NO_TARGET, 16),
	IS(BRANCHES_HAS_ENTRIES, 1),
	IS(X86_AX, 0), IS(X86_DX, 1), IS(X86_CX, 2), IS(X86_BX, 3), IS(X86_SI, 4), IS(X86_DI, 5),
	IS(X86_BP, 6), IS(X86_SP, 7), IS(X86_R8, 8), IS(X86_IP, 16), IS(X86_FLAGS, 17),
	IS(X86_CS, 18), IS(X86_SS, 19),
	IS(ARM64_X0, 0), IS(ARM64_SP, 31), IS(ARM64_PC, 32), IS(ARM64_PSTATE, 33),
	IS(POWERPC_R0, 0), IS(POWERPC_NIP, 32), IS(POWERPC_MSR, 33), IS(POWERPC_CTR, 34),
	IS(POWERPC_LR, 35), IS(POWERPC_XER, 36), IS(POWERPC_CR, 37), IS(POWERPC_MMCR0, 38),
	IS(POWERPC_MMCR1, 39), IS(POWERPC_MMCR2, 40), IS(POWERPC_MMCRA, 41), IS(POWERPC_SIAR, 42),
	IS(POWERPC_SDAR, 43), IS(POWERPC_SIER, 44), IS(POWERPC_PMC1, 45),
	IS(REGS_HAS_VALUES, 1), IS(REGS_32BIT, 1),
	IS(OBSERVED_HAS_TIME, 1), IS(OBSERVED_HAS_CPU, 2),
	IS(MAP_FILE, 1), IS(MAP_MODULE, 2), IS(MAP_PLAIN_ELF, 4),
	IS(SYMBOL_GONE, 1),
	IS(OFFER_JIT, 1), IS(OFFER_TIME, 1000000000),
	IS(LIFECYCLE_CENSUS, 1),
	IS(FILTERED_TASK, 0), IS(FILTERED_MODE, 1), IS(FILTERED_GAP, 2),
	IS(LOST_FULL, 0), IS(LOST_BUSY, 1), IS(LOST_BUDGET, 2), IS(LOST_GONE, 3),
	IS(LOST_OVERWRITTEN, 4), IS(LOST_FROZEN, 5),
	IS(FILTERED_SLOTS, 4),
	IS(LOST_SLOTS, 8),
	IS(BOOKS_HAS_EVENTS, 1),
	IS(SUMMARY_RUNNING, 1),
	IS(MARK_ALL, 1),
	IS(IOC_TYPE, 0xbd),
	IS(GENL_VERSION, 1),
	IS(CMD_INFO_GET, 1), IS(CMD_SESSION_GET, 2), IS(CMD_ACTION_SET, 3), IS(CMD_ACTION_DEL, 4),
	IS(CMD_ACTION_GET, 5), IS(CMD_TRIGGER_ADD, 6), IS(CMD_TRIGGER_DEL, 7),
	IS(CMD_TRIGGER_GET, 8), IS(CMD_START, 9), IS(CMD_STOP, 10), IS(CMD_RESET, 11),
	IS(CMD_BOOKS_GET, 12), IS(CMD_COUNTER_GET, 13), IS(CMD_READ, 14), IS(CMD_MARK, 15),
	IS(CMD_THAW, 16), IS(CMD_STATE_NTF, 17),
	IS(STATE_CONFIGURED, 0), IS(STATE_RUNNING, 1), IS(STATE_STOPPED, 2), IS(STATE_DELETED, 3),
	IS(START_FLIGHT, 1), IS(START_DISCARD, 2), IS(START_MULTIPLEX, 4), IS(START_PREPARE, 8),
	IS(START_LAUNCH, 16),
	IS(SESSION_FLIGHT, 1), IS(SESSION_FROZEN, 2), IS(SESSION_HAS_READER, 4),
	IS(SESSION_UNREAD, 8),
	IS(MAX_READ, 32000),
	IS(A_PAD, 1), IS(A_SESSION, 2), IS(A_TOKEN, 3), IS(A_OWNER, 4), IS(A_STATE, 5),
	IS(A_SESSION_FLAGS, 6), IS(A_START_FLAGS, 7), IS(A_RING_SIZE, 8), IS(A_START_TIME, 9),
	IS(A_DURATION, 10), IS(A_LIFECYCLE_LOST, 11), IS(A_ACTION, 12), IS(A_SAMPLERS, 13),
	IS(A_ACTION_FLAGS, 14), IS(A_TAG, 15), IS(A_KSTACK_DEPTH, 16), IS(A_USTACK_DEPTH, 17),
	IS(A_STACKCOPY_SIZE, 18), IS(A_BRANCH_FILTER, 19), IS(A_SIGNAL, 20), IS(A_FILTER, 21),
	IS(A_PID, 22), IS(A_TID, 23), IS(A_CGROUP, 24), IS(A_TRIGGER, 25), IS(A_KIND, 26),
	IS(A_EVENT, 27), IS(A_PERIOD, 28), IS(A_FREQUENCY, 29), IS(A_MIN_GAP, 30), IS(A_CPUS, 31),
	IS(A_UNIT, 32), IS(A_BOOKS, 33), IS(A_COUNTER, 34), IS(A_CPU, 35), IS(A_VALUE, 36),
	IS(A_MATCHED, 37), IS(A_TIME_ENABLED, 38), IS(A_TIME_RUNNING, 39), IS(A_ERROR, 40),
	IS(A_SIZE, 41), IS(A_DATA, 42), IS(A_END, 43), IS(A_BUDGET, 44), IS(A_MEMORY_LIMIT, 45),
	IS(A_MEMORY_USED, 46), IS(A_MATCHED_ENABLED, 47), IS(A_MATCHED_RUNNING, 48),
	IS(A_EVENT_NAME, 1), IS(A_EVENT_FLAGS, 2), IS(A_EVENT_ENCODING, 3),
	IS(A_ENCODING_PAD, 1), IS(A_ENCODING_TYPE, 2), IS(A_ENCODING_CONFIG, 3),
	IS(A_ENCODING_CONFIG1, 4), IS(A_ENCODING_CONFIG2, 5), IS(A_ENCODING_CPUS, 6),
	/* The direction's bits differ by architecture. */
	IS(IOC_TOKEN, _IOC(_IOC_READ, 0xbd, 0, 8)), IS(IOC_ATTACH, _IOC(_IOC_WRITE, 0xbd, 1, 32)),
	IS(IOC_PRIVATE, _IOC(_IOC_NONE, 0xbd, 2, 0)), IS(IOC_MARK, _IOC(_IOC_WRITE, 0xbd, 3, 16)),
	IS(IOC_ROTATE, _IOC(_IOC_NONE, 0xbd, 4, 0)), IS(IOC_SAVE, _IOC(_IOC_WRITE, 0xbd, 5, 16)),
	IS(IOC_OFFERS, _IOC(_IOC_NONE, 0xbd, 6, 0)), IS(IOC_OPEN_OFFERED, _IOC(_IOC_WRITE, 0xbd, 7, 8)),
	IS(IOC_JIT_OFFER, _IOC(_IOC_READ, 0xbd, 8, 672)),
};

static void check(struct __test_metadata *_metadata, const struct pin *pins, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		EXPECT_EQ(pins[i].released, pins[i].now)
			TH_LOG("%s has changed", pins[i].name);
	}
}

TEST(sizes_and_offsets)
{
	check(_metadata, layouts, ARRAY_SIZE(layouts));
}

TEST(constants)
{
	check(_metadata, numbers, ARRAY_SIZE(numbers));
}

TEST(names)
{
	EXPECT_STREQ("PMUSAMPL", PMUSAMPLE_MAGIC);
	EXPECT_STREQ("/dev/pmusample", PMUSAMPLE_DEVICE);
	EXPECT_STREQ("default", PMUSAMPLE_DEFAULT_SESSION);
	EXPECT_STREQ("pmusample", PMUSAMPLE_GENL_NAME);
	EXPECT_STREQ("state", PMUSAMPLE_GENL_GROUP);
}

TEST_HARNESS_MAIN
