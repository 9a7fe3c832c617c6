// SPDX-License-Identifier: GPL-2.0-only
/* The descriptions of samplers and triggers. */
#include "format/samplers/table.h"
#include "tap.h"
#include "util/util.h"

/* Whether the fields give each byte from @start to @end exactly once. */
static bool covers(const struct section_field *fields, size_t start, size_t end)
{
	for (size_t byte = start; byte < end; byte++) {
		unsigned int count = 0;

		for (const struct section_field *field = fields; field && field->put; field++)
			count += byte >= field->offset && byte < field->offset + field->size;
		if (count != 1)
			return false;
	}
	return true;
}

/* A member with no row, or with two, would be read in the wrong byte order. */
static void each_member_of_a_section_has_one_row(void)
{
	for_each_sampler(row) {
		const struct sampler *sampler = row->sampler;
		size_t end = row->type == PMUSAMPLE_SECTION_OBSERVED ?
			     offsetof(struct pmusample_observed_section, padding) : row->size;

		CHECK(covers(sampler->fields, sizeof(struct pmusample_section), end));
		if (sampler->entry_fields)
			CHECK(covers(sampler->entry_fields, 0, sampler->entry_size));
		else
			CHECK(sampler->entry_size <= 1 || sampler->entry_size == sizeof(__u64));
	}
}

static uint64_t refused_by(unsigned int kind)
{
	const uint64_t first_release = (PMUSAMPLE_SAMPLER(STACKCOPY) << 1) - 1;

	return samplers_needing_more(trigger_kind(kind)->offers) & first_release;
}

static void triggers_refuse_the_samplers_that_the_module_does(void)
{
	CHECK(refused_by(PMUSAMPLE_KIND_COUNTER) == PMUSAMPLE_SAMPLER(BRANCHES));
	CHECK(refused_by(PMUSAMPLE_KIND_TIMER) == PMUSAMPLE_SAMPLER(BRANCHES));
	CHECK(refused_by(PMUSAMPLE_KIND_MARK) == PMUSAMPLE_SAMPLER(BRANCHES));
	CHECK(refused_by(PMUSAMPLE_KIND_WAIT) ==
	      (PMUSAMPLE_SAMPLER(BRANCHES) | PMUSAMPLE_SAMPLER(REGS)));
	CHECK(refused_by(PMUSAMPLE_KIND_WALL) ==
	      (PMUSAMPLE_SAMPLER(BRANCHES) | PMUSAMPLE_SAMPLER(REGS) | PMUSAMPLE_SAMPLER(COUNTERS) |
	       PMUSAMPLE_SAMPLER(THREAD_COUNTERS)));
}

int main(void)
{
	static const struct test tests[] = {
		TEST(each_member_of_a_section_has_one_row),
		TEST(triggers_refuse_the_samplers_that_the_module_does),
	};

	return tap_run(tests, ARRAY_SIZE(tests));
}
