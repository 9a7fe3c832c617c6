#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""Check lane.pml with spin, and that it fails without each barrier or guard.

RING_PROOF=full in the environment takes larger bounds, minutes and 2 GiB.
"""

import os
import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "cli"))
from clitest import equal, main, run, test  # noqa: E402

# The NMI writes one record more than RECORDS.
BOUNDS = {"quick": {"SLOTS": 2, "RECORDS": 2, "ROUNDS": 2, "TICKS": 2},
          "full": {"SLOTS": 2, "RECORDS": 3, "ROUNDS": 2, "TICKS": 3}}
SIZE = os.environ.get("RING_PROOF", "quick")
BUILD = HERE.parents[1] / "build/host/model" / SIZE
MODEL = (HERE / "lane.pml").read_text()
FLIGHT_ONLY = {"BARRIER_J", "BARRIER_K", "GUARD_TAIL_AFTER_COPY", "GUARD_LAPPED_COPY"}
MEMORY = {"store": "smp_store_release", "load": "smp_load_acquire"}


def verify(flight, without=0):
    """Returns the error that spin finds, or None after a search of every state."""
    text = run(BUILD / "pan", "-n", "-w26" if SIZE == "full" else "-w22", timeout=None,
               env={"FLIGHT": str(int(flight)), "WITHOUT": str(without)}).stdout
    if error := re.search(r"^pan:\d+: (.*) \(at depth", text, re.M):
        return error[1]
    assert "errors: 0" in text and not re.search("not completed|too small|of memory", text), text
    print("#", re.search(r"\S+ states, stored", text)[0])
    return None


@test
def the_model_has_the_barriers_of_the_code():
    code = "".join((HERE.parents[1] / "kmod/ring" / name).read_text()
                   for name in ("lane.h", "lane.c", "merge.h", "merge.c"))
    code = re.sub(r"/\* ([A-Z]), pairs with[^*]*\*/", r"@\1", code)
    code = re.sub(r"(@[A-Z])\n(.*)", lambda m: f"{m[2]} {m[1]}" if "smp_" in m[2] and
                  "@" not in m[2] else m[0], re.sub(r"/\*.*?\*/", "", code, flags=re.S))
    in_code = {(letter, call) for call, letter in re.findall(r"\b(smp_\w+)\((?:.*@(\w))?", code)}
    equal(in_code, {(letter, MEMORY.get(call, call))
                    for call, letter in re.findall(r"(\w+)\(.*BARRIER_(\w)\)", MODEL)})


@test
def the_model_builds():
    BUILD.mkdir(parents=True, exist_ok=True)
    run("spin", *(f"-D{name}={value}" for name, value in BOUNDS[SIZE].items()), "-a",
        HERE / "lane.pml")
    # Partial order reduction does not hold with "provided".
    run("cc", "-O1", "-w", "-DSAFETY", "-DNOREDUCE", "-DCOLLAPSE", "-o", BUILD / "pan", "pan.c")


@test
def a_consuming_reader_is_right():
    equal(verify(flight=False), None)


@test
def a_flight_recorder_is_right():
    equal(verify(flight=True), None)


def removal(name, number):
    def check():
        error = verify(name in FLIGHT_ONLY, number)
        print("#", error)
        assert error and error.startswith("assertion violated") and "array index" not in error

    check.__name__ = f"fails_without_{name.lower()}"
    return check


for found in re.findall(r"#define (\w+)\s+\(without != (\d+)\)", MODEL):
    test(removal(*found))
main()
