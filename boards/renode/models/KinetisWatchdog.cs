// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Timers
{
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Time;

    // The WDOG module, on its 1 kHz clock. It does not count on the bus clock, which it has after a
    // reset, and it holds software to none of the time limits of its unlock and refresh sequences.
    public class KinetisWatchdog : IWordPeripheral, IKnownSize
    {
        public KinetisWatchdog(IMachine machine)
        {
            timer = new LimitTimer(machine.ClockSource, 1000, this, "counter",
                direction: Direction.Ascending, workMode: WorkMode.OneShot, eventEnabled: true);
            timer.LimitReached += () => machine.RequestReset();
            Reset();
        }

        public void Reset()
        {
            timer.Reset();
            System.Array.Clear(registers, 0, registers.Length);
            registers[Control] = 0x01D3;
            registers[TimeoutHigh] = 0x004C;
            registers[TimeoutLow] = 0x4B4C;
            registers[Prescaler] = 0x0400;
            unlocked = false;
        }

        public ushort ReadWord(long offset)
        {
            return registers[offset / 2];
        }

        public void WriteWord(long offset, ushort value)
        {
            var index = offset / 2;
            if(index == Unlock)
            {
                unlocked = registers[Unlock] == 0xC520 && value == 0xD928
                    && (registers[Control] & AllowUpdate) != 0;
                registers[Unlock] = value;
            }
            else if(index == Refresh)
            {
                if(registers[Refresh] == 0xA602 && value == 0xB480)
                {
                    timer.Value = 0;
                }
                registers[Refresh] = value;
            }
            else if(unlocked)
            {
                registers[index] = value;
                if(index == Control)
                {
                    Restart();
                }
            }
        }

        public long Size => 0x18;

        private void Restart()
        {
            var ticks = (ulong)registers[TimeoutHigh] << 16 | registers[TimeoutLow];
            timer.Enabled = false;
            timer.Limit = System.Math.Max(ticks, 1) * (ulong)((registers[Prescaler] >> 8 & 7) + 1);
            timer.Value = 0;
            timer.Enabled = (registers[Control] & (Enable | BusClock)) == Enable;
        }

        private bool unlocked;

        private readonly LimitTimer timer;
        private readonly ushort[] registers = new ushort[12];

        // Registers, by their index in halfwords.
        private const int Control = 0, TimeoutHigh = 2, TimeoutLow = 3, Refresh = 6, Unlock = 7, Prescaler = 11;
        private const int Enable = 0x01, BusClock = 0x02, AllowUpdate = 0x10;
    }
}
