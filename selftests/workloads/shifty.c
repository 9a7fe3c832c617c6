// SPDX-License-Identifier: GPL-2.0-only
/*
 * shifty STEP...: run code that comes, goes and moves. A step is a word, or WORD=ARGUMENT.
 *
 *	emit=NAME	generate code, always at one address, and add NAME to the JIT map
 *	anew=NAME	the same, but write the map anew
 *	dump=NAME	the same, but into a jitdump file, with the line 7 of NAME.js
 *	quiet		the same, but tell nobody
 *	run=MS		run the code
 *	over=LIBRARY	load and unload it, and move generated code to where its function was
 *	load=LIBRARY	the code is that function, from a copy in a memfd
 *	archive=FILE	the code is at the offset given by the last at=NUMBER, in FILE
 *	huge		replace the program's text by a copy, and work in it
 *	bpf=NAME	load a long BPF program, in place of the last; test=MS runs it
 *	filter		let a socket hold that program too, so that a softirq frees it
 *	fork, exec	go on in a child, or in a new image
 *	wait		write a line, and wait for one
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT		__attribute__((noipa))
#define ARENA		((char *)0x30000000)
#define PAGE		((size_t)getpagesize())
#define ANONYMOUS	(MAP_PRIVATE | MAP_ANONYMOUS)
#define CODE_SIZE	((size_t)(__stop_template - __start_template))

/* A stall of the host counts for little, so that a step always gets its samples. */
#define FOR_MS(ms)								\
	for (long left = (ms) * 1000L, then = clock(), now; left > 0;		\
	     now = clock(), left -= now - then < 1000 ? now - then : 1000, then = now)

extern char __start_template[], __stop_template[];

static char *code;
static int program = -1;

KEPT __attribute__((section("template"))) void never_called(void)
{
	for (int i = 0; i < 100000; i++)
		asm volatile("");
}

static void *mapped(void *result)
{
	if (result == MAP_FAILED)
		err(1, "mmap");
	return result;
}

static void copy_code(char *to)
{
	memcpy(to, __start_template, CODE_SIZE);
	__builtin___clear_cache(to, to + CODE_SIZE);
}

static void generate(void)
{
	code = code ?: mapped(mmap(ARENA, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
				   ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
	copy_code(code);
}

static void list(const char *name, const char *mode)
{
	char path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, mode);
	if (!map)
		err(1, "%s", path);
	fprintf(map, "%lx %zx %s\n", (long)code, CODE_SIZE, name);
	fclose(map);
}

static void put(FILE *file, size_t count, const uint64_t *words)
{
	fwrite(words, sizeof(*words), count, file);
}

/* All three architectures are little-endian, so a word holds two 32-bit fields. */
static void dump(const char *name)
{
	char text[32] = {};
	struct timespec now;
	static FILE *file;
	uint64_t time;

	clock_gettime(CLOCK_MONOTONIC, &now);
	time = now.tv_sec * 1000000000ULL + now.tv_nsec;
	if (!file) {
		snprintf(text, sizeof(text), "jit-%d.dump", getpid());
		file = fopen(text, "w+");
		mapped(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0));
		put(file, 5, (uint64_t[]){ 1ULL << 32 | 0x4a695444, 40, (uint64_t)getpid() << 32, time, 0 });
	}
	put(file, 6, (uint64_t[]){ 80ULL << 32 | 2, time, (uintptr_t)code, 1, (uintptr_t)code, 7 });
	snprintf(text, sizeof(text), "%s.js%c%24s", name, 0, "");
	fwrite(text, 1, sizeof(text), file);
	put(file, 7, (uint64_t[]){ (56 + strlen(name) + 1 + CODE_SIZE) << 32, time, getpid(),
				   (uintptr_t)code, (uintptr_t)code, CODE_SIZE, time });
	fwrite(name, 1, strlen(name) + 1, file);
	fwrite(code, 1, CODE_SIZE, file);
	fflush(file);
}

static char *load(const char *path, void **library)
{
	*library = dlopen(path, RTLD_NOW);
	if (!*library)
		errx(1, "%s", dlerror());
	return dlsym(*library, "in_library");
}

static void move_over(const char *path)
{
	char *from = mapped(mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, ANONYMOUS, -1, 0));
	void *library;

	code = load(path, &library);
	dlclose(library);
	copy_code(from + (uintptr_t)code % PAGE);
	mapped(mremap(from, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code - (uintptr_t)code % PAGE));
	__builtin___clear_cache(code, code + CODE_SIZE);
}

static void load_from_memory(const char *path)
{
	int fd = memfd_create("plugin", 0);
	void *library;
	char link[32];

	sendfile(fd, open(path, O_RDONLY), NULL, 1 << 20);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	code = load(link, &library);
}

static KEPT void in_copied_text(void)
{
	FOR_MS(60)
		for (int i = 0; i < 100000; i++)
			asm volatile("");
}

static void replace_text(void)
{
	char *start = (char *)in_copied_text - (uintptr_t)in_copied_text % PAGE;
	char *copy = mapped(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0));

	memcpy(copy, start, PAGE);
	__builtin___clear_cache(copy, copy + PAGE);
	mprotect(copy, PAGE, PROT_READ | PROT_EXEC);
	mapped(mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, start));
	in_copied_text();
}

static int filtered = -1;

static void attach_filter(void)
{
	filtered = socket(AF_UNIX, SOCK_DGRAM, 0);
	if (setsockopt(filtered, SOL_SOCKET, SO_ATTACH_BPF, &program, sizeof(program)))
		err(1, "SO_ATTACH_BPF");
}

static void load_program(const char *name)
{
	static struct bpf_insn instructions[3000] = { { BPF_ALU64 | BPF_MOV | BPF_K } };
	const size_t count = sizeof(instructions) / sizeof(instructions[0]);
	static union bpf_attr attr;

	for (size_t i = 1; i < count - 1; i++)
		instructions[i] = (struct bpf_insn){ BPF_ALU64 | BPF_MUL | BPF_K, .imm = *name };
	instructions[count - 1].code = BPF_JMP | BPF_EXIT;
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (uintptr_t)instructions;
	attr.insn_cnt = count;
	attr.license = (uintptr_t)"GPL";
	snprintf(attr.prog_name, sizeof(attr.prog_name), "%s", name);
	/* Its memory can be used again after a grace period. */
	if (!close(program)) {
		close(filtered);
		usleep(300000);
	}
	program = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	if (program < 0)
		err(1, "BPF_PROG_LOAD");
}

static void test_program(long ms)
{
	static union bpf_attr attr;
	static char packet[64];

	attr.test.prog_fd = program;
	attr.test.data_in = (uintptr_t)packet;
	attr.test.data_size_in = sizeof(packet);
	attr.test.repeat = 200;
	FOR_MS(ms)
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr)))
			err(1, "BPF_PROG_TEST_RUN");
}

static void go_on_in_child(void)
{
	int status;

	if (fork())
		exit(wait(&status) < 0 || status);
}

int main(int argc, char **argv)
{
	long offset = 0;

	for (char **step = argv + 1; *step; step++) {
		char *argument = *step, *word = strsep(&argument, "=");

		argument = argument ?: "";
		if (!strcmp(word, "emit") || !strcmp(word, "anew")) {
			generate();
			list(argument, *word == 'e' ? "a" : "w");
		} else if (!strcmp(word, "dump")) {
			generate();
			dump(argument);
		} else if (!strcmp(word, "quiet")) {
			generate();
		} else if (!strcmp(word, "run") && code) {
			FOR_MS(atol(argument))
				((void (*)(void))code)();
		} else if (!strcmp(word, "over")) {
			move_over(argument);
		} else if (!strcmp(word, "load")) {
			load_from_memory(argument);
		} else if (!strcmp(word, "at")) {
			offset = atol(argument);
		} else if (!strcmp(word, "archive")) {
			code = mapped(mmap(NULL, 2 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE,
					   open(argument, O_RDONLY), offset - offset % (long)PAGE));
			code += offset % PAGE;
		} else if (!strcmp(word, "huge")) {
			replace_text();
		} else if (!strcmp(word, "bpf")) {
			load_program(argument);
		} else if (!strcmp(word, "filter")) {
			attach_filter();
		} else if (!strcmp(word, "test")) {
			test_program(atol(argument));
		} else if (!strcmp(word, "fork")) {
			go_on_in_child();
		} else if (!strcmp(word, "exec")) {
			execv("/proc/self/exe", step);
		} else if (strcmp(word, "wait") != 0 || write(1, "\n", 1) != 1 || getchar() == EOF) {
			return 2;
		}
	}
	return 0;
}
