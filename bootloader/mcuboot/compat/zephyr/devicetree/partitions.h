/*
 * MCUboot v2.4 and later name partitions as Zephyr 4.4 does. This gives those names to an older
 * Zephyr, where every partition is a fixed one. Only a Zephyr without this header gets it.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef HBS_COMPAT_PARTITIONS_H
#define HBS_COMPAT_PARTITIONS_H

#include <zephyr/devicetree.h>
#include <zephyr/storage/flash_map.h>

#ifndef PARTITION_ID
#define PARTITION_EXISTS(label)  FIXED_PARTITION_EXISTS(label)
#define PARTITION_ID(label)      FIXED_PARTITION_ID(label)
#define PARTITION_OFFSET(label)  FIXED_PARTITION_OFFSET(label)
#define PARTITION_DEVICE(label)  FIXED_PARTITION_DEVICE(label)
#define PARTITION_MTD(label)     DT_MTD_FROM_FIXED_PARTITION(DT_NODELABEL(label))
#define PARTITION_ADDRESS(label) DT_FIXED_PARTITION_ADDR(DT_NODELABEL(label))
#endif

#define DT_NODE_BY_PARTITION_LABEL(label) DT_NODE_BY_FIXED_PARTITION_LABEL(label)

#ifndef DT_CHOSEN_SRAM_ADDR
#define DT_CHOSEN_SRAM_ADDR DT_REG_ADDR(DT_CHOSEN(zephyr_sram))
#define DT_CHOSEN_SRAM_SIZE DT_REG_SIZE(DT_CHOSEN(zephyr_sram))
#endif

#endif /* HBS_COMPAT_PARTITIONS_H */
