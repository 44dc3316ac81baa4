// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.MTD
{
    using System;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.Memory;

    // The FTFE module, with the commands that drivers use on program flash.
    [AllowedTranslations(AllowedTranslation.DoubleWordToByte | AllowedTranslation.WordToByte)]
    public partial class KinetisFtfe : NorFlashController, IBytePeripheral
    {
        public KinetisFtfe(MappedMemory flash, CortexM cpu) : base(flash, cpu, Array.Empty<byte>())
        {
            Reset();
        }

        public override void Reset()
        {
            Array.Clear(registers, 0, registers.Length);
            registers[Fstat] = Ccif;
            SwapHalves(SecondBlockIsNext());
            registers[Fcnfg] = (byte)(RamReady | (HalvesAreSwapped ? Swapped : 0));
            registers[Fsec] = cells[Mapped(ConfigurationField) + 12];
            Array.Copy(cells, Mapped(ConfigurationField) + 8, registers, Fprot, 4);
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

        // This and each command return the error flags of FSTAT.
        private byte RunCommand()
        {
            var command = registers[Fccob + 3];
            var address = BitConverter.ToInt32(registers, Fccob) & 0xFFFFFF;
            var alignment = command is ProgramPhrase or ReadResource ? PhraseSize : 2 * PhraseSize;
            var valid = address % alignment == 0 && address < flashSize;
            return command switch
            {
                ReadOnes when valid => CheckErased(address),
                ReadResource when valid => ReadSwapField(address),
                ProgramPhrase when valid => WritePhrase(address),
                EraseBlock when valid => EraseUnit(address, (int)BlockSize),
                EraseOneSector when valid => EraseUnit(address, SectorSize(address)),
                EraseAllBlocks => EraseEverything(),
                SwapControl when valid => ControlSwap(address),
                _ => Refuse(AccessError, $"command 0x{command:X2} is not valid at 0x{address:X}"),
            };
        }

        private byte CheckErased(int address)
        {
            var size = BitConverter.ToUInt16(registers, Fccob + 6) * 2 * PhraseSize;
            if(size == 0 || address % (int)BlockSize + size > (int)BlockSize)
            {
                return AccessError;
            }
            CheckForCollision(address);
            return IsErased(Mapped(address), size) ? Success : VerifyFailed;
        }

        private byte WritePhrase(int address)
        {
            if(IsProtected(address, PhraseSize) || HoldsIndicator(address, PhraseSize))
            {
                return Refuse(ProtectionViolation, $"0x{address:X} is protected");
            }
            CheckForCollision(address);
            if(!IsErased(Mapped(address), PhraseSize))
            {
                Violation($"the phrase at 0x{address:X} is programmed again without an erase");
            }
            var phrase = registers.AsSpan(Fccob + 4, PhraseSize).ToArray();
            return Program(Mapped(address), phrase) ? Success : VerifyFailed;
        }

        private byte EraseUnit(int address, int size)
        {
            var start = address - address % size;
            if(IsProtected(start, size) || (HoldsIndicator(start, size) && !MayEraseIndicator(start)))
            {
                return Refuse(ProtectionViolation, $"0x{address:X} is protected");
            }
            CheckForCollision(address);
            Erase(Mapped(start), size);
            return Success;
        }

        private byte EraseEverything()
        {
            if(IsProtected(0, flashSize))
            {
                return Refuse(ProtectionViolation, "a protected region rules out a mass erase");
            }
            CheckForCollision(0);
            CheckForCollision((int)BlockSize);
            Erase(0, cells.Length);
            return Success;
        }

        private bool IsProtected(int address, int size)
        {
            var regionSize = flashSize / 32;
            for(var region = address / regionSize; region * regionSize < address + size; region++)
            {
                if((BitConverter.ToUInt32(registers, Fprot) >> region & 1) == 0)
                {
                    return true;
                }
            }
            return false;
        }

        private byte Refuse(byte error, string rule)
        {
            Violation(rule);
            return error;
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
        private const byte VerifyFailed = 0x01, Success = 0x00, RamReady = 0x02, Swapped = 0x08;
        private const byte ReadOnes = 0x01, ReadResource = 0x03, ProgramPhrase = 0x07, EraseBlock = 0x08;
        private const byte EraseOneSector = 0x09, EraseAllBlocks = 0x44, SwapControl = 0x46;
    }
}
