/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMS_OFFERS_FILE_H
#define PMS_OFFERS_FILE_H

#include "api/session.h"

int pms_offers_file_create(struct pms_session *session);

#endif /* PMS_OFFERS_FILE_H */
