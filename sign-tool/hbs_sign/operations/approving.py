"""Who is asking a signing server, and whether enough other people agree."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from ..errors import PolicyError, UsageError
from ..keys.protocol import KINDS, Approval, Kind
from ..ledger.requests import Note, RequestBook
from ..support.wording import command, option

#: The most digests that one caller may have waiting, and that one approver may have approved.
_MAX_WAITING = 1000


@dataclass(frozen=True)
class Caller:
    """Someone who has proved who they are."""

    #: For logs: "cert:NAME", or "oidc:RULE:SUBJECT".
    name: str
    #: The same for one certificate name, or one issuer's subject, whichever rules it matches.
    person: str
    #: The entries of a list of rights that stand for this caller.
    principals: tuple[str, ...]

    def among(self, allowed: Collection[str]) -> str | None:
        """The entry that lets this caller in. Quotas and rates are counted by it."""
        return next((principal for principal in self.principals if principal in allowed), None)


class ApprovalNeededError(PolicyError):
    """The request is noted, and can be repeated once others have approved it."""


@dataclass(frozen=True)
class Approvals:
    """An approval is for a digest and a kind, since a file can have the digest of an image."""

    book: RequestBook
    needed: int
    approvers: Collection[str]
    seconds: float

    def require(
        self, caller: Caller, account: str, kind: Kind, digest: str, facts: dict[str, str]
    ) -> tuple[str, ...]:
        """The people other than the caller who approved. Raises unless they are enough."""
        names = self.given(caller, kind, digest)
        if len(names) >= self.needed:
            return names
        details = {"name": caller.name, "person": caller.person, "facts": facts}
        self._add(Note("requested", f"{kind} {digest}", account, details))
        raise ApprovalNeededError(self.shortfall(names, kind, digest))

    def given(self, caller: Caller, kind: Kind, digest: str) -> tuple[str, ...]:
        notes = self._valid() if self.needed else []
        return tuple(
            note.details["name"]
            for note in notes
            if (note.event, note.subject) == ("approved", f"{kind} {digest}")
            and note.person != caller.person
        )

    def shortfall(self, names: Collection[str], kind: Kind, digest: str) -> str:
        return (
            f"this {kind} has {len(names)} of the {self.needed} approvals that it needs from other "
            f"people; they run {command(f'approve -k KEY {digest}', 'approve')}, and then you "
            "repeat this request"
        )

    def approve(self, caller: Caller, digest: str, kind: Kind | None) -> Approval:
        notes = self._valid()
        waiting = [each for each in KINDS if any(n.subject == f"{each} {digest}" for n in notes)]
        if kind is None and len(waiting) != 1:
            found = "requests of several kinds have" if waiting else "no request has"
            raise UsageError(
                f"{found} this digest; check it, or say what it is: {option('--kind')}"
            )
        subject = f"{kind or waiting[0]} {digest}"
        requests = [note for note in notes if (note.event, note.subject) == ("requested", subject)]
        if {note.details["person"] for note in requests} == {caller.person}:
            raise PolicyError(f"{caller.name} made this request, so other people must approve it")
        details = {"name": caller.name, "principals": caller.principals}
        self._add(Note("approved", subject, caller.person, details))
        return self._summaries()[subject]

    def listed(self) -> list[Approval]:
        return list(self._summaries().values())

    def _add(self, note: Note) -> None:
        if not self.book.add(note, self.seconds, _MAX_WAITING):
            raise PolicyError(f"{note.person} has {note.event} {_MAX_WAITING} digests already")

    def _valid(self) -> list[Note]:
        """Without the approvals of those who are no longer approvers."""
        return [
            note
            for note in self.book.approvals()
            if note.event == "requested" or set(note.details["principals"]) & set(self.approvers)
        ]

    def _summaries(self) -> dict[str, Approval]:
        found: dict[str, Approval] = {}
        for note in self._valid():
            name, digest = note.subject.split()
            kind = next(each for each in KINDS if each == name)
            one = found.setdefault(note.subject, Approval(kind, digest, {}, [], [], self.needed))
            one.facts.update(note.details.get("facts", {}))
            people = one.requested_by if note.event == "requested" else one.approved_by
            people.append(note.details["name"])
        return found
