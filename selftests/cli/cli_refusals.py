#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Bad input gets a message that names the cause, and changes nothing."""

import os

from clitest import contains, equal, has, main, needs, pmusample, test
from sessions import BUSY, EVENT, balanced, configure, private_sessions, refused, status

EVERY_SAMPLER = "thread,task,kstack,ustack,sched,mem,sysmem,regs,stackcopy"


@test
def a_refused_change_leaves_the_session_as_it_was():
    configure("timer", "-F", "10")
    before = status()
    for arguments, *words in (
        ("trigger cpu-clok --action 1", "cpu-clok", "did you mean cpu-clock?"),
        ("trigger timer/perod=1ms/ --action 1", "'perod'", "did you mean period?"),
        ("trigger cycles:pp --action 1", "cycles:pp", "precise"),
        ("trigger sched:sched_swich --action 1", "did you mean sched:sched_switch?"),
        ("trigger timer --action 2", "action"),
        ("trigger timer -C 999 --action 1", "CPU"),
        ("trigger wall,timer/period=1/ --action 1", "timer", "period"),
        ("trigger --remove 9", "trigger"),
        ("action 1 --remove", "trigger"),
        ("action 1 -p 4194303", "4194303"),
        ("action 1 -G /no/such", "cgroup"),
        ("start --counters wall", "wall", "counted"),
        ("start -S nobody", "session"),
        ("mark", "running"),
    ):
        refused(1, arguments, *words)
    equal(status(), before)
    pmusample("start")
    for arguments in "action 1 -s none", "trigger wall --action 1", "trigger --remove 1", "start":
        refused(1, arguments, "running")
    after = status()
    equal((after["state"], after["actions"], len(after["triggers"])),
          ("running", before["actions"], 1))


@test
def a_period_of_one_is_refused_for_every_clock():
    for event in EVENT, "cpu-clock", "timer", "wall", "wait":
        refused(125, f"record -e {event} -c 1 -s thread touch ran", event, "period")
    equal((os.listdir(), private_sessions()), ([], []))


@test
def the_shortest_period_with_every_sampler_is_survived_and_reported():
    result = pmusample("record", "-e", "timer", "-c", "50us", "-s", EVERY_SAMPLER, "--raw",
                       "--stackcopy-size", "512", "-m", "64K", BUSY, 100)
    summary = balanced("pmusample.pms")[1]
    equal("timer: lost" in result.stderr, summary["lost"] > 0)
    equal("timer: throttled" in result.stderr, summary["throttled_time"] >= 5 * 50_000)
    assert summary["delivered"]


@test
def what_the_machine_lacks_is_refused_by_name():
    if not has("pmu"):
        for verb in "record", "stat":
            refused(125, f"{verb} -e cycles touch ran", "cycles", "no PMU", "cpu-clock")
        refused(125, "record -e timer --counters cycles touch ran", "no PMU", "try cpu-clock")
    refused(125, "record -e cpu-clock -b touch ran", "cpu-clock", "branch")
    if not has("branches") and "PMUSAMPLE_GUEST" in os.environ:
        refused(125, "record -b touch ran", "cycles")
    if has("powerpc"):
        refused(125, "record -e r800000000001001e touch ran", "r800000000001001e", "bit 63")
    equal(os.listdir(), [])


@test
def more_events_than_counters_are_refused_by_name():
    needs("pmu")
    events = ",".join(f"cycles/name=c{number}/" for number in range(16))
    for arguments in f"record -e {events}", f"record -e cpu-clock --counters {events}":
        result = pmusample(*arguments.split(), "touch", "ran", status=125)
        assert result.stderr.startswith("pmusample: c"), result.stderr
        contains(result.stderr, "counter")
    equal(os.listdir(), [])


main()
