/*
 * An image under a trust list: its protected TLVs, its role and the verdict.
 *
 * The lists that an image carries need not be the ones that were hashed. Each has a signature of
 * its own, and hiding one achieves no more than an image without it would.
 *
 * The role has only the image's signature. hbs_trust_image_verify() takes it from the very bytes
 * that it hashes. A loader that does the hashing grants a permit only for storage that it then
 * executes, so storage that could lie about the role could as well supply other code.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "header.h"
#include "trust.h"

#ifdef HBS_TRUST

#define TLV_HEADER_SIZE     4
#define TLV_PROTECTED_MAGIC 0x6908

#define ROLE_PRODUCT 4
#define ROLE_SIZE    (ROLE_PRODUCT + HBS_LIST_PRODUCT_SIZE)

/* Walk the protected `area`, only ever forwards. What is then left is the value of `type`, if any.
 */
static void find_entry(struct hbs_check *walk, const struct hbs_source *area, uint32_t type)
{
	uint8_t header[TLV_HEADER_SIZE];

	hbs_begin(walk, area);
	for (bool first = true; walk->left > 0 && !hbs_failed(walk); first = false) {
		hbs_read(walk, header, sizeof(header));

		size_t size = hbs_load_le16(header + 2);

		if (first) {
			if (hbs_load_le16(header) != TLV_PROTECTED_MAGIC || size != area->size) {
				hbs_fail(walk, HBS_ERROR_FORMAT);
			}
		} else if (hbs_load_le16(header) == type && size <= walk->left) {
			walk->left = size;
			return;
		} else {
			hbs_skip(walk, size);
		}
	}
	walk->left = 0;
}

/* Running out of bytes is a fault of the format here, since no signature is being read. */
static hbs_result error_of(const struct hbs_check *walk)
{
	return walk->verdict == HBS_ERROR_READ ? HBS_ERROR_READ : HBS_ERROR_FORMAT;
}

HBS_OPAQUE static void object_to_role(struct hbs_check *check, struct hbs_trust *trust,
				      uint32_t role, const struct hbs_source *area)
{
	const uint8_t *product = hbs_stored_list(&trust->store) + HBS_LIST_PRODUCT;
	uint8_t value[ROLE_SIZE];
	struct hbs_check walk;
	bool fits = role != HBS_ROLE_BOOTLOADER;

	find_entry(&walk, area, HBS_TLV_ROLE);
	if (walk.left != 0) {
		hbs_read(&walk, value, sizeof(value));
		fits = walk.left == 0 && hbs_load_le32(value) == role &&
		       ((fits && value[ROLE_PRODUCT] == 0) ||
			hbs_equal(value + ROLE_PRODUCT, product, HBS_LIST_PRODUCT_SIZE));
	}
	if (hbs_failed(&walk)) {
		hbs_object(check, error_of(&walk));
	} else if (!fits) {
		hbs_object(check, HBS_ERROR_ROLE);
	}
}

static hbs_result follow_area(struct hbs_trust *trust, const struct hbs_source *area)
{
	struct hbs_check walk;

	find_entry(&walk, area, HBS_TLV_TRUST);

	const struct hbs_source lists = {area->read, area->context, walk.position, walk.left};

	return hbs_trust_follow(trust, &lists);
}

hbs_result hbs_trust_judge(struct hbs_trust *trust, uint32_t role,
			   const uint8_t header[HBS_HEADER_SIZE],
			   const uint8_t digest[HBS_DIGEST_SIZE], const struct hbs_source *tlvs)
{
	size_t size = hbs_load_le16(header + IH_PROTECT_TLV_SIZE);
	const struct hbs_source area = {tlvs->read, tlvs->context, tlvs->offset - size, size};
	struct hbs_check check;

	hbs_begin(&check, tlvs);
	if (size > tlvs->offset) {
		hbs_fail(&check, HBS_ERROR_FORMAT);
	} else if (follow_area(trust, &area) != HBS_OK) {
		hbs_fail(&check, HBS_ERROR_STORE);
	} else {
		check.verdict = hbs_listed_image_check(trust->list, role, digest, tlvs);
		object_to_role(&check, trust, role, &area);
		object_to_role(&check, trust, role, &area);
	}
	return hbs_end(&check);
}

/* Read the header and find the protected area, which is empty on failure. `walk` ends after it. */
static void find_area(struct hbs_check *walk, const struct hbs_source *image,
		      uint8_t header[HBS_HEADER_SIZE], struct hbs_source *area)
{
	hbs_begin(walk, image);
	hbs_read(walk, header, HBS_HEADER_SIZE);

	size_t header_size = hbs_load_le16(header + IH_HDR_SIZE);

	if (hbs_load_le32(header + IH_MAGIC) != IMAGE_MAGIC || header_size < HBS_HEADER_SIZE) {
		hbs_fail(walk, HBS_ERROR_FORMAT);
	}
	hbs_skip(walk, header_size - HBS_HEADER_SIZE);
	hbs_skip(walk, hbs_load_le32(header + IH_IMG_SIZE));
	area->read = image->read;
	area->context = image->context;
	area->offset = walk->position;
	area->size = hbs_load_le16(header + IH_PROTECT_TLV_SIZE);
	hbs_skip(walk, area->size);
	if (hbs_failed(walk)) {
		area->size = 0;
	}
}

hbs_result hbs_follow_image(struct hbs_trust *trust, const struct hbs_source *image)
{
	uint8_t header[HBS_HEADER_SIZE];
	struct hbs_source area;
	struct hbs_check walk;

	find_area(&walk, image, header, &area);
	return follow_area(trust, &area);
}

/* An image that is read forwards only. Every byte is hashed, whether it is read or passed over. */
struct hashed_image {
	const struct hbs_source *image;
	struct hbs_sha256 hash;
};

static size_t position_in(const struct hashed_image *hashed)
{
	return hashed->image->offset + hashed->hash.size;
}

static int absorb(struct hashed_image *hashed, void *out, size_t size)
{
	if (hashed->image->read(hashed->image->context, position_in(hashed), out, size) != 0) {
		return -1;
	}
	hbs_sha256_update(&hashed->hash, out, size);
	return 0;
}

HBS_OWN_FRAME static int hash_up_to(struct hashed_image *hashed, size_t offset)
{
	uint8_t buffer[4 * HBS_SHA256_BLOCK_SIZE];

	while (position_in(hashed) < offset) {
		size_t size = sizeof(buffer) - hashed->hash.size % HBS_SHA256_BLOCK_SIZE;
		size_t rest = offset - position_in(hashed);

		if (absorb(hashed, buffer, rest < size ? rest : size) != 0) {
			return -1;
		}
	}
	return 0;
}

static int read_hashed(void *context, size_t offset, void *out, size_t size)
{
	return hash_up_to(context, offset) != 0 ? -1 : absorb(context, out, size);
}

/* Hash the image and check its role in one pass, and find its unprotected TLVs. */
HBS_OWN_FRAME static void hash_image(struct hbs_check *check, struct hbs_trust *trust,
				     uint32_t role, uint8_t header[HBS_HEADER_SIZE],
				     uint8_t digest[HBS_DIGEST_SIZE])
{
	struct hashed_image hashed;
	const struct hbs_source forwards = {read_hashed, &hashed, check->position, check->left};
	struct hbs_source area;
	struct hbs_check walk;

	hashed.image = check->source;
	hbs_sha256_init(&hashed.hash);
	find_area(&walk, &forwards, header, &area);
	if (hbs_failed(&walk)) {
		hbs_fail(check, error_of(&walk));
		return;
	}
	object_to_role(check, trust, role, &area);
	if (hash_up_to(&hashed, walk.position) != 0) {
		hbs_fail(check, HBS_ERROR_READ);
	}
	hbs_sha256_final(&hashed.hash, digest);
	check->position = walk.position;
	check->left = walk.left;
}

hbs_result hbs_trust_image_verify(struct hbs_trust *trust, uint32_t role,
				  const struct hbs_source *image, uint8_t header[HBS_HEADER_SIZE])
{
	uint8_t digest[HBS_DIGEST_SIZE];
	struct hbs_check check;

	hbs_zero(digest, sizeof(digest)); /* no glitch may leave an earlier image's hash here */
	hbs_begin(&check, image);
	trust->list_result = HBS_OK;
	if (trust->store.state != HBS_OK) {
		hbs_fail(&check, HBS_ERROR_STORE);
	}
	hash_image(&check, trust, role, header, digest);
	if (hbs_failed(&check)) {
		hbs_fail(&check, HBS_ERROR_FORMAT);
		return hbs_end(&check);
	}

	const struct hbs_source tlvs = {image->read, image->context, check.position, check.left};

	return hbs_trust_judge(trust, role, header, digest, &tlvs);
}

#endif
