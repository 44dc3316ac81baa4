/*
 * Finds out which kernels this CPU can run.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "kernel.h"

#ifdef HBS_HAVE_SHA_NI
#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif

enum cpuid_register {
	EAX,
	EBX,
	ECX,
	EDX,
};

static uint32_t cpuid(unsigned int leaf, enum cpuid_register which)
{
#ifdef _MSC_VER
	int registers[4];

	__cpuidex(registers, (int)leaf, 0);
#else
	unsigned int registers[4];

	__cpuid_count(leaf, 0, registers[EAX], registers[EBX], registers[ECX], registers[EDX]);
#endif
	return (uint32_t)registers[which];
}

static bool cpu_has(unsigned int leaf, enum cpuid_register which, unsigned int bit)
{
	return cpuid(0, EAX) >= leaf && (cpuid(leaf, which) >> bit & 1) != 0;
}

static bool has_sha_ni(void)
{
	const bool sse4_1 = cpu_has(1, ECX, 19);

	return sse4_1 && cpu_has(7, EBX, 29);
}
#endif /* HBS_HAVE_SHA_NI */

#ifdef HBS_HAVE_AVX2
/* Bits of XCR0. AVX-512 adds the mask registers, the upper halves, and sixteen more registers. */
#define AVX_REGISTERS    0x06U
#define AVX512_REGISTERS 0xE0U

static bool system_saves(uint32_t registers)
{
	uint32_t saved;

#if defined(__GNUC__) || defined(__clang__)
	__asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
#else
	saved = (uint32_t)_xgetbv(0);
#endif
	return (saved & registers) == registers;
}

static bool has_avx2(void)
{
	const bool xgetbv = cpu_has(1, ECX, 27);

	return xgetbv && system_saves(AVX_REGISTERS) && cpu_has(7, EBX, 5);
}
#endif /* HBS_HAVE_AVX2 */

#ifdef HBS_HAVE_AVX512
static bool has_avx512(void)
{
	return has_avx2() && system_saves(AVX512_REGISTERS) && cpu_has(7, EBX, 16);
}
#endif /* HBS_HAVE_AVX512 */

#ifdef HBS_HAVE_ARMV8
#if defined(__linux__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#elif defined(_WIN32)
#include <windows.h>
#endif

static bool has_armv8_sha2(void)
{
#if defined(__linux__)
	return (getauxval(AT_HWCAP) & HWCAP_SHA2) != 0;
#elif defined(_WIN32)
	return IsProcessorFeaturePresent(PF_ARM_V8_CRYPTO_INSTRUCTIONS_AVAILABLE) != 0;
#elif defined(__APPLE__) || defined(__ARM_FEATURE_SHA2)
	return true;
#else
	return false;
#endif
}
#endif /* HBS_HAVE_ARMV8 */

size_t hbs_find_kernels(struct hbs_kernel kernels[HBS_MAX_KERNELS])
{
	struct hbs_kernel best;
	size_t count = 0;

	hbs_use_portable(&best);
	kernels[count++] = best;
#ifdef HBS_HAVE_AVX2
	if (has_avx2()) {
		hbs_use_avx2(&best);
		kernels[count++] = best;
	}
#endif
#ifdef HBS_HAVE_AVX512
	if (has_avx512()) {
		hbs_use_avx512(&best);
		kernels[count++] = best;
	}
#endif
#ifdef HBS_HAVE_SHA_NI
	if (has_sha_ni()) {
		hbs_use_sha_ni(&best);
		/* No vector kernel can speed up a single message, so AVX-512 borrows this. */
		for (size_t i = 2; i < count; i++) {
			kernels[i].sha256_block = best.sha256_block;
		}
		kernels[count++] = best;
	}
#endif
#ifdef HBS_HAVE_AVX2
	if (has_sha_ni() && has_avx2()) {
		hbs_use_sha_ni_avx(&best);
		kernels[count++] = best;
	}
#endif
#ifdef HBS_HAVE_ARMV8
	if (has_armv8_sha2()) {
		hbs_use_armv8(&best);
		kernels[count++] = best;
	}
#endif
	return count;
}
