/*
 * The first stage's decisions.
 *
 * An update takes four steps, and a boot works out from the flash alone which of them are left:
 *
 * 1. Copy the installed bootloader to the backup, and verify the copy.
 * 2. Copy the update over the installed one. If the power fails, the update is still pending.
 * 3. Erase the trailer. The update is no longer pending, and no attempt is marked.
 * 4. Mark an attempt in the trailer, and start the new bootloader. It raises the floor.
 *
 * No application runs between the first step and the raising of the floor, and afterwards the
 * backup is below the floor. So the application gains nothing from being able to write the hints.
 *
 * Against glitches, only judge() has to hold, in the manner of boot.c. The result is its last
 * verdict on the installed bootloader, whatever else a skipped instruction made the code do.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/stage.h>

#include "header.h"
#include "list.h"

#ifdef HBS_TRUST

#define IMAGE_F_NON_BOOTABLE 0x10U
#define TLV_INFO_SIZE        4
#define COPY_SIZE            256

/* MCUboot's boot_img_magic, for a flash that is written in units of up to 8 bytes. */
static const uint8_t pending_mark[16] = {0x77, 0xc2, 0x95, 0xf3, 0x60, 0xd2, 0xef, 0x7f,
					 0x35, 0x52, 0x50, 0x0f, 0x2c, 0xb6, 0x79, 0x80};

/* Installed first stages write this, so it can never change. */
static const uint8_t attempt_mark[HBS_STAGE_UNIT] = {'H', 'B', 'S', 't', 'r', 'i', 'a', 'l'};
static const uint8_t no_mark[HBS_STAGE_UNIT] = {0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

/* One of the three areas. The header is the one that was verified, if the verdict is HBS_OK. */
struct copy {
	struct hbs_check check;
	size_t offset;
	uint8_t header[HBS_HEADER_SIZE];
};

struct boot {
	const struct hbs_stage *stage;
	struct hbs_trust *trust;
	struct copy installed;
	struct copy update;
	struct copy backup;
};

/* Major, minor, revision and build number, as one number that orders them. */
HBS_OPAQUE static uint64_t version_in(const uint8_t header[HBS_HEADER_SIZE])
{
	const uint8_t *version = header + IH_VER;
	uint32_t release = (uint32_t)version[0] << 24 | (uint32_t)version[1] << 16 |
			   hbs_load_le16(version + 2);

	return (uint64_t)release << 32 | hbs_load_le32(version + 4);
}

static uint64_t floor_in(const struct hbs_store *store)
{
	return hbs_store_floor(store, HBS_FLOOR_BOOTLOADER);
}

bool hbs_is_bootloader(const uint8_t header[HBS_HEADER_SIZE])
{
	return hbs_load_le32(header + IH_MAGIC) == IMAGE_MAGIC &&
	       (hbs_load_le32(header + IH_FLAGS) & IMAGE_F_NON_BOOTABLE) != 0;
}

static bool holds(const struct hbs_stage *stage, size_t offset, const uint8_t *mark, size_t size)
{
	uint8_t found[sizeof(pending_mark)] = {0};

	return stage->read(stage->context, offset, found, size) == 0 &&
	       hbs_equal(found, mark, size);
}

/* Whether an image starts here. */
static bool read_header(const struct hbs_stage *stage, size_t offset,
			uint8_t header[HBS_HEADER_SIZE])
{
	return stage->read(stage->context, offset, header, HBS_HEADER_SIZE) == 0 &&
	       hbs_load_le32(header + IH_MAGIC) == IMAGE_MAGIC;
}

HBS_OPAQUE static void object_to_version(struct copy *copy, const struct hbs_store *store)
{
	if (version_in(copy->header) < floor_in(store)) {
		hbs_object(&copy->check, HBS_ERROR_VERSION);
	}
}

/* Give `copy` its verdict, and say whether that accepts it. */
HBS_OPAQUE static bool judge(struct boot *boot, struct copy *copy)
{
	const struct hbs_stage *stage = boot->stage;
	const struct hbs_source image = {stage->read, stage->context, copy->offset, stage->room};

	copy->check.verdict = HBS_UNDECIDED;
	copy->check.verdict =
		hbs_trust_image_verify(boot->trust, HBS_ROLE_BOOTLOADER, &image, copy->header);
	object_to_version(copy, &boot->trust->store);
	object_to_version(copy, &boot->trust->store);
	return copy->check.verdict == HBS_OK;
}

static bool is_newer(const struct copy *copy, const struct copy *other)
{
	return version_in(copy->header) > version_in(other->header);
}

static bool is_intact(const struct boot *boot)
{
	return boot->installed.check.verdict == HBS_OK;
}

static bool is_unproven(const struct boot *boot)
{
	return version_in(boot->installed.header) > floor_in(&boot->trust->store);
}

/* The bytes of an accepted image up to the end of its TLVs, or all the room if that is in doubt. */
static size_t size_of(const struct hbs_stage *stage, const struct copy *copy)
{
	uint8_t info[TLV_INFO_SIZE] = {0};
	uint64_t size = (uint64_t)hbs_load_le32(copy->header + IH_IMG_SIZE) +
			hbs_load_le16(copy->header + IH_HDR_SIZE) +
			hbs_load_le16(copy->header + IH_PROTECT_TLV_SIZE);

	if (size + sizeof(info) > stage->room ||
	    stage->read(stage->context, copy->offset + (size_t)size, info, sizeof(info)) != 0) {
		return stage->room;
	}
	size += hbs_load_le16(info + 2) + HBS_STAGE_UNIT - 1;
	return size < stage->room ? (size_t)size / HBS_STAGE_UNIT * HBS_STAGE_UNIT : stage->room;
}

HBS_OWN_FRAME static void write_copy(const struct hbs_stage *stage, size_t to,
				     const struct copy *from)
{
	uint32_t buffer[COPY_SIZE / 4];
	size_t size = size_of(stage, from);
	int error = stage->erase(stage->context, to, size);

	for (size_t done = 0; done < size && error == 0; done += sizeof(buffer)) {
		size_t rest = size - done;
		size_t part = rest < sizeof(buffer) ? rest : sizeof(buffer);

		error = stage->read(stage->context, from->offset + done, buffer, part);
		if (error == 0) {
			error = stage->program(stage->context, to + done, buffer, part);
		}
	}
}

/* Whatever the flash reported, only a verification says whether the copy is good. */
static bool replace(struct boot *boot, struct copy *to, const struct copy *from)
{
	to->check.verdict = HBS_UNDECIDED;
	write_copy(boot->stage, to->offset, from);
	return judge(boot, to);
}

/* Make sure of a way back. A bootloader that is itself unproven does not displace a backup. */
static bool back_up(struct boot *boot)
{
	return (is_unproven(boot) && judge(boot, &boot->backup)) ||
	       replace(boot, &boot->backup, &boot->installed);
}

/*
 * Whether the update's slot holds a bootloader. Swap using offset leaves the slot's first sector
 * empty, and the first stage outlives the choice of mode, so it looks in both places.
 */
static bool find_update(const struct hbs_stage *stage, struct copy *update)
{
	update->offset = stage->update;
	if (!read_header(stage, update->offset, update->header)) {
		update->offset += stage->sector_size;
		return read_header(stage, update->offset, update->header) &&
		       hbs_is_bootloader(update->header);
	}
	return hbs_is_bootloader(update->header);
}

static bool is_pending(const struct hbs_stage *stage)
{
	return holds(stage, stage->trailer + stage->sector_size - sizeof(pending_mark),
		     pending_mark, sizeof(pending_mark));
}

static void take_update(struct boot *boot)
{
	const struct hbs_stage *stage = boot->stage;

	if (judge(boot, &boot->update) &&
	    (!is_intact(boot) || (is_newer(&boot->update, &boot->installed) && back_up(boot)))) {
		(void)replace(boot, &boot->installed, &boot->update);
	}
	/* Should this fail, the attempts run out all the same, and the backup returns. */
	(void)stage->erase(stage->context, stage->trailer, stage->sector_size);
}

/* Use up an attempt, if one is left. A mark that a power cut tore counts as used. */
static bool mark_attempt(const struct hbs_stage *stage)
{
	for (size_t i = 0; i < HBS_STAGE_ATTEMPTS; i++) {
		size_t offset = stage->trailer + i * HBS_STAGE_UNIT;

		if (holds(stage, offset, no_mark, HBS_STAGE_UNIT)) {
			(void)stage->program(stage->context, offset, attempt_mark, HBS_STAGE_UNIT);
			if (holds(stage, offset, attempt_mark, HBS_STAGE_UNIT)) {
				return true;
			}
		}
	}
	return false;
}

/* Say whether the installed bootloader starts on trial. With no way back there is no trial. */
static bool try_or_roll_back(struct boot *boot)
{
	if (!is_unproven(boot) || !judge(boot, &boot->backup) ||
	    !is_newer(&boot->installed, &boot->backup)) {
		return false;
	}
	if (mark_attempt(boot->stage)) {
		return true;
	}
	(void)replace(boot, &boot->installed, &boot->backup);
	return false;
}

/* The backup comes first, because the update may be the one that was being rolled back. */
static void repair(struct boot *boot)
{
	if (judge(boot, &boot->backup)) {
		(void)replace(boot, &boot->installed, &boot->backup);
	} else if (find_update(boot->stage, &boot->update) && judge(boot, &boot->update)) {
		(void)replace(boot, &boot->installed, &boot->update);
	}
}

hbs_result hbs_stage_boot(const struct hbs_stage *stage, struct hbs_trust *trust,
			  struct hbs_start *start)
{
	struct boot boot = {.stage = stage, .trust = trust};

	boot.installed.check.verdict = HBS_UNDECIDED;
	boot.installed.offset = stage->installed;
	boot.backup.offset = stage->backup;

	(void)judge(&boot, &boot.installed);
	/* A pending application is MCUboot's business. */
	if (is_pending(stage) && find_update(stage, &boot.update)) {
		take_update(&boot);
	}
	start->on_trial = is_intact(&boot) && try_or_roll_back(&boot);
	if (!is_intact(&boot)) {
		repair(&boot);
	}
	start->code = stage->installed + hbs_load_le16(boot.installed.header + IH_HDR_SIZE);
	return hbs_end(&boot.installed.check);
}

bool hbs_stage_on_trial(const struct hbs_stage *stage, const struct hbs_store *store)
{
	uint8_t header[HBS_HEADER_SIZE] = {0}, backup[HBS_HEADER_SIZE] = {0};
	bool marked = false;

	for (size_t i = 0; i < HBS_STAGE_ATTEMPTS; i++) {
		marked |= holds(stage, stage->trailer + i * HBS_STAGE_UNIT, attempt_mark,
				HBS_STAGE_UNIT);
	}
	/* The marks outlast a rollback, and a store that cannot be written keeps its low floor. */
	return marked && read_header(stage, stage->installed, header) &&
	       version_in(header) > floor_in(store) && read_header(stage, stage->backup, backup) &&
	       version_in(header) > version_in(backup);
}

hbs_result hbs_stage_keep(const struct hbs_stage *stage, struct hbs_store *store)
{
	uint8_t header[HBS_HEADER_SIZE] = {0};

	/* A floor that came from anything but a header could shut out every bootloader for good. */
	if (!read_header(stage, stage->installed, header)) {
		return HBS_ERROR_FORMAT;
	}
	return hbs_store_raise(store, HBS_FLOOR_BOOTLOADER, version_in(header));
}

hbs_result hbs_stage_check_update(struct hbs_trust *trust, const struct hbs_source *image)
{
	uint8_t header[HBS_HEADER_SIZE] = {0};
	hbs_result result = hbs_trust_image_verify(trust, HBS_ROLE_BOOTLOADER, image, header);

	if (result != HBS_OK) {
		return result;
	}
	if (!hbs_is_bootloader(header)) {
		return HBS_ERROR_ROLE;
	}
	/* While an application runs, the floor is the version of the installed bootloader. */
	return version_in(header) > floor_in(&trust->store) ? HBS_OK : HBS_ERROR_VERSION;
}

#endif /* HBS_TRUST */
