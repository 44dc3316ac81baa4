/*
 * The assembly of the processor that hbs/config.h detects. For any other, this file is empty.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "backend.h"

#if HBS_THUMB2
#include "arch/thumb2/kernels.inc"
#endif
