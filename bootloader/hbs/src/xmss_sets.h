/*
 * The parameter sets of XMSS and XMSS^MT.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_XMSS_SETS_H
#define HBS_XMSS_SETS_H

#include <hbs/hbs.h>

/* A public key is the set's OID, the root and the seed (RFC 8391, 4.1.7). */
#define HBS_XMSS_OID_SIZE 4

struct hbs_xmss_set {
	uint16_t oid;
	uint16_t suite;
	uint8_t h;          /* the height of all layers together */
	uint8_t d;          /* the number of layers, which is 1 for XMSS and never for XMSS^MT */
	uint8_t index_size; /* in a signature: 4 bytes for XMSS, and ceil(h / 8) for XMSS^MT */
};

/* The set of a key. NULL if the key is malformed or its set is not built in. */
const struct hbs_xmss_set *hbs_xmss_set_of(const struct hbs_key *key);

#endif /* HBS_XMSS_SETS_H */
