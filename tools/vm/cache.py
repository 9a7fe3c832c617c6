# SPDX-License-Identifier: GPL-2.0-only
"""Where things are kept: a cache that checkouts share, and this one's build/."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Callable, Iterator, Mapping, Optional, Sequence

VM = Path(__file__).resolve().parent
SOURCE = VM.parents[1]
BUILD = SOURCE / "build"
CACHE = Path(
    os.environ.get("PMUSAMPLE_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pmusample"
).resolve()
JOBS = f"-j{len(os.sched_getaffinity(0))}"


class Failure(Exception):
    """An error whose text is all that the user needs."""


def note(text: str) -> None:
    print(f"vm: {text}", file=sys.stderr, flush=True)


def child_environment() -> dict[str, str]:
    """Ours, less what a calling make or the launcher meant for us alone."""
    private = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "PYTHONPATH")
    environment = {name: value for name, value in os.environ.items() if name not in private}
    # Debian's python3 is the one that has the packages that setup installs.
    environment["PATH"] = f"/usr/bin:{environment['PATH']}:/usr/sbin"
    return environment


def compiler_cache(first: str = "") -> dict[str, str]:
    """The environment in which checkouts share compiled objects. first goes early in PATH."""
    return {"PATH": f"/usr/lib/ccache:{first}{child_environment()['PATH']}",
            "CCACHE_DIR": str(CACHE / "ccache"), "CCACHE_MAXSIZE": "1G",
            "CCACHE_BASEDIR": str(SOURCE), "CCACHE_NOHASHDIR": "1",
            # A fresh clone's files are all new, and a fresh machine's compiler is.
            "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime",
            "CCACHE_COMPILERCHECK": "content"}


def call(
    command: Sequence[object],
    cwd: Optional[Path] = None,
    env: Optional[Mapping[str, str]] = None,
    show_warnings: bool = False,
) -> str:
    """Return a command's standard output. Its errors are shown if it fails."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, cwd=cwd, env={**child_environment(), **(env or {})},
                              stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, errors="replace")
    except FileNotFoundError:
        raise Failure(f"{words[0]} is not installed (try make setup)") from None
    if done.returncode:
        name = textwrap.shorten(" ".join(words), 200)
        raise Failure(f"{name} failed:\n{done.stdout[-20000:]}{done.stderr}")
    if show_warnings:
        sys.stderr.write(done.stderr)
    return done.stdout


def read_table(path: Path) -> list[list[str]]:
    """The words of each line of a file, less comments and blank lines."""
    rows = (line.partition("#")[0].split() for line in path.read_text().splitlines())
    return [row for row in rows if row]


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes and threads away from path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_name(f".{path.name}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def destination(staging: Path) -> Path:
    """Where the folder that cached() has given to fill will end up."""
    return staging.with_suffix("")


def cached(name: str, recipe: object, fill: Callable[[Path], None]) -> Path:
    """Return the cache's folder for a recipe, calling fill to make it if need be.

    A folder appears whole, by a rename, and never changes afterwards. A new
    recipe gets a new folder, so a guest that runs from the old one is safe.
    """
    final = CACHE / f"{name}-{digest(recipe)}"
    if final.exists():
        return final
    with locked(final):
        if not final.exists():
            note(f"preparing {name}, once, in {CACHE}")
            staging = final.with_name(f"{final.name}.part")
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            fill(staging)
            staging.rename(final)
    return final
