"""A log outlives moves and damage, and its end is read without the rest."""

import json

import pytest

import hbs_sign
from hbs_sign.ledger import history
from hbs_sign.ledger.records import Record
from hbs_sign.schemes import PrivateKey
from tests.support.state_sites import Site, rewrite_log


def events(site):
    return [(line["outcome"], line["leaf"], line["time"]) for line in site.do("log")["log"]]


def audit(site, heads):
    outcome = site.run("audit", "--json", *(word for head in heads for word in ("--head", head)))
    return [finding["text"] for finding in outcome.json["findings"]]


def every_head(site):
    return [digest for (digest,) in site.sql("SELECT hash FROM hbs_records WHERE $KEY")]


@pytest.mark.parametrize("stretch_bytes", [500, history._STRETCH_BYTES])
def test_every_event_and_every_head_survives_any_moves(
    site, make_site, tmp_path, monkeypatch, stretch_bytes
):
    monkeypatch.setattr(history, "_STRETCH_BYTES", stretch_bytes)
    site.do("recover", "--skip", 3, "--yes")
    second, third, heads = make_site("second"), make_site("third"), []
    hops = [(site, second, "import"), (second, site, "merge"), (site, third, "import")]
    for number, (source, target, command) in enumerate(hops):
        source.sign()
        heads, before = heads + every_head(source), events(source)
        source.do("move", "-o", tmp_path / str(number))
        target.do(command, tmp_path / str(number))
        assert set(before) <= set(events(target))
        assert audit(target, heads) == []
    assert [outcome for outcome, *_ in events(third)].count("signed") == 3
    assert len(audit(third, ["0" * 64, site.public.hash.hex()])) == 2


def test_a_carried_head_is_computed_and_not_believed(local, tmp_path):
    local.create().sign_image(tmp_path / "a.bin")
    local.sign()
    head, new = local.status().log_head, Site(tmp_path, "new")
    local.do("move", "-o", tmp_path / "export")
    new.do("import", tmp_path / "export")
    rewrite_log(new, "1.2.3", "9.9.9")
    assert f"no log holds the record {head}" in audit(new, [head])


DAMAGE = {
    "body": "UPDATE hbs_records SET body = replace(body, '1.2', '1.3') WHERE $KEY AND number = 4",
    "column": "UPDATE hbs_records SET event = 'failed' WHERE $KEY AND number = 4",
    "gone": "DELETE FROM hbs_records WHERE $KEY AND number = 4",
}


@pytest.fixture
def images(site, tmp_path):
    return [site.sign_image(tmp_path / f"{name}.bin") for name in "abc"]


@pytest.mark.parametrize("damage", DAMAGE)
def test_one_damaged_record_hides_no_other(site, images, damage):
    site.sql(DAMAGE[damage])
    log = site.run("log", "--json")
    assert [line["leaf"] for line in log.json["log"]] == [None, 0, 1, 2]
    assert log.code == 6 and "record 4" in log.err and len(log.json["damaged"]) == 1
    assert site.run("log", "-n", 2).out.count("\n") == 2
    report = site.run("audit", "--json", *images).json
    assert [(each["kind"], "record 4" in each["text"]) for each in report["findings"]] == [
        ("tampering", True)
    ]
    assert (report["logs"][0]["records"], report["logs"][0]["sealed"]) == (6, False)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE hbs_records SET body = CAST(x'ff' AS TEXT) WHERE number = 2",
        "UPDATE hbs_records SET body = '' WHERE number = 5",
        "UPDATE hbs_records SET number = 'x' WHERE number = 2",
        "UPDATE hbs_ledgers SET number = 1 << 60",
        "DELETE FROM hbs_ledgers",
    ],
)
def test_nor_does_a_damaged_head_or_a_row_that_cannot_be_read(local, damage):
    local.create().sign()
    local.sign()
    local.sql(damage)
    log = hbs_sign.read_log(local.key)
    assert [line.leaf for line in log.log] == [None, 0, 1] and log.damaged


def test_a_recovery_keeps_the_sound_records_and_lets_the_key_move(
    site, images, make_site, tmp_path
):
    (head,) = site.sql("SELECT hash FROM hbs_records WHERE $KEY AND number = 3")[0]
    site.sql(DAMAGE["body"])
    site.sql("UPDATE hbs_records SET seal = 'forged' WHERE $KEY AND number = 6")
    site.do("recover", "--skip", 0, "--yes")
    assert "reason=record 4 was altered" in site.run("log").out
    site.do("move", "-o", tmp_path / "export")
    new = make_site("second")
    new.do("import", tmp_path / "export")
    assert new.do("audit", "--head", head, *images)["findings"] == []
    assert new.sql("SELECT count(*) FROM hbs_records WHERE $KEY AND event = 'reserved'") == [(1,)]
    assert new.leaf() == 3


def test_the_last_lines_are_those_of_the_whole_log_and_cost_only_themselves(local, monkeypatch):
    def sign_meanwhile(*arguments):
        monkeypatch.setattr(PrivateKey, "sign", real)
        for _ in range(20):
            local.sign()
        return real(*arguments)

    real = PrivateKey.sign
    local.create().sign()
    monkeypatch.setattr(PrivateKey, "sign", sign_meanwhile)
    local.sign()  # its outcome comes long after its reservation
    whole = hbs_sign.read_log(local.key).log
    for last in (1, 2, 9, 21, 22, 100):
        assert hbs_sign.read_log(local.key, last=last).log == whole[-last:]

    parse, parsed = Record.parse, set()
    monkeypatch.setattr(
        Record,
        "parse",
        lambda body, *rest: parsed.add(json.loads(body)["number"]) or parse(body, *rest),
    )
    hbs_sign.read_log(local.key, last=1)
    assert len(parsed) < 20 < max(parsed)
