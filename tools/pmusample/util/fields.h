/* SPDX-License-Identifier: GPL-2.0-only */
/* Named values, as one JSON object on a line or as key=value for people. */
#ifndef UTIL_FIELDS_H
#define UTIL_FIELDS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct fields {
	FILE *out;
	bool json;
	bool separate;		/* the next value needs a separator */
	bool unknown;		/* while set, every value is null */
	unsigned int depth;
};

/*
 * @bracket is '{' or '['. Inside a list a key is NULL. As text, what is opened
 * in the outermost object begins a line of its own.
 */
void fields_open(struct fields *fields, const char *key, char bracket);
void fields_close(struct fields *fields, char bracket);
/* Print null in place of an object or list that belongs to the outermost object. */
void fields_absent(struct fields *fields, const char *key);

void fields_null(struct fields *fields, const char *key);
void fields_string(struct fields *fields, const char *key, const char *value);
void fields_bool(struct fields *fields, const char *key, bool value);
void fields_uint(struct fields *fields, const char *key, uint64_t value);
/* Null for 0. */
void fields_nonzero(struct fields *fields, const char *key, uint64_t value);
void fields_int(struct fields *fields, const char *key, int64_t value);
void fields_hex(struct fields *fields, const char *key, uint64_t value);
/* @name, or for a number that this version has no word for, its digits. */
void fields_word(struct fields *fields, const char *key, const char *name, unsigned int number);
/* The list of @names whose bits are set; @names ends with NULL. */
void fields_flags(struct fields *fields, const char *key, unsigned int bits,
		  const char *const *names);

#endif
