/* SPDX-License-Identifier: GPL-2.0-only */
/* Finishes the user stack of a sample that was taken before its tables had arrived. */
#ifndef PMS_FINISH_H
#define PMS_FINISH_H

#include "stream/stream.h"

size_t pms_finish_sample(struct pms_stream *stream, const struct pmusample_sample_record *sample,
			 void *to);
bool pms_finish_may_go_on(const struct pms_stream *stream);
void pms_finish_init(struct pms_stream *stream);

#endif /* PMS_FINISH_H */
