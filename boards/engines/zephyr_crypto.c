/*
 * A device with Zephyr's crypto API.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <zephyr/crypto/crypto.h>
#include <zephyr/device.h>

#include <hbs/engine.h>

#define CAPABILITIES (CAP_SYNC_OPS | CAP_SEPARATE_IO_BUFS)

static const struct device *engine;

bool hbs_engine_open(void)
{
	engine = device_get_binding(CONFIG_HBS_ENGINE_DEVICE);
	if (engine == NULL) {
		return false;
	}

	/* A driver that only encrypts leaves this empty, and Zephyr would call it all the same. */
	const struct crypto_driver_api *api = engine->api;

	return api->hash_begin_session != NULL &&
	       (crypto_query_hwcaps(engine) & CAPABILITIES) == CAPABILITIES;
}

/* Not every driver starts afresh after a digest, so each message has its own session. */
bool hbs_engine_hash(uint8_t digest[HBS_SHA256_SIZE], const uint8_t *message, size_t size)
{
	struct hash_ctx session = {.flags = CAPABILITIES};
	struct hash_pkt packet = {.in_buf = (uint8_t *)message, .in_len = size, .out_buf = digest};

	if (hash_begin_session(engine, &session, CRYPTO_HASH_ALGO_SHA256) != 0) {
		return false;
	}

	int status = hash_compute(&session, &packet);

	return hash_free_session(engine, &session) == 0 && status == 0;
}

void hbs_engine_close(void)
{
}
