#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Python's frames in each way to run it, to record it and to look at it."""

import glob
import gzip
import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from clitest import (PROGRAMS, contains, defer, equal, inside, main, pmusample, run, spawn, test,
                     wait_for, workload, write)
from naming import TRACE, names, samples
from pythons import POINTS, check_points, python_frames, scene

CLOCK = ("-e", "cpu-clock", "-c", "2ms")


def functions(sample):
    return [name for name, _, _ in python_frames(sample)]


def is_evaluating(sample):
    return any(name and name.startswith(("PyEval_Eval", "_PyEval_Eval")) for name in names(sample))


@test
def an_embedding_program_keeps_its_own_frames():
    library, = glob.glob(f"{PROGRAMS}/usr/lib/*/libpython3.11.so.1.0")
    found = check_points(workload("embed"), library, *scene("points"))
    equal([name for name in names(found[0]) if name in ("<module>", "host", "main")],
          ["<module>", "host", "main"])


@test
def a_script_of_a_virtual_environment_has_names_from_its_start():
    run("python3", "-m", "venv", "--without-pip", "--copies", "venv")
    program = Path(scene("shares")[1])
    program.write_text(f"#!{os.getcwd()}/venv/bin/python3\n" + program.read_text())
    program.chmod(0o755)
    pmusample("record", *CLOCK, program, "shares", 0.2)
    # Before the loop has called anything, it may not have a frame yet.
    found = [sample for sample in samples(TRACE, "--interpreter")
             if "_PyEval_EvalFrameDefault" in names(sample)[1:]]
    assert sum(not functions(sample) for sample in found) <= 1 + len(found) / 50 < len(found), found


@test
def a_callback_from_c_stands_between_its_callers():
    pmusample("record", *POINTS, "python3", *scene("callback"))
    sample, = samples()
    assert re.fullmatch(r"getppid callback.<locals>.compare .*qsort_r .*ffi_call .*callback "
                        r"<module> .*_start", " ".join(filter(None, names(sample)))), names(sample)
    assert not is_evaluating(sample)
    shown = names(samples(TRACE, "--interpreter")[0])
    for function in "callback.<locals>.compare", "<module>":
        equal(shown[shown.index(function) + 1], "_PyEval_EvalFrameDefault")
    equal(names(samples(TRACE, "--python-only")[0]),
          ["callback.<locals>.compare", "callback", "<module>"])


@test
def a_stack_that_is_too_deep_keeps_its_leaf_and_is_called_cut():
    pmusample("record", *POINTS, "python3", *scene("too_deep"))
    equal([(sample["ustack_end"], functions(sample)) for sample in samples()],
          [("depth", ["point", *["recurse"] * 511])] * 2)


@test
def shares_are_three_to_one_in_every_view():
    pmusample("record", *CLOCK, "python3", *scene("shares", 2.5))
    os.unlink("snakes.py")
    rows = {row["function"]: row
            for row in json.loads(pmusample("report", "--json").stdout)["tables"][0]["rows"]}
    # One sample carries the whole of a stall of the host, so these go by samples and not by weight.
    callers = Counter(name for sample in samples() for name in functions(sample))
    share = callers["three"] / (callers["three"] + callers["one"])
    assert abs(share - 0.75) < 0.07, share
    equal(max(rows.values(), key=lambda row: row["samples"])["function"], "spin")
    equal(rows["three"]["total"], sum(sample["period"] for sample in samples()
                                      if "three" in functions(sample)))
    assert re.search(r"snakes.py +\d+ +spin", pmusample("report", "--sort", "line").stdout)
    assert re.search(r"spin\n.* three\n.* shares\n",
                     pmusample("report", "--callers", "spin").stdout)
    contains(pmusample("script").stdout, "three (python) /tmp/")
    contains(pmusample("export", "-f", "folded").stdout, ";<module> (snakes.py);shares;three;spin ")
    contains(pmusample("export", "-f", "svg").stdout, ">three<", "running, Python")
    contains(pmusample("export", "-f", "perf").stdout, " three+0x0 (/tmp/")
    pmusample("export", "-o", "out.pb.gz")
    contains(gzip.decompress(Path("out.pb.gz").read_bytes()), b"three", b"snakes.py")


def busy_python(*prefix):
    program = spawn(*prefix, "python3", *scene("contend"), stdout=subprocess.PIPE)
    program.stdout.read(1)
    return program


def has_names(found):
    return any("rival" in functions(sample) for sample in found) and \
        all(all(functions(sample)) for sample in found)


@test
def a_sample_that_comes_before_its_interpreter_is_known_says_so():
    pmusample("record", *CLOCK, "-p", busy_python().pid, "-d", 3)
    found = samples()
    assert has_names(found)
    equal([sample for sample in found if sample["ustack_end"] == "end" and not functions(sample) and
           "_PyEval_EvalFrameDefault" in names(sample)[1:]], [])


@test
def top_and_each_file_of_a_rotation_have_the_names():
    program = busy_python()
    contains(pmusample("top", *CLOCK, "-p", program.pid, "-d", 2).stdout, "spin")
    spawn("pmusample", "record", *CLOCK, "-p", program.pid, "--rotate", 1, "-o", "part")
    wait_for(lambda: len(glob.glob("part.*Z")) >= 3)
    assert all(has_names(samples(file)) for file in sorted(glob.glob("part.*Z"))[1:3])


@test
def a_flight_recorder_keeps_the_names_of_what_it_has_overwritten():
    program = busy_python()
    defer(pmusample, "reset", "-S", "box")
    pmusample("action", 1, "-S", "box", "-s", "ustack", "-p", program.pid)
    pmusample("trigger", "cpu-clock", "-c", "1ms", "-S", "box", "--action", 1)
    pmusample("start", "-S", "box", "--flight", "-m", "32K")
    for _ in range(2):
        run("sleep", 1)
        pmusample("dump", "-S", "box", "-o", TRACE)
        assert has_names(samples())
    contains(pmusample("report").stdout, "overwritten")


@test
def a_recorder_that_may_not_trace_a_process_gets_none_of_its_frames():
    own = busy_python("setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace")
    other = busy_python("setpriv", "--reuid=1", "--regid=1", "--clear-groups")
    run("setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-sys_ptrace", "pmusample", "record",
        *CLOCK, "-p", f"{own.pid},{other.pid}", "-d", 3)
    found = samples()
    equal({sample["pid"] for sample in found}, {own.pid, other.pid})
    equal({sample["pid"] for sample in found if functions(sample)}, {own.pid})


@test
def a_version_that_is_not_understood_gets_one_warning_and_no_frames():
    version = int(run("python3", "-Sc", "import sys; print(sys.hexversion)").stdout)
    data = Path("/usr/bin/python3").read_bytes()
    Path("python").write_bytes(data.replace(version.to_bytes(8, "little"),
                                            (0x036300f0).to_bytes(8, "little")))
    Path("python").chmod(0o755)
    said = pmusample("record", "-q", *POINTS, "./python", *scene("points")).stderr
    equal(said, f"pmusample: {os.getcwd()}/python is Python 3.99.0, which is not one of 3.11 to "
                "3.14, so its stacks have only native frames\n")
    assert all(is_evaluating(sample) and not functions(sample) for sample in samples())
    equal({sample["ustack_end"] for sample in samples()}, {"no_python"})


@test
def a_documentation_build_has_its_frames():
    write("page.rst", "Title\n=====\n\n* one *two* ``three``\n\n" * 40)
    pmusample("record", "-e", "cpu-clock", "-c", "5ms", "--",
              *inside(PROGRAMS, "python3", "-c", "import docutils.core as core; "
                      "core.publish_cmdline(writer_name='html')", "-q", "page.rst", "page.html"))
    found = [sample for sample in samples(TRACE, "--interpreter") if is_evaluating(sample)]
    # The container's interpreter is described a moment after it has begun.
    found = found[next(at for at, sample in enumerate(found) if functions(sample)):]
    good = [sample for sample in found if sample["ustack_end"] == "end" and functions(sample) and
            all(functions(sample))]
    print(f"# {len(good)} of {len(found)}")
    assert len(good) >= 0.99 * len(found) and len(found) > 200


main()
