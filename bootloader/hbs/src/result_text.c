/*
 * Results in words, for a log. They cost flash only in a build that asks for them.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/config.h>
#include <hbs/stage.h>

const char *hbs_result_text(hbs_result result)
{
	switch (result) {
	case HBS_OK:
		return "no error";
	case HBS_ERROR_SIGNATURE:
		return "bad signature";
	case HBS_ERROR_KEY:
		return "untrusted key";
	case HBS_ERROR_FORMAT:
		return "unsigned or malformed";
	case HBS_ERROR_DIGEST:
		return "wrong hash";
	case HBS_ERROR_READ:
		return "read error";
	case HBS_ERROR_LOADER:
		return "failed the loader's checks";
	case HBS_ERROR_SLOT:
		return "not signed for this slot";
	case HBS_ERROR_HEADER:
		return "header changed";
	case HBS_ERROR_JUMP:
		return "not verified";
#ifdef HBS_TRUST
	case HBS_ERROR_REVOKED:
		return "revoked leaf";
	case HBS_ERROR_RIGHTS:
		return "key lacks the right";
	case HBS_ERROR_ROLE:
		return "wrong role or product";
	case HBS_ERROR_STORE:
		return "no trust list";
	case HBS_ERROR_WRITE:
		return "write error";
	case HBS_ERROR_LIST:
		return "malformed list";
	case HBS_ERROR_SERIAL:
		return "old list";
	case HBS_ERROR_PRODUCT:
		return "foreign list";
	case HBS_ERROR_LOCKOUT:
		return "no usable owner key";
	case HBS_ERROR_TRIAL:
		return "not confirmed";
	case HBS_ERROR_VERSION:
		return "old bootloader";
#endif
	default:
		return "unknown error";
	}
}
