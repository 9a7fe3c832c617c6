#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""export, on traces whose right answers are known. selftests/viewers has the real consumers."""

import collections
import gzip
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from viewlib import (FUNCTION_NAMES, THREAD_NAMES, assert_harmless, begin, export, hostile,
                     mostly_idle, program, rows, save, simple, view, wall)
import synth
from clitest import contains, equal, main, read, spawn, test, write

FORMATS = "perf", "folded", "pprof", "svg"
PAIRS = len(THREAD_NAMES) * len(FUNCTION_NAMES)
SVG = "{http://www.w3.org/2000/svg}"


def frames(*options):
    """Of a flame graph: the name, left edge, width and colour of each."""
    graph = ElementTree.fromstring(export("svg", *options).stdout).find(f"{SVG}svg[@id='graph']")
    return [(box.find(f"{SVG}text").text, float(box.get("x")[:-1]), float(box.get("width")[:-1]),
             box.find(f"{SVG}rect").get("fill")) for box in graph]


def varints(data):
    value = shift = 0
    for byte in data:
        value |= (byte & 0x7f) << shift
        shift += 7
        if byte < 0x80:
            yield value
            value = shift = 0


def message(data):
    """The lists of a protocol buffer's values, by field."""
    fields, data = {}, iter(data)
    numbers = varints(data)
    for key in numbers:
        value = next(numbers)
        fields.setdefault(key >> 3, []).append(bytes(next(data) for _ in range(value))
                                               if key & 7 else value)
    return fields


def pprof_message():
    profile = message(gzip.decompress(export("pprof", encoding=None).stdout))
    return profile, [text.decode() for text in profile[6]]


def pprof_labels():
    profile, strings = pprof_message()
    return [{strings[label[1][0]]: strings[label[2][0]] for label in map(message, sample[3])}
            for sample in map(message, profile[2])]


def pprof_stacks():
    profile, strings = pprof_message()
    names = {function[1][0]: strings[function[2][0]] for function in map(message, profile[5])}
    places = {place[1][0]: names[message(place[4][0])[1][0]] for place in map(message, profile[4])}
    return [([places[number] for number in varints(sample[1][0])], sample[2])
            for sample in map(message, profile[2])]


@test
def perf_text_is_as_perf_writes_it():
    trace = simple()
    trace.lost(3)
    trace.mark(1)
    trace.sample(41, [0x1234], tid=42, cpu=3)
    save(trace)
    app = os.path.abspath("app")
    text = export("perf").stdout
    equal(text.count("cycles:\n"), 11)
    assert text.endswith(f"""
app 41/41 [000] 100.010000: 1000 cycles:
\tffffffff81000210 vfs_read+0x10 ([kernel.kallsyms])
\tffffffff81000110 entry+0x10 ([kernel.kallsyms])
\t          401410 read+0x10 ({app})
\t          401110 work+0x10 ({app})
\t          401010 main+0x10 ({app})

[unknown] 41/42 [003] 100.013000: 1000 cycles:
\t            1234 [unknown] ([unknown])

"""), text


@test
def perf_text_has_each_process_s_own_addresses():
    first = program("main")
    moved = synth.Binary(first.path, ["main"], base=0x7f0000000000)
    trace = begin("cycles", first)
    trace.process(42, "moved", moved)
    for pid, binary in (41, first), (42, moved), (41, first):
        trace.sample(pid, binary.stack("main"))
    save(trace)
    equal(re.findall(r"\t *(\w+) main", export("perf").stdout),
          ["401010", "7f0000001010", "401010"])


@test
def perf_text_survives_any_name():
    save(hostile())
    text = export("perf").stdout
    assert_harmless(text)
    *samples, last = text.split("\n\n")
    equal((len(samples), last), (PAIRS, ""))
    for number, sample in enumerate(samples):
        head, *lines = sample.split("\n")
        # The first number that stands alone must be the process.
        name, pid = re.match(r"([^\s#].+?)\s+(\d+)", head).groups()
        equal(int(pid), 100 + number // len(FUNCTION_NAMES))
        assert re.fullmatch(r" \d+/\d+ \[000\] \d+\.\d{6}: 1000 \S+:", head[len(name):]), head
        assert ";" not in sample and len(lines) == 2, sample
        for line in lines:
            assert re.fullmatch(r"\t *[0-9a-f]+ [^( ].*\+0x10 \([^\s()]+\)", line), line


@test
def folded_adds_up_weights_unless_told():
    save(simple())
    stacks = ["app;main;cold", "app;main;work;read;entry;vfs_read", "app;main;work;work;hot"]
    for options, counts in ([], [3000, 1000, 12000]), (["--weight", "samples"], [6, 1, 3]):
        equal(export("folded", *options).stdout.splitlines(),
              [f"{stack} {count}" for stack, count in zip(stacks, counts)])
    equal(export("folded", "-C", 1).stdout, "app;main;cold 3000\n")


def one_trigger(event, weights, **options):
    """Save a trace with a sample for each pair of a function and a weight."""
    app = program(*dict(weights))
    trace = begin(event, app, **options)
    for name, weight in weights:
        trace.sample(41, app.stack(name), period=weight)
    save(trace)


def folded_counts(*options):
    return {re.split("[; ]", line)[-2]: int(line.split()[-1])
            for line in export("folded", *options).stdout.splitlines()}


@test
def every_export_has_the_shares_of_the_report():
    for event in "cycles", "page-faults", "cpu-clock", "timer", "wall", "wait":
        one_trigger(event, [("long", 3 * 10**9)] + [("short", 12_345_678 + n) for n in range(24)])
        perf = collections.Counter()
        for weight, name in re.findall(r": (\d+) \S+:\n\s+\w+ (\w+)", export("perf").stdout):
            perf[name] += int(weight)
        for weights in (dict(rows("function", "self")), perf, folded_counts(),
                        {stack[0]: values[1] for stack, values in pprof_stacks()},
                        {frame[0]: frame[2] for frame in frames()}):
            equal((event, round(weights["long"] / (weights["long"] + weights["short"]), 4)),
                  (event, 0.9101))


@test
def folded_counts_are_small_and_their_unit_is_told():
    for event, unit in ("wait", "10 ms"), ("cycles", "10,000,000 events"):
        one_trigger(event, [("hour", 3600 * 10**9), ("moment", 10_000)])
        equal(folded_counts(), {"hour": 360_000, "moment": 1})
        contains(export("folded").stderr, f"each count stands for {unit}")
        equal(folded_counts("--weight", "period"), {"hour": 3600 * 10**9, "moment": 10_000})


@test
def rounding_many_light_stacks_does_not_move_the_shares():
    for light in 1000, 14_000:
        one_trigger("wait", [("heavy", 10**9)] + [(f"f{n}", light) for n in range(3000)])
        counts = folded_counts()
        equal(len(counts), 3001)
        share = counts["heavy"] / sum(counts.values())
        assert abs(share - 10**9 / (10**9 + 3000 * light)) < 0.0001, (light, share)


@test
def folded_survives_any_name():
    save(hostile())
    text = export("folded").stdout
    assert_harmless(text)
    equal(len(set(text.splitlines())), PAIRS)
    for line in text.splitlines():
        assert re.fullmatch(r"[^;\s#][^;]*;main;[^;]+ 1000", line), line
        assert not re.search(r" [\d.]+ 1000$", line), line


@test
def pprof_has_both_counts_and_weights():
    save(simple())
    equal(pprof_stacks(), [(["hot", "work", "work", "main"], [3, 7_500_000, 12000]),
                           (["cold", "main"], [6, 1_875_000, 3000]),
                           (["vfs_read", "entry", "read", "work", "main"], [1, 625_000, 1000])])
    save(hostile())
    equal([values for _, values in pprof_stacks()], [[1, 1000]] * PAIRS)


@test
def pprof_has_the_types_that_stores_look_for():
    cpu, wall_time, off = "cpu/nanoseconds", "wall/nanoseconds", "offcpu/nanoseconds"
    for event, rate, types, period in (
        ("cpu-clock", {"frequency": 100}, [cpu], 10**7),
        ("timer", {"period": 5 * 10**6}, [cpu], 5 * 10**6),
        ("cycles", {"frequency": 999}, [cpu, "cycles/count"], 1_001_001),
        ("cpu/cpu-cycles/u", {"frequency": 100}, [cpu, "cpu/cpu-cycles/u/count"], 10**7),
        ("cycles", {"period": 4000}, ["cycles/count"], 4000),
        ("cache-misses", {"frequency": 999}, ["cache-misses/count"], 4000),
        ("wall", {"frequency": 50}, [wall_time], 2 * 10**7),
        ("wait", {"period": 10**7}, [off], 1),
    ):
        one_trigger(event, [("a", 3000), ("b", 5000)], **rate)
        profile, strings = pprof_message()
        equal([f"{strings[kind[1][0]]}/{strings[kind[2][0]]}"
               for kind in map(message, profile[1] + profile[11])],
              ["samples/count", *types, types[0]])
        equal((event, profile[12]), (event, [period]))
        equal([(len(values), values[-1]) for _, values in pprof_stacks()],
              [(1 + len(types), 3000), (1 + len(types), 5000)])
        equal(pprof_labels()[0], {"comm": "app", "pid": "41", "tid": "41",
                                  **({"state": "running"} if event == "wall" else {})})


@test
def flame_graph_is_as_wide_as_the_weights():
    save(simple())
    equal([frame[:3] for frame in frames()],
          [("all", 0, 100), ("app", 0, 100), ("main", 0, 100), ("cold", 0, 18.75),
           ("work", 18.75, 81.25), ("read", 18.75, 6.25), ("entry", 18.75, 6.25),
           ("vfs_read", 18.75, 6.25), ("work", 25, 75), ("hot", 25, 75)])
    equal([frame[:3] for frame in frames("--weight", "samples", "--min-percent", 20)][3:],
          [("cold", 0, 60), ("work", 60, 40), ("work", 70, 30), ("hot", 70, 30)])
    contains(export("svg", "--title", "<mine>").stdout, "&lt;mine&gt;", "15 fired",
             "<title>hot (3 samples, 12,000 events, 75.00%)</title>")


@test
def flame_graph_survives_any_name():
    save(hostile())
    names = [frame[0] for frame in frames()]
    equal(len(names), 1 + 2 * len(THREAD_NAMES) + PAIRS)
    assert_harmless("".join(names))
    assert {"<b>&", "]]>", "a;b", "[unnamed]", r"\xff\xfe", FUNCTION_NAMES[2], "漢字"} <= set(names)


@test
def wall_time_is_split_by_state():
    save(wall())
    equal(export("folded").stdout, "app;[blocked];main;lock 120000\n"
          "app;[runnable];main;compute 30000\napp;[running];main;compute 50000\n")
    mains = [frame for frame in frames() if frame[0] == "main"]
    equal([frame[2] for frame in mains], [60, 15, 25])
    equal(len({frame[3] for frame in mains}), 3)
    equal(export("perf").stdout.count(" wall:\n"), 20)


@test
def idle_time_has_its_own_colour_and_label():
    save(mostly_idle())
    equal(re.findall(r">(running, \w+|idle)</text>", export("svg").stdout),
          ["running, user", "idle"])
    equal([labels["state"] for labels in pprof_labels()], ["running", "idle"])


@test
def holds_one_trigger():
    app = program("main")
    trace = synth.Trace()
    trace.trigger(1, "cycles")
    trace.trigger(2, "timer")
    trace.process(41, "app", app)
    for number in 2, 1, 2:
        trace.sample(41, app.stack("main"), trigger=number)
    save(trace)
    result = export("perf")
    equal(re.findall(r"(\w+):\n", result.stdout), ["cycles"])
    contains(result.stderr, "only cycles", "2 timer")
    result = export("folded", "-e", "timer")
    equal((result.stdout, result.stderr), ("app;main 2000\n", ""))
    contains(export("svg", "-e", "1,2", status=1).stderr, "one trigger")


@test
def no_samples_give_a_valid_file_and_a_warning():
    save(begin())
    for form in FORMATS:
        contains(export(form, "-o", form).stderr, "no samples")
    equal((read("perf"), read("folded"), frames()), ("", "", []))
    equal(message(gzip.decompress(Path("pprof").read_bytes()))[6][0], b"")


@test
def a_failure_loses_nothing():
    save(simple())
    before = Path("pmusample.pms").read_bytes()
    write("junk", "no trace" * 100)
    for form in FORMATS:
        write("old", "precious")
        for options in ["-i", "junk"], ["-e", "wall"], ["--from-mark", 1]:
            export(form, "-o", "old", *options, status=1)
        equal(read("old"), "precious")
        contains(export(form, "-o", "./pmusample.pms", status=1).stderr, "the trace itself")
        contains(export(form, "-o", "/dev/full", status=1).stderr, "No space left")
        contains(export(form, "-o", "no/such", status=1).stderr, "no/such")
    equal(Path("pmusample.pms").read_bytes(), before)


@test
def the_name_of_the_file_can_choose_the_format():
    save(simple())
    view("export", "-o", "my graph.SVG")
    equal(read("my graph.SVG"), export("svg").stdout)
    contains(view("export", "-o", "out.txt", status=2).stderr, "-f")
    contains(export("flded", status=2).stderr, "did you mean folded")


@test
def a_closed_pipe_ends_quietly():
    app = program("main")
    trace = begin("cycles", app)
    for _ in range(20000):
        trace.sample(41, app.stack("main"))
    save(trace)
    child = spawn("pmusample", "export", "-f", "perf", stdout=subprocess.PIPE,
                  stderr=subprocess.PIPE)
    contains(child.stdout.readline(), b"app 41/41")
    child.stdout.close()
    equal(child.stderr.read(), b"")


main()
