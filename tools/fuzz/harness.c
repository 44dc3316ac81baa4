/*
 * The genuine signatures, and the storage that watches its reader.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

/* A source need not start at zero, so this one does not. */
#define STORAGE_START 0x20000

struct hbs_key keys[MAX_GENUINE];
struct genuine genuine[MAX_GENUINE];
size_t genuine_count;

void require(bool holds, const char *text)
{
	if (!holds) {
		fprintf(stderr, "Oracle violated: %s\n", text);
		abort();
	}
}

bool same(struct bytes a, struct bytes b)
{
	return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

struct bytes take(struct bytes *rest, size_t size)
{
	struct bytes front = {rest->data, size < rest->size ? size : rest->size};

	rest->data += front.size;
	rest->size -= front.size;
	return front;
}

size_t take_number(struct bytes *rest, size_t size)
{
	struct bytes digits = take(rest, size);
	size_t number = 0;

	for (size_t i = 0; i < digits.size; i++) {
		number |= (size_t)digits.data[i] << (8 * i);
	}
	return number;
}

uint8_t *exact_copy(struct bytes bytes)
{
	/* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): ASan allows a size of zero */
	uint8_t *copy = malloc(bytes.size);

	REQUIRE(copy != NULL);
	return memcpy(copy, bytes.data, bytes.size);
}

static struct bytes take_field(struct bytes *rest)
{
	return take(rest, take_number(rest, 4));
}

/* libFuzzer calls this once. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static uint8_t contents[1 << 20];
	const char *path = getenv("HBS_GENUINE");
	FILE *file = path != NULL ? fopen(path, "rb") : NULL;

	(void)argc;
	(void)argv;
	REQUIRE(file != NULL);

	struct bytes rest = {contents, fread(contents, 1, sizeof(contents), file)};

	REQUIRE(rest.size > 0 && feof(file));
	fclose(file);
	for (; rest.size > 0; genuine_count++) {
		REQUIRE(genuine_count < MAX_GENUINE);

		uint16_t scheme = (uint16_t)take_number(&rest, 2);
		struct bytes key = take_field(&rest);
		struct bytes parameters = take_field(&rest);

		keys[genuine_count] =
			(struct hbs_key){scheme, (uint16_t)key.size, exact_copy(key),
					 parameters.size > 0 ? exact_copy(parameters) : NULL};
		genuine[genuine_count].key_hash = take_field(&rest);
		genuine[genuine_count].content = take_field(&rest);
		genuine[genuine_count].counter = take_field(&rest);
		genuine[genuine_count].signature = take_field(&rest);
	}
	return 0;
}

static int read_storage(void *context, size_t offset, void *out, size_t size)
{
	struct storage *storage = context;
	size_t start = offset - STORAGE_START;

	REQUIRE(!storage->failed);
	REQUIRE(start <= storage->bytes.size && size <= storage->bytes.size - start);
	REQUIRE(memchr(storage->seen + start, true, size) == NULL);
	memset(storage->seen + start, true, size);
	storage->unread -= size;

	/* A failing read delivers the right bytes too, so ignoring the failure would accept. */
	memcpy(out, storage->bytes.data + start, size);
	storage->failed = --storage->reads_until_failure == 0;
	return storage->failed ? -1 : 0;
}

void open_storage(struct storage *storage, struct bytes bytes, size_t failing_read)
{
	*storage = (struct storage){
		.source = {read_storage, storage, STORAGE_START, bytes.size},
		.bytes = bytes,
		.seen = calloc(bytes.size + 1, sizeof(bool)),
		.unread = bytes.size,
		.reads_until_failure = failing_read > 0 ? failing_read : SIZE_MAX,
	};
	REQUIRE(storage->seen != NULL);
}

void close_storage(struct storage *storage, hbs_result result)
{
	free(storage->seen);
	REQUIRE(result == HBS_OK || result == HBS_ERROR_SIGNATURE || result == HBS_ERROR_KEY ||
		result == HBS_ERROR_FORMAT || result == HBS_ERROR_DIGEST ||
		result == HBS_ERROR_READ);
	REQUIRE(!storage->failed || result == HBS_ERROR_READ);
}
