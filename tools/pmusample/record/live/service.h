/* SPDX-License-Identifier: GPL-2.0-only */
/* The processes of the live recorder. */
#ifndef RECORD_LIVE_SERVICE_H
#define RECORD_LIVE_SERVICE_H

#include <stdnoreturn.h>

#include "record/live.h"
#include "symbols/worker/spool.h"

/* In an offer that the service makes up: catch up, and then set the spool's answered to its serial. */
#define OFFER_CATCH_UP	(1U << 31)

/* Hand out the module's offers until @doorbell is shut. It touches no traced file itself. */
noreturn void service_run(struct spool *spool, int offers, int doorbell, enum live_needs needs,
			  const char *command);

/* Follow each JIT whose offer, or whose jitdump file's offer, comes on @socket. */
noreturn void follower_run(struct spool *spool, int socket);

#endif
