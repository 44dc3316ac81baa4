/*
 * hbs_verify() under a genuine key accepts that key's one signature, and nothing else.
 *
 * Input: a byte each for the key, the failing read of the signature and of the message, the length
 * of the message, and whether there is a counter; then the message, the counter and the signature.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stdlib.h>

#include "harness.h"

/* What is signed is the message followed by the counter, wherever the line between them is. */
static bool was_signed(const struct genuine *original, struct bytes message_and_counter)
{
	return same(take(&message_and_counter, original->content.size), original->content) &&
	       same(message_and_counter, original->counter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes rest = {data, size};
	size_t which = take_number(&rest, 1) % genuine_count;
	size_t failing_signature_read = take_number(&rest, 1);
	size_t failing_message_read = take_number(&rest, 1);
	size_t message_size = take_number(&rest, 1);
	size_t counter_size = take_number(&rest, 1) % 2 * HBS_COUNTER_SIZE;

	if (rest.size < message_size + counter_size) {
		return 0;
	}

	struct bytes whole = take(&rest, message_size + counter_size);
	bool valid = was_signed(&genuine[which], whole) && same(rest, genuine[which].signature);
	struct storage message;
	struct storage signature;

	open_storage(&message, take(&whole, message_size), failing_message_read);
	open_storage(&signature, rest, failing_signature_read);

	uint8_t *counter = counter_size > 0 ? exact_copy(whole) : NULL;
	hbs_result result = hbs_verify(&keys[which], &message.source, counter, &signature.source);
	bool accepted = result == HBS_OK;

	REQUIRE(accepted == (valid && !message.failed && !signature.failed));
	REQUIRE(!accepted || (message.unread == 0 && signature.unread == 0));
	close_storage(&message, result);
	close_storage(&signature, result);
	free(counter);
	return 0;
}
