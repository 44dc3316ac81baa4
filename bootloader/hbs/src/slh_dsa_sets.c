/*
 * The parameter sets of SLH-DSA: FIPS 205, Table 2. A build holds only the rows of its suites.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "slh_dsa_sets.h"
#include "suite.h"

#if HBS_SLH_DSA_SUITES

#define BUILT (HBS_SLH_DSA_SUITES)

static const struct hbs_slh_dsa_set sets[] = {
#if BUILT & HBS_SHA2_N16
	{20, HBS_SHA2_N16, 63, 7, 9, 12, 14}, /* SLH-DSA-SHA2-128s */
	{21, HBS_SHA2_N16, 66, 22, 3, 6, 33}, /* SLH-DSA-SHA2-128f */
#endif
#if BUILT & HBS_SHA2_N24
	{22, HBS_SHA2_N24, 63, 7, 9, 14, 17}, /* SLH-DSA-SHA2-192s */
	{23, HBS_SHA2_N24, 66, 22, 3, 8, 33}, /* SLH-DSA-SHA2-192f */
#endif
#if BUILT & HBS_SHA2_N32
	{24, HBS_SHA2_N32, 64, 8, 8, 14, 22}, /* SLH-DSA-SHA2-256s */
	{25, HBS_SHA2_N32, 68, 17, 4, 9, 35}, /* SLH-DSA-SHA2-256f */
#endif
#if BUILT & HBS_SHAKE256_N16
	{26, HBS_SHAKE256_N16, 63, 7, 9, 12, 14}, /* SLH-DSA-SHAKE-128s */
	{27, HBS_SHAKE256_N16, 66, 22, 3, 6, 33}, /* SLH-DSA-SHAKE-128f */
#endif
#if BUILT & HBS_SHAKE256_N24
	{28, HBS_SHAKE256_N24, 63, 7, 9, 14, 17}, /* SLH-DSA-SHAKE-192s */
	{29, HBS_SHAKE256_N24, 66, 22, 3, 8, 33}, /* SLH-DSA-SHAKE-192f */
#endif
#if BUILT & HBS_SHAKE256_N32
	{30, HBS_SHAKE256_N32, 64, 8, 8, 14, 22}, /* SLH-DSA-SHAKE-256s */
	{31, HBS_SHAKE256_N32, 68, 17, 4, 9, 35}, /* SLH-DSA-SHAKE-256f */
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
