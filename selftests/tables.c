// SPDX-License-Identifier: GPL-2.0-only
/* Unwind tables as untrusted input, and the samples that wait for them. */
#include "lib/harness.h"

static struct session *session;
static int offers;

static void begin(__u32 flags)
{
	session = session_of(MARKS, 0, SAMPLER(USTACK), U32(PID, getpid()), U32(ACTION_FLAGS, flags));
	start(session);
	offers = sys(ioctl(session->fd, PMUSAMPLE_IOC_OFFERS));
}

/* A table of two rows and one rule. */
struct contents {
	struct pmusample_rule rule;
	__u32 starts[2];
	__u16 rule_of[2];
};

static int load(const struct pmusample_map_record *map, struct contents contents)
{
	const struct pmusample_table table = { map->device, map->inode, map->file_size, map->mtime,
					       map->ctime, 0, ~0ULL, (uintptr_t)&contents, 1, 2 };

	return ioctl(offers, PMUSAMPLE_IOC_LOAD_TABLE, &table);
}

static void load_everywhere(struct pmusample_rule rule)
{
	struct pmusample_offer offer;

	while (read(offers, &offer, sizeof(offer)) > 0)
		if (offer.flags & PMUSAMPLE_OFFER_NEEDS_TABLE)
			sys(load(&offer.map, (struct contents){ rule, { 0, 1 } }));
}

CASE(a_table_is_checked_once)
{
	const struct pmusample_map_record map = { .inode = 1 };

	begin(0);
	require_errno(load(&map, (struct contents){ {}, { 0, 1 } }), ENODEV);
	close(offers);
	begin(PMUSAMPLE_ACTION_TABLES);
	require_errno(load(&map, (struct contents){ {}, { 1, 1 } }), EINVAL);
	require_errno(load(&map, (struct contents){ {}, { 0, 1 }, { 0, 1 } }), EINVAL);
	require_errno(load(&map, (struct contents){ { .kind = PMUSAMPLE_RULE_NONE + 1 }, { 0, 1 } }),
		      EINVAL);
	require_errno(load(&map, (struct contents){ { .reg = 200 }, { 0, 1 } }), EINVAL);
	require_errno(load(&map, (struct contents){ { .ra_reg = 200 }, { 0, 1 } }), EINVAL);
	require_errno(load(&map, (struct contents){ { .index = 200 }, { 0, 1 } }), EINVAL);
	require_errno(ioctl(offers, PMUSAMPLE_IOC_LOAD_TABLE,
			    &(struct pmusample_table){ .end = 1, .data = 8, .rule_count = 1 }), EFAULT);
	sys(load(&map, (struct contents){ {}, { 0, 1 } }));
	require_errno(load(&map, (struct contents){ {}, { 0, 1 } }), EEXIST);
	close(offers);
}

CASE(a_layout_is_checked_too)
{
	struct pmusample_interpreter interpreter = { .language = PMUSAMPLE_LANGUAGE_PYTHON + 1 };
	const struct pmusample_table table = { .end = 1, .interpreter = (uintptr_t)&interpreter };

	begin(PMUSAMPLE_ACTION_TABLES);
	require_errno(ioctl(offers, PMUSAMPLE_IOC_LOAD_TABLE, &table), EINVAL);
	interpreter = (struct pmusample_interpreter){ .language = PMUSAMPLE_LANGUAGE_PYTHON,
						      .python.frame_code = 4 };
	require_errno(ioctl(offers, PMUSAMPLE_IOC_LOAD_TABLE, &table), EINVAL);
	require_errno(ioctl(offers, PMUSAMPLE_IOC_LOAD_TABLE,
			    &(struct pmusample_table){ .end = 1, .interpreter = 8 }),
		      EFAULT);
	interpreter.python.frame_code = 8;
	sys(ioctl(offers, PMUSAMPLE_IOC_LOAD_TABLE, &table));
	close(offers);
}

static const struct pmusample_section *only_stack(void)
{
	struct stream *stream = finish(session);

	require_equal(stream->sample_count, 1);
	return stream->samples[0].sections[PMUSAMPLE_SECTION_USTACK];
}

CASE(a_sample_is_finished_by_a_table_that_comes_after_it)
{
	const struct pmusample_section *stack;

	begin(PMUSAMPLE_ACTION_TABLES);
	mark(session, 0);
	load_everywhere((struct pmusample_rule){ .kind = PMUSAMPLE_RULE_ROOT });
	stack = only_stack();
	EXPECT_EQ(PMUSAMPLE_STACK_END, stack->info);
	EXPECT_EQ(1, stack->count);
	close(offers);
}

CASE(a_prepared_run_keeps_its_tables)
{
	session = session_of(MARKS, 0, SAMPLER(USTACK), U32(PID, getpid()),
			     U32(ACTION_FLAGS, PMUSAMPLE_ACTION_TABLES));
	start(session, U32(START_FLAGS, PMUSAMPLE_START_PREPARE));
	offers = sys(ioctl(session->fd, PMUSAMPLE_IOC_OFFERS));
	load_everywhere((struct pmusample_rule){ .kind = PMUSAMPLE_RULE_ROOT });
	close(offers);
	start(session, U32(START_FLAGS, PMUSAMPLE_START_LAUNCH));
	mark(session, 0);
	EXPECT_EQ(PMUSAMPLE_STACK_END, only_stack()->info);
}

CASE(a_sample_whose_recorder_leaves_is_delivered_and_not_called_whole)
{
	begin(PMUSAMPLE_ACTION_TABLES);
	mark(session, 0);
	close(offers);
	EXPECT_GE(only_stack()->info, PMUSAMPLE_STACK_UNVERIFIED);
}

CASE(when_tables_have_filled_their_memory_a_sample_is_delivered_and_not_called_whole)
{
	struct pmusample_table table = { .end = 1, .rule_count = 1, .row_count = 1 << 20 };
	struct pmusample_rule *rule = calloc(1, PMUSAMPLE_TABLE_SIZE(1, table.row_count));
	struct pmusample_offer offer;

	for (__u32 i = 0; i < table.row_count; i++)
		((__u32 *)(rule + 1))[i] = i;
	table.data = (uintptr_t)rule;
	begin(PMUSAMPLE_ACTION_TABLES);
	mark(session, 0);
	for (table.inode = 1; !ioctl(offers, PMUSAMPLE_IOC_LOAD_TABLE, &table); table.inode++)
		;
	require_equal(errno, ENOSPC);
	/* An empty table still fits, and ends the sample's wait. */
	while (read(offers, &offer, sizeof(offer)) > 0)
		sys(ioctl(offers, PMUSAMPLE_IOC_LOAD_TABLE, &(struct pmusample_table){
			offer.map.device, offer.map.inode, offer.map.file_size, offer.map.mtime,
			offer.map.ctime, 0, ~0ULL }));
	EXPECT_GE(only_stack()->info, PMUSAMPLE_STACK_UNVERIFIED);
	close(offers);
}

static __s32 any_offset(void)
{
	return random() % 4 ? (__s32)(random() % 64 - 16) * 8 : (__s32)(random() << 1);
}

CASE(random_rules_cut_their_stacks_and_nothing_else)
{
	srandom(1);
	for (int round = 0; round < 16; round++) {
		struct stream *stream;

		begin(PMUSAMPLE_ACTION_TABLES);
		mark(session, 0);
		load_everywhere((struct pmusample_rule){
			any_offset(), any_offset(), any_offset(), any_offset(), any_offset(),
			round % (PMUSAMPLE_RULE_NONE + 1), random() % 16, random() % 16, random() % 16 });
		mark(session, 1);
		mark(session, 2);
		stream = finish(session);
		EXPECT_EQ(3, stream->sample_count);
		stream_free(stream);
		close(offers);
		session_close(session);
	}
}

TEST_HARNESS_MAIN
