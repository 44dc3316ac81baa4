/*
 * Verifies an uploaded image in the application. The bootloader still decides what boots.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <bootutil/image.h>
#include <zephyr/dfu/mcuboot.h>
#include <zephyr/storage/flash_map.h>

#include <hbs/keys.h>
#include <hbs/update.h>

#include "../trust/upload.h"

static int read_area(void *context, size_t offset, void *out, size_t size)
{
	return flash_area_read(context, (off_t)offset, out, size);
}

/* With a `digest`, `image` is only the unprotected TLVs. */
static hbs_result judge(const struct hbs_source *image, const struct image_header *header,
			const uint8_t *digest)
{
#if defined(CONFIG_HBS_TRUST)
	const struct flash_area *area = image->context;

	return hbs_trust_check_upload(area->fa_id, header, digest, image);
#else
	return digest != NULL ? hbs_image_check(hbs_keys, hbs_key_count, digest, image)
			      : hbs_image_verify(hbs_keys, hbs_key_count, image);
#endif
}

/* The hash covers the plain text, which only the bootloader can get. So take the image's word. */
static hbs_result check_stated_hash(const struct hbs_source *image,
				    const struct image_header *header)
{
	struct {
		struct image_tlv_info info;
		struct image_tlv entry;
		uint8_t digest[HBS_DIGEST_SIZE];
	} first;
	uint64_t hashed =
		(uint64_t)header->ih_hdr_size + header->ih_img_size + header->ih_protect_tlv_size;
	struct hbs_source tlvs = *image;

	if (hashed + sizeof(first) > image->size) {
		return HBS_ERROR_FORMAT;
	}
	tlvs.offset += (size_t)hashed;
	tlvs.size -= (size_t)hashed;
	if (tlvs.read(tlvs.context, tlvs.offset, &first, sizeof(first)) != 0) {
		return HBS_ERROR_READ;
	}
	/* This refuses an area that does not start with the hash. */
	return judge(&tlvs, header, first.digest);
}

static hbs_result check_image(const struct hbs_source *image)
{
	struct image_header header;

	if (image->read(image->context, image->offset, &header, sizeof(header)) != 0) {
		return HBS_ERROR_READ;
	}
	if (header.ih_magic == IMAGE_MAGIC && IS_ENCRYPTED(&header)) {
		return check_stated_hash(image, &header);
	}
	return judge(image, &header, NULL);
}

hbs_result hbs_check_upload(uint8_t area_id)
{
	const struct flash_area *area;

	if (flash_area_open(area_id, &area) != 0) {
		return HBS_ERROR_READ;
	}

	/* Swap using offset keeps the first sector of the slot free. */
	size_t start = boot_get_image_start_offset(area_id);
	const struct hbs_source image = {read_area, (void *)area, start, area->fa_size - start};
	hbs_result result = check_image(&image);

	flash_area_close(area);
	return result;
}
