/*
 * The functions of contracts.h, in every state that their `requires` allows.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "contracts.h"

/* An object of exactly `size` bytes, none of them initialised. */
static uint8_t *room(size_t size)
{
	return malloc(size);
}

void prove_bytes(size_t size)
{
	hbs_copy(room(size), any_bytes(size), size);
	hbs_zero(room(size), size);
	if (size == 16 || size == 24 || size == 32) {
		hbs_store_words(room(size), (const uint32_t *)any_bytes(size), size / 4);
	}
}

void prove_sha256_blocks(size_t count)
{
	uint32_t state[8];

	scramble((uint8_t *)state, sizeof(state));
	hbs_sha256_blocks(state, any_bytes(count * HBS_SHA256_BLOCK_SIZE), count);
}

/* Any length that leaves `used` bytes in the block. */
static size_t any_length(size_t block_size, size_t used)
{
	return block_size * any_size(0, SIZE_MAX / block_size) + used;
}

static void update_sha256(struct hbs_sha256 hash, size_t size)
{
	uint8_t *data = any_bytes(size);

	hbs_sha256_update(&hash, data, size);
	free(data);

	size_t used = hash.size % HBS_SHA256_BLOCK_SIZE;

	/*@ assert WRITTEN(&hash.block[0], used); */
	(void)used;
}

static void finish_sha256(struct hbs_sha256 hash, size_t size)
{
	hbs_sha256_truncate(&hash, room(size), size);
}

/* The cases are the numbers of bytes that wait in the block. */
void prove_sha256(size_t used)
{
	struct hbs_sha256 fresh;
	struct hbs_sha256 hash;

	hbs_sha256_init(&fresh);
	/*@ assert fresh.size == 0; */

	scramble((uint8_t *)hash.state, sizeof(hash.state));
	scramble(hash.block, used);
	hash.size = any_length(HBS_SHA256_BLOCK_SIZE, used);
	finish_sha256(hash, 16);
	finish_sha256(hash, 24);
	finish_sha256(hash, 32);

	size_t size = any_size(0, LONGEST_PIECE);

	/*@ split size; */
	update_sha256(hash, size);
	/*@ merge size; */
}

#if HBS_WITH_SHA512
static void finish_sha512(struct hbs_sha512 hash, size_t size)
{
	hbs_sha512_final(&hash, room(size), size);
}

/* The number is the size of an update, and then how many bytes wait in the block at the end. */
void prove_sha512(size_t number)
{
	struct hbs_sha512 hash;

	scramble((uint8_t *)&hash, sizeof(hash));
	hbs_sha512_update(&hash, any_bytes(number), number);
	if (number < HBS_SHA512_BLOCK_SIZE) {
		scramble((uint8_t *)&hash, sizeof(hash));
		hash.size = any_length(HBS_SHA512_BLOCK_SIZE, number);
		finish_sha512(hash, 16);
		finish_sha512(hash, 24);
		finish_sha512(hash, 32);
		finish_sha512(hash, 64);
	}
}
#endif

#if HBS_WITH_SHAKE
static void open_shake(struct hbs_shake *hash, size_t rate)
{
	scramble((uint8_t *)hash->lanes, sizeof(hash->lanes));
	hash->rate = rate;
	hash->used = any_size(0, rate - 1);
}

/* Two cases for each size, one for each rate. */
void prove_shake(size_t number)
{
	size_t rate = number % 2 ? HBS_SHAKE128_RATE : HBS_SHAKE256_RATE;
	size_t size = number / 2;
	struct hbs_shake hash;

	open_shake(&hash, rate);
	hbs_shake_update(&hash, any_bytes(size), size);
	if (size == 16 || size == 24 || size == 32 || size == 64) {
		open_shake(&hash, rate);
		hbs_shake_final(&hash, room(size), size);
	}
}
#endif

void prove_read(size_t size)
{
	const struct hbs_source storage = any_source();
	struct hbs_check check;

	hbs_begin(&check, &storage);
	hbs_read(&check, room(size), size);
}

/* Four cases for each suite: three sizes of message in memory, then any storage. */
void prove_message(size_t number)
{
	static const uint8_t sizes[3] = {32, 48, 56};
	const struct hbs_source signature = any_source();
	struct hbs_source source = any_source();
	const uint8_t *counter = any_bytes(HBS_COUNTER_SIZE);
	const struct hbs_message message = {&source, any_size(0, 1) ? counter : NULL};
	uint8_t buffer[HBS_MESSAGE_CHUNK];
	struct hbs_check check;
	struct hbs_hash hash;

	hbs_begin(&check, &signature);
	if (number % 4 < 3) {
		source.read = hbs_read_memory;
		source.offset = 0;
		source.size = sizes[number % 4];
		source.context = any_bytes(source.size);
	}

	/* An empty update leaves all that the contracts know of an open hash, and no more. */
	hbs_hash_init(&hash, 1U << (number / 4));
	hbs_hash_update(&hash, buffer, 0);
	hbs_hash_message(&check, &hash, &message, buffer);
}
