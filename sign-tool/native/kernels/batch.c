/*
 * Pads batches, and hands them to the kernel of their hash function.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "batch.h"

#include <string.h>

/* Replace byte `at` of every lane. */
static void set_byte(struct hbs_row *rows, size_t at, uint8_t byte)
{
	const unsigned int shift = 24 - 8 * (unsigned int)(at % 4);
	uint32_t *words = rows[at / 4].lane;

	for (size_t lane = 0; lane < HBS_LANES; lane++) {
		words[lane] = (words[lane] & ~(0xFFU << shift)) | (uint32_t)byte << shift;
	}
}

void hbs_batch_resume(struct hbs_batch *batch, struct hbs_row *rows, const struct hbs_hash *hash,
		      const struct hbs_midstate *prefix, size_t size)
{
	const bool sha2 = hash->function == HBS_SHA256 || hash->function == HBS_SHA512;
	const size_t block_size = hbs_block_size(hash->function);
	const size_t length_field = sha2 ? block_size / 8 : 0;
	const size_t body = (size_t)(prefix->size % block_size);
	const size_t end = body + size;
	const size_t blocks = (end + length_field) / block_size + 1;
	const size_t padded = blocks * block_size;

	*batch = (struct hbs_batch){*hash, *prefix, rows, blocks, body};
	memset(rows, 0, padded / 4 * sizeof(*rows));
	for (size_t at = 0; at < body; at++) {
		set_byte(rows, at, prefix->tail[at]);
	}
	if (sha2) {
		const uint64_t bits = 8 * (prefix->size + size);

		set_byte(rows, end, 0x80);
		rows[padded / 4 - 2] = hbs_row_of((uint32_t)(bits >> 32));
		rows[padded / 4 - 1] = hbs_row_of((uint32_t)bits);
	} else {
		set_byte(rows, padded - 1, 0x80);
		set_byte(rows, end, end == padded - 1 ? 0x9F : 0x1F);
	}
}

void hbs_batch_init(struct hbs_batch *batch, struct hbs_row *rows, const struct hbs_hash *hash,
		    const uint8_t *prefix, size_t prefix_size, size_t size)
{
	struct hbs_midstate midstate;

	hbs_midstate_init(&midstate, hash->function);
	hbs_midstate_absorb(&midstate, hash, prefix, prefix_size);
	hbs_batch_resume(batch, rows, hash, &midstate, size);
	hbs_wipe(&midstate, sizeof(midstate));
}

/* Copy rows to `shift` bits past the start of `to`, keeping the bits on either side. */
HBS_INLINE void put_shifted(struct hbs_row *restrict to, const struct hbs_row *restrict from,
			    size_t count, unsigned int shift)
{
	const uint32_t low = 0xFFFFFFFFU >> shift;

	for (size_t lane = 0; lane < HBS_LANES; lane++) {
		to[0].lane[lane] = (to[0].lane[lane] & ~low) | from[0].lane[lane] >> shift;
	}
	for (size_t i = 1; i < count; i++) {
		for (size_t lane = 0; lane < HBS_LANES; lane++) {
			to[i].lane[lane] = from[i - 1].lane[lane] << (32 - shift) |
					   from[i].lane[lane] >> shift;
		}
	}
	for (size_t lane = 0; lane < HBS_LANES; lane++) {
		to[count].lane[lane] =
			from[count - 1].lane[lane] << (32 - shift) | (to[count].lane[lane] & low);
	}
}

void hbs_batch_put(const struct hbs_batch *batch, size_t offset, const struct hbs_row *rows,
		   size_t count)
{
	const size_t at = batch->body + offset;

	if (at % 4 == 0) {
		memcpy(batch->rows + at / 4, rows, count * sizeof(*rows));
	} else {
		put_shifted(batch->rows + at / 4, rows, count, 8 * (unsigned int)(at % 4));
	}
}

void hbs_batch_put_bytes(const struct hbs_batch *batch, size_t offset, const uint8_t *bytes,
			 size_t size)
{
	for (size_t i = 0; i < size; i++) {
		set_byte(batch->rows, batch->body + offset + i, bytes[i]);
	}
}

static void hash_sha512(const struct hbs_batch *batch, struct hbs_row *restrict out)
{
	const struct hbs_row *rows = batch->rows;
	struct hbs_wide_row state[8], block[16];

	for (size_t i = 0; i < 8; i++) {
		for (size_t lane = 0; lane < HBS_LANES; lane++) {
			state[i].lane[lane] = batch->prefix.state.wide[i];
		}
	}
	for (size_t done = 0; done < batch->blocks; done++) {
		for (size_t i = 0; i < 16; i++, rows += 2) {
			for (size_t lane = 0; lane < HBS_LANES; lane++) {
				block[i].lane[lane] =
					(uint64_t)rows[0].lane[lane] << 32 | rows[1].lane[lane];
			}
		}
		batch->hash.kernel->sha512_rows(state, block);
	}
	for (size_t i = 0; i < batch->hash.n / 8; i++) {
		for (size_t lane = 0; lane < HBS_LANES; lane++) {
			out[2 * i].lane[lane] = (uint32_t)(state[i].lane[lane] >> 32);
			out[2 * i + 1].lane[lane] = (uint32_t)state[i].lane[lane];
		}
	}
}

void hbs_batch_hash(const struct hbs_batch *batch, struct hbs_row *out)
{
	if (batch->hash.function == HBS_SHA256) {
		batch->hash.kernel->sha256_rows(out, batch->hash.n / 4, batch->prefix.state.sha256,
						batch->rows, batch->blocks);
	} else if (batch->hash.function == HBS_SHA512) {
		hash_sha512(batch, out);
	} else {
		batch->hash.kernel->shake_rows(out, batch->hash.n / 4, batch->prefix.state.wide,
					       batch->rows, batch->blocks,
					       hbs_block_size(batch->hash.function) / 8);
	}
}
