/*
 * Verifiers for the designs of "LMS vs XMSS", each over any of its hashes. variants.py says what
 * each design hashes. They have n = 32 and h = 10, and are neither hardened nor for untrusted
 * input.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stdbool.h>

#include <hbs/sha256.h>

#include "bytes.h"
#include "check.h"
#include "shake.h"
#include "sponges.h"

#define N           ((size_t)32)
#define HEIGHT      10
#define MOST_CHAINS 67

/* As the enumerations of variants.py. */
enum design {
	ROBUST,
	SIMPLE,
	SIMPLE_PRE,
	LMS_W16,
	LMS_W256
};
enum function {
	SHA256,
	SHAKE256,
	KECCAK_22,
	KECCAK_12,
	GIMLI
};

/* RFC 8391, 5.1 and 2.5. */
enum domain {
	F,
	H,
	H_MSG,
	PRF
};
enum address_word {
	TYPE = 3,
	LEAF,
	CHAIN_OR_HEIGHT,
	POSITION_OR_INDEX,
	KEY_AND_MASK
};
enum address_type {
	OTS,
	L_TREE,
	HASH_TREE
};

union state {
	struct hbs_sha256 sha256;
	struct hbs_shake shake;
	struct sponge sponge;
};

struct verifier {
	enum design design;
	enum function function;
	const uint8_t *seed;
	/* The address of XMSS, or I || u32 || u16 || u8 of LMS. */
	uint8_t tweak[N];
	union state state;
	union state seeded;
};

static void begin(struct verifier *v)
{
	if (v->function == SHA256) {
		hbs_sha256_init(&v->state.sha256);
	} else if (v->function == SHAKE256) {
		hbs_shake_init(&v->state.shake, HBS_SHAKE256_RATE);
	} else if (v->function == GIMLI) {
		sponge_init(&v->state.sponge, 16, 0);
	} else {
		/* The paper lowers the rate, so that the stored prefix fills a block. */
		sponge_init(&v->state.sponge, v->design == SIMPLE_PRE ? 64 : 68,
			    v->function == KECCAK_22 ? 22 : 12);
	}
}

static void add(struct verifier *v, const uint8_t *data, size_t size)
{
	if (v->function == SHA256) {
		hbs_sha256_update(&v->state.sha256, data, size);
	} else if (v->function == SHAKE256) {
		hbs_shake_update(&v->state.shake, data, size);
	} else {
		sponge_update(&v->state.sponge, data, size);
	}
}

static void end(struct verifier *v, const uint8_t *data, size_t size, uint8_t out[N])
{
	add(v, data, size);
	if (v->function == SHA256) {
		hbs_sha256_final(&v->state.sha256, out);
	} else if (v->function == SHAKE256) {
		hbs_shake_final(&v->state.shake, out, N);
	} else {
		sponge_final(&v->state.sponge, out);
	}
}

static void begin_keyed(struct verifier *v, enum domain domain, const uint8_t key[N])
{
	static const uint8_t domains[][N] = {
		{[N - 1] = F}, {[N - 1] = H}, {[N - 1] = H_MSG}, {[N - 1] = PRF}};

	begin(v);
	add(v, domains[domain], N);
	add(v, key, N);
}

static void set(struct verifier *v, size_t word, uint32_t value)
{
	hbs_store_be32(v->tweak + 4 * word, value);
}

/* XMSS's tweakable hash of `count` values, at the present address. `out` may be one of them. */
static void tweaked(struct verifier *v, const uint8_t *values, size_t count, uint8_t out[N])
{
	if (v->design == ROBUST) {
		uint32_t masked[3][N / 4];

		for (size_t part = 0; part <= count; part++) {
			set(v, KEY_AND_MASK, (uint32_t)part);
			begin_keyed(v, PRF, v->seed);
			end(v, v->tweak, N, (uint8_t *)masked[part]);
			for (size_t i = 0; part > 0 && i < N / 4; i++, values += 4) {
				masked[part][i] ^= hbs_load_le32(values);
			}
		}
		begin_keyed(v, count == 1 ? F : H, (uint8_t *)masked[0]);
		end(v, (uint8_t *)masked[1], count * N, out);
		return;
	}
	if (v->design == SIMPLE_PRE) {
		hbs_copy((uint8_t *)&v->state, (const uint8_t *)&v->seeded,
			 v->function == SHA256 ? sizeof(v->state.sha256) : sizeof(v->state.sponge));
	} else {
		begin(v);
		add(v, v->seed, N);
	}
	add(v, v->tweak, N);
	end(v, values, count * N, out);
}

/* Hash I || u32(number) || u16(kind), as far as the data that follows. */
static void begin_lms(struct verifier *v, uint32_t number, uint32_t kind)
{
	set(v, 4, number);
	hbs_store_be16(v->tweak + 20, kind);
	begin(v);
	add(v, v->tweak, 22);
}

/* Walk each chain to its end, and return their number. */
static size_t finish_chains(struct verifier *v, const uint8_t digest[N], const uint8_t *values,
			    uint8_t ends[MOST_CHAINS][N])
{
	const size_t bits = v->design == LMS_W256 ? 8 : 4;
	const size_t message_chains = 8 * N / bits, chains = message_chains + (bits == 8 ? 2 : 3);
	const uint32_t last = (1U << bits) - 1;
	uint32_t checksum = 0;

	hbs_copy(ends[0], values, chains * N);
	for (size_t i = 0; i < chains; i++) {
		uint32_t digit;

		if (i < message_chains) {
			digit = digest[i * bits / 8] >> (8 - bits - i * bits % 8) & last;
			checksum += last - digit;
		} else {
			digit = checksum >> bits * (chains - 1 - i) & last;
		}
		for (; digit < last; digit++) {
			if (v->design >= LMS_W16) {
				hbs_store_be16(v->tweak + 20, (uint32_t)i);
				v->tweak[22] = (uint8_t)digit;
				begin(v);
				add(v, v->tweak, 23);
				end(v, ends[i], N, ends[i]);
			} else {
				set(v, CHAIN_OR_HEIGHT, (uint32_t)i);
				set(v, POSITION_OR_INDEX, digit);
				tweaked(v, ends[i], 1, ends[i]);
			}
		}
	}
	return chains;
}

/* Leave the one-time key's leaf in ends[0]. */
static void compress(struct verifier *v, uint32_t leaf, uint8_t ends[][N], size_t count)
{
	if (v->design >= LMS_W16) {
		begin_lms(v, leaf, 0x8080);
		end(v, ends[0], count * N, ends[0]);
		begin_lms(v, (1U << HEIGHT) + leaf, 0x8282);
		end(v, ends[0], N, ends[0]);
		return;
	}
	set(v, TYPE, L_TREE);
	if (v->design != ROBUST) {
		set(v, CHAIN_OR_HEIGHT, 0);
		set(v, POSITION_OR_INDEX, 0);
		tweaked(v, ends[0], count, ends[0]);
		return;
	}
	for (uint32_t height = 0; count > 1; height++, count = (count + 1) / 2) {
		set(v, CHAIN_OR_HEIGHT, height);
		for (size_t i = 0; i < count / 2; i++) {
			set(v, POSITION_OR_INDEX, (uint32_t)i);
			tweaked(v, ends[2 * i], 2, ends[i]);
		}
		if (count % 2 == 1) {
			hbs_copy(ends[count / 2], ends[count - 1], N);
		}
	}
}

static void climb(struct verifier *v, uint32_t leaf, const uint8_t *path, uint8_t node[N])
{
	for (uint32_t height = 0; height < HEIGHT; height++) {
		const uint32_t side = leaf >> height & 1;
		uint8_t pair[2][N];

		hbs_copy(pair[side], node, N);
		hbs_copy(pair[1 - side], path + height * N, N);
		if (v->design >= LMS_W16) {
			begin_lms(v, ((1U << HEIGHT) + leaf) >> (height + 1), 0x8383);
			end(v, pair[0], 2 * N, node);
		} else {
			set(v, TYPE, HASH_TREE);
			set(v, LEAF, 0);
			set(v, CHAIN_OR_HEIGHT, height);
			set(v, POSITION_OR_INDEX, leaf >> (height + 1));
			tweaked(v, pair[0], 2, node);
		}
	}
}

/*
 * `key` is the root and then the seed, which is I in LMS. `signature` is the leaf, the randomiser,
 * the chain values and the path. Returns whether it is valid.
 */
bool variant_verify(enum design design, enum function function, const uint8_t *key,
		    const uint8_t message[N], const uint8_t *signature)
{
	const uint32_t leaf = hbs_load_be32(signature);
	const uint8_t *randomizer = signature + 4, *values = randomizer + N;
	uint8_t digest[N], ends[MOST_CHAINS][N];
	struct verifier v = {.design = design, .function = function, .seed = key + N};

	if (design >= LMS_W16) {
		hbs_copy(v.tweak, v.seed, 16);
		begin_lms(&v, leaf, 0x8181);
		add(&v, randomizer, N);
	} else {
		if (design == SIMPLE_PRE) {
			begin_keyed(&v, PRF, v.seed);
			hbs_copy((uint8_t *)&v.seeded, (const uint8_t *)&v.state, sizeof(v.state));
		}
		begin_keyed(&v, H_MSG, randomizer);
		add(&v, key, N);
		add(&v, v.tweak, N - 4);
		add(&v, signature, 4);
		set(&v, LEAF, leaf);
	}
	end(&v, message, N, digest);

	const size_t chains = finish_chains(&v, digest, values, ends);

	compress(&v, leaf, ends, chains);
	climb(&v, leaf, values + chains * N, ends[0]);
	return hbs_equal(ends[0], key, N);
}

/* The hash as `design` uses it, for the signer. */
void variant_hash(enum design design, enum function function, const uint8_t *data, size_t size,
		  uint8_t out[N])
{
	struct verifier v;

	v.design = design;
	v.function = function;
	begin(&v);
	end(&v, data, size, out);
}
