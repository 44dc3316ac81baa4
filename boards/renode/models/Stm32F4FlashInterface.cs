// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.MTD
{
    using System;
    using Antmicro.Renode.Logging.Profiling;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.Memory;

    // The flash interface of the STM32F4.
    //
    // The CPU programs by storing straight into mapped memory, which Renode cannot intercept at
    // speed. So the stores are collected, and the rules applied, when the firmware next locks or
    // unlocks the controller or erases. Zephyr's driver locks it after every call.
    //
    // That cannot tell how wide a store was. For that, every access is watched from an unlock
    // until PG is first cleared, which with Zephyr's driver covers the first store of each call.
    [AllowedTranslations(AllowedTranslation.ByteToDoubleWord | AllowedTranslation.WordToDoubleWord)]
    public partial class Stm32F4FlashInterface : NorFlashController, IDoubleWordPeripheral
    {
        public Stm32F4FlashInterface(MappedMemory flash, CortexM cpu) : base(flash, cpu, Pack(FactoryOptions, AllWritable))
        {
            ObeysOptionRegister = !HasTwoBanks;
            Reset();
        }

        public override void Reset()
        {
            CollectStores();
            Watch(false);
            LoadOptions();
            accessControl = status = 0;
            control = Lock;
            nextKey = FirstKey;
        }

        public uint ReadDoubleWord(long offset)
        {
            if(offset == Sr && (control & Lock) != 0)
            {
                CollectStores();
            }
            return offset switch { Acr => accessControl, Sr => status, Cr => control, Optcr => options, Optcr1 => options1, _ => 0 };
        }

        public void WriteDoubleWord(long offset, uint value)
        {
            if(offset == Cr && (control & Lock) == 0)
            {
                WriteControl(value);
            }
            else if(offset == Keyr && (control & Lock) != 0)
            {
                WriteKey(value);
            }
            else if(offset == Sr)
            {
                status &= ~value;
            }
            else if(offset == Acr)
            {
                accessControl = value;
            }
            else if(offset == Optkeyr && (options & OptionLock) != 0)
            {
                WriteOptionKey(value);
            }
            else if((offset == Optcr || offset == Optcr1) && (options & OptionLock) == 0)
            {
                WriteOptions(offset, value);
            }
        }

        // How many stores have had their size and alignment checked.
        public int WatchedStores { get; set; }

        protected override int SectorSize(int offset)
        {
            return (offset % BankSize) switch { < 0x10000 => 0x4000, < 0x20000 => 0x10000, _ => 0x20000 };
        }

        private void WriteKey(uint value)
        {
            if(value != nextKey)
            {
                Violation("a wrong key locks the control register until the next reset");
                nextKey = null;
            }
            else if(value == FirstKey)
            {
                nextKey = SecondKey;
            }
            else
            {
                CollectStores();
                nextKey = FirstKey;
                control &= ~Lock;
                Watch(true);
            }
        }

        private void WriteControl(uint value)
        {
            if((value & Lock) != 0 || (control & ~value & ProgramEnable) != 0)
            {
                Watch(false);
            }
            control = value & ~Start;
            if((value & (Lock | Start)) != 0)
            {
                CollectStores();
            }
            programming |= (value & (ProgramEnable | Lock)) == ProgramEnable;
            if((value & Start) != 0 && (value & (EraseFirstBank | EraseSecondBank)) != 0)
            {
                var start = (value & EraseFirstBank) != 0 ? 0 : BankSize;
                var end = (value & EraseSecondBank) != 0 ? flashSize : BankSize;
                EraseUnlessProtected(start, end - start);
            }
            else if((value & (Start | SectorErase)) == (Start | SectorErase))
            {
                var number = (int)(value >> 3) & 0xF;
                var start = (value & SecondBank) != 0 ? BankSize : 0;
                for(var i = 0; i < number; i++)
                {
                    start += SectorSize(start);
                }
                if(number >= SectorsInBank || start >= flashSize)
                {
                    Fail(ProtectionError, $"control value 0x{value:X} names no sector");
                    return;
                }
                EraseUnlessProtected(start, SectorSize(start));
            }
        }

        private void EraseUnlessProtected(int start, int size)
        {
            if(IsProtected(start, size))
            {
                Fail(ProtectionError, $"the {size} bytes at 0x{start:X} include a protected sector");
                return;
            }
            Erase(start, size);
            Finish();
        }

        // Renode reports the accesses of code that it translates while the hook is set. A driver's
        // store first runs after an unlock, so it is among them.
        private void Watch(bool on)
        {
            if(on != watching)
            {
                watching = on;
                cpu.SetHookAtMemoryAccess(on ? CheckAccess : null);
            }
        }

        // The store has already happened, so one that the chip would refuse is undone.
        private void CheckAccess(ulong pc, MemoryOperation operation, ulong virtualAddress, ulong address, uint width, ulong value)
        {
            var place = address < FlashBase ? address : address - FlashBase;
            if(operation != MemoryOperation.MemoryWrite || place + width > (ulong)flashSize)
            {
                return;
            }
            WatchedStores++;
            var offset = Mapped((int)place);
            // A double word reaches the flash as two words.
            var programSize = Math.Min(1 << (int)(control >> 8 & 3), WordSize);
            var errors = ((control & ProgramEnable) == 0 ? SequenceError : 0)
                | (width != programSize ? ParallelismError : 0)
                | (offset % RowSize + width > RowSize ? AlignmentError : 0)
                | (IsProtected(offset, 1) ? ProtectionError : 0);
            if(errors == 0)
            {
                Finish();
                return;
            }
            Fail(errors, $"a store of {width} bytes at 0x{offset:X} with control value 0x{control:X} sets status 0x{errors:X}");
            Show(offset, (int)width);
        }

        private void Finish()
        {
            status |= (control & EndInterrupt) != 0 ? EndOfOperation : 0;
        }

        private void Fail(uint errors, string rule)
        {
            status |= errors | ((control & ErrorInterrupt) != 0 ? OperationError : 0);
            Violation(rule);
        }

        private void CollectStores()
        {
            var block = new byte[BlockSize];
            for(var start = 0; start < flashSize; start += BlockSize)
            {
                flash.ReadBytes(Mapped(start), BlockSize, block, 0);
                if(block.AsSpan().SequenceEqual(cells.AsSpan(start, BlockSize)))
                {
                    continue;
                }
                for(var i = 0; i < BlockSize; i += WordSize)
                {
                    if(BitConverter.ToUInt32(block, i) != BitConverter.ToUInt32(cells, start + i))
                    {
                        CollectWord(start + i, block.AsSpan(i, WordSize).ToArray());
                    }
                }
            }
            programming = false;
        }

        private void CollectWord(int offset, byte[] word)
        {
            if(!programming)
            {
                Fail(SequenceError, $"0x{offset:X} is written without the PG bit");
                Show(offset, WordSize);
            }
            else if(IsProtected(offset, 1))
            {
                Fail(ProtectionError, $"0x{offset:X} is protected");
                Show(offset, WordSize);
            }
            else if(!Program(offset, word))
            {
                Violation($"0x{offset:X} is programmed with ones where it holds zeros");
            }
        }

        private uint accessControl, status, control;
        private uint? nextKey;
        private bool programming, watching;

        private const ulong FlashBase = 0x08000000;
        private const long Acr = 0x00, Keyr = 0x04, Optkeyr = 0x08, Sr = 0x0C, Cr = 0x10, Optcr = 0x14, Optcr1 = 0x18;
        private const uint FirstKey = 0x45670123, SecondKey = 0xCDEF89AB;
        private const uint EndOfOperation = 1, OperationError = 2, ProtectionError = 1 << 4;
        private const uint AlignmentError = 1 << 5, ParallelismError = 1 << 6, SequenceError = 1 << 7;
        private const uint ProgramEnable = 1, SectorErase = 2, SecondBank = 1 << 7;
        private const uint EraseFirstBank = 1 << 2, EraseSecondBank = 1 << 15;
        private const uint Start = 1 << 16, EndInterrupt = 1 << 24, ErrorInterrupt = 1 << 25, Lock = 1u << 31;
        private const int BankSize = 0x100000, SectorsInBank = 12, BlockSize = 0x1000, RowSize = 16, WordSize = 4;
    }
}
