"""`make bench`: print the verifier's modelled costs, and write them to build/m4/bench.json."""

from __future__ import annotations

import itertools
import json
import sys

from hbs_sign.schemes import DEFAULT_TYPE, parse_type
from hbs_sign.schemes.verifier import Result
from tools.bench import costs, kernels
from tools.bench.costs import cost_line
from tools.bench.first_stage import first_stage
from tools.bench.trust import trust_list
from tools.m4.build import BENCHMARKED_TYPES, FROM_RAM, OUTPUT, PROFILES, build
from tools.m4.meter import K64F, STM32F4, measure
from tools.rigs.signing import image_entries, sign, tlv_area

DEEPEST_TUNING = 27
#: The tuning of the second signature that is metered. Deeper ones lie on the same line.
METERED_TUNING = 22
IMAGE_SIZE = 32 * costs.KIB
PAPER_TYPE = "xmss-sha2-10-256"

Row = dict[str, object]


def millions(cycles: float) -> float:
    return round(cycles / 1e6, 3)


def benchmarked() -> list[tuple[str, str]]:
    return list(itertools.product(BENCHMARKED_TYPES, PROFILES))


def verification() -> list[Row]:
    rows: list[Row] = []
    for name, profile in benchmarked():
        key_type = parse_type(name)
        line = cost_line(name, profile, METERED_TUNING)
        for bits in (0, 24, DEEPEST_TUNING) if key_type.stateful else (0,):
            steps = key_type.expected_steps(bits) if key_type.stateful else 0
            cost, limit = line.at(steps), costs.LIMITS.get((name, profile, bits))
            row = {"type": name, "profile": profile, "tuning": bits, "steps": round(steps, 1)}
            row |= {"mcycles": millions(cost.cycles)}
            row |= {"flash_mcycles": millions(cost.flash_cycles)}
            row |= {"flash": cost.flash, "stack": cost.stack}
            rows.append(row | {"within_limit": cost.within(limit) if limit else None})
    return rows


def steps_and_blocks() -> list[Row]:
    """The cost of one chain step, and of one SHA-256 block with all that surrounds it."""
    rows: list[Row] = []
    for name, profile in benchmarked():
        line = cost_line(name, profile, METERED_TUNING)
        fixed, one, blocks = line.at(0), line.at(1), line.untuned.sha256_blocks
        per_block = round(line.untuned.cycles / blocks) if blocks else None
        row = {"type": name, "profile": profile, "fixed_cycles": round(fixed.cycles)}
        row |= {"step_cycles": round(one.cycles - fixed.cycles)}
        row |= {"fixed_flash_cycles": round(fixed.flash_cycles)}
        row |= {"step_flash_cycles": round(one.flash_cycles - fixed.flash_cycles)}
        met = None
        if (name, profile) == ("slh-dsa-sha2-128s", "fast") and per_block:
            met = per_block <= costs.SLH_DSA_CYCLES_PER_BLOCK
            met &= fixed.stack <= costs.SLH_DSA_STACK
        rows.append(row | {"block_cycles": per_block, "within_limit": met})
    return rows


def kernel_cycles() -> list[Row]:
    """One call of each Thumb-2 kernel, from a cold cache."""
    rows: list[Row] = []
    for work, kernel in kernels.METERED.items():
        cost = kernel.measure()
        row = {"work": work, "cycles": cost.cycles, "flash_cycles": cost.flash_cycles}
        row |= {"fetch_stalls": cost.fetch_stalls, "flash": cost.flash, "stack": cost.stack}
        rows.append(row | {"within_limit": kernel.allows(cost)})
    return rows


def sha256_instructions() -> list[Row]:
    """One block on the processors that have no cycle model."""
    rows: list[Row] = []
    for processor, limit in kernels.COUNT_LIMITS.items():
        count = kernels.count_on(processor)
        rows.append({"processor": processor, **vars(count), "within_limit": count.within(limit)})
    return rows


def image_hash() -> list[Row]:
    cost = costs.hash_image(IMAGE_SIZE)
    row: Row = {"bytes": IMAGE_SIZE, "instructions": cost.instructions}
    row |= {"cycles_per_byte": round(cost.cycles / IMAGE_SIZE, 2)}
    row |= {"flash_cycles_per_byte": round(cost.flash_cycles / IMAGE_SIZE, 2)}
    return [row | {"within_limit": cost.cycles <= costs.IMAGE_CYCLES_PER_BYTE * IMAGE_SIZE}]


def image_check() -> list[Row]:
    """All that a bootloader links: the check, one key, and the SHA-256 that hashes the image."""
    rows: list[Row] = []
    for name, profile in itertools.product((str(DEFAULT_TYPE), PAPER_TYPE), PROFILES):
        key, signature = sign(name, bytes(32))
        tlvs = tlv_area(image_entries(bytes(32), key, signature))
        elf = build(["image_check"], [key], profile)
        cost = measure(elf, "image_check", bytes(32), tlvs, len(tlvs))
        if cost.result != Result.OK:
            raise AssertionError(f"{name} ({profile}) refused a valid image")
        rows.append({"type": name, "profile": profile, "flash": cost.flash, "stack": cost.stack})
    return rows


def placement() -> list[Row]:
    """Millions of flash cycles on each chip, with the kernels in flash and in RAM."""
    places = {
        f"{chip}_{place}": (flags, flash)
        for chip, flash in (("stm32f4", STM32F4), ("k64f", K64F))
        for place, flags in (("flash", ()), ("ram", (FROM_RAM,)))
    }
    rows: list[Row] = []
    for name in ("lms-sha256-h10-w4", PAPER_TYPE):
        steps = parse_type(name).mean_steps
        for profile in PROFILES:
            lines = {at: cost_line(name, profile, METERED_TUNING, *places[at]) for at in places}
            row = {at: millions(line.at(steps).flash_cycles) for at, line in lines.items()}
            ram = lines["k64f_ram"].untuned.ram
            rows.append({"work": f"{name}, {profile}", **row, "ram": ram})
    scale = 256 * costs.KIB / IMAGE_SIZE
    hashes = {at: costs.hash_image(IMAGE_SIZE, *places[at]) for at in places}
    row = {at: millions(cost.flash_cycles * scale) for at, cost in hashes.items()}
    return [*rows, {"work": "hashing 256 KiB", **row, "ram": hashes["k64f_ram"].ram}]


def paper_table() -> list[Row]:
    """Table 7.3 of "Rapidly Verifiable XMSS Signatures", in millions of flash cycles."""
    variants = {
        "small, no midstate": ("small", costs.NO_MIDSTATE),
        "small, midstate (TMTO)": ("small", ()),
        "fast, midstate (TMTO)": ("fast", ()),
    }
    steps = {f"t{bits}": parse_type(PAPER_TYPE).expected_steps(bits) for bits in (0, 10, 27)}
    rows: list[Row] = []
    for label, (profile, patches) in variants.items():
        line = cost_line(PAPER_TYPE, profile, METERED_TUNING, patches=patches)
        row = {column: millions(line.at(mean).flash_cycles) for column, mean in steps.items()}
        rows.append({"verifier": label, **row})
    return rows


def print_table(title: str, rows: list[Row]) -> None:
    words = {None: "", True: "yes", False: "NO"}
    headings = list(rows[0])  # a later row may lack some
    cells = [headings] + [
        [words[one] if isinstance(one, bool | None) else str(one) for one in map(row.get, headings)]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print(f"\n{title}")
    for line in cells:
        padded = (cell.rjust(width) for cell, width in zip(line[1:], widths[1:], strict=True))
        print(line[0].ljust(widths[0]), *padded, sep="  ", flush=True)


def main() -> int:
    print("Modelled Cortex-M4 costs, not measured on silicon. Sizes are in bytes.")
    report = {}
    for section in (
        verification,
        steps_and_blocks,
        kernel_cycles,
        sha256_instructions,
        image_hash,
        image_check,
        trust_list,
        first_stage,
        placement,
        paper_table,
    ):
        report[section.__name__] = section()
        print_table(section.__name__.replace("_", " ").capitalize(), report[section.__name__])
    path = OUTPUT / "bench.json"
    path.write_text(json.dumps(report, indent=1) + "\n")
    print(f"\nWrote {path}")
    return any(row.get("within_limit") is False for rows in report.values() for row in rows)


if __name__ == "__main__":
    sys.exit(main())
