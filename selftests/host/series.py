#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Several files, or a rotated series, read as one trace."""

import json
import os
import shutil
from pathlib import Path

from viewlib import build, program, rows, tables, wall
from clitest import contains, equal, main, pmusample, test
from synth import MS, REALTIME, Trace, task_section

MINUTE = 60_000 * MS
# Seven hours behind UTC, where REALTIME is 22:13:20 on 2023-11-14.
os.environ["TZ"] = "XXX7"


def series(minutes=3):
    """In each minute, a sample a second in a function of that minute, and one in "always"."""
    os.mkdir("a [folder]")
    app = program("main", "always", *(f"minute{number}" for number in range(minutes)))
    paths = []
    for number in range(minutes):
        trace = Trace(begin=number * MINUTE)
        trace.trigger(1, "cpu-clock", MS)
        trace.process(41, "app", app)
        for second in range(60):
            for name in "always", f"minute{number}":
                trace.sample(41, app.stack("main", name), period=MS, sections=task_section(1),
                             time=number * MINUTE + second * 1000 * MS + MS)
        trace.advance((number + 1) * MINUTE)
        paths.append(trace.save(Path(f"a [folder]/x.20231114T22{13 + number}20.000000Z")))
    return paths


def counts(*arguments):
    return dict(rows("function", "samples", options=arguments))


@test
def a_series_is_one_trace_however_it_is_named():
    paths = series()
    Path(f"{paths[-1]}.part").write_text("unfinished")
    for names in (paths[::-1], [*paths, paths[0]], ["a [folder]"], ["a [folder]/x"], ["*/x.*Z"],
                  ["-i", paths[0], "-i", paths[1], paths[2]]):
        equal(counts(*names),
              {"main": 0, "always": 180, "minute0": 60, "minute1": 60, "minute2": 60})
    equal(rows("tid", "samples", options=["-s", "thread", *paths]), [(41, 360)])
    contains(pmusample("report", *paths).stdout, "360 fired = 360 delivered",
             "Files:     3, from 2023-11-14 15:13:20-0700 to 2023-11-14 15:16:20-0700\n")
    contains(pmusample("export", "-f", "folded", "--weight", "samples", *paths).stdout,
             "app;main;always 180\n")
    contains(pmusample("report", paths[0], paths[2]).stdout, "none covers 60 s of that")


@test
def time_is_a_clock_time_as_people_type_it():
    paths = series()
    for when in ("15:14:20,15:15", " 15:14:20 , 15:15:00.0 ", "2023-11-14 15:14:20,15:15", "60,100",
                 "22:14:20Z,22:15 utc", "2023-11-14T23:14:20+01:00,2023-11-14t15:15", "1m,15:15"):
        equal((when, counts("--time", when, *paths)),
              (when, {"main": 0, "always": 40, "minute1": 40}))
    equal(counts("--time", ",15:13:30", paths[0])["always"], 10)
    equal(counts("--time", "15:00,16:00", *paths)["always"], 180)
    equal(counts("--time", "2023-11-14,", *paths)["always"], 180)
    contains(pmusample("report", "--time", "9:00,9:30", *paths, status=1).stderr,
             "outside the trace, which goes from 2023-11-14 15:13:20")
    contains(pmusample("report", "--time", "15:15,15:14", *paths, status=2).stderr, "not after")
    for when in "25:00,", "2023-02-30,", "15:1,", "\udcff:00,":
        contains(pmusample("report", "--time", when, *paths, status=2, errors="replace").stderr,
                 "is not a clock time")


@test
def other_runs_are_put_on_one_axis():
    build("app", {"a": 10}).save(Path("later.pms"))
    build("app", {"a": 10}, 0x900000, realtime=REALTIME - MINUTE).save(Path("earlier.pms"))
    equal(counts("later.pms", "earlier.pms"), {"main": 0, "a": 20})
    equal(rows("pid", options=["-s", "process", "--time", "30,", "later.pms", "earlier.pms"]),
          [(0x40,)])


@test
def runs_that_overlap_on_one_machine_get_a_warning():
    build("app", {"a": 10}).save(Path("one"))
    build("app", {"a": 10}, realtime=REALTIME + 5 * MS).save(Path("two"))
    contains(pmusample("report", "one", "two").stderr, "what both sampled counts twice")


@test
def what_cannot_be_added_up_is_refused():
    paths = series(2)
    shutil.copy(paths[1], "copy")
    result = pmusample("report", *paths, "copy", status=1)
    contains(result.stderr, "cover the same time of one run")
    equal(result.stdout, "")
    wall().save(Path("wall.pms"))
    contains(pmusample("report", paths[0], "wall.pms", status=1).stderr,
             "one has 1 cpu-clock, and the other 1 wall")
    contains(pmusample("report", ".", status=1).stderr, "no finished file of a rotated series")
    contains(pmusample("report", paths[0], "none", status=1).stderr, "none: No such file")
    contains(pmusample("script", "-i", "a [folder]", status=2).stderr, "one trace at a time")


@test
def a_cut_or_damaged_file_costs_only_its_own_rest():
    paths = series()
    data = paths[1].read_bytes()
    paths[1].write_bytes(data[:len(data) // 2])
    Path("empty").touch()
    table, = tables(*paths, "empty")
    assert 240 < table["samples"] < 300, table
    paths[1].write_bytes(data[:len(data) // 2] + b"\xff" * 999)
    result = pmusample("report", "--json", *paths, status=1)
    contains(result.stderr, str(paths[1]))
    answer = json.loads(result.stdout)
    assert not answer["complete"] and 240 < answer["delivered"] < 305, answer


@test
def why_takes_several_files():
    wall().save(Path("one"))
    trace = wall()
    trace.records[0] = Trace(realtime=REALTIME + MINUTE).records[0]
    trace.save(Path("two"))
    answer = json.loads(pmusample("why", "-i", "one", "two", "--json").stdout)
    assert answer["duration"] > MINUTE, answer
    contains(pmusample("why", "one", status=2).stderr, "give it with -i")
    contains(pmusample("why", "-i", "one", "--time", "50,", status=1).stderr, "no sample in that")


main()
