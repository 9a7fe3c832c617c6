// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/python/python.h"
#include "util/util.h"

static const struct language *const languages[] = {
	[PMUSAMPLE_LANGUAGE_PYTHON] = &python_language,
};

const struct language *language_of(unsigned int number)
{
	return number < ARRAY_SIZE(languages) ? languages[number] : NULL;
}

int language_describe(const struct program *program, struct pmusample_interpreter *interpreter)
{
	int result = 0;

	for (unsigned int number = 1; !result && number < ARRAY_SIZE(languages); number++) {
		*interpreter = (struct pmusample_interpreter){ .language = number };
		result = languages[number]->describe(program, interpreter);
	}
	return result;
}
