// SPDX-License-Identifier: GPL-2.0-only
/* Describes the machine and its clocks. */

#include <linux/elf.h>
#include <linux/fs.h>
#include <linux/utsname.h>
#include <linux/uuid.h>

#include "base/clock.h"
#include "run/header.h"

static uuid_t boot_id;

/* The boot id is exported only as this file. Without it, it stays unknown. */
void pms_header_read_boot_id(void)
{
	struct file *file = filp_open("/proc/sys/kernel/random/boot_id", O_RDONLY, 0);
	char text[UUID_STRING_LEN + 1] = "";
	loff_t position = 0;

	if (IS_ERR(file))
		return;
	if (kernel_read(file, text, UUID_STRING_LEN, &position) == UUID_STRING_LEN)
		uuid_parse(text, &boot_id);
	filp_close(file, NULL);
}

/* Fill in all that does not depend on a session, for a run that started at @time. */
void pms_header_fill(struct pmusample_header_record *header, u64 time)
{
	u64 since = pms_now() - time;

	header->record = (struct pmusample_record) { sizeof(*header), PMUSAMPLE_RECORD_HEADER, 0, time };
	header->byte_order = PMUSAMPLE_BYTE_ORDER;
	header->version = PMUSAMPLE_FORMAT_VERSION;
	header->machine = ELF_ARCH;
	header->cpus = nr_cpu_ids;
	header->page_size = PAGE_SIZE;
	header->realtime = ktime_get_real_ns() - since;
	header->boottime = ktime_get_boottime_ns() - since;
	if (!IS_ENABLED(CONFIG_KPROBES))
		header->record.flags |= PMUSAMPLE_HEADER_NO_NEW_MAPS;
	memcpy(header->magic, PMUSAMPLE_MAGIC, sizeof(header->magic));
	export_uuid(header->boot_id, &boot_id);
	strscpy_pad(header->release, init_utsname()->release, sizeof(init_utsname()->release));
}
