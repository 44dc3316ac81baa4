/*
 * The schemes that `sign-tool trust config` chose, in the profile that fits them into 16 KiB.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include_next "hbs_user_config.h"

/* Only LMS and HSS with SHA-256, beside SLH-DSA-SHA2-128, leave room for the fast kernels. */
#if !defined(HBS_PROFILE_SMALL) &&                                                                 \
	(HBS_XMSS_SUITES || HBS_XMSSMT_SUITES || ((HBS_SLH_DSA_SUITES) & ~HBS_SHA2_N16) ||         \
	 (((HBS_LMS_SUITES) | (HBS_HSS_SUITES)) & ~HBS_ANY_SHA2))
#define HBS_PROFILE_SMALL
#endif
