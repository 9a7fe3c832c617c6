# SPDX-License-Identifier: GPL-2.0-only
"""Cross-build the module, the tool and the selftests for a guest."""

import shutil
import sys
from pathlib import Path
from typing import Callable, Iterable, Sequence

from .cache import BUILD, CACHE, JOBS, SOURCE, Failure, call, compiler_cache, digest, locked, note
from .guests import LATEST, Arch, Guest, Stock
from .kernel import kernel_of, linux_source
from .trees import guest_root, newer_toolchain

MODULE_SOURCES = (SOURCE / "Kbuild", SOURCE / "kmod")
# One guest for each architecture's files. Their builds have W=1, and sparse looks at them.
LINTED = ("arm64-6.12", "amd64-pmu", "ppc64le-6.12")


def fingerprint(sources: Iterable[Path]) -> list[tuple[str, int, int]]:
    files = [path for source in sources for path in (source, *sorted(source.rglob("*")))
             if path.is_file() and "__pycache__" not in path.parts]
    return [(str(path), path.stat().st_mtime_ns, path.stat().st_size) for path in files]


def refresh(output: Path, sources: Iterable[Path], setting: object,
            make: Callable[[], None]) -> Path:
    """Call make unless the sources are as they were: Kbuild takes seconds to do nothing.

    The setting names what make cannot see change, and a new one starts afresh.
    """
    with locked(output):
        stamp = output / f".built-{digest(setting)}"
        state = digest(fingerprint(sources))
        if not stamp.exists():
            shutil.rmtree(output, ignore_errors=True)
            output.mkdir()
            stamp.touch()
        if stamp.read_text() != state:
            note(f"building {output.relative_to(SOURCE)}")
            make()
            stamp.write_text(state)
    return output


def kbuild_path(output: Path) -> Path:
    """The link by which Kbuild knows an output folder.

    It is the same for every checkout, so that the compiler's cache serves them all.
    """
    return CACHE / "links" / output.relative_to(BUILD)


def kbuild(guest: Guest, output: Path, *arguments: str,
           sources: Sequence[Path] = MODULE_SOURCES) -> str:
    """Run Kbuild, and return all that it said, with files named from the output folder."""
    newest = isinstance(guest.kernel, Stock) and guest.kernel.suite == LATEST
    toolchain = f"{newer_toolchain(guest.arch)}/usr/bin:" if newest else ""
    link = kbuild_path(output)
    command = ["make", "--no-print-directory", JOBS, "-C", SOURCE, "module",
               f"KDIR={kernel_of(guest).kdir}", f"MODULE_DIR={link}",
               f"MODULE_SOURCES={' '.join(map(str, sources))}", f"ARCH={guest.arch.kbuild}",
               f"CROSS_COMPILE={guest.arch.cross_compile}", "CONFIG_DEBUG_INFO_BTF_MODULES=",
               "GCOV_PROFILE=y",       # only the debug kernel has gcov; the others ignore it
               "KCFLAGS=-g0 -Werror",  # no test needs debug information, and it is slow
               *(["W=1"] if guest.name in LINTED else []), *arguments]
    output.mkdir(parents=True, exist_ok=True)
    with locked(link):
        link.unlink(missing_ok=True)
        link.symlink_to(output)
        try:
            said = call(["sh", "-c", '"$@" 2>&1', "sh", *command], env=compiler_cache(toolchain))
        except Failure as failure:
            raise Failure(str(failure).replace(f"{link}/", "")) from None
    return said.replace(f"{link}/", "")


def module(guest: Guest, name: str = "pmusample",
           sources: Sequence[Path] = MODULE_SOURCES) -> Path:
    """Build a module from a Kbuild and what lies beside it."""
    output = BUILD / guest.name / name

    def make() -> None:
        sys.stderr.write(kbuild(guest, output, "-s", sources=sources))

    return refresh(output, sources, kernel_of(guest), make) / f"{name}.ko"


def cross_make(arch: Arch, folder: Path, *arguments: str) -> str:
    root = guest_root(arch)
    pkg_config = {
        "PKG_CONFIG_SYSROOT_DIR": str(root),
        "PKG_CONFIG_LIBDIR": f"{root}/usr/lib/{arch.triplet}/pkgconfig:{root}/usr/share/pkgconfig",
    }
    return call(["make", "-s", JOBS, "-C", folder, f"CROSS_COMPILE={arch.cross_compile}",
                 f"SYSROOT={root}", "WERROR=1", *arguments],
                env=pkg_config | compiler_cache(), show_warnings=True)


def program(arch: Arch, folder: Path, name: str) -> Path:
    """Build a folder whose Makefile takes O=, and return the output folder."""
    output = BUILD / arch.name / name

    def make() -> None:
        cross_make(arch, folder, f"O={output}")

    return refresh(output, [folder, SOURCE / "kmod/uapi"], guest_root(arch), make)


def for_host(folder: str, output: Path, *arguments: str, wrapper: Sequence[object] = ()) -> None:
    """Build a folder whose Makefile takes O= for this machine."""
    call([*wrapper, "make", "-s", JOBS, "-C", SOURCE / folder, f"O={output}", "WERROR=1",
          *arguments], env=compiler_cache())


def tool(arch: Arch) -> Path:
    return program(arch, SOURCE / "tools/pmusample", "tool") / "pmusample"


def selftests(arch: Arch) -> Path:
    """Build the selftests, and install them as the kernel's own are. Return their folder."""
    output = BUILD / arch.name / "selftests"
    installed = output / "install"
    framework = linux_source() / "tools/testing/selftests"

    def make() -> None:
        arguments = [f"O={output}", f"OUTPUT={output}", f"KSELFTEST={framework}"]
        if "compat32" in arch.features:
            arguments.append("CC32=i686-linux-gnu-gcc")
        cross_make(arch, SOURCE / "selftests", *arguments, "install",
                   f"INSTALL_PATH={installed}/pmusample")
        (installed / "kselftest-list.txt").write_text(cross_make(
            arch, SOURCE / "selftests", *arguments, "emit_tests", "COLLECTION=pmusample"))
        shutil.copy(framework / "run_kselftest.sh", installed)
        shutil.copytree(framework / "kselftest", installed / "kselftest", dirs_exist_ok=True)

    refresh(output, [SOURCE / "selftests", SOURCE / "kmod/uapi", SOURCE / "tools/examples"],
            guest_root(arch), make)
    return installed / "pmusample"
