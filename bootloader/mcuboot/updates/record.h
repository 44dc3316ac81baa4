/*
 * The 32 bytes of RAM in which the bootloader leaves a refusal for the application.
 *
 * A bootloader stays in the field while applications change, so this layout is fixed. Another
 * layout must use other masks.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_RECORD_H
#define HBS_RECORD_H

#include <stdbool.h>

#include <hbs/update.h>

#define HBS_RECORD_WORDS 4

/*
 * The refusal, then each of its words again under a mask. Random RAM passes for that once in 2^128
 * starts, and RAM that repeats a pattern of up to 16 bytes never does.
 */
struct hbs_record {
	uint32_t words[HBS_RECORD_WORDS];
	uint32_t masked[HBS_RECORD_WORDS];
};

union hbs_record_contents {
	struct hbs_refusal refusal;
	uint32_t words[HBS_RECORD_WORDS];
};

_Static_assert(sizeof(struct hbs_refusal) == sizeof(uint32_t[HBS_RECORD_WORDS]),
	       "A refusal must fill the record exactly");

static inline uint32_t hbs_record_mask(uint32_t index)
{
	/* "hbs1", and its multiples. */
	return 0x31736268U * (index + 1);
}

/* This stores whole words only, since RAM with ECC would have to read for anything less. */
static inline void hbs_record_write(volatile struct hbs_record *record,
				    const struct hbs_refusal *refusal)
{
	const union hbs_record_contents contents = {*refusal};

	for (uint32_t i = 0; i < HBS_RECORD_WORDS; i++) {
		record->words[i] = contents.words[i];
		record->masked[i] = contents.words[i] ^ hbs_record_mask(i);
	}
}

/* Move a refusal out of `record`, if it holds one. Anything else there is left as it is. */
static inline bool hbs_record_take(volatile struct hbs_record *record, struct hbs_refusal *refusal)
{
	union hbs_record_contents contents;

	for (uint32_t i = 0; i < HBS_RECORD_WORDS; i++) {
		contents.words[i] = record->words[i];
		if (record->masked[i] != (contents.words[i] ^ hbs_record_mask(i))) {
			return false;
		}
	}
	for (uint32_t i = 0; i < HBS_RECORD_WORDS; i++) {
		record->words[i] = 0;
		record->masked[i] = 0;
	}
	*refusal = contents.refusal;
	return true;
}

#endif /* HBS_RECORD_H */
