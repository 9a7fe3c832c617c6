# SPDX-License-Identifier: GPL-2.0-only
"""Tests that the module builds for kernels other than Debian's."""

import re
import shutil
from functools import partial
from pathlib import Path
from typing import Callable, Sequence

from vm import build
from vm.cache import BUILD, SOURCE, Failure, call, locked
from vm.guests import GUESTS, Guest
from vm.kernel import kernel_of
from vm.patches import debian_only_exports

from .tap import Result

WORK = BUILD / "host/portability"
FEATURES = "kmod/features/features.h"
VERSION_H = "include/generated/uapi/linux/version.h"
# The guests of "make check" that run Debian's kernels. Their modules are built anyway.
STOCK = ("amd64-6.1", "amd64-pmu", "amd64-latest", "arm64-6.1", "arm64-6.12", "ppc64le-6.12")
OLDEST, MIDDLE, NEWEST = (GUESTS[name] for name in STOCK[:3])


def expect(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def features(output: Path) -> dict[str, bool]:
    return {name: value == "1" for name, value
            in re.findall(r"#define PMS_(\w+) (\d)", (output / FEATURES).read_text())}


def true_features(guest: Guest) -> dict[str, bool]:
    return features(build.module(guest).parent)


def one_probe(kdir: Path, output: Path, *settings: str) -> str:
    """Run a single probe and compile nothing else. Return the steps that Kbuild took."""
    return build.kbuild(OLDEST, output, f"KDIR={kdir}", "pms-probes=HRTIMER_SETUP", *settings,
                        sources=(WORK / "Kbuild", SOURCE / "kmod"))


def mirror(real: Path, copy: Path, changed: dict[str, str]) -> None:
    """Make a tree of links to another, but for the files whose new text is given."""
    copy.mkdir(parents=True)
    for entry in real.iterdir():
        below = {path.partition("/")[2]: text for path, text in changed.items()
                 if path.startswith(f"{entry.name}/")}
        if entry.name in changed:
            (copy / entry.name).write_text(changed[entry.name])
        elif below:
            mirror(entry, copy / entry.name, below)
        else:
            (copy / entry.name).symlink_to(entry)


def relabel(guest: Guest, major: int, minor: int) -> Path:
    """A guest's headers, which claim to be those of another version."""
    real = kernel_of(guest).kdir
    common, = real.parent.glob("*-common")
    numbers = {"CODE": major << 16 | minor << 8, "MAJOR": major, "PATCHLEVEL": minor, "SUBLEVEL": 0}
    version_h = (real / VERSION_H).read_text()
    for name, number in numbers.items():
        version_h = re.sub(rf"(?<=LINUX_VERSION_{name} )\d+", str(number), version_h)
    release = f"{major}.{minor}.0"
    copy = WORK / f"{guest.name}-as-{release}"
    mirror(real, copy, {
        VERSION_H: version_h,
        "include/generated/utsrelease.h": f'#define UTS_RELEASE "{release}"\n',
        "include/config/kernel.release": f"{release}\n",
        "Makefile": f"override VERSION = {major}\noverride PATCHLEVEL = {minor}\n"
                    + (f"KBUILD_OUTPUT = {copy}\n" if guest is NEWEST else "")
                    + f"include {common}/Makefile\n",
    })
    return copy


def false_version(guest: Guest, major: int, minor: int) -> None:
    """threads.c compiles only with the true signatures of the tracepoints."""
    kdir = relabel(guest, major, minor)
    output = WORK / guest.name
    build.kbuild(guest, output, f"KDIR={kdir}", "MODULE_GOALS=kmod/names/threads.o",
                 f"CFLAGS_MODULE=-include {WORK}/claim.h -DCLAIMED={major << 16 | minor << 8}")
    expect(features(output) == true_features(guest), f"the probes found {features(output)}")


def no_file_reads_the_version() -> None:
    """So what holds for the probes under a false version holds for the whole module."""
    for guest in OLDEST, NEWEST:
        notes = list(build.module(guest).parent.glob("kmod/**/.*.o.cmd"))
        readers = [note.name for note in notes if "linux/version.h" in note.read_text()]
        expect(notes and not readers, f"on {guest.name}, see {' '.join(readers)}")


def known_answers() -> None:
    """A probe with a mistake in it would say "absent" on every kernel."""
    oldest, middle, newest = map(true_features, (OLDEST, MIDDLE, NEWEST))
    absent = {name for name in newest if name.startswith("HAVE_") and not newest[name]}
    expect(absent == {"HAVE_NONPREEMPTIBLE_TRACEPOINTS", "HAVE_PERF_ALLOW_ATTR"},
           f"the newest kernel lacks {absent}")
    expect(all(oldest[name] for name in absent), f"6.1 lacks one of {absent}")
    expect(middle["HAVE_NONPREEMPTIBLE_TRACEPOINTS"], "6.12 has the slow grace period")
    for name in "EXPORTED_stack_trace_save_tsk", "EXPORTED_perf_allow_kernel":
        expect(middle[name] and newest[name], f"{name} is false")


def probes_run_once_for_a_tree() -> None:
    one, other = relabel(OLDEST, 6, 2), relabel(OLDEST, 6, 3)
    for kdir, wanted in (one, True), (one, False), (other, True):
        steps = one_probe(kdir, WORK / "again")
        expect(("PROBE" in steps) == wanted, f"with {kdir.name}, Kbuild said:\n{steps}")


def a_broken_compiler_stops_the_build() -> None:
    (WORK / "broken.h").write_text("syntax error\n")
    for flags in "--no-such-option", "-include missing.h", f"-include {WORK}/broken.h", \
            "-wrapper false", "-wrapper true":
        try:
            one_probe(kernel_of(OLDEST).kdir, WORK / "broken", f"CFLAGS_MODULE={flags}")
        except Failure as failure:
            expect("cannot probe" in str(failure), str(failure))
        else:
            raise Failure(f"the probes gave an answer with {flags}")


def only_mainline_exports(guest: Guest) -> None:
    needed = call([f"{guest.arch.cross_compile}nm", "--undefined-only", "--just-symbols",
                   build.module(guest)]).split()
    expect("perf_event_create_kernel_counter" in needed, f"nm lists only {needed}")
    patched = debian_only_exports(guest).intersection(needed)
    expect(not patched, f"only Debian's patches export {' '.join(sorted(patched))}")


def judge(tests: Sequence[tuple[str, Callable[[], None]]]) -> list[Result]:
    results = []
    for name, test in tests:
        try:
            test()
            results.append(Result(name, "passed"))
        except Failure as failure:
            results.append(Result(name, "failed", str(failure)))
    return results


def probes() -> list[Result]:
    with locked(WORK):
        shutil.rmtree(WORK, ignore_errors=True)
        WORK.mkdir()
        (WORK / "Kbuild").write_text(
            f"include $(src)/kmod/features/features.mk\nalways-y := {FEATURES}\n")
        # With this header, a file compiles only if the false version is the one that it sees.
        (WORK / "claim.h").write_text(
            '#include <linux/version.h>\n_Static_assert(LINUX_VERSION_CODE == CLAIMED, "");\n')
        return judge([
            ("the oldest headers, labelled 9.0", partial(false_version, OLDEST, 9, 0)),
            ("the newest headers, labelled 5.14", partial(false_version, NEWEST, 5, 14)),
            *((test.__name__.replace("_", " "), test) for test in (
                no_file_reads_the_version, known_answers, probes_run_once_for_a_tree,
                a_broken_compiler_stops_the_build)),
        ])


def exports() -> list[Result]:
    return judge([(f"{name} needs only mainline's exports",
                   partial(only_mainline_exports, GUESTS[name])) for name in STOCK])
