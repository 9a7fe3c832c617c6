# SPDX-License-Identifier: GPL-2.0-only
"""Measure cases on this machine, as root, with pmusample loaded."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import fleet, python, sample_cost, scale, waits, whole
from .rig import BenchError, Rig, setting

CASES = {case.__name__: case for case in (
    sample_cost.user, sample_cost.syscall, sample_cost.shallow, sample_cost.deep,
    sample_cost.wide, sample_cost.real, sample_cost.bare, sample_cost.parts,
    whole.tables, whole.stock, python.python, waits.waits, fleet.rotation, fleet.memory,
    scale.startup, scale.idle, scale.wall, scale.processes, scale.execs, scale.files,
    scale.merge, scale.loss)}
# The shortest period that cpu-clock takes. Real cycles are shorter than a nanosecond, and
# would be throttled at that.
ICOUNT_PERIOD, REAL_PERIOD = 50_000, 200_000


def has_pmu() -> bool:
    stat = subprocess.run(["perf", "stat", "-e", "cycles", "true"], capture_output=True)
    return stat.returncode == 0 and b"<not supported>" not in stat.stderr


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--workload", "--floor", "--module"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--runs", type=int, required=True)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("cases", nargs="+", choices=CASES)
    options = parser.parse_args()

    icount = "icount" in os.environ.get("PMUSAMPLE_FEATURES", "").split()
    failed = False
    with (tempfile.TemporaryDirectory(dir="/dev/shm") as scratch,
          # perf counts its limit by the tick, which an idle CPU stops.
          setting("kernel.perf_event_max_sample_rate", 100_000_000),
          setting("kernel.perf_cpu_time_max_percent", 0)):
        for suffix in "", "-nofp":
            shutil.copy(f"{options.workload}{suffix}", scratch)
        # Under --icount each CPU's counter runs on every CPU's instructions.
        period = ICOUNT_PERIOD * len(os.sched_getaffinity(0)) if icount else REAL_PERIOD
        rig = Rig(Path(scratch), options.floor, options.module,
                  "cycles" if has_pmu() else "cpu-clock", period, options.runs,
                  not options.no_peers, icount)
        print(f"\n== {platform.machine()}, Linux {platform.release()}, {os.cpu_count()} CPU(s), "
              f"{rig.event} with a period of {rig.period:,}, the least of {rig.runs} run(s)")
        # A kernel is busy for a while after it boots.
        time.sleep(5)
        for name in options.cases:
            try:
                CASES[name](rig)
            except BenchError as error:
                print(f"  {name}: {error}\n  => {name} could not be measured: missed", flush=True)
                failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
