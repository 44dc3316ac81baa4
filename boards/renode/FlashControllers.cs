// Flash controllers of the Kinetis K64F and the STM32F4, with the rules of NOR flash: it starts
// erased, is erased by the sector, and programming only clears bits. Commands finish at once.
//
// SPDX-License-Identifier: Apache-2.0

using System;
using System.IO;
using System.Runtime.InteropServices;
using Antmicro.Renode.Core;
using Antmicro.Renode.Logging;
using Antmicro.Renode.Peripherals.Bus;
using Antmicro.Renode.Peripherals.Memory;

namespace Antmicro.Renode.Peripherals.MTD
{
    // The cells, and what a debug probe can do to them. Public members are monitor commands.
    public abstract class NorFlashController : IKnownSize
    {
        protected NorFlashController(MappedMemory flash)
        {
            this.flash = flash;
            cells = new byte[flash.Size];
            EraseAll();
        }

        public abstract void Reset();

        public void EraseAll()
        {
            Store(0, Erased(cells.Length));
        }

        // Erase every sector that the range touches.
        public void EraseRange(int offset, int size)
        {
            for(var next = offset; next < offset + size; next += SectorSize(next))
            {
                next -= next % SectorSize(next);
                EraseSector(next);
            }
        }

        public void Load(string path, int offset)
        {
            Store(offset, File.ReadAllBytes(path));
        }

        public void Save(string path)
        {
            File.WriteAllBytes(path, cells);
        }

        // Log "erase OFFSET SIZE" and "program OFFSET HEX", a line for each operation.
        public void StartJournal(string path)
        {
            StopJournal();
            journal = new StreamWriter(path);
        }

        public void StopJournal()
        {
            journal?.Dispose();
            journal = null;
        }

        public long Size => 0x400;

        // How often the firmware has broken a rule of the reference manual.
        public int Violations { get; set; }

        protected abstract int SectorSize(int offset);

        protected void EraseSector(int start)
        {
            journal?.WriteLine($"erase {start} {SectorSize(start)}");
            Store(start, Erased(SectorSize(start)));
        }

        // Returns whether the cells now hold `data`.
        protected bool Program(int offset, byte[] data)
        {
            var result = new byte[data.Length];
            for(var i = 0; i < data.Length; i++)
            {
                result[i] = (byte)(data[i] & cells[offset + i]);
            }
            journal?.WriteLine($"program {offset} {Convert.ToHexString(result)}");
            var segmentOffset = offset % flash.SegmentSize;
            if(IsErased(offset, data.Length) && segmentOffset + data.Length <= flash.SegmentSize)
            {
                // Erased cells hold no code, so skip Renode's slow search for translated blocks.
                var segment = flash.GetSegment(offset / flash.SegmentSize);
                Marshal.Copy(result, 0, segment + segmentOffset, data.Length);
                result.CopyTo(cells, offset);
            }
            else
            {
                Store(offset, result);
            }
            return result.AsSpan().SequenceEqual(data);
        }

        protected bool IsErased(int offset, int size)
        {
            return cells.AsSpan(offset, size).IndexOfAnyExcept((byte)0xFF) < 0;
        }

        protected void Violation(string rule)
        {
            Violations++;
            this.Log(LogLevel.Error, rule);
        }

        protected readonly MappedMemory flash;
        protected readonly byte[] cells;

        private static byte[] Erased(int size)
        {
            var bytes = new byte[size];
            Array.Fill(bytes, (byte)0xFF);
            return bytes;
        }

        private void Store(int offset, byte[] data)
        {
            data.CopyTo(cells, offset);
            flash.WriteBytes(offset, data);
        }

        private StreamWriter journal;
    }

    // The FTFE module, with the commands that drivers use on program flash.
    [AllowedTranslations(AllowedTranslation.DoubleWordToByte | AllowedTranslation.WordToByte)]
    public class KinetisFtfe : NorFlashController, IBytePeripheral
    {
        public KinetisFtfe(MappedMemory flash) : base(flash)
        {
            Reset();
        }

        public override void Reset()
        {
            Array.Clear(registers, 0, registers.Length);
            registers[Fstat] = Ccif;
            registers[Fcnfg] = RamReady;
            registers[Fsec] = cells[ConfigurationField + 12];
            Array.Copy(cells, ConfigurationField + 8, registers, Fprot, 4);
        }

        public byte ReadByte(long offset)
        {
            return registers[offset];
        }

        public void WriteByte(long offset, byte value)
        {
            if(offset == Fstat)
            {
                registers[Fstat] &= (byte)~(value & (AccessError | ProtectionViolation));
                // An error that has not been cleared blocks the next command.
                var blocked = (registers[Fstat] & (AccessError | ProtectionViolation)) != 0;
                if((value & Ccif) != 0 && !blocked)
                {
                    registers[Fstat] = (byte)(Ccif | RunCommand());
                }
            }
            else if(offset >= Fccob && offset < Fprot)
            {
                registers[offset] = value;
            }
            else if(offset >= Fprot && offset < Fprot + 4)
            {
                // Protection can only grow until the next reset.
                registers[offset] &= value;
            }
        }

        protected override int SectorSize(int offset) => 0x1000;

        // Returns the error flags of FSTAT.
        private byte RunCommand()
        {
            var command = registers[Fccob + 3];
            var address = BitConverter.ToInt32(registers, Fccob) & 0xFFFFFF;
            var alignment = command == ProgramPhrase ? PhraseSize : 2 * PhraseSize;
            var known = command == ReadOnes || command == ProgramPhrase || command == EraseOneSector;
            if(!known || address % alignment != 0 || address >= cells.Length)
            {
                Violation($"command 0x{command:X2} is not valid at 0x{address:X}");
                return AccessError;
            }
            if(command == ReadOnes)
            {
                var size = BitConverter.ToUInt16(registers, Fccob + 6) * alignment;
                if(size == 0 || address + size > cells.Length)
                {
                    return AccessError;
                }
                return IsErased(address, size) ? Success : VerifyFailed;
            }
            var region = address / (cells.Length / 32);
            if((BitConverter.ToUInt32(registers, Fprot) >> region & 1) == 0)
            {
                Violation($"0x{address:X} is protected");
                return ProtectionViolation;
            }
            if(command == EraseOneSector)
            {
                EraseRange(address, 1);
                return Success;
            }
            if(!IsErased(address, PhraseSize))
            {
                Violation($"the phrase at 0x{address:X} is programmed again without an erase");
            }
            var phrase = registers.AsSpan(Fccob + 4, PhraseSize).ToArray();
            return Program(address, phrase) ? Success : VerifyFailed;
        }

        private readonly byte[] registers = new byte[0x400];

        private const int Fstat = 0x00, Fcnfg = 0x01, Fsec = 0x02, Fccob = 0x04, Fprot = 0x10;
        private const int ConfigurationField = 0x400, PhraseSize = 8;
        private const byte Ccif = 0x80, AccessError = 0x20, ProtectionViolation = 0x10;
        private const byte VerifyFailed = 0x01, Success = 0x00, RamReady = 0x02;
        private const byte ReadOnes = 0x01, ProgramPhrase = 0x07, EraseOneSector = 0x09;
    }

    // The flash interface of the STM32F4.
    //
    // The CPU programs by storing straight into mapped memory, which Renode cannot intercept at
    // speed. So the stores are collected, and the rules applied, when the firmware next locks the
    // controller or erases. Zephyr's driver locks it after every call.
    public class Stm32F4FlashInterface : NorFlashController, IDoubleWordPeripheral
    {
        public Stm32F4FlashInterface(MappedMemory flash) : base(flash)
        {
            Reset();
        }

        public override void Reset()
        {
            accessControl = 0;
            control = Lock;
            lastKey = 0;
            if(programming)
            {
                CollectStores();
            }
        }

        public uint ReadDoubleWord(long offset)
        {
            return offset switch { Acr => accessControl, Cr => control, Optcr => 0x0FFFAAED, _ => 0 };
        }

        public void WriteDoubleWord(long offset, uint value)
        {
            if(offset == Cr && (control & Lock) == 0)
            {
                WriteControl(value);
            }
            else if(offset == Keyr)
            {
                if(lastKey == 0x45670123 && value == 0xCDEF89AB)
                {
                    control &= ~Lock;
                }
                lastKey = value;
            }
            else if(offset == Acr)
            {
                accessControl = value;
            }
        }

        protected override int SectorSize(int offset)
        {
            return (offset % BankSize) switch { < 0x10000 => 0x4000, < 0x20000 => 0x10000, _ => 0x20000 };
        }

        private void WriteControl(uint value)
        {
            control = value & ~Start;
            programming |= (value & ProgramEnable) != 0;
            if((value & (Lock | Start)) != 0)
            {
                CollectStores();
            }
            if((value & (Start | SectorErase)) == (Start | SectorErase))
            {
                var number = (int)(value >> 3) & 0xF;
                var start = (value & SecondBank) != 0 ? BankSize : 0;
                for(var i = 0; i < number; i++)
                {
                    start += SectorSize(start);
                }
                if(number >= SectorsInBank || start >= cells.Length)
                {
                    Violation($"control value 0x{value:X} names no sector");
                    return;
                }
                EraseSector(start);
            }
        }

        private void CollectStores()
        {
            var block = new byte[BlockSize];
            for(var start = 0; start < cells.Length; start += BlockSize)
            {
                flash.ReadBytes(start, BlockSize, block, 0);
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
                Violation($"0x{offset:X} is written without the PG bit");
                flash.WriteBytes(offset, cells, offset, WordSize);
            }
            else if(!Program(offset, word))
            {
                Violation($"0x{offset:X} is programmed with ones where it holds zeros");
            }
        }

        private uint accessControl, control, lastKey;
        private bool programming;

        private const long Acr = 0x00, Keyr = 0x04, Cr = 0x10, Optcr = 0x14;
        private const uint ProgramEnable = 1, SectorErase = 2, SecondBank = 1 << 7;
        private const uint Start = 1 << 16, Lock = 1u << 31;
        private const int BankSize = 0x100000, SectorsInBank = 12, BlockSize = 0x1000, WordSize = 4;
    }
}
