// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "control/module.h"
#include "control/session_books.h"
#include "control/signing.h"
#include "util/error.h"
#include "util/file.h"
#include "util/text.h"

#define KERNEL_SYSCTL		"/proc/sys/kernel/"
#define FTRACE_ENABLED		KERNEL_SYSCTL "ftrace_enabled"
#define KPROBES_ENABLED		"/sys/kernel/debug/kprobes/enabled"
#define DEFAULT_MAX_RATE	100000

enum verdict { GOOD, LIMITED, FATAL };

static enum verdict worst;

static PRINTF_LIKE(3) void find(enum verdict verdict, const char *topic, const char *format, ...)
{
	static const char *const words[] = { "ok", "warning", "failed" };
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	printf("%-8s %-12s ", words[verdict], topic);
	text_print(stdout, text);
	putchar('\n');
	if (verdict > worst)
		worst = verdict;
}

/* Returns whether @result is a success. */
static bool judge(int result, enum verdict bad, const char *topic, const char *good)
{
	find(result < 0 ? bad : GOOD, topic, "%s", result < 0 ? error_text() : good);
	return result >= 0;
}

static uint64_t kernel_setting(const char *name)
{
	char line[32];

	file_read_line(line, sizeof(line), KERNEL_SYSCTL "%s", name);
	return strtoull(line, NULL, 10);
}

/* Start and stop a run on one event. Only a start shows whether a pinned counter fits. */
static int try_run(struct control *control, const char *event)
{
	/* Not static: these are large, and would be stored whole in the binary. */
	const struct run run = {
		.flags = PMUSAMPLE_START_DISCARD,
		.ring_size = PMUSAMPLE_MIN_RING_SIZE,
	};
	const struct action action = { .id = 1 };
	struct trigger trigger = { .action = action.id };
	struct session_books books;
	int id, err;

	err = event_parse(event, &trigger.event) ?: control_set_action(control, &action);
	trigger.event.period = 100 * NSEC_PER_MSEC;
	id = err ?: control_add_trigger(control, &trigger);
	if (id < 0)
		return id;
	err = control_start(control, &run) ?: control_stop(control) ?:
	      session_books_fetch(&books, control);
	if (!err) {
		if (books.totals.total.error)
			err = error_set((int)books.totals.total.error, "%s: %s", event,
					trace_books_error(books.totals.total.error));
		session_books_free(&books);
	}
	control_remove_trigger(control, id);
	return err;
}

static void check_pmu(struct control *control)
{
	int err = try_run(control, "cycles:u");

	if (!err)
		find(GOOD, "PMU", "cycles can be sampled");
	else if (err == -ENOENT || err == -EOPNOTSUPP)
		find(LIMITED, "PMU", "this machine has no PMU that can sample, so record uses cpu-clock (in a virtual machine, turn its PMU on)");
	else if (err == -EBUSY)
		find(LIMITED, "PMU", "its counters are in use (stop other profilers, see 'pmusample status --all'%s)",
		     kernel_setting("nmi_watchdog") ? ", or set kernel.nmi_watchdog=0" : "");
	else
		find(LIMITED, "PMU", "%s", error_text());
}

/* The caller has the capability, so EACCES can only come from a security module. */
static bool check_policy(struct control *control)
{
	struct module_info info;

	if (control_get_info(control, &info) != -EACCES)
		return true;
	find(FATAL, "policy", "%s (under SELinux, its domain needs the permission 'kernel' of the class perf_event)",
	     error_text());
	return false;
}

static void check_module(bool privileged)
{
	struct control control;
	bool allowed;

	if (!judge(control_open(&control, NULL, CONTROL_NETLINK), FATAL, "module", "it is loaded"))
		return;
	allowed = privileged && check_policy(&control);
	control_close(&control);
	if (!allowed ||
	    !judge(control_open(&control, NULL, CONTROL_PRIVATE), FATAL, "device",
		   PMUSAMPLE_DEVICE " opens"))
		return;
	if (judge(try_run(&control, "cpu-clock:u"), FATAL, "session", "one starts and stops"))
		check_pmu(&control);
	control_close(&control);
}

/* Whether the key is needed, or enrolled, shows only when the module is loaded. */
static void check_signing(void)
{
	char key[PATH_MAX];

	if (signing_dkms_key(key))
		find(GOOD, "signing key", "DKMS signs with %s (for Secure Boot, enrol that file with 'mokutil --import')",
		     key);
	else if (!access(AKMODS_KEY, F_OK))
		find(GOOD, "signing key", "DKMS has none at %s, but akmods has " AKMODS_KEY " (to use it, set mok_certificate and mok_signing_key in " DKMS_SETTINGS ")",
		     key);
	else
		find(GOOD, "signing key", "DKMS has none at %s (only Secure Boot needs one, and DKMS makes it when it first builds a module)",
		     key);
}

static void check_rate(void)
{
	uint64_t rate = kernel_setting("perf_event_max_sample_rate");

	if (rate >= DEFAULT_MAX_RATE)
		find(GOOD, "sample rate", "the kernel allows %" PRIu64 " Hz", rate);
	else
		find(LIMITED, "sample rate", "lowered to %" PRIu64 " Hz, past which counters are throttled (sysctl kernel.perf_event_max_sample_rate=%d)",
		     rate, DEFAULT_MAX_RATE);
}

static bool switched_off(const char *path)
{
	char line[8];

	return !file_read_line(line, sizeof(line), "%s", path) && line[0] == '0';
}

/* With kprobes off, the module's kprobe registers but never fires. On x86 it needs ftrace too. */
static void check_kprobes(void)
{
	const char *off = switched_off(KPROBES_ENABLED) ? KPROBES_ENABLED :
			  switched_off(FTRACE_ENABLED) ? FTRACE_ENABLED : NULL;

	if (off)
		find(LIMITED, "new maps", "kprobes are off, so code that is mapped during a run can go unseen (write 1 to %s)",
		     off);
	else
		find(GOOD, "new maps", "nothing switches kprobes off");
}

/* On x86 the per-CPU symbols come first, and their addresses can truly be 0. */
static void check_symbols(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[1024];
	bool shown = false;

	if (!symbols) {
		find(LIMITED, "symbols", "/proc/kallsyms: %m, so kernel code has no names");
		return;
	}
	while (fgets(line, sizeof(line), symbols)) {
		if (strcasestr(line, " t ")) {
			shown = strtoull(line, NULL, 16);
			break;
		}
	}
	fclose(symbols);
	if (shown)
		find(GOOD, "symbols", "the kernel's are visible");
	else
		find(LIMITED, "symbols", "the kernel's are hidden, so its code has no names (%s)",
		     kernel_setting("kptr_restrict") > 1 ? "sysctl kernel.kptr_restrict=1" :
							   "run as root, or with CAP_SYSLOG");
}

static int run(int argc, char **argv)
{
	static const char *const conclusions[] = {
		[GOOD] = "Sampling will work.",
		[LIMITED] = "Sampling will work, with the limits above.",
		[FATAL] = "Sampling will not work until what failed is mended.",
	};

	cmd_next_option(argc, argv);
	check_module(judge(module_check_privilege(), FATAL, "privilege", "this process may sample"));
	check_signing();
	judge(module_check_lockdown(), LIMITED, "lockdown", "it hides nothing");
	check_rate();
	check_symbols();
	check_kprobes();
	printf("\n%s\n", conclusions[worst]);
	return worst == FATAL ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb doctor_verb = {
	.name = "doctor",
	.summary = "say whether sampling will work here, or what to do next",
	.run = run,
};
