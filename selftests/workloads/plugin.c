// SPDX-License-Identifier: GPL-2.0-only
/* Also built as a library, with a build id and without. */
void in_library(void);

void in_library(void)
{
	for (int i = 0; i < 100000; i++)
		asm volatile("");
}

int main(void)
{
	in_library();
	return 0;
}
