"""The script that signs a build's outputs, on a recipe such as the build writes."""

import json

import pytest

from tests.support.build_folder import WEST_FILES, python, succeed, tool


class Build:
    def __init__(self, folder, *keygen_options):
        self.folder = folder / "a build"
        self.folder.mkdir()
        self.key = self.folder / "my key"
        tool("keygen", "-t", "lms-sha256-h5-w4", "-k", self.key, *keygen_options)
        self.outputs = [self.folder / "signed.bin", self.folder / "confirmed.bin"]
        self.link(b"first")
        self.write_recipe(self.key)

    def link(self, program):
        (self.folder / "app.bin").write_bytes(bytes(0x200) + program)

    def write_recipe(self, key, *options):
        sign = ["COMMAND", "python", "<imgtool>", "sign", "-v", "1", "-H", "0x200", "-S", "0x4000"]
        words = [key, 4, *sign, *options, self.folder / "app.bin", self.outputs[0]]
        words += [*sign, "--confirm", *options, self.folder / "app.bin", self.outputs[1]]
        (self.folder / "recipe").write_text("\n".join(map(str, words)), encoding="utf-8")

    def run(self, step="sign"):
        return python(WEST_FILES / "build_step.py", step, self.folder / "recipe")

    def signed(self):
        return [path for path in self.outputs if path.exists()]

    def leaves_used(self):
        return json.loads(tool("status", "-k", self.key, "--json"))["used"]


def test_all_outputs_share_one_leaf(tmp_path):
    build = Build(tmp_path)
    assert succeed(build.run("list-deferred")) == ""
    assert build.run().returncode == 0
    for output in build.outputs:
        tool("verify", "-k", build.key, output)
    assert build.leaves_used() == 1


def test_a_failed_signing_fails_the_build_and_leaves_no_older_image(tmp_path):
    build = Build(tmp_path)
    build.run()
    build.link(bytes(0x4000))
    assert build.run().returncode != 0
    assert not build.signed()
    assert build.leaves_used() == 1


@pytest.mark.parametrize("kind", ["release", "public"])
def test_signing_that_is_left_to_a_person(plain, kind):
    key = plain.top / "release.key"
    tool("keygen", "-t", "lms-sha256-h5-w4", "-k", key, "--release")
    tool("keytable", "-k", key, "--out-dir", plain.build / "mcuboot/hbs")
    tool("getpub", "-k", key, "-e", "pem", "-o", plain.top / "public.pem")
    plain.write_recipe(key=key if kind == "release" else plain.top / "public.pem")

    assert "west hbs-sign" in succeed(plain.build_step())
    assert succeed(
        python(WEST_FILES / "build_step.py", "list-deferred", plain.file("hbs-sign.recipe"))
    )
    assert not plain.signed()

    succeed(plain.sign("--release", "-k", key))
    plain.build_step()
    assert len(plain.signed()) == 2

    plain.link(seed="changed")
    plain.build_step()
    assert not plain.signed()
    assert json.loads(tool("status", "-k", key, "--json"))["used"] == 1


def test_another_classical_key_at_the_same_path_signs_again(tmp_path):
    build, classical = Build(tmp_path), tmp_path / "classical.pem"
    build.write_recipe(build.key, "--key", classical)
    for _ in range(2):
        classical.unlink(missing_ok=True)
        tool("keygen", "-t", "ed25519", "-k", classical)
        assert build.run().returncode == 0
        tool("verify", "-k", classical, "-k", build.key, build.outputs[1])
    assert build.leaves_used() == 1
