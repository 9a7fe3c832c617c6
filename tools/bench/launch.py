# SPDX-License-Identifier: GPL-2.0-only
"""Run the benchmark in guests or on this machine, and count the targets that it meets."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Sequence

from vm import build, job
from vm.cache import BUILD, JOBS, SOURCE, Failure, call, child_environment
from vm.cli import exit_with, install_packages
from vm.guests import DEFAULT, GUESTS, Guest
from vm.qemu import Machine

from . import lines
from .measure import CASES

HERE = Path(__file__).resolve().parent
FLOOR_SOURCES = (HERE / "floor/Kbuild", HERE / "floor/floor.c")
# The cases that need another machine than one CPU under --icount.
OWN_BOOT = {"merge": (4, True), "loss": (8, False), "memory": (2, False)}
LINES, NATIVE = "lines", "native"
ALL_CASES = [*CASES, LINES, NATIVE]
EVERYTHING = {DEFAULT: ALL_CASES,
              "amd64-pmu": ["user", "syscall", "bare", "parts", "tables", "stock", "python",
                            "waits"],
              "amd64-6.12": ["user", "syscall"],
              "ppc64le-6.12": ["user", "syscall"]}
TIMEOUT = 3600

# Writes its figures to a descriptor, and returns an exit status.
Part = Callable[[int], int]


def measure_command(folder: Path, floor: Path, module: object, cases: Sequence[str],
                    options: argparse.Namespace) -> list[str]:
    return ["/usr/bin/python3", "-B", "-m", "bench.measure", f"--workload={folder}/workload",
            f"--floor={floor}", f"--module={module}", f"--runs={options.runs}",
            *(["--no-peers"] if options.no_peers else []), *cases]


def in_guest(guest: Guest, cases: Sequence[str], options: argparse.Namespace) -> list[Part]:
    def boot(cpus: int, icount: bool, cases: Sequence[str]) -> Part:
        def part(output: int) -> int:
            command = measure_command(job.in_guest(build.program(guest.arch, HERE, "bench")),
                                      job.in_guest(build.module(guest, "floor", FLOOR_SOURCES)),
                                      job.GUEST_MODULE, cases, options)
            return job.run(job.Job(Machine(guest, cpus, icount), command, timeout=TIMEOUT,
                                   programs=True,
                                   environment={"PYTHONPATH": str(job.in_guest(HERE.parent))}),
                           stdout=output)
        return part

    usual = [case for case in cases if case not in OWN_BOOT]
    return ([boot(1, True, usual)] if usual else []) + [
        boot(*OWN_BOOT[case], [case]) for case in cases if case in OWN_BOOT]


def on_host(command: Sequence[object], **variables: str) -> Part:
    def part(output: int) -> int:
        call(["make", "-s", JOBS, "-C", SOURCE, "tools"])
        environment = child_environment() | variables
        environment["PATH"] = f"{BUILD}:{environment['PATH']}"
        return subprocess.run([str(word) for word in command], cwd=SOURCE, env=environment,
                              stdout=output).returncode
    return part


def here(cases: Sequence[str], options: argparse.Namespace) -> list[Part]:
    if os.geteuid() or not Path("/dev/pmusample").exists():
        raise Failure("--here needs root, and build/module/pmusample.ko loaded")
    folder = BUILD / "host/bench"
    call(["make", "-C", HERE, f"O={folder}"])
    call(["make", "-C", SOURCE, "module", f"MODULE_DIR={folder}/floor",
          f"MODULE_SOURCES={' '.join(map(str, FLOOR_SOURCES))}"])
    return [on_host(measure_command(folder, folder / "floor/floor.ko",
                                    BUILD / "module/pmusample.ko", cases, options),
                    PYTHONPATH=str(HERE.parent))]


def native() -> list[Part]:
    """Each program in native/ measures something that needs no module."""
    parts = []
    for program in sorted(HERE.glob("native/*")):
        if program.is_file() and os.access(program, os.X_OK):
            output = BUILD / "host/bench" / program.stem
            output.mkdir(parents=True, exist_ok=True)
            parts.append(on_host([program], BENCH_OUT=str(output),
                                 PMUSAMPLE=str(BUILD / "pmusample")))
    return parts


def echo(source: int) -> list[str]:
    terminal, echoed = sys.stdout, []       # a part may redirect it meanwhile
    with open(source, errors="replace") as stream:
        for line in stream:
            print(line, end="", file=terminal, flush=True)
            echoed.append(line.rstrip())
    return echoed


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench/run", description=__doc__,
                                     epilog=f"cases: {' '.join(ALL_CASES)}")
    add = parser.add_argument
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--guest", choices=GUESTS, metavar="NAME", help=f"default: {DEFAULT}")
    where.add_argument("--here", action="store_true", help="measure this machine, in time")
    add("--runs", type=int, choices=range(1, 100), default=3, metavar="N",
        help="take the least of so many (default: 3)")
    add("--no-peers", action="store_true", help="measure pmusample alone, to tune it")
    add("cases", nargs="*", metavar="CASE", help="default: all")
    options = parser.parse_args()
    for case in options.cases:
        if case not in ALL_CASES:
            parser.error(f"there is no case {case}; {parser.epilog}")
    return options


def plan(options: argparse.Namespace) -> list[Part]:
    wanted = EVERYTHING
    if options.cases or options.guest or options.here:
        wanted = {options.guest or DEFAULT: options.cases or list(CASES)}
    parts = []
    for name, cases in wanted.items():
        if sampling := [case for case in cases if case in CASES]:
            parts += (here(sampling, options) if options.here
                      else in_guest(GUESTS[name], sampling, options))
    if any(LINES in cases for cases in wanted.values()):
        install_packages("tool")
        parts.append(lines.measure)
    if any(NATIVE in cases for cases in wanted.values()):
        install_packages("tool", "bench")
        parts += native()
    return parts


def main() -> int:
    options = parse()
    if not options.here:
        install_packages("vm")
    parts = plan(options)
    reader, writer = os.pipe()
    with ThreadPoolExecutor(1) as pool:
        printed = pool.submit(echo, reader)
        try:
            statuses = [part(writer) for part in parts]
        finally:
            os.close(writer)
    verdicts = [line.rpartition(" ")[2] for line in printed.result()]
    print(f"\n{verdicts.count('met')} targets met, {verdicts.count('missed')} missed")
    return any(statuses) or "missed" in verdicts


if __name__ == "__main__":
    exit_with(main)
