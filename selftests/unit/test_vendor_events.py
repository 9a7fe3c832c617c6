# SPDX-License-Identifier: GPL-2.0-only
"""Vendor event names on CPU models forced on libpfm, against the tables in perf's source."""

import functools
import glob
import json
import os
import re

from clitest import SOURCE, contains, equal, main, read, run, test, write

RAW, EXCLUDE_USER, EXCLUDE_KERNEL = 4, 1, 2
ZEN3 = "amd64_fam19h_zen3"
# libpfm's model, perf's tables for the CPUs that it covers, and the least names that resolve.
MODELS = {
    "nhm": (["nehalemep"], 200), "nhm_ex": (["nehalemex"], 200),
    "wsm": (["westmereep-sp"], 200), "wsm_dp": (["westmereep-dp", "westmereex"], 200),
    "snb": (["sandybridge"], 200), "snb_ep": (["jaketown"], 200),
    "ivb": (["ivybridge"], 200), "ivb_ep": (["ivytown"], 200),
    "hsw": (["haswell"], 280), "hsw_ep": (["haswellx"], 280),
    "bdw": (["broadwell"], 280), "bdw_ep": (["broadwellx", "broadwellde"], 280),
    "skl": (["skylake"], 230), "skx": (["skylakex"], 250), "clx": (["cascadelakex"], 250),
    "icl": (["icelake", "tigerlake", "rocketlake"], 220), "icx": (["icelakex"], 230),
    "spr": (["sapphirerapids", "emeraldrapids"], 270),
    "atom": (["bonnell"], 110), "slm": (["silvermont"], 50), "glm": (["goldmont"], 70),
    "tmt": (["snowridgex", "elkhartlake"], 20),
    "knl": (["knightslanding"], 60), "knm": (["knightslanding"], 60),
    "amd64_fam17h_zen1": (["amdzen1"], 110), "amd64_fam17h_zen2": (["amdzen2"], 100),
    ZEN3: (["amdzen3"], 95), "amd64_fam19h_zen4": (["amdzen4"], 230),
}
# The first bit of each field in the event select register.
FIELDS = {"UMask": 8, "EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24}


@functools.cache
def tables():
    return run(f"{SOURCE}/tools/vm/linux-source", timeout=None).stdout.strip() + \
        "/tools/perf/pmu-events"


def perf_events(folder):
    """The config and config1 of each core event, by name."""
    events = {}
    for path in glob.glob(f"{tables()}/arch/x86/{folder}/*.json"):
        for entry in json.loads(read(path)):
            if "EventName" not in entry or "Unit" in entry:
                continue
            code, value, *fields = (int(entry.get(key, "0").split(",")[0], 0)
                                    for key in ("EventCode", "MSRValue", *FIELDS))
            config = code & 0xff | code >> 8 << 32
            config |= sum(field << bit for field, bit in zip(fields, FIELDS.values()))
            events[entry["EventName"].lower()] = config, value
    # perf's generator overrides the tables for the events of the fixed counters.
    for name, terms in re.findall(r"'(\w+\.\w+)': '(event=.*)'", read(f"{tables()}/jevents.py")):
        terms = {key: int(value, 0) for key, value in re.findall(r"(\w+)=(\w+)", terms)}
        if name in events:
            config = terms["event"] | terms.get("umask", 0) << 8 | terms.get("any", 0) << 21
            events[name] = config, 0
    return events


def make_sysfs(**pmus):
    for name, (number, cpus) in pmus.items():
        folder = f"sys/bus/event_source/devices/{name}"
        os.makedirs(f"{folder}/format")
        write(f"{folder}/type", f"{number}\n")
        write(f"{folder}/format/cmask", "config:24-31\n")
        if cpus:
            write(f"{folder}/cpus", f"{cpus}\n")
    os.makedirs("sys/kernel/tracing/events/sched/sched_switch")
    write("sys/kernel/tracing/events/sched/sched_switch/id", "321\n")
    write("sys/kernel/tracing/available_events", "sched:sched_switch\n")


def ask(model, *lines):
    result = run("helper_encode", "sys", input="".join(f"{line}\n" for line in lines),
                 env=os.environ | {"LIBPFM_FORCE_PMU": model})
    return list(map(json.loads, result.stdout.splitlines()))


def code(model, text):
    event, = ask(model, text)
    assert isinstance(event, dict), event
    (_, config, _, _), = event["encodings"]
    return config, event["flags"]


@test
def a_name_in_perfs_spelling_is_perfs_event_or_is_refused():
    checked = re.search(r"vendor_checked_models\[\] =(.*?);",
                        read(f"{SOURCE}/tools/pmusample/control/vendor/names.c"), re.S)[1]
    equal(set(re.findall(r"\w+", checked)), set(MODELS))
    wrong = []
    # With no PMU in sysfs, no time goes into suggestions for the names that libpfm lacks.
    for model, (folders, least) in MODELS.items():
        for folder in folders:
            events = perf_events(folder)
            ours = {name: tuple(event["encodings"][0][1:3]) + (event["flags"], event["unchecked"])
                    for name, event in zip(events, ask(model, *events)) if isinstance(event, dict)}
            print(f"# {model} against {folder}: {len(ours)} of {len(events)} names resolve")
            assert len(ours) >= least, model
            wrong += [f"{model} {folder} {name}: {found[0]:#x} {found[1]:#x}, not "
                      f"{events[name][0]:#x} {events[name][1]:#x}"
                      for name, found in ours.items() if found != events[name] + (0, 0)]
    assert not wrong, "\n".join(wrong)


@test
def both_spellings_take_any_case_and_modifiers():
    make_sysfs(cpu=(RAW, ""))
    for text, expected in {
        "mem_load_retired.l3_miss": (0x20d1, 0),
        "MEM_LOAD_RETIRED.L3_MISS:U": (0x20d1, EXCLUDE_KERNEL),
        "MEM_LOAD_RETIRED:L3_MISS": (0x20d1, 0),
        "mem_load_retired:l3_miss:k": (0x20d1, EXCLUDE_USER),
        "skl::MEM_LOAD_RETIRED:L3_MISS:u": (0x20d1, EXCLUDE_KERNEL),
        "mem_load_retired:l3_miss:c=1:i": (0x18020d1, 0),
        "MEM_LOAD_RETIRED:L3_MISS:u:k": (0x20d1, 0),
        "MEM_LOAD_RETIRED:L3_MISS:u=1:c=2": (0x20020d1, EXCLUDE_KERNEL),
        "MEM_LOAD_RETIRED:L3_MISS:c=1:e": (0x10420d1, 0),
        "mem_load_retired.l3_miss/period=1000/k": (0x20d1, EXCLUDE_USER),
        "MEM_LOAD_RETIRED:L3_MISS/name=x/": (0x20d1, 0),
        "cpu/mem_load_retired.l3_miss,cmask=3/u": (0x30020d1, EXCLUDE_KERNEL),
        # libpfm and perf disagree about this one, and each spelling keeps its own meaning.
        "uops_retired.stall_cycles": (0x18002c2, 0),
        "UOPS_RETIRED:STALL_CYCLES": (0x18001c2, 0),
    }.items():
        equal((text, code("skl", text)), (text, expected))
    equal([code(ZEN3, text) for text in ("ls_dispatch.ld_dispatch", "LS_DISPATCH:LD_DISPATCH",
                                         "ex_ret_instr:u", "RETIRED_INSTRUCTIONS")],
          [(0x129, 0), (0x129, 0), (0xc0, EXCLUDE_KERNEL), (0xc0, 0)])
    equal(ask("skl", "MEM_LOAD_RETIRED.L3_MISS:U")[0]["name"], "mem_load_retired.l3_miss:u")


@test
def a_refusal_names_its_cause():
    make_sysfs(cpu=(RAW, ""))
    for text, cause in {
        "mem_load_retired.l3_mis": "did you mean mem_load_retired.l3_miss?",
        "cpu/mem_load_retired.l3_mis/": "did you mean mem_load_retired.l3_miss?",
        "mem_load_retired": "needs a unit mask",
        "MEM_LOAD_RETIRED:L9_MISS": "pmusample list MEM_LOAD_RETIRED",
        "mem_load_retired.l3_miss:pp": "precise",
        "MEM_LOAD_RETIRED:L3_MISS:pp": "precise",
        "mem_load_retired.l3_miss:e": "modifier 'e'",
        "icl::MEM_LOAD_RETIRED:L3_MISS": "core PMU is skl",
        "skx_unc_imc0::UNC_M_CAS_COUNT:RD": "core PMU is skl",
        "cpu/cmask=2,cycle_activity.stalls_total/": "must be the first",
        "ex_ret_instr": "unknown event",
        "sched:sched_swich": "did you mean sched:sched_switch?",
    }.items():
        contains(ask("skl", text)[0], text, cause)
    contains(ask("no-such-model", "ls_dispatch.ld_dispatch")[0], "no event names for this CPU")


@test
def only_a_vendor_name_loads_libpfm():
    make_sysfs(cpu=(RAW, ""))
    *events, before, _, after = ask("skl", "cycles:u", "L1-dcache-loads", "r1a8:k", "wall",
                                    "sched:sched_switch", "sched:sched_switch:k", "cpu/cmask=1/",
                                    "cpu/cycles/", "!", "mem_load_retired.l3_miss", "!")
    equal(([event for event in events if isinstance(event, str)], before, after), ([], False, True))


@test
def on_a_hybrid_cpu_a_name_covers_the_cores_that_its_table_is_for():
    make_sysfs(cpu_core=(RAW, "0-3"), cpu_atom=(10, "4-7"))
    big, named, small = ask("spr", "mem_load_retired.l3_miss", "cpu_core/mem_load_retired.l3_miss/",
                            "cpu_atom/mem_load_retired.l3_miss/")
    equal((big["encodings"], big["partial"]), ([[RAW, 0x20d1, 0, "0-3"]], 1))
    equal((named["encodings"], named["partial"]), (big["encodings"], 0))
    contains(small, "unknown term")


@test
def the_list_has_perfs_spelling():
    make_sysfs(cpu=(RAW, ""))
    for model, names in (("skl", {"mem_load_retired.l3_miss", "inst_retired.any"}),
                         (ZEN3, {"ls_dispatch.ld_dispatch", "ex_ret_instr"})):
        listed = ask(model, "?")[0].split()
        equal((listed, names - set(listed)), (sorted(set(listed)), set()))


@test
def a_model_that_is_not_compared_with_perf_is_marked():
    equal(ask("core", "l2_rqsts.self")[0]["unchecked"], 1)


main()
