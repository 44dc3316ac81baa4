/*
 * What the installer's files share.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_INSTALLER_PRIVATE_H
#define HBS_INSTALLER_PRIVATE_H

#include <stddef.h>

#include <hbs/installer.h>

#include "plan.h"

/* The end of a slot, as MCUboot writes it on chips whose write unit is at most 8 bytes. */
#define TRAILER_MAGIC_SIZE 16U
#define TRAILER_IMAGE_OK   24U /* from the end */

struct job {
	struct plan plan;
	/* The copy of the body that the pieces are read from. */
	uint32_t body;
};

/* flash.c */
extern const uint8_t trailer_magic[TRAILER_MAGIC_SIZE];

const uint8_t *flash_at(uint32_t offset);
bool flash_holds(uint32_t offset, const void *data, uint32_t size);
bool flash_is_blank(uint32_t offset, uint32_t size);
bool flash_erase(struct range range);
/* Programs the units that differ, which must be blank, and reads them back. */
bool flash_write(uint32_t offset, const void *data, uint32_t size);
/* The `read` of a struct hbs_source over the flash as the job, its context, will leave it. */
int read_outcome(void *context, size_t offset, void *out, size_t size);

static inline uint32_t end_of(struct range range)
{
	return range.offset + range.size;
}

/* checks.c. This writes nothing. */
enum hbs_doubt find_doubt(struct job *job);

/* main.c. `body` is the address of the copy that was started. */
_Noreturn void installer_main(const uint8_t *body);

/* entry.S */
_Noreturn void installer_reset(void);

/* chips/. The first runs from flash, before there is any static data. */
void installer_prepare_chip(void);
void installer_feed_watchdog(void);

#endif /* HBS_INSTALLER_PRIVATE_H */
