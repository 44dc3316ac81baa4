"""Reading a log that may be damaged: every sound record, and a word about each of the others."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from .records import Record
from .stores.store import Access, Store
from .stores.table import PAGE_SIZE, DamagedLedgerError, MissingLedgerError


class Scan:
    """Iterate for the sound records, and then look at `faults`. Signers are not held up."""

    def __init__(self, store: Store, newest: int | None = None) -> None:
        """With `newest`, only so many records from the end are read."""
        self._store = store
        self.faults: list[str] = []
        self._end = self._find_end()
        #: The number of records that are passed over.
        self.skipped = max(self._end - newest, 0) if newest else 0

    def __iter__(self) -> Iterator[Record]:
        expected = self.skipped + 1
        previous = None if self.skipped else self._store.key_id
        for number, record in self._rows():
            if number > expected:
                self._missing(expected, number - 1)
                previous = None
            if record is None:
                self.faults.append(f"record {number} was altered")
            else:
                if previous not in (None, record.previous):
                    self.faults.append(f"record {number} does not follow the one before")
                yield record
            expected, previous = number + 1, record.hash if record else None
        if expected <= self._end:
            self._missing(expected, self._end)

    def _find_end(self) -> int:
        try:
            with self._store.transaction(Access.READ) as table:
                head = table.head()
        except DamagedLedgerError as error:
            self.faults.append(error.fault)
            reading = self._store.transaction(Access.READ)
            with contextlib.suppress(DamagedLedgerError), reading as table:
                return table.highest_number()
            return 0
        if head is None:
            raise MissingLedgerError(self._store.location)
        return head.number

    def _rows(self) -> Iterator[tuple[int, Record | None]]:
        after = self.skipped
        while after < self._end:
            stop = min(after + PAGE_SIZE, self._end)
            try:
                with self._store.transaction(Access.READ) as table:
                    rows = table.rows(after, self._end)
            except DamagedLedgerError:  # the database cannot even give some row of this page
                rows = [(number, self._one(number)) for number in range(after + 1, stop + 1)]
                if stop < self._end and not any(record for _, record in rows):
                    return
            if not rows:
                return
            yield from rows
            after = max(rows[-1][0], after + 1)

    def _one(self, number: int) -> Record | None:
        with contextlib.suppress(DamagedLedgerError), self._store.transaction(Access.READ) as table:
            return table.record(number)
        return None

    def _missing(self, first: int, last: int) -> None:
        which = f"record {first} is" if first == last else f"records {first} to {last} are"
        self.faults.append(f"{which} missing")
