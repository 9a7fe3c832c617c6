# SPDX-License-Identifier: GPL-2.0-only
"""Traces and helpers that the tests of report and export share."""

import json
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "../cli"))
from clitest import pmusample  # noqa: E402
from synth import MS, Binary, Kernel, Trace, counters_section, waker_section  # noqa: E402

THREAD_NAMES = [b"x", b"#hash", b"a;b", b"pool 12 w", b"<b>&", b"", b"two\nlines", b"\x1b[31mred",
                b"\xff\xfe", b" lead", b"n 1.5: 7 e:", "a\u00a01\u00a0b".encode(), b"]]>", b"12"]
FUNCTION_NAMES = ["semi;colon", "ends in 12", "</text><script>window.hit=1</script>", "(odd)",
                  "new\nline\n\t1 fake+0x0 (x)", "\x1b]0;title\x07", "\uffff\u009b", "漢字"]


def program(*names):
    return Binary(Path("app").resolve(), names)


def begin(event="cycles", *binaries, **options):
    trace = Trace()
    trace.trigger(1, event, **options)
    trace.process(41, "app", *binaries)
    return trace


def simple():
    """Ten samples that weigh 16,000: hot 12,000, cold 3,000, and a system call 1,000."""
    app = program("main", "work", "hot", "cold", "read")
    kernel = Kernel(Path("kallsyms"), ["entry", "vfs_read"])
    trace = begin("cycles", app, frequency=1000)
    for _ in range(3):
        trace.sample(41, app.stack("main", "work", "work", "hot"), period=4000)
    for _ in range(6):
        trace.sample(41, app.stack("main", "cold"), period=500, cpu=1)
    trace.sample(41, app.stack("main", "work", "read"), kernel.stack("entry", "vfs_read"))
    trace.filtered(5)
    return trace


def hostile():
    """One sample of weight 1,000 and two frames for each pair of a thread and a function."""
    app = Binary(Path("a (b) c;\n").resolve(), ["main", *FUNCTION_NAMES])
    trace = Trace()
    trace.trigger(1, "my <event>\n")
    for pid, name in enumerate(THREAD_NAMES, 100):
        trace.process(pid, name, app)
    for pid, _ in enumerate(THREAD_NAMES, 100):
        for function in FUNCTION_NAMES:
            trace.sample(pid, app.stack("main", function))
    return trace


def wall():
    """Twenty samples of 10 ms: 25% running, 15% runnable, 60% blocked."""
    app = program("main", "compute", "lock")
    trace = begin("wall", app, period=10**7)
    for state, function, count in [("running", "compute", 5), ("runnable", "compute", 3),
                                   ("uninterruptible", "lock", 2), ("sleeping", "lock", 1)]:
        for _ in range(count):
            trace.sample(41, app.stack("main", function), period=10**7, state=state)
    for _ in range(9):
        trace.repeat(41)
    return trace


def mostly_idle():
    """Four ticks of 1 ms: one of a program, and three of a CPU's idle task."""
    app = program("main")
    kernel = Kernel(Path("kallsyms"), ["do_idle"])
    trace = begin("cpu-clock", app, frequency=1000)
    trace.thread(0, 0, "swapper")
    trace.sample(41, app.stack("main"), period=10**6)
    for _ in range(3):
        trace.sample(0, [], kernel.stack("do_idle"), period=10**6, cpu=1)
    return trace


def eventful():
    """Two processes, under a clock, a counter, waits and a tracepoint; with a mark and a gap."""
    app = program("main", "work", "lock", "open")
    kernel = Kernel(Path("kallsyms"), ["entry"])
    trace = Trace()
    for number, name in enumerate(("wait", "cpu-clock", "faults", "syscalls:sys_enter_open"), 1):
        trace.trigger(number, name, MS)
    trace.counter(0, "instructions")
    trace.process(41, "app", app)
    trace.thread(41, 42, "worker")
    trace.process(50, "other", app)
    for count in range(1, 7):
        trace.sample(41, app.stack("main", "work"), trigger=2, period=2 * MS,
                     sections=counters_section([500 * count], "thread-counters"))
    trace.sample(50, app.stack("main", "open"), kernel.stack("entry"), trigger=2, period=3 * MS)
    trace.sample(41, app.stack("main", "open"), trigger=3, period=700)
    trace.sample(41, app.stack("main", "open"), trigger=4, period=1)
    trace.mark(77, 41)
    trace.sample(41, app.stack("main", "lock"), tid=42, period=15 * MS, state="sleeping",
                 time=20 * MS, sections=waker_section(50, "other", 19 * MS, MS))
    trace.lost(9, trigger=2, time=30 * MS)
    return trace


def build(path, counts, base=0x400000, event="cpu-clock", comm="app", **options):
    """A run of a program with these functions, each with its count of samples of 1 ms."""
    Path(path).parent.mkdir(exist_ok=True)
    app = Binary(Path(path).resolve(), ["main", *counts], base)
    trace = Trace(**options)
    trace.trigger(1, event, MS)
    trace.process(base >> 16, comm, app)
    for name, count in counts.items():
        for _ in range(count):
            trace.sample(base >> 16, app.stack("main", name), period=MS)
    return trace


def two_builds():
    """Writes old.pms and new.pms. The program is renamed and moved, and one function is slower."""
    build("v1/app-old", {"parse": 400, "same.isra.0": 1000, "wobbles": 500, "removed": 100},
          comm="app-old").save(Path("old.pms"))
    build("v2/app", {"added": 50, "wobbles": 530, "same.constprop.2": 1000, "parse": 2400},
          0x7000000).save(Path("new.pms"))


def save(trace, **options):
    trace.save(Path("pmusample.pms"), **options)


def view(verb, *arguments, **options):
    names = ["--kallsyms", "kallsyms"] if os.path.exists("kallsyms") else []
    return pmusample(verb, *names, *arguments, **options)


def report(*arguments, **options):
    return view("report", *arguments, **options)


def export(form, *arguments, **options):
    return view("export", "-f", form, *arguments, **options)


def tables(*arguments):
    return json.loads(report("--json", *arguments).stdout)["tables"]


def rows(*keys, options=()):
    """The values of these keys, for each row of the only table."""
    table, = tables(*options)
    return [tuple(row[key] for key in keys) for row in table["rows"]]


def words(text):
    return [line.split() for line in text.splitlines()]


def assert_harmless(text):
    for character in text:
        assert character in "\n\t" or not (character < " " or "\x7f" <= character <= "\x9f"), \
            f"{character!r} in {text!r}"
