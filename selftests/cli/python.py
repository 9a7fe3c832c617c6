#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Python's frames, on every architecture, against what the program says of itself."""

import os
import shutil
import subprocess
from collections import Counter

from clitest import TRIXIE, equal, inside, main, pmusample, spawn, test, workload
from naming import names, samples
from pythons import POINTS, check_points, check_version, python_frames, scene


@test
def the_stack_is_the_programs_own():
    check_version("python3")


@test
def so_it_is_for_3_13_in_a_container():
    check_version(*inside(TRIXIE, "python3.13"))


@test
def so_it_is_for_its_shared_library():
    host = shutil.copy(workload("embed"), os.getcwd())
    check_points(*inside(TRIXIE, host, "libpython3.13.so.1.0"), *scene("points"))


@test
def a_wait_for_the_gil_is_told_from_one_for_input():
    program = spawn("python3", *scene("contend"), stdout=subprocess.PIPE)
    program.stdout.read(1)
    pmusample("record", "-e", "wall", "-F", 20, "-p", program.pid, "-d", 4)
    tally = Counter((functions[-1], "[waiting for the GIL]" in functions) for functions in
                    ([name for name, _, _ in python_frames(sample)] for sample in samples())
                    if functions)
    assert all(sample["kstack"] for sample in samples() if sample["state"] == "sleeping")
    assert tally["reader", False] and not tally["reader", True], tally
    assert tally["rival", True] + tally["<module>", True] >= 3, tally


@test
def memory_that_lies_ends_the_walk_and_the_stack_says_so():
    pmusample("record", *POINTS, "python3", *scene("spoil"))
    found = samples()
    equal([sample["ustack_end"] == "end" for sample in found], [False] * 3)
    equal([python_frames(sample) for sample in found], [[]] * 3)
    assert all("__libc_start_main" in names(sample) for sample in found[1:]), found


main()
