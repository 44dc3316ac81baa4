/*
 * hbs_sign._verifier: the bootloader's verifier, callable from Python.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "verifier_trust.h"

#include <string.h>

#include <hbs/hbs.h>

#define HSS_MAX_LEVELS 8

static int read_bytes(void *context, size_t offset, void *out, size_t size)
{
	memcpy(out, (const char *)context + offset, size);
	return 0;
}

/* A message that arrives as an iterator of bytes objects. The verifier reads it in order. */
struct stream {
	PyObject *chunks;
	PyObject *chunk;
	char *next;
	Py_ssize_t left;
	PyThreadState *thread;
};

static int next_chunk(struct stream *stream)
{
	int status = -1;

	PyEval_RestoreThread(stream->thread);
	Py_CLEAR(stream->chunk);
	if (PyErr_CheckSignals() == 0) {
		stream->chunk = PyIter_Next(stream->chunks);
	}
	if (stream->chunk != NULL) {
		status = PyBytes_AsStringAndSize(stream->chunk, &stream->next, &stream->left);
	}
	stream->thread = PyEval_SaveThread();
	return status;
}

static int read_stream(void *context, size_t offset, void *out, size_t size)
{
	struct stream *stream = context;
	char *to = out;

	(void)offset;
	while (size > 0) {
		if (stream->left == 0 && next_chunk(stream) != 0) {
			return -1;
		}

		size_t taken = size < (size_t)stream->left ? size : (size_t)stream->left;

		memcpy(to, stream->next, taken);
		to += taken;
		size -= taken;
		stream->next += taken;
		stream->left -= (Py_ssize_t)taken;
	}
	return 0;
}

/* The number of parameter bytes that the verifier may read for this key. */
static Py_ssize_t parameters_size(const struct hbs_key *key)
{
	if (key->scheme == HBS_SCHEME_HSS && key->size >= 4 && key->bytes[3] >= 1 &&
	    key->bytes[3] <= HSS_MAX_LEVELS) {
		return 2 * (key->bytes[3] - 1);
	}
	return key->scheme == HBS_SCHEME_SLH_DSA ? 1 : 0;
}

/*
 * Borrow a key from the tuple (scheme, raw, parameters). A key whose sizes are wrong gets no
 * scheme, so that the verifier refuses it.
 */
static int convert_key(PyObject *tuple, void *out)
{
	struct hbs_key *key = out;
	Py_ssize_t size;
	Py_ssize_t given;
	int scheme;

	if (!PyArg_ParseTuple(tuple, "iy#z#", &scheme, &key->bytes, &size, &key->parameters,
			      &given)) {
		return 0;
	}
	key->scheme = (uint16_t)scheme;
	key->size = (uint16_t)size;
	if (key->scheme != scheme || key->size != size ||
	    (key->parameters != NULL && given != parameters_size(key))) {
		key->scheme = 0;
	}
	return 1;
}

static PyObject *verify(PyObject *module, PyObject *args)
{
	struct stream stream = {0};
	struct hbs_source message = {read_stream, &stream, 0, 0};
	struct hbs_source signature = {read_bytes, NULL, 0, 0};
	Py_ssize_t message_size, signature_size, counter_size;
	const uint8_t *counter;
	struct hbs_key key;

	(void)module;
	if (!PyArg_ParseTuple(args, "O&Ony#z#", convert_key, &key, &stream.chunks, &message_size,
			      &signature.context, &signature_size, &counter, &counter_size)) {
		return NULL;
	}
	if (!PyIter_Check(stream.chunks) || message_size < 0) {
		PyErr_SetString(PyExc_TypeError, "the message must be an iterator and its size");
		return NULL;
	}
	if (counter != NULL && counter_size != HBS_COUNTER_SIZE) {
		return PyLong_FromUnsignedLong(HBS_ERROR_SIGNATURE);
	}
	message.size = (size_t)message_size;
	signature.size = (size_t)signature_size;

	stream.thread = PyEval_SaveThread();
	hbs_result result = hbs_verify(&key, &message, counter, &signature);

	PyEval_RestoreThread(stream.thread);
	Py_XDECREF(stream.chunk);
	return PyErr_Occurred() ? NULL : PyLong_FromUnsignedLong(result);
}

static PyObject *check_image(PyObject *module, PyObject *args)
{
	struct hbs_source source = {read_bytes, NULL, 0, 0};
	Py_ssize_t size, digest_size;
	const uint8_t *digest;
	PyObject *table;

	(void)module;
	if (!PyArg_ParseTuple(args, "O!z#y#", &PyTuple_Type, &table, &digest, &digest_size,
			      &source.context, &size)) {
		return NULL;
	}
	if (digest != NULL && digest_size != HBS_DIGEST_SIZE) {
		return PyLong_FromUnsignedLong(HBS_ERROR_DIGEST);
	}
	source.size = (size_t)size;

	size_t count = (size_t)PyTuple_Size(table);
	struct hbs_key *keys = PyMem_Malloc(count * sizeof(*keys));

	if (keys == NULL) {
		return PyErr_NoMemory();
	}
	for (size_t i = 0; i < count; i++) {
		if (!convert_key(PyTuple_GetItem(table, (Py_ssize_t)i), &keys[i])) {
			PyMem_Free(keys);
			return NULL;
		}
	}

	hbs_result result = digest != NULL ? hbs_image_check(keys, count, digest, &source)
					   : hbs_image_verify(keys, count, &source);

	PyMem_Free(keys);
	return PyLong_FromUnsignedLong(result);
}

static PyMethodDef methods[] = {
	{"verify", verify, METH_VARARGS,
	 "verify(key, chunks, size, signature, counter) -> the result of hbs_verify()"},
	{"check_image", check_image, METH_VARARGS,
	 "check_image(keys, digest, data) -> the result of hbs_image_check(), "
	 "or of hbs_image_verify() if digest is None"},
	{"trust_follow", trust_follow, METH_VARARGS,
	 "trust_follow(in_force, lists) -> the result for the last list, and the newest valid "
	 "list"},
	{"trust_check", trust_check, METH_VARARGS,
	 "trust_check(in_force, role, digest, image) -> the result for the image, "
	 "the result for its last list, and the list that it was judged under"},
	{"store_read", store_read, METH_VARARGS,
	 "store_read(partition) -> the list in force and the floors, or None"},
	{NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
	PyModuleDef_HEAD_INIT,
	.m_name = "hbs_sign._verifier",
	.m_doc = "The bootloader's verifier.",
	.m_methods = methods,
};

PyMODINIT_FUNC PyInit__verifier(void)
{
	return PyModule_Create(&definition);
}
