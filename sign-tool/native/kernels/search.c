/*
 * Hashes one counter after another from the message's midstate.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "search.h"

#include <string.h>

#include "batch.h"

#define COUNTER_SIZE 8

static struct hbs_row digit_sums(const struct hbs_row *digests, size_t words, unsigned int bits)
{
	static const uint32_t lower_fields[] = {0x55555555, 0x33333333, 0x0F0F0F0F, 0x00FF00FF};
	struct hbs_row sums = hbs_row_of(0);

	for (size_t i = 0; i < words; i++) {
		struct hbs_row fields = digests[i];

		for (unsigned int stage = 0; stage < 4; stage++) {
			const unsigned int width = 1U << stage;
			const uint32_t lower = lower_fields[stage];

			for (size_t lane = 0; width >= bits && lane < HBS_LANES; lane++) {
				fields.lane[lane] = (fields.lane[lane] & lower) +
						    (fields.lane[lane] >> width & lower);
			}
		}
		for (size_t lane = 0; lane < HBS_LANES; lane++) {
			sums.lane[lane] += fields.lane[lane];
		}
	}
	for (size_t lane = 0; lane < HBS_LANES; lane++) {
		sums.lane[lane] = (sums.lane[lane] & 0xFFFF) + (sums.lane[lane] >> 16);
	}
	return sums;
}

static uint32_t find_in_batches(const struct hbs_search *search, uint64_t first, uint32_t count)
{
	struct hbs_row rows[HBS_BATCH_ROWS(COUNTER_SIZE)], digests[HBS_MAX_N / 4], counters[2];
	struct hbs_batch batch;

	hbs_batch_resume(&batch, rows, &search->hash, &search->message, COUNTER_SIZE);
	for (uint64_t offset = 0; offset < count; offset += HBS_LANES) {
		for (size_t lane = 0; lane < HBS_LANES; lane++) {
			counters[0].lane[lane] = (uint32_t)((first + offset + lane) >> 32);
			counters[1].lane[lane] = (uint32_t)(first + offset + lane);
		}
		hbs_batch_put(&batch, 0, counters, 2);
		hbs_batch_hash(&batch, digests);

		const struct hbs_row sums = digit_sums(digests, search->hash.n / 4, search->bits);

		for (size_t lane = 0; lane < HBS_LANES; lane++) {
			if (sums.lane[lane] >= search->least_sum && offset + lane < count) {
				return (uint32_t)(offset + lane);
			}
		}
	}
	return count;
}

/* Describe the run of at most `limit` counters from `first` that differ only in their last word. */
static void plan_scan(struct hbs_scan *scan, const struct hbs_search *search, uint64_t first,
		      uint32_t limit)
{
	const size_t tail = (size_t)(search->message.size % 64);
	const size_t last = tail + COUNTER_SIZE - 1;
	const size_t size = last < 55 ? 64 : 128;
	const unsigned int varying_bits = 8 * (unsigned int)(last % 4 + 1);
	const uint64_t period = (uint64_t)1 << varying_bits;
	const uint64_t run = period - (first & (period - 1));
	uint8_t bytes[128] = {0};

	memcpy(bytes, search->message.tail, tail);
	hbs_store_be(bytes + tail, COUNTER_SIZE, first);
	bytes[last + 1] = 0x80;
	hbs_store_be(bytes + size - 8, 8, 8 * (search->message.size + COUNTER_SIZE));
	for (size_t i = 0; i < size / 4; i++) {
		scan->blocks[i] = hbs_load_be32(bytes + 4 * i);
	}
	memcpy(scan->state, search->message.state.sha256, sizeof(scan->state));
	if (last >= 64) {
		/* The counter straddles two blocks, and the first stays the same in this run. */
		search->hash.kernel->sha256_block(scan->state, scan->blocks);
		memcpy(scan->blocks, scan->blocks + 16, 64);
	}
	scan->padded = size == 128 && last < 64;
	scan->word = (unsigned int)(last % 64 / 4);
	scan->increment = 1U << (32 - varying_bits);
	scan->count = run < limit ? (uint32_t)run : limit;
	scan->size = (unsigned int)search->hash.n;
	scan->bits = search->bits;
	scan->least_sum = search->least_sum;
}

static uint32_t find_in_scans(const struct hbs_search *search, uint64_t first, uint32_t count)
{
	/* A scan rounds its count up to whole groups of streams, which must not overflow. */
	const uint32_t longest = 1U << 31;
	struct hbs_scan scan;

	for (uint32_t done = 0; done < count; done += scan.count) {
		plan_scan(&scan, search, first + done,
			  count - done < longest ? count - done : longest);

		const uint32_t offset = search->hash.kernel->sha256_scan(&scan);

		if (offset < scan.count) {
			return done + offset;
		}
	}
	return count;
}

uint32_t hbs_search_find(const struct hbs_search *search, uint64_t first, uint32_t count)
{
	if (search->hash.function == HBS_SHA256 && search->hash.kernel->sha256_scan != NULL) {
		return find_in_scans(search, first, count);
	}
	return find_in_batches(search, first, count);
}
