// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.Miscellaneous
{
    using System;
    using System.Buffers.Binary;
    using System.Collections.Generic;
    using System.Security.Cryptography;
    using Antmicro.Renode.Logging;
    using Antmicro.Renode.Peripherals.Bus;

    // The HASH processor of the STM32F43x, for SHA-256 without HMAC, DMA or context swapping. It
    // raises no interrupt. A block takes no time, but a digest is busy for one read of the status.
    //
    // Public members are monitor commands, and a reset leaves them as they are.
    public class Stm32F4Hash : IDoubleWordPeripheral, IKnownSize
    {
        public Stm32F4Hash(IDoubleWordPeripheral rcc)
        {
            this.rcc = rcc;
            Repair();
            Reset();
        }

        public void Reset()
        {
            control = lastBits = interrupts = 0;
            Array.Clear(digest);
            Begin();
        }

        public uint ReadDoubleWord(long offset)
        {
            if(offset == Sr)
            {
                var before = status;
                if((status & Busy) != 0 && !IsHung)
                {
                    Finish();
                }
                return before;
            }
            if(offset >= Hr && offset < Hr + 20 || offset >= LongHr && offset < LongHr + 32)
            {
                return BinaryPrimitives.ReadUInt32BigEndian(digest.AsSpan((int)(offset - (offset < LongHr ? Hr : LongHr))));
            }
            var held = waiting == 0 ? 0 : (uint)(waiting - 1) % BlockWords << 8 | NotEmpty;
            return offset switch { Cr => control | held, Str => lastBits, Imr => interrupts, _ => 0 };
        }

        public void WriteDoubleWord(long offset, uint value)
        {
            if(offset == Din)
            {
                Take(value);
            }
            else if(offset == Cr)
            {
                WriteControl(value);
            }
            else if(offset == Str)
            {
                lastBits = value & 0x1F;
                status |= (value & Calculate) != 0 ? Busy : 0;
            }
            else if(offset == Imr)
            {
                interrupts = value & (InputReady | DigestReady);
            }
            else if(offset == Sr)
            {
                status &= value | ~(InputReady | DigestReady);
            }
        }

        // Take away every fault, and start counting anew.
        public void Repair()
        {
            Blocks = Violations = 0;
            HangsAtBlock = int.MaxValue;
            IsWrong = false;
        }

        public long Size => 0x400;

        public bool HasClock => (rcc.ReadDoubleWord(Ahb2Enable) & HashClock) != 0;

        // How many blocks it has compressed, padding included.
        public int Blocks { get; set; }

        // How often the firmware has broken a rule of the reference manual, or left this model.
        public int Violations { get; set; }

        // Faults: it stops for good when Blocks reaches this, or gets one bit of each digest wrong.
        public int HangsAtBlock { get; set; }

        public bool IsWrong { get; set; }

        private void WriteControl(uint value)
        {
            if(!HasClock)
            {
                Violation("the clock is off");
                return;
            }
            control = value & ~(Init | WordsHeld | NotEmpty);
            if((value & Init) != 0)
            {
                if((control & (Algorithm | Hmac | Dma)) != Algorithm)
                {
                    Violation($"control value 0x{value:X} is not plain SHA-256");
                }
                Begin();
            }
        }

        private void Begin()
        {
            message.Clear();
            waiting = 0;
            status = InputReady;
        }

        // The input register and the FIFO hold a block and one word, and that word starts the block.
        private void Take(uint word)
        {
            if(waiting > BlockWords)
            {
                Violation("a write to the full FIFO of a hung engine would stall the bus");
                return;
            }
            word = Swapped(word);
            for(var shift = 24; shift >= 0; shift -= 8)
            {
                message.Add((byte)(word >> shift));
            }
            status &= ~InputReady;
            if(++waiting > BlockWords && !IsHung)
            {
                Blocks++;
                waiting -= BlockWords;
                status |= InputReady;
            }
        }

        // The data type says whether to reverse a word's halves, bytes or bits.
        private uint Swapped(uint word)
        {
            var type = control >> 4 & 3;
            if(type < 2)
            {
                return type == 0 ? word : word << 16 | word >> 16;
            }
            if(type == 3)
            {
                word = (word & 0x55555555) << 1 | word >> 1 & 0x55555555;
                word = (word & 0x33333333) << 2 | word >> 2 & 0x33333333;
                word = (word & 0x0F0F0F0F) << 4 | word >> 4 & 0x0F0F0F0F;
            }
            return BinaryPrimitives.ReverseEndianness(word);
        }

        private void Finish()
        {
            if(lastBits % 8 != 0)
            {
                Violation("the message is not whole bytes");
            }
            var unused = lastBits == 0 || message.Count == 0 ? 0 : 4 - (int)lastBits / 8;
            digest = SHA256.HashData(message.ToArray().AsSpan(0, message.Count - unused));
            digest[31] ^= (byte)(IsWrong ? 1 : 0);
            Blocks += (4 * waiting - unused + 8) / 64 + 1;
            waiting = 0;
            status = InputReady | DigestReady;
        }

        private void Violation(string rule)
        {
            Violations++;
            this.Log(LogLevel.Error, rule);
        }

        private bool IsHung => Blocks >= HangsAtBlock;

        private uint control, lastBits, interrupts, status;
        private int waiting;
        private byte[] digest = new byte[32];

        private readonly IDoubleWordPeripheral rcc;
        private readonly List<byte> message = new List<byte>();

        private const long Cr = 0x00, Din = 0x04, Str = 0x08, Hr = 0x0C, Imr = 0x20, Sr = 0x24, LongHr = 0x310;
        private const long Ahb2Enable = 0x34;
        private const uint HashClock = 1 << 5;
        private const uint Init = 1 << 2, Dma = 1 << 3, Hmac = 1 << 6, Algorithm = 1 << 18 | 1 << 7;
        private const uint WordsHeld = 0xF << 8, NotEmpty = 1 << 12, Calculate = 1 << 8;
        private const uint InputReady = 1, DigestReady = 2, Busy = 8;
        private const int BlockWords = 16;
    }
}
