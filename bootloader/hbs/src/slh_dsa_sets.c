/*
 * The parameter sets of SLH-DSA: FIPS 205, Table 2, and the April 2026 draft of SP 800-230. A build
 * holds only the rows of its suites.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "slh_dsa_sets.h"
#include "suite.h"

#if HBS_SLH_DSA_SUITES

#define BUILT (HBS_SLH_DSA_SUITES)

static const struct hbs_slh_dsa_set sets[] = {
#if BUILT & HBS_SHA2_N16
	{20, HBS_SHA2_N16, 63, 7, 9, 12, 14, 4, 30},  /* SLH-DSA-SHA2-128s */
	{21, HBS_SHA2_N16, 66, 22, 3, 6, 33, 4, 34},  /* SLH-DSA-SHA2-128f */
	{128, HBS_SHA2_N16, 22, 1, 22, 24, 6, 2, 21}, /* SLH-DSA-SHA2-128-24 */
#endif
#if BUILT & HBS_SHA2_N24
	{22, HBS_SHA2_N24, 63, 7, 9, 14, 17, 4, 39},  /* SLH-DSA-SHA2-192s */
	{23, HBS_SHA2_N24, 66, 22, 3, 8, 33, 4, 42},  /* SLH-DSA-SHA2-192f */
	{129, HBS_SHA2_N24, 21, 1, 21, 25, 9, 3, 32}, /* SLH-DSA-SHA2-192-24 */
#endif
#if BUILT & HBS_SHA2_N32
	{24, HBS_SHA2_N32, 64, 8, 8, 14, 22, 4, 47},   /* SLH-DSA-SHA2-256s */
	{25, HBS_SHA2_N32, 68, 17, 4, 9, 35, 4, 49},   /* SLH-DSA-SHA2-256f */
	{130, HBS_SHA2_N32, 21, 1, 21, 25, 12, 2, 41}, /* SLH-DSA-SHA2-256-24 */
#endif
#if BUILT & HBS_SHAKE256_N16
	{26, HBS_SHAKE256_N16, 63, 7, 9, 12, 14, 4, 30},  /* SLH-DSA-SHAKE-128s */
	{27, HBS_SHAKE256_N16, 66, 22, 3, 6, 33, 4, 34},  /* SLH-DSA-SHAKE-128f */
	{131, HBS_SHAKE256_N16, 22, 1, 22, 24, 6, 2, 21}, /* SLH-DSA-SHAKE-128-24 */
#endif
#if BUILT & HBS_SHAKE256_N24
	{28, HBS_SHAKE256_N24, 63, 7, 9, 14, 17, 4, 39},  /* SLH-DSA-SHAKE-192s */
	{29, HBS_SHAKE256_N24, 66, 22, 3, 8, 33, 4, 42},  /* SLH-DSA-SHAKE-192f */
	{132, HBS_SHAKE256_N24, 21, 1, 21, 25, 9, 3, 32}, /* SLH-DSA-SHAKE-192-24 */
#endif
#if BUILT & HBS_SHAKE256_N32
	{30, HBS_SHAKE256_N32, 64, 8, 8, 14, 22, 4, 47},   /* SLH-DSA-SHAKE-256s */
	{31, HBS_SHAKE256_N32, 68, 17, 4, 9, 35, 4, 49},   /* SLH-DSA-SHAKE-256f */
	{133, HBS_SHAKE256_N32, 21, 1, 21, 25, 12, 2, 41}, /* SLH-DSA-SHAKE-256-24 */
#endif
};

const struct hbs_slh_dsa_set *hbs_slh_dsa_set_of(const struct hbs_key *key)
{
	for (size_t i = 0; i < HBS_COUNT(sets) && key->parameters != NULL; i++) {
		const struct hbs_slh_dsa_set *set = &sets[i];

		/* A public key is PK.seed and PK.root (9.1). */
		if (key->parameters[0] == set->oid_arc &&
		    key->size == 2 * hbs_suite_n(BUILT, set->suite)) {
			return set;
		}
	}
	return NULL;
}

#endif
