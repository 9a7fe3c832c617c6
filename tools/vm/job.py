# SPDX-License-Identifier: GPL-2.0-only
"""One boot of a guest to run one command, and the verdict on it."""

import os
import re
import shlex
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from . import build, qemu
from .cache import BUILD, SOURCE, VM, Failure, cached, call
from .guests import Guest
from .kernel import kernel_of
from .qemu import Machine, Share
from .trees import guest_root, program_trees

# The start of every kind of report that a kernel makes of its own faults.
# QEMU's POWER machine starts with a blank NVRAM, and the kernel has races of its own.
KERNEL_WARNING = re.compile(
    r"WARNING:(?! nvram)|BUG:(?! KCSAN)|KCSAN:.*pmusample|BUG at|Oops|Kernel panic|UBSAN:|"
    r"Call [Tt]race:|detected stall|blocked for more than|unreferenced object|ODEBUG:|"
    r"Out of memory|leak detector disabled")
# The allocators print a call trace when they fail, which the test "faults" makes them do.
INJECTED_FAULT = re.compile(r"faults: (vmalloc error|page allocation failure).*\n(.*\n){0,4}?"
                            r".*Call trace:")
GUEST_MODULE = "/root/pmusample.ko"
GUESTS_OWN = [Path(name) for name in
              "/usr /bin /sbin /lib /lib64 /etc /dev /proc /sys /run/vm".split()]


@dataclass
class Job:
    machine: Machine
    command: list[str]
    directory: Optional[Path] = None
    load: bool = True
    selftests: bool = False
    programs: bool = False                  # the trees of guest-trees.txt; selftests have them too
    timeout: Optional[float] = None
    terminal: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    root: Optional[Path] = None             # another tree's /usr and /etc, and no pmusample


def initramfs(guest: Guest) -> Path:
    kernel, root = kernel_of(guest), guest_root(guest.arch)
    init = VM / "guest/init"

    def fill(home: Path) -> None:
        tree = home / "tree"
        shutil.copytree(kernel.modules, tree / "lib/modules")
        shutil.copy(root / "bin/busybox", tree)
        shutil.copy(init, tree)
        call(["sh", "-c", "find . | cpio -o -H newc -R 0:0 >../initramfs"], cwd=tree)
        shutil.rmtree(tree)

    recipe = (kernel.home.name, root.name, init.read_text())
    return cached(f"initramfs-{guest.name}", recipe, fill) / "initramfs"


def place(path: Path, otherwise: str) -> Path:
    """Where the guest sees a host's folder: at the same path, unless it needs that itself."""
    taken = any(path.is_relative_to(own) or own.is_relative_to(path) for own in GUESTS_OWN)
    return Path(otherwise) if taken or path == Path("/tmp") else path


def in_guest(path: Path) -> Path:
    """Where the guest sees a file of the checkout."""
    return place(SOURCE, "/src") / path.relative_to(SOURCE)


def stage(job: Job, folder: Path) -> list[Share]:
    """Fill the folder that tells guest/main what to do, and return all that is shared."""
    machine, guest = job.machine, job.machine.guest
    source = in_guest(SOURCE)
    shares = [Share(job.root or guest_root(guest.arch), Path("/run/vm/root")),
              Share(folder, Path("/run/vm/job"), writable=True)]
    environment = {
        "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
        "HOME": "/root",
        "LANG": "C.UTF-8",
        "TERM": "xterm" if job.terminal else "dumb",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PMUSAMPLE_GUEST": guest.name,
        "PMUSAMPLE_FEATURES": " ".join(machine.features),
    }
    if not job.root:
        shutil.copy(build.module(guest), folder)
        shutil.copy(build.tool(guest.arch), folder)
        shares.append(Share(SOURCE, source))
        environment |= {"PMUSAMPLE_KO": GUEST_MODULE, "PMUSAMPLE_SRC": str(source)}
    if job.selftests:
        environment["PMUSAMPLE_SELFTESTS"] = str(in_guest(build.selftests(guest.arch)))
    if job.selftests or job.programs:
        shares += [Share(tree, Path("/opt", name)) for name, tree in program_trees(guest).items()]
    workdir = Path("/root")
    if job.directory:
        workdir = place(job.directory, "/mnt")
        shares.append(Share(job.directory, workdir, writable=True))

    size = shutil.get_terminal_size()
    settings = {"workdir": workdir, "load": job.load and not job.root, "terminal": job.terminal,
                "icount": machine.icount, "own_root": bool(job.root),
                "rows": size.lines, "columns": size.columns}
    assignments = [f"{name}={value}" for name, value in (environment | job.environment).items()]
    lines = [f"{name}={shlex.quote(str(value))}" for name, value in settings.items()]
    lines += [shlex.join(["share", f"share{number}", "rw" if share.writable else "ro",
                          str(share.guest)]) for number, share in list(enumerate(shares))[2:]]
    lines.append(shlex.join(["set", "--", *assignments, *job.command]))
    (folder / "job").write_text("\n".join(lines) + "\n", errors="surrogateescape")
    shutil.copy(VM / "guest/main", folder)
    return shares


def coverage_folder(guest: Guest) -> Path:
    """Where each run on a kernel with gcov leaves the module's counts."""
    folder = BUILD / guest.name / "gcov"
    folder.mkdir(exist_ok=True)
    return folder


def excerpt(lines: list[str], limit: int = 150) -> str:
    return "".join(f"\n  {line}" for line in lines[:limit])


def verdict(folder: Path, log: Path, timed_out_after: Optional[float]) -> int:
    console = INJECTED_FAULT.sub("an injected fault:", log.read_text(errors="replace")).splitlines()
    where = f"the console is in {os.path.relpath(log)}"
    if timed_out_after:
        raise Failure(f"the guest had not finished after {timed_out_after:g} s; {where}"
                      + excerpt(console[-150:]))
    for number, line in enumerate(console):
        if KERNEL_WARNING.search(line):
            raise Failure(f"the kernel logged a warning; {where}" + excerpt(console[number:]))
    # The guest writes its status last, after the module has gone and left nothing.
    if not (folder / "status").exists():
        messages = (folder / "qemu.log").read_text().splitlines()
        raise Failure(f"the guest did not reach its end; {where}"
                      + excerpt(console[-30:] + messages))
    return int((folder / "status").read_text())


def run(job: Job, stdin: Optional[int] = None, stdout: int = 1, stderr: int = 2) -> int:
    """Return the command's exit status. Raise Failure if the kernel warned or hung."""
    guest = job.machine.guest
    home = BUILD / guest.name
    home.mkdir(parents=True, exist_ok=True)
    log = home / ("console-icount.log" if job.machine.icount else "console.log")
    with tempfile.TemporaryDirectory(prefix="pmusample-vm-") as name:
        folder = Path(name)
        console = folder / "console"
        console.touch()
        command = qemu.command_line(job.machine, initramfs(guest), console, stage(job, folder))
        try:
            finished = qemu.run(command, stdin, stdout, stderr, job.terminal, job.timeout,
                                folder / "qemu.log")
        finally:
            shutil.copy(console, log)
        if (folder / "gcov.tar").exists():
            call(["tar", "-xmf", folder / "gcov.tar", "--no-same-owner",
                  "-C", tempfile.mkdtemp(dir=coverage_folder(guest))])
        return verdict(folder, log, None if finished else job.timeout)
