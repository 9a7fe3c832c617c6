// SPDX-License-Identifier: GPL-2.0-only
/* Spend 300 ms in calls to a tiny function of the C library, through the linker's stub. */
#include <stdlib.h>
#include <time.h>

static __attribute__((noipa)) void caller(void)
{
	for (int i = 0; i < 100000; i++)
		asm volatile("" : : "r" (abs(i)));
}

int main(void)
{
	while (clock() < CLOCKS_PER_SEC * 3 / 10)
		caller();
	return 0;
}
