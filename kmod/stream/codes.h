/* SPDX-License-Identifier: GPL-2.0-only */
/* Sends each interpreted function's record once, before the first sample that needs it. */
#ifndef PMS_STREAM_CODES_H
#define PMS_STREAM_CODES_H

#include "stream/stream.h"
#include "unwind/codes.h"

/* A stream has a slot for each record that can exist at one time. */
#define PMS_SENT_CODES (PMS_CODES_SIZE / PMS_MIN_CODE_RECORD)

u32 pms_stream_unsent_code(const struct pms_stream *stream, const struct pmusample_sample_record *sample);
size_t pms_stream_send_code(struct pms_stream *stream, u32 id, u64 time, void *to);

#endif /* PMS_STREAM_CODES_H */
