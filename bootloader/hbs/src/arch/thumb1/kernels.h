/*
 * The job of backend.h that the Thumb-1 kernel takes on.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_THUMB1_KERNELS_H
#define HBS_THUMB1_KERNELS_H

#define HBS_ARCH_SHA256_OPTIONAL

#endif /* HBS_THUMB1_KERNELS_H */
