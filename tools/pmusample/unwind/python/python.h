/* SPDX-License-Identifier: GPL-2.0-only */
/* CPython. */
#ifndef UNWIND_PYTHON_PYTHON_H
#define UNWIND_PYTHON_PYTHON_H

#include "unwind/language.h"

extern const struct language python_language;

int python_describe(const struct program *program, struct pmusample_interpreter *interpreter);

#endif
