/*
 * A hash engine that takes whole messages. guard.c turns one driver into hbs_sha256_message() of
 * <hbs/sha256.h>. Only one thread may use it.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_ENGINE_H
#define HBS_ENGINE_H

#include <stdbool.h>

#include <hbs/sha256.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A driver defines these three. The first two return whether they succeeded, and none may wait for
 * the engine without limit. After a failure, of opening too, only hbs_engine_close() is called.
 */
bool hbs_engine_open(void);

/* The message is not empty, and lies in RAM or flash at any alignment. */
bool hbs_engine_hash(uint8_t digest[HBS_SHA256_SIZE], const uint8_t *message, size_t size);

void hbs_engine_close(void);

/*
 * Close the engine if it is open, and return false if it has failed since the reset. The bootloader
 * calls this before its jump.
 */
bool hbs_engine_release(void);

#ifdef __cplusplus
}
#endif

#endif /* HBS_ENGINE_H */
