# SPDX-License-Identifier: GPL-2.0-only
"""Fetch and unpack Debian packages of any suite and architecture.

apt runs on a state of its own, so this needs no privilege and leaves the
host's packages alone.
"""

import functools
import os
import re
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Sequence

from .cache import CACHE, Failure, call, locked

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
SOURCE = "source"
INDEX_LIFETIME = 3600
UNWANTED = ["./usr/share/doc", "./usr/share/man", "./usr/share/info", "./usr/share/locale"]


@functools.cache
def host_arch() -> str:
    return call(["dpkg", "--print-architecture"]).strip()


def mirror(label: str) -> str:
    found = call(["apt-get", "indextargets", "--format", "$(REPO_URI)", f"Label: {label}"])
    if not found:
        raise Failure(f"apt knows no {label} archive (add it, then run apt-get update)")
    return found.split()[0]


def sources(suite: str, kind: str) -> list[str]:
    """The lines of a sources.list for a suite, on the host's own mirrors."""
    release = suite.removesuffix("-backports")
    entries = {release: "Debian", suite: "Debian", f"{release}-security": "Debian-Security"}
    return [f"{kind} [signed-by={KEYRING}] {mirror(label)} {name} main"
            for name, label in entries.items()]


class Archive:
    """A suite's packages for one architecture, or for SOURCE its source packages."""

    def __init__(self, suite: str, arch: str) -> None:
        self.suite = suite
        self.kind = "deb-src" if arch == SOURCE else "deb"
        self.state = CACHE / "apt" / f"{suite}-{arch}"
        arch = host_arch() if arch == SOURCE else arch
        options = {
            "APT::Architecture": arch,
            "APT::Architectures": arch,
            "APT::Install-Recommends": "false",
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            "Acquire::Retries": "3",
            "Dir::Cache": self.state,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Dir::State": self.state,
            "Dir::State::status": self.state / "status",
            "Dir::Etc::SourceList": self.state / "sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::Etc::Preferences": "-",
            "Dir::Etc::PreferencesParts": self.state / "preferences.d",
        }
        if suite.endswith("-backports"):
            options["APT::Default-Release"] = suite
        self.options = [f"-o{name}={value}" for name, value in options.items()]
        # The host's hooks are about the host's own lists and downloads.
        self.options += ["-c", str(self.state / "apt.conf")]
        self._update()

    def _update(self) -> None:
        stamp = self.state / "updated"
        with locked(self.state):
            if stamp.exists() and time.time() - stamp.stat().st_mtime < INDEX_LIFETIME:
                return
            for folder in ("lists/partial", "archives/partial", "preferences.d"):
                (self.state / folder).mkdir(parents=True, exist_ok=True)
            (self.state / "status").touch()
            (self.state / "sources.list").write_text(
                "\n".join(sources(self.suite, self.kind)) + "\n")
            (self.state / "apt.conf").write_text(
                "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n")
            call(["apt-get", *self.options, "--error-on=any", "update"])
            stamp.touch()

    def depends(self, package: str, pattern: str) -> list[str]:
        """The direct dependencies of a package whose names start with a pattern."""
        text = call(["apt-cache", *self.options, "depends", package])
        return re.findall(rf"Depends: ((?:{pattern})\S*)", text)

    def closure(self, packages: Sequence[str]) -> list[str]:
        """The packages, and all that they depend on."""
        text = call(["apt-get", *self.options, "--simulate", "install", *packages])
        return re.findall(r"^Inst (\S+)", text, re.MULTILINE)

    def fetch_source(self, package: str, folder: Path) -> None:
        """Download the files of a source package, which stay packed."""
        folder.mkdir(parents=True, exist_ok=True)
        call(["apt-get", *self.options, "--download-only", "--only-source", "source", package],
             cwd=folder)

    def unpack(self, packages: Sequence[str], tree: Path, exclude: Sequence[str] = ()) -> None:
        """Unpack packages into a tree, running none of their scripts."""
        downloads = tree / ".debs"
        downloads.mkdir(parents=True)
        call(["apt-get", *self.options, "download", *packages], cwd=downloads)
        tar = shlex.join(["tar", "-x", "-C", str(tree), "--keep-directory-symlink",
                          "--no-same-owner",
                          *(f"--exclude={path}" for path in (*UNWANTED, *exclude))])

        def extract(deb: Path) -> None:
            call(["bash", "-o", "pipefail", "-c", f'dpkg-deb --fsys-tarfile "$0" | {tar}', deb])
            deb.unlink()

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(extract, list(downloads.iterdir())))
        downloads.rmdir()

    def unpack_system(self, packages: Sequence[str], tree: Path) -> None:
        """Unpack packages and their dependencies as a tree that works from any place."""
        merge_usr(tree)
        self.unpack(self.closure(["usr-is-merged", *packages]), tree)
        for link in tree.rglob("*"):
            if link.is_symlink() and link.readlink().is_absolute():
                target = tree / link.readlink().relative_to("/")
                link.unlink()
                link.symlink_to(os.path.relpath(target, link.parent))


def merge_usr(tree: Path) -> None:
    for name in ("bin", "sbin", "lib", "lib64"):
        (tree / "usr" / name).mkdir(parents=True)
        (tree / name).symlink_to(f"usr/{name}")
