/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads an ELF file's build id. The kernel's own reader is not exported. */
#ifndef PMS_BUILD_ID_H
#define PMS_BUILD_ID_H

#include <linux/fs.h>

u32 pms_build_id_read(struct file *file, u8 *id, size_t size);

#endif /* PMS_BUILD_ID_H */
