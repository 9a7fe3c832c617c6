#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""doctor tells each obstacle from the others, and the tool loads the module on demand.

The tests unload the module, and install copies in a /lib/modules of their own.
"""

import os
import shutil

from clitest import (Skip, contains, defer, equal, has, main, needs, pmusample, run, set_for_test,
                     test, write)
from sessions import MAX_RATE, configure, refused, steady_rate

RELEASE = os.uname().release
MODULE = os.environ.get("PMUSAMPLE_KO")
NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


def findings(*prefix, status=0):
    """What doctor finds wrong, by topic."""
    lines = run(*prefix, "pmusample", "doctor", status=status).stdout.split("\n\n")[0].splitlines()
    return {line[9:21].strip(): line for line in lines if not line.startswith("ok ")}


def only(topic, *words, prefix=(), status=0):
    found = findings(*prefix, status=status)
    if topic != "PMU" and not has("pmu"):
        found.pop("PMU", None)
    equal(list(found), [topic])
    contains(found[topic], *words)


def cover(folder):
    run("mount", "-t", "tmpfs", "cover", folder)
    defer(run, "umount", folder)


def unload():
    if not MODULE:
        raise Skip("needs guest")
    run("rmmod", "pmusample")
    defer(lambda: os.path.exists("/sys/module/pmusample") or run("insmod", MODULE))
    cover("/lib/modules")
    os.mkdir(f"/lib/modules/{RELEASE}")


def install(release=RELEASE, edit=lambda image: image):
    os.makedirs(f"/lib/modules/{release}/updates", exist_ok=True)
    with open(MODULE, "rb") as built:
        with open(f"/lib/modules/{release}/updates/pmusample.ko", "wb") as copy:
            copy.write(edit(built.read()))
    run("depmod")


@test
def a_sound_machine_and_one_with_no_pmu():
    steady_rate()
    if has("pmu"):
        equal(findings(), {})
    else:
        only("PMU", "no PMU", "cpu-clock")


@test
def a_lowered_sample_rate():
    steady_rate()
    write(MAX_RATE, 2000)
    only("sample rate", "2000 Hz", "kernel.perf_event_max_sample_rate")


@test
def hidden_kernel_symbols():
    steady_rate()
    set_for_test("/proc/sys/kernel/kptr_restrict", 2)
    only("symbols", "hidden", "kptr_restrict")


@test
def kprobes_switched_off():
    steady_rate()
    set_for_test("/sys/kernel/debug/kprobes/enabled", 0)
    only("new maps", "kprobes/enabled")


@test
def counters_in_use():
    needs("pmu")
    steady_rate()
    configure("mark")
    for count in range(16, 0, -1):
        if not pmusample("start", "--counters", "cycles," * count, status=None).returncode:
            break
    only("PMU", "in use")


@test
def missing_privilege():
    contains(findings(*NOBODY, status=1)["privilege"], "CAP_PERFMON", "root")
    contains(findings("unshare", "-r", status=1)["privilege"], "user namespace")
    for verb in "status", "record":
        contains(run(*NOBODY, "pmusample", verb, status=1).stderr, "CAP_PERFMON")
    capable = (*NOBODY, "--inh-caps=+perfmon", "--ambient-caps=+perfmon")
    found = findings(*capable, status=1)
    assert "privilege" not in found, found
    contains(found["device"], "/dev/pmusample", "udev")


@test
def a_module_that_is_missing_foreign_badly_signed_or_installed():
    steady_rate()
    unload()
    only("module", "not installed", RELEASE, status=1)
    refused(125, "record true", "not installed")
    contains(run(*NOBODY, "pmusample", "status", status=1).stderr, "not loaded", "root")

    install("5.10.0-other")
    only("module", "another kernel, 5.10.0-other", status=1)
    # Where symbols have versions, the kernel compares those and the rest of this line.
    install(edit=lambda image: image.replace(b" SMP ", b" XYZ "))
    only("module", "another kernel", "refuses", status=1)

    # A PKCS#7 signature of 16 bytes that cannot be parsed.
    trailer = bytes(16) + bytes([0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 16])
    install(edit=lambda image: image + trailer + b"~Module signature appended~\n")
    only("module", "signature", "mokutil", status=1)

    install()
    pmusample("record", "-e", "timer", "true")
    assert os.path.exists("/sys/module/pmusample")


def signing_key(files):
    """What doctor says of the key on a machine whose /etc and /var/lib hold only these files."""
    shutil.rmtree("machine", ignore_errors=True)
    for folder in "etc", "var/lib":
        os.makedirs(f"machine/{folder}")
    for path, contents in files.items():
        os.makedirs(os.path.dirname(f"machine{path}"), exist_ok=True)
        write(f"machine{path}", contents)
    said = run("unshare", "-m", "sh", "-ec", """mount -n --bind machine/etc /etc
        mount -n --bind machine/var /var; exec pmusample doctor""").stdout
    line, = (line for line in said.splitlines() if line[9:21].strip() == "signing key")
    return line


@test
def the_signing_key_of_each_distribution():
    dkms, shim = "/var/lib/dkms/mok.pub", "/var/lib/shim-signed/mok/MOK.der"
    akmods = "/etc/pki/akmods/certs/public_key.der"
    keys = {dkms: "", shim: "", akmods: ""}
    ubuntu = {"/etc/os-release": "ID=ubuntu\nID_LIKE=debian\n"}
    fedora = {"/etc/os-release": "ID=fedora\n"}
    own = f"/etc/my keys/{RELEASE}.der"
    settings = {
        "/etc/dkms/framework.conf": "mok_signing_key=/etc/key\nmok_certificate=/etc/old.der\n",
        "/etc/dkms/framework.conf.d/own.conf":
            ' mok_certificate="/etc/my keys/$kernelver.der"  # it\'s ours\n#mok_certificate=/no\n',
    }
    for key, files in (
        (dkms, {**keys, "/etc/os-release": "ID=debian\n"}),
        (shim, {**keys, **ubuntu}),
        (shim, {**keys, "/etc/os-release": 'ID=linuxmint\nID_LIKE="ubuntu debian"\n'}),
        (dkms, {dkms: "", **ubuntu}),
        (dkms, {**keys, **fedora}),
        (own, {**keys, **ubuntu, **settings, own: "", "/etc/old.der": ""}),
    ):
        contains(signing_key(files), f"signs with {key} ", "mokutil --import")
    contains(signing_key({akmods: "", **fedora}), f"none at {dkms}", akmods, "framework.conf")
    contains(signing_key({**keys, **settings}), f"none at {own}")
    contains(signing_key(ubuntu), f"none at {shim}")


@test
def lockdown():
    """A real lockdown cannot be lifted again, so the kernel's answers are played."""
    steady_rate()
    cover("/sys/kernel/security")
    write("/sys/kernel/security/lockdown", "none integrity [confidentiality]\n")
    only("lockdown", "lockdown=integrity")
    write("/sys/kernel/security/lockdown", "none [integrity] confidentiality\n")
    unload()
    write("modprobe", "#!/bin/sh\necho \"modprobe: ERROR: could not insert 'pmusample':"
          " Operation not permitted\" >&2; exit 1\n")
    os.chmod("modprobe", 0o755)
    real = shutil.which("modprobe")
    run("mount", "--bind", "modprobe", real)
    defer(run, "umount", real)
    only("module", "lockdown admits only signed", status=1)


main()
