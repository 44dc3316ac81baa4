// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Miscellaneous
{
    using System;
    using Antmicro.Renode.Peripherals.Bus;

    // The RCC of an STM32G0 or L5, in which every oscillator and the system clock's switch obey at
    // once. The other registers only remember what is written.
    public class Stm32ReadyClocks : IDoubleWordPeripheral, IKnownSize
    {
        public Stm32ReadyClocks(int switchBits)
        {
            this.switchBits = switchBits;
        }

        public void Reset()
        {
            Array.Clear(registers);
        }

        public uint ReadDoubleWord(long offset) => registers[offset / 4];

        public void WriteDoubleWord(long offset, uint value)
        {
            registers[offset / 4] = offset switch
            {
                Control => Echo(Echo(value, Oscillators, 1), Hsi, 2),
                Configuration => Echo(value, (1u << switchBits) - 1, switchBits),
                G0Lsi or L5Lsi or L5Hsi48 => Echo(value, 1, 1),
                _ => value,
            };
        }

        public long Size => 0x400;

        // Repeat the bits of `mask` further up, where the chip reports them.
        private static uint Echo(uint value, uint mask, int distance) => value & ~(mask << distance) | (value & mask) << distance;

        private readonly int switchBits;
        private readonly uint[] registers = new uint[0x100];

        private const long Control = 0x00, Configuration = 0x08, G0Lsi = 0x60, L5Lsi = 0x94, L5Hsi48 = 0x98;
        // MSI, HSE, HSI48 and the PLL.
        private const uint Oscillators = 1 | 1 << 16 | 1 << 22 | 1 << 24, Hsi = 1 << 8;
    }
}
