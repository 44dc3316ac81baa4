/*
 * Read before MCUboot's main.c, so that its last step before the jump is our check of the target.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_MCUBOOT_JUMP_H
#define HBS_MCUBOOT_JUMP_H

#include <bootutil/bootutil.h>
#include <bootutil/mcuboot_status.h>

/* Returns only if `response` names the image that bootutil_img_validate() accepted last. */
void hbs_mcuboot_require_permit(const struct boot_rsp *response);

#if defined(HBS_MCUBOOT_HAS_DO_BOOT_H)

#include <do_boot.h>

#define do_boot(response) (hbs_mcuboot_require_permit(response), do_boot(response))

#else

/*
 * Here main.c defines do_boot() itself, which a macro of that name would garble. So the check goes
 * with the status that main() reports last; bootloader.cmake makes sure that nothing lies between.
 *
 * main() has its own `rsp`. This one lets the other reports compile, and is defined nowhere.
 */
extern struct boot_rsp rsp;

static inline void hbs_mcuboot_report(mcuboot_status_type_t status)
{
	(void)status;
	mcuboot_status_change(status);
}

#undef mcuboot_status_change
#define mcuboot_status_change(status)                                                              \
	do {                                                                                       \
		hbs_mcuboot_report(status);                                                        \
		if ((status) == MCUBOOT_STATUS_BOOTABLE_IMAGE_FOUND) {                             \
			hbs_mcuboot_require_permit(&rsp);                                          \
		}                                                                                  \
	} while (0)

#endif

#endif /* HBS_MCUBOOT_JUMP_H */
