/*
 * The build defines stage_flash, stage_size and stage_ram. The first stage uses the start of the
 * RAM, which MCUboot overwrites anyway. The stack comes first, so that it cannot grow into the data.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
ENTRY(stage_reset)

SECTIONS
{
	.text stage_flash : {
		KEEP(*(.vectors))
		/* These fill most of the gap below a K64F's flash configuration field. */
		*(.text.stage_* .rodata.hbs_sha256_k .text.mem*)
		. = DEFINED(stage_flash_configuration) ? 0x400 : .;
		KEEP(*(.flash_configuration))
		*(SORT_BY_ALIGNMENT(.text*))
		*(SORT_BY_ALIGNMENT(.rodata*))
		. = ALIGN(8);
	} = 0xffffffff

	.stack stage_ram (NOLOAD) : {
		stage_stack = .;
		. += 4K;
		stage_stack_end = .;
	}

	stage_data_in_flash = ADDR(.text) + SIZEOF(.text);
	.data : AT(stage_data_in_flash) {
		stage_data = .;
		*(.ramfunc* .data*)
		. = ALIGN(8);
		stage_data_end = .;
	}

	.bss (NOLOAD) : {
		*(.bss* COMMON)
		. = ALIGN(4);
		stage_bss_end = .;
	}

	/DISCARD/ : { *(.ARM.exidx* .eh_frame*) }
}

ASSERT(SIZEOF(.text) + SIZEOF(.data) <= stage_size,
       "mcuboot-hbs: the first stage does not fit its partition. Name fewer schemes in the trust list.")
