/*
 * MCUboot v2.2 has serial recovery say where in its slot an image starts.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_MCUBOOT_START_OFFSET_H
#define HBS_MCUBOOT_START_OFFSET_H

#include <mcuboot_config/mcuboot_config.h>

#if defined(HBS_MCUBOOT_HAS_START_OFFSET) && defined(MCUBOOT_SWAP_USING_OFFSET) &&                 \
	defined(MCUBOOT_SERIAL_RECOVERY)
#define START_OFFSET_PARAMETER , uint32_t start_offset
#define START_OFFSET_ARGUMENT  , start_offset
#define START_OFFSET           start_offset
#else
#define START_OFFSET_PARAMETER
#define START_OFFSET_ARGUMENT
#define START_OFFSET 0
#endif

#endif /* HBS_MCUBOOT_START_OFFSET_H */
