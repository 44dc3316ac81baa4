// The rules of NOR flash: it starts erased, is erased by the sector, and programming only clears
// bits. Commands finish at once.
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

    // The cells, and what a debug probe can do to them. Public members are monitor commands.
    public abstract class NorFlashController : IKnownSize
    {
        protected NorFlashController(MappedMemory flash, CortexM cpu)
        {
            this.cpu = cpu;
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

        protected readonly CortexM cpu;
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
}
