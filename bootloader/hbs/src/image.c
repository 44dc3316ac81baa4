/*
 * The MCUboot image: its unprotected TLV area, the choice of key, and the signed message.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "header.h"
#include "list.h"
#include "schemes.h"

#define TLV_HEADER_SIZE 4
#define TLV_INFO_MAGIC  0x6907

/* The types of MCUboot's IMAGE_TLV_* macros. */
#define TLV_KEYHASH           0x01
#define TLV_PUBKEY            0x02
#define TLV_SHA256            0x10
#define TLV_RSA2048_PSS       0x20
#define TLV_ECDSA_SIG         0x22
#define TLV_RSA3072_PSS       0x23
#define TLV_ED25519           0x24
#define TLV_ENC_RSA2048       0x30
#define TLV_ENC_KW            0x31
#define TLV_ENC_EC256         0x32
#define TLV_ENC_X25519        0x33
#define TLV_ENC_X25519_SHA512 0x34

/* Our own type, beside the HBS_SCHEME_* values. */
#define TLV_COUNTER 0x48A0

/* AES-256 has the longest key that an image can be encrypted with. */
#define AES_KEY_SIZE 32

/* No 16-bit type can pose as the end of the area. */
#define TLV_END 0x10000

/* The entries that MCUboot itself checks, with the longest value that each can have. */
enum role {
	CLASSICAL_KEY,
	CLASSICAL_SIGNATURE,
	ENCRYPTION_KEY
};

static const struct {
	uint8_t type;
	uint8_t role;
	uint16_t longest;
} foreign_entries[] = {
	{TLV_PUBKEY, CLASSICAL_KEY, 422}, /* RSA-3072 is the longest */
	{TLV_RSA2048_PSS, CLASSICAL_SIGNATURE, 2048 / 8},
	{TLV_ECDSA_SIG, CLASSICAL_SIGNATURE, 72}, /* P-256, in DER */
	{TLV_RSA3072_PSS, CLASSICAL_SIGNATURE, 3072 / 8},
	{TLV_ED25519, CLASSICAL_SIGNATURE, 64},
	{TLV_ENC_RSA2048, ENCRYPTION_KEY, 2048 / 8},
	{TLV_ENC_KW, ENCRYPTION_KEY, 8 + AES_KEY_SIZE},
	{TLV_ENC_EC256, ENCRYPTION_KEY, 65 + 32 + AES_KEY_SIZE}, /* a public key, a MAC, the key */
	{TLV_ENC_X25519, ENCRYPTION_KEY, 32 + 32 + AES_KEY_SIZE},
	{TLV_ENC_X25519_SHA512, ENCRYPTION_KEY, 32 + 64 + AES_KEY_SIZE},
};

/* A walk through the area. `check` stands at the value of the entry that `type` and `size` name. */
struct walk {
	struct hbs_check check;
	uint32_t type;
	size_t size;
};

static void require(struct walk *walk, bool well_formed)
{
	if (!well_formed) {
		hbs_fail(&walk->check, HBS_ERROR_FORMAT);
	}
}

static void read_header(struct walk *walk)
{
	uint8_t header[TLV_HEADER_SIZE];

	require(walk, walk->check.left >= sizeof(header));
	hbs_read(&walk->check, header, sizeof(header));
	walk->type = hbs_load_le16(header);
	walk->size = hbs_load_le16(header + 2);
}

static void next_entry(struct walk *walk)
{
	if (walk->check.left == 0) {
		walk->type = TLV_END;
		walk->size = 0;
		return;
	}
	read_header(walk);
	require(walk, walk->size <= walk->check.left);
}

static void skip_entry(struct walk *walk)
{
	hbs_skip(&walk->check, walk->size);
	next_entry(walk);
}

/* Read an entry that must come next, and must have exactly this size. */
static void take_entry(struct walk *walk, uint32_t type, uint8_t *value, size_t size)
{
	require(walk, walk->type == type && walk->size == size);
	hbs_read(&walk->check, value, size);
	next_entry(walk);
}

/* Skip the next entry if it has this role, and say whether it had. */
static bool skip_foreign(struct walk *walk, enum role role)
{
	for (size_t i = 0; i < HBS_COUNT(foreign_entries); i++) {
		if (foreign_entries[i].type == walk->type && foreign_entries[i].role == role) {
			require(walk, walk->size <= foreign_entries[i].longest);
			skip_entry(walk);
			return true;
		}
	}
	return false;
}

/* Read our key hash. It is the second key if the first has a classical signature. */
static void take_key_hash(struct walk *walk, uint8_t key_hash[HBS_DIGEST_SIZE])
{
	bool whole_key = skip_foreign(walk, CLASSICAL_KEY);

	if (!whole_key) {
		take_entry(walk, TLV_KEYHASH, key_hash, HBS_DIGEST_SIZE);
	}

	bool hybrid = skip_foreign(walk, CLASSICAL_SIGNATURE);

	if (hybrid || whole_key) {
		require(walk, hybrid);
		take_entry(walk, TLV_KEYHASH, key_hash, HBS_DIGEST_SIZE);
	}
}

HBS_OWN_FRAME bool hbs_key_has_hash(const struct hbs_key *key,
				    const uint8_t key_hash[HBS_DIGEST_SIZE])
{
	uint8_t digest[HBS_DIGEST_SIZE];
	struct hbs_sha256 hash;

	hbs_sha256_init(&hash);
	hbs_sha256_update(&hash, key->bytes, key->size);
	hbs_sha256_final(&hash, digest);
	return hbs_equal(digest, key_hash, HBS_DIGEST_SIZE);
}

/* The keys are those of `list`, unless that is NULL. */
static void check_area(struct walk *walk, const struct hbs_key *keys, size_t key_count,
		       const uint8_t *list, const uint8_t digest[HBS_DIGEST_SIZE])
{
	struct hbs_check *check = &walk->check;
	const struct hbs_source signed_digest = {hbs_read_memory, (void *)digest, 0,
						 HBS_DIGEST_SIZE};
	struct hbs_message message = {&signed_digest, NULL};
	uint8_t value[HBS_DIGEST_SIZE];
	uint8_t counter[HBS_COUNTER_SIZE];

	/* The info header has the shape of an entry's, but its size counts the header too. */
	read_header(walk);
	walk->size -= TLV_HEADER_SIZE;
	require(walk, walk->type == TLV_INFO_MAGIC && walk->size <= check->left);
	check->left = walk->size;
	next_entry(walk);

	take_entry(walk, TLV_SHA256, value, HBS_DIGEST_SIZE);
	if (!hbs_equal(value, digest, HBS_DIGEST_SIZE)) {
		hbs_fail(check, HBS_ERROR_DIGEST);
	}
	take_key_hash(walk, value);
	if (walk->type == TLV_COUNTER) {
		take_entry(walk, TLV_COUNTER, counter, HBS_COUNTER_SIZE);
		message.counter = counter;
	}

	uint32_t scheme = walk->type;
	size_t signature_position = check->position;
	size_t signature_size = walk->size;

	require(walk, scheme == HBS_SCHEME_LMS ||
			      (scheme >= HBS_SCHEME_HSS && scheme <= HBS_SCHEME_SLH_DSA));
	skip_entry(walk);
	(void)skip_foreign(walk, ENCRYPTION_KEY);
	require(walk, walk->type == TLV_END);

	check->position = signature_position;
	check->left = signature_size;
#ifdef HBS_TRUST
	if (list != NULL) {
		hbs_check_listed(check, list, scheme, value, &message);
		return;
	}
#else
	(void)list;
#endif
	for (size_t i = 0; i < key_count && !hbs_failed(check); i++) {
		if (keys[i].scheme == scheme && hbs_key_has_hash(&keys[i], value)) {
			hbs_check_signature(check, &keys[i], &message);
			return;
		}
	}
	hbs_fail(check, HBS_ERROR_KEY);
}

hbs_result hbs_image_check(const struct hbs_key *keys, size_t key_count,
			   const uint8_t digest[HBS_DIGEST_SIZE], const struct hbs_source *tlvs)
{
	struct walk walk;

	hbs_begin(&walk.check, tlvs);
	check_area(&walk, keys, key_count, NULL, digest);
	return hbs_end(&walk.check);
}

#ifdef HBS_TRUST

hbs_result hbs_listed_image_check(const uint8_t *list, uint32_t role,
				  const uint8_t digest[HBS_DIGEST_SIZE],
				  const struct hbs_source *tlvs)
{
	struct walk walk;

	hbs_begin(&walk.check, tlvs);
	check_area(&walk, NULL, 0, list, digest);
	hbs_object_to_signer(&walk.check, list, role);
	hbs_object_to_signer(&walk.check, list, role);
	return hbs_end(&walk.check);
}

#endif

/* Hash the header, the body and the protected TLVs, and leave `check` just after them. */
HBS_OWN_FRAME static void hash_image(struct hbs_check *check, uint8_t digest[HBS_DIGEST_SIZE])
{
	uint8_t buffer[4 * HBS_SHA256_BLOCK_SIZE];
	struct hbs_sha256 hash;
	size_t available = check->left;

	if (available < HBS_HEADER_SIZE) {
		hbs_fail(check, HBS_ERROR_FORMAT);
	}
	hbs_read(check, buffer, HBS_HEADER_SIZE);

	uint32_t header_size = hbs_load_le16(buffer + IH_HDR_SIZE);
	uint64_t total = (uint64_t)hbs_load_le32(buffer + IH_IMG_SIZE) + header_size +
			 hbs_load_le16(buffer + IH_PROTECT_TLV_SIZE);

	if (hbs_load_le32(buffer + IH_MAGIC) != IMAGE_MAGIC || header_size < HBS_HEADER_SIZE ||
	    total > available) {
		hbs_fail(check, HBS_ERROR_FORMAT);
	}
	hbs_sha256_init(&hash);
	hbs_sha256_update(&hash, buffer, HBS_HEADER_SIZE);
	for (size_t done = HBS_HEADER_SIZE; done < total && !hbs_failed(check);) {
		size_t size = sizeof(buffer) - done % sizeof(buffer);
		uint64_t rest = total - done;

		if (rest < size) {
			size = (size_t)rest;
		}
		hbs_read(check, buffer, size);
		hbs_sha256_update(&hash, buffer, size);
		done += size;
	}
	hbs_sha256_final(&hash, digest);
}

hbs_result hbs_image_verify(const struct hbs_key *keys, size_t key_count,
			    const struct hbs_source *image)
{
	uint8_t digest[HBS_DIGEST_SIZE];
	struct hbs_check check;

	hbs_begin(&check, image);
	hash_image(&check, digest);
	if (hbs_failed(&check)) {
		hbs_fail(&check, HBS_ERROR_FORMAT);
		return hbs_end(&check);
	}

	const struct hbs_source tlvs = {image->read, image->context, check.position, check.left};

	return hbs_image_check(keys, key_count, digest, &tlvs);
}
