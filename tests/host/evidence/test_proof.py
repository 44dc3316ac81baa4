"""The part of `make prove` that is quick, and proof that it fails when it should."""

import dataclasses

import pytest

from tools.proof.obligations import (
    ALL,
    CONTRACTS,
    LMS_ONLY,
    PRIMITIVES,
    TRUST,
    TRUST_CONTRACTS,
    XMSS_ONLY,
)
from tools.proof.prove import ProofError, Prover, judge


def find(obligations, name, cases=None):
    (obligation,) = (each for each in obligations if each.name == name)
    return dataclasses.replace(obligation, cases=cases or obligation.cases)


QUICK = [
    *LMS_ONLY,
    *(find(XMSS_ONLY, name) for name in ("xmss_hash", "xmss_leaf", "xmss")),
    *(find(TRUST, name) for name in ("store", "follow", "judge", "settle")),
    find(PRIMITIVES, "may_jump"),
    find(PRIMITIVES, "read", range(33)),
    find(PRIMITIVES, "sha256", range(55, 57)),
]


@pytest.fixture(scope="module")
def prover(tmp_path_factory):
    return Prover(QUICK, tmp_path_factory.mktemp("proof"))


@pytest.mark.parametrize("obligation", QUICK, ids=str)
def test_obligation_is_proved(prover, obligation):
    assert "statements reached" in prover.prove(obligation)


def test_every_contract_has_an_obligation():
    assert {name for obligation in ALL for name in obligation.bodies} == {
        *CONTRACTS,
        *TRUST_CONTRACTS,
    }


PLANTED = {
    "a header read past its end": (
        find(LMS_ONLY, "boot_check", range(1)),
        ("boot.c", "HBS_HEADER_SIZE - IH_VER", "HBS_HEADER_SIZE"),
        "out of bounds read",
    ),
    "a jump with no permit at all": (
        find(PRIMITIVES, "may_jump"),
        ("boot.c", "permit == NULL || permit->verdict", "permit->verdict"),
        "out of bounds read",
    ),
    "a short buffer": (
        find(LMS_ONLY, "image_check"),
        ("image.c", "uint8_t counter[HBS_COUNTER_SIZE];", "uint8_t counter[7];"),
        "hbs_read: precondition",
    ),
    "one chain too many": (
        find(LMS_ONLY, "lms_tree", range(3, 4)),
        ("lms.c", "i < chains", "i <= chains"),
        r"initialized\(digits",
    ),
    "a node that was never stored": (
        find(XMSS_ONLY, "xmss_leaf"),
        ("xmss.c", "i + 1 < chains", "i > 0 && i + 1 < chains"),
        "hbs_xmss_parent: precondition",
    ),
    "a list longer than its buffer": (
        find(TRUST, "follow"),
        ("list.c", "size <= HBS_LIST_MAX_SIZE", "size <= HBS_LIST_MAX_SIZE + 1"),
        "precondition",
    ),
    "a loop that never ends": (
        find(LMS_ONLY, "lms_tree", range(3, 4)),
        ("lms.c", "left > 0; left--,", "left > 0;"),
        "never end",
    ),
}


@pytest.mark.parametrize("bug", PLANTED)
def test_planted_bug_fails_the_proof(plant, tmp_path, bug):
    obligation, change, symptom = PLANTED[bug]
    prover = Prover([obligation], tmp_path / "proof", verifier=plant(*change).parents[1])
    with pytest.raises(ProofError, match=symptom):
        prover.prove(obligation)


def test_a_log_without_a_summary_proves_nothing():
    with pytest.raises(ProofError):
        judge(QUICK[0], 0, "[eva] Analyzing a complete application starting at main")
