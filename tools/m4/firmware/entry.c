/*
 * The verifier as a bootloader calls it: all input comes through the read callback.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "bytes.h"
#include "entry.h"

#ifndef BENCH_SCHEME
#define BENCH_SCHEME HBS_SCHEME_LMS
#endif

#ifdef BENCH_PARAMETERS
static const uint8_t bench_parameters[] = {BENCH_PARAMETERS};
#else
#define bench_parameters NULL
#endif

#define IN_MEMORY(bytes, size)                                                                     \
	(&(const struct hbs_source){hbs_read_memory, (void *)(bytes), 0, (size)})

int bench_verify(const uint8_t *key, size_t key_len, const uint8_t *message, size_t message_len,
		 const uint8_t *signature, size_t signature_len)
{
	const struct hbs_key trusted = {BENCH_SCHEME, (uint16_t)key_len, key, bench_parameters};

	return key_len > UINT16_MAX || hbs_verify(&trusted, IN_MEMORY(message, message_len), NULL,
						  IN_MEMORY(signature, signature_len)) != HBS_OK;
}

hbs_result verify_with(uint32_t scheme, const uint8_t *key, size_t key_size,
		       const uint8_t *parameters, const uint8_t *message, size_t message_size,
		       const uint8_t *signature, size_t signature_size)
{
	const struct hbs_key trusted = {(uint16_t)scheme, (uint16_t)key_size, key, parameters};

	return hbs_verify(&trusted, IN_MEMORY(message, message_size), NULL,
			  IN_MEMORY(signature, signature_size));
}

hbs_result image_check(const uint8_t digest[HBS_DIGEST_SIZE], const uint8_t *tlvs, size_t size)
{
	return hbs_image_check(hbs_keys, hbs_key_count, digest, IN_MEMORY(tlvs, size));
}

hbs_result image_verify(const uint8_t *image, size_t size)
{
	return hbs_image_verify(hbs_keys, hbs_key_count, IN_MEMORY(image, size));
}

void hash_in_pieces(uint8_t out[HBS_SHA256_SIZE], const uint8_t *data, size_t size, size_t piece)
{
	struct hbs_sha256 hash;

	hbs_sha256_init(&hash);
	for (size_t done = 0; done < size; done += piece) {
		hbs_sha256_update(&hash, data + done, size - done < piece ? size - done : piece);
	}
	hbs_sha256_final(&hash, out);
}
