/*
 * The contract of a static function of xmss.c, which is analysed with this file in front of it.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef PROOF_XMSS_LEAF_H
#define PROOF_XMSS_LEAF_H

#include "contracts.h"

/* clang-format off */
/*@ requires UNDER_WAY(check) && \valid(xmss) && SEEDED(xmss);
    requires \initialized(&xmss->address[HBS_XMSS_LAYER .. HBS_XMSS_TREE_LOW]);
    requires \initialized(&xmss->address[HBS_XMSS_LEAF]);
    requires WRITABLE(node, XMSS_N(xmss) + HBS_CHECKSUM_SIZE) && WRITTEN(node, XMSS_N(xmss));
    requires \separated(check, xmss, BYTES(node, XMSS_N(xmss) + HBS_CHECKSUM_SIZE));
    assigns PROGRESS(check), node[0 .. XMSS_N(xmss) + HBS_CHECKSUM_SIZE - 1],
      xmss->address[HBS_XMSS_TYPE], xmss->address[HBS_XMSS_CHAIN_OR_HEIGHT]
      \from check->position, check->left;
    ensures WRITTEN(node, XMSS_N(xmss));
*/
static void compute_leaf(struct hbs_check *check, struct hbs_xmss_hash *xmss, uint8_t *node);
/* clang-format on */

void call_compute_leaf(struct hbs_check *check, struct hbs_xmss_hash *xmss, uint8_t *node)
{
	compute_leaf(check, xmss, node);
}

#endif /* PROOF_XMSS_LEAF_H */
