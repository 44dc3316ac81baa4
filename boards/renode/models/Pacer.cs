// Keeps a board that has nothing to do from occupying a core of the host.
//
// SPDX-License-Identifier: Apache-2.0

namespace Antmicro.Renode.Time
{
    using System;
    using System.Diagnostics;
    using System.Linq;
    using System.Threading;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Peripherals.CPU;

    public static class PacerExtensions
    {
        // The monitor command "machine KeepPace".
        public static void KeepPace(this IMachine machine)
        {
            var source = machine.LocalTimeSource;
            var pacer = new Pacer(machine.SystemBus.GetCPUs().OfType<TranslationCPU>().Single());
            // Renode's own pacing spins through the last millisecond of every quantum.
            source.AdvanceImmediately = true;
            source.SinksReportedHook += () => pacer.EndQuantum(source.Quantum.TotalMilliseconds);
            machine.MachineReset += _ => pacer.Reset();
        }
    }

    // Holds the board to real time, and to much less while it goes round in a loop that changes
    // nothing, as after a refusal or while it polls the UART. The firmware runs the same
    // instructions either way.
    internal class Pacer
    {
        public Pacer(TranslationCPU cpu)
        {
            this.cpu = cpu;
        }

        public void Reset()
        {
            Array.Clear(recentStates, 0, recentStates.Length);
            repeats = 0;
        }

        public void EndQuantum(double milliseconds)
        {
            var now = clock.Elapsed.TotalMilliseconds;
            due = Math.Max(due + milliseconds, now - LongestCatchUp);
            if(IsLooping(milliseconds))
            {
                due = now + LoopingPause;
            }
            if(due - now >= 1)
            {
                Thread.Sleep((int)(due - now));
            }
        }

        private bool IsLooping(double milliseconds)
        {
            var executed = cpu.ExecutedInstructions - instructions;
            instructions += executed;
            var mostlyAsleep = executed < cpu.PerformanceInMips * 1000 * milliseconds / 2;
            if(mostlyAsleep)
            {
                repeats = 0;
                return false;
            }
            var state = 1UL;
            for(var i = 0; i < CoreRegisters; i++)
            {
                state = state * 1000003 + cpu.GetRegister(i).RawValue;
            }
            if(Array.IndexOf(recentStates, state) >= 0)
            {
                return ++repeats >= RepeatsOfALoop;
            }
            recentStates[next] = state;
            next = (next + 1) % recentStates.Length;
            repeats = 0;
            return false;
        }

        private double due;
        private ulong instructions;
        private int next, repeats;

        private readonly TranslationCPU cpu;
        private readonly Stopwatch clock = Stopwatch.StartNew();
        private readonly ulong[] recentStates = new ulong[32];

        // In milliseconds of the host.
        private const double LongestCatchUp = 20, LoopingPause = 150;
        private const int CoreRegisters = 16, RepeatsOfALoop = 6;
    }
}
