#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""why on Debian's servers."""

import os
import subprocess

from blaming import chains_of, comms, functions
from clitest import PROGRAMS, equal, inside, main, run, spawn, test, wait_for

POSTGRES = "/usr/lib/postgresql/15/bin"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def redis(*words):
    return inside(PROGRAMS, "redis-cli", *words)


@test
def redis_is_blocked_by_one_slow_command():
    spawn(*inside(PROGRAMS, "redis-server", "--bind", "127.0.0.1", "--save", "",
                  "--busy-reply-threshold", 0), **QUIET)
    wait_for(lambda: run(*redis("ping"), status=None).stdout == "PONG\n")
    for _ in range(2):
        spawn(*redis("-r", -1, "-i", 0.05, "get", "key"), **QUIET)
    spawn(*redis("eval", "while true do end", 0), **QUIET)
    wait_for(lambda: run("timeout", "-s", "KILL", 3, *redis("ping"), status=None).returncode)
    first = chains_of("-a", seconds=2)[0]
    equal((comms(first), first["cause"]), (["redis-cli", "redis-server"], "running"))
    assert "evalGenericCommand" in functions(first["links"][1]), first


def postgres(program, *words):
    return inside(PROGRAMS, "setpriv", "--reuid=1", "--regid=1", "--clear-groups",
                  f"{POSTGRES}/{program}", *words)


def psql(*statements):
    return postgres("psql", "-qAth", os.getcwd(), "-d", "postgres",
                    *(word for statement in statements for word in ("-c", statement)))


@test
def a_postgres_transaction_holds_a_lock():
    os.chmod(".", 0o777)
    run(*postgres("initdb", "-N", "--locale=C", "data"), timeout=600)
    spawn(*postgres("postgres", "-D", "data", "-h", "", "-k", os.getcwd(), "-F"), **QUIET)
    wait_for(lambda: not run(*psql("create table accounts (money int)"), status=None).returncode)
    holder = spawn(*psql(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
    print("begin; lock accounts; select 'locked';", file=holder.stdin)
    holder.stdout.readline()
    spawn(*psql("select * from accounts"), **QUIET)
    wait_for(lambda: run(*psql("select count(*) from pg_locks where not granted")).stdout == "1\n")
    # The command ends the transaction while why records.
    session = f"/proc/{os.getpid()}/fd/{holder.stdin.fileno()}"
    first = chains_of("-a", "--", "sh", "-c",
                      f"echo 'select pg_sleep(2); commit;' >{session}; exec sleep 100",
                      seconds=4)[0]
    equal((comms(first), first["cause"]), (["postgres", "postgres"], "sleep"))
    assert "ProcSleep" in functions(first["links"][0]), first
    assert "pg_sleep" in functions(first["links"][1]), first


main()
