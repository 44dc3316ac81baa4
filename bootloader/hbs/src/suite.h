/*
 * Questions about a suite of hbs/config.h, which cost no code where the build leaves one answer.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_SUITE_H
#define HBS_SUITE_H

#include <hbs/config.h>

#include "compiler.h"

/* Whether `suite`, one of `built`, is among `wanted`: a constant wherever `built` decides it. */
HBS_INLINE bool hbs_suite_in(unsigned int built, unsigned int suite, unsigned int wanted)
{
	return (built & wanted) != 0 && ((built & ~wanted) == 0 || (suite & wanted) != 0);
}

/* The n of `suite`, one of `built`. */
HBS_INLINE size_t hbs_suite_n(unsigned int built, unsigned int suite)
{
	if (hbs_suite_in(built, suite, HBS_ANY_N16)) {
		return 16;
	}
	if (hbs_suite_in(built & ~(unsigned int)HBS_ANY_N16, suite, HBS_ANY_N24)) {
		return 24;
	}
	return hbs_suite_in(built, suite, HBS_ANY_N64) ? 64 : 32;
}

#endif /* HBS_SUITE_H */
