// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.MTD
{
    using System;

    // The swap of the two blocks. Its state lies in the settings, and in an indicator at the same
    // place in each block. Swap Control programs the indicators whatever FPROT says.
    public partial class KinetisFtfe
    {
        // Whether the chip knows the code that disables the swap system. NXP's driver assumes so.
        public bool CanDisableSwap { get; set; } = true;

        private byte ControlSwap(int address)
        {
            var code = registers[Fccob + 7];
            var state = SwapState();
            var rightPlace = (ulong)address < BlockSize && address != ConfigurationField
                && (!SwapIsInUse || address == IndicatorAddress);
            CheckForCollision(0);
            CheckForCollision((int)BlockSize);
            switch(rightPlace ? code : 0)
            {
            case Initialize when state == Uninitialized && IsErased(address, 2) && IsErased(address + (int)BlockSize, 2):
                ProgramHalfword(flashSize + AddressWord, address / IndicatorUnit);
                ProgramHalfword(flashSize + EnableWord, 0);
                ProgramHalfword(Mapped(address), Updating);
                break;
            case StartUpdate when state == Ready:
                ProgramHalfword(Mapped(address), Updating);
                break;
            case Finish when state == UpdateErased:
                ProgramHalfword(Mapped(address), 0);
                break;
            case Disable when state == Uninitialized && CanDisableSwap:
                ProgramHalfword(flashSize + DisableWord, 0);
                break;
            case Report:
                break;
            default:
                return Refuse(AccessError, $"swap code 0x{code:X2} is not valid at 0x{address:X} in state {state}");
            }
            registers[Fccob + 6] = SwapState();
            registers[Fccob + 5] = (byte)(HalvesAreSwapped ? 1 : 0);
            registers[Fccob + 4] = (byte)(SecondBlockIsNext() ? 1 : 0);
            return Success;
        }

        // Of the chip's information rows, only the swap's field is modelled.
        private byte ReadSwapField(int address)
        {
            if(address < SwapField || address >= SwapField + SettingsSize || registers[Fccob + 7] != 0)
            {
                return Refuse(AccessError, $"the resource at 0x{address:X} is not modelled");
            }
            Array.Copy(cells, flashSize + address - SwapField, registers, Fccob + 4, PhraseSize);
            return Success;
        }

        private byte SwapState()
        {
            if(!SwapIsInUse)
            {
                return Halfword(flashSize + DisableWord) == 0 ? Disabled : Uninitialized;
            }
            var otherIsErased = IsErased(Mapped(IndicatorAddress + (int)BlockSize), 2);
            return Halfword(Mapped(IndicatorAddress)) switch
            {
                0 => Complete,
                Updating => otherIsErased ? UpdateErased : Update,
                _ => Ready,
            };
        }

        // A block stays at address 0 until its indicator is zero.
        private bool SecondBlockIsNext()
        {
            return SwapIsInUse && Halfword(IndicatorAddress) != Updating
                && (Halfword(IndicatorAddress) == 0 || Halfword(IndicatorAddress + (int)BlockSize) == Updating);
        }

        private bool HoldsIndicator(int address, int size)
        {
            var start = address % (int)BlockSize;
            return SwapIsInUse && start <= IndicatorAddress && IndicatorAddress < start + size;
        }

        private bool MayEraseIndicator(int address)
        {
            return (ulong)address >= BlockSize && SwapState() is Update or UpdateErased;
        }

        private int Halfword(int offset) => BitConverter.ToUInt16(cells, offset);

        private void ProgramHalfword(int offset, int value) => Program(offset, BitConverter.GetBytes((ushort)value));

        private bool SwapIsInUse => Halfword(flashSize + EnableWord) == 0;

        private int IndicatorAddress => Halfword(flashSize + AddressWord) * IndicatorUnit;

        private const int SwapField = 0x40000, AddressWord = 0, EnableWord = 2, DisableWord = 10;
        private const int IndicatorUnit = 16, Updating = 0xFF00;
        private const byte Initialize = 0x01, StartUpdate = 0x02, Finish = 0x04, Report = 0x08, Disable = 0x10;
        private const byte Uninitialized = 0, Ready = 1, Update = 2, UpdateErased = 3, Complete = 4, Disabled = 5;
    }
}
