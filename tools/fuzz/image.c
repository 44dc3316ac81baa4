/*
 * hbs_image_verify() accepts exactly the genuine images, in a TLV area that hbs.h allows.
 *
 * The oracle is a second parser, which hashes nothing: it compares with the genuine bytes.
 *
 * Input: a byte for the failing read, then the image.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

#define MAX_ENTRIES  12
#define INFO_MAGIC   0x6907
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Digest; Public key or Key hash with a classical signature; Key hash; Counter; Signature; E key.
 */
#define GRAMMAR "^D([PK]c)?KC?SE?$"

static const struct kind {
	uint16_t type;
	char letter;
	uint16_t shortest;
	uint16_t longest;
} kinds[] = {
	{0x10, 'D', 32, 32},     {0x01, 'K', 32, 32},     {0x02, 'P', 0, 422},
	{0x20, 'c', 0, 256},     {0x22, 'c', 0, 72},      {0x23, 'c', 0, 384},
	{0x24, 'c', 0, 64},      {0x30, 'E', 0, 256},     {0x31, 'E', 0, 40},
	{0x32, 'E', 0, 129},     {0x33, 'E', 0, 96},      {0x34, 'E', 0, 128},
	{0x48A0, 'C', 8, 8},     {0x26, 'S', 0, 65535},   {0x48A1, 'S', 0, 65535},
	{0x48A2, 'S', 0, 65535}, {0x48A3, 'S', 0, 65535}, {0x48A4, 'S', 0, 65535},
};

struct entry {
	size_t type;
	struct bytes value;
};

struct image {
	struct bytes hashed;
	struct entry entries[MAX_ENTRIES + 1];
	size_t count;
};

/* False unless the entries fill the area exactly. */
static bool parse(struct image *image, struct bytes rest)
{
	struct bytes header = rest;

	take(&header, 8);

	size_t hashed_size = take_number(&header, 2);

	hashed_size += take_number(&header, 2);
	hashed_size += take_number(&header, 4);
	image->hashed = take(&rest, hashed_size);
	if (rest.size < 4 || take_number(&rest, 2) != INFO_MAGIC) {
		return false;
	}

	size_t area_size = take_number(&rest, 2) - 4;
	struct bytes area = take(&rest, area_size);

	if (area.size != area_size) {
		return false;
	}
	for (image->count = 0; area.size >= 4 && image->count < MAX_ENTRIES; image->count++) {
		size_t type = take_number(&area, 2);
		size_t size = take_number(&area, 2);

		if (size > area.size) {
			return false;
		}
		image->entries[image->count] = (struct entry){type, take(&area, size)};
	}
	return area.size == 0;
}

static char letter_of(const struct entry *entry)
{
	for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++) {
		if (kind->type == entry->type && kind->shortest <= entry->value.size &&
		    entry->value.size <= kind->longest) {
			return kind->letter;
		}
	}
	return '?';
}

static bool follows_grammar(const char *letters)
{
	static regex_t grammar;
	static bool compiled;

	if (!compiled) {
		compiled = true;
		REQUIRE(regcomp(&grammar, GRAMMAR, REG_EXTENDED | REG_NOSUB) == 0);
	}
	return regexec(&grammar, letters, 0, NULL, 0) == 0;
}

static bool is_valid(struct bytes bytes)
{
	/* The last entry of each kind. */
	struct entry last['z'] = {0};
	char letters[MAX_ENTRIES + 1] = {0};
	struct image image;

	if (!parse(&image, bytes)) {
		return false;
	}
	for (size_t i = 0; i < image.count; i++) {
		letters[i] = letter_of(&image.entries[i]);
		last[(size_t)letters[i]] = image.entries[i];
	}
	for (size_t i = 0; i < genuine_count; i++) {
		struct bytes content = genuine[i].content;

		/* The genuine content is the hashed part of the image, then its digest. */
		if (same(image.hashed, take(&content, content.size - HBS_DIGEST_SIZE)) &&
		    same(last['D'].value, content) && same(last['K'].value, genuine[i].key_hash) &&
		    same(last['C'].value, genuine[i].counter) && last['S'].type == keys[i].scheme &&
		    same(last['S'].value, genuine[i].signature)) {
			return follows_grammar(letters);
		}
	}
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes rest = {data, size};
	size_t failing_read = take_number(&rest, 1);
	struct storage image;

	open_storage(&image, rest, failing_read);

	hbs_result result = hbs_image_verify(keys, genuine_count, &image.source);
	bool accepted = result == HBS_OK;

	REQUIRE(accepted == (is_valid(rest) && !image.failed));
	close_storage(&image, result);
	return 0;
}

/* Changing bytes rarely keeps the lengths right, so half the mutations change whole entries. */
static void mutate_entries(struct image *image, unsigned int seed)
{
	static const uint8_t filler[1024];
	struct entry *entries = image->entries;
	unsigned int choice = seed % 5;
	const struct kind *kind = &kinds[seed / 5 % COUNT(kinds)];
	size_t at = (seed >> 8) % image->count;
	size_t other = (seed >> 14) % (image->count + 1);
	size_t near_limit = (kind->longest + (seed >> 20) % 3 - 1) % sizeof(filler);
	struct entry entry = entries[at];

	if (choice <= 1) { /* drop or move */
		memmove(entries + at, entries + at + 1, (--image->count - at) * sizeof(entry));
		other %= image->count + 1;
	} else if (choice == 2) { /* invent */
		entry = (struct entry){kind->type, {filler, near_limit}};
	} else if (choice == 3) { /* rename */
		entries[at].type = kind->type;
	}
	if (choice != 0 && choice != 3) { /* insert what was moved, invented or is to be repeated */
		memmove(entries + other + 1, entries + other,
			(image->count++ - other) * sizeof(entry));
		entries[other] = entry;
	}
}

static uint8_t *put_header(uint8_t *out, size_t type, size_t size)
{
	const uint8_t header[4] = {(uint8_t)type, (uint8_t)(type >> 8), (uint8_t)size,
				   (uint8_t)(size >> 8)};

	return (uint8_t *)memcpy(out, header, sizeof(header)) + sizeof(header);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	uint8_t *original = exact_copy((struct bytes){data, size});
	struct bytes rest = {original, size};
	size_t start = take(&rest, 1).size;
	size_t area_size = 4;
	struct image image;
	bool by_entry = seed % 2 == 1 && parse(&image, rest) && image.count > 0;

	if (by_entry) {
		mutate_entries(&image, seed / 2);
		start += image.hashed.size;
		for (size_t i = 0; i < image.count; i++) {
			area_size += 4 + image.entries[i].value.size;
		}
	}
	if (by_entry && start + area_size <= max_size) {
		uint8_t *out = put_header(data + start, INFO_MAGIC, area_size);

		for (const struct entry *entry = image.entries; entry < image.entries + image.count;
		     entry++) {
			out = put_header(out, entry->type, entry->value.size);
			memcpy(out, entry->value.data, entry->value.size);
			out += entry->value.size;
		}
		size = start + area_size;
	} else {
		size = LLVMFuzzerMutate(data, size, max_size);
	}
	free(original);
	return size;
}
