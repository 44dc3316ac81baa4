/*
 * Values of which Eva knows nothing. What it shows for them holds for every input.
 *
 * A `split` makes Eva follow each value of an expression on its own. It loses no case.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef PROOF_UNKNOWN_H
#define PROOF_UNKNOWN_H

#include <stdlib.h>

#include <hbs/hbs.h>

/* clang-format off */
/*@ requires low <= high;
    assigns \result \from low, high;
    ensures low <= \result <= high;
*/
size_t any_size(size_t low, size_t high);

/*@ requires \valid(bytes + (0 .. size - 1));
    assigns bytes[0 .. size - 1] \from \nothing;
    ensures \initialized(bytes + (0 .. size - 1));
*/
void scramble(uint8_t *bytes, size_t size);

/* Eva logs these calls. The driver counts them, so a case that never ends cannot pass. */
/*@ assigns \nothing; */
void Frama_C_show_each_case(size_t number);
/* clang-format on */

/* An object of exactly `size` unknown bytes, so that one byte too far is an alarm. */
uint8_t *any_bytes(size_t size);

/* Any range of a storage that returns anything, never the same twice, and may fail at any call. */
struct hbs_source any_source(void);
int read_anything(void *context, size_t offset, void *out, size_t size);

/* Eva keeps its states apart by this value. See unknown.c. */
extern size_t piece_size;

#endif /* PROOF_UNKNOWN_H */
