/*
 * Answers the last packet of an SMP upload with the verdict on the image.
 *
 * MCUmgr announces a finished upload, but ignores what a listener replies, and its listeners can
 * give no reason in words. So the image group gets an upload handler that calls MCUmgr's own.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <string.h>

#include <zephyr/dfu/mcuboot.h>
#include <zephyr/init.h>
#include <zephyr/mgmt/mcumgr/grp/img_mgmt/img_mgmt.h>
#include <zephyr/mgmt/mcumgr/mgmt/callbacks.h>
#include <zephyr/mgmt/mcumgr/mgmt/mgmt.h>

#include <hbs/update.h>

#define NO_AREA       (-1)
#define MOST_COMMANDS 12
#define INIT_PRIORITY 99

BUILD_ASSERT(CONFIG_APPLICATION_INIT_PRIORITY < INIT_PRIORITY,
	     "CONFIG_HBS_CHECK_UPLOAD needs MCUmgr to start first");
BUILD_ASSERT(CONFIG_MCUMGR_TRANSPORT_WORKQUEUE_STACK_SIZE >= 3072,
	     "CONFIG_HBS_CHECK_UPLOAD needs 3072 bytes of stack in MCUmgr's work queue");

static mgmt_handler_fn mcumgr_upload;
static int finished_area;

static enum mgmt_cb_return note_finished(uint32_t event, enum mgmt_cb_return status, int32_t *rc,
					 uint16_t *group, bool *abort_more, void *data, size_t size)
{
	finished_area = g_img_mgmt_state.area_id;
	return MGMT_CB_OK;
}

static int upload_and_check(struct smp_streamer *streamer)
{
	finished_area = NO_AREA;

	int error = mcumgr_upload(streamer);

	if (finished_area == NO_AREA) {
		return error;
	}

	hbs_result result = hbs_check_upload(finished_area);

	if (result == HBS_OK) {
		return error;
	}
	/* No client can then mark it for a test. Should this fail, the bootloader refuses it. */
	(void)boot_erase_img_bank(finished_area);
	MGMT_CTXT_SET_RC_RSN(streamer, hbs_result_text(result));
	return MGMT_ERR_ECORRUPT;
}

static int replace_upload_handler(void)
{
	static struct mgmt_handler handlers[MOST_COMMANDS];
	static struct mgmt_callback listener = {
		.callback = note_finished,
		.event_id = MGMT_EVT_OP_IMG_MGMT_DFU_PENDING,
	};
	/* A registered group is a node of a list, and so is never really constant. */
	struct mgmt_group *group = (struct mgmt_group *)mgmt_find_group(MGMT_GROUP_ID_IMAGE);

	if (group == NULL || group->mg_handlers_count > ARRAY_SIZE(handlers)) {
		__ASSERT(false, "MCUmgr's image group has changed");
		return -ENOTSUP;
	}
	memcpy(handlers, group->mg_handlers, group->mg_handlers_count * sizeof(handlers[0]));
	mcumgr_upload = handlers[IMG_MGMT_ID_UPLOAD].mh_write;
	handlers[IMG_MGMT_ID_UPLOAD].mh_write = upload_and_check;
	group->mg_handlers = handlers;
	mgmt_callback_register(&listener);
	return 0;
}

SYS_INIT(replace_upload_handler, APPLICATION, INIT_PRIORITY);
