# SPDX-License-Identifier: GPL-2.0-only
"""The table of guests."""

from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Optional

from .cache import VM, read_table

STABLE = "bookworm"
NEWER = "trixie"
LATEST = "trixie-backports"


@dataclass(frozen=True)
class Arch:
    name: str                   # as in a guest's name
    debian: str
    kbuild: str                 # the kernel's ARCH
    triplet: str
    qemu: str
    machine: tuple[str, ...]
    cpu: str
    console: str
    features: str
    clock: tuple[str, ...] = ()  # QEMU's options for a guest without --icount
    accel: str = "tcg"
    image: str = "vmlinux"      # what to boot of a kernel that is built here

    @property
    def cross_compile(self) -> str:
        return f"{self.triplet}-"


ARM64 = Arch("arm64", "arm64", "arm64", "aarch64-linux-gnu", "qemu-system-aarch64",
             ("-M", "virt,gic-version=3"), "cortex-a57", "ttyAMA0", "arm64 pmu pmu-modes",
             image="arch/arm64/boot/Image")
# With a thread for each CPU, one can go on running code that another has patched. x86 patches
# by way of an int3, so switching a tracepoint can end in an oops at one that is gone.
AMD64 = Arch("amd64", "amd64", "x86", "x86_64-linux-gnu", "qemu-system-x86_64",
             ("-M", "pc"), "max,la57=off", "ttyS0", "x86 compat32 preempt-rcu",
             accel="tcg,thread=single")
# On the host's clock, QEMU's main thread raises POWER's cycle overflow. It rewrites the CPU's
# cached MSR bits with no lock, which can undo an mtmsrd and end in "VSX Unavailable". On a
# counted clock, here of 8 ns an instruction, the CPU's own thread raises it.
PPC64LE = Arch("ppc64le", "ppc64el", "powerpc", "powerpc64le-linux-gnu", "qemu-system-ppc64",
               ("-M", "pseries,x-vof=on"), "power10", "hvc0", "powerpc pmu",
               clock=("-icount", "shift=3,sleep=on"))


@dataclass(frozen=True)
class Stock:
    """A kernel of Debian's, by what follows linux-image- in its meta package."""
    flavour: str
    suite: str = STABLE


@dataclass(frozen=True)
class Custom:
    """A kernel built from Debian's source, by its fragments in kconfig/."""
    fragments: tuple[str, ...]
    suite: str = STABLE


@dataclass(frozen=True)
class Guest:
    name: str
    arch: Arch
    kernel: Stock | Custom
    extra_features: str = ""
    cpu: Optional[str] = None
    cmdline: str = ""
    machine: tuple[str, ...] = ()  # QEMU's options, after those of its architecture
    own_emulator: bool = False     # it needs the QEMU that x86_pmu.py builds

    @property
    def trees(self) -> list[list[str]]:
        """Its rows of guest-trees.txt."""
        return [row for row in read_table(VM / "guest-trees.txt") if fnmatch(self.name, row[2])]

    def features(self, cpus: int, icount: bool) -> list[str]:
        """What a test may count on here: to skip for one of these is to fail."""
        features = {*self.arch.features.split(), *self.extra_features.split(),
                    *(name for name, *_ in self.trees)}
        # Lockdown shuts debugfs, through which the other kernels' checkers report.
        if isinstance(self.kernel, Stock):
            features |= {"lockdown", "loop-module", "bpf"}
        if cpus > 1:
            features |= {"smp", "hotplug"}
        if icount:
            features.add("icount")
        return sorted(features)


PSEUDO_NMI = "irqchip.gicv3_pseudo_nmi=1"
# The emulated x86 CPU needs no page-table isolation, so the kernel leaves it off unless told.
PTI = "pti=on"
DEFAULT = "arm64-6.12"
GUESTS = {guest.name: guest for guest in (
    Guest("arm64-6.12", ARM64, Stock("6.12-arm64")),
    Guest("arm64-6.1", ARM64, Stock("arm64")),
    # Like most such CPUs, it has fewer address bits than the kernel allows for.
    Guest("arm64-pauth", ARM64, Stock("6.12-arm64"), "pauth",
          cpu="max,pauth-impdef=on,lpa2=off"),
    Guest("arm64-debug", ARM64, Custom(("base", "virt", "debug")),
          "nmi debug-kernel", cmdline=PSEUDO_NMI),
    Guest("arm64-kcsan", ARM64, Custom(("base", "virt", "kcsan")), "nmi kcsan",
          cmdline=PSEUDO_NMI),
    # It is a KVM host, whose kernel runs at EL2.
    Guest("arm64-latest", ARM64, Stock("arm64", LATEST), "arm64-kvm",
          cpu="neoverse-n1", machine=("-M", "virtualization=on")),
    Guest("amd64-6.12", AMD64, Stock("6.12-amd64")),
    # The watchdog would take a counter, and raise PMIs of its own.
    Guest("amd64-pmu", AMD64, Stock("6.12-amd64"), "pmu pmu-modes nmi x86-sweep",
          cmdline="nmi_watchdog=0", own_emulator=True),
    Guest("amd64-6.1", AMD64, Stock("amd64")),
    Guest("amd64-rt", AMD64, Stock("6.12-rt-amd64"), "rt"),
    Guest("amd64-latest", AMD64, Stock("amd64", LATEST)),
    Guest("ppc64le-6.12", PPC64LE, Stock("6.12-powerpc64le"), "branches"),
    Guest("ppc64le-6.1", PPC64LE, Stock("powerpc64le"), cmdline="disable_radix"),
    Guest("ppc64le-latest", PPC64LE, Custom(("base", "pseries"), LATEST), "branches"),
)}
FEATURES = {"pti", *(feature for guest in GUESTS.values() for feature in guest.features(2, True))}
