"""A hash engine behind the PSA or Zephyr's crypto API."""

from harness import damage
from harness.trace import calls_of


def test_the_engine_hashes_the_image_and_the_chains(device, emulator, build, old, tmp_path):
    entry = "psa_hash_compute" if build.has("HBS_ENGINE_PSA") else "mtls_sha256_compute"
    with (
        calls_of(emulator, build, entry, tmp_path) as library,
        calls_of(emulator, build, "hbs_engine_hash", tmp_path, register=2) as sizes,
    ):
        boot = device.boot(old)
    assert boot.version == "1.0.0" and "The hash engine failed" not in boot.console
    assert len(damage.split(old)[0]) in sizes
    assert sizes.count(55) > 100 and len(library) == len(sizes)
