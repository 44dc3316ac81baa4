/*
 * The store. Each change writes a whole new record to the other bank, and then erases the old one.
 *
 * - The old record must go. If it stayed, a glitch that spoilt one read of the new record would
 *   bring back the old list.
 * - It must not go too early. Bits whose programming was cut short may read well today and badly
 *   tomorrow. So the seal is programmed last, and only a sealed record displaces another.
 * - The seal itself may be such a bit. So a record that has no rival needs no seal.
 * - A bank that reads as erased may not be, so it is always erased before it is programmed.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "record.h"

#define SEAL  0x73534248U /* "HBSs" */
#define MAGIC 0x72534248U /* "HBSr" */

static uint8_t *record_of(struct hbs_store *store)
{
	return (uint8_t *)store->record;
}

static void store_le32(uint8_t bytes[4], uint32_t value)
{
	for (size_t i = 0; i < 4; i++) {
		bytes[i] = (uint8_t)(value >> 8 * i);
	}
}

/* Read the bytes [from, to) of the record in a bank. */
static bool fetch(struct hbs_store *store, size_t bank, size_t from, size_t to)
{
	const struct hbs_flash *flash = store->flash;

	return flash->read(flash->context, bank + from, record_of(store) + from, to - from) == 0;
}

/* Where the record in RAM ends, without its padding. */
static size_t end_of(struct hbs_store *store)
{
	return HBS_RECORD_LIST + hbs_list_size(hbs_stored_list(store));
}

HBS_OWN_FRAME static void hash_record(struct hbs_store *store, uint8_t digest[HBS_SHA256_SIZE])
{
	struct hbs_sha256 hash;

	hbs_sha256_init(&hash);
	hbs_sha256_update(&hash, record_of(store) + HBS_RECORD_MAGIC,
			  end_of(store) - HBS_RECORD_MAGIC);
	hbs_sha256_final(&hash, digest);
}

/* The claim of a bank, before its hash is checked. The higher wins, and 0 is none. */
static uint64_t rank_of(struct hbs_store *store, size_t bank)
{
	const uint8_t *record = record_of(store);

	if (!fetch(store, bank, 0, HBS_RECORD_FLOORS) ||
	    hbs_load_le32(record + HBS_RECORD_MAGIC) != MAGIC) {
		return 0;
	}
	return (uint64_t)(hbs_load_le32(record) == SEAL ? 2 : 1) << 32 |
	       hbs_load_le32(record + HBS_RECORD_SEQUENCE);
}

static bool load(struct hbs_store *store, size_t bank)
{
	const size_t keys = HBS_RECORD_LIST + HBS_LIST_KEYS;
	uint8_t digest[HBS_SHA256_SIZE];
	size_t end = fetch(store, bank, 0, keys) ? end_of(store) : 0;

	if (end <= keys || !fetch(store, bank, keys, end)) {
		return false;
	}
	hash_record(store, digest);
	return hbs_equal(digest, record_of(store) + HBS_RECORD_DIGEST, sizeof(digest));
}

hbs_result hbs_store_open(struct hbs_store *store, const struct hbs_flash *flash)
{
	store->flash = flash;
	store->state = HBS_ERROR_STORE;
	if (flash->bank_size < HBS_STORE_RECORD_SIZE) {
		return HBS_ERROR_STORE;
	}

	uint64_t first = rank_of(store, 0);
	uint64_t second = rank_of(store, flash->bank_size);
	unsigned int claims = (first != 0 ? 1U : 0U) + (second != 0 ? 1U : 0U);

	store->untidy = claims == 2;
	store->bank = second > first ? flash->bank_size : 0;
	for (; claims > 0; claims--) {
		if (load(store, store->bank)) {
			store->state = HBS_OK;
			break;
		}
		store->bank = flash->bank_size - store->bank;
	}
	return store->state;
}

uint32_t hbs_store_serial(const struct hbs_store *store)
{
	const uint8_t *list = (const uint8_t *)store->record + HBS_RECORD_LIST;

	return store->state == HBS_OK ? hbs_list_serial(list) : 0;
}

uint64_t hbs_store_floor(const struct hbs_store *store, unsigned int index)
{
	if (store->state != HBS_OK || index >= HBS_FLOOR_COUNT) {
		return UINT64_MAX;
	}
	return hbs_load_le64((const uint8_t *)store->record + HBS_RECORD_FLOORS +
			     (size_t)8 * index);
}

static bool begin_writing(const struct hbs_flash *flash)
{
	return flash->begin_writing == NULL || flash->begin_writing(flash->context) == 0;
}

static void end_writing(const struct hbs_flash *flash)
{
	if (flash->end_writing != NULL) {
		flash->end_writing(flash->context);
	}
}

static bool erase_other_bank(struct hbs_store *store)
{
	const struct hbs_flash *flash = store->flash;

	if (flash->erase(flash->context, flash->bank_size - store->bank, flash->bank_size) != 0) {
		return false;
	}
	store->untidy = false;
	return true;
}

hbs_result hbs_store_tidy(struct hbs_store *store)
{
	if (store->untidy && begin_writing(store->flash)) {
		(void)erase_other_bank(store);
		end_writing(store->flash);
	}
	return store->untidy ? HBS_ERROR_WRITE : HBS_OK;
}

hbs_result hbs_store_write(struct hbs_store *store)
{
	const struct hbs_flash *flash = store->flash;
	uint8_t *record = record_of(store);
	size_t bank = flash->bank_size - store->bank;
	size_t end = (end_of(store) + HBS_FLASH_UNIT - 1) / HBS_FLASH_UNIT * HBS_FLASH_UNIT;

	for (size_t i = end_of(store); i < end; i++) {
		record[i] = 0;
	}
	hbs_zero(record, HBS_FLASH_UNIT);
	store_le32(record, SEAL);
	store_le32(record + HBS_RECORD_SEQUENCE, hbs_load_le32(record + HBS_RECORD_SEQUENCE) + 1);
	hash_record(store, record + HBS_RECORD_DIGEST);

	bool begun = begin_writing(flash);
	bool written = begun && erase_other_bank(store) &&
		       flash->program(flash->context, bank + HBS_FLASH_UNIT,
				      record + HBS_FLASH_UNIT, end - HBS_FLASH_UNIT) == 0 &&
		       flash->program(flash->context, bank, record, HBS_FLASH_UNIT) == 0;
	bool in_force = hbs_store_open(store, flash) == HBS_OK && written && store->bank == bank;

	if (in_force) {
		(void)erase_other_bank(store); /* or else the next boot does it */
	}
	if (begun) {
		end_writing(flash);
	}
	return in_force ? HBS_OK : HBS_ERROR_WRITE;
}

hbs_result hbs_store_raise(struct hbs_store *store, unsigned int index, uint64_t value)
{
	if (store->state != HBS_OK || index >= HBS_FLOOR_COUNT) {
		return HBS_ERROR_STORE;
	}
	if (value <= hbs_store_floor(store, index)) {
		return HBS_OK;
	}

	uint8_t *floor = record_of(store) + HBS_RECORD_FLOORS + (size_t)8 * index;

	store_le32(floor, (uint32_t)value);
	store_le32(floor + 4, (uint32_t)(value >> 32));
	return hbs_store_write(store);
}
