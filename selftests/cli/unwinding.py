#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Stacks as the tool gives them: from stack copies, without frame pointers, and cut."""

import os
import shutil
import statistics

from clitest import equal, main, pmusample, test, workload
from naming import CLOCK, check_chains, names, record, samples


@test
def a_stack_copy_needs_no_frame_pointers_and_then_no_binary():
    shutil.copy(workload("named-nofp"), "app")
    pmusample("record", "-e", "cpu-clock", "-c", "2ms", "-s", "stackcopy", "./app", "calls")
    os.unlink("app")
    found = samples()
    equal({sample["ustack_end"] for sample in check_chains(found)}, {"end"})
    vdso = [names(sample) for sample in found
            if sample["ustack"] and sample["ustack"][0]["file"] == "[vdso]"]
    assert any("clock_getres" in (stack[0] or "") for stack in vdso), vdso


@test
def a_walk_that_is_cut_says_why():
    pmusample("record", *CLOCK, "-s", "none", "--call-graph", "fp,20", workload("named"), "cut")
    found = [sample for sample in samples() if sample["sym"] == "alpha"]
    # In its loop, the function has its frame.
    in_loop, ends = statistics.mode(sample["ip"] for sample in found), {}
    for sample in found:
        if sample["ip"] == in_loop:
            ends.setdefault(names(sample)[1], set()).add(sample["ustack_end"])
            if names(sample)[1] == "deep":
                equal(names(sample), ["alpha"] + ["deep"] * 19)
            else:
                assert len(sample["ustack"]) <= 3, sample["ustack"]
    equal(ends, {"deep": {"depth"}, "looping": {"bad_frame"}, "into_kernel": {"bad_frame"}})


@test
def without_frame_pointers_the_leaf_is_right():
    found = [sample for sample in record("--call-graph", "fp", workload("named-nofp"), "spin", 40)
             if sample["sym"] == "alpha"]
    assert found
    for sample in found:
        equal(sample["ustack"][0]["addr"], sample["ip"])
        # Where the register still holds the C library's frame, the walk goes on from there.
        if sample["ustack_end"] == "end":
            true_chain = iter(["alpha", "main", None, "__libc_start_main", "_start"])
            assert all(name in true_chain for name in names(sample)), names(sample)


main()
