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

/* Every caller is a probe, which is not preempted. */
static struct pms_packet *last_packet(const struct pms_packets *packets)
{
	return this_cpu_ptr(packets->last);
}

/* A delivery can queue the packet again, as for a bridge, or queue an answer to it. */
static void probe_sent(void *data, struct sk_buff *buffer)
{
	struct pms_packet *last = last_packet(data);

	if (in_task() || (!in_hardirq() && pms_packets_sent_by_current(data))) {
		WRITE_ONCE(last->buffer, buffer);
		WRITE_ONCE(last->sender, current);
	}
}

static void probe_received(void *data, struct sk_buff *buffer)
{
	struct pms_packet *last = last_packet(data);

	WRITE_ONCE(last->being_delivered, READ_ONCE(last->buffer) == buffer);
}

static void probe_polled(void *data, struct napi_struct *napi, int work, int budget)
{
	struct pms_packet *last = last_packet(data);

	WRITE_ONCE(last->being_delivered, false);
	WRITE_ONCE(last->buffer, NULL);
}

bool pms_packets_sent_by_current(const struct pms_packets *packets)
{
	const struct pms_packet *last = last_packet(packets);

	return READ_ONCE(last->being_delivered) && READ_ONCE(last->sender) == current;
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
