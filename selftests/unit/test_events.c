// SPDX-License-Identifier: GPL-2.0-only
/* Events as perf spells them. The numbers expected are those of perf_event_open(2). */
#include <inttypes.h>

#include "fake_sysfs.h"
#include "tap.h"
#include "util/error.h"

static void describe(FILE *out, const struct event *event)
{
	fputs(event->name, out);
	if (event->kind)
		fprintf(out, " kind=%u", event->kind);
	for (const struct encoding *encoding = event->encodings;
	     encoding < event->encodings + event->encoding_count; encoding++) {
		fprintf(out, " %u:%" PRIx64, encoding->type, encoding->config[0]);
		if (encoding->config[1] || encoding->config[2])
			fprintf(out, ":%" PRIx64 ":%" PRIx64, encoding->config[1], encoding->config[2]);
		if (encoding->cpus[0])
			fprintf(out, "@%s", encoding->cpus);
	}
	if (event->period)
		fprintf(out, " period=%" PRIu64, event->period);
	if (event->frequency)
		fprintf(out, " freq=%" PRIu64, event->frequency);
	fprintf(out, "%s%s%s%s", event->unit ? " ns" : "", event->partial ? " partial" : "",
		event->flags & PMUSAMPLE_EVENT_EXCLUDE_USER ? " -user" : "",
		event->flags & PMUSAMPLE_EVENT_EXCLUDE_KERNEL ? " -kernel" : "");
}

static bool gives(const char *text, const char *expected)
{
	struct event event;
	char found[1024];
	FILE *out = fmemopen(found, sizeof(found), "w");

	if (event_parse(text, &event))
		fputs(error_text(), out);
	else
		describe(out, &event);
	fclose(out);
	if (strcmp(found, expected))
		printf("# %s\n", found);
	return !strcmp(found, expected);
}

static bool refused(const char *text, const char *cause)
{
	struct event event;

	return event_parse(text, &event) && !strncmp(error_text(), text, strnlen(text, 100)) &&
	       strstr(error_text(), cause);
}

static void generic_names(void)
{
	CHECK(gives("cycles", "cycles 0:0"));
	CHECK(gives("Branch-Misses:U", "branch-misses:u 0:5 -kernel"));
	CHECK(gives("instructions:k", "instructions:k 0:1 -user"));
	CHECK(gives("ref-cycles:uk", "ref-cycles:uk 0:9"));
	CHECK(gives("l1-dcache-load-misses", "L1-dcache-load-misses 3:10000"));
	CHECK(gives("dTLB-stores", "dTLB-stores 3:103"));
	CHECK(gives("cs", "cs 1:3"));
	CHECK(gives("task-clock", "task-clock 1:1 ns"));
	CHECK(gives("WALL", "wall kind=2 ns"));
	CHECK(gives("mark", "mark kind=4"));
}

static void terms_of_any_event(void)
{
	CHECK(gives("cycles/period=1M/u", "cycles/period=1M/u 0:0 period=1000000 -kernel"));
	CHECK(gives("wait/ period = 10ms, name = slow/", "slow kind=3 period=10000000 ns"));
	CHECK(gives("cpu-clock/freq=4k/", "cpu-clock/freq=4k/ 1:0 freq=4000 ns"));
	CHECK(refused("cycles/period=1ms/", "is a time"));
	CHECK(refused("timer/period=1m/", "ambiguous"));
	CHECK(refused("cycles/period=0/", "cannot be 0"));
	CHECK(refused("cycles/period=9,freq=9/", "not both"));
	CHECK(refused("cycles/perid=9/", "did you mean period?"));
	CHECK(refused("cycles/period=9", "closing"));
}

static void one_name_covers_each_kind_of_core(void)
{
	CHECK(gives("mem-stores", "mem-stores 10:6d0@4-7 4:2cd@0-3"));
	CHECK(gives("R1A8:u", "r1a8:u 10:1a8@4-7 4:1a8@0-3 -kernel"));
	CHECK(gives("cpu/event=0x3c,umask=1,name=x/", "x 10:13c@4-7 4:13c@0-3"));
	CHECK(gives("mem-loads", "mem-loads 4:1cd:3:0@0-3 partial"));
	CHECK(gives("pm_run_cyc", "PM_RUN_CYC 4:f4@0-3 partial"));
}

static void terms_of_one_pmu(void)
{
	CHECK(gives("cpu_atom/mem-stores,name=x/", "x 10:6d0@4-7"));
	CHECK(gives("cpu_atom/instructions,name=x/k", "x 0:1@4-7 -user"));
	CHECK(gives("cpu_core/mem-loads,ldlat=30,name=x/", "x 4:1cd:1e:0@0-3"));
	CHECK(gives("cpu_core/event=0xabc,edge,name=x/", "x 4:a000400bc@0-3"));
	CHECK(gives("cpu_core/r20,config2=0xffffffffffffffff,name=x/",
		    "x 4:20:0:ffffffffffffffff@0-3"));
	CHECK(refused("cpu_atom/event=0x100/", "only 8 bits"));
	CHECK(refused("cpu_atom/mem-loads/", "unknown term"));
	CHECK(refused("cpu/edge/", "unknown term 'edge'"));
	CHECK(refused("cpu_core/umaks=1/", "did you mean umask?"));
	CHECK(refused("cpu_core/newer=1/", "not supported"));
	CHECK(refused("uncore_imc/data_reads/", "not a core PMU"));
}

/* The kernel finds each CPU's PMU for these, and the module knows their least periods. */
static void generic_events_stay_generic_on_each_kind_of_core(void)
{
	CHECK(gives("cpu-cycles", "cpu-cycles 0:0"));
	CHECK(gives("cpu/cpu-cycles,name=x/", "x 0:0@4-7 0:0@0-3"));
	CHECK(gives("cpu_atom/cpu-cycles,name=x/", "x 0:0@4-7"));
	CHECK(gives("cpu/L1-dcache-load-misses,name=x/", "x 3:10000@4-7 3:10000@0-3"));
	CHECK(gives("cpu_atom/LLC-loads,name=x/", "x 3:2@4-7"));
	CHECK(gives("cpu_core/cpu-cycles,edge,name=x/", "x 4:4003c@0-3"));
	CHECK(refused("cpu_core/LLC-loads,umask=1/", "no code in sysfs"));
	CHECK(refused("cpu_core/umask=1,LLC-loads/", "no code in sysfs"));
}

static void tracepoints(void)
{
	CHECK(gives("sched:sched_switch", "sched:sched_switch 2:141"));
	CHECK(gives("KVM:KVM_EXIT:k", "kvm:kvm_exit:k 2:4d -user"));
	CHECK(gives("kvm:kvm_exit/period=5,name=x/", "x 2:4d period=5"));
	CHECK(refused("sched:sched_swtich", "did you mean sched:sched_switch?"));
	CHECK(refused("sched:*", "name each"));
}

static void refusals_name_the_event_and_the_cause(void)
{
	char name[300] = "cycles/period=1";

	CHECK(refused("cylces", "did you mean cycles?"));
	CHECK(refused("mem-laods:u", "did you mean mem-loads?"));
	CHECK(refused("mem-loads.scale", "unknown event"));
	CHECK(refused("data_reads", "pmusample list"));
	CHECK(refused("r12345678123456789", "unknown event"));
	CHECK(refused("cycles:ppp", "precise"));
	CHECK(refused("cpu/event=1/P", "precise"));
	CHECK(refused("cycles:h", "'h'"));
	CHECK(refused("cycles:user", "modifier"));
	CHECK(refused("{cycles", "grouped"));
	memset(strchr(name, '\0'), ',', 200);
	*strchr(name, '\0') = '/';
	CHECK(refused(name, "longer than"));
}

static void a_list_splits_outside_slashes(void)
{
	char text[] = " cycles ,, cpu/event=1,umask=2/u,wall, ", *list = text;

	CHECK(!strcmp(event_list_next(&list), "cycles"));
	CHECK(!strcmp(event_list_next(&list), "cpu/event=1,umask=2/u"));
	CHECK(!strcmp(event_list_next(&list), "wall"));
	CHECK(!event_list_next(&list) && !event_list_next(&list));
}

/* It changes the tree, so it comes last. */
static void fewer_pmus(void)
{
	fake_file(PMUS "cpu_atom/cpus", "");
	CHECK(gives("mem-stores", "mem-stores 4:2cd"));
	event_sysfs = "/nonexistent";
	CHECK(gives("r11", "r11 4:11"));
	CHECK(refused("cpu/event=1/", "no PMU"));
	CHECK(refused("sched:sched_switch", "tracefs is not mounted"));
}

int main(void)
{
	static const struct test tests[] = {
		TEST(generic_names),
		TEST(terms_of_any_event),
		TEST(one_name_covers_each_kind_of_core),
		TEST(terms_of_one_pmu),
		TEST(generic_events_stay_generic_on_each_kind_of_core),
		TEST(tracepoints),
		TEST(refusals_name_the_event_and_the_cause),
		TEST(a_list_splits_outside_slashes),
		TEST(fewer_pmus),
	};

	fake_sysfs_make();
	return tap_run(tests, ARRAY_SIZE(tests));
}
