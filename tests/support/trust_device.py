"""A device for the C of <hbs/trust.h>: the library, a NOR flash that can lose power, and slots."""

import ctypes
import random
import subprocess
from ctypes import POINTER, byref, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass

from hbs_sign.schemes.verifier import Result
from tools.rigs import boot, trust
from tools.rigs.library import LIBRARY, patched_copy

#: Neither SHAKE nor SLH-DSA is built in, so that a list can name a key that the device cannot use.
CONFIG = "".join(
    f"#define HBS_{scheme}_SUITES HBS_SHA2_N24\n" for scheme in ("LMS", "HSS", "XMSS", "XMSSMT")
)
SLOT_START = 0x100

READ = ctypes.CFUNCTYPE(c_int, c_void_p, c_size_t, c_void_p, c_size_t)
ERASE = ctypes.CFUNCTYPE(c_int, c_void_p, c_size_t, c_size_t)
BEGIN, END = ctypes.CFUNCTYPE(c_int, c_void_p), ctypes.CFUNCTYPE(None, c_void_p)


def structure(**fields):
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


Source = structure(read=READ, context=c_void_p, offset=c_size_t, size=c_size_t)
Seam = structure(
    read=READ, program=READ, erase=ERASE, begin=BEGIN, end=END, context=c_void_p, size=c_size_t
)
Location = structure(header=ctypes.c_char_p, device=c_uint32, offset=c_uint32)
Candidate = structure(
    location=Location,
    slot_kind=c_uint32,
    loader_result=c_uint32,
    loader_success=c_uint32,
    digest=ctypes.c_char_p,
    hashed_header=c_void_p,
    tlvs=Source,
)
DESCRIBE = ctypes.CFUNCTYPE(None, c_void_p, POINTER(Candidate))
Installed = structure(
    role=c_uint32, confirmed=c_uint32, image=Source, describe=DESCRIBE, context=c_void_p
)
Store = structure(
    flash=c_void_p, state=c_uint32, bank=c_size_t, untidy=c_uint32, record=c_uint32 * 552
)
List = ctypes.c_ubyte * trust.LONGEST_LIST
Trust = structure(store=Store, list_result=c_uint32, list=List, next=List)


class Builds:
    """The library as it is, and with a planted bug."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "hbs_user_config.h").write_text(CONFIG)
        self._compile(folder, *LIBRARY.glob("src/*.c"))
        self.genuine = self._link(folder, [])

    def _compile(self, folder, *sources):
        flags = ["-std=c99", "-O1", "-fPIC", "-Wall", "-Wextra", "-pedantic", "-DHBS_TRUST"]
        flags += ["-DHBS_USER_CONFIG", f"-I{self.folder}", f"-I{LIBRARY / 'include'}"]
        subprocess.run(["cc", *flags, "-c", *sources], cwd=folder, check=True)

    def _link(self, folder, changed):
        objects = {path.name: path for path in [*self.folder.glob("*.o"), *changed]}
        subprocess.run(["cc", "-shared", *objects.values(), "-o", folder / "hbs.so"], check=True)
        return ctypes.CDLL(str(folder / "hbs.so"))

    def with_bug(self, folder, patch):
        self._compile(folder, patched_copy(folder / "hbs", [patch]) / "src" / patch.file)
        return self._link(folder, folder.glob("*.o"))


class Flash:
    """Two banks. A step is one unit that is programmed, or one eighth of a bank that is erased.

    The power fails during step `cut`, which `tear` then leaves half done. `faults` lists every
    breach of the rules in <hbs/flash.h>, since an exception cannot pass through C.
    """

    def __init__(self, content, unit=8, cut=None, tear=None):
        self.bytes, self.unit, self.cut, self.tear = bytearray(content), unit, cut, tear
        self.bank_size = len(content) // 2
        self.steps, self.calls, self.faults = 0, [], []
        self.refusing = set()
        self._erased, self._open = set(), False
        callbacks = (self._read, self._program, self._erase, self._begin, self._end)
        kinds = (READ, READ, ERASE, BEGIN, END)
        wrapped = (kind(callback) for kind, callback in zip(kinds, callbacks, strict=True))
        self.seam = Seam(*wrapped, None, self.bank_size)

    @property
    def dead(self):
        return self.cut is not None and self.steps > self.cut

    def _require(self, holds, rule):
        if not holds and not self.dead:
            self.faults.append(rule)

    def _refuses(self, name):
        self.calls.append(name)
        return self.dead or (name, self.calls.count(name)) in self.refusing

    def _read(self, _context, offset, out, size):
        self._require(offset + size <= len(self.bytes), "a read lies within the partition")
        ctypes.memmove(out, bytes(self.bytes[offset : offset + size]).ljust(size), size)
        return -self.dead

    def _step(self, offset, new):
        if not self.dead:
            old = bytes(self.bytes[offset : offset + len(new)])
            torn = self.steps == self.cut
            self.bytes[offset : offset + len(new)] = self.tear(old, new) if torn else new
            self.steps += 1

    def _program(self, _context, offset, data, size):
        if self._refuses("program"):
            return -1
        self._require(self._open and offset % 32 == size % 32 == data % 4 == 0, "programming")
        for at in range(offset, offset + size, self.unit):
            self._require(at in self._erased, "a unit is erased first, and programmed once")
            self._erased.discard(at)
            self._step(at, ctypes.string_at(data + at - offset, self.unit))
        return -self.dead

    def _erase(self, _context, offset, size):
        if self._refuses("erase"):
            return -1
        self._require(self._open and offset in (0, size) and size == self.bank_size, "erasing")
        # A bank may be many sectors. From the top down, the record's start is the last to go.
        for at in reversed(range(offset, offset + size, size // 8)):
            self._step(at, b"\xff" * (size // 8))
        self._erased.update(range(offset, offset + size, self.unit))
        return -self.dead

    def _begin(self, _context):
        self._require(not self._open, "writing begins once")
        self._open, self._erased = not self._refuses("begin"), set()
        return 0 if self._open else -1

    def _end(self, _context):
        self.calls.append("end")
        self._require(self._open, "writing ends once")
        self._open = False

    def check(self):
        self._require(not self._open, "writing ends")
        assert not self.faults, self.faults[0]


def _some_bits(old, new):
    mask = random.Random(old + new).getrandbits(8 * len(old))
    mixed = int.from_bytes(old, "big") & mask | int.from_bytes(new, "big") & ~mask
    return mixed.to_bytes(len(old), "big")


#: What a power cut can leave of a step.
TEARS = {
    "nothing": lambda old, new: old,
    "all": lambda old, new: new,
    "some bits": _some_bits,
    "first bytes": lambda old, new: new[:4] + old[4:],
    # In an erase, this spares a record's seal and makes its sequence number the highest.
    "later bytes": lambda old, new: old[:68] + new[68:],
    "noise": lambda old, new: random.Random(old + new).randbytes(len(old)),
    "zeros": lambda old, new: bytes(len(old)),
}


@dataclass(eq=False)
class Slot:
    """An image in storage. `answer` may change the bytes of a read, or fail it with None."""

    image: bytes
    role: int = 1
    confirmed: bool = True
    loader_accepts: bool = True
    answer: object = None

    def __post_init__(self):
        self.bytes_read, self.described, self.strayed = 0, 0, False
        self._callback, self._digest = READ(self._read), trust.digest_of(self.image)

    def _read(self, _context, offset, out, size):
        start = offset - SLOT_START
        self.strayed |= not 0 <= start <= len(self.image) - size
        self.bytes_read += size
        data = self.image[start : start + size]
        if self.answer and (data := self.answer(start, data)) is None:
            return -1
        ctypes.memmove(out, data.ljust(size), size)
        return 0

    def source(self, start=0):
        return Source(self._callback, None, SLOT_START + start, len(self.image) - start)

    def candidate(self):
        location = Location(self.image, boot.DEVICE, boot.OFFSET)
        facts = (boot.Slot.PRIMARY, boot.SUCCESS if self.loader_accepts else 0, boot.SUCCESS)
        tlvs = self.source(trust.hashed_size(self.image))
        return Candidate(location, *facts, self._digest, None, tlvs)

    def installed(self):
        """The library hashes a bootloader itself, and the loader hashes an application."""

        def describe(_context, out):
            self.described += 1
            out[0] = self.candidate()

        callback = DESCRIBE() if self.role == trust.BOOTLOADER else DESCRIBE(describe)
        return Installed(self.role, trust.CONFIRMED * self.confirmed, self.source(), callback)


class Device:
    """One boot, from reset."""

    def __init__(self, library, flash):
        self.library, self.flash, self._trust = library, flash, Trust()
        self.permit = ctypes.create_string_buffer(len(boot.NO_PERMIT))
        self.opened = self._call("hbs_store_open", byref(flash.seam))

    def _call(self, name, *arguments, slots=()):
        result = getattr(self.library, name)(byref(self._trust), *arguments)
        self.flash.check()
        assert not any(slot.strayed for slot in slots)
        return Result(result & 0xFFFFFFFF)

    @property
    def serial(self):
        return self.library.hbs_store_serial(byref(self._trust)) & 0xFFFFFFFF

    @property
    def list_result(self):
        return Result(self._trust.list_result)

    def floor(self, index):
        self.library.hbs_store_floor.restype = c_uint64
        return self.library.hbs_store_floor(byref(self._trust), index)

    def raise_floor(self, index, value):
        return self._call("hbs_store_raise", index, c_uint64(value))

    def settle(self, *slots):
        installed = (Installed * len(slots))(*(slot.installed() for slot in slots))
        return self._call("hbs_trust_settle", installed, c_size_t(len(slots)), slots=slots)

    def check(self, slot):
        arguments = (slot.role, byref(slot.candidate()), self.permit)
        return self._call("hbs_trust_boot_check", *arguments, slots=[slot])

    def verify(self, slot):
        arguments = (slot.role, byref(slot.source()), ctypes.create_string_buffer(32))
        return self._call("hbs_trust_image_verify", *arguments, slots=[slot])

    def judge(self, image, role=1):
        """Both ways of checking an image, which must agree."""
        slot = Slot(image, role)
        whole, result = self.verify(slot), self.check(slot)
        assert whole == result or (whole == Result.ROLE and result != Result.OK)
        assert (int.from_bytes(self.permit[:4], "little") == Result.OK) == (result == Result.OK)
        return result


def factory(body, bank_size=4096):
    return trust.partition(trust.record(body), bank_size=bank_size)
