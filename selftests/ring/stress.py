#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""Run stress.c under the sanitizers. RING_PROOF=full in the environment runs it for longer."""

import os
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "cli"))
from clitest import contains, main, run, test  # noqa: E402

KMOD = HERE.parents[1] / "kmod"
RUNS = 1000 if os.environ.get("RING_PROOF") == "full" else 10


def build(sanitizer, source=KMOD):
    run("gcc", "-O1", "-g", "-Wall", "-Wextra", "-Werror", "-Wno-tsan", f"-fsanitize={sanitizer}",
        "-fno-sanitize-recover=all", "-pthread", f"-I{HERE}/shim", f"-I{source}", "-o", "stress",
        HERE / "stress.c", source / "ring/lane.c", source / "ring/merge.c")


def stress(mode, **options):
    # The sanitizers of gcc 12 do not know where newer kernels put randomized maps.
    return run("setarch", "-R", "./stress", mode, RUNS, timeout=None,
               env=os.environ | {"TSAN_OPTIONS": "halt_on_error=1"}, **options)


def both_modes(sanitizer):
    build(sanitizer)
    for mode in "consume", "flight":
        print(f"# {mode}: {stress(mode).stdout}", end="")


@test
def no_race_in_either_mode():
    both_modes("thread")


@test
def no_stray_access_in_either_mode():
    both_modes("address,undefined")


@test
def a_missing_release_is_found():
    shutil.copytree(KMOD, "kmod")
    header = Path("kmod/ring/lane.h")
    header.write_text(header.read_text().replace("smp_store_release(&lane->tail,",
                                                 "WRITE_ONCE(lane->tail,"))
    build("thread", Path("kmod"))
    contains(stress("consume", status=66).stderr, "data race", "write_record")


main()
