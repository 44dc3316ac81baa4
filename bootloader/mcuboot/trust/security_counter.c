/*
 * The back end of MCUboot's hardware downgrade prevention. Each image's counter is a floor in the
 * store.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <bootutil/bootutil_log.h>
#include <bootutil/fault_injection_hardening.h>
#include <bootutil/image.h>
#include <bootutil/security_cnt.h>
#include <mcuboot_config/mcuboot_config.h>
#include <sysflash/sysflash.h>

#include "area.h"
#include "trust.h"

BOOT_LOG_MODULE_DECLARE(mcuboot);

fih_ret boot_nv_security_counter_init(void)
{
	FIH_RET(FIH_SUCCESS);
}

fih_ret boot_nv_security_counter_get(uint32_t image_id, fih_int *security_cnt)
{
	uint64_t floor = hbs_store_floor(&hbs_mcuboot_trust.store, HBS_FLOOR_IMAGE(image_id));

	/* Without a list the floor is higher than any counter. */
	*security_cnt = fih_int_encode((int)(uint32_t)floor);
	FIH_RET(fih_ret_encode_zero_equality(floor > UINT32_MAX));
}

/*
 * After a permanent swap MCUboot takes the counter from the primary slot before it validates that.
 * It does so even if the swap gave up for lack of room, and left the application's own bytes there.
 * It then looks where the update has its counter, and in another image that place may be unsigned.
 */
static hbs_result check_origin_of_counter(uint32_t image_id, uint32_t counter)
{
#if defined(MCUBOOT_OVERWRITE_ONLY) || defined(MCUBOOT_DIRECT_XIP)
	return HBS_OK;
#else
	const struct hbs_source primary = hbs_area_source(FLASH_AREA_IMAGE_PRIMARY(image_id));
	struct image_header header;
	struct image_tlv_iter tlvs = {0};
	uint32_t offset, own;
	uint16_t size;
	hbs_result result = hbs_trust_image_verify(&hbs_mcuboot_trust, HBS_ROLE_IMAGE(image_id),
						   &primary, (uint8_t *)&header);

	if (result != HBS_OK) {
		return result;
	}
	if (bootutil_tlv_iter_begin(&tlvs, &header, primary.context, IMAGE_TLV_SEC_CNT, true) !=
		    0 ||
	    bootutil_tlv_iter_next(&tlvs, &offset, &size, NULL) != 0 || size != sizeof(own) ||
	    hbs_area_read(primary.context, offset, &own, sizeof(own)) != 0 || own != counter) {
		return HBS_ERROR_HEADER;
	}
	return HBS_OK;
#endif
}

int32_t boot_nv_security_counter_update(uint32_t image_id, uint32_t img_security_cnt)
{
	struct hbs_store *store = &hbs_mcuboot_trust.store;

	if (img_security_cnt <= hbs_store_floor(store, HBS_FLOOR_IMAGE(image_id))) {
		return 0;
	}

	hbs_result result = check_origin_of_counter(image_id, img_security_cnt);

	if (result == HBS_OK) {
		result = hbs_store_raise(store, HBS_FLOOR_IMAGE(image_id), img_security_cnt);
	}
	/* After an error MCUboot would boot nothing, and for good if the store stays unwritable. */
	if (result != HBS_OK) {
		BOOT_LOG_ERR("The security counter stays as it was: %s", hbs_result_text(result));
	}
	return 0;
}

/* Unlike a counter in fuses, this one can rise any number of times. */
fih_ret boot_nv_security_counter_is_update_possible(uint32_t image_id, uint32_t img_security_cnt)
{
	FIH_RET(FIH_SUCCESS);
}

#if defined(MCUBOOT_HW_ROLLBACK_PROT_LOCK)
#if !defined(CONFIG_BOOT_HBS_LOCK)
#error "CONFIG_MCUBOOT_HW_DOWNGRADE_PREVENTION_LOCK needs SB_CONFIG_BOOT_HBS_LOCK"
#endif

/* The whole store is locked before the jump, and another image's counter may rise until then. */
int32_t boot_nv_security_counter_lock(uint32_t image_id)
{
	return 0;
}
#endif
