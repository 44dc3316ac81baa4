"""Whatever is in a key file, an export, a witness or a ledger, the result is right or an error."""

import codecs
import contextlib
import json
import sqlite3
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hbs_sign
from hbs_sign.errors import KeyFileError, SignToolError, StateError
from hbs_sign.keys.keyfile import is_key_file, is_release, read_key, read_public
from hbs_sign.ledger import signing
from hbs_sign.ledger.exports import ExportFile
from hbs_sign.ledger.stores import sqlite
from hbs_sign.schemes import Tuning
from hbs_sign.support.document import Format
from hbs_sign.support.message import Message
from hbs_sign.support.ranges import Leaves
from tests.support.properties import seeded
from tests.support.state_sites import TWO_LEVELS, Site

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
values = st.recursive(
    scalars | st.sampled_from(["", "00", "move", "slh-dsa-sha2-128s", "hss-sha256-h5-w2+?"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """A channel's key has every field, and its move has log entries."""
    folder = tmp_path_factory.mktemp("samples")
    Site(folder, "root").create(TWO_LEVELS).do("delegate", "--name", "c", "-o", folder / "channel")
    site = Site(folder, "channel-site")
    site.do("import", folder / "channel")
    site.sign()
    site.do("move", "-o", folder / "export")
    return site.key, folder / "export"


def mangled(draw, data):
    position = draw(st.integers(0, len(data) - 1))
    removed = draw(st.sampled_from([0, 1, 1, 1, 40, len(data)]))
    return data[:position] + draw(st.binary(max_size=2)) + data[position + removed :]


def with_one_field_changed(draw, node):
    """A copy with one value replaced or removed, and with checksums that hold."""
    node = node.copy()
    name = draw(st.sampled_from(sorted(node) if isinstance(node, dict) else range(len(node))))
    if isinstance(node[name], dict | list) and node[name] and draw(st.booleans()):
        node[name] = with_one_field_changed(draw, node[name])
    elif draw(st.booleans()):
        node[name] = draw(values)
    else:
        del node[name]
    return rechecked(node) if isinstance(node, dict) and "checksum" in node else node


def rechecked(document):
    fields = {name: value for name, value in document.items() if name != "checksum"}
    return Format("", 1, SignToolError).wrap(fields)


def read_export(path):
    source = ExportFile(path)
    return source.export, list(source.entries())


@seeded(200)
@given(data=st.data(), which=st.sampled_from([0, 1]))
def test_damage_to_a_key_or_an_export_is_noticed_or_changes_nothing(samples, data, which):
    original, read = samples[which], (read_key, read_export)[which]
    path = original.with_name("mangled")
    path.write_bytes(mangled(data.draw, original.read_bytes()))
    with contextlib.suppress(SignToolError):
        assert read(path) == read(original)


@seeded(200)
@given(data=st.data())
def test_a_key_with_any_field_is_usable_or_refused(samples, data):
    path = samples[0].with_name("edited")
    path.write_text(
        json.dumps(with_one_field_changed(data.draw, json.loads(samples[0].read_text())))
    )
    with contextlib.suppress(KeyFileError):
        key = read_key(path)
        assert key.leaves
        assert len(key.unlock(None)) == key.public.type.secret_size


@seeded(200)
@given(data=st.data())
def test_an_export_with_any_field_changed_fails_its_seal_or_earlier(samples, data):
    header, rest = samples[1].read_text().split("\n", 1)
    path = samples[1].with_name("edited")
    path.write_text(json.dumps(with_one_field_changed(data.draw, json.loads(header))) + "\n" + rest)
    with contextlib.suppress(SignToolError):
        hbs_sign.import_key(path.with_name("absent"), path, dry_run=True)
        assert read_export(path) == read_export(samples[1])


@pytest.mark.parametrize("target", ["ledger", "witness", "cache"])
def test_damaged_state_never_yields_a_used_leaf(local, target):
    local.create().sign()
    paths = {
        "ledger": local.ledger,
        "witness": next(local.home.rglob("*.witness")),
        "cache": local.folder / "product.key.cache",
    }
    originals = {path: path.read_bytes() for path in paths.values()}
    data = originals[paths[target]]
    filled = [position for position, byte in enumerate(data) if byte]

    @seeded(100 if target == "ledger" else 25)
    @given(st.sampled_from(filled), st.integers(1, 255), st.integers(0, 9))
    def check(position, change, cut):
        for path, content in originals.items():
            path.write_bytes(content)
        rest = b"" if cut == 9 else data[position + 1 :]
        paths[target].write_bytes(data[:position] + bytes([data[position] ^ change]) + rest)
        with contextlib.suppress(*([] if target == "cache" else [StateError])):
            assert local.leaf() == 1

    check()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_that_went_through_a_windows_editor_still_opens(samples, tmp_path, encoding):
    path = tmp_path / "key"
    path.write_bytes(samples[0].read_text().replace("\n", "\r\n").encode(encoding))
    assert is_key_file(path)
    assert read_key(path) == read_key(samples[0])


def test_an_export_that_went_through_a_windows_editor_still_opens(samples, tmp_path):
    path = tmp_path / "export"
    path.write_bytes(codecs.BOM_UTF8 + samples[1].read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert read_export(path) == read_export(samples[1])
    assert ExportFile(path).read_marks() == []


def test_wrong_files_are_named_for_what_they_are(samples, tmp_path):
    newer = tmp_path / "newer"
    newer.write_text(json.dumps(rechecked({**json.loads(samples[0].read_text()), "version": 2})))
    (tmp_path / "empty").touch()
    cases = {newer: "newer sign-tool", samples[1]: "is an export", tmp_path: "cannot read"}
    cases |= {tmp_path / "empty": "not a hash-based", tmp_path / "absent": "cannot read"}
    for path, cause in cases.items():
        with pytest.raises(KeyFileError, match=cause):
            read_key(path)
    with pytest.raises(SignToolError, match="not a sign-tool export"):
        ExportFile(samples[0])


def test_an_encrypted_seed_is_needed_only_for_a_new_signature(local):
    local.create(passphrase=b"right", release=True)
    assert (read_public(local.key), is_release(local.key)) == (local.public, True)
    for passphrase in (None, lambda: b"wrong"):
        with local.open(passphrase=passphrase) as key, pytest.raises(KeyFileError):
            signing.sign(key, Message(b"image"), Tuning(), release=True)
    with local.open(passphrase=lambda: b"right") as key:
        assert signing.sign(key, Message(b"image"), Tuning(), release=True).leaf == 0
    assert local.sign(b"image").reused

    key = read_key(local.key)
    seed = key.unlock(b"right")[:16]
    everything = [p.read_bytes() for p in local.folder.parent.rglob("*") if p.is_file()]
    assert not any(seed in data or seed.hex().encode() in data for data in everything)
    local.key.write_text(json.dumps(rechecked({**json.loads(key.encode()), "release": False})))
    with pytest.raises(KeyFileError, match="edited"):
        read_key(local.key).unlock(b"right")


def test_a_plain_seed_stays_out_of_output_and_errors(local):
    key = read_key(local.create().key)
    seed = key.unlock(None)[:16]
    local.sign()
    shown = [repr(key), *(repr(local.run(name, "--json")) for name in ("status", "log", "audit"))]
    local.key.write_text(local.key.read_text().replace(seed.hex(), seed.hex() + '"'))
    shown.append(local.run("status").err)
    assert "damaged" in shown[-1]
    assert not any(seed.hex() in text or repr(seed)[2:-1] in text for text in shown)


ranges = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=4)


@seeded(200)
@given(ranges, ranges, st.integers(0, 45))
def test_leaves_behave_as_sets(one, other, count):
    def members(pairs):
        return {leaf for start, stop in pairs for leaf in range(start, stop)}

    a, b = Leaves.of(one), Leaves.of(other)
    assert members((a | b).ranges) == members(one) | members(other)
    assert members((a & b).ranges) == members(one) & members(other)
    assert members((a - b).ranges) == members(one) - members(other)
    assert members(a.lowest(count).ranges) == set(sorted(members(one))[:count])
    assert members(a.highest(count).ranges) == set(sorted(members(one), reverse=True)[:count])
    blocks = [start for start in range(0, 40, 4) if members([(start, start + 4)]) <= members(one)]
    assert a.highest_block(4) == Leaves.of((start, start + 4) for start in blocks[-1:])
    assert (a.count, Leaves.from_json(a.to_json())) == (len(members(one)), a)


@pytest.mark.parametrize(
    ("statement", "by_code"),
    [
        ("ALTER TABLE hbs_records DROP COLUMN seal", True),
        ("UPDATE hbs_records SET body = CAST(x'ff' AS TEXT)", False),
    ],
)
def test_sqlite_s_complaints_about_content_count_as_damage(local, statement, by_code):
    local.create().sql(statement)
    unknown = by_code and sys.version_info < (3, 11)  # which hides SQLite's codes
    with pytest.raises(StateError, match="cannot use" if unknown else "is damaged"):
        local.sign()


def test_a_busy_ledger_does_not_count_as_damaged(local, monkeypatch):
    monkeypatch.setattr(sqlite, "_LOCK_TIMEOUT_SECONDS", 0)
    with contextlib.closing(sqlite3.connect(local.create().ledger)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "cannot use" in local.run("recover", "--from-witness").err
    assert local.leaf() == 0
