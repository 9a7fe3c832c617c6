/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMS_ELF_H
#define PMS_ELF_H

#include <linux/fs.h>

/**
 * struct pms_elf - what the first page of an ELF file says
 * @text_offset: where its first executable segment is in the file
 * @text_size: of that segment, or 0
 * @build_id_size: bytes used of @build_id, or 0
 * @build_id: from the GNU note
 */
struct pms_elf {
	u64 text_offset;
	u64 text_size;
	u32 build_id_size;
	u8 build_id[20];
};

bool pms_elf_read(struct file *file, struct pms_elf *elf);

#endif /* PMS_ELF_H */
