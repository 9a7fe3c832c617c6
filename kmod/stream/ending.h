/* SPDX-License-Identifier: GPL-2.0-only */
/* What closes every stream: the losses not yet reported, and the summary. */
#ifndef PMS_ENDING_H
#define PMS_ENDING_H

#include "stream/stream.h"

int pms_ending_write(struct pms_stream *stream);

#endif /* PMS_ENDING_H */
