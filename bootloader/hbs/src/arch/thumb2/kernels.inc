/*
 * The Thumb-2 back end. kernels.h declares it to the C.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
	.syntax unified
	.thumb

#include "../function.inc"
#include "constants.inc"
#include "frame.inc"
#include "rounds.inc"

#include "bytes.inc"
#include "sha256.inc"
#if HBS_FAST_KERNELS
#include "chain.inc"
#if HBS_WITH_SHA512
#include "sha512.inc"
#endif
#if HBS_WITH_SHAKE
#include "keccak.inc"
#endif
#if HBS_XMSS_TREES & HBS_SHA2_N32
#include "xmss.inc"
#endif
#endif
