/*
 * hbs_verify() stays in bounds under a malformed key.
 *
 * Whoever chooses the key can make any signature valid, so acceptance is no fault here.
 *
 * Input: two bytes of scheme; a byte each for the genuine signature to try and for whether the key
 * has parameters; the parameters; the key.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stdlib.h>

#include "harness.h"

/* Enough for the seven lower levels of the deepest HSS key. */
#define PARAMETERS_SIZE 14

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes rest = {data, size};
	uint16_t scheme = (uint16_t)take_number(&rest, 2);
	size_t which = take_number(&rest, 1) % genuine_count;
	bool has_parameters = take_number(&rest, 1) % 2;

	if (rest.size < PARAMETERS_SIZE || size > UINT16_MAX) {
		return 0;
	}

	uint8_t *parameters = exact_copy(take(&rest, PARAMETERS_SIZE));
	uint8_t *bytes = exact_copy(rest);
	const struct hbs_key key = {scheme, (uint16_t)rest.size, bytes,
				    has_parameters ? parameters : NULL};
	struct storage message;
	struct storage signature;

	open_storage(&message, genuine[which].content, 0);
	open_storage(&signature, genuine[which].signature, 0);

	hbs_result result = hbs_verify(&key, &message.source, NULL, &signature.source);

	REQUIRE(result != HBS_OK || signature.unread == 0);
	close_storage(&message, result);
	close_storage(&signature, result);
	free(bytes);
	free(parameters);
	return 0;
}
