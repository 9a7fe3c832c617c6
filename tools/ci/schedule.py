# SPDX-License-Identifier: GPL-2.0-only
"""Decide which test programs run in which boot."""

from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Sequence

from vm import build
from vm.cache import Failure, read_table
from vm.guests import FEATURES, GUESTS, PTI, Guest
from vm.qemu import Machine

TABLE = Path(__file__).with_name("schedule.txt")
# The one program that runs a second time, with page-table isolation on.
SWEEP = "sweep_icount"


@dataclass(frozen=True)
class Boot:
    machine: Machine
    programs: list[str]

    @property
    def name(self) -> str:
        return "-".join([self.machine.guest.name,
                         *(word for word in ("icount", "pti") if word in self.machine.features)])


def is_scheduled(program: str, machine: Machine) -> bool:
    for pattern, *places in read_table(TABLE):
        if not fnmatch(program, pattern):
            continue
        for place in places:
            if place not in ("-", *FEATURES) and not any(fnmatch(name, place) for name in GUESTS):
                raise Failure(f"{TABLE.name}: {place} is neither a guest nor a feature")
        return any(fnmatch(machine.guest.name, place) or place in machine.features
                   for place in places)
    return True


def boots(guest: Guest, wanted: Sequence[str]) -> list[Boot]:
    """The boots for a guest's scheduled programs, or for those that match wanted."""
    listing = build.selftests(guest.arch).with_name("kselftest-list.txt").read_text()
    programs = [entry.partition(":")[2] for entry in listing.split()]

    def matches(program: str, pattern: str) -> bool:
        return fnmatch(program, pattern) or fnmatch(Path(program).stem, pattern)

    for pattern in wanted:
        if not any(matches(program, pattern) for program in programs):
            raise Failure(f"no test program is named {pattern} (there are {' '.join(programs)})")

    def runs(program: str, machine: Machine) -> bool:
        if ("_icount" in program) != machine.icount:
            return False
        if wanted:
            return any(matches(program, pattern) for pattern in wanted)
        return is_scheduled(program, machine)

    # Under emulation, page table isolation doubles what a system call costs. One guest keeps it.
    cmdline = "kpti=0" if guest.name in ("arm64-6.12", "arm64-pauth") else ""
    planned = [Boot(machine, [program for program in programs if runs(program, machine)])
               for machine in (Machine(guest, cmdline=cmdline),
                               Machine(guest, cpus=1, icount=True, cmdline=cmdline))]
    if "x86-sweep" in guest.extra_features and SWEEP in planned[-1].programs:
        planned.append(Boot(Machine(guest, cpus=1, icount=True, cmdline=PTI), [SWEEP]))
    return [boot for boot in planned if boot.programs]
