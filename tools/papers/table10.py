"""The verification column of Table 10 of "LMS vs XMSS", on the emulated Cortex-M4."""

from __future__ import annotations

from tools.bench.measuring import table
from tools.m4.machine import Machine
from tools.m4.meter import measure
from tools.papers.variants import Design, Function, elf, emulated_hash, sample

#: The paper's millions of cycles, by Design. It has no pre-computation with SHAKE256.
PUBLISHED = {
    Function.SHA256: (13.07, 3.68, 4.20, 2.66, 22.42),
    Function.SHAKE256: (23.60, 8.61, None, 10.61, 92.49),
    Function.KECCAK_22: (19.14, 6.02, 5.75, 4.08, 35.77),
    Function.KECCAK_12: (12.09, 3.46, 3.59, 2.45, 20.22),
    Function.GIMLI: (19.81, 5.50, 5.35, 4.74, 41.77),
}


def main() -> None:
    program = elf()
    machine = Machine(program)

    def cell(design: Design, function: Function) -> str:
        if (published := PUBLISHED[function][design]) is None:
            return ""
        signed = sample(design, emulated_hash(machine, design, function))
        measured = measure(program, "variant_verify", design, function, *signed)
        if not measured.result:
            raise SystemExit(f"{design.name} with {function.name} refused its signature")
        return f"{measured.cycles / 1e6:.2f} ({published:.2f})"

    rows = (
        [function.name, *(cell(design, function) for design in Design)] for function in Function
    )
    headings = ["Hash", *(design.name for design in Design)]
    table("Millions of cycles with no wait states (and the paper's)", headings, rows)


if __name__ == "__main__":
    main()
