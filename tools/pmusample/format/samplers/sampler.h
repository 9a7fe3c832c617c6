/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The description of a sampler and its section. Its name, the checks of its length, the
 * swapping of its bytes, and its text and JSON all follow from it. sysmem.c is the
 * simplest example.
 */
#ifndef FORMAT_SAMPLERS_SAMPLER_H
#define FORMAT_SAMPLERS_SAMPLER_H

#include <stddef.h>

#include "format/config.h"
#include "format/triggers.h"
#include "util/fields.h"

/**
 * struct section_printer - what a description is given to print a section with
 * @fields: where the values go
 * @config: of the stream
 * @sample: the sample that holds the section
 * @comm: its thread's name, or NULL
 * @context: for the two functions below, which look up names
 * @put_address: print an address of the sampled process or the kernel, with its symbol
 * @cgroup_path: NULL if unknown
 */
struct section_printer {
	struct fields *fields;
	const struct trace_config *config;
	const struct pmusample_sample_record *sample;
	const char *comm;
	void *context;
	void (*put_address)(void *context, const char *key, uint64_t address);
	const char *(*cgroup_path)(void *context, uint64_t id);
};

/* Is given all that printing a section will look up, so that the trailer can store the names. */
struct name_collector {
	void *context;
	void (*address)(void *context, uint64_t address);
	void (*cgroup)(void *context, uint64_t id);
};

struct section_field;

/* Print one field of the structure at @data. */
typedef void field_put(const struct section_printer *printer, const struct section_field *field,
		       const void *data);

/**
 * struct section_field - a row of a table of fields, which ends with an empty row
 * @key: in text and JSON
 * @offset: of its member; MEMBER_OF() gives this and @size
 * @size: of its member, or 0. One of 2, 4 or 8 bytes is a number, and gets byte-swapped,
 *	so each such member has exactly one row
 * @put: one of those below, or the sampler's own
 * @valid: the bit of the section's valid without which it is printed as null, or 0
 * @flags: for field_flags(): the name of each bit, and then NULL
 */
struct section_field {
	const char *key;
	uint16_t offset;
	uint16_t size;
	field_put *put;
	uint16_t valid;
	const char *const *flags;
};

#define MEMBER_OF(type, member)	offsetof(type, member), sizeof(((type *)0)->member)

field_put field_uint, field_int, field_hex, field_flags;
field_put field_nonzero;	/* null for 0 */
field_put field_time;		/* CLOCK_MONOTONIC, printed as the time since the run's start */

/* The field's member, zero-extended. */
uint64_t field_value(const struct section_field *field, const void *data);

/**
 * struct sampler - one type of section
 * @name: on the command line; NULL for a section that a trigger adds
 * @needs: the TRIGGER_* without which the module refuses it
 * @fields: those after its struct pmusample_section, in the order of printing
 * @entry_size: of the array that follows its structure, if it has one
 * @entry_fields: of such an entry; NULL if it is one 64-bit word
 * @max_entries: that its count may give
 * @extra_entries: valid bits that each add an entry beyond its count
 * @check: optional. Returns NULL, or what is wrong with a section that has @rest bytes
 *	after its array
 * @valid: the bit of its valid without which it is printed as null as a whole, or 0
 * @in_head: script prints it in the head of the sample, and not after it
 * @print: optional, in place of an object of @fields
 * @collect: needed if printing looks up names
 */
struct sampler {
	const char *name;
	unsigned int needs;

	const struct section_field *fields;
	size_t entry_size;
	const struct section_field *entry_fields;
	unsigned int max_entries;
	uint16_t extra_entries;
	const char *(*check)(const void *section, size_t rest);

	uint16_t valid;
	bool in_head;
	void (*print)(const struct section_printer *printer, const void *section);
	void (*collect)(const struct name_collector *collector, const void *section);
};

/* Print a whole section under @key. */
void section_print(const struct section_printer *printer, const struct sampler *sampler,
		   const char *key, const struct pmusample_section *section);
/* Print the fields of the structure at @data into the object that is open. */
void section_print_fields(const struct section_printer *printer, const struct section_field *field,
			  const void *data, unsigned int valid);

#endif
