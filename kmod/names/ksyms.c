// SPDX-License-Identifier: GPL-2.0-only
/* See ksyms.h. The kprobes sit where perf learns of the same events. */

#include <linux/filter.h>
#include <linux/kallsyms.h>
#include <linux/perf_event.h>

#include "names/ksyms.h"

/* Context: a task or a softirq. */
void pms_ksyms_write(struct pms_lifecycle *lifecycle, u64 start, u64 size, const char *name,
		     const char *module, bool gone)
{
	size_t name_length = strnlen(name, KSYM_NAME_LEN), module_length = strlen(module);
	struct pmusample_symbol_record *record;
	size_t length = ALIGN(sizeof(*record) + name_length + module_length + 2, 8);
	u64 time;

	record = pms_lifecycle_open(lifecycle, length, &time);
	if (!record)
		return;
	*record = (struct pmusample_symbol_record) {
		.record = { length, PMUSAMPLE_RECORD_SYMBOL, gone ? PMUSAMPLE_SYMBOL_GONE : 0, time },
		.start = start,
		.size = size,
		.name_offset = sizeof(*record),
		.module_offset = sizeof(*record) + name_length + 1,
	};
	memcpy_and_pad((void *)record + record->name_offset, name_length + 1, name, name_length, 0);
	memcpy_and_pad((void *)record + record->module_offset, length - record->module_offset, module,
		       module_length, 0);
	pms_lifecycle_close(lifecycle, length);
}

static void write_function(struct pms_ksyms *ksyms, const struct bpf_prog *prog, bool gone)
{
	if (prog->jited && *prog->aux->ksym.name)
		pms_ksyms_write(ksyms->lifecycle, (unsigned long)prog->bpf_func, prog->jited_len,
				prog->aux->ksym.name, "bpf", gone);
}

static int probe_program(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct pms_ksyms *ksyms = container_of(kprobe, struct pms_ksyms, program);
	const struct bpf_prog *prog = (void *)regs_get_kernel_argument(regs, 0);
	bool gone = (u32)regs_get_kernel_argument(regs, 1) == PERF_BPF_EVENT_PROG_UNLOAD;
	unsigned int i;

	/* A program that has several functions is itself the first. */
	write_function(ksyms, prog, gone);
	for (i = 1; i < prog->aux->func_cnt; i++)
		write_function(ksyms, prog->aux->func[i], gone);
	return 0;
}

/* The pseudo-module under which kallsyms lists such code. */
static const char *module_of(u16 type, const char *name)
{
	if (type == PERF_RECORD_KSYMBOL_TYPE_BPF)
		return "bpf";
	return str_has_prefix(name, "ftrace") ? "__builtin__ftrace" : "__builtin__kprobes";
}

static int probe_other(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct pms_ksyms *ksyms = container_of(kprobe, struct pms_ksyms, other);
	const char *name = (void *)regs_get_kernel_argument(regs, 4);

	/* Programs come here too, but only while perf has an event that asks for symbols. */
	if (!str_has_prefix(name, "bpf_prog_"))
		pms_ksyms_write(ksyms->lifecycle, regs_get_kernel_argument(regs, 1),
				(u32)regs_get_kernel_argument(regs, 2), name,
				module_of(regs_get_kernel_argument(regs, 0), name),
				(u8)regs_get_kernel_argument(regs, 3));
	return 0;
}

int pms_ksyms_start(struct pms_ksyms *ksyms, struct pms_lifecycle *lifecycle)
{
	struct kprobe *kprobes[] = { &ksyms->program, &ksyms->other };
	int err;

	if (!IS_ENABLED(CONFIG_KPROBES))
		return 0;
	*ksyms = (struct pms_ksyms) {
		.lifecycle = lifecycle,
		.program = { .symbol_name = "perf_event_bpf_event", .pre_handler = probe_program },
		.other = { .symbol_name = "perf_event_ksymbol", .pre_handler = probe_other },
	};
	err = register_kprobes(kprobes, ARRAY_SIZE(kprobes));
	if (err)
		ksyms->lifecycle = NULL;
	return err;
}

void pms_ksyms_stop(struct pms_ksyms *ksyms)
{
	struct kprobe *kprobes[] = { &ksyms->program, &ksyms->other };

	if (ksyms->lifecycle)
		unregister_kprobes(kprobes, ARRAY_SIZE(kprobes));
	ksyms->lifecycle = NULL;
}
