/*
 * The installer as it lies in RAM. Both chips have at least 128 KiB at this address.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
ENTRY(installer_entry)

/* A linker warns of a segment that is both written and run, unless it is told the flags. */
PHDRS
{
	code PT_LOAD FLAGS(5);
}

SECTIONS
{
	/* The stack comes first, so that it cannot grow into the code. */
	.stack 0x20000000 (NOLOAD) : {
		. += 8K;
		installer_stack_end = .;
	} :NONE

	.text : {
		installer_code = .;
		KEEP(*(.entry))
		*(.text* .ramfunc* .rodata* .data*)
		. = ALIGN(8);
		installer_code_end = .;
	} :code

	.bss (NOLOAD) : {
		*(.bss* COMMON)
		. = ALIGN(4);
		installer_bss_end = .;
	} :NONE

	/DISCARD/ : { *(.ARM.exidx* .eh_frame*) }
}

ASSERT(installer_bss_end <= 0x20020000, "mcuboot-hbs: the installer does not fit into RAM.")
