/*
 * One interface to the hash function of every suite.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_HASH_H
#define HBS_HASH_H

#include <hbs/config.h>

#include "sha256_internal.h"
#include "sha512.h"
#include "shake.h"
#include "suite.h"

#if HBS_WITH_SHA512 || HBS_WITH_SHAKE

struct hbs_hash {
	unsigned int suite;
	union {
		struct hbs_sha256 sha256;
#if HBS_WITH_SHA512
		struct hbs_sha512 sha512;
#endif
#if HBS_WITH_SHAKE
		struct hbs_shake shake;
#endif
	} as;
};

/* HBS_SHA2_N64 is SHA-512; the other SHA-2 suites are SHA-256. */
void hbs_hash_init(struct hbs_hash *hash, unsigned int suite);
void hbs_hash_update(struct hbs_hash *hash, const uint8_t *data, size_t size);

/* Write the first `size` bytes of the hash. For SHA-256, that is 16, 24 or 32. */
void hbs_hash_final(struct hbs_hash *hash, uint8_t *out, size_t size);

#else /* The same with only SHA-256 to choose from. */

struct hbs_hash {
	union {
		struct hbs_sha256 sha256;
	} as;
};

HBS_INLINE void hbs_hash_init(struct hbs_hash *hash, unsigned int suite)
{
	(void)suite;
	hbs_sha256_init(&hash->as.sha256);
}

HBS_INLINE void hbs_hash_update(struct hbs_hash *hash, const uint8_t *data, size_t size)
{
	hbs_sha256_update(&hash->as.sha256, data, size);
}

HBS_INLINE void hbs_hash_final(struct hbs_hash *hash, uint8_t *out, size_t size)
{
	hbs_sha256_truncate(&hash->as.sha256, out, size);
}

#endif

/* Carry on from a stored midstate. */
HBS_INLINE void hbs_hash_resume(struct hbs_hash *hash, const struct hbs_hash *stored)
{
#ifdef HBS_ARCH_BYTES
	/* An assignment would call memcpy(), which a small C library does byte by byte. */
	hbs_copy((uint8_t *)hash, (const uint8_t *)stored, sizeof(*hash));
#else
	*hash = *stored;
#endif
}

#endif /* HBS_HASH_H */
