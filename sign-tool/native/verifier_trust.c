/*
 * A device's decisions about trust lists, for a device whose list in force Python supplies.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "verifier_trust.h"

#include "header.h"
#include "trust.h"

/* Bytes that are no list leave the device without one, so that it refuses everything. */
static void put_in_force(struct hbs_trust *trust, const uint8_t *list, Py_ssize_t size)
{
	hbs_zero((uint8_t *)trust, sizeof(*trust));
	trust->list_result = HBS_OK;
	if (size > HBS_LIST_KEYS && hbs_list_size(list) == (size_t)size) {
		hbs_copy(hbs_stored_list(&trust->store), list, (size_t)size);
		trust->store.state = HBS_OK;
	}
}

PyObject *trust_follow(PyObject *module, PyObject *args)
{
	struct hbs_source lists = {hbs_read_memory, NULL, 0, 0};
	Py_ssize_t in_force_size, size;
	const uint8_t *in_force;
	struct hbs_trust trust;

	(void)module;
	if (!PyArg_ParseTuple(args, "y#y#", &in_force, &in_force_size, &lists.context, &size)) {
		return NULL;
	}
	lists.size = (size_t)size;
	put_in_force(&trust, in_force, in_force_size);

	hbs_result result = hbs_trust_follow(&trust, &lists);

	return Py_BuildValue("ky#", (unsigned long)(result == HBS_OK ? trust.list_result : result),
			     trust.list, (Py_ssize_t)hbs_list_size(trust.list));
}

/* As in a loader that has hashed the image itself, which it must do if that is encrypted. */
static hbs_result check_hashed(struct hbs_trust *trust, uint32_t role, const uint8_t *digest,
			       const struct hbs_source *image)
{
	const uint8_t *header = image->context;

	if (image->size < HBS_HEADER_SIZE) {
		return HBS_ERROR_FORMAT;
	}

	uint64_t hashed = (uint64_t)hbs_load_le32(header + IH_IMG_SIZE) +
			  hbs_load_le16(header + IH_HDR_SIZE) +
			  hbs_load_le16(header + IH_PROTECT_TLV_SIZE);

	if (hashed > image->size) {
		return HBS_ERROR_FORMAT;
	}

	const struct hbs_source tlvs = {image->read, image->context, (size_t)hashed,
					image->size - (size_t)hashed};

	return hbs_trust_judge(trust, role, header, digest, &tlvs);
}

PyObject *trust_check(PyObject *module, PyObject *args)
{
	struct hbs_source image = {hbs_read_memory, NULL, 0, 0};
	Py_ssize_t in_force_size, digest_size, size;
	const uint8_t *in_force, *digest;
	uint8_t header[HBS_HEADER_SIZE];
	struct hbs_trust trust;
	unsigned int role;
	hbs_result result;

	(void)module;
	if (!PyArg_ParseTuple(args, "y#Iz#y#", &in_force, &in_force_size, &role, &digest,
			      &digest_size, &image.context, &size)) {
		return NULL;
	}
	image.size = (size_t)size;
	put_in_force(&trust, in_force, in_force_size);
	/* An image may be refused before its lists are looked at. */
	(void)hbs_adopt_list(trust.list, hbs_stored_list(&trust.store), &trust.store.state);
	if (digest == NULL) {
		result = hbs_trust_image_verify(&trust, role, &image, header);
	} else if (digest_size == HBS_DIGEST_SIZE) {
		result = check_hashed(&trust, role, digest, &image);
	} else {
		result = HBS_ERROR_DIGEST;
	}
	return Py_BuildValue("kky#", (unsigned long)result, (unsigned long)trust.list_result,
			     trust.list, (Py_ssize_t)hbs_list_size(trust.list));
}

PyObject *store_read(PyObject *module, PyObject *args)
{
	struct hbs_flash flash = {.read = hbs_read_memory};
	struct hbs_store store;
	Py_ssize_t size;

	(void)module;
	if (!PyArg_ParseTuple(args, "y#", &flash.context, &size)) {
		return NULL;
	}
	flash.bank_size = (size_t)size / 2;
	if (hbs_store_open(&store, &flash) != HBS_OK) {
		Py_RETURN_NONE;
	}

	const uint8_t *list = hbs_stored_list(&store);
	PyObject *floors = PyTuple_New(HBS_FLOOR_COUNT);

	for (unsigned int i = 0; floors != NULL && i < HBS_FLOOR_COUNT; i++) {
		PyObject *floor = PyLong_FromUnsignedLongLong(hbs_store_floor(&store, i));

		if (floor == NULL || PyTuple_SetItem(floors, i, floor) != 0) {
			Py_CLEAR(floors);
		}
	}
	return Py_BuildValue("y#N", list, (Py_ssize_t)hbs_list_size(list), floors);
}
