"""A revocation outlives a hostile application, and a power cut while the store is open."""

from harness import journal
from harness.attacks import ATTACKS
from harness.hostile import F429

CUTS = 12


def restore_factory_list(app, store, factory):
    for offset in range(store.offset, store.end, min(store.size // 2, 0x1000)):
        app.erase(offset)
    record = factory[store.offset :][: store.size].rstrip(b"\xff")
    for at in range(0, len(record), 8):
        if app.write(store.offset + at, factory[store.offset + at :][:8]) != 0:
            break


def start_in_place_of_the_application(unit, release):
    """As long as the application is there, the list that it carries would be stored again."""
    unit.write(unit.build.slot(0).offset, release.image())
    return unit.restart()


def test_flash_lock_keeps_a_key_revoked(unit, hostile, device, emulator, build, rotated, leaked):
    def protected():
        flash = emulator.read_flash()
        return flash[: build.slot(0).offset], flash[hostile.flash_size :]

    factory = unit.flash
    assert unit.update(rotated) == ("2.0.0", 2)
    before = protected()
    emulator.monitor("start")
    for name, attack in ATTACKS.items():
        if hostile.board in attack.boards:
            assert hostile.run(*attack.prepare(hostile)) != 0, name
            restore_factory_list(hostile, build.partition("trust"), factory)
            assert device.restart().version == "2.0.0", name
            assert protected() == before, name
            assert not emulator.halves_are_swapped(), name
    unit.flash = emulator.read_flash()
    assert unit.assert_refuses(leaked, "untrusted key") == 2
    assert start_in_place_of_the_application(unit, leaked) == (None, 2)


def test_flash_lock_is_all_that_keeps_a_key_revoked(
    unit, hostile, emulator, build, without_lock, rotated, leaked
):
    factory = unit.flash = without_lock(unit.flash[: hostile.flash_size])
    assert unit.update(rotated) == ("2.0.0", 2)
    emulator.monitor("start")
    restore_factory_list(hostile, build.partition("trust"), factory)
    unit.flash = emulator.read_flash()
    assert start_in_place_of_the_application(unit, leaked) == ("9.0.0", 1)


def test_flash_lock_is_mended_after_a_power_cut(unit, hostile, emulator, build, rotated, tmp_path):
    unit.offer(rotated)
    assert unit.restart() == ("2.0.0", 1)
    before, operations = unit.record_restart(tmp_path / "journal")
    in_settings = [each for each in operations if each.offset >= hostile.flash_size]
    # An erase and a write to open the store, and the same to lock it.
    assert len(in_settings) == (4 if hostile.board == F429 else 0)

    store = build.partition("trust")
    cuts = list(journal.interrupted(before, operations, CUTS))
    assert len(cuts) == CUTS
    for cut, flash in cuts:
        if cut.endswith(f"at {hostile.flash_size:#x}"):
            # The known limit of the STM32F429. At least it never starts an application unlocked.
            assert unit.restart(flash)[0] is None, cut
            continue
        assert unit.restart(flash) == ("2.0.0", 2), cut
        emulator.monitor("start")
        assert hostile.erase(store.offset) != 0, cut
        assert hostile.erase(store.end - 0x1000) != 0, cut
