# SPDX-License-Identifier: GPL-2.0-only
"""Traces and helpers that the tests of report and export share."""

import json
import os
import sys
from pathlib import Path

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "../cli"))
from clitest import pmusample  # noqa: E402
from synth import Binary, Kernel, Trace  # noqa: E402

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
