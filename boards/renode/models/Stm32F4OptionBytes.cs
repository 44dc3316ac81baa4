// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.MTD
{
    using System;
    using System.Linq;
    using Antmicro.Renode.Peripherals.Bus;

    // The option bytes. The settings hold them as the values of OPTCR and OPTCR1.
    //
    // Read protection and execute-only sectors hinder no read here. With BFB2 the chip's ROM would
    // swap the banks; here the reset does.
    public partial class Stm32F4FlashInterface
    {
        [ConnectionRegion("options")]
        public uint ReadOptionBytes(long offset)
        {
            var protection = StoredOptions >> 16 & 0xCFFF;
            return WithComplement(offset < 8 ? StoredOptions & 0xFFFF : protection);
        }

        [ConnectionRegion("options1")]
        public uint ReadSecondOptionBytes(long offset) => WithComplement(StoredOptions1 >> 16);

        [ConnectionRegion("options")]
        public void WriteOptionBytes(long offset, uint value) => Violation("option bytes take no stores");

        [ConnectionRegion("options1")]
        public void WriteSecondOptionBytes(long offset, uint value) => WriteOptionBytes(offset, value);

        // Whether nWRP counts as soon as it is in the register. That is reported of the STM32F405.
        public bool ObeysOptionRegister { get; set; }

        private static byte[] Pack(uint first, uint second)
        {
            return BitConverter.GetBytes(first).Concat(BitConverter.GetBytes(second)).ToArray();
        }

        private static uint WithComplement(uint half) => ~half << 16 | half;

        private void LoadOptions()
        {
            options = StoredOptions | OptionLock;
            options1 = StoredOptions1;
            nextOptionKey = FirstOptionKey;
            var stackIsInRam = HasTwoBanks && cells[BankSize + 3] is 0x10 or 0x20;
            SwapHalves((options & BootSecondBank) != 0 && stackIsInRam);
        }

        private void WriteOptionKey(uint value)
        {
            if(value != nextOptionKey)
            {
                nextOptionKey = null;
                if(cpu.FAULTMASK.RawValue == 0)
                {
                    Violation("a wrong option key causes a bus fault");
                }
            }
            else if(value == FirstOptionKey)
            {
                nextOptionKey = SecondOptionKey;
            }
            else
            {
                nextOptionKey = FirstOptionKey;
                options &= ~OptionLock;
            }
        }

        private void WriteOptions(long offset, uint value)
        {
            CollectStores();
            if(offset == Optcr1)
            {
                options1 = HasTwoBanks ? value & AllWritable : 0;
                return;
            }
            options = value & (OptionBits | OptionLock);
            if((value & OptionStart) != 0)
            {
                ProgramOptions();
            }
        }

        private void ProgramOptions()
        {
            var level = StoredOptions >> 8 & 0xFF;
            var regresses = level != LevelZero && (options >> 8 & 0xFF) == LevelZero;
            // Only the mass erase of a regression ends the execute-only mode, or frees a sector of it.
            var cleared = (StoredOptions & ~options & (ExecuteOnly | AllWritable)) | (StoredOptions1 & ~options1);
            if(level == LevelTwo || ((StoredOptions & ExecuteOnly) != 0 && cleared != 0 && !regresses))
            {
                Fail(ProtectionError, $"the option bytes cannot go from 0x{StoredOptions:X} to 0x{options:X}");
                return;
            }
            if(regresses)
            {
                Erase(0, flashSize);
            }
            Erase(flashSize, SettingsSize);
            Program(flashSize, Pack(options & OptionBits, options1));
            Finish();
        }

        private bool IsProtected(int offset, int size)
        {
            var (first, second) = ObeysOptionRegister ? (options, options1) : (StoredOptions, StoredOptions1);
            var bits = (first & AllWritable) >> 16 | second >> 16 << SectorsInBank;
            var writable = (first & ExecuteOnly) != 0 ? ~bits : bits;
            for(var start = 0; start < offset + size; start += SectorSize(start), writable >>= 1)
            {
                if(start + SectorSize(start) > offset && (writable & 1) == 0)
                {
                    return true;
                }
            }
            return false;
        }

        private bool HasTwoBanks => flashSize > BankSize;

        private uint OptionBits => HasTwoBanks ? 0xCFFFFFFC : 0x0FFFFFEC;

        private uint StoredOptions => BitConverter.ToUInt32(cells, flashSize) & OptionBits;

        private uint StoredOptions1 => HasTwoBanks ? BitConverter.ToUInt32(cells, flashSize + 4) & AllWritable : 0;

        private uint options, options1;
        private uint? nextOptionKey;

        private const uint FirstOptionKey = 0x08192A3B, SecondOptionKey = 0x4C5D6E7F;
        private const uint OptionLock = 1, OptionStart = 2, BootSecondBank = 1 << 4, ExecuteOnly = 1u << 31;
        private const uint FactoryOptions = 0x0FFFAAEC, AllWritable = 0x0FFF0000, LevelZero = 0xAA, LevelTwo = 0xCC;
    }
}
