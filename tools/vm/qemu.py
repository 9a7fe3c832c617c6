# SPDX-License-Identifier: GPL-2.0-only
"""Start QEMU, and carry a guest's standard streams to and from the host."""

import contextlib
import os
import socket
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from .guests import PTI, Guest
from .kernel import kernel_of
from .trees import emulator

# Seconds for a guest that has timed out to log what its tasks are doing.
LAST_WORDS = 5


@dataclass(frozen=True)
class Share:
    host: Path
    guest: Path
    writable: bool = False


@dataclass(frozen=True)
class Machine:
    guest: Guest
    cpus: int = 2
    icount: bool = False
    memory: str = "1G"
    cmdline: str = ""
    plugin: Optional[str] = None            # as QEMU's -plugin takes it

    @property
    def features(self) -> list[str]:
        return self.guest.features(self.cpus, self.icount) + ["pti"] * (PTI in self.cmdline)


def escape(path: Path) -> str:
    return str(path).replace(",", ",,")


def command_line(machine: Machine, initramfs: Path, console: Path,
                 shares: list[Share]) -> list[str]:
    guest, arch = machine.guest, machine.guest.arch
    cmdline = (f"console={arch.console} loglevel=5 panic=-1 oops=panic cryptomgr.notests "
               f"no_timer_check {guest.cmdline} {machine.cmdline}")
    command = [*emulator(guest), *arch.machine, *guest.machine, "-cpu", guest.cpu or arch.cpu,
               "-accel", arch.accel, "-smp", str(machine.cpus), "-m", machine.memory,
               "-nodefaults", "-display", "none", "-no-reboot",
               "-kernel", str(kernel_of(guest).image), "-initrd", str(initramfs),
               "-append", cmdline, "-chardev", f"file,id=console,path={escape(console)}",
               "-serial", "chardev:console", "-device", "virtio-serial-pci,max_ports=6"]
    command += ("-icount", "shift=0,sleep=off") if machine.icount else arch.clock
    if machine.plugin:
        command += ["-plugin", machine.plugin]
    for number, share in enumerate(shares):
        command += ["-fsdev", f"local,id=share{number},path={escape(share.host)},"
                    "security_model=none,multidevs=remap,"
                    f"readonly={'off' if share.writable else 'on'}",
                    "-device", f"virtio-9p-pci,fsdev=share{number},mount_tag=share{number}"]
    return command


def copy(source: int, target: int) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(source, 1 << 16):
            while data:
                data = data[os.write(target, data):]


def send_input(source: Optional[int], port: socket.socket) -> None:
    if source is not None:
        copy(source, port.fileno())
    with contextlib.suppress(OSError):
        port.shutdown(socket.SHUT_WR)


def receive_output(port: socket.socket, target: int) -> None:
    copy(port.fileno(), target)
    # If the target was a pipe that closed, the guest must still be able to finish.
    with contextlib.suppress(OSError):
        while port.recv(1 << 16):
            pass


def run(command: list[str], stdin: Optional[int], stdout: int, stderr: int, terminal: bool,
        timeout: Optional[float], log: Path) -> bool:
    """Run QEMU to its end, with its own messages in log. Return False if it timed out."""
    pairs = {name: socket.socketpair() for name in ("stdin", "stdout", "stderr", "alarm")}
    for name, (_, far) in pairs.items():
        command = [*command, "-chardev", f"socket,id={name},fd={far.fileno()}",
                   "-device", f"virtserialport,chardev={name},name={name}"]
    if terminal:
        command += ["-chardev", "stdio,id=tty,signal=off", "-device", "virtconsole,chardev=tty"]
    with open(log, "w") as messages:
        qemu = subprocess.Popen(["setpriv", "--pdeathsig", "TERM", *command], stderr=messages,
                                stdin=None if terminal else subprocess.DEVNULL,
                                stdout=None if terminal else messages,
                                pass_fds=[far.fileno() for _, far in pairs.values()])
    for _, far in pairs.values():
        far.close()

    threading.Thread(target=send_input, args=(stdin, pairs["stdin"][0]), daemon=True).start()
    receivers = [threading.Thread(target=receive_output, args=(pairs[name][0], target))
                 for name, target in (("stdout", stdout), ("stderr", stderr))]
    for receiver in receivers:
        receiver.start()
    try:
        qemu.wait(timeout)
        return True
    except subprocess.TimeoutExpired:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            pairs["alarm"][0].send(b"\n")
            qemu.wait(LAST_WORDS)
        return False
    finally:
        qemu.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            qemu.wait(LAST_WORDS)
        qemu.kill()
        qemu.wait()
        for receiver in receivers:
            receiver.join()
