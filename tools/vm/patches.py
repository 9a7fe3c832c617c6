# SPDX-License-Identifier: GPL-2.0-only
"""The symbols that Debian's kernels export and mainline's do not, by Debian's own patches."""

import re
import tarfile
from collections import Counter
from pathlib import Path

from .cache import Failure, cached, call
from .debian import SOURCE, Archive
from .guests import NEWER, Guest, Stock
from .kernel import kernel_of

EXPORT = re.compile(rb"^([-+])\s*EXPORT_\w*SYMBOL\w*\(\s*(\w+)", re.MULTILINE)


def added_exports(packaging: Path) -> list[str]:
    """A patch that moves an export, or changes its kind, both removes and adds it."""
    balance: Counter[str] = Counter()
    with tarfile.open(packaging) as archive:
        for member in archive:
            if member.name.startswith("debian/patches") and (patch := archive.extractfile(member)):
                for sign, symbol in EXPORT.findall(patch.read()):
                    balance[symbol.decode()] += 1 if sign == b"+" else -1
    return sorted(+balance)


def debian_only_exports(guest: Guest) -> set[str]:
    """The guest must run one of Debian's own kernels."""
    kernel = guest.kernel
    assert isinstance(kernel, Stock)
    # Debian 12's 6.12 is a rebuild of Debian 13's kernel. The patches are those of the
    # suite's last point release, since not every mirror has the sources of security updates.
    suite = NEWER if kernel.flavour.startswith("6.12-") else kernel.suite

    def fill(folder: Path) -> None:
        # The patches take a megabyte or two; the upstream tarball is not needed.
        call(["apt-get", *Archive(suite, SOURCE).options, "--diff-only", "--only-source",
              "source", f"linux/{suite}"], cwd=folder)
        packaging, = folder.glob("*.debian.tar.*")
        (folder / "symbols").write_text("\n".join(added_exports(packaging)))
        packaging.unlink()

    folder = cached(f"exports-{suite}", EXPORT.pattern, fill)
    symbols = set((folder / "symbols").read_text().split())
    # Debian has long added some exports. To find none means that the patches were misread.
    if symbols.isdisjoint((kernel_of(guest).kdir / "Module.symvers").read_text().split()):
        raise Failure(f"found no export of {guest.name}'s kernel in the patches of {suite}")
    return symbols
