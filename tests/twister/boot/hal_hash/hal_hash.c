/*
 * Runs ST's own driver of the HASH processor, as a check of the processor's model.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <soc.h>
#include <zephyr/sys/printk.h>
#include <zephyr/sys/util.h>

#include "hal_hash.h"

#define TIMEOUT_MS 100
#define PIECE      20

static const uint16_t sizes[] = {0, 1, 2, 3, 4, 47, 55, 56, 63, 64, 65, 68, 69, 128, 133, 1000};
static uint8_t message[1000] __aligned(4);
static uint8_t digest[32] __aligned(4);

static HAL_StatusTypeDef whole(HASH_HandleTypeDef *hash, size_t size)
{
	return HAL_HASHEx_SHA256_Start(hash, message, size, digest, TIMEOUT_MS);
}

static HAL_StatusTypeDef in_pieces(HASH_HandleTypeDef *hash, size_t size)
{
	uint8_t *next = message;

	for (; size > PIECE; size -= PIECE, next += PIECE) {
		if (HAL_HASHEx_SHA256_Accmlt(hash, next, PIECE) != HAL_OK) {
			return HAL_ERROR;
		}
	}
	return HAL_HASHEx_SHA256_Accmlt_End(hash, next, size, digest, TIMEOUT_MS);
}

/* This way writes a block only when the status says that there is room, as our driver does. */
static HAL_StatusTypeDef by_handler(HASH_HandleTypeDef *hash, size_t size)
{
	HAL_StatusTypeDef status = HAL_HASHEx_SHA256_Start_IT(hash, message, size, digest);

	for (int i = 0; i < 100 && HAL_HASH_GetState(hash) != HAL_HASH_STATE_READY; i++) {
		HAL_HASH_IRQHandler(hash);
	}
	return HAL_HASH_GetState(hash) == HAL_HASH_STATE_READY ? status : HAL_TIMEOUT;
}

/* `unit` divides every size that the way takes. */
static const struct way {
	const char *name;
	HAL_StatusTypeDef (*run)(HASH_HandleTypeDef *hash, size_t size);
	uint32_t data_type;
	size_t least, unit;
} ways[] = {
	{"whole", whole, HASH_DATATYPE_8B, 0, 1},
	{"pieces", in_pieces, HASH_DATATYPE_8B, 0, 1},
	{"handler", by_handler, HASH_DATATYPE_8B, 1, 1},
	{"words", whole, HASH_DATATYPE_32B, 0, 4},
	{"halves", whole, HASH_DATATYPE_16B, 0, 2},
	{"bits", whole, HASH_DATATYPE_1B, 0, 1},
};

static void report(const struct way *way, size_t size)
{
	HASH_HandleTypeDef hash = {.Init.DataType = way->data_type};
	char text[2 * sizeof(digest) + 1] = "failed";

	memset(digest, 0, sizeof(digest));
	if (HAL_HASH_Init(&hash) == HAL_OK && way->run(&hash, size) == HAL_OK) {
		bin2hex(digest, sizeof(digest), text, sizeof(text));
	}
	printk("hal %s %u %s\n", way->name, size, text);
}

void hal_hash_report(void)
{
	for (size_t i = 0; i < sizeof(message); i++) {
		message[i] = i % 251;
	}
	__HAL_RCC_HASH_CLK_ENABLE();
	ARRAY_FOR_EACH_PTR(ways, way)
	{
		ARRAY_FOR_EACH(sizes, i)
		{
			if (sizes[i] >= way->least && sizes[i] % way->unit == 0) {
				report(way, sizes[i]);
			}
		}
	}
	printk("hal done\n");
}
