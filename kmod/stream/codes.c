// SPDX-License-Identifier: GPL-2.0-only
/* See codes.h. */

#include "sample/samplers/stack.h"
#include "stream/codes.h"

static u32 *slot_of(const struct pms_stream *stream, u32 id)
{
	return &stream->sent_codes[id / (PMS_MIN_CODE_RECORD / 8) % PMS_SENT_CODES];
}

/* The id of a record that a sample with interpreted frames needs, and the stream has not sent; or 0. */
u32 pms_stream_unsent_code(const struct pms_stream *stream, const struct pmusample_sample_record *sample)
{
	const struct pmusample_interpreted_section *section =
		pms_section_of(sample, PMUSAMPLE_SECTION_INTERPRETED);
	const struct pmusample_interpreted_frame *frame, *end = section->frames + section->section.count;

	for (frame = section->frames; frame < end; frame++) {
		u32 sent = *slot_of(stream, frame->code);

		/* A later record in its slot has overwritten it. */
		if (unlikely(sent != frame->code) && frame->code &&
		    (!sent || (s32)(sent - frame->code) < 0))
			return frame->code;
	}
	return 0;
}

/* Returns its length, or 0 if it has been overwritten, so that its frames have no name. */
size_t pms_stream_send_code(struct pms_stream *stream, u32 id, u64 time, void *to)
{
	size_t length = pms_codes_copy(READ_ONCE(stream->run->unwinder->codes), id, to);

	*slot_of(stream, id) = id;
	if (length) {
		((struct pmusample_record *)to)->time = time;
		stream->time = time;
	}
	return length;
}
