/*
 * What the emulator can call. The linker keeps only the entries that a build asks for.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_TOOLS_ENTRY_H
#define HBS_TOOLS_ENTRY_H

#include <hbs/keys.h>
#include <hbs/sha256.h>

/* Returns 0 if the signature is valid. The build fixes the scheme. */
int bench_verify(const uint8_t *key, size_t key_len, const uint8_t *message, size_t message_len,
		 const uint8_t *signature, size_t signature_len);

/* hbs_verify() with every field of the key given. */
hbs_result verify_with(uint32_t scheme, const uint8_t *key, size_t key_size,
		       const uint8_t *parameters, const uint8_t *message, size_t message_size,
		       const uint8_t *signature, size_t signature_size);

/* hbs_image_check() and hbs_image_verify() with the keys that are built in. */
hbs_result image_check(const uint8_t digest[HBS_DIGEST_SIZE], const uint8_t *tlvs, size_t size);
hbs_result image_verify(const uint8_t *image, size_t size);

/* Hash `data` in updates of `piece` bytes, as MCUboot hashes an image. */
void hash_in_pieces(uint8_t out[HBS_SHA256_SIZE], const uint8_t *data, size_t size, size_t piece);

#endif /* HBS_TOOLS_ENTRY_H */
