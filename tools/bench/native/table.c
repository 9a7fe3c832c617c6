// SPDX-License-Identifier: GPL-2.0-only
/* table SMALL LARGE: what it takes to compile the unwind tables of two files. */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "symbols/elf/file.h"

#define RUNS 3

static double compile_once(const char *path, uint32_t *rows)
{
	struct elf_file *file = must(calloc(1, sizeof(*file)));
	struct unwind_table table = {};
	int fd = open(path, O_RDONLY);
	clock_t begin = clock();

	if (fd < 0 || !elf_handle_open(&file->handles[ROLE_MAIN], fd, 0))
		err(1, "%s", path);
	file->path = path;
	file->machine = elf64_getehdr(file->handles[ROLE_MAIN].elf)->e_machine;
	ranges_add(&file->segments, &(struct range){ 0, UINT32_MAX });
	elf_file_table(file, false, &table);
	*rows = table.row_count;
	unwind_table_free(&table);
	elf_file_close(file);
	return (double)(clock() - begin) / CLOCKS_PER_SEC;
}

static double compile(const char *path, uint32_t *rows)
{
	double least = compile_once(path, rows);

	for (int i = 1; i < RUNS; i++) {
		double seconds = compile_once(path, rows);

		least = seconds < least ? seconds : least;
	}
	printf("  %s: %u rows in %.3f s\n", path, *rows, least);
	return least;
}

static void target(const char *label, double value, double limit)
{
	printf("  => %s: %.3f, at most %g: %s\n", label, value, limit, value <= limit ? "met" : "missed");
}

int main(int argc, char **argv)
{
	uint32_t few, many;
	struct rusage usage;
	double small, large;

	if (argc != 3)
		errx(2, "usage: table SMALL LARGE");
	puts("\nCompiling unwind tables, in CPU time");
	small = compile(argv[1], &few);
	large = compile(argv[2], &many);
	getrusage(RUSAGE_SELF, &usage);
	target("the large one, in seconds", large, 2);
	target("the peak, in MiB", (double)usage.ru_maxrss / 1024, 64);
	target("a row of the large one, of one of the small", large / many / (small / few), 1.25);
	return 0;
}
