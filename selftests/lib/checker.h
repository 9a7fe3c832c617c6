/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the stream's checker offer one another. */
#ifndef SELFTESTS_CHECKER_H
#define SELFTESTS_CHECKER_H

#include "stream.h"

/* Threads and maps, as the records so far describe them. */
struct names;

struct names *names_new(void);
void names_free(struct names *names);
void names_forget(struct names *names);
void names_thread(struct names *names, const struct pmusample_thread_record *record);
void names_map(struct names *names, const struct pmusample_map_record *record);
void names_unmap(struct names *names, const struct pmusample_unmap_record *record);
/* Set a sample's name and map. Return whether the name agrees with its thread section. */
bool names_resolve(struct names *names, struct sample *sample);
/* Where to keep the last full sample of a thread and trigger: its index, plus one. */
size_t *names_last_sample(struct names *names, pid_t tid, int trigger);

/* Find and check the sections of a sample. */
void sections_check(const struct stream *stream, const struct pmusample_record *record,
		    struct sample *sample);

void require_zero(const void *data, size_t size, const char *what);
void require_padded(const char *string, size_t size, const char *what);
void require_unpoisoned(const void *data, size_t size, const char *what, int type);

#endif
