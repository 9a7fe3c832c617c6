/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * pmusample's interface: the stream, the device's ioctls and the generic
 * netlink family.
 *
 * Every structure has the same layout in 32-bit and 64-bit programs. Times are
 * nanoseconds on CLOCK_MONOTONIC, in the initial time namespace. Strings are
 * padded with NULs and are not necessarily UTF-8. Padding is zero.
 */
#ifndef _UAPI_LINUX_PMUSAMPLE_H
#define _UAPI_LINUX_PMUSAMPLE_H

#include <linux/ioctl.h>
#include <linux/types.h>

/*
 * Limits. Those that bound what a stream holds change only with the format's
 * version. Ids of actions and triggers start at 1, indices of counters at 0.
 */
#define PMUSAMPLE_MAX_SESSIONS		64
#define PMUSAMPLE_MAX_ACTIONS		32
#define PMUSAMPLE_MAX_TRIGGERS		16
#define PMUSAMPLE_MAX_COUNTERS		16
#define PMUSAMPLE_MAX_ENCODINGS		4
#define PMUSAMPLE_MAX_FILTER_IDS	64
#define PMUSAMPLE_MAX_BRANCHES		64
#define PMUSAMPLE_MAX_DEPTH		1024
#define PMUSAMPLE_DEFAULT_DEPTH		127
#define PMUSAMPLE_MAX_STACKCOPY		64512
#define PMUSAMPLE_DEFAULT_STACKCOPY	8192
#define PMUSAMPLE_MAX_FIELDS		2048
#define PMUSAMPLE_MAX_OBJECT_NAME	512
#define PMUSAMPLE_MIN_RING_SIZE		(8 << 10)
#define PMUSAMPLE_MAX_RING_SIZE		(256 << 20)
#define PMUSAMPLE_DEFAULT_RING_SIZE	(512 << 10)
/* No record that the module writes is longer, but for the summary. */
#define PMUSAMPLE_MAX_RECORD		(128 << 10)

/* Sizes of strings, with their NUL. */
#define PMUSAMPLE_SESSION_NAME_SIZE	32
#define PMUSAMPLE_EVENT_NAME_SIZE	128
#define PMUSAMPLE_COMM_SIZE		16

/* The shortest periods, and the highest frequency in Hz. */
#define PMUSAMPLE_MIN_CYCLES_PERIOD	10000	/* cycles, instructions */
#define PMUSAMPLE_MIN_HARDWARE_PERIOD	100	/* other events of a PMU */
#define PMUSAMPLE_MIN_CLOCK_PERIOD	50000	/* cpu-clock, task-clock, timer */
#define PMUSAMPLE_MIN_WALL_PERIOD	1000000
#define PMUSAMPLE_MIN_WAIT_PERIOD	10000
#define PMUSAMPLE_MAX_PERIOD		(1ULL << 48)
#define PMUSAMPLE_MAX_FREQUENCY		20000

/*
 * The stream
 *
 *	HEADER, ACTION..., TRIGGER..., COUNTER...,	the configuration
 *	[LIFECYCLE_LOST], THREAD..., MAP...,		the census
 *	events, in order of time
 *	SUMMARY
 */

#define PMUSAMPLE_MAGIC			"PMUSAMPL"
#define PMUSAMPLE_BYTE_ORDER		0x01020304
#define PMUSAMPLE_FORMAT_VERSION	1

enum pmusample_record_type {
	PMUSAMPLE_RECORD_HEADER		= 1,	/* pmusample_header_record */
	PMUSAMPLE_RECORD_ACTION		= 2,	/* pmusample_action_record */
	PMUSAMPLE_RECORD_TRIGGER	= 3,	/* pmusample_trigger_record */
	PMUSAMPLE_RECORD_COUNTER	= 4,	/* pmusample_counter_record */
	PMUSAMPLE_RECORD_SAMPLE		= 5,	/* pmusample_sample_record */
	PMUSAMPLE_RECORD_REPEAT		= 6,	/* pmusample_repeat_record */
	PMUSAMPLE_RECORD_THREAD		= 7,	/* pmusample_thread_record */
	PMUSAMPLE_RECORD_FORK		= 8,	/* pmusample_thread_record */
	PMUSAMPLE_RECORD_EXEC		= 9,	/* pmusample_thread_record */
	PMUSAMPLE_RECORD_RENAME		= 10,	/* pmusample_thread_record */
	PMUSAMPLE_RECORD_EXIT		= 11,	/* pmusample_thread_record */
	PMUSAMPLE_RECORD_MAP		= 12,	/* pmusample_map_record */
	PMUSAMPLE_RECORD_LIFECYCLE_LOST	= 13,	/* pmusample_lifecycle_lost_record */
	PMUSAMPLE_RECORD_LOST		= 14,	/* pmusample_lost_record */
	PMUSAMPLE_RECORD_THROTTLE	= 15,	/* pmusample_throttle_record */
	PMUSAMPLE_RECORD_ERROR		= 16,	/* pmusample_error_record */
	PMUSAMPLE_RECORD_CPU		= 17,	/* pmusample_cpu_record */
	PMUSAMPLE_RECORD_MARK		= 18,	/* pmusample_mark_record */
	PMUSAMPLE_RECORD_SUMMARY	= 19,	/* pmusample_summary_record */
	PMUSAMPLE_RECORD_UNMAP		= 20,	/* pmusample_unmap_record */
	PMUSAMPLE_RECORD_SYMBOL		= 21,	/* pmusample_symbol_record */
	PMUSAMPLE_RECORD_CODE		= 22,	/* pmusample_code_record */
	PMUSAMPLE_RECORD_WAKING		= 23,	/* pmusample_sample_record: see the waker section */
	/* From here up, types belong to programs, and follow the summary. */
	PMUSAMPLE_RECORD_USER		= 0x8000,
};

/**
 * struct pmusample_record - the start of every record
 * @length: bytes in the whole record, a multiple of 8
 * @type: &enum pmusample_record_type; skip a type that you do not know
 * @flags: defined by each type
 * @time: when the record entered its ring
 */
struct pmusample_record {
	__u32 length;
	__u16 type;
	__u16 flags;
	__u64 time;
};

/* The stream is a dump of a flight recorder. */
#define PMUSAMPLE_HEADER_FLIGHT		(1 << 0)
/* An earlier stream took the first part of the run. */
#define PMUSAMPLE_HEADER_CONTINUED	(1 << 1)
/* The kernel has no kprobes: maps made during the run are not reported. */
#define PMUSAMPLE_HEADER_NO_NEW_MAPS	(1 << 2)

/**
 * struct pmusample_header_record - the first record
 * @record: its time is the start of the run
 * @magic: %PMUSAMPLE_MAGIC, with no NUL
 * @byte_order: %PMUSAMPLE_BYTE_ORDER
 * @version: %PMUSAMPLE_FORMAT_VERSION
 * @machine: the kernel's architecture, as an ELF e_machine
 * @cpus: one more than the highest possible CPU number
 * @page_size: in bytes
 * @ring_size: bytes in each lane for samples
 * @realtime: CLOCK_REALTIME at the start of the run
 * @boottime: CLOCK_BOOTTIME at the start of the run
 * @boot_id: as /proc/sys/kernel/random/boot_id; all zero if unknown
 * @release: as uname -r
 * @session: the session's name; empty for a private one
 */
struct pmusample_header_record {
	struct pmusample_record record;
	char magic[8];
	__u32 byte_order;
	__u32 version;
	__u32 machine;
	__u32 cpus;
	__u32 page_size;
	__u32 ring_size;
	__u64 realtime;
	__u64 boottime;
	__u8 boot_id[16];
	char release[72];
	char session[PMUSAMPLE_SESSION_NAME_SIZE];
};

/* A sampler's number is the type of its section, and its bit in a set. */
enum pmusample_section_type {
	PMUSAMPLE_SECTION_THREAD		= 1,
	PMUSAMPLE_SECTION_TASK			= 2,
	PMUSAMPLE_SECTION_KSTACK		= 3,
	PMUSAMPLE_SECTION_USTACK		= 4,
	PMUSAMPLE_SECTION_SCHED			= 5,
	PMUSAMPLE_SECTION_MEM			= 6,
	PMUSAMPLE_SECTION_SYSMEM		= 7,
	PMUSAMPLE_SECTION_COUNTERS		= 8,
	PMUSAMPLE_SECTION_THREAD_COUNTERS	= 9,
	PMUSAMPLE_SECTION_BRANCHES		= 10,
	PMUSAMPLE_SECTION_REGS			= 11,
	PMUSAMPLE_SECTION_STACKCOPY		= 12,
	PMUSAMPLE_SECTION_WAKER			= 13,
	PMUSAMPLE_SECTION_SYSCALL		= 14,
	PMUSAMPLE_SECTION_FIELDS		= 15,
	/* From here up, sections have no sampler of their own. */
	PMUSAMPLE_SECTION_OBSERVED		= 64,
	PMUSAMPLE_SECTION_INTERPRETED		= 65,
};

#define PMUSAMPLE_SAMPLER(name)		(1ULL << PMUSAMPLE_SECTION_##name)

enum pmusample_filter_kind {
	PMUSAMPLE_FILTER_NONE		= 0,
	PMUSAMPLE_FILTER_PROCESS	= 1,
	PMUSAMPLE_FILTER_THREAD		= 2,
	PMUSAMPLE_FILTER_CGROUP		= 3,
};

/* The process filter passes each process only from its next exec. */
#define PMUSAMPLE_ACTION_FROM_EXEC	(1 << 0)
/* After its sample the action freezes a flight recorder's rings. */
#define PMUSAMPLE_ACTION_FREEZE		(1 << 1)
/* The ustack sampler walks 64-bit code by tables: see %PMUSAMPLE_IOC_LOAD_TABLE. */
#define PMUSAMPLE_ACTION_TABLES		(1 << 2)

/**
 * struct pmusample_action_record - one action of the session
 * @record: its flags are PMUSAMPLE_ACTION_*
 * @samplers: a set of PMUSAMPLE_SAMPLER()
 * @tag: the user's value
 * @id: 1 to %PMUSAMPLE_MAX_ACTIONS
 * @filter: &enum pmusample_filter_kind
 * @kstack_depth: frames at most
 * @ustack_depth: frames at most
 * @stackcopy_size: bytes at most
 * @branch_filter: as perf's branch_sample_type
 */
struct pmusample_action_record {
	struct pmusample_record record;
	__u64 samplers;
	__u64 tag;
	__u32 id;
	__u32 filter;
	__u32 kstack_depth;
	__u32 ustack_depth;
	__u32 stackcopy_size;
	__u32 branch_filter;
};

enum pmusample_trigger_kind {
	/* A hardware, raw or software counter, or a tracepoint. */
	PMUSAMPLE_KIND_COUNTER	= 0,
	PMUSAMPLE_KIND_TIMER	= 1,
	PMUSAMPLE_KIND_WALL	= 2,
	PMUSAMPLE_KIND_WAIT	= 3,
	PMUSAMPLE_KIND_MARK	= 4,
};

enum pmusample_unit {
	PMUSAMPLE_UNIT_EVENTS		= 0,
	PMUSAMPLE_UNIT_NANOSECONDS	= 1,
};

/* Flags of an event: :k is EXCLUDE_USER, and :u is EXCLUDE_KERNEL. */
#define PMUSAMPLE_EVENT_EXCLUDE_USER	(1 << 0)
#define PMUSAMPLE_EVENT_EXCLUDE_KERNEL	(1 << 1)
/* timer and wall: fire at a random moment within each period. */
#define PMUSAMPLE_EVENT_JITTER		(1 << 2)

/**
 * struct pmusample_trigger_record - one trigger of the session
 * @record: its flags are PMUSAMPLE_EVENT_*
 * @period: as asked for, or 0 if a frequency was
 * @frequency: in Hz as asked for, or 0 if a period was
 * @min_gap: least time between two samples on a CPU
 * @id: 1 to %PMUSAMPLE_MAX_TRIGGERS
 * @action: the id of its action
 * @kind: &enum pmusample_trigger_kind
 * @unit: of @period and of its samples' weights, &enum pmusample_unit
 * @name: the event, as the user spelt it
 */
struct pmusample_trigger_record {
	struct pmusample_record record;
	__u64 period;
	__u64 frequency;
	__u64 min_gap;
	__u32 id;
	__u32 action;
	__u32 kind;
	__u32 unit;
	char name[PMUSAMPLE_EVENT_NAME_SIZE];
};

/**
 * struct pmusample_counter_record - one counter that only counts
 * @record: its flags are PMUSAMPLE_EVENT_*
 * @index: its place in &struct pmusample_counters_section
 * @unit: &enum pmusample_unit
 * @name: the event, as the user spelt it
 */
struct pmusample_counter_record {
	struct pmusample_record record;
	__u32 index;
	__u32 unit;
	char name[PMUSAMPLE_EVENT_NAME_SIZE];
};

enum pmusample_mode {
	PMUSAMPLE_MODE_KERNEL	= 0,
	PMUSAMPLE_MODE_USER	= 1,
};

/* SLEEPING, UNINTERRUPTIBLE and STOPPED count as blocked. */
enum pmusample_thread_state {
	PMUSAMPLE_THREAD_RUNNING		= 0,
	PMUSAMPLE_THREAD_RUNNABLE		= 1,
	PMUSAMPLE_THREAD_SLEEPING		= 2,
	PMUSAMPLE_THREAD_UNINTERRUPTIBLE	= 3,
	PMUSAMPLE_THREAD_STOPPED		= 4,
};

/* The instruction pointer is unknown: a sleeper's stack could not be walked. */
#define PMUSAMPLE_SAMPLE_NO_IP		(1 << 0)
/* The sample was taken in NMI context. */
#define PMUSAMPLE_SAMPLE_NMI		(1 << 1)
/* This sample froze the rings. */
#define PMUSAMPLE_SAMPLE_FROZE		(1 << 2)
/* It has a &struct pmusample_interpreted_section. */
#define PMUSAMPLE_SAMPLE_INTERPRETED	(1 << 3)

/**
 * struct pmusample_sample_record - one sample; its sections follow
 * @record: its flags are PMUSAMPLE_SAMPLE_*
 * @period: its weight, in the trigger's unit
 * @ip: the instruction pointer
 * @pid: the process, in the initial PID namespace
 * @tid: the thread, likewise; 0 is every CPU's idle thread
 * @cpu: whose ring and books hold the sample
 * @trigger: its id
 * @action: its id
 * @mode: of @ip, &enum pmusample_mode
 * @state: &enum pmusample_thread_state; for wait, the one that it waited in
 * @padding: zero
 *
 * This structure never grows: what is new comes as a section.
 */
struct pmusample_sample_record {
	struct pmusample_record record;
	__u64 period;
	__u64 ip;
	__u32 pid;
	__u32 tid;
	__u16 cpu;
	__u8 trigger;
	__u8 action;
	__u8 mode;
	__u8 state;
	__u16 padding;
};

/**
 * struct pmusample_repeat_record - a wall sample of a thread that has not run
 * @record: no flags
 * @observed: the time of the sample that it repeats, which is the last one of
 *	@tid and @trigger in this stream
 * @tid: the thread
 * @cpu: whose ring and books hold this record
 * @trigger: its id
 * @padding: zero
 *
 * It counts as one delivered sample, with the weight of the one it repeats.
 */
struct pmusample_repeat_record {
	struct pmusample_record record;
	__u64 observed;
	__u32 tid;
	__u16 cpu;
	__u8 trigger;
	__u8 padding;
};

/**
 * struct pmusample_section - the start of every section of a sample
 * @type: &enum pmusample_section_type; skip a type that you do not know
 * @info: defined by each type, else zero
 * @length: bytes in the whole section, a multiple of 8
 * @valid: a bit for each field, defined by each type; a field whose bit is
 *	clear is absent, whatever it holds
 * @count: entries in the section's array, if it has one
 */
struct pmusample_section {
	__u8 type;
	__u8 info;
	__u16 length;
	__u16 valid;
	__u16 count;
};

/* Flags of a thread. */
#define PMUSAMPLE_THREAD_IS_KERNEL	(1 << 0)
#define PMUSAMPLE_THREAD_IS_IDLE	(1 << 1)
/* In a THREAD record: it has exited, but samples may trail. */
#define PMUSAMPLE_THREAD_IS_EXITED	(1 << 2)

#define PMUSAMPLE_THREAD_HAS_START_TIME	(1 << 0)
#define PMUSAMPLE_THREAD_HAS_NS_IDS	(1 << 1)
#define PMUSAMPLE_THREAD_HAS_COMM	(1 << 2)

/**
 * struct pmusample_thread_section - the thread sampler
 * @section: its info is PMUSAMPLE_THREAD_IS_KERNEL and _IS_IDLE
 * @start_time: when the thread was created
 * @ns_pid: the process, as its own PID namespace sees it
 * @ns_tid: the thread, likewise
 * @comm: the thread's name; in the middle of a rename, a mix of its two
 *
 * The thread's state is in &struct pmusample_sample_record.
 */
struct pmusample_thread_section {
	struct pmusample_section section;
	__u64 start_time;
	__u32 ns_pid;
	__u32 ns_tid;
	char comm[PMUSAMPLE_COMM_SIZE];
};

/* Flags of a task. Policy, boost, trace and freeze are the sampled thread's. */
#define PMUSAMPLE_TASK_BACKGROUND	(1 << 0)	/* SCHED_BATCH, SCHED_IDLE */
#define PMUSAMPLE_TASK_REALTIME		(1 << 1)	/* FIFO, RR, DEADLINE */
#define PMUSAMPLE_TASK_BOOSTED		(1 << 2)	/* by priority inheritance */
#define PMUSAMPLE_TASK_EXITING		(1 << 3)
#define PMUSAMPLE_TASK_STOPPED		(1 << 4)
#define PMUSAMPLE_TASK_TRACED		(1 << 5)
#define PMUSAMPLE_TASK_FROZEN		(1 << 6)

#define PMUSAMPLE_TASK_HAS_THREADS	(1 << 0)
#define PMUSAMPLE_TASK_HAS_OOM_SCORE	(1 << 1)
#define PMUSAMPLE_TASK_HAS_PAGEINS	(1 << 2)
#define PMUSAMPLE_TASK_HAS_TIMES	(1 << 3)
#define PMUSAMPLE_TASK_HAS_CGROUP	(1 << 4)

/**
 * struct pmusample_task_section - the task sampler
 * @section: its info is the PMUSAMPLE_TASK_* flags
 * @threads: in the process
 * @oom_score_adj: as in /proc
 * @ended_pageins: major faults of the process's ended threads
 * @thread_pageins: major faults of this thread
 * @ended_user_time: of the process's ended threads
 * @ended_system_time: likewise
 * @cgroup_id: in the v2 hierarchy; the inode number of its directory
 */
struct pmusample_task_section {
	struct pmusample_section section;
	__u32 threads;
	__s32 oom_score_adj;
	__u64 ended_pageins;
	__u64 thread_pageins;
	__u64 ended_user_time;
	__u64 ended_system_time;
	__u64 cgroup_id;
};

enum pmusample_stack_end {
	PMUSAMPLE_STACK_END		= 0,
	PMUSAMPLE_STACK_DEPTH		= 1,
	PMUSAMPLE_STACK_FAULT		= 2,
	PMUSAMPLE_STACK_BAD_FRAME	= 3,
	/*
	 * With PMUSAMPLE_ACTION_TABLES, END means an outermost frame. These two mean that
	 * code had no rule, so that the frame pointer was tried, which can skip a caller.
	 */
	PMUSAMPLE_STACK_UNVERIFIED	= 4,	/* and the walk reached an outermost frame */
	PMUSAMPLE_STACK_NO_TABLE	= 5,	/* and it did not */
};

#define PMUSAMPLE_STACK_HAS_FRAMES	(1 << 0)
#define PMUSAMPLE_STACK_HAS_LINK	(1 << 1)
#define PMUSAMPLE_STACK_HAS_SAVED_LINK	(1 << 2)

/**
 * struct pmusample_stack_section - the kstack and ustack samplers
 * @section: its info is &enum pmusample_stack_end, its count that of @frames
 * @frames: the interrupted instruction, then return addresses, outward
 *
 * A user-mode sample has an empty kstack, and a kernel thread an empty ustack.
 * During execve the ustack is absent. A walk by tables crosses signals: it adds 1 to the
 * addresses of the trampoline and the interrupted code, so that, as for a return address,
 * the byte before is in the right function. It does the same after a call that a handler has forged.
 *
 * On arm64 and POWER one more word follows the frames if HAS_LINK is set: the
 * link register. While the interrupted function has not saved it, it is the
 * caller that @frames lacks; on POWER, if that function has a frame all the
 * same, it replaces a stale frames[1]. Only symbols can tell.
 *
 * In a POWER ustack a second word follows that one if HAS_SAVED_LINK is set: the
 * return address slot of the frame at the stack pointer. It is the caller that
 * @frames lacks while the function has saved the link register but has no frame,
 * as in its epilogue.
 */
struct pmusample_stack_section {
	struct pmusample_section section;
	__u64 frames[];
};

enum pmusample_language {
	PMUSAMPLE_LANGUAGE_PYTHON	= 1,
};

#define PMUSAMPLE_NO_POSITION		0xffffffff

/**
 * struct pmusample_interpreted_frame - a frame, or the end of a run of frames
 * @code: the id of a &struct pmusample_code_record; 0 for the end of a run
 * @position: for a frame, the offset of its instruction in its bytecode. For the end of a
 *	run, the index in the ustack of the native frame that evaluates the run.
 *	%PMUSAMPLE_NO_POSITION if the frame has not begun, or the ustack lacks that frame
 */
struct pmusample_interpreted_frame {
	__u32 code;
	__u32 position;
};

/* The thread waits for the lock that lets one thread at a time interpret: Python's GIL. */
#define PMUSAMPLE_INTERPRETED_WAITS_FOR_LOCK	(1 << 0)

/**
 * struct pmusample_interpreted_section - an interpreter's frames; it follows the ustack
 * @section: its info is &enum pmusample_stack_end, its count that of @frames
 * @language: &enum pmusample_language
 * @flags: PMUSAMPLE_INTERPRETED_*
 * @frames: the innermost first
 *
 * Only a process whose interpreter has been described has it: see &struct pmusample_table.
 */
struct pmusample_interpreted_section {
	struct pmusample_section section;
	__u32 language;
	__u32 flags;
	struct pmusample_interpreted_frame frames[];
};

#define PMUSAMPLE_SCHED_HAS_POLICY	(1 << 0)	/* and the priorities */
#define PMUSAMPLE_SCHED_HAS_TIMES	(1 << 1)
#define PMUSAMPLE_SCHED_HAS_RUN_TIME	(1 << 2)
#define PMUSAMPLE_SCHED_HAS_QUEUE_TIME	(1 << 3)
#define PMUSAMPLE_SCHED_HAS_SWITCHES	(1 << 4)

/**
 * struct pmusample_sched_section - the sched sampler
 * @section: PMUSAMPLE_SCHED_HAS_*
 * @policy: as sched_getscheduler(2)
 * @nice: -20 to 19
 * @rt_priority: 1 to 99 under a real-time policy, else 0
 * @priority: in effect, boost included, as field 18 of /proc/PID/stat
 * @user_time: the thread's, as the kernel accounts it (usually by ticks)
 * @system_time: likewise
 * @run_time: the thread's time on a CPU, up to its last tick or switch
 * @queue_time: its time waiting on a run queue
 * @voluntary_switches: as getrusage(2)
 * @involuntary_switches: likewise
 */
struct pmusample_sched_section {
	struct pmusample_section section;
	__u32 policy;
	__s32 nice;
	__u32 rt_priority;
	__s32 priority;
	__u64 user_time;
	__u64 system_time;
	__u64 run_time;
	__u64 queue_time;
	__u64 voluntary_switches;
	__u64 involuntary_switches;
};

#define PMUSAMPLE_MEM_HAS_SIZES		(1 << 0)
#define PMUSAMPLE_MEM_HAS_FAULTS	(1 << 1)

/**
 * struct pmusample_mem_section - the mem sampler; sizes are bytes
 * @section: PMUSAMPLE_MEM_HAS_*
 * @anon: the process's RssAnon
 * @file: its RssFile
 * @shared: its RssShmem
 * @swap: its VmSwap
 * @page_tables: its VmPTE
 * @minor_faults: the thread's
 * @major_faults: the thread's
 */
struct pmusample_mem_section {
	struct pmusample_section section;
	__u64 anon;
	__u64 file;
	__u64 shared;
	__u64 swap;
	__u64 page_tables;
	__u64 minor_faults;
	__u64 major_faults;
};

#define PMUSAMPLE_SYSMEM_HAS_SIZES	(1 << 0)

/**
 * struct pmusample_sysmem_section - the sysmem sampler; sizes are bytes
 * @section: PMUSAMPLE_SYSMEM_HAS_*
 * @total: /proc/meminfo's MemTotal
 * @free: its MemFree
 * @available: its MemAvailable
 * @file: its Cached, Buffers and SwapCached together
 * @anon: its AnonPages
 */
struct pmusample_sysmem_section {
	struct pmusample_section section;
	__u64 total;
	__u64 free;
	__u64 available;
	__u64 file;
	__u64 anon;
};

/**
 * struct pmusample_counters_section - the counters and thread-counters samplers
 * @section: its count is that of @values, and bit N of valid is for values[N]
 * @values: this CPU's totals, or this thread's, since the run started
 */
struct pmusample_counters_section {
	struct pmusample_section section;
	__u64 values[];
};

#define PMUSAMPLE_BRANCH_MISPREDICTED	(1 << 0)
#define PMUSAMPLE_BRANCH_PREDICTED	(1 << 1)
#define PMUSAMPLE_BRANCH_IN_TRANSACTION	(1 << 2)
#define PMUSAMPLE_BRANCH_ABORT		(1 << 3)
/* The hardware did not give the target. */
#define PMUSAMPLE_BRANCH_NO_TARGET	(1 << 4)

/**
 * struct pmusample_branch - one taken branch
 * @from: its address
 * @to: its target
 * @flags: PMUSAMPLE_BRANCH_*
 * @cycles: since the branch before it; 0 if the hardware does not tell
 */
struct pmusample_branch {
	__u64 from;
	__u64 to;
	__u32 flags;
	__u32 cycles;
};

#define PMUSAMPLE_BRANCHES_HAS_ENTRIES	(1 << 0)

/**
 * struct pmusample_branches_section - the branches sampler
 * @section: its count is that of @entries
 * @entries: the latest first
 */
struct pmusample_branches_section {
	struct pmusample_section section;
	struct pmusample_branch entries[];
};

/* Registers are numbered by the header's machine. */
enum pmusample_x86_reg {
	PMUSAMPLE_X86_AX, PMUSAMPLE_X86_DX, PMUSAMPLE_X86_CX, PMUSAMPLE_X86_BX,
	PMUSAMPLE_X86_SI, PMUSAMPLE_X86_DI, PMUSAMPLE_X86_BP, PMUSAMPLE_X86_SP,
	PMUSAMPLE_X86_R8,		/* to R15 */
	PMUSAMPLE_X86_IP = 16,
	PMUSAMPLE_X86_FLAGS, PMUSAMPLE_X86_CS, PMUSAMPLE_X86_SS,
};

enum pmusample_arm64_reg {
	PMUSAMPLE_ARM64_X0,		/* to X30 */
	PMUSAMPLE_ARM64_SP = 31,
	PMUSAMPLE_ARM64_PC, PMUSAMPLE_ARM64_PSTATE,
};

enum pmusample_powerpc_reg {
	PMUSAMPLE_POWERPC_R0,		/* to R31 */
	PMUSAMPLE_POWERPC_NIP = 32,
	PMUSAMPLE_POWERPC_MSR, PMUSAMPLE_POWERPC_CTR, PMUSAMPLE_POWERPC_LR,
	PMUSAMPLE_POWERPC_XER, PMUSAMPLE_POWERPC_CR,
	PMUSAMPLE_POWERPC_MMCR0, PMUSAMPLE_POWERPC_MMCR1, PMUSAMPLE_POWERPC_MMCR2,
	PMUSAMPLE_POWERPC_MMCRA, PMUSAMPLE_POWERPC_SIAR, PMUSAMPLE_POWERPC_SDAR,
	PMUSAMPLE_POWERPC_SIER,
	PMUSAMPLE_POWERPC_PMC1,		/* to PMC6 */
};

#define PMUSAMPLE_REGS_HAS_VALUES	(1 << 0)
/* In a section's info: the registers are those of a 32-bit program. */
#define PMUSAMPLE_REGS_32BIT		(1 << 0)

/**
 * struct pmusample_regs_section - the regs sampler
 * @section: its count is that of @values
 * @present: bit N is set if values[N] is known
 * @values: the registers at the interrupt
 */
struct pmusample_regs_section {
	struct pmusample_section section;
	__u64 present;
	__u64 values[];
};

/**
 * struct pmusample_stackcopy_section - the stackcopy sampler
 * @section: as in &struct pmusample_regs_section; without HAS_VALUES the thread
 *	has no user state, and count and @size are 0
 * @present: bit N is set if values[N] is known
 * @address: of the first byte copied
 * @size: bytes copied, a multiple of 8; they follow @values
 * @values: the user registers
 */
struct pmusample_stackcopy_section {
	struct pmusample_section section;
	__u64 present;
	__u64 address;
	__u64 size;
	__u64 values[];
};

enum pmusample_context {
	PMUSAMPLE_CONTEXT_TASK		= 0,
	PMUSAMPLE_CONTEXT_IRQ		= 1,
	PMUSAMPLE_CONTEXT_SOFTIRQ	= 2,
};

#define PMUSAMPLE_WAKER_HAS_TIME	(1 << 0)	/* and the context */
#define PMUSAMPLE_WAKER_HAS_TASK	(1 << 1)
/* The thread was woken to take a signal, so what it waited for may not have happened. */
#define PMUSAMPLE_WAKER_IS_SIGNAL	(1 << 2)

/**
 * struct pmusample_waker_section - the waker sampler: who ended a wait
 * @section: its info is &enum pmusample_context
 * @runnable: the part of the wait that came after the wake-up; always valid
 * @time: of the wake-up; absent if it came before the thread had left its CPU
 * @pid: the waker's process. An interrupt has no task, except a soft one in which a task
 *	delivers a packet that it has sent itself
 * @tid: its thread
 * @comm: that thread's name
 *
 * If the thread was blocked for longer than the trigger's period, and the ring and the budget had
 * room, an earlier WAKING record has @time and the waker's stacks. It is laid out as a sample of
 * the same trigger, with those of kstack and ustack that the action has; an interrupt's has no
 * ustack. Its period is the tid of the thread that it woke. It is not in the books.
 */
struct pmusample_waker_section {
	struct pmusample_section section;
	__u64 runnable;
	__u64 time;
	__u32 pid;
	__u32 tid;
	char comm[PMUSAMPLE_COMM_SIZE];
};

enum pmusample_object {
	PMUSAMPLE_OBJECT_NONE		= 0,
	PMUSAMPLE_OBJECT_FILE		= 1,
	PMUSAMPLE_OBJECT_PIPE		= 2,
	PMUSAMPLE_OBJECT_SOCKET		= 3,
	PMUSAMPLE_OBJECT_FUTEX		= 4,	/* at args[0] */
	PMUSAMPLE_OBJECT_MUTEX		= 5,	/* a futex that is used as a lock */
};

/* Without this the thread is in no system call. */
#define PMUSAMPLE_SYSCALL_HAS_NUMBER	(1 << 0)
/* A kernel in lockdown hides them. */
#define PMUSAMPLE_SYSCALL_HAS_ARGS	(1 << 1)
/* The number is one of the 32-bit interface, and there is no object. */
#define PMUSAMPLE_SYSCALL_IS_32BIT	(1 << 2)
/* The name is that of the socket that this one has connected to. */
#define PMUSAMPLE_SYSCALL_NAME_IS_PEERS	(1 << 3)

/**
 * struct pmusample_syscall_section - the syscall sampler. What does not apply is zero
 * @section: its info is &enum pmusample_object: what the call can block on
 * @number: of the call
 * @owner: the tid of the thread that holds the mutex, or whose exit the futex awaits. For a
 *	wait that has ended, the thread that unlocked the mutex, if the action has the waker
 * @args: of the call
 * @device: of the file system of a file, a pipe or a socket, as in a map
 * @inode: its number
 * @peer_inode: that of the other end of a Unix socket
 * @family: a socket's AF_*
 * @socket_type: its SOCK_*
 * @port: its own
 * @peer_port: its peer's
 * @address: its own IP address, in network order
 * @peer_address: its peer's
 * @name: if the section is longer than its structure: a path from the root of @device, the
 *	bare name of a file that has no path, or a Unix socket's address. It ends at a NUL
 */
struct pmusample_syscall_section {
	struct pmusample_section section;
	__u32 number;
	__u32 owner;
	__u64 args[6];
	__u64 device;
	__u64 inode;
	__u64 peer_inode;
	__u16 family;
	__u16 socket_type;
	__u16 port;
	__u16 peer_port;
	__u8 address[16];
	__u8 peer_address[16];
	char name[];
};

#define PMUSAMPLE_FIELDS_HAS_DATA	(1 << 0)

/**
 * struct pmusample_fields_section - the fields sampler
 * @section: its count is the bytes of @data, which is cut at %PMUSAMPLE_MAX_FIELDS
 * @data: the tracepoint's record, as its file "format" in tracefs describes it
 */
struct pmusample_fields_section {
	struct pmusample_section section;
	__u8 data[];
};

/* In the info: the thread waits for I/O; or could run, but its cgroup has used up its quota. */
#define PMUSAMPLE_OBSERVED_IO		(1 << 0)
#define PMUSAMPLE_OBSERVED_THROTTLED	(1 << 1)

#define PMUSAMPLE_OBSERVED_HAS_TIME	(1 << 0)
#define PMUSAMPLE_OBSERVED_HAS_CPU	(1 << 1)

/**
 * struct pmusample_observed_section - the moment that a sample is about
 * @section: PMUSAMPLE_OBSERVED_HAS_*
 * @time: for wall, when the pass began; for wait, when the thread blocked
 * @cpu: where the thread last ran
 * @padding: zero
 */
struct pmusample_observed_section {
	struct pmusample_section section;
	__u64 time;
	__u32 cpu;
	__u32 padding;
};

/**
 * struct pmusample_thread_record - a thread's state, or a change to it
 * @record: its flags are PMUSAMPLE_THREAD_IS_*
 * @start_time: when the thread was created
 * @pid: the process, in the initial PID namespace
 * @tid: the thread, likewise
 * @ns_pid: the process, as its own PID namespace sees it; 0 if unknown
 * @ns_tid: the thread, likewise
 * @parent_pid: FORK: the process that created it; otherwise its parent
 * @parent_tid: FORK: the thread that created it; otherwise 0
 * @comm: its name from now on
 *
 * THREAD: the thread exists. It may be known already, and may come among the
 *	events, when state is sent again.
 * FORK: a new thread; if @tid is @pid, a new process with @parent_pid's maps.
 * EXEC: the process has lost its maps and every thread but this one. @tid is
 *	@pid even if another thread made the call, and then the old leader's
 *	EXIT came first.
 * RENAME: the thread has a new name.
 * EXIT: the thread is ending. Samples may still follow.
 *
 * If all of a session's filters are by process, only those processes appear.
 */
struct pmusample_thread_record {
	struct pmusample_record record;
	__u64 start_time;
	__u32 pid;
	__u32 tid;
	__u32 ns_pid;
	__u32 ns_tid;
	__u32 parent_pid;
	__u32 parent_tid;
	char comm[PMUSAMPLE_COMM_SIZE];
};

/* A file backs the map: the fields from @device on describe it. */
#define PMUSAMPLE_MAP_FILE		(1 << 0)
/*
 * The text of a kernel module, just loaded. @pid is 0, and the path is its name.
 * With no name it comes at a stream's end, and spans the modules that have been
 * loaded since the stream began, but have no record of their own in it. It may
 * span others too.
 */
#define PMUSAMPLE_MAP_MODULE		(1 << 1)
/* The file begins like an ELF file, though no build id was found in it. */
#define PMUSAMPLE_MAP_PLAIN_ELF		(1 << 2)
/* The file is only memory, such as a memfd, and holds no ELF file: it is for generated code. */
#define PMUSAMPLE_MAP_GENERATED		(1 << 3)

/**
 * struct pmusample_map_record - an executable map; it covers earlier ones
 * @record: its flags are PMUSAMPLE_MAP_*
 * @start: its first address
 * @size: in bytes
 * @offset: of @start in the file
 * @pid: the process
 * @path_offset: where in this record the path starts. It ends at a NUL, and is
 *	like "[vdso]", or empty for anonymous memory and for a file whose path
 *	could not be had. A file's path is only a hint: it may start from the
 *	process's root or another, and may end in " (deleted)".
 * @device: of the file system, as stat(2) encodes it (btrfs and overlayfs
 *	show stat(2) another one)
 * @inode: its number
 * @file_size: in bytes
 * @mtime: in nanoseconds since the epoch
 * @ctime: likewise
 * @build_id_size: bytes used of @build_id; 0 if the file has none, or a longer
 *	one, or if its first page was not in memory
 * @build_id: from the GNU note
 *
 * Memory that a program has put in place of its own text is described as its file.
 */
struct pmusample_map_record {
	struct pmusample_record record;
	__u64 start;
	__u64 size;
	__u64 offset;
	__u32 pid;
	__u32 path_offset;
	__u64 device;
	__u64 inode;
	__u64 file_size;
	__s64 mtime;
	__s64 ctime;
	__u32 build_id_size;
	__u8 build_id[20];
};

/**
 * struct pmusample_unmap_record - a range of addresses is no longer executable
 * @record: no flags
 * @start: its first address
 * @size: in bytes
 * @pid: the process
 * @padding: zero
 *
 * It may cover several maps, parts of them, or none. An exec or an exit has no such record.
 */
struct pmusample_unmap_record {
	struct pmusample_record record;
	__u64 start;
	__u64 size;
	__u32 pid;
	__u32 padding;
};

/* The code is about to be freed: the record names earlier samples. Without this, later ones. */
#define PMUSAMPLE_SYMBOL_GONE		(1 << 0)

/**
 * struct pmusample_symbol_record - a kernel function that comes or goes
 * @record: its flags are PMUSAMPLE_SYMBOL_*
 * @start: its first address
 * @size: in bytes
 * @name_offset: where in this record its name starts. It ends at a NUL
 * @module_offset: likewise, its module as /proc/kallsyms gives it, such as "bpf"
 *
 * BPF programs and trampolines have both records. A module's functions have only
 * the one that says that they are gone, as far as the ring has room for them.
 */
struct pmusample_symbol_record {
	struct pmusample_record record;
	__u64 start;
	__u64 size;
	__u32 name_offset;
	__u32 module_offset;
};

/**
 * struct pmusample_code_record - an interpreted function
 * @record: no flags
 * @id: for frames. One function can have several
 * @language: &enum pmusample_language
 * @first_line: of its source
 * @name_offset: where in this record its qualified name starts. It ends at a NUL
 * @file_offset: likewise, the name of its source file
 * @lines_offset: likewise, its table of lines, in the language's own format
 * @lines_size: bytes of that, which may be only its beginning
 * @padding: zero
 *
 * It comes before a stream's first sample that has the id. It is missing only if that sample
 * lay unread while 4 MiB of other such records were made. One user makes 1 MiB a second at most.
 */
struct pmusample_code_record {
	struct pmusample_record record;
	__u32 id;
	__u32 language;
	__u32 first_line;
	__u32 name_offset;
	__u32 file_offset;
	__u32 lines_offset;
	__u32 lines_size;
	__u32 padding;
};

/* At least @count threads and maps are missing from the census: it was full, or they were locked. */
#define PMUSAMPLE_LIFECYCLE_CENSUS	(1 << 0)

/**
 * struct pmusample_lifecycle_lost_record - forget every thread and map
 * @record: its flags are PMUSAMPLE_LIFECYCLE_*
 * @count: lifecycle records lost since the last such record
 *
 * One comes with the first record lost, and one when there is room again.
 * After the second, THREAD and MAP records send the state again.
 */
struct pmusample_lifecycle_lost_record {
	struct pmusample_record record;
	__u64 count;
};

enum pmusample_filtered_reason {
	PMUSAMPLE_FILTERED_TASK		= 0,	/* by the action's filter */
	PMUSAMPLE_FILTERED_MODE		= 1,	/* by :u or :k */
	PMUSAMPLE_FILTERED_GAP		= 2,	/* by the minimum gap */
};

enum pmusample_lost_reason {
	PMUSAMPLE_LOST_FULL		= 0,	/* no room */
	PMUSAMPLE_LOST_BUSY		= 1,	/* it interrupted another sample */
	PMUSAMPLE_LOST_BUDGET		= 2,	/* the CPU's budget was spent */
	PMUSAMPLE_LOST_GONE		= 3,	/* its subject moved on first */
	PMUSAMPLE_LOST_OVERWRITTEN	= 4,	/* by the flight recorder */
	PMUSAMPLE_LOST_FROZEN		= 5,	/* the rings were frozen */
};

#define PMUSAMPLE_FILTERED_SLOTS	4
#define PMUSAMPLE_LOST_SLOTS		8

/**
 * struct pmusample_lost_record - samples that this stream lacks
 * @record: no flags
 * @count: how many
 * @since: when the first was lost; 0 if unknown
 * @cpu: where
 * @trigger: its id
 * @reason: &enum pmusample_lost_reason
 * @padding: zero
 */
struct pmusample_lost_record {
	struct pmusample_record record;
	__u64 count;
	__u64 since;
	__u16 cpu;
	__u8 trigger;
	__u8 reason;
	__u32 padding;
};

/**
 * struct pmusample_throttle_record - time in which a trigger could not fire
 * @record: no flags
 * @episodes: since the last such record
 * @duration: their sum
 * @cpu: where
 * @trigger: its id
 * @padding: zero
 *
 * For a counter, an episode is a time for which a thread that passes the filter
 * ran while perf's throttle had stopped the counter. For timer it is periods that
 * were skipped in such a thread. For wall it is passes that were skipped; the
 * samples of the next pass carry their weight.
 */
struct pmusample_throttle_record {
	struct pmusample_record record;
	__u64 episodes;
	__u64 duration;
	__u16 cpu;
	__u8 trigger;
	__u8 padding[5];
};

/**
 * struct pmusample_error_record - a counter does not count on a CPU
 * @record: no flags
 * @error: an errno; EBUSY if the PMU has no room for it, EADDRINUSE if it has
 *	room but the branch stack is in use
 * @cpu: where
 * @trigger: its id, or 0 for a counter that only counts
 * @counter: the index of that one
 */
struct pmusample_error_record {
	struct pmusample_record record;
	__u32 error;
	__u16 cpu;
	__u8 trigger;
	__u8 counter;
};

/**
 * struct pmusample_cpu_record - a CPU went offline or came online
 * @record: no flags
 * @cpu: which
 * @online: 1 or 0
 */
struct pmusample_cpu_record {
	struct pmusample_record record;
	__u32 cpu;
	__u32 online;
};

/**
 * struct pmusample_mark_record - a marker from a program
 * @record: no flags
 * @value: the program's
 * @pid: the caller
 * @tid: its thread
 * @cpu: where it ran
 * @padding: zero
 */
struct pmusample_mark_record {
	struct pmusample_record record;
	__u64 value;
	__u32 pid;
	__u32 tid;
	__u32 cpu;
	__u32 padding;
};

/* @events is the total of the trigger's counter. A summary has it only after a stop. */
#define PMUSAMPLE_BOOKS_HAS_EVENTS	(1 << 0)

/**
 * struct pmusample_books - the account of one trigger on one CPU
 * @cpu: which
 * @trigger: its id
 * @flags: PMUSAMPLE_BOOKS_*
 * @error: as in &struct pmusample_error_record; 0 if it counts
 * @fired: exactly @delivered + @pending + all of @filtered and @lost
 * @delivered: handed to a reader
 * @pending: still in a ring
 * @filtered: by &enum pmusample_filtered_reason
 * @lost: by &enum pmusample_lost_reason
 * @throttle_episodes: see &struct pmusample_throttle_record
 * @throttle_duration: their sum
 * @events: the counter's total in the whole run, up to now
 */
struct pmusample_books {
	__u16 cpu;
	__u8 trigger;
	__u8 flags;
	__u32 error;
	__u64 fired;
	__u64 delivered;
	__u64 pending;
	__u64 filtered[PMUSAMPLE_FILTERED_SLOTS];
	__u64 lost[PMUSAMPLE_LOST_SLOTS];
	__u64 throttle_episodes;
	__u64 throttle_duration;
	__u64 events;
};

/* The run goes on: the stream was rotated, or is a dump. */
#define PMUSAMPLE_SUMMARY_RUNNING	(1 << 0)

/**
 * struct pmusample_summary_record - the end of a stream, and its books
 * @record: its time is the end of the stream; flags are PMUSAMPLE_SUMMARY_*
 * @begin: the time from which this stream covers the run
 * @lifecycle_lost: the sum of its LIFECYCLE_LOST records
 * @books_offset: where in this record the books start
 * @books_size: bytes from one &struct pmusample_books to the next
 * @books_count: how many follow: one for each trigger and CPU that it had
 * @padding: zero
 *
 * Only this record can be longer than %PMUSAMPLE_MAX_RECORD.
 */
struct pmusample_summary_record {
	struct pmusample_record record;
	__u64 begin;
	__u64 lifecycle_lost;
	__u32 books_offset;
	__u32 books_size;
	__u32 books_count;
	__u32 padding;
};

/*
 * The device
 *
 * An open device reads the session "default" until an ioctl points it at
 * another, which must come before the first read (EBUSY). Reading a flight
 * recorder gives a dump of it, and consumes nothing.
 */

#define PMUSAMPLE_DEVICE		"/dev/pmusample"
#define PMUSAMPLE_DEFAULT_SESSION	"default"

/**
 * struct pmusample_attach - argument of %PMUSAMPLE_IOC_ATTACH
 * @name: of the session
 */
struct pmusample_attach {
	char name[PMUSAMPLE_SESSION_NAME_SIZE];
};

/* Mark every running session, private ones too. */
#define PMUSAMPLE_MARK_ALL		(1 << 0)

/**
 * struct pmusample_mark - argument of %PMUSAMPLE_IOC_MARK
 * @value: for the record
 * @flags: PMUSAMPLE_MARK_*
 * @padding: must be zero
 */
struct pmusample_mark {
	__u64 value;
	__u32 flags;
	__u32 padding;
};

/**
 * struct pmusample_save - argument of %PMUSAMPLE_IOC_SAVE
 * @offset: where in the file to write, as for pwrite(2)
 * @fd: a regular file, open for writing, without O_DIRECT
 * @size: the most bytes to write; not 0
 */
struct pmusample_save {
	__u64 offset;
	__s32 fd;
	__u32 size;
};

/* The process runs generated code. Of the offer's map, only the time and the pid are set. */
#define PMUSAMPLE_OFFER_JIT		(1 << 0)
/* The run walks by tables, and has none for this map. */
#define PMUSAMPLE_OFFER_NEEDS_TABLE	(1 << 1)
/* For so many nanoseconds an offered file can be opened, and is not offered again. */
#define PMUSAMPLE_OFFER_TIME		1000000000

/**
 * struct pmusample_offer - an executable file or a JIT, read from %PMUSAMPLE_IOC_OFFERS
 * @serial: for %PMUSAMPLE_IOC_OPEN_OFFERED
 * @start_time: of the process; 0 if it has ended
 * @exec_count: changes with each exec of the process
 * @parent_start_time: of @parent_pid
 * @parent_pid: for a JIT: the process whose code it has inherited, or 0
 * @ns_pid: the process, as its own PID namespace sees it
 * @local_pid: the process, as the reader's sees it; 0 if it has ended or is outside
 * @flags: PMUSAMPLE_OFFER_*
 * @map: as in the stream
 * @path: the map's; empty if it is too long
 */
struct pmusample_offer {
	__u64 serial;
	__u64 start_time;
	__u64 exec_count;
	__u64 parent_start_time;
	__u32 parent_pid;
	__u32 ns_pid;
	__u32 local_pid;
	__u32 flags;
	struct pmusample_map_record map;
	char path[512];
};

/* How a rule finds the CFA, which is the caller's stack pointer, or what it does instead. */
enum pmusample_rule_kind {
	PMUSAMPLE_RULE_SP,		/* the stack pointer + cfa */
	PMUSAMPLE_RULE_FP,		/* the frame pointer (rbp, x29, r31) + cfa */
	PMUSAMPLE_RULE_REGISTER,	/* reg + cfa */
	PMUSAMPLE_RULE_LOAD,		/* the word at (reg + cfa + 8 * index), + addend */
	PMUSAMPLE_RULE_CLONE,		/* as SP; but if reg is 0, as in a new thread, as ROOT */
	PMUSAMPLE_RULE_SIGNAL,		/* a signal handler returns here */
	PMUSAMPLE_RULE_ROOT,		/* there is no caller */
	/* These follow the frame pointer; if addend is not 0, even to another stack. */
	PMUSAMPLE_RULE_FRAME,		/* which this code is known to keep */
	PMUSAMPLE_RULE_NONE,		/* for lack of anything better */
};

#define PMUSAMPLE_NO_REG		0xff
/* In place of a rule's fp: the caller's is saved where the frame pointer points. */
#define PMUSAMPLE_RULE_AT_FP		1
/* In place of a rule's fp or aux: the caller's cannot be found. */
#define PMUSAMPLE_RULE_LOST		2

/**
 * struct pmusample_rule - how to get from a frame to its caller's
 * @cfa: see &enum pmusample_rule_kind
 * @ra: where the return address is saved, from the CFA; 0 if it is in @ra_reg
 * @fp: likewise, the caller's frame pointer; 0 if that is unchanged
 * @aux: likewise, on x86, the caller's rbx
 * @addend: see &enum pmusample_rule_kind. With %PMUSAMPLE_RULE_SP, if it is not 0, a signal's handler
 *	has forged the call, as Go's does: the return address is that of the interrupted instruction.
 *	The interrupted link register is then at the CFA, in 16 bytes on arm64 and 32 on POWER
 * @kind: &enum pmusample_rule_kind
 * @reg: a register, by its number in the regs section
 * @index: likewise, or %PMUSAMPLE_NO_REG
 * @ra_reg: likewise
 */
struct pmusample_rule {
	__s32 cfa;
	__s32 ra;
	__s32 fp;
	__s32 aux;
	__s32 addend;
	__u8 kind;
	__u8 reg;
	__u8 index;
	__u8 ra_reg;
};

#define PMUSAMPLE_MAX_RULES		(1 << 16)
#define PMUSAMPLE_MAX_ROWS		(1 << 25)
#define PMUSAMPLE_TABLE_SIZE(rules, rows) \
	((rules) * sizeof(struct pmusample_rule) + (rows) * (sizeof(__u32) + sizeof(__u16)))

#define PMUSAMPLE_NO_FIELD		0xffff

/**
 * struct pmusample_python - CPython's layout. From @first_interpreter on, each is a field's offset
 * @runtime: the address of _PyRuntime, less that of the anchor
 * @runtime_size: its size
 * @thread_pointer: a thread's pthread_t is this much below its thread pointer, or up to 4,095 more
 * @entry_owner: a frame with this owner or a higher one is the native loop's own
 * @first_interpreter: in the runtime
 * @next_interpreter: in an interpreter
 * @first_thread: likewise
 * @next_thread: in a thread's state
 * @thread_id: likewise, its pthread_t
 * @thread_top: likewise, its innermost C frame; or if there are none, its innermost frame
 * @c_frame_top: in a C frame, its innermost frame; %PMUSAMPLE_NO_FIELD if there are none
 * @c_frame_previous: in a C frame
 * @frame_code: in a frame
 * @frame_previous: likewise
 * @frame_instruction: likewise
 * @frame_owner: likewise, one byte; %PMUSAMPLE_NO_FIELD if the C frames tell where runs end
 * @code_first_line: in a code object, 4 bytes
 * @code_name: in a code object
 * @code_file: likewise
 * @code_lines: likewise
 * @code_bytecode: likewise
 * @type_flags: in a type
 * @string_hash: in a string
 * @string_state: likewise
 * @ascii_data: likewise, the characters if they are all ASCII
 * @compact_data: likewise, otherwise
 * @bytes_data: in a bytes object
 * @padding: must be zero
 */
struct pmusample_python {
	__s64 runtime;
	__u32 runtime_size;
	__u16 thread_pointer, entry_owner;
	__u16 first_interpreter, next_interpreter, first_thread, next_thread, thread_id, thread_top;
	__u16 c_frame_top, c_frame_previous;
	__u16 frame_code, frame_previous, frame_instruction, frame_owner;
	__u16 code_first_line, code_name, code_file, code_lines, code_bytecode;
	__u16 type_flags, string_hash, string_state, ascii_data, compact_data, bytes_data, padding;
};

/**
 * struct pmusample_interpreter - how to read the frames of an interpreter that a file holds
 * @anchor: the offset in the file of any of its code
 * @language: &enum pmusample_language
 * @padding: must be zero
 * @python: its layout
 * @room: for other languages'
 *
 * Unless the caller has CAP_SYS_PTRACE, it applies only to dumpable processes that have the
 * caller's user and group, and no capability that the caller lacks. That is ptrace's own rule;
 * a module cannot ask Yama or another security module for theirs.
 */
struct pmusample_interpreter {
	__u64 anchor;
	__u32 language;
	__u32 padding;
	union {
		struct pmusample_python python;
		__u64 room[14];
	};
};

/**
 * struct pmusample_table - the argument of %PMUSAMPLE_IOC_LOAD_TABLE
 * @device: of the file, as in its map. For the vDSO, all from here to @ctime are 0
 * @inode: likewise
 * @file_size: likewise
 * @mtime: likewise
 * @ctime: likewise
 * @start: the first offset in the file that the table is for
 * @end: the offset after the last
 * @data: points to the rules; then a __u32 for each row, the offset from which it holds,
 *	in rising order; then a __u16 for each row, the index of its rule
 * @rule_count: how many there are
 * @row_count: likewise. With 0, the table says that none will come
 * @interpreter: points to a &struct pmusample_interpreter, or is 0
 */
struct pmusample_table {
	__u64 device;
	__u64 inode;
	__u64 file_size;
	__s64 mtime;
	__s64 ctime;
	__u64 start;
	__u64 end;
	__u64 data;
	__u32 rule_count;
	__u32 row_count;
	__u64 interpreter;
};

#define PMUSAMPLE_IOC_TYPE		0xBD
/* Get the token that names this open device, and its session, to netlink. */
#define PMUSAMPLE_IOC_TOKEN		_IOR(PMUSAMPLE_IOC_TYPE, 0, __u64)
/* Point the device at a named session. ENOENT: there is none such. */
#define PMUSAMPLE_IOC_ATTACH		_IOW(PMUSAMPLE_IOC_TYPE, 1, struct pmusample_attach)
/* Point it at a new private session, which ends with it. ENOSPC: too many. */
#define PMUSAMPLE_IOC_PRIVATE		_IO(PMUSAMPLE_IOC_TYPE, 2)
/* Put a mark in the stream. ESRCH: not running. ENOBUFS: a ring is full or frozen. */
#define PMUSAMPLE_IOC_MARK		_IOW(PMUSAMPLE_IOC_TYPE, 3, struct pmusample_mark)
/*
 * End this device's stream now. Reads give the rest, a summary and one end of
 * file, and then a new stream that goes on where it left off, unless the
 * summary lacks PMUSAMPLE_SUMMARY_RUNNING. EINVAL: no stream has begun.
 */
#define PMUSAMPLE_IOC_ROTATE		_IO(PMUSAMPLE_IOC_TYPE, 4)
/*
 * Write the stream's next bytes straight to a file, which saves the copy through the
 * caller's memory. It returns what a read(2) with O_NONBLOCK would, or the file's error.
 * Bytes that were not written come next from this descriptor; the two calls can be mixed.
 */
#define PMUSAMPLE_IOC_SAVE		_IOW(PMUSAMPLE_IOC_TYPE, 5, struct pmusample_save)
/*
 * Return a descriptor that gives one &struct pmusample_offer for each read(2), or EAGAIN.
 * It offers what the run's processes have mapped already, and then what they map, at once.
 * The same may be offered again. If a run is prepared, it is that run's.
 * ESRCH: there is no run. EBUSY: it has such a descriptor.
 */
#define PMUSAMPLE_IOC_OFFERS		_IO(PMUSAMPLE_IOC_TYPE, 6)
/*
 * On that descriptor: open the file of the offer that has this serial, read-only and as
 * the caller, and return its descriptor. ESTALE: its time is up, it has been opened, or
 * another offer has been read. EPERM: the caller could not open every process's
 * /proc/PID/map_files. That takes the first PID namespace, CAP_SYS_PTRACE, one of
 * CAP_DAC_READ_SEARCH and CAP_DAC_OVERRIDE, and one of CAP_CHECKPOINT_RESTORE and CAP_SYS_ADMIN.
 */
#define PMUSAMPLE_IOC_OPEN_OFFERED	_IOW(PMUSAMPLE_IOC_TYPE, 7, __u64)
/* On that descriptor: take a new JIT's offer, after which the last file can still be opened. */
#define PMUSAMPLE_IOC_JIT_OFFER		_IOR(PMUSAMPLE_IOC_TYPE, 8, struct pmusample_offer)
/*
 * On that descriptor: give the run a file's table. While the descriptor is open, a sample that
 * lacks a table holds the stream back for up to 5 s, so answer each offer that needs one.
 * EEXIST: it has one. ENOSPC: there is no memory for it. ENODEV: no action walks by tables.
 */
#define PMUSAMPLE_IOC_LOAD_TABLE	_IOW(PMUSAMPLE_IOC_TYPE, 9, struct pmusample_table)

/*
 * Generic netlink
 *
 * A request names its session by SESSION or by TOKEN; with neither it is
 * "default". Optional attributes are in brackets, and only those with dots may
 * be repeated. A refusal changes nothing, and carries its reason as extended-ACK
 * text, except that of a dump before Linux 6.5.
 */

#define PMUSAMPLE_GENL_NAME		"pmusample"
#define PMUSAMPLE_GENL_VERSION		1
/* Carries PMUSAMPLE_CMD_STATE_NTF. Joining it takes CAP_SYS_ADMIN. */
#define PMUSAMPLE_GENL_GROUP		"state"

enum pmusample_cmd {
	/* -> SAMPLERS (those that exist), BUDGET, MEMORY_LIMIT, MEMORY_USED */
	PMUSAMPLE_CMD_INFO_GET = 1,
	/*
	 * One session, or as a dump all of them.
	 * -> SESSION or OWNER, STATE, and once it has had a run SESSION_FLAGS,
	 *    RING_SIZE, START_TIME, DURATION, LIFECYCLE_LOST
	 */
	PMUSAMPLE_CMD_SESSION_GET,
	/*
	 * Create or replace an action; creates a named session too.
	 * ACTION, [SAMPLERS], [ACTION_FLAGS], [TAG], [KSTACK_DEPTH], [USTACK_DEPTH],
	 * [STACKCOPY_SIZE], [BRANCH_FILTER], [SIGNAL], [PID... | TID... | CGROUP]
	 */
	PMUSAMPLE_CMD_ACTION_SET,
	/* ACTION, which no trigger may name */
	PMUSAMPLE_CMD_ACTION_DEL,
	/* A dump. -> as ACTION_SET, and FILTER; ids of ended tasks are 0 */
	PMUSAMPLE_CMD_ACTION_GET,
	/*
	 * Add a trigger. Its action must exist, and its event is tried out.
	 * ACTION, EVENT, PERIOD | FREQUENCY (neither for mark), [KIND], [CPUS],
	 * [MIN_GAP] -> TRIGGER
	 */
	PMUSAMPLE_CMD_TRIGGER_ADD,
	/* TRIGGER */
	PMUSAMPLE_CMD_TRIGGER_DEL,
	/* A dump. -> as TRIGGER_ADD, and TRIGGER, UNIT */
	PMUSAMPLE_CMD_TRIGGER_GET,
	/*
	 * [RING_SIZE], [START_FLAGS], [EVENT...] for counters that only count,
	 * [ACTION] whose filter selects what they report as MATCHED
	 */
	PMUSAMPLE_CMD_START,
	/* Stopping a session that does not run is no error. */
	PMUSAMPLE_CMD_STOP,
	PMUSAMPLE_CMD_RESET,
	/* A dump: a message for each trigger and CPU of the last run. -> BOOKS */
	PMUSAMPLE_CMD_BOOKS_GET,
	/*
	 * A dump: a message for each counter and CPU of the last run.
	 * -> COUNTER, EVENT (its name and flags), UNIT, CPU, VALUE, TIME_ENABLED,
	 *    TIME_RUNNING, [MATCHED], [ERROR], and with MATCHED in a run that
	 *    multiplexes, MATCHED_ENABLED and MATCHED_RUNNING
	 */
	PMUSAMPLE_CMD_COUNTER_GET,
	/*
	 * The next bytes of an open device's stream. It never waits: poll the device.
	 * TOKEN, [SIZE] -> DATA, or END, or neither if there is nothing yet
	 */
	PMUSAMPLE_CMD_READ,
	/* VALUE. With neither SESSION nor TOKEN, every running session is marked. */
	PMUSAMPLE_CMD_MARK,
	/* Let a frozen flight recorder record again. */
	PMUSAMPLE_CMD_THAW,
	/*
	 * To the group, on start, stop, reset, freeze and thaw.
	 * -> as SESSION_GET, with OWNER in the initial PID namespace
	 */
	PMUSAMPLE_CMD_STATE_NTF,
};

enum pmusample_session_state {
	PMUSAMPLE_STATE_CONFIGURED	= 0,
	PMUSAMPLE_STATE_RUNNING		= 1,
	PMUSAMPLE_STATE_STOPPED		= 2,
	/* A named session has been reset, or a private one's device closed. */
	PMUSAMPLE_STATE_DELETED		= 3,
};

#define PMUSAMPLE_START_FLIGHT		(1 << 0)
#define PMUSAMPLE_START_DISCARD		(1 << 1)
/*
 * The counters that only count may take turns on the PMU, so there can be more
 * of them than it has room for. Scale VALUE by TIME_ENABLED / TIME_RUNNING, and
 * MATCHED by MATCHED_ENABLED / MATCHED_RUNNING. Triggers never take turns, and
 * the flag is refused if an action samples the counters.
 */
#define PMUSAMPLE_START_MULTIPLEX	(1 << 2)
/*
 * Only prepare the run: nothing fires or counts yet, but %PMUSAMPLE_IOC_OFFERS serves it, so that
 * unwind tables can be loaded before the first sample. The session cannot be changed meanwhile.
 * STOP drops a prepared run, and a named session drops it after %PMUSAMPLE_PREPARED_SECONDS.
 */
#define PMUSAMPLE_START_PREPARE		(1 << 3)
/* Begin the prepared run. This takes no other flag or option. */
#define PMUSAMPLE_START_LAUNCH		(1 << 4)

#define PMUSAMPLE_PREPARED_SECONDS	30

#define PMUSAMPLE_SESSION_FLIGHT	(1 << 0)
#define PMUSAMPLE_SESSION_FROZEN	(1 << 1)
#define PMUSAMPLE_SESSION_HAS_READER	(1 << 2)
/* The run has stopped, and a new start needs PMUSAMPLE_START_DISCARD. */
#define PMUSAMPLE_SESSION_UNREAD	(1 << 3)

/* The most that one READ returns, and what it returns without SIZE. */
#define PMUSAMPLE_MAX_READ		32000

enum pmusample_attr {
	PMUSAMPLE_A_PAD = 1,
	PMUSAMPLE_A_SESSION,		/* string: letters, digits and "_-." */
	PMUSAMPLE_A_TOKEN,		/* u64: from PMUSAMPLE_IOC_TOKEN */
	PMUSAMPLE_A_OWNER,		/* u32: PID of a private session's creator */
	PMUSAMPLE_A_STATE,		/* u32: enum pmusample_session_state */
	PMUSAMPLE_A_SESSION_FLAGS,	/* u32: PMUSAMPLE_SESSION_FLIGHT... */
	PMUSAMPLE_A_START_FLAGS,	/* u32: PMUSAMPLE_START_* */
	PMUSAMPLE_A_RING_SIZE,		/* u32: bytes, rounded up to a power of two */
	PMUSAMPLE_A_START_TIME,		/* u64 */
	PMUSAMPLE_A_DURATION,		/* u64: of the run, so far */
	PMUSAMPLE_A_LIFECYCLE_LOST,	/* u64 */
	PMUSAMPLE_A_ACTION,		/* u32: an id */
	PMUSAMPLE_A_SAMPLERS,		/* u64: a set of PMUSAMPLE_SAMPLER() */
	PMUSAMPLE_A_ACTION_FLAGS,	/* u32: PMUSAMPLE_ACTION_* */
	PMUSAMPLE_A_TAG,		/* u64 */
	PMUSAMPLE_A_KSTACK_DEPTH,	/* u32 */
	PMUSAMPLE_A_USTACK_DEPTH,	/* u32 */
	PMUSAMPLE_A_STACKCOPY_SIZE,	/* u32: bytes, rounded up to 8 */
	PMUSAMPLE_A_BRANCH_FILTER,	/* u32: perf's PERF_SAMPLE_BRANCH_* bits */
	/*
	 * u32: send this signal to the sampled thread, with the tag as si_ptr,
	 * if it belongs to the process that made this private session and is
	 * running user code. Only that process may ask, and an exec ends it.
	 */
	PMUSAMPLE_A_SIGNAL,
	PMUSAMPLE_A_FILTER,		/* u32: enum pmusample_filter_kind */
	PMUSAMPLE_A_PID,		/* u32, repeated: in the caller's namespace */
	PMUSAMPLE_A_TID,		/* u32, repeated: likewise */
	PMUSAMPLE_A_CGROUP,		/* string: from the caller's cgroup v2 root */
	PMUSAMPLE_A_TRIGGER,		/* u32: an id */
	PMUSAMPLE_A_KIND,		/* u32: enum pmusample_trigger_kind */
	PMUSAMPLE_A_EVENT,		/* nest: enum pmusample_event_attr */
	PMUSAMPLE_A_PERIOD,		/* u64: in the trigger's unit */
	PMUSAMPLE_A_FREQUENCY,		/* u64: Hz */
	PMUSAMPLE_A_MIN_GAP,		/* u64 */
	PMUSAMPLE_A_CPUS,		/* string: a list like "0,2-3" */
	PMUSAMPLE_A_UNIT,		/* u32: enum pmusample_unit */
	PMUSAMPLE_A_BOOKS,		/* struct pmusample_books, which may grow */
	PMUSAMPLE_A_COUNTER,		/* u32: an index */
	PMUSAMPLE_A_CPU,		/* u32 */
	PMUSAMPLE_A_VALUE,		/* u64 */
	PMUSAMPLE_A_MATCHED,		/* u64: the part of VALUE that passed the filter */
	PMUSAMPLE_A_TIME_ENABLED,	/* u64 */
	PMUSAMPLE_A_TIME_RUNNING,	/* u64 */
	PMUSAMPLE_A_ERROR,		/* u32: an errno */
	PMUSAMPLE_A_SIZE,		/* u32: bytes, 1 to PMUSAMPLE_MAX_READ */
	PMUSAMPLE_A_DATA,		/* bytes */
	PMUSAMPLE_A_END,		/* flag */
	PMUSAMPLE_A_BUDGET,		/* u32: percent of each CPU */
	PMUSAMPLE_A_MEMORY_LIMIT,	/* u64: bytes, for all runs and readers */
	PMUSAMPLE_A_MEMORY_USED,	/* u64: bytes */
	PMUSAMPLE_A_MATCHED_ENABLED,	/* u64: time for which tasks that pass the filter ran */
	PMUSAMPLE_A_MATCHED_RUNNING,	/* u64: the part of that in which the counter counted */

	__PMUSAMPLE_A_MAX,
	PMUSAMPLE_A_MAX = __PMUSAMPLE_A_MAX - 1
};

enum pmusample_event_attr {
	PMUSAMPLE_A_EVENT_NAME = 1,	/* string: only a label */
	PMUSAMPLE_A_EVENT_FLAGS,	/* u32: PMUSAMPLE_EVENT_* */
	/*
	 * nest: enum pmusample_encoding_attr. A counter has one, or one for each
	 * kind of core; other triggers have none.
	 */
	PMUSAMPLE_A_EVENT_ENCODING,

	__PMUSAMPLE_A_EVENT_MAX,
	PMUSAMPLE_A_EVENT_MAX = __PMUSAMPLE_A_EVENT_MAX - 1
};

/* The fields of struct perf_event_attr. A tracepoint's config is its tracefs id. */
enum pmusample_encoding_attr {
	PMUSAMPLE_A_ENCODING_PAD = 1,
	PMUSAMPLE_A_ENCODING_TYPE,	/* u32 */
	PMUSAMPLE_A_ENCODING_CONFIG,	/* u64 */
	PMUSAMPLE_A_ENCODING_CONFIG1,	/* u64 */
	PMUSAMPLE_A_ENCODING_CONFIG2,	/* u64 */
	PMUSAMPLE_A_ENCODING_CPUS,	/* string: where it applies; all if absent */

	__PMUSAMPLE_A_ENCODING_MAX,
	PMUSAMPLE_A_ENCODING_MAX = __PMUSAMPLE_A_ENCODING_MAX - 1
};

#endif /* _UAPI_LINUX_PMUSAMPLE_H */
