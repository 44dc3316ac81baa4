"""Make a key of each type, sign with it, and write samples.c for the tests on the target."""

import hashlib
import random
import sys
from pathlib import Path

import hbs_sign
from hbs_sign.keys.keyfile import read_public
from hbs_sign.support.message import Message

COUNTER_SIZE = 8
MESSAGE = hashlib.sha256(b"an image").digest()
FIRMWARE = random.Random(0).randbytes(1000)


def c_array(data):
    return "(const uint8_t[]){" + ",".join(map(str, data)) + "}"


def sample(folder, key, index, tune):
    public, output = read_public(key), folder / "signature"
    hbs_sign.sign_file(key, folder / "message", output, tuning=hbs_sign.Tuning(tune))
    signature, counter = output.read_bytes(), None
    if tune:
        signature, counter = signature[:-COUNTER_SIZE], signature[-COUNTER_SIZE:]
    steps = public.steps(Message(MESSAGE), signature, counter) or 0
    fields = [f'"{public.type.name}"', f"&hbs_keys[{index}]", tune, steps]
    fields += [c_array(counter) if counter else "NULL", c_array(signature), len(signature)]
    return "{" + ", ".join(map(str, fields)) + "},"


def signed_image(folder, key):
    (folder / "firmware.bin").write_bytes(FIRMWARE)
    options = hbs_sign.ImageOptions(
        version="1.0.0", header_size=32, slot_size=0x20000, pad_header=True
    )
    output = folder / "image.bin"
    hbs_sign.sign_image(key, folder / "firmware.bin", output, options, tuning=hbs_sign.Tuning(8))
    return output.read_bytes()


def main(folder, tune, types):
    folder.mkdir(exist_ok=True)
    (folder / "message").write_bytes(MESSAGE)
    keys, samples = [folder / f"{name}.key" for name in types], []
    for index, key in enumerate(keys):
        if not key.exists():
            hbs_sign.generate_key(key, key.stem)
        tunings = sorted({0, tune}) if read_public(key).type.stateful else [0]
        samples += [sample(folder, key, index, bits) for bits in tunings]
    image = signed_image(folder, keys[0])
    lines = [
        '#include "samples.h"',
        f"const uint8_t *const message = {c_array(MESSAGE)};",
        "const struct sample samples[] = {",
        *samples,
        "};",
        f"const size_t sample_count = {len(samples)};",
        f"const uint8_t *const image = {c_array(image)};",
        f"const size_t image_size = {len(image)};",
    ]
    (folder / "samples.c").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
