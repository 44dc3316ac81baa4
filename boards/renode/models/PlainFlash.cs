// Flash for the boards that are here for their processors. The firmware stores straight into it, and
// no rule is checked.
//
// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.MTD
{
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.Memory;

    // With no registers, for Zephyr's flash simulator.
    public class PlainFlash : NorFlashController, IDoubleWordPeripheral
    {
        public PlainFlash(MappedMemory flash) : base(flash, null, new byte[0])
        {
        }

        public override void Reset()
        {
        }

        public override void Save(string path)
        {
            flash.ReadBytes(0, flashSize, cells, 0);
            base.Save(path);
        }

        public virtual uint ReadDoubleWord(long offset) => 0;

        public virtual void WriteDoubleWord(long offset, uint value)
        {
        }

        protected override int SectorSize(int offset) => PageSize;

        protected const int PageSize = 0x800;
    }

    // The page erase of an STM32G0 or L5 with two banks. It is never locked and never busy.
    public class Stm32PagedFlash : PlainFlash
    {
        public Stm32PagedFlash(MappedMemory flash, long controlAt, long optionsAt, uint options, int bankBit) : base(flash)
        {
            this.controlAt = controlAt;
            this.optionsAt = optionsAt;
            this.options = options;
            this.bankBit = bankBit;
        }

        public override void Reset()
        {
            accessControl = control = 0;
        }

        public override uint ReadDoubleWord(long offset)
        {
            return offset == 0 ? accessControl : offset == controlAt ? control : offset == optionsAt ? options : 0;
        }

        public override void WriteDoubleWord(long offset, uint value)
        {
            if(offset == 0)
            {
                accessControl = value;
            }
            else if(offset == controlAt)
            {
                control = value & ~(Start | Lock);
                if((value & (Start | PageErase)) == (Start | PageErase))
                {
                    var bankSize = flashSize / 2;
                    EraseSector((int)(value >> bankBit & 1) * bankSize + (int)(value >> 3 & 0xFF) * PageSize % bankSize);
                }
            }
        }

        private uint accessControl, control;

        private readonly long controlAt, optionsAt;
        private readonly uint options;
        private readonly int bankBit;

        private const uint PageErase = 2, Start = 1 << 16, Lock = 1u << 31;
    }
}
