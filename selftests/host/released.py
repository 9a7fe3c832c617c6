#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Traces of each released format and architecture read as they did, with none of their binaries.

Files in released/ are only ever added.
"""

import collections
import json
import lzma
from pathlib import Path

from viewlib import export, tables
from clitest import equal, main, of_type, script, test

TRACES = sorted(Path(__file__).resolve().parent.glob("released/*/*.pms"))
CHAIN = ["middle", "outer", "main"]


def assert_keeps(now, then, where):
    """A later version may add keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{where} has lost {key}"
            assert_keeps(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        equal((where, len(now)), (where, len(then)))
        for index, pair in enumerate(zip(now, then)):
            assert_keeps(*pair, f"{where}[{index}]")
    else:
        equal((where, now), (where, then))


def pinned(trace):
    """With the right verdict where frame pointers on x86 ended early, or broke behind main."""
    with lzma.open(trace.with_suffix(".json.xz")) as lines:
        records = [json.loads(line) for line in lines]
    for sample in records:
        if records[0]["machine"] == "x86_64" and sample.get("ustack") and "stackcopy" not in sample:
            if "main" in [frame["sym"] for frame in sample["ustack"]]:
                sample["ustack_end"] = "end"
            elif sample["ustack_end"] == "end":
                sample["ustack_end"] = "no_root"
    return records


@test
def every_architecture_has_a_trace():
    equal({pinned(trace)[0]["machine"] for trace in TRACES}, {"arm64", "ppc64", "x86_64"})


@test
def every_record_reads_as_it_did():
    for trace in TRACES:
        assert_keeps(script(trace), pinned(trace), trace.name)


@test
def both_kinds_of_stack_have_the_workloads_chain():
    for trace in TRACES:
        stacks = [(sample["action"], [frame["sym"] for frame in sample["ustack"] or []])
                  for sample in of_type(script(trace), "sample")]
        assert {1, 2} <= {action for action, names in stacks
                          if CHAIN in (names[:3], names[1:4])}, trace


@test
def reports_and_exports_keep_the_totals():
    for trace in TRACES:
        counts = collections.Counter(sample["trigger_id"]
                                     for sample in of_type(pinned(trace), "sample"))
        equal({table["trigger_ids"][0]: table["samples"] for table in tables(trace)}, counts)
        for trigger, count in counts.items():
            folded = export("folded", "--weight", "samples", "-e", trigger, trace).stdout
            equal(sum(int(line.split()[-1]) for line in folded.splitlines()), count)


main()
