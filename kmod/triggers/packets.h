/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A packet to this machine, or to a container on it, is delivered in a soft interrupt that the
 * sender runs itself. A wake-up from there is the sender's doing, unlike any other interrupt's.
 */
#ifndef PMS_PACKETS_H
#define PMS_PACKETS_H

#include "base/memory.h"
#include "base/probe.h"

struct pms_packet;

struct pms_packets {
	struct pms_packet __percpu *last;
	struct pms_probe sent, received, polled;
};

/* Context: a soft interrupt. */
bool pms_packets_sent_by_current(const struct pms_packets *packets);

/* Context: may sleep. Stop and free even after a failure. */
int pms_packets_start(struct pms_packets *packets, struct pms_memory *memory);
void pms_packets_stop(struct pms_packets *packets);
void pms_packets_free(struct pms_packets *packets);

#endif /* PMS_PACKETS_H */
