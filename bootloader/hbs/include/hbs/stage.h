/*
 * What a first stage installs, rolls back and starts. The library must be compiled with HBS_TRUST.
 *
 * One number in the protected store, the floor, is the version of the last bootloader that got as
 * far as starting the application. Nothing below it is ever installed or started. The update, the
 * backup and the count of attempts lie in flash that the application can write, and are only hints.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_STAGE_H
#define HBS_STAGE_H

#include <stdbool.h>

#include <hbs/trust.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HBS_ERROR_VERSION 0xB4B4B4B4U /* the bootloader's version is not high enough */

/* How often a new bootloader is started before it is rolled back. */
#define HBS_STAGE_ATTEMPTS 3

/* Every offset and size that is programmed is a multiple of this. */
#define HBS_STAGE_UNIT 8

/*
 * The flash, with offsets that count from its start. The callbacks return 0, or anything else on
 * failure. A failure or a power cut may leave anything in the bytes that the call was to change.
 */
struct hbs_stage {
	int (*read)(void *context, size_t offset, void *out, size_t size);
	/* Erase every sector that the range touches. It starts at the start of one. */
	int (*erase)(void *context, size_t offset, size_t size);
	int (*program)(void *context, size_t offset, const void *data, size_t size);
	void *context;
	/* The bootloader and its backup, of `room` bytes each. They share no sector with others. */
	size_t installed;
	size_t backup;
	size_t room;
	/* The application's update slot: its start, its last sector, and the size of its sectors.
	 */
	size_t update;
	size_t trailer;
	size_t sector_size;
};

/* How to start the installed bootloader. */
struct hbs_start {
	/* The offset of its code, which follows its header. */
	size_t code;
	/* It has yet to prove itself, so a watchdog must reset the chip if it hangs. */
	bool on_trial;
};

/*
 * For the first stage, with the store open: install a pending bootloader, or go back from one that
 * is damaged or has used up its attempts. HBS_OK means that what is installed now may be started.
 */
HBS_MUST_CHECK hbs_result hbs_stage_boot(const struct hbs_stage *stage, struct hbs_trust *trust,
					 struct hbs_start *start);

/*
 * For the bootloader: whether the first stage may still roll it back. If so it must store no list,
 * since that could shut out the backup. This only calls `stage->read`.
 */
bool hbs_stage_on_trial(const struct hbs_stage *stage, const struct hbs_store *store);

/*
 * For the bootloader, on every boot, once it has an application to start: raise the floor to its
 * own version, which ends any trial. This only calls `stage->read`, and writes the store if need
 * be.
 */
HBS_MUST_CHECK hbs_result hbs_stage_keep(const struct hbs_stage *stage, struct hbs_store *store);

/* Whether this header is a bootloader's. MCUboot installs no such image as an application. */
bool hbs_is_bootloader(const uint8_t header[HBS_HEADER_SIZE]);

/*
 * For the application: whether the first stage would install `image`, which starts at its header
 * and is no longer than the bootloader's partition.
 */
HBS_MUST_CHECK hbs_result hbs_stage_check_update(struct hbs_trust *trust,
						 const struct hbs_source *image);

#ifdef __cplusplus
}
#endif

#endif /* HBS_STAGE_H */
