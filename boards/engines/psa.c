/*
 * Whatever engine stands behind the PSA Crypto API.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <psa/crypto.h>

#include <hbs/engine.h>

bool hbs_engine_open(void)
{
	return psa_crypto_init() == PSA_SUCCESS;
}

bool hbs_engine_hash(uint8_t digest[HBS_SHA256_SIZE], const uint8_t *message, size_t size)
{
	size_t written = 0;
	psa_status_t status =
		psa_hash_compute(PSA_ALG_SHA_256, message, size, digest, HBS_SHA256_SIZE, &written);

	return status == PSA_SUCCESS && written == HBS_SHA256_SIZE;
}

/* The API has no way to shut down, and others may still be using it. */
void hbs_engine_close(void)
{
}
