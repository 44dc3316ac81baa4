"""`make glitch`: no single skipped instruction may make the verifier accept a forgery."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tools.glitch.calls import Call
from tools.glitch.forgeries import SCENARIOS
from tools.glitch.skipping import Moment, Outcome, Rig
from tools.m4.build import build
from tools.rigs.library import Patch


@dataclass(frozen=True)
class Target:
    """A build to attack."""

    type_name: str
    profile: str
    flags: tuple[str, ...] = ()
    forgeries: tuple[str, ...] = ()  # none named means all
    ends: int | None = 1  # how many of the first and last runs of each instruction; None is all
    check: str = "image"  # one of SCENARIOS
    within: tuple[str, ...] = ()  # the functions to skip in; none named means all

    def __str__(self) -> str:
        depth = "every run" if self.ends is None else f"first and last {self.ends}"
        depth += f", in {len(self.within)} functions" if self.within else ""
        flags = " ".join(self.flags) or "-Os"
        return f"{self.check}: {self.type_name} {self.profile} {flags} ({depth})"


# Short chains and a low tree make these the quickest; all sets of a scheme run the same code.
QUICK_LMS = "lms-sha256-192-h5-w2"
QUICK_HSS = "hss-sha256-192-h5-w2+h5-w2"

# The forgeries that the TLV walk refuses are cheap. These three go all the way to the root.
EARLY = ("replayed TLV area", "no signature", "little-endian HBS_OK as the TLV area")
LATE = ("replayed signature", "root in the path", "little-endian HBS_OK in the path")
# The root, offered as either child of itself, and the SLH-DSA code that hashes the two children.
CHILDREN = ("root as the left child", "root as the right child")
CLIMBING_CODE = ("climb_in_one_block", "hbs_sha256_chain", "climb_by_hashes")

# The functions that note a leaf or judge it, and those that let a list succeed another.
LEAF_CODE = (
    *("hbs_lms_root", "hbs_xmss_check", "hbs_extend_leaf", "hbs_check_listed", "take_key"),
    *("hbs_listed_image_check", "hbs_object_to_signer", "hbs_object"),
)
SUCCESSION_CODE = (
    "hbs_trust_follow",
    "object_to_successor",
    "hbs_adopt_list",
    "accepted_size",
    "hbs_list_size",
)
LEAF, FORGED_LIST = ("revoked leaf",), ("forged list",)

BUILDS = (
    ("fast", ()),
    ("small", ("-O2",)),
    ("small", ("-Os", "-flto")),
    ("fast", ("-O2", "-flto")),
)

CAMPAIGN = (
    Target(QUICK_LMS, "fast", (), EARLY + LATE[2:], ends=None),
    Target(QUICK_LMS, "fast"),
    Target(QUICK_LMS, "small", ("-O2",), EARLY + LATE),
    Target(QUICK_LMS, "small", ("-Os", "-flto"), EARLY + LATE),
    Target(QUICK_LMS, "fast", ("-O2", "-flto"), EARLY + LATE),
    Target("lms-sha256-h15-w4", "fast", (), EARLY + LATE),
    Target("lms-sha256-h15-w4", "small", (), EARLY + LATE),
    Target(QUICK_HSS, "fast", (), (*LATE, "own lower tree")),
    Target(QUICK_HSS, "small", ("-O2", "-flto"), ("own lower tree",)),
    Target("xmss-sha2-10-256", "fast", (), LATE[1:]),
    Target("slh-dsa-sha2-128s", "fast", (), (*CHILDREN, LATE[2])),
    Target("slh-dsa-sha2-128-24", "fast", (), (*CHILDREN, LATE[2])),
    Target("slh-dsa-sha2-128-24", "small", ("-O2", "-flto"), CHILDREN),
    Target("slh-dsa-sha2-192-24", "fast", (), CHILDREN),
    Target("slh-dsa-shake-128-24", "fast", (), CHILDREN),
    *(Target(QUICK_LMS, profile, flags, check="boot") for profile, flags in BUILDS),
    *(Target(QUICK_LMS, profile, flags, ends=None, check="jump") for profile, flags in BUILDS),
    Target(QUICK_LMS, "fast", check="trust"),
    Target(QUICK_LMS, "fast", (), LEAF + FORGED_LIST, ends=8, check="trust"),
    *(
        Target(QUICK_LMS, profile, flags, LEAF + FORGED_LIST, check="trust")
        for profile, flags in BUILDS[1:]
    ),
    Target(QUICK_HSS, "fast", (), LEAF, 2, "trust", LEAF_CODE),
    Target("xmssmt-sha2-20-4-256", "fast", (), LEAF, 1, "trust", LEAF_CODE),
)


@dataclass
class Tally:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    breaches: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        parts = ", ".join(f"{self.outcomes[outcome]} {outcome.value}" for outcome in Outcome)
        return f"{self.outcomes.total()} skips: {parts}"


def attack(rig: Rig, call: Call, ends: int | None, within: Sequence[str] = ()) -> Tally:
    tally = Tally()

    def skip(moment: Moment) -> None:
        if within and rig.function_at(moment.address).partition(".")[0] not in within:
            return
        outcome = rig.resume(moment, skip=True)
        tally.outcomes[outcome] += 1
        if outcome is Outcome.ACCEPTED:
            tally.breaches.append(f"{moment.address:#x} in {rig.function_at(moment.address)}")

    if rig.each_moment(call, ends, skip):
        raise AssertionError("the forgery is accepted with no glitch at all")
    return tally


def campaign(target: Target, patches: Sequence[Patch] = ()) -> Iterator[tuple[str, Tally]]:
    """Attack a build with each of its forgeries."""
    plan = SCENARIOS[target.check](target.type_name)
    flags = (*target.flags, *plan.flags)
    elf = build(
        plan.entries, plan.keys, target.profile, flags=flags, sources=plan.sources, patches=patches
    )
    rig = Rig(elf, plan.genuine, plan.state)
    for name in target.forgeries or plan.forgeries:
        yield name, attack(rig, plan.forgeries[name], target.ends, target.within)


def report(campaigns: Iterable[tuple[str, Iterable[tuple[str, Tally]]]]) -> int:
    """Print each campaign under its heading as it runs. Returns the exit code."""
    total = Tally()
    for heading, tallies in campaigns:
        print(heading, flush=True)
        for name, tally in tallies:
            print(f"  {name}: {tally}", *tally.breaches, sep="\n    ACCEPTED: ", flush=True)
            total.outcomes += tally.outcomes
    print(f"In all, {total}")
    return total.outcomes[Outcome.ACCEPTED] > 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--type", help="attack a build for this key type, not the usual list")
    parser.add_argument("--check", choices=list(SCENARIOS), help="attack only this check")
    parser.add_argument("--profile", default="fast", choices=("fast", "small"))
    parser.add_argument("--flags", default="", help="compiler flags, as in --flags='-O2 -flto'")
    parser.add_argument("--ends", type=int, help="skip only the first and last ENDS runs")
    parser.add_argument("--forgery", action="append", default=[], help="try only this one")
    options = parser.parse_args()
    flags, forgeries = tuple(options.flags.split()), tuple(options.forgery)
    chosen = Target(
        options.type, options.profile, flags, forgeries, options.ends, options.check or "image"
    )
    usual = [target for target in CAMPAIGN if options.check in (None, target.check)]
    targets = [chosen] if options.type else usual
    return report((str(target), campaign(target)) for target in targets)


if __name__ == "__main__":
    sys.exit(main())
