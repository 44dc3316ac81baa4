/*
 * The job of backend.h that the RV32 kernel takes on.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_RV32_KERNELS_H
#define HBS_RV32_KERNELS_H

#define HBS_ARCH_SHA256_OPTIONAL

#endif /* HBS_RV32_KERNELS_H */
