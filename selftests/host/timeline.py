#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""report --timeline, and the Firefox Profiler's format. See selftests/viewers too."""

import json
import re
from collections import Counter

from viewlib import (FUNCTION_NAMES, assert_harmless, begin, eventful, export, hostile, program,
                     report, rows, save)
from clitest import contains, equal, main, test
from synth import MS


def columns_of(text, label, signs):
    """The times that the axis gives for the columns of a line that have one of these signs."""
    axis = next(line for line in text.splitlines() if line.endswith("Peak"))
    (first, start), (second, end) = [(match.start(), float(match[1]))
                                     for match in re.finditer(r"\|([\d.]+)", axis)][:2]
    line, = [line for line in text.splitlines() if re.match(label, line)]
    return [round(start + (at - first) * (end - start) / (second - first), 6)
            for at, sign in enumerate(line) if sign in signs]


@test
def a_burst_of_200_ms_in_a_minute_is_plain_and_the_axis_finds_it():
    app = program("main", "steady", "burst")
    trace = begin("cpu-clock", app, period=10 * MS)
    trace.thread(41, 42, "quiet")
    for tick in range(1, 6000):
        trace.sample(41, app.stack("main", "steady"), period=10 * MS, time=tick * 10 * MS)
        if tick % 50 == 25 or 3730 <= tick < 3750:
            trace.sample(41, app.stack("main", "steady" if tick % 50 == 25 else "burst"), tid=42,
                         period=10 * MS, time=tick * 10 * MS)
    save(trace)
    text = report("--timeline").stdout
    equal(columns_of(text, ".* quiet ", "▃▄▅▆▇█"), [37])
    equal(len(columns_of(text, ".* app ", "█")), 60)
    contains(rows("function", "samples", options=["--time", "37,38"]), ("burst", 20))
    equal(columns_of(report("--timeline", "--time", "37,38").stdout, ".* quiet ", "█")[0], 37.3)
    assert max(map(len, text.splitlines()[4:])) <= 120, text


@test
def under_wall_each_state_has_a_line_and_gaps_are_shown():
    app = program("main")
    trace = begin("wall", app, period=10 * MS)
    for tick in range(1, 6000):
        trace.sample(41, app.stack("main"), period=10 * MS, time=tick * 10 * MS,
                     state="sleeping" if 1210 <= tick < 1230 else "running")
        if tick == 5050:
            trace.lost(3, time=trace.now + MS)
            trace.mark(1, time=trace.now)
    save(trace)
    text = report("--timeline", "-s", "process").stdout
    equal(columns_of(text, " +blocked", "▁▂▃▄▅▆▇█"), [12])
    equal((columns_of(text, " +lost", "!"), columns_of(text, " +marks", "^")), ([50], [50]))
    contains(report("--timeline", "-s", "function", status=2).stderr, "only keys of samples")


@test
def late_passes_of_wall_count_no_moment_twice():
    app = program("main")
    trace = begin("wall", app, period=10 * MS)
    for second in range(1, 60):
        trace.sample(41, app.stack("main"), period=1000 * MS, state="sleeping",
                     time=(second * 1000 + second % 2 * 900) * MS)
    save(trace)
    contains(report("--timeline").stdout, " 100%\n")


def table(columns):
    equal({len(column) for column in columns.values() if isinstance(column, list)},
          {columns["length"]})
    names = [name for name, column in columns.items() if isinstance(column, list)]
    return [dict(zip(names, row)) for row in zip(*map(columns.get, names))]


def leaves(profile, track):
    """Weights, by function and category."""
    stacks, frames, functions = (table(track[f"{name}Table"])
                                 for name in ("stack", "frame", "func"))
    weights = Counter()
    for sample in table(track["samples"]):
        frame = frames[stacks[sample["stack"]]["frame"]]
        weights[track["stringArray"][functions[frame["func"]]["name"]],
                profile["meta"]["categories"][frame["category"]]["name"]] += sample["weight"]
    return weights


def markers(track):
    return [(track["stringArray"][marker["name"]], marker["startTime"], marker["endTime"])
            for marker in table(track["markers"])]


@test
def firefox_gets_every_trigger_in_one_file():
    save(eventful())
    profile = json.loads(export("firefox").stdout)
    tracks = {track["name"]: track for track in profile["threads"]}
    equal({name: (track["pid"], leaves(profile, track), markers(track))
           for name, track in tracks.items()},
          {"app": ("41", {("work", "Native"): 12},
                   [("syscalls:sys_enter_open", 9, None), ("Mark", 10, None)]),
           "app (faults)": ("41", {("open", "Native"): 700}, []),
           "worker": ("41", {}, [("Wait", 5, 20)]),
           "other": ("50", {("entry", "Kernel"): 3}, []),
           "Machine": ("0", {}, [("Lost samples", 20, 30)])})
    equal(tracks["worker"]["markers"]["data"][0]["waker"], "other (50)")
    counter, = profile["counters"]
    equal((counter["name"], counter["pid"], sum(counter["samples"]["count"])),
          ("instructions", "41", 2500))


@test
def names_stay_text():
    save(hostile())
    assert_harmless(report("--timeline").stdout)
    profile = json.loads(export("firefox").stdout)
    equal({name for name, _ in leaves(profile, profile["threads"][0])}, set(FUNCTION_NAMES))


main()
