"""Every published signature, through the C under the sanitizers."""

import pytest

from hbs_sign.schemes.verifier import Result
from tests.support import vectors
from tests.support.verify_cases import FILES, case_of


@pytest.mark.parametrize("record", vectors.cases(*FILES))
def test_vector(sanitized, record):
    case = case_of(record)
    answer = sanitized.verify(case.key, case.message, case.signature, internal=case.internal)
    if case.valid:
        assert (answer.result, answer.unread) == (Result.OK, 0)
    else:
        assert answer.result == Result.SIGNATURE
