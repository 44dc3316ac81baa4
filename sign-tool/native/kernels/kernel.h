/*
 * The compression functions, in one version for each kind of CPU.
 *
 * A kernel hashes HBS_LANES independent messages in lock step. Everything above it is written
 * once, in terms of rows, so the kernels cannot differ in anything but speed.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_KERNEL_H
#define HBS_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "compiler.h"

#define HBS_LANES       16
#define HBS_MAX_KERNELS 5

/* The same four bytes of each lane's message, as a big-endian word. */
struct hbs_row {
	uint32_t lane[HBS_LANES];
};

/* A 64-bit word of each lane. */
struct hbs_wide_row {
	uint64_t lane[HBS_LANES];
};

/* The SHA-256 digests of a run of counters that differ in only one word of one block. */
struct hbs_scan {
	uint32_t state[8];
	/* The block with the first counter, then the block of padding if `padded` is set. */
	uint32_t blocks[32];
	bool padded;
	/* From one counter to the next, blocks[word] grows by `increment`. `word` is below 16. */
	unsigned int word;
	uint32_t increment;
	uint32_t count;
	/* Wanted: a digest whose first `size` bytes, as `bits`-bit digits, sum to `least_sum`. */
	unsigned int size;
	unsigned int bits;
	unsigned int least_sum;
};

/* One LM-OTS chain with SHA-256 in each lane (RFC 8554, 4.3). */
struct hbs_lms_chains {
	/* The block's first six rows: I, the leaf, and the chain's number in the upper half. */
	const struct hbs_row *head;
	/* The words in a value: 6 or 8. */
	size_t words;
	uint32_t steps;
};

struct hbs_kernel {
	const char *name;
	/* Hash `count` blocks of 16 rows from `start`, and store the first `words` of the state. */
	void (*sha256_rows)(struct hbs_row *out, size_t words, const uint32_t start[8],
			    const struct hbs_row *blocks, size_t count);
	/* Absorb one block of a single message. */
	void (*sha256_block)(uint32_t state[8], const uint32_t block[16]);
	/* Optional. The offset of the first wanted counter; `count` or more if there is none. */
	uint32_t (*sha256_scan)(const struct hbs_scan *scan);
	/* Optional. Take the chains from position 0 to their ends. */
	void (*lms_chains)(struct hbs_row value[8], const struct hbs_lms_chains *chains);
	void (*sha512_rows)(struct hbs_wide_row state[8], const struct hbs_wide_row block[16]);
	/* As sha256_rows, for blocks of `rate` 64-bit words. `words` is even. */
	void (*shake_rows)(struct hbs_row *out, size_t words, const uint64_t start[25],
			   const struct hbs_row *blocks, size_t count, size_t rate);
};

/*
 * List the kernels that this CPU can run, and return their number. The slowest comes first, but
 * only a trial can tell whether AVX-512 or SHA-NI is the faster.
 */
size_t hbs_find_kernels(struct hbs_kernel kernels[HBS_MAX_KERNELS]);

/* Each replaces the functions that it does faster. The CPU must have its instructions. */
void hbs_use_portable(struct hbs_kernel *kernel);
void hbs_use_avx2(struct hbs_kernel *kernel);
void hbs_use_avx512(struct hbs_kernel *kernel);
void hbs_use_sha_ni(struct hbs_kernel *kernel);
void hbs_use_sha_ni_avx(struct hbs_kernel *kernel);
void hbs_use_armv8(struct hbs_kernel *kernel);

/* One message at a time, in portable C. */
void hbs_sha512_block(uint64_t state[8], const uint64_t block[16]);
void hbs_keccak(uint64_t state[25]);

extern const uint32_t hbs_sha256_initial[8];
extern const uint32_t hbs_sha256_constants[64];
extern const uint64_t hbs_sha512_initial[8];
extern const uint64_t hbs_sha512_constants[80];
extern const uint64_t hbs_keccak_constants[24];

#endif /* HBS_KERNEL_H */
