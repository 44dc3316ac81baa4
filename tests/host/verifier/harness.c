/*
 * Runs the verifier on requests from stdin, and reports how it used the read callback.
 *
 * A request is numbers and fields. A field is a 32-bit little-endian length and that many bytes, or
 * a length of all ones for NULL. Each gets an allocation of its exact size, so that ASan sees any
 * overrun.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hbs/boot.h>

#include "schemes.h"

#define MAX_KEYS   8
#define MAX_FIELDS (3 * MAX_KEYS + 8)

/* Sources start here, so that a read which forgets the source's offset is caught. */
#define BASE 0x1000

enum request {
	VERIFY,
	VERIFY_INTERNAL,
	IMAGE_CHECK,
	IMAGE_VERIFY,
	BOOT_CHECK,
	MAY_JUMP
};

struct field {
	uint8_t *bytes;
	size_t size;
};

struct storage {
	struct field data;
	uint8_t *times_read;
};

static uint8_t *allocations[MAX_FIELDS];
static size_t allocation_count;
static uint32_t reads;
static uint32_t failing_read;

/* What a request answers besides its result: the permit, or the text. */
static struct field output;

static void insist(bool condition, const char *complaint)
{
	if (!condition) {
		(void)fprintf(stderr, "%s\n", complaint);
		abort();
	}
}

static uint8_t *allocate(size_t size)
{
	/* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): an empty field has no bytes */
	uint8_t *bytes = calloc(size, 1);

	insist(bytes != NULL && allocation_count < MAX_FIELDS, "out of memory");
	allocations[allocation_count++] = bytes;
	return bytes;
}

static uint32_t next_number(void)
{
	uint8_t bytes[4];

	if (fread(bytes, sizeof(bytes), 1, stdin) != 1) {
		exit(0);
	}
	return hbs_load_le32(bytes);
}

static struct field next_field(void)
{
	uint32_t size = next_number();
	struct field field = {NULL, 0};

	if (size != UINT32_MAX) {
		field.size = size;
		field.bytes = allocate(size);
		insist(fread(field.bytes, 1, size, stdin) == size, "short request");
	}
	return field;
}

static int read_storage(void *context, size_t offset, void *out, size_t size)
{
	struct storage *storage = context;

	insist(offset >= BASE && size <= storage->data.size &&
		       offset - BASE <= storage->data.size - size,
	       "read outside the source");
	insist(failing_read == 0 || reads < failing_read, "read after a failed read");
	if (++reads == failing_read) {
		return -1;
	}
	for (size_t i = 0; i < size; i++) {
		insist(storage->times_read[offset - BASE + i]++ == 0, "a byte was read twice");
	}
	memcpy(out, storage->data.bytes + (offset - BASE), size);
	return 0;
}

static struct hbs_source next_source(struct storage *storage)
{
	storage->data = next_field();
	storage->times_read = allocate(storage->data.size);
	return (struct hbs_source){read_storage, storage, BASE, storage->data.size};
}

static hbs_result verify_internal(const struct hbs_key *key, const struct hbs_source *message,
				  const struct hbs_source *signature)
{
	const struct hbs_message whole = {message, NULL};
	struct hbs_check check;

	hbs_begin(&check, signature);
	hbs_slh_dsa_check(&check, key, &whole, NULL, 0);
	return hbs_end(&check);
}

static struct hbs_location next_location(void)
{
	struct hbs_location location;

	location.header = next_field().bytes;
	location.device = next_number();
	location.offset = next_number();
	return location;
}

static struct hbs_permit *next_permit(void)
{
	output = next_field();
	insist(output.bytes == NULL || output.size == sizeof(struct hbs_permit), "not a permit");
	return (struct hbs_permit *)output.bytes;
}

static hbs_result boot_check(const struct hbs_key *keys, size_t key_count, const uint8_t *digest,
			     const struct hbs_source *tlvs)
{
	struct hbs_candidate candidate = {.digest = digest, .tlvs = *tlvs};

	candidate.location = next_location();
	candidate.slot_kind = next_number();
	candidate.loader_result = next_number();
	candidate.loader_success = next_number();
	candidate.hashed_header = next_field().bytes;
	return hbs_boot_check(keys, key_count, &candidate, next_permit());
}

static hbs_result may_jump(void)
{
	const struct hbs_location target = next_location();

	return hbs_boot_may_jump(next_permit(), &target);
}

static void serve(void)
{
	uint32_t request = next_number();
	uint32_t key_count = next_number();
	struct hbs_key keys[MAX_KEYS] = {0};
	struct storage message_storage, input_storage;

	insist(key_count <= MAX_KEYS, "too many keys");
	failing_read = next_number();
	reads = 0;
	output.size = 0;
	for (size_t i = 0; i < key_count; i++) {
		uint16_t scheme = (uint16_t)next_number();
		struct field raw = next_field();

		keys[i] =
			(struct hbs_key){scheme, (uint16_t)raw.size, raw.bytes, next_field().bytes};
	}

	const struct hbs_source message = next_source(&message_storage);
	const uint8_t *counter = next_field().bytes;
	const struct hbs_source input = next_source(&input_storage);
	size_t unread = 0;
	hbs_result result;

	if (request == VERIFY) {
		result = hbs_verify(keys, &message, counter, &input);
	} else if (request == VERIFY_INTERNAL) {
		result = verify_internal(keys, &message, &input);
	} else if (request == IMAGE_CHECK) {
		result = hbs_image_check(keys, key_count, message_storage.data.bytes, &input);
	} else if (request == BOOT_CHECK) {
		result = boot_check(keys, key_count, message_storage.data.bytes, &input);
	} else if (request == MAY_JUMP) {
		result = may_jump();
	} else {
		result = hbs_image_verify(keys, key_count, &input);
	}
	for (size_t i = 0; i < input.size; i++) {
		unread += input_storage.times_read[i] == 0;
	}
	printf("%lu %lu %zu ", (unsigned long)result, (unsigned long)reads, unread);
	for (size_t i = 0; i < output.size; i++) {
		printf("%02x", output.bytes[i]);
	}
	printf("\n");
	insist(fflush(stdout) == 0, "cannot answer");
}

int main(void)
{
	for (;;) {
		serve();
		while (allocation_count > 0) {
			free(allocations[--allocation_count]);
		}
	}
}
