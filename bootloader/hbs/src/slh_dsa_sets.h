/*
 * The parameter sets of SLH-DSA.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_SLH_DSA_SETS_H
#define HBS_SLH_DSA_SETS_H

#include <hbs/hbs.h>

struct hbs_slh_dsa_set {
	uint8_t oid_arc; /* the last one */
	uint8_t suite;
	uint8_t h;       /* the height of all layers together */
	uint8_t d;       /* the number of layers */
	uint8_t h_prime; /* the height of one layer */
	uint8_t a;       /* the height of a FORS tree */
	uint8_t k;       /* the number of FORS trees */
	uint8_t lg_w;    /* the bits in a Winternitz digit */
	uint8_t m;       /* the bytes in the digest of a message */
};

/* The set of a key. NULL if the key is malformed or its set is not built in. */
const struct hbs_slh_dsa_set *hbs_slh_dsa_set_of(const struct hbs_key *key);

#endif /* HBS_SLH_DSA_SETS_H */
