/*
 * LMS trees (RFC 8554). Every hash is of I, a 32-bit number, a 16-bit number and some data.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "scheme.h"

#define IDENTIFIER_SIZE 16

/* Offsets in a body, which follows I. */
#define DOMAIN      4
#define DATA        6
#define CHAIN_VALUE 7

static void init_batch(const struct hbs_work *work, struct hbs_batch *batch, struct hbs_row *rows,
		       size_t size)
{
	hbs_batch_init(batch, rows, &work->tree->hash, work->tree->public_seed, IDENTIFIER_SIZE,
		       size);
}

static void set_domain(const struct hbs_batch *batch, uint8_t byte)
{
	const uint8_t domain[2] = {byte, byte};

	hbs_batch_put_bytes(batch, DOMAIN, domain, sizeof(domain));
}

static void set_up(struct hbs_work *work)
{
	const size_t n = work->tree->hash.n;
	const uint8_t derive = 0xFF;

	init_batch(work, &work->secret.start, work->secret.start_rows, CHAIN_VALUE + n);
	hbs_batch_put_bytes(&work->secret.start, DATA, &derive, 1);
	hbs_batch_put_bytes(&work->secret.start, CHAIN_VALUE, work->tree->secret_seed, n);
	init_batch(work, &work->step, work->secret.step_rows, CHAIN_VALUE + n);
	init_batch(work, &work->compress, work->compress_rows, DATA + work->tree->chains * n);
	set_domain(&work->compress, 0x80); /* D_PBLC */
	init_batch(work, &work->extra, work->extra_rows, DATA + n);
	set_domain(&work->extra, 0x82); /* D_LEAF */
	init_batch(work, &work->parent, work->parent_rows, DATA + 2 * n);
	set_domain(&work->parent, 0x83); /* D_INTR */
}

/* Appendix A. */
static void start_chain(struct hbs_work *work, const struct hbs_row *leaf,
			const struct hbs_row *chain)
{
	struct hbs_row *start = hbs_batch_body(&work->secret.start);
	struct hbs_row *step = hbs_batch_body(&work->step);
	struct hbs_row numbered = start[1];

	for (size_t lane = 0; lane < HBS_LANES; lane++) {
		numbered.lane[lane] = chain->lane[lane] << 16 | (numbered.lane[lane] & 0xFFFF);
	}
	start[0] = step[0] = *leaf;
	start[1] = step[1] = numbered;
	hbs_batch_hash(&work->secret.start, work->secret.value);
}

/* Section 4.3. */
static void step_chain(struct hbs_work *work, uint32_t position)
{
	struct hbs_row *step = hbs_batch_body(&work->step);

	for (size_t lane = 0; lane < HBS_LANES; lane++) {
		step[1].lane[lane] = (step[1].lane[lane] & 0xFFFF0000U) | position << 8;
	}
	hbs_batch_put(&work->step, CHAIN_VALUE, work->secret.value, work->words);
	hbs_batch_hash(&work->step, work->secret.value);
}

static bool finish_chain(struct hbs_work *work, uint32_t steps)
{
	const struct hbs_hash *hash = &work->tree->hash;
	const struct hbs_lms_chains chains = {work->step.rows, work->words, steps};

	if (hash->function != HBS_SHA256 || work->words < 6 || hash->kernel->lms_chains == NULL) {
		return false;
	}
	hash->kernel->lms_chains(work->secret.value, &chains);
	return true;
}

/* Section 5.3 numbers the nodes from 1 at the root. */
static void hash_node(struct hbs_work *work, const struct hbs_batch *batch, uint32_t height,
		      const struct hbs_row *index)
{
	const uint32_t leftmost = 1U << (work->tree->height - height);

	for (size_t lane = 0; lane < HBS_LANES; lane++) {
		hbs_batch_body(batch)->lane[lane] = leftmost + index->lane[lane];
	}
	hbs_batch_hash(batch, work->secret.value);
}

static void make_leaf(struct hbs_work *work, const struct hbs_row *leaf)
{
	*hbs_batch_body(&work->compress) = *leaf;
	hbs_batch_put(&work->compress, DATA, work->ends, work->tree->chains * work->words);
	hbs_batch_hash(&work->compress, work->secret.value);
	hbs_batch_put(&work->extra, DATA, work->secret.value, work->words);
	hash_node(work, &work->extra, 0, leaf);
}

static void make_parent(struct hbs_work *work, uint32_t height, const struct hbs_row *index,
			const struct hbs_row *children)
{
	hbs_batch_put(&work->parent, DATA, children, 2 * work->words);
	hash_node(work, &work->parent, height, index);
}

const struct hbs_scheme hbs_lms_scheme = {set_up,    start_chain, step_chain,
					  make_leaf, make_parent, finish_chain};
