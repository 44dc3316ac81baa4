"""Honest operators with bad luck, who do what sign-tool tells them, in seeded random histories.

1. No leaf signs twice.
2. After every step, the advice in the errors leads to a signature or to a true statement that the
   leaves are gone, and it never has the last copy of anything destroyed.
3. A refused command changes nothing.

`python -m tests.support.operators THEME FIRST_SEED STOP STEPS [INVARIANT]` prints the first
violation that it finds, with the history that led to it.
"""

import contextlib
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support import mishaps
from tests.support.estate import DEAD_END, DESTRUCTION, OPERATORS, Actor, Estate, Violation

THEMES = {
    "takeovers": "sign sign skip skip from_witness back_up restore lose",
    "parallel imports": "split import_twice",
    "read-only media": "split_to_read_only take take",
    "failed imports": "split split take_badly take_badly take_badly take",
    "failed moves": "sign back_up move_badly restore",
    "everything": "sign skip from_witness back_up back_up restore restore lose damage "
    "lose_witness split split split split_to_read_only move move_badly resume take take take_badly "
    "take_badly import_twice recover_badly",
}
_THE_END = re.compile(r"leaves are gone|is exhausted|was moved away")


class Operators:
    def __init__(self, root, seed, only):
        self.estate, self.chance, self.seen = Estate(root, only), random.Random(seed), Counter()

    @property
    def truth(self):
        return self.estate.truth

    def step(self, theme):
        # Mostly the key stays with one user, or few commands would get anywhere.
        loyalty = 2 if theme == "takeovers" else 9
        actor = self.chance.choice([*OPERATORS, *[self.truth.keeper] * loyalty])
        getattr(self, self.chance.choice(THEMES[theme].split()))(actor)
        # Now and then the advice is really followed, so that the key does not stay broken.
        with contextlib.nullcontext() if self.chance.random() < 0.4 else self.estate.what_if():
            self.follow_advice_to_sign(self.chance.choice([actor, actor, *OPERATORS]))
        if self.truth.untaken:
            with self.estate.what_if():
                self.follow_advice_to_import(self.chance.choice(sorted(self.truth.untaken)))

    def run(self, actor, *words, **mishap):
        outcome = self.estate.run(actor, *words, **mishap)
        form = next((word for word in map(str, words[1:]) if word.startswith("--")), "")
        self.seen[f"{words[0]} {form}".strip(), outcome.code] += 1
        if "out of reach and could not be told" in outcome.err:
            self.estate.forget_witnesses(o for o in OPERATORS if o.machine != actor.machine)
        if "destroy this copy" in outcome.err and words[-1] in self.truth.untaken:
            self.estate.violated(DESTRUCTION, words[-1].name)
        return outcome

    # What happens

    def sign(self, actor):
        return self.estate.sign(actor)

    def back_up(self, _):
        estate, truth = self.estate, self.truth
        backup = shutil.copytree(estate.folder, estate.root / "backups" / estate.fresh("backup"))
        truth.backups = [*truth.backups[-2:], (backup, truth.exported_in_copy)]

    def restore(self, _, whole=None):
        if not self.truth.backups:
            return
        folder, (backup, exported) = self.estate.folder, self.chance.choice(self.truth.backups)
        if self.chance.random() < 0.5 if whole is None else whole:
            shutil.rmtree(folder)
            shutil.copytree(backup, folder)
        elif (backup / "p.key.state").exists():
            shutil.copy(backup / "p.key.state", folder)
        else:
            return
        self.estate.history.append(f"{backup.name} is restored")
        self.truth.exported_in_copy, self.truth.stale = exported, True

    def lose(self, _):
        self.estate.history.append("the ledger is lost")
        (self.estate.folder / "p.key.state").unlink(missing_ok=True)

    def damage(self, _):
        self.estate.history.append("the ledger is overwritten")
        (self.estate.folder / "p.key.state").write_bytes(b"noise" * 999)

    def lose_witness(self, actor):
        self.estate.history.append(f"{actor} loses the witness")
        self.estate.forget_witnesses([actor])

    def from_witness(self, actor, **mishap):
        return self.run(actor, "recover", "--from-witness", **mishap)

    def from_witness_alone(self, actor):
        ledger = self.estate.folder / "p.key.state"
        aside = ledger.rename(ledger.with_name("aside")) if ledger.exists() else None
        outcome = self.from_witness(actor)
        if outcome.code and aside:
            aside.rename(ledger)
        return outcome

    def skip(self, actor, **mishap):
        count, stale = self.estate.honest_skip(), self.truth.stale
        if count is None:
            return None
        outcome = self.run(actor, "recover", "--skip", count, "--yes", **mishap)
        if mishap or (stale and outcome.code == 0):
            # The word was given that no other copy goes on, and what a dying run said was not seen.
            self.estate.forget_witnesses(o for o in OPERATORS if o.machine != actor.machine)
        return outcome

    def recover_badly(self, actor):
        self.chance.choice([self.skip, self.from_witness])(actor, **self.mishap())

    def mishap(self):
        point = self.chance.randrange(10)
        if self.chance.random() < 0.5:
            return {"killed_at": point}
        return {"mishap": mishaps.at_sync(point, mishaps.disk_full)}

    def export(self, actor, words, *, fails=False):
        output = self.estate.media / f"{self.estate.fresh('e')}.export"
        words = (*words, "-o", output)
        outcome = self.run(actor, *words, mishap=mishaps.no_room_for(output) if fails else None)
        if outcome.code in (0, 4):
            self.truth.exported = self.truth.exported_in_copy = self.truth.exported + 1
            self.truth.interrupted += [words] * fails
        return output

    def split(self, actor):
        return self.export(actor, ("split", "--leaves", self.chance.choice([4, 4, 100])))

    def split_to_read_only(self, actor):
        self.truth.read_only.add(self.split(actor))

    def move(self, actor):
        self.export(actor, ("move",))

    def move_badly(self, actor):
        self.export(actor, ("move",), fails=True)

    def resume(self, actor):
        outcome = None
        for words in reversed(self.truth.interrupted):
            outcome = self.run(actor, *words, "--resume")
            if "Is it certain that no such file" in outcome.err:
                outcome = self.run(actor, *words, "--resume", "--yes")
            if outcome.code == 0:
                self.truth.interrupted.remove(words)
                self.truth.exported = self.truth.exported_in_copy = self.truth.exported + 1
                break
        return outcome

    def container(self):
        return Actor(self.estate.fresh("container"), "ci")

    def take(self, actor, **mishap):
        """Any export, even one that was taken: nobody can tell by looking."""
        exports = sorted(self.truth.untaken) * 2 + sorted(self.truth.taken)
        if exports:
            ways = [(actor, "merge"), (actor, "recover", "--yes"), (self.container(), "import")]
            way = self.chance.choice(ways)
            if self.take_one(self.chance.choice(exports), *way, **mishap).code == 0:
                self.sign(way[0])

    def take_badly(self, actor):
        self.take(actor, **self.mishap())

    def take_one(self, export, actor, *words, **mishap):
        outcome = self.run(actor, *words, export, **mishap)
        if "--allow-unmarked" in outcome.err and export in self.truth.untaken:
            outcome = self.run(actor, *words, "--allow-unmarked", export)
        if mishap:
            self.truth.attempts[export] = (actor, *words)
            if words[0] == "recover":  # what a dying run said was not seen
                self.estate.forget_witnesses(o for o in OPERATORS if o.machine != actor.machine)
        return outcome

    def import_twice(self, _):
        """Two containers of one image; the second runs while the first is in mid-import."""
        for export in sorted(self.truth.untaken - self.truth.read_only)[:1]:
            first, second = self.container(), self.container()
            rival = mishaps.at_sync(
                self.chance.randrange(8), lambda e=export, s=second: self.run(s, "import", e)
            )
            self.run(first, "import", export, mishap=rival)
            self.seen["winners", sum(self.sign(each).code == 0 for each in (first, second))] += 1

    # Doing as one is told

    def follow_advice_to_import(self, export):
        place = self.container()
        outcome = self.take_one(export, place, "import")
        if "--cancel" in outcome.err:
            if export in self.truth.attempts and self.chance.random() < 0.5:
                place, *words = self.truth.attempts[export]
                if self.take_one(export, place, *words).code:
                    place = self.container()
            if export in self.truth.untaken:
                self.run(place, "import", "--cancel", "--yes", export)
                self.take_one(export, place, "import")
        if self.sign(place).code and export in self.truth.untaken:
            self.estate.violated(DEAD_END, export.name)

    def follow_advice_to_sign(self, actor):
        said, tried = "", set()
        for _ in range(20):
            outcome = self.sign(actor)
            if outcome.code == 0:
                return
            said += outcome.err
            while step := next((s for s in self.advised(actor, said) if s[:-1] not in tried), None):
                tried.add(step[:-1])
                if outcome := step[-1]():
                    said += outcome.err
                    if outcome.code == 0:
                        actor, tried = step[0], {each for each in tried if each[1] == "skip"}
                        break
            else:
                break
        left = self.truth.recoverable or any(map(self.has_leaves, self.truth.untaken))
        if left or not _THE_END.search(said):
            self.estate.violated(DEAD_END)
        self.seen["leaves are gone", 0] += 1

    def has_leaves(self, export):
        return '"leaves": []' not in export.read_text().partition("\n")[0]

    def advised(self, actor, said):
        """What the messages so far suggest: who does it, a name for it, and the doing."""
        if "recover --help" in said:
            said += " --from-witness, recover EXPORT, --skip"
        people = [actor, self.truth.keeper]
        for who in people:
            if "--resume" in said:
                yield who, "resume", lambda who=who: self.resume(who)
            if "--from-witness" in said:
                yield who, "witness", lambda who=who: self.from_witness(who)
        if "rename that file first" in said:
            yield self.truth.keeper, "rename", lambda: self.from_witness_alone(self.truth.keeper)
        for export in sorted(self.truth.untaken):
            if re.search("merge|where its export", said):
                yield actor, "merge", export, lambda e=export: self.take_one(e, actor, "merge")
            if re.search("recover (--yes )?EXPORT|from an export", said):
                words = (export, actor, "recover", "--yes")
                yield actor, "recover", export, lambda words=words: self.take_one(*words)
            if "--cancel" in said:
                words = (actor, "import", "--cancel", "--yes", export)
                yield actor, "cancel", export, lambda words=words: self.run(*words)
        if "--skip" in said:
            yield actor, "skip", lambda: self.skip(actor)


def explore(theme, seeds, steps, only=None):
    """Returns what was seen, or raises a Violation whose last argument is its history."""
    seen = Counter()
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            operators = Operators(Path(folder, "estate").resolve(), seed, only)
            try:
                for _ in range(steps):
                    operators.step(theme)
            except Violation as violation:
                violation.args += (f"seed {seed}", "\n".join(operators.estate.history))
                raise
            seen += operators.seen
    return seen


def main(theme, first, stop, steps, only=None):
    try:
        print(explore(theme, range(int(first), int(stop)), int(steps), only))
    except Violation as violation:
        print(*violation.args, sep="\n")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
