// SPDX-License-Identifier: GPL-2.0-only
/* A JIT's map or jitdump file, the lookups in it, and the demangler that its names pass through. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "symbols/demangle.h"
#include "symbols/worker/journal.h"

static void check(const struct answer *answer)
{
	struct timed code = {};
	char name[MAX_NAME];
	size_t size = 0;

	for_each_fact(fact, answer) {
		struct timed_symbol symbol = { fact->start, fact->end, .order = code.count };

		size += sizeof(*fact) + fact->size;
		if (fact->kind != FACT_CODE)
			continue;
		memcpy(&symbol.times, fact_text(fact), sizeof(symbol.times));
		symbol.name = fact_text(fact) + sizeof(symbol.times);
		assert(*symbol.name && symbol.start < symbol.end);
		if (demangle(symbol.name, size % 16, name, sizeof(name)))
			assert(strlen(name) < sizeof(name));
		timed_add(&code, &symbol);
	}
	assert(size == answer->size);
	for (size_t i = 0; i < code.count; i++) {
		uint64_t address = code.items[i].start, until = NEVER;
		const struct timed_symbol *found = timed_find(&code, address, size, &until);

		assert(until > size && (!found || (found->start <= address && address < found->end)));
	}
	timed_free(&code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = size ? fmemopen((void *)data, size, "r") : NULL, *out;
	struct answer answer;

	if (!file)
		return 0;
	out = open_memstream(&answer.data, &answer.size);
	jit_parse(out, file, size % 2, &(struct code_times){ .until = NEVER }, &(struct jit_tally){});
	rewind(file);
	jitdump_parse(out, file, &(struct code_scope){ size % 3 ? NEVER : size, NEVER });
	fclose(out);
	fclose(file);
	check(&answer);
	free(answer.data);
	return 0;
}
