# SPDX-License-Identifier: GPL-2.0-only
"""Trees of Debian packages: a guest's root, and programs too new for the host."""

import os
import shutil
from pathlib import Path

from .cache import CACHE, VM, cached, call, destination, read_table
from .debian import Archive, host_arch
from .guests import NEWER, STABLE, Arch, Guest
from .x86_pmu import emulator_with_pmu

CONDA_FORGE = "conda-forge"
# What the packages' own scripts would have linked.
ALTERNATIVES = {"awk": "mawk", "which": "which.debianutils", "pager": "more"}


def unpack_root(suite: str, arch: Arch, packages: list[str], root: Path) -> None:
    Archive(suite, arch.debian).unpack_system(packages, root)
    for name in ("passwd", "group"):
        for master in root.glob(f"usr/share/base-passwd/{name}.master"):
            shutil.copy(master, root / "etc" / name)
    # An emulator takes seconds to compile what a Python program imports.
    if suite == STABLE:
        call(["/usr/bin/python3", "-m", "compileall", "-q", "-j0", "-s", root, "-p", "/",
              "--invalidation-mode=unchecked-hash", *root.glob("usr/lib/python3*")])


def guest_root(arch: Arch) -> Path:
    packages = sorted(name for name, *only in read_table(VM / "guest-packages.txt")
                      if not only or arch.name in only)

    def fill(root: Path) -> None:
        unpack_root(STABLE, arch, packages, root)
        for name, target in ALTERNATIVES.items():
            (root / "usr/bin" / name).symlink_to(target)
        for folder in ("usr/lib/modules", "usr/local/bin"):
            (root / folder).mkdir(parents=True, exist_ok=True)

    return cached(f"root-{arch.name}", (packages, ALTERNATIVES), fill)


def program_tree(name: str, source: str, arch: Arch, packages: list[str]) -> Path:
    def fill(tree: Path) -> None:
        if source == CONDA_FORGE:
            tree.rmdir()
            call(["micromamba", "create", "-qy", "--always-copy", "-r", CACHE / "conda", "-p", tree,
                  "--override-channels", "-c", source, *packages])
        else:
            unpack_root(source, arch, packages, tree)
            for folder in ("dev", "proc", "tmp"):
                (tree / folder).mkdir(exist_ok=True)

    return cached(f"tree-{name}-{arch.name}", (source, packages), fill)


def program_trees(guest: Guest) -> dict[str, Path]:
    """The guest's trees in guest-trees.txt, by name."""
    wanted: dict[tuple[str, str], list[str]] = {}
    for name, source, _, *packages in guest.trees:
        wanted.setdefault((name, source), []).extend(packages)
    return {name: program_tree(name, source, guest.arch, packages)
            for (name, source), packages in wanted.items()}


def relink(folder: Path, tree: Path, home: Path) -> None:
    """Make the programs in folder run on the C library of a tree that will be at home."""
    loader = home / next(tree.glob("usr/lib/*-linux-gnu/ld-linux*.so.*")).relative_to(tree)
    for path in folder.rglob("*"):
        if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
            continue
        with open(path, "rb") as file:
            if ".so" in path.name or file.read(4) != b"\x7fELF":
                continue
        call(["patchelf", "--set-interpreter", loader, path])
        call(["patchelf", "--force-rpath", "--set-rpath", loader.parent, path])


def newer_tree(packages: list[str]) -> Path:
    """Programs of a later Debian that run in place: a chroot would need privilege."""
    def fill(tree: Path) -> None:
        Archive(NEWER, host_arch()).unpack_system(packages, tree)
        for folder in ("usr/bin", "usr/libexec"):
            relink(tree / folder, tree, destination(tree))

    return cached(f"{NEWER}-{packages[0]}", (packages, CACHE), fill)


def emulator(guest: Guest) -> list[str]:
    """The command that starts QEMU. Debian 12's will not do: its POWER PMU never interrupts."""
    tree = newer_tree(["qemu-system-arm", "qemu-system-ppc", "qemu-system-x86"])
    program = emulator_with_pmu() if guest.own_emulator else tree / "usr/bin" / guest.arch.qemu
    return [str(program),
            "-L", str(tree / "usr/share/qemu"), "-L", str(tree / "usr/share/seabios")]


def newer_toolchain(arch: Arch) -> Path:
    """The compiler that built the newest kernel, and the libraries that its Kbuild needs."""
    gcc = "gcc" if arch.debian == host_arch() else f"gcc-{arch.triplet}"
    return newer_tree([gcc, "libdw1t64", "libelf1t64", "libssl3t64", "libxxhash0", "pahole"])
