/* Flash and RAM where an STM32F4 has them. The emulator loads RAM, so there is no start-up code. */
MEMORY
{
	FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1M
	RAM (rwx)  : ORIGIN = 0x20000000, LENGTH = 64K
}

SECTIONS
{
	.text : { *(SORT_BY_ALIGNMENT(.text*)) *(.rodata* .srodata*) } > FLASH
	.ramfunc : { *(.ramfunc) } > RAM
	.data : { *(.data* .sdata*) } > RAM
	.bss : { *(.bss* .sbss* COMMON) } > RAM
	/DISCARD/ : { *(.ARM.exidx* .eh_frame*) }
}
