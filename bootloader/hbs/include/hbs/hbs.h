/*
 * Hash-based signature verification for MCUboot images.
 *
 * Freestanding C99: no heap, no mutable static data, no signature-sized buffer.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_HBS_H
#define HBS_HBS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of this library, which is also sign-tool's. */
#define HBS_VERSION_MAJOR 0
#define HBS_VERSION_MINOR 1
#define HBS_VERSION_PATCH 0

/* For the preprocessor: #if HBS_VERSION >= HBS_MAKE_VERSION(1, 2, 0) */
#define HBS_MAKE_VERSION(major, minor, patch) (0x10000L * (major) + 0x100L * (minor) + (patch))
#define HBS_VERSION                           HBS_MAKE_VERSION(HBS_VERSION_MAJOR, HBS_VERSION_MINOR, HBS_VERSION_PATCH)

/* A verification whose result is dropped accepts anything, so the compiler warns of it. */
#ifdef __GNUC__
#define HBS_MUST_CHECK __attribute__((warn_unused_result))
#else
#define HBS_MUST_CHECK
#endif

#define HBS_DIGEST_SIZE  32
#define HBS_COUNTER_SIZE 8

/* Results lie far apart in bits and none is zero. Only HBS_OK accepts. */
typedef uint32_t hbs_result;
#define HBS_OK              0x3CA5965AU
#define HBS_ERROR_SIGNATURE 0xC3C3C3C3U /* the signature is malformed or does not verify */
#define HBS_ERROR_KEY       0x99999999U /* the key is malformed, not trusted or not built in */
#define HBS_ERROR_FORMAT    0x0F0F0F0FU /* the header or the TLV area is malformed */
#define HBS_ERROR_DIGEST    0x55555555U /* the image does not match its hash TLV */
#define HBS_ERROR_READ      0xF0F0F0F0U /* the read callback failed */

/* A scheme is named by the type of the TLV that carries its signatures. */
#define HBS_SCHEME_LMS     0x0026
#define HBS_SCHEME_HSS     0x48A1
#define HBS_SCHEME_XMSS    0x48A2
#define HBS_SCHEME_XMSSMT  0x48A3
#define HBS_SCHEME_SLH_DSA 0x48A4

/*
 * The bytes [offset, offset + size) of some storage.
 *
 * `read` copies `size` bytes from `offset` to `out` and returns 0, or anything else on failure.
 * It is never asked for a byte outside the range, nor twice for a byte of a signature.
 */
struct hbs_source {
	int (*read)(void *context, size_t offset, void *out, size_t size);
	void *context;
	size_t offset;
	size_t size;
};

/* A trusted key. It alone fixes the scheme and the parameters. */
struct hbs_key {
	uint16_t scheme;
	uint16_t size;
	/* The public key in the standard's own encoding. */
	const uint8_t *bytes;
	/*
	 * What that encoding leaves out; NULL for LMS, XMSS and XMSS^MT.
	 * SLH-DSA: one byte, the last arc of the parameter set's OID: 20 to 31 for those of FIPS
	 * 205, and 128 to 133 for those of the draft SP 800-230. HSS: the LMS and LM-OTS type codes
	 * of each level below the top, a byte each. With NULL, a level's types come from its public
	 * key once the level above has authenticated it.
	 */
	const uint8_t *parameters;
};

/* Verify a signature over `message`, followed by `counter` unless that is NULL. */
HBS_MUST_CHECK hbs_result hbs_verify(const struct hbs_key *key, const struct hbs_source *message,
				     const uint8_t counter[HBS_COUNTER_SIZE],
				     const struct hbs_source *signature);

/*
 * Check that one of `keys` signed the image whose hash is `digest`.
 *
 * `tlvs` starts at the info header of the unprotected TLV area and may extend past its end. The
 * area holds exactly, in this order: the SHA-256 TLV; optionally a classical key and signature;
 * our key hash; optionally the counter; our signature; optionally one encryption key.
 */
HBS_MUST_CHECK hbs_result hbs_image_check(const struct hbs_key *keys, size_t key_count,
					  const uint8_t digest[HBS_DIGEST_SIZE],
					  const struct hbs_source *tlvs);

/* Hash a whole unencrypted image, then run hbs_image_check(). */
HBS_MUST_CHECK hbs_result hbs_image_verify(const struct hbs_key *keys, size_t key_count,
					   const struct hbs_source *image);

#ifdef __cplusplus
}
#endif

#endif /* HBS_HBS_H */
