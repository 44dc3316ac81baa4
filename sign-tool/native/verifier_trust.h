/*
 * The functions of hbs_sign._verifier that deal with trust lists.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_VERIFIER_TRUST_H
#define HBS_VERIFIER_TRUST_H

#define PY_SSIZE_T_CLEAN
#ifndef Py_LIMITED_API
#define Py_LIMITED_API 0x030A0000
#endif
#include <Python.h>

PyObject *trust_follow(PyObject *module, PyObject *args);
PyObject *trust_check(PyObject *module, PyObject *args);
PyObject *store_read(PyObject *module, PyObject *args);

#endif /* HBS_VERIFIER_TRUST_H */
