# SPDX-License-Identifier: GPL-2.0-only
"""Build an x86 emulator that has a PMU, from Debian's QEMU source and x86-pmu/."""

import re
import shutil
from pathlib import Path

from .cache import JOBS, VM, Failure, cached, call
from .debian import SOURCE, Archive, host_arch
from .guests import NEWER

# Our files, and the folders of QEMU's that they go to.
OURS = {"pmu.h": "target/i386", "pmu.c": "target/i386/tcg/system",
        "sweep.c": "target/i386/tcg/system"}
# Each is a file of QEMU's, a pattern that matches once in it, and the replacement.
HOOKS = [
    ("target/i386/tcg/system/meson.build", r"'tcg-cpu.c',", r"\g<0> 'pmu.c', 'sweep.c',"),
    ("target/i386/cpu.h", r'#include "cpu-qom.h"', r'\g<0>\n#include "pmu.h"'),
    ("target/i386/cpu.h", r"end_reset_fields;", r"\g<0> X86Pmu pmu;"),
    ("target/i386/cpu.h", r"HF_CPL_MASK\) \| cpl;", r"\g<0> x86_pmu_set_privilege(env, cpl);"),
    ("target/i386/cpu.c", r"memset.*end_reset_fields.*", r"\g<0> x86_pmu_reset(env);"),
    ("target/i386/tcg/system/misc_helper.c", r"XXX: exception\? \*/(?=\s+break;)",
     r"\g<0> x86_pmu_write_msr(env, env->regs[R_ECX], val);"),
    ("target/i386/tcg/system/misc_helper.c", r"XXX: exception\? \*/\s+val = 0;(?=\s+break;\s+})",
     r"\g<0> x86_pmu_read_msr(env, env->regs[R_ECX], &val);"),
    # RDPMC used to raise an exception always, and was declared never to return.
    ("target/i386/tcg/misc_helper.c", r"G_NORETURN (void helper_rdpmc.*\n{)",
     r"\1 if (x86_pmu_sweep_control(env)) return;"),
    ("target/i386/tcg/misc_helper.c", r"SVM_EXIT_RDPMC.*",
     r"\g<0> if (x86_pmu_rdpmc(env)) return;"),
    ("target/i386/helper.h", r"\(rdpmc, \w+, noreturn", "(rdpmc, 0, void"),
    ("target/i386/tcg/emit.c.inc", r"(gen_helper_rdpmc.*)\n.*DISAS_NORETURN;", r"\1"),
    # Under -icount, an instruction that reads the clock must end its block of code.
    ("target/i386/tcg/emit.c.inc", r"gen_helper_rdmsr", r"translator_io_start(&s->base); \g<0>"),
    ("target/i386/tcg/seg_helper.c", r"do_interrupt64\(env, .*",
     r"\g<0> x86_pmu_sweep_jumped(env, is_hw);"),
    ("target/i386/tcg/seg_helper.c", r"helper_ret_protected\(env, shift, 1,(?s:.*?)HF2_NMI_MASK;",
     r"\g<0> x86_pmu_sweep_jumped(env, false);"),
    ("include/hw/i386/apic.h", r"void apic_deliver_nmi",
     r"void apic_deliver_pmi(DeviceState *dev);\n\g<0>"),
    ("hw/intc/apic.c", r"void apic_deliver_pic_intr",
     r"void apic_deliver_pmi(DeviceState *dev)\n"
     r"{ apic_local_deliver(APIC(dev), APIC_LVT_PERFORM); }\n\g<0>"),
    # Debian's source has no firmware. That of the packaged emulator serves.
    ("meson.build", r"subdir\('pc-bios'\)", ""),
    ("meson.build", r"subdir\('tests'\)", ""),
]
DEVICES = ["I440FX", "VIRTIO_PCI", "VIRTIO_SERIAL", "VIRTIO_9P", "HPET"]
OPTIONS = ["--target-list=x86_64-softmmu", "--without-default-features",
           "--without-default-devices", "--with-devices-x86_64=guest", "--enable-tcg",
           "--enable-virtfs", "--enable-attr", "--enable-plugins", "--disable-download",
           "--disable-install-blobs", "--disable-fdt", "--disable-debug-info", "--disable-werror",
           "--disable-qom-cast-debug", "-Doptimization=1"]
PROGRAM = "qemu-system-x86_64"


def add_pmu(source: Path) -> None:
    for name, place in OURS.items():
        shutil.copy(VM / "x86-pmu" / name, source / place)
    for name, pattern, replacement in HOOKS:
        text, matches = re.subn(pattern, replacement, (source / name).read_text())
        if matches != 1:
            raise Failure(f"QEMU's {name} has changed: {pattern} matches {matches} times in it")
        (source / name).write_text(text)
    (source / "configs/devices/x86_64-softmmu/guest.mak").write_text(
        "".join(f"CONFIG_{device}=y\n" for device in DEVICES))


def emulator_with_pmu() -> Path:
    def fill(home: Path) -> None:
        work = home / "work"
        Archive(NEWER, SOURCE).fetch_source("qemu", work)
        call(["dpkg-source", "--no-check", "-x", *work.glob("*.dsc"), work / "qemu"])
        add_pmu(work / "qemu")
        # Debian 12's meson is too old. The next one's is plain Python, and runs in place.
        Archive(NEWER, host_arch()).unpack(["meson"], work / "meson")
        meson = {"PYTHONPATH": str(work / "meson/usr/lib/python3/dist-packages")}
        call(["./configure", "--python=/usr/bin/python3", *OPTIONS], work / "qemu", meson)
        call(["ninja", JOBS, "-C", work / "qemu/build", PROGRAM], env=meson)
        shutil.copy(work / "qemu/build" / PROGRAM, home)
        shutil.rmtree(work)

    ours = [(VM / "x86-pmu" / name).read_text() for name in OURS]
    return cached("qemu-x86-pmu", (ours, HOOKS, DEVICES, OPTIONS), fill) / PROGRAM
