/*
 * When a list is stored.
 *
 * The test is the next boot itself: the list is put in force in RAM, and every installed image is
 * judged as it would be then. So no list can be stored under which the device would not start.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "trust.h"

#ifdef HBS_TRUST

static hbs_result judge(struct hbs_trust *trust, const struct hbs_installed *image)
{
	uint8_t header[HBS_HEADER_SIZE];
	struct hbs_candidate candidate;

	if (image->describe == NULL) {
		return hbs_trust_image_verify(trust, image->role, &image->image, header);
	}
	hbs_zero((uint8_t *)&candidate, sizeof(candidate));
	image->describe(image->context, &candidate);
	if (candidate.location.header == NULL) {
		return HBS_ERROR_LOADER;
	}
	return hbs_trust_boot_check(trust, image->role, &candidate, NULL);
}

/* Store `trust->list`, if nothing speaks against it. */
static hbs_result store_list(struct hbs_trust *trust, const struct hbs_installed *installed,
			     size_t count)
{
	struct hbs_store *store = &trust->store;
	hbs_result result = HBS_ERROR_LIST;

	/* What an image on trial would revert to cannot be judged, and may need the old list. */
	for (size_t i = 0; i < count; i++) {
		if (installed[i].confirmed != HBS_CONFIRMED) {
			return HBS_ERROR_TRIAL;
		}
	}
	if (hbs_adopt_list(hbs_stored_list(store), trust->list, &store->state)) {
		result = HBS_OK;
	}
	for (size_t i = 0; i < count && result == HBS_OK; i++) {
		result = judge(trust, &installed[i]);
	}
	if (result == HBS_OK) {
		return hbs_store_write(store);
	}
	return hbs_store_open(store, store->flash) == HBS_OK ? result : HBS_ERROR_STORE;
}

hbs_result hbs_trust_settle(struct hbs_trust *trust, const struct hbs_installed *installed,
			    size_t count)
{
	if (trust->store.state != HBS_OK) {
		return HBS_ERROR_STORE;
	}

	hbs_result result = hbs_store_tidy(&trust->store);
	uint32_t newest = 0;

	for (size_t i = 0; i < count; i++) {
		if (hbs_follow_image(trust, &installed[i].image) != HBS_OK) {
			return HBS_ERROR_STORE;
		}

		uint32_t serial = hbs_list_serial(trust->list);

		if (serial > hbs_store_serial(&trust->store)) {
			hbs_result outcome = store_list(trust, installed, count);

			if (serial >= newest) {
				newest = serial;
				result = outcome;
			}
		}
	}
	return result;
}

#endif
