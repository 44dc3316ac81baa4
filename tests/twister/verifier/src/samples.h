/*
 * Keys and signatures that the build makes with make_samples.py.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef SAMPLES_H
#define SAMPLES_H

#include <hbs/keys.h>

/* A signature of `message`. */
struct sample {
	const char *type;
	const struct hbs_key *key;
	unsigned int tune;
	unsigned int steps;
	const uint8_t *counter;
	const uint8_t *signature;
	size_t size;
};

/* HBS_DIGEST_SIZE bytes. */
extern const uint8_t *const message;
extern const struct sample samples[];
extern const size_t sample_count;

/* An MCUboot image, signed with the first key. */
extern const uint8_t *const image;
extern const size_t image_size;

#define FOR_EACH_SAMPLE(sample)                                                                    \
	for (const struct sample *sample = samples; sample < samples + sample_count; sample++)

/* A source that reads `size` bytes at `bytes`. */
struct hbs_source memory_source(const uint8_t *bytes, size_t size);

#endif /* SAMPLES_H */
