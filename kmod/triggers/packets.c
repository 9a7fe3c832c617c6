// SPDX-License-Identifier: GPL-2.0-only
/* See packets.h. */

#include <trace/events/napi.h>
#include <trace/events/net.h>

#include "triggers/packets.h"

/* The last packet that a task has queued on a CPU. The pointers are only for comparing. */
struct pms_packet {
	const struct sk_buff *buffer;
	const struct task_struct *sender;
	bool being_delivered;
};

/* A delivery can queue the packet again, as for a bridge, or queue an answer to it. */
static void probe_sent(void *data, struct sk_buff *buffer)
{
	struct pms_packet __percpu *last = ((struct pms_packets *)data)->last;

	if (in_task() || (!in_hardirq() && this_cpu_read(last->being_delivered))) {
		this_cpu_write(last->buffer, buffer);
		this_cpu_write(last->sender, current);
	}
}

static void probe_received(void *data, struct sk_buff *buffer)
{
	struct pms_packet __percpu *last = ((struct pms_packets *)data)->last;

	this_cpu_write(last->being_delivered, this_cpu_read(last->buffer) == buffer);
}

static void probe_polled(void *data, struct napi_struct *napi, int work, int budget)
{
	struct pms_packet __percpu *last = ((struct pms_packets *)data)->last;

	this_cpu_write(last->being_delivered, false);
	this_cpu_write(last->buffer, NULL);
}

bool pms_packets_sent_by_current(const struct pms_packets *packets)
{
	return this_cpu_read(packets->last->being_delivered) && this_cpu_read(packets->last->sender) == current;
}

int pms_packets_start(struct pms_packets *packets, struct pms_memory *memory)
{
	packets->last = pms_alloc_percpu(memory, sizeof(struct pms_packet));
	if (!packets->last)
		return -ENOMEM;
	return pms_probe_register(&packets->polled, napi_poll, probe_polled, packets) ?:
	       pms_probe_register(&packets->received, netif_receive_skb, probe_received, packets) ?:
	       pms_probe_register(&packets->sent, netif_rx, probe_sent, packets);
}

void pms_packets_stop(struct pms_packets *packets)
{
	pms_probe_unregister(&packets->sent);
	pms_probe_unregister(&packets->received);
	pms_probe_unregister(&packets->polled);
}

void pms_packets_free(struct pms_packets *packets)
{
	free_percpu(packets->last);
}
