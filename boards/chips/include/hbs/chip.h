/*
 * The flash of one chip, driven through its registers, for code that may have no RTOS under it.
 * Offsets count from the start of the flash. Every call returns only once the flash is idle.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_CHIP_H
#define HBS_CHIP_H

#include <stdbool.h>
#include <stdint.h>

#define HBS_CHIP_MUST_CHECK __attribute__((warn_unused_result))

/* What is programmed starts and ends at a multiple of this, on every chip. */
#define HBS_CHIP_WRITE_SIZE 8u

/* The size of the sector that holds `offset`. */
uint32_t hbs_chip_sector_size(uint32_t offset);

/* Erases whole sectors, in rising order. A range that splits a sector is refused untouched. */
HBS_CHIP_MUST_CHECK bool hbs_chip_erase(uint32_t offset, uint32_t size);

/* Programs erased flash in rising order. `data` may be unaligned, and may itself be in flash. */
HBS_CHIP_MUST_CHECK bool hbs_chip_program(uint32_t offset, const void *data, uint32_t size);

/* Whether any part of the range is protected. */
bool hbs_chip_is_protected(uint32_t offset, uint32_t size);

/* Whether nothing lasting stands in the way of hbs_chip_lock(). This changes nothing. */
bool hbs_chip_can_lock(void);

/*
 * The lock. A port that has a flash driver of its own supplies only these three. The chip protects
 * whole units (regions or sectors), so each call acts on every unit that the range touches.
 */

/*
 * Makes the range writable until it is protected again. That can mean programming option bytes, so
 * call it only when there is something to write. It fails after hbs_chip_lock(), and on some chips
 * after hbs_chip_protect() of the same unit, until the next reset.
 */
HBS_CHIP_MUST_CHECK bool hbs_chip_open(uint32_t offset, uint32_t size);

/* Protects the range, and leaves a later loader free to open others. */
HBS_CHIP_MUST_CHECK bool hbs_chip_protect(uint32_t offset, uint32_t size);

/*
 * Protects the range, makes sure that the next reset starts the same loader, and stops all software
 * from lifting any protection until then. Call it on every boot, as the last flash operation before
 * the application, and start nothing if it fails. It mends whatever a power cut left open.
 */
HBS_CHIP_MUST_CHECK bool hbs_chip_lock(uint32_t offset, uint32_t size);

#endif /* HBS_CHIP_H */
