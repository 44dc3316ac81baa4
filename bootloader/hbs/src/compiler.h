/*
 * What the verifier asks of the compiler. Another compiler gives the same results, but may merge
 * the pairs that guard against glitches.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_COMPILER_H
#define HBS_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* HBS_OWN_FRAME keeps one copy of a function, and its buffers out of its caller's frame. */
#ifdef __GNUC__
#define HBS_INLINE    static inline __attribute__((always_inline))
#define HBS_OWN_FRAME __attribute__((noinline))
#else
#define HBS_INLINE static inline
#define HBS_OWN_FRAME
#endif

/* A function that the optimiser may neither look into nor merge with a second call. */
#if defined(__clang__)
#define HBS_OPAQUE __attribute__((noinline))
#elif defined(__GNUC__)
#define HBS_OPAQUE __attribute__((noipa))
#else
#define HBS_OPAQUE
#endif

#define HBS_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif /* HBS_COMPILER_H */
