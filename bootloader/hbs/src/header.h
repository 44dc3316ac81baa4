/*
 * MCUboot's image header: struct image_header in bootutil/image.h. Its numbers are little-endian.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_HEADER_H
#define HBS_HEADER_H

#include <hbs/boot.h>

/* The offsets of the fields, within HBS_HEADER_SIZE bytes. */
#define IH_MAGIC            0
#define IH_LOAD_ADDR        4
#define IH_HDR_SIZE         8
#define IH_PROTECT_TLV_SIZE 10
#define IH_IMG_SIZE         12
#define IH_FLAGS            16
#define IH_VER              20

#define IMAGE_MAGIC 0x96f3b83dU

#define IMAGE_F_ENCRYPTED_AES128 0x004U
#define IMAGE_F_ENCRYPTED_AES256 0x008U
#define IMAGE_F_ROM_FIXED        0x100U

#endif /* HBS_HEADER_H */
