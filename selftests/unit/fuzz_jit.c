// SPDX-License-Identifier: GPL-2.0-only
/* A JIT's map, and the demangler that its names pass through. */
#include <assert.h>
#include <string.h>

#include "fuzz.h"
#include "symbols/elf.h"
#include "symbols/jit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	struct ranges functions = {};
	struct pool names = {};
	char name[MAX_NAME];

	if (!file)
		return 0;
	jit_parse(file, size % 2, &functions, &names);
	for (size_t i = 0; i < functions.count; i++) {
		const struct range *function = &functions.items[i];

		assert(*function->name && !strchr(function->name, '\n'));
		assert(ranges_find(&functions, function->start) == function);
		assert(ranges_find(&functions, function->end - 1) == function);
		if (elf_demangle(function->name, name, sizeof(name)))
			assert(strlen(name) < sizeof(name));
	}
	ranges_free(&functions);
	pool_free(&names);
	fclose(file);
	return 0;
}
