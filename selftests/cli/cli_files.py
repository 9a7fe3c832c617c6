#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Files of real runs: one output for two of them, and who owns the files after sudo."""

import glob
import os
import shutil
import signal

from clitest import contains, equal, main, pmusample, read, run, test, wait_for, write
from sessions import background, balanced, configure, finish, refused, size_of

QUICK = "-e", "timer", "-F", "10", "-s", "none", "--raw"
USER, GROUP, STRANGER = 1000, 1001, 2000
SUDO = {**os.environ, "SUDO_UID": str(USER), "SUDO_GID": str(GROUP)}


def access(path):
    status = os.lstat(path)
    return status.st_uid, status.st_gid, status.st_mode & 0o777


def folder(name, owner, mode=0o755):
    os.mkdir(name)
    os.chown(name, owner, owner)
    os.chmod(name, mode)


@test
def a_second_run_does_not_push_out_the_first():
    record = background("record", *QUICK, "-p", os.getpid())
    wait_for(lambda: size_of("pmusample.pms"))
    refused(125, ["record", *QUICK, "touch", "ran"], "another run is still writing pmusample.pms")
    os.unlink("pmusample.pms")
    record.send_signal(signal.SIGINT)
    contains(finish(record), "saved again", " to pmusample.pms (")
    balanced("pmusample.pms")
    equal(os.listdir(), ["pmusample.pms"])


@test
def after_sudo_the_files_are_the_users_and_private():
    folder("home", USER)
    os.chdir("home")
    write("pmusample.pms", "root's")
    equal(pmusample("record", *QUICK, "id", "-u", env=SUDO).stdout, "0\n")
    pmusample("record", *QUICK, "--rotate", "0.1", "-d", "0.25", "-o", "series", env=SUDO)
    pmusample("export", "-o", "flame.svg", "--kallsyms", "/dev/null", env=SUDO)
    configure("timer", "-F", "10")
    pmusample("start", "--flight")
    pmusample("dump", "--raw", "-o", "dump.pms", env=SUDO)
    names = ["pmusample.pms", "flame.svg", "dump.pms", *glob.glob("series.*Z")]
    equal(sorted(os.listdir()), sorted(names + ["pmusample.pms.old"]))
    equal({access(name) for name in names}, {(USER, GROUP, 0o600)})
    equal(access("pmusample.pms.old")[0], 0)


@test
def sudo_gives_away_nothing_else():
    def export(name, **options):
        return pmusample("export", "-f", "folded", "-o", name, "--kallsyms", "/dev/null", env=SUDO,
                         **options)

    os.chmod(".", 0o755)
    pmusample("record", *QUICK, "true", env=SUDO)
    equal(access("pmusample.pms"), (0, 0, 0o600))
    folder("home", USER)
    folder("shared", 0, 0o1777)
    write("secret", "root's")
    os.link("secret", "home/hard")
    for link, target, owner in (("home/link", "../secret", USER), ("home/up", "..", USER),
                                ("home/dangling", "../new", USER),
                                ("shared/link", "../home/own", STRANGER)):
        os.symlink(target, link)
        os.lchown(link, owner, owner)
    export("home/own")
    for link in "home/link", "shared/link":
        contains(export(link, status=1).stderr, link, "symbolic link")
    write("shared/planted", "")
    os.chown("shared/planted", STRANGER, STRANGER)
    for name in "home/hard", "home/dangling", "home/up/beside", "shared/planted":
        export(name)
    equal((read("secret"), access("secret")[0], os.path.exists("new")), ("root's", 0, False))
    equal((access("beside"), access("shared/planted")), ((0, 0, 0o600), (USER, GROUP, 0o600)))


@test
def a_permission_error_names_the_owner_and_the_way_out():
    def as_user(*arguments, status=1):
        return run(tool, *arguments, status=status, user=USER, group=GROUP, extra_groups=[]).stderr

    os.chmod(".", 0o755)
    tool = shutil.copy(shutil.which("pmusample"), "./tool")
    pmusample("record", *QUICK, "true")
    contains(as_user("report"), "pmusample.pms", "belongs to root", "sudo chown")
    folder("closed", 0, 0o700)
    contains(as_user("report", "closed/x.pms"), "the folder closed belongs to root", "use sudo")
    os.chmod("pmusample.pms", 0o644)
    contains(as_user("export", "-o", "x.svg"), "cannot write x.svg", "belongs to root", "use sudo")
    write("x.svg", "")
    os.chown("x.svg", USER, GROUP)
    as_user("export", "-o", "x.svg", "--kallsyms", "/dev/null", status=0)
    contains(read("x.svg"), "</svg>")


main()
