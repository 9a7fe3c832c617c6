#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""report against perf report. They take turns: QEMU's second cycle counter interrupts late."""

import collections
import functools
import json
import math
import os
import random
import shutil

from clitest import main, needs, pmusample, read, run, test, write

# Python's work depends on which hashes and addresses collide, so both are fixed. Its turns differ
# in length, or they could keep step with the period.
JOBS = """
head -c $(($1 * 10000)) words | xz -1 >/dev/null
PYTHONHASHSEED=1 setarch -R python3 -S -c "d = {}
for i in range($1 * 800): d[str(i % 999)] = sorted(range(hash(str(i)) % 5))"
dash -c 'i=0; while [ $i -lt $(($0 * 5)) ]; do ./true; i=$((i + 1)); done' $1
"""
WORKLOADS = {"xz": ["xz"], "python3": ["python3"], "the shell loop": ["dash", "true"]}
PERIOD = 100003


def ours():
    table, = json.loads(pmusample("report", "--json", "-s", "comm,function").stdout)["tables"]
    for row in table["rows"]:
        yield row["comm"], os.path.basename(row["file"] or "[unknown]"), row["function"], \
            row["samples"]


def theirs():
    text = run("perf", "report", "--stdio", "-q", "-t", "|", "-F", "sample,comm,dso,sym").stdout
    for line in filter(None, text.splitlines()):
        samples, comm, file, symbol = (field.strip() for field in line.split("|"))
        yield comm, file, None if symbol[4:6] == "0x" else symbol[4:], int(samples)


@functools.cache
def kernel_addresses():
    return {name: address for address, _, name, *_ in map(str.split,
                                                          read("/proc/kallsyms").splitlines())}


def shares(rows, comms):
    """The two may choose different names for one function of the kernel, and for its module."""
    counts = collections.Counter()
    for comm, file, function, samples in rows:
        # That is where each of the two does its own work for a new map.
        if comm in comms and function != "perf_event_mmap":
            if file.startswith("[") and function in kernel_addresses():
                file, function = "kernel", kernel_addresses()[function]
            counts[file, function] += samples
    return counts


def compare(name, left, right):
    sizes = left.total(), right.total()
    assert min(sizes) >= 2000, (name, sizes)
    worst = 0
    for key in {key for counts in (left, right) for key, _ in counts.most_common(10)}:
        ours, theirs = left[key] / sizes[0], right[key] / sizes[1]
        mean = (ours + theirs) / 2
        error = math.sqrt(mean * (1 - mean) * (1 / sizes[0] + 1 / sizes[1]))
        worst = max(worst, abs(ours - theirs))
        assert abs(ours - theirs) <= 4.5 * error, f"{name}: {key}: {ours:.2%}, perf {theirs:.2%}"
    print(f"# {name}: {sizes[0]} and {sizes[1]} samples, at most {100 * worst:.2f} points apart")


@test
def the_top_functions_agree_with_perf():
    needs("icount", "pmu")
    chance = random.Random(1)
    vocabulary = [f"{chance.getrandbits(24):x}" for _ in range(500)]
    write("words", " ".join(chance.choices(vocabulary, k=150000)))
    # A static program in memory: to open a library would be to wait for the host.
    shutil.copy("/bin/busybox", "true")
    # Or the first to run would fetch the files from the host.
    run("sh", "-c", JOBS, "sh", 1)
    sampling = ("-a", "-e", "cycles", "-c", PERIOD)
    perf = ("perf", "record", "-q", "-B", "-N", "--no-bpf-event")
    jobs = ("sh", "-c", JOBS, "sh", 100)
    # To follow maps, perf makes each exec clear several pages. It does so in both runs.
    pmusample("record", *sampling, "-s", "none", "-m", "4M",
              *perf, "-a", "-e", "dummy", "-o", "maps.data", *jobs)
    run(*perf, *sampling, "-o", "perf.data", *jobs)
    left, right = list(ours()), list(theirs())
    for name, comms in WORKLOADS.items():
        compare(name, shares(left, comms), shares(right, comms))


main()
