// The rules of NOR flash: it starts erased, is erased by the sector, and programming only clears
// bits. Commands finish at once.
//
// A chip also keeps settings in cells of their own: option bytes, or the state of the block swap.
// Here they are one more sector, after the last. So a saved flash and the journal include them.
//
// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Peripherals.MTD
{
    using System;
    using System.IO;
    using System.Runtime.InteropServices;
    using Antmicro.Renode.Logging;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.Memory;

    // The cells, and what a debug probe can do to them. Public members are monitor commands, and
    // ignore all protection. An offset names a cell, whichever half is mapped first.
    public abstract class NorFlashController : IKnownSize
    {
        protected NorFlashController(MappedMemory flash, CortexM cpu, byte[] factorySettings)
        {
            this.cpu = cpu;
            this.flash = flash;
            this.factorySettings = factorySettings;
            flashSize = (int)flash.Size;
            cells = new byte[flashSize + SettingsSize];
            EraseAll();
        }

        public abstract void Reset();

        // Leave the chip as it came from the factory.
        public void EraseAll()
        {
            Store(0, Erased(cells.Length));
            Store(flashSize, factorySettings);
        }

        // Erase every sector that the range touches.
        public void EraseRange(int offset, int size)
        {
            for(var next = offset; next < Math.Min(offset + size, flashSize); next += SectorSize(next))
            {
                next -= next % SectorSize(next);
                EraseSector(next);
            }
        }

        public void Load(string path, int offset)
        {
            Store(offset, File.ReadAllBytes(path));
        }

        public virtual void Save(string path)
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

        public bool HalvesAreSwapped { get; private set; }

        protected abstract int SectorSize(int offset);

        protected void EraseSector(int start)
        {
            Erase(start, SectorSize(start));
        }

        protected void Erase(int start, int size)
        {
            journal?.WriteLine($"erase {start} {size}");
            Store(start, Erased(size));
        }

        protected void SwapHalves(bool swapped)
        {
            if(swapped != HalvesAreSwapped)
            {
                HalvesAreSwapped = swapped;
                Show(0, flashSize);
            }
        }

        // Turns a cell's offset into the one at which the CPU sees it, or back.
        protected int Mapped(int offset) => HalvesAreSwapped ? offset ^ flashSize / 2 : offset;

        // Make the CPU see what these cells hold.
        protected void Show(int offset, int size)
        {
            var half = flashSize / 2;
            var end = Math.Min(offset + size, flashSize);
            for(var next = offset; next < end; next += half - next % half)
            {
                flash.WriteBytes(Mapped(next), cells, next, Math.Min(end - next, half - next % half));
            }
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
            var segmentOffset = Mapped(offset) % flash.SegmentSize;
            if(offset < flashSize && IsErased(offset, data.Length) && segmentOffset + data.Length <= flash.SegmentSize)
            {
                // Erased cells hold no code, so skip Renode's slow search for translated blocks.
                var segment = flash.GetSegment(Mapped(offset) / flash.SegmentSize);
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

        protected readonly CortexM cpu;
        protected readonly MappedMemory flash;
        protected readonly byte[] cells;
        protected readonly int flashSize;

        protected const int SettingsSize = 16;

        private static byte[] Erased(int size)
        {
            var bytes = new byte[size];
            Array.Fill(bytes, (byte)0xFF);
            return bytes;
        }

        private void Store(int offset, byte[] data)
        {
            data.CopyTo(cells, offset);
            Show(offset, data.Length);
        }

        private StreamWriter journal;

        private readonly byte[] factorySettings;
    }
}
