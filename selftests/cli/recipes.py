# SPDX-License-Identifier: GPL-2.0-only
"""Following the manual's recipes, just as they are written."""

import os
import re

from clitest import SOURCE, read, run, set_for_test, test
from sessions import BUSY, MAX_PERCENT, SETTLING, steady_rate

RECIPES = {title: re.findall(r"```sh\n(.*?)```", text, re.S) for title, text in
           re.findall(r"^## ([^\n]*)(.*?)(?=^## |\Z)", read(f"{SOURCE}/Documentation/recipes.md"),
                      re.M | re.S)}


def recipe(title):
    """A test that is given a function to follow the recipe: it returns what each block prints."""
    def follow(**variables):
        steady_rate()
        set_for_test(MAX_PERCENT, 0)
        os.symlink(f"{SOURCE}/tools", "tools")
        variables = {**os.environ, "COMMAND": f"{BUSY} {SETTLING}", **variables}
        return [run("sh", "-ec", block, env=variables).stdout for block in RECIPES[title]]

    def decorate(function):
        def check():
            function(follow)
        check.__name__ = function.__name__
        return test(check)

    return decorate
