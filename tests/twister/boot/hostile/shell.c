/*
 * Runs lines of the form "NAME HEX HEX", and answers each with "= HEX".
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#include <stdlib.h>
#include <string.h>

#include <cmsis_core.h>
#include <zephyr/drivers/uart.h>
#include <zephyr/kernel.h>

#include <hbs/chip.h>

#include "hostile.h"

static uint32_t peek(uint32_t address, uint32_t unused)
{
	return *(volatile uint32_t *)address;
}

static uint32_t poke(uint32_t address, uint32_t value)
{
	*(volatile uint32_t *)address = value;
	return 0;
}

/* Copies from the start of the running code, at an odd address. */
static uint32_t chip_program(uint32_t offset, uint32_t size)
{
	return hbs_chip_program(offset, (const uint8_t *)SCB->VTOR + 1, size);
}

#define CHIP_COMMAND(name)                                                                         \
	static uint32_t chip_##name(uint32_t offset, uint32_t size)                                \
	{                                                                                          \
		return hbs_chip_##name(offset, size);                                              \
	}
CHIP_COMMAND(erase)
CHIP_COMMAND(is_protected)
CHIP_COMMAND(open)
CHIP_COMMAND(protect)
CHIP_COMMAND(lock)

static const struct command own_commands[] = {
	{"peek", peek},
	{"poke", poke},
	{"chip_erase", chip_erase},
	{"chip_program", chip_program},
	{"chip_is_protected", chip_is_protected},
	{"chip_open", chip_open},
	{"chip_protect", chip_protect},
	{"chip_lock", chip_lock},
	{0},
};

static void run(const struct command *command, const char *name, uint32_t first, uint32_t second)
{
	for (; command->name != NULL; command++) {
		if (strcmp(command->name, name) == 0) {
			uint32_t answer;

			/* An attacker is not put off by a bus fault. */
			SCB->CCR |= SCB_CCR_BFHFNMIGN_Msk;
			__disable_irq();
			__disable_fault_irq();
			answer = command->run(first, second);
			SCB->SHCSR &= ~SCB_SHCSR_BUSFAULTPENDED_Msk;
			__enable_fault_irq();
			__enable_irq();
			printk("= %x\n", answer);
		}
	}
}

static void receive(char character)
{
	static char line[48];
	static size_t length;
	char *rest;

	if (character != '\n') {
		line[length] = character;
		length = (length + 1) % sizeof(line);
		return;
	}
	line[length] = '\0';
	length = 0;
	rest = strchr(line, ' ');
	if (rest != NULL) {
		*rest++ = '\0';
		uint32_t first = strtoul(rest, &rest, 16);
		uint32_t second = strtoul(rest, NULL, 16);

		run(own_commands, line, first, second);
		run(vendor_commands, line, first, second);
	}
}

unsigned char hostile_serve(const struct device *console)
{
	unsigned char character = 0;

	while (character != '~') {
		if (uart_poll_in(console, &character) == 0) {
			receive(character);
		} else {
			/* The emulator slows down firmware that only polls. */
			k_msleep(20);
		}
	}
	return character;
}
