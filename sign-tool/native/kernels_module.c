/*
 * hbs_sign._kernels: checks the arguments from Python, and calls the kernels without the GIL.
 *
 * hbs_sign/_kernels.pyi describes the functions.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <string.h>

#include "kernels/search.h"
#include "kernels/tree.h"

#define MAX_NODES (1 << 20)

#define BYTES_OF(object) PyBytes_FromStringAndSize((const char *)&(object), sizeof(object))

static struct hbs_kernel kernels[HBS_MAX_KERNELS];
static size_t kernel_count;

static bool require(bool condition, const char *complaint)
{
	if (!condition) {
		PyErr_SetString(PyExc_ValueError, complaint);
	}
	return condition;
}

/* Converters for the "O&" format. */

static int to_hash(PyObject *object, void *out)
{
	int kernel, function, n;

	if (!require(PyTuple_Check(object), "a hash is a tuple") ||
	    !PyArg_ParseTuple(object, "iii", &kernel, &function, &n) ||
	    !require(kernel >= 0 && (size_t)kernel < kernel_count, "no such kernel") ||
	    !require(function >= HBS_SHA256 && function <= HBS_SHAKE256, "no such function") ||
	    !require(n >= 16 && n % 8 == 0 && n <= (function == HBS_SHA256 ? 32 : HBS_MAX_N),
		     "bad digest size")) {
		return 0;
	}
	*(struct hbs_hash *)out =
		(struct hbs_hash){&kernels[kernel], (enum hbs_hash_function)function, (size_t)n};
	return 1;
}

static bool is_digit_size(int bits)
{
	return require(bits == 1 || bits == 2 || bits == 4 || bits == 8, "bad digit size");
}

static int to_tree(PyObject *object, void *out)
{
	struct hbs_tree *tree = out;
	Py_ssize_t secret_size, public_size;
	unsigned long long index;
	int kind, bits, chains;

	if (!require(PyTuple_Check(object), "a tree is a tuple") ||
	    !PyArg_ParseTuple(object, "iO&iiy#y#IIKI", &kind, to_hash, &tree->hash, &bits, &chains,
			      &tree->secret_seed, &secret_size, &tree->public_seed, &public_size,
			      &tree->height, &tree->layer, &index, &tree->key_pair)) {
		return 0;
	}

	const int n = (int)tree->hash.n;

	tree->kind = (enum hbs_tree_kind)kind;
	tree->bits = (unsigned int)bits;
	tree->chains = (unsigned int)chains;
	tree->index = index;
	return require(kind >= HBS_TREE_LMS && kind <= HBS_TREE_FORS, "no such kind of tree") &&
	       (bits == 3 || is_digit_size(bits)) &&
	       require(chains >= 1 && chains <= HBS_MAX_OTS_SIZE / n, "bad number of chains") &&
	       require(secret_size == n && public_size == (kind == HBS_TREE_LMS ? 16 : n),
		       "bad seed size") &&
	       require(tree->height <= 25, "bad height");
}

static int to_midstate(PyObject *object, void *out)
{
	const char *bytes = PyBytes_AsString(object);

	if (bytes == NULL ||
	    !require((size_t)PyBytes_Size(object) == sizeof(struct hbs_midstate), "bad midstate")) {
		return 0;
	}
	memcpy(out, bytes, sizeof(struct hbs_midstate));
	return 1;
}

/* A bytes object for `count` nodes, which the caller fills in through `*out`. */
static PyObject *new_nodes(const struct hbs_tree *tree, Py_ssize_t count, uint8_t **out)
{
	if (!require(count >= 0 && count <= MAX_NODES, "bad number of nodes")) {
		return NULL;
	}

	PyObject *nodes = PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)tree->hash.n);

	*out = nodes == NULL ? NULL : (uint8_t *)PyBytes_AsString(nodes);
	return nodes;
}

/* Take the GIL back, and return the nodes if they were computed. */
static PyObject *finish_nodes(PyThreadState *thread, PyObject *nodes, bool computed)
{
	PyEval_RestoreThread(thread);
	if (!computed) {
		Py_DECREF(nodes);
		return PyErr_NoMemory();
	}
	return nodes;
}

static PyObject *leaves(PyObject *module, PyObject *args)
{
	struct hbs_tree tree;
	unsigned int first;
	Py_ssize_t count;
	uint8_t *out;

	(void)module;
	if (!PyArg_ParseTuple(args, "O&In", to_tree, &tree, &first, &count)) {
		return NULL;
	}

	PyObject *nodes = new_nodes(&tree, count, &out);

	if (nodes == NULL) {
		return NULL;
	}

	PyThreadState *thread = PyEval_SaveThread();

	return finish_nodes(thread, nodes, hbs_tree_leaves(&tree, first, (size_t)count, out));
}

static PyObject *parents(PyObject *module, PyObject *args)
{
	struct hbs_tree tree;
	unsigned int height, first;
	const uint8_t *children;
	Py_ssize_t size;
	uint8_t *out;

	(void)module;
	if (!PyArg_ParseTuple(args, "O&IIy#", to_tree, &tree, &height, &first, &children, &size) ||
	    !require(height >= 1 && height <= tree.height, "bad height") ||
	    !require((size_t)size % (2 * tree.hash.n) == 0, "children come in pairs")) {
		return NULL;
	}

	const size_t count = (size_t)size / (2 * tree.hash.n);
	PyObject *nodes = new_nodes(&tree, (Py_ssize_t)count, &out);

	if (nodes == NULL) {
		return NULL;
	}

	PyThreadState *thread = PyEval_SaveThread();

	return finish_nodes(thread, nodes,
			    hbs_tree_parents(&tree, height, first, count, children, out));
}

static PyObject *sign(PyObject *module, PyObject *args)
{
	struct hbs_tree tree;
	unsigned int leaf;
	const uint8_t *digits;
	Py_ssize_t count;
	uint8_t *out;

	(void)module;
	if (!PyArg_ParseTuple(args, "O&Iy#", to_tree, &tree, &leaf, &digits, &count) ||
	    !require((size_t)count == tree.chains, "each chain takes one digit")) {
		return NULL;
	}

	PyObject *values = new_nodes(&tree, count, &out);

	if (values == NULL) {
		return NULL;
	}

	PyThreadState *thread = PyEval_SaveThread();

	return finish_nodes(thread, values, hbs_tree_sign(&tree, leaf, digits, out));
}

static PyObject *absorb(PyObject *module, PyObject *args)
{
	struct hbs_midstate midstate;
	struct hbs_hash hash;
	PyObject *earlier;
	const uint8_t *data;
	Py_ssize_t size;

	(void)module;
	if (!PyArg_ParseTuple(args, "O&Oy#", to_hash, &hash, &earlier, &data, &size)) {
		return NULL;
	}
	hbs_midstate_init(&midstate, hash.function);
	if (earlier != Py_None && !to_midstate(earlier, &midstate)) {
		return NULL;
	}

	PyThreadState *thread = PyEval_SaveThread();

	hbs_midstate_absorb(&midstate, &hash, data, (size_t)size);
	PyEval_RestoreThread(thread);
	return BYTES_OF(midstate);
}

static PyObject *find(PyObject *module, PyObject *args)
{
	struct hbs_search search;
	unsigned long long first;
	int bits, least_sum, count;

	(void)module;
	if (!PyArg_ParseTuple(args, "O&O&iiKi", to_hash, &search.hash, to_midstate, &search.message,
			      &bits, &least_sum, &first, &count) ||
	    !is_digit_size(bits) || !require(search.hash.n >= 24, "bad digest size") ||
	    !require(least_sum >= 0 && count >= 0, "negative sum or count")) {
		return NULL;
	}
	search.bits = (unsigned int)bits;
	search.least_sum = (unsigned int)least_sum;

	PyThreadState *thread = PyEval_SaveThread();
	const uint32_t offset = hbs_search_find(&search, first, (uint32_t)count);

	PyEval_RestoreThread(thread);
	return PyLong_FromUnsignedLong(offset);
}

static PyObject *constants(PyObject *module, PyObject *args)
{
	struct hbs_hash hash;

	(void)module;
	if (!PyArg_ParseTuple(args, "O&", to_hash, &hash)) {
		return NULL;
	}
	switch (hash.function) {
	case HBS_SHA256:
		return BYTES_OF(hbs_sha256_constants);
	case HBS_SHA512:
		return BYTES_OF(hbs_sha512_constants);
	default:
		return BYTES_OF(hbs_keccak_constants);
	}
}

static PyObject *names(PyObject *module, PyObject *unused)
{
	PyObject *list = PyList_New((Py_ssize_t)kernel_count);

	(void)module;
	(void)unused;
	for (size_t i = 0; list != NULL && i < kernel_count; i++) {
		PyObject *name = PyUnicode_FromString(kernels[i].name);

		if (name == NULL || PyList_SetItem(list, (Py_ssize_t)i, name) != 0) {
			Py_CLEAR(list);
		}
	}
	return list;
}

static PyMethodDef methods[] = {
	{"names", names, METH_NOARGS, NULL},    {"constants", constants, METH_VARARGS, NULL},
	{"leaves", leaves, METH_VARARGS, NULL}, {"parents", parents, METH_VARARGS, NULL},
	{"sign", sign, METH_VARARGS, NULL},     {"absorb", absorb, METH_VARARGS, NULL},
	{"find", find, METH_VARARGS, NULL},     {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
	.m_base = PyModuleDef_HEAD_INIT,
	.m_name = "hbs_sign._kernels",
	.m_size = -1,
	.m_methods = methods,
};

PyMODINIT_FUNC PyInit__kernels(void)
{
	kernel_count = hbs_find_kernels(kernels);
	return PyModule_Create(&definition);
}
