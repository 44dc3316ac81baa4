// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.MTD
{
    using System;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.Memory;

    // The FTFE module, with the commands that drivers use on program flash.
    [AllowedTranslations(AllowedTranslation.DoubleWordToByte | AllowedTranslation.WordToByte)]
    public class KinetisFtfe : NorFlashController, IBytePeripheral
    {
        public KinetisFtfe(MappedMemory flash, CortexM cpu) : base(flash, cpu)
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
                registers[Fstat] &= (byte)~(value & (ReadCollision | AccessError | ProtectionViolation));
                // An error that has not been cleared blocks the next command.
                var blocked = (registers[Fstat] & (AccessError | ProtectionViolation)) != 0;
                if((value & Ccif) != 0 && !blocked)
                {
                    registers[Fstat] &= Ccif | ReadCollision;
                    var errors = RunCommand();
                    registers[Fstat] |= errors;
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
                CheckForCollision(address);
                return IsErased(address, size) ? Success : VerifyFailed;
            }
            var region = address / (cells.Length / 32);
            if((BitConverter.ToUInt32(registers, Fprot) >> region & 1) == 0)
            {
                Violation($"0x{address:X} is protected");
                return ProtectionViolation;
            }
            CheckForCollision(address);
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

        // Neither of the two blocks can be read while a command works on it. A command takes no
        // time here, so this looks for the reads that would come meanwhile on a chip: the
        // launching code's next instruction, and the vector of any interrupt that can be taken.
        private void CheckForCollision(int address)
        {
            var block = (ulong)address / BlockSize;
            var fetchesCode = cpu.PC.RawValue / BlockSize == block;
            if(fetchesCode || (TakesInterrupts() && cpu.VectorTableOffset / BlockSize == block))
            {
                registers[Fstat] |= ReadCollision;
                var victim = fetchesCode ? "running code" : "live vector table";
                Violation($"a command at 0x{address:X} collides with the {victim} in its block");
            }
        }

        private bool TakesInterrupts()
        {
            if(cpu.BasePri.RawValue != 0 || cpu.PRIMASK.RawValue != 0)
            {
                return false;
            }
            var enabled = 0U;
            for(var i = 0UL; i < InterruptEnableWords; i++)
            {
                enabled |= cpu.Bus.ReadDoubleWord(InterruptEnable + 4 * i, cpu);
            }
            return enabled != 0;
        }

        private readonly byte[] registers = new byte[0x400];

        private const int Fstat = 0x00, Fcnfg = 0x01, Fsec = 0x02, Fccob = 0x04, Fprot = 0x10;
        private const int ConfigurationField = 0x400, PhraseSize = 8;
        private const ulong BlockSize = 0x80000, InterruptEnable = 0xE000E100, InterruptEnableWords = 3;
        private const byte Ccif = 0x80, ReadCollision = 0x40, AccessError = 0x20, ProtectionViolation = 0x10;
        private const byte VerifyFailed = 0x01, Success = 0x00, RamReady = 0x02;
        private const byte ReadOnes = 0x01, ProgramPhrase = 0x07, EraseOneSector = 0x09;
    }
}
