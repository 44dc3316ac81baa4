/*
 * The functions of <hbs/store.h> and <hbs/trust.h>, on any storage, any flash and any lists.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include "contracts.h"

#ifdef HBS_TRUST

/* list.c calls this in place of hbs_verify(). The contracts know an empty source only as any. */
hbs_result verify_nothing(const struct hbs_key *key, const struct hbs_source *message,
			  const uint8_t *counter, const struct hbs_source *signature)
{
	const struct hbs_source any = any_source();

	/*@ assert message->size == 0 && signature->size == 0; */
	(void)message, (void)signature;
	return hbs_verify(key, &any, counter, &any);
}

static int any_status(void)
{
	return (int)any_size(0, 1);
}

static int read_flash(void *context, size_t offset, void *out, size_t size)
{
	(void)context, (void)offset;
	scramble(out, size);
	return any_status();
}

static int program_flash(void *context, size_t offset, const void *data, size_t size)
{
	/*@ assert READABLE(data, size); */
	/*@ assert size % HBS_FLASH_UNIT == 0; */
	(void)context, (void)offset, (void)data, (void)size;
	return any_status();
}

static int erase_flash(void *context, size_t offset, size_t size)
{
	(void)context, (void)offset, (void)size;
	return any_status();
}

static int begin_writing(void *context)
{
	(void)context;
	return any_status();
}

static void end_writing(void *context)
{
	(void)context;
}

static struct hbs_flash flash = {
	.read = read_flash, .program = program_flash, .erase = erase_flash};

/* Each is an object of its own, so that one byte past its end is an alarm. */
static struct hbs_store store;
static struct hbs_trust device;

static void any_flash(size_t protected)
{
	flash.bank_size = any_size(0, SIZE_MAX);
	flash.begin_writing = protected ? begin_writing : NULL;
	flash.end_writing = protected ? end_writing : NULL;
}

/* Whatever an earlier call may have left. */
static struct hbs_trust *any_device(void)
{
	scramble((uint8_t *)&device, sizeof(device));
	device.store.flash = &flash;
	return &device;
}

static uint32_t any_word(void)
{
	return (uint32_t)any_size(0, UINT32_MAX);
}

void prove_store(size_t protected)
{
	any_flash(protected);
	scramble((uint8_t *)&store, sizeof(store));
	(void)hbs_store_open(&store, &flash);
	(void)hbs_store_serial(&store);
	(void)hbs_store_floor(&store, any_word());
	(void)hbs_store_raise(&store, any_word(), (uint64_t)any_word() << 32 | any_word());
	(void)hbs_store_tidy(&store);
}

void prove_follow(size_t only_case)
{
	const struct hbs_source lists = any_source();

	(void)only_case;
	(void)hbs_trust_follow(any_device(), &lists);
}

static uint8_t header[HBS_HEADER_SIZE];
static uint8_t digest[HBS_DIGEST_SIZE];

static void describe(void *context, struct hbs_candidate *candidate)
{
	(void)context;
	scramble(header, sizeof(header));
	scramble(digest, sizeof(digest));
	scramble((uint8_t *)candidate, sizeof(*candidate));
	candidate->location.header = header;
	candidate->digest = digest;
	candidate->hashed_header = any_size(0, 1) ? header : NULL;
	candidate->tlvs = any_source();
}

void prove_judge(size_t with_permit)
{
	static struct hbs_permit permit;
	struct hbs_candidate candidate;

	describe(NULL, &candidate);
	(void)hbs_trust_boot_check(any_device(), any_word(), &candidate,
				   with_permit ? &permit : NULL);
}

void prove_whole_image(size_t only_case)
{
	const struct hbs_source image = any_source();
	uint8_t found[HBS_HEADER_SIZE];

	(void)only_case;
	(void)hbs_trust_image_verify(any_device(), any_word(), &image, found);
}

/* Up to three images, which the loader or else the library hashes. */
void prove_settle(size_t described)
{
	struct hbs_installed installed[3];

	any_flash(described);
	/*@ loop unroll 3; */
	for (size_t i = 0; i < HBS_COUNT(installed); i++) {
		installed[i].role = any_word();
		installed[i].confirmed = any_word();
		installed[i].image = any_source();
		installed[i].describe = described ? describe : NULL;
		installed[i].context = NULL;
	}
	(void)hbs_trust_settle(any_device(), installed, any_size(0, HBS_COUNT(installed)));
}

#endif
