/*
 * The HASH processor of the STM32F437, F439 and F479 (RM0090, chapter 25).
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/engine.h>

#include "../chips/cortex_m.h"

#define RCC_AHB2RSTR REG32(0x40023814)
#define RCC_AHB2ENR  REG32(0x40023834)
#define RCC_HASH     (1u << 5)

#define CR    REG32(0x50060400)
#define DIN   REG32(0x50060404)
#define STR   REG32(0x50060408)
#define SR    REG32(0x50060424)
#define HR(i) REG32(0x50060710 + 4 * (i))

#define CR_INIT   (1u << 2)
#define CR_BYTES  (2u << 4)
#define CR_SHA256 (1u << 18 | 1u << 7)
#define STR_DCAL  (1u << 8)
#define SR_DINIS  (1u << 0)
#define SR_DCIS   (1u << 1)
#define SR_BUSY   (1u << 3)

#define BLOCK_WORDS (HBS_SHA256_BLOCK_SIZE / 4)

/* A block takes 66 cycles, a message ends with at most two, and a poll takes several. */
#define MOST_POLLS 1000

static bool await(uint32_t mask, uint32_t wanted)
{
	for (unsigned int polls = 0; polls < MOST_POLLS; polls++) {
		if ((SR & mask) == wanted) {
			return true;
		}
	}
	return false;
}

static void reset(void)
{
	RCC_AHB2RSTR |= RCC_HASH;
	RCC_AHB2RSTR &= ~RCC_HASH;
}

bool hbs_engine_open(void)
{
	RCC_AHB2ENR |= RCC_HASH;
	/* Reading back gives the clock time to start. */
	(void)RCC_AHB2ENR;
	reset();
	return true;
}

void hbs_engine_close(void)
{
	reset();
	RCC_AHB2ENR &= ~RCC_HASH;
}

static inline __attribute__((always_inline)) void feed(const uint8_t *bytes)
{
	uint32_t word;

	__builtin_memcpy(&word, bytes, sizeof(word));
	DIN = word;
}

/*
 * The engine holds 17 words, and starts a block when it gets the first word of the next. So after
 * the very first word, each 16 need the engine to have room. Without that wait a hung engine could
 * stall the bus, and nothing would be left to fall back.
 */
bool hbs_engine_hash(uint8_t digest[HBS_SHA256_SIZE], const uint8_t *message, size_t size)
{
	size_t words = size / 4;
	size_t rest = size % 4;
	uint32_t last = 0;

	CR = CR_SHA256 | CR_BYTES | CR_INIT;
	STR = 8 * rest;
	if (words > 0) {
		feed(message);
		message += 4;
		words--;
	}
	for (; words >= BLOCK_WORDS; words -= BLOCK_WORDS, message += HBS_SHA256_BLOCK_SIZE) {
#pragma GCC unroll 16
		for (size_t i = 0; i < BLOCK_WORDS; i++) {
			feed(message + 4 * i);
		}
		if (!await(SR_DINIS, SR_DINIS)) {
			return false;
		}
	}
	for (; words > 0; words--, message += 4) {
		feed(message);
	}
	if (rest > 0) {
		for (size_t i = 0; i < rest; i++) {
			last |= (uint32_t)message[i] << 8 * i;
		}
		DIN = last;
	}
	STR = 8 * rest | STR_DCAL;
	if (!await(SR_DCIS | SR_BUSY, SR_DCIS)) {
		return false;
	}
	for (size_t i = 0; i < HBS_SHA256_SIZE / 4; i++) {
		uint32_t word = __builtin_bswap32(HR(i));

		__builtin_memcpy(digest + 4 * i, &word, sizeof(word));
	}
	return true;
}
