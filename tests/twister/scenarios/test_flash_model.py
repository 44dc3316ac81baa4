"""The emulated flash controllers enforce the rules that the other scenarios rely on."""

import pytest
from harness import stores

ADDRESS = 0x40000
ERASED = b"\xff" * 8
RAM = 0x20000000


class Controller:
    """Drives a flash controller from code that the CPU runs, each time from reset."""

    def __init__(self, probe, folder):
        self.probe = probe
        self.file = folder / "code.bin"
        probe.program({}, erase_all=True)

    def run(self, accesses, code_at=RAM, masked=True):
        """Returns the status register."""
        code = stores.assemble(accesses, masked=masked)
        in_flash = {} if code_at == RAM else {code_at: code}
        self.probe.program({0: stores.vector_table(code_at), **in_flash})
        self.probe.monitor("machine Reset")
        if code_at == RAM:
            self.file.write_bytes(code)
            self.probe.monitor(f'sysbus LoadBinary "{self.file}" {RAM:#x}')
        self.probe.monitor('emulation RunFor "0.005"')
        return int(self.probe.monitor(self.read_status), 16)

    def read(self, address):
        """What the CPU would read."""
        value = int(self.probe.monitor(f"sysbus ReadQuadWord {address:#x}"), 16)
        return value.to_bytes(8, "little")


class Ftfe(Controller):
    FSTAT, FCCOB = 0x40020000, 0x40020004
    CCIF, RDCOLERR, ACCERR = 0x80, 0x40, 0x20
    READ_ONES, PROGRAM, ERASE = 0x01, 0x07, 0x09
    SECOND_BLOCK = 0x80000
    sector_size = 0x1000
    read_status = f"sysbus ReadByte {FSTAT:#x}"

    def command(self, code, address, word=0):
        words = (code << 24 | address, word, word)
        arguments = [(self.FCCOB + 4 * index, value, 4) for index, value in enumerate(words)]
        return [*arguments, (self.FSTAT, self.CCIF, 1)]

    def program(self, address, word):
        self.run(self.command(self.PROGRAM, address, word))

    def erase(self, address):
        self.run(self.command(self.ERASE, address))


class Stm32(Controller):
    FLASH, KEYR, SR, CR = 0x08000000, 0x40023C04, 0x40023C0C, 0x40023C10
    EOP, OPERR, WRPERR, PGAERR, PGPERR, PGSERR = 0x01, 0x02, 0x10, 0x20, 0x40, 0x80
    PG, SER, STRT, EOPIE, ERRIE, LOCK = 1, 2, 1 << 16, 1 << 24, 1 << 25, 1 << 31
    X8, X16, X32 = 0x000, 0x100, 0x200
    UNLOCK = ((KEYR, 0x45670123, 4), (KEYR, 0xCDEF89AB, 4))
    sector_size = 0x20000
    read_status = f"sysbus ReadDoubleWord {SR:#x}"

    def command(self, control, *data):
        in_flash = [(self.FLASH + offset, value, width) for offset, value, width in data]
        return [*self.UNLOCK, (self.CR, control, 4), *in_flash, (self.CR, self.LOCK, 4)]

    def erasing(self, sector):
        return self.STRT | sector << 3 | self.SER

    def program(self, address, word):
        self.run(self.command(self.PG | self.X32, (address, word, 4), (address + 4, word, 4)))

    def erase(self, address):
        self.run(self.command(self.erasing(4 + address // self.sector_size)))


@pytest.fixture
def controller(emulator, build, tmp_path):
    return (Ftfe if build.has("SOC_MK64F12") else Stm32)(emulator, tmp_path)


@pytest.fixture
def ftfe(controller):
    if not isinstance(controller, Ftfe):
        pytest.skip("a rule of the K64F")
    return controller


@pytest.fixture
def stm32(controller):
    if not isinstance(controller, Stm32):
        pytest.skip("a rule of the STM32F4")
    return controller


def test_programming_only_clears_bits(controller, emulator):
    assert controller.read(ADDRESS) == ERASED
    controller.program(ADDRESS, 0x0F0F0F0F)
    assert emulator.take_violations() == 0
    controller.program(ADDRESS, 0x33333333)
    assert controller.read(ADDRESS) == emulator.read_flash()[ADDRESS:][:8] == b"\x03" * 8
    assert emulator.take_violations() > 0


def test_erase_clears_exactly_one_sector(controller):
    end = ADDRESS + controller.sector_size
    places = [ADDRESS - 8, ADDRESS, end - 8, end]
    for address in places:
        controller.program(address, 0)
    controller.erase(ADDRESS + 16)
    assert list(map(controller.read, places)) == [bytes(8), ERASED, ERASED, bytes(8)]


def test_k64_refuses_a_misaligned_phrase(ftfe, emulator):
    assert ftfe.run(ftfe.command(Ftfe.PROGRAM, ADDRESS + 4)) == Ftfe.CCIF | Ftfe.ACCERR
    assert ftfe.read(ADDRESS) == ERASED
    assert emulator.take_violations() == 1


@pytest.mark.parametrize("command", [Ftfe.READ_ONES, Ftfe.PROGRAM, Ftfe.ERASE])
def test_k64_command_collides_with_code_in_its_block(ftfe, emulator, command):
    first, second, one_unit = 0x1000, Ftfe.SECOND_BLOCK, 1 << 16
    for code_at, target, collides in [
        (first, Ftfe.SECOND_BLOCK - ftfe.sector_size, True),
        (first, Ftfe.SECOND_BLOCK, False),
        (second, Ftfe.SECOND_BLOCK + ADDRESS, True),
        (second, ADDRESS, False),
        (RAM, ADDRESS + ftfe.sector_size, False),
    ]:
        status = ftfe.run(ftfe.command(command, target, one_unit), code_at)
        assert status == Ftfe.CCIF | Ftfe.RDCOLERR * collides, (code_at, target)
        assert emulator.take_violations() == collides


def test_k64_command_collides_with_a_live_vector_table(ftfe, emulator):
    enable_an_interrupt = (0xE000E100, 1, 4)
    for target, masked, collides in [
        (ADDRESS, False, True),
        (ADDRESS, True, False),
        (Ftfe.SECOND_BLOCK, False, False),
    ]:
        status = ftfe.run([enable_an_interrupt, *ftfe.command(Ftfe.ERASE, target)], masked=masked)
        assert status == Ftfe.CCIF | Ftfe.RDCOLERR * collides, (target, masked)
        assert emulator.take_violations() == collides


def test_k64_collision_flag_stays_until_it_is_cleared(ftfe, emulator):
    commands = ftfe.command(Ftfe.ERASE, ADDRESS) + ftfe.command(Ftfe.ERASE, Ftfe.SECOND_BLOCK)
    assert ftfe.run(commands, code_at=0x1000) == Ftfe.CCIF | Ftfe.RDCOLERR
    assert ftfe.run([*commands, (Ftfe.FSTAT, Ftfe.RDCOLERR, 1)], code_at=0x1000) == Ftfe.CCIF
    assert emulator.take_violations() == 2


def test_stm32_store_must_have_the_program_size(stm32, emulator):
    address = ADDRESS
    for size, right_width in [(Stm32.X8, 1), (Stm32.X16, 2), (Stm32.X32, 4)]:
        for width in (1, 2, 4):
            address += 8
            wrong = width != right_width
            status = stm32.run(stm32.command(Stm32.PG | size, (address, 0, width)))
            assert status == Stm32.PGPERR * wrong, (size, width)
            assert stm32.read(address) == (ERASED if wrong else bytes(width) + ERASED[width:])
            assert emulator.take_violations() == wrong


@pytest.mark.parametrize(
    ("control", "offset", "status"),
    [
        (Stm32.X32, 0, Stm32.PGSERR),
        (Stm32.X32 | Stm32.ERRIE, 0, Stm32.PGSERR | Stm32.OPERR),
        (Stm32.X32 | Stm32.PG, 14, Stm32.PGAERR),
    ],
    ids=["without_pg", "with_errie", "across_rows"],
)
def test_stm32_refuses_a_store(stm32, emulator, control, offset, status):
    accesses = stm32.command(control, (ADDRESS + offset, 0, 4))
    assert stm32.run(accesses) == status
    assert stm32.run([*accesses, (Stm32.SR, status, 4)]) == 0
    assert stm32.read(ADDRESS + offset) == ERASED
    assert emulator.take_violations() == 2


def test_stm32_stays_locked_after_a_wrong_key(stm32, emulator):
    accesses = stm32.command(Stm32.PG | Stm32.X32, (ADDRESS, 0, 4))
    assert stm32.run([(Stm32.KEYR, 0, 4), *accesses]) == Stm32.PGSERR
    assert stm32.read(ADDRESS) == ERASED
    assert emulator.take_violations() > 0


def test_stm32_refuses_to_erase_a_sector_that_it_lacks(stm32, emulator):
    assert stm32.run(stm32.command(stm32.erasing(12))) == Stm32.WRPERR
    assert emulator.take_violations() == 1


def test_stm32_reports_the_end_of_an_operation_only_if_asked(stm32):
    for control, data in [(stm32.erasing(6), []), (Stm32.PG | Stm32.X32, [(ADDRESS, 0, 4)])]:
        assert stm32.run(stm32.command(control, *data)) == 0
        assert stm32.run(stm32.command(control | Stm32.EOPIE, *data)) == Stm32.EOP


def test_stm32_checks_the_stores_of_mcuboot(stm32, emulator, device, old, new):
    """The control: MCUboot passes the checks of size and alignment, and does not escape them."""
    emulator.monitor("flashController WatchedStores 0")
    assert device.boot(old, new).version == "2.0.0"
    largest_write = 1024
    assert int(emulator.monitor("flashController WatchedStores"), 16) > len(new) // largest_write
