/*
 * The areas of a struct hbs_stage. The build defines the STAGE_* macros from the devicetree, for
 * the first stage and for MCUboot alike.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_FIRST_STAGE_LAYOUT_H
#define HBS_FIRST_STAGE_LAYOUT_H

#define STAGE_AREAS                                                                                \
	.installed = STAGE_INSTALLED, .update = STAGE_UPDATE, .backup = STAGE_BACKUP,              \
	.room = STAGE_ROOM, .trailer = STAGE_TRAILER, .sector_size = STAGE_SECTOR_SIZE

#endif /* HBS_FIRST_STAGE_LAYOUT_H */
