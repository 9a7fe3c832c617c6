#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""stat, list, and living beside perf."""

import glob
import json
import os
import re

from clitest import contains, defer, equal, has, main, needs, pmusample, read, run, spawn, test
from sessions import BUSY, EVENT, balanced, completions, configure, refused, status


def stat(*arguments):
    return list(map(json.loads, pmusample("stat", "--json", *arguments).stdout.splitlines()))


@test
def stat_counts_the_command_and_nothing_else():
    spawn("sh", "-c", f"while :; do {BUSY} -n 1; done")
    faults, = stat("-e", "page-faults", BUSY, "-n", 1)
    # The workload touches 2,000 pages; starting a program takes a few dozen more.
    assert 2000 <= faults["value"] < 2200, faults
    text = pmusample("stat", "sh", "-c", "exit 7", status=7).stdout
    contains(text, " ms  task-clock", "context-switches", "page-faults", "elapsed")
    equal(" cycles" in text, has("pmu"))


@test
def intervals_add_up_to_the_total():
    busy = spawn(BUSY)
    *intervals, total = stat("-e", "task-clock", "-p", busy.pid, "-I", "50", "-d", "0.4")
    equal(({line["type"] for line in intervals}, total["type"]), ({"interval"}, "total"))
    equal(sum(line["value"] for line in intervals), total["value"])
    assert len(intervals) > 1 and 0 < total["value"] <= total["enabled"], total


@test
def stat_sums_only_the_chosen_cpus():
    needs("smp")
    for cpus, least, most in ("0", 2000, 3000), ("1", 0, 1000):
        faults, = stat("-e", "page-faults", "-C", cpus, "taskset", "-c", "0", BUSY, "-n", 1)
        assert least <= faults["value"] < most, (cpus, faults)
    refused(125, "stat -C 999 true", "CPU 999")


def many(event, count=16):
    """By default, more than any PMU has counters."""
    return ",".join(f"{event}/name=e{number}/" for number in range(count))


@test
def stat_shows_the_share_of_events_that_took_turns():
    needs("pmu")
    exact, = stat("-e", "cycles", BUSY, 20)
    equal((exact["share"], exact["counted"]), (1, exact["value"]))
    assert "%)" not in pmusample("stat", "-e", "cycles", BUSY, 20).stdout
    lines = pmusample("stat", "-e", many("cycles"), BUSY, 1000).stdout.splitlines()
    equal([line for line in lines if not re.fullmatch(r" *[\d,]+ +e\d+  \(\d\d?\.\d\d%\)", line)],
          lines[16:])


@test
def an_event_that_never_has_a_turn_is_not_counted():
    needs("pmu")
    pmusample("action", 1, "-s", "none")
    defer(pmusample, "reset")
    # Another session pins as many counters as there are.
    assert any(not pmusample("start", "--counters", many("cycles", count), status=None).returncode
               for count in range(16, 0, -1))
    for target in [], ["-a"]:
        result = pmusample("stat", "--json", "-e", "cycles,page-faults", *target, BUSY, 20,
                           status=125)
        cycles, faults = map(json.loads, result.stdout.splitlines())
        equal((cycles["value"], cycles["share"], faults["share"]), (None, 0, 1))
        contains(result.stderr, "cycles: never had its turn")
    contains(pmusample("stat", "-e", "cycles", "true", status=125).stdout, "not counted", "(0.00%)")


@test
def vendor_names_count_sample_and_are_listed():
    needs("x86", "pmu")
    options = {"env": os.environ | {"LIBPFM_FORCE_PMU": "amd64_fam19h_zen3"}} \
        if "PMUSAMPLE_GUEST" in os.environ else {}
    amd = options or "AuthenticAMD" in read("/proc/cpuinfo")
    perfs, libpfms = ("ex_ret_instr", "RETIRED_INSTRUCTIONS:c=0") if amd else \
        ("inst_retired.any_p", "INST_RETIRED:ANY_P")
    lines = pmusample("stat", "--json", "-e", f"{perfs},{libpfms}", BUSY, 20, **options).stdout
    equal([json.loads(line)["value"] > 0 for line in lines.splitlines()], [True, True])
    pmusample("record", "-e", perfs, "-c", "1M", "--counters", libpfms, "--raw", BUSY, 100,
              **options)
    assert balanced("pmusample.pms")[0]
    contains(pmusample("list", perfs.upper(), **options).stdout, perfs, "vendor")
    umask = "LS_DISPATCH:LD_DISPATCH" if amd else libpfms
    contains(pmusample("list", umask, **options).stdout, umask.lower().replace(":", "."))


@test
def list_shows_what_opens():
    listed = {line["name"]: line["class"]
              for line in map(json.loads, pmusample("list", "--json").stdout.splitlines())}
    equal([listed.get(name) for name in ("cycles", "cpu-clock", "wall", "kstack")],
          ["hardware" if has("pmu") else None, "software", "trigger", "sampler"])
    in_sysfs = [os.path.basename(path) for path in
                glob.glob("/sys/bus/event_source/devices/*/events/cpu[-_]cycles")]
    equal([listed.get(name) for name in in_sysfs], ["pmu"] * len(in_sysfs))
    for name in "instructions", "bus-cycles", "L1-dcache-loads", *in_sysfs:
        opened = pmusample("stat", "-e", name, "true", status=None).returncode == 0
        equal((name, name in listed), (name, opened))
    equal(completions("record --event=timer,cpu-cl", "trigger --action 1 sched:sched_swi"),
          [{"timer,cpu-clock"}, {"sched_switch"}])
    equal(pmusample("list", "SCHED:sched_swi*").stdout.split(),
          ["sched:sched_switch", "tracepoint"])


@test
def perf_works_beside_a_session_and_after_it():
    def perf_samples():
        run("perf", "record", "-B", "-N", "--no-bpf-event", "--synth=no", "-e", EVENT,
            "-c", 1000000, "-o", "perf.data", BUSY, 100)
        return int(re.search(r"SAMPLE events: +(\d+)", run("perf", "report", "--stats", "-i",
                                                           "perf.data").stdout).group(1))

    configure(EVENT, "-c", "1M")
    pmusample("start", "-m", "8M")
    assert perf_samples() >= 10
    pmusample("stop")
    pmusample("drain", "--raw", "-o", "x.pms")
    assert any(sample["comm"] == "busy" for sample in balanced("x.pms")[0])
    assert perf_samples() >= 10
    equal(status()["triggers"][0]["error"], None)


main()
