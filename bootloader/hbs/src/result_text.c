/*
 * Results in words, for a log. They cost flash only in a build that asks for them.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <hbs/boot.h>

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
	default:
		return "unknown error";
	}
}
