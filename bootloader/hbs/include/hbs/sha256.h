/*
 * SHA-256 (FIPS 180-4), for the verifier and for hashing the image.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_SHA256_H
#define HBS_SHA256_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HBS_SHA256_SIZE       32
#define HBS_SHA256_BLOCK_SIZE 64

/* Hashes a message of up to SIZE_MAX bytes. */
struct hbs_sha256 {
	uint32_t state[8];
	size_t size;
	uint8_t block[HBS_SHA256_BLOCK_SIZE];
};

void hbs_sha256_init(struct hbs_sha256 *hash);
void hbs_sha256_update(struct hbs_sha256 *hash, const void *data, size_t size);
void hbs_sha256_final(struct hbs_sha256 *hash, uint8_t out[HBS_SHA256_SIZE]);

/*
 * Compress `count` blocks, at least one and at any alignment, into the words H0 to H7 of `state`.
 *
 * With HBS_EXTERNAL_SHA256 the application defines this function, and all hashing goes through it.
 */
void hbs_sha256_blocks(uint32_t state[8], const uint8_t *blocks, size_t count);

/*
 * With HBS_SHA256_ENGINE the application defines this function, and the library tries it before
 * hbs_sha256_blocks(). It does the same and returns 0, or returns anything else if the engine
 * failed, is busy, or would be slower for so few blocks. It may then leave anything in `state`,
 * and the library compresses these blocks itself. It must not wait for the engine without limit.
 */
int hbs_sha256_engine(uint32_t state[8], const uint8_t *blocks, size_t count);

/*
 * With HBS_SHA256_MESSAGES the application defines this function, for an engine that pads by itself
 * and cannot load a state. It hashes one whole message, at any alignment, and returns 0. If it
 * returns anything else, it may leave anything in `digest`, and the caller hashes in software. It
 * must not wait for the engine without limit.
 *
 * The library offers it each step of an LMS chain, and a bootloader can offer it the image.
 */
int hbs_sha256_message(uint8_t digest[HBS_SHA256_SIZE], const uint8_t *message, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* HBS_SHA256_H */
