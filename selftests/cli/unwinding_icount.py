#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""Stacks at every instruction of a function. On the host's clock, QEMU interrupts at few."""

from clitest import has, main, needs, pmusample, test, workload
from naming import check_chains, names, samples

INSTRUCTION = 4


def check_each_instruction(program, *options):
    needs("icount")
    pmusample("record", "-e", "timer", "-c", "250us", "--jitter", "-m", "4M", *options,
              workload(program), "calls")
    inside = check_chains(samples())
    if not has("x86"):
        hit = {sample["ustack"][0]["offset"] for sample in inside if names(sample)[0] == "middle"}
        assert len(hit) >= 4 and hit == set(range(min(hit), max(hit) + 1, INSTRUCTION)), hit


@test
def the_link_register_completes_a_chain():
    needs("powerpc" if has("powerpc") else "arm64")
    check_each_instruction("named-leaf", "-s", "none", "--call-graph", "fp")


@test
def tables_give_the_true_caller():
    check_each_instruction("named-nofp", "-s", "ustack")


@test
def a_stack_copy_is_unwound():
    check_each_instruction("named-nofp", "-s", "stackcopy", "--stackcopy-size", 1024)


main()
