/* SPDX-License-Identifier: GPL-2.0-only */
/* What opens every stream: the header, the configuration and the census. */
#ifndef PMS_PREAMBLE_H
#define PMS_PREAMBLE_H

#include "stream/stream.h"

void *pms_preamble_write(struct pms_stream *stream, u16 flags, size_t extra);
int pms_preamble_write_bare(struct pms_stream *stream);

#endif /* PMS_PREAMBLE_H */
