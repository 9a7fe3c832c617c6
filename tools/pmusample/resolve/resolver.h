/* SPDX-License-Identifier: GPL-2.0-only */
/* From an address to its location, as of the record that the stream has reached. */
#ifndef RESOLVE_RESOLVER_H
#define RESOLVE_RESOLVER_H

#include "resolve/model.h"
#include "symbols/symbols.h"

#define RESOLVER_CACHE_BITS	16

/* The state that lifecycle records build up. */
struct timeline {
	struct model model;
	uint32_t kernel_events;	/* how many of the resolver's have passed */
	uint64_t losses;
};

/**
 * struct resolver - start it with resolver_init()
 * @symbols: the files
 * @now: as of the current record
 * @ahead: as of the trace's end, from the first pass. This machine has only the
 *	latest modules and JIT maps, and those must not name earlier samples
 * @kernel_events: kernel code that has come or gone, as far as either timeline has reached
 * @process: that of the current sample, or NULL
 * @kernel_version: like a process's version, and never equal to one
 * @cache: of recent lookups, direct-mapped. An entry holds until its time
 */
struct resolver {
	struct symbols symbols;
	struct timeline now, ahead;
	struct timed kernel_events;
	const struct process_state *process;
	uint64_t kernel_version;
	const char *evaluator;		/* Python's, as its frames have that name */
	struct resolver_entry {
		uint64_t address, context, until;
		struct location *location;
	} *cache;
};

void resolver_init(struct resolver *resolver, const struct trace_options *options);
void resolver_free(struct resolver *resolver);

/* Each takes any record, and ignores all but those that give names. */
void resolver_look_ahead(struct resolver *resolver, const struct pmusample_record *record);
void resolver_advance(struct resolver *resolver, const struct pmusample_record *record);

/* *@until is lowered to the time at which the answer may change with no record. */
struct location *resolver_search(struct resolver *resolver, uint64_t address, bool kernel,
				 bool returns, uint64_t *until);

/* With @returns, @address is a return address. Never NULL. */
static inline struct location *resolver_find(struct resolver *resolver, uint64_t address,
					     bool kernel, bool returns)
{
	uint64_t version = kernel ? resolver->kernel_version :
			   resolver->process ? resolver->process->version : 0;
	uint64_t context = version << 1 | returns;
	struct resolver_entry *entry = &resolver->cache[(address ^ context << 20) *
		0x9e3779b97f4a7c15ULL >> (64 - RESOLVER_CACHE_BITS)];

	if (entry->address != address || entry->context != context ||
	    entry->until <= resolver->now.model.now) {
		*entry = (struct resolver_entry){ address, context, NEVER };
		entry->location = resolver_search(resolver, address, kernel, returns, &entry->until);
	}
	return entry->location;
}

#endif
