"""Seeded random sequences of operations and mishaps, against a model made of plain sets."""

import random
import shutil
from collections import Counter
from dataclasses import dataclass, field
from unittest import mock

import pytest

from hbs_sign.errors import SignToolError
from hbs_sign.schemes import PrivateKey
from tests.support.state_sites import Site

STEPS = 120
EXHAUSTED, POLICY, REFUSALS = 8, 9, (6, 7)


@dataclass
class Place:
    site: Site
    #: empty, active, moved or retired.
    standing: str = "empty"
    free: set = field(default_factory=set)
    #: Whether its ledger was lost or rolled back.
    broken: bool = False
    #: Counts the changes to the ledger, to tell an old backup from a current one.
    changes: int = 0
    backup: tuple | None = None


class World:
    def __init__(self, make_site, folder, seed):
        self.chance, self.folder = random.Random(seed), folder
        # The third site shares the first one's witness.
        first = make_site("first").create("lms-sha256-192-h10-w1")
        sites = [first, make_site("second"), make_site("third", first.home)]
        self.places = [Place(first, "active", set(range(1024))), *map(Place, sites[1:])]
        self.exports = {}
        self.taken = []
        self.used = set()
        self.seen = Counter()

    def step(self):
        place = self.chance.choice(self.places)
        if place.standing == "empty":
            actions = [self.take]
        elif place.broken:
            actions = [self.sign, self.give, self.recover, self.recover]
        else:
            actions = [self.sign, self.sign, self.give, self.take, self.take_again, self.crash]
            actions += [self.back_up, self.restore, self.restore, self.lose, self.retire]
        self.chance.choice(actions)(place)
        self.compare(place)

    def compare(self, place):
        if place.standing != "empty" and not place.broken:
            assert place.site.free() == place.free
        holdings = [self.used, *self.exports.values(), *(each.free for each in self.places)]
        assert sum(map(len, holdings)) == len(set().union(*holdings))

    def expect(self, place, code, needed=1):
        """Check a command's exit code, and say whether it changed the ledger."""
        if place.broken:
            assert code in REFUSALS
        elif place.standing != "active":
            assert code == POLICY
        else:
            assert code == (0 if len(place.free) >= needed else EXHAUSTED)
        place.changes += code == 0
        self.seen[code] += 1
        return code == 0

    def sign(self, place):
        try:
            leaf, code = place.site.leaf(), 0
        except SignToolError as error:
            leaf, code = None, error.exit_code
        if self.expect(place, code):
            assert leaf == self.spend(place)

    def spend(self, place):
        leaf = min(place.free)
        place.free.remove(leaf)
        self.used.add(leaf)
        return leaf

    def crash(self, place):
        if place.standing == "active" and place.free:
            failing = mock.patch.object(PrivateKey, "sign", side_effect=MemoryError)
            with failing, pytest.raises(MemoryError):
                place.site.sign()
            place.changes += 1
            self.spend(place)

    def give(self, place):
        path = self.folder / f"{self.chance.getrandbits(64)}.export"
        moving = self.chance.random() < 0.2
        count = len(place.free) if moving else self.chance.randint(1, len(place.free) // 2 + 1)
        command = ["move"] if moving else ["split", "--leaves", count]
        if self.expect(place, place.site.run(*command, "-o", path).code, count):
            self.exports[path] = set(sorted(place.free, reverse=True)[:count])
            place.free -= self.exports[path]
            place.standing = "moved" if moving else "active"

    def take(self, place, command=None):
        if not self.exports or (place.standing == "retired" and command is None):
            return
        path = self.chance.choice(sorted(self.exports))
        self.taken.append((place, shutil.copy(path, path.with_suffix(".copy"))))
        place.site.do(command or ("import" if place.standing == "empty" else "merge"), path)
        place.free = self.exports.pop(path) | (set() if command else place.free)
        place.standing, place.broken, place.changes = "active", False, place.changes + 1
        if command:
            place.backup = None  # the old ledger's leaves are abandoned, and the model drops them

    def take_again(self, place):
        copies = [copy for taker, copy in self.taken if taker.site.home == place.site.home]
        if copies:
            assert place.site.run("merge", self.chance.choice(copies)).code in (7, POLICY)
            self.seen["second import"] += 1

    def back_up(self, place):
        place.backup = place.changes, place.site.back_up()

    def restore(self, place):
        if place.backup:
            place.site.restore(place.backup[1])
            place.broken = place.backup[0] != place.changes or place.site.server is not None

    def lose(self, place):
        if self.chance.random() < 0.3:
            place.site.lose_ledger()
            place.broken = True

    def recover(self, place):
        if place.site.server or place.standing != "active" or self.chance.random() < 0.3:
            self.take(place, "recover")
        else:
            place.site.do("recover", "--from-witness")
            place.broken, place.changes = False, place.changes + 1
        self.seen["recovery"] += not place.broken

    def retire(self, place):
        if self.chance.random() < 0.1 and self.expect(
            place, place.site.run("retire", "--yes").code, 0
        ):
            place.free, place.standing = set(), "retired"


def test_random_histories_match_the_model(make_site, tmp_path):
    seen = Counter()
    for seed in range(4):
        world = World(make_site, tmp_path, seed)
        for _ in range(STEPS):
            world.step()
        seen += world.seen
        for place in world.places:
            shutil.rmtree(place.site.folder)
    assert all(seen[outcome] for outcome in (0, 7, POLICY, "second import", "recovery")), seen
