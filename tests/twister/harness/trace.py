"""Watch which functions an emulated bootloader calls."""

import contextlib


@contextlib.contextmanager
def calls_of(probe, build, function, folder, register=0):
    """A list that afterwards holds the value of a register at each call."""
    address, file, values = build.bootloader_function(function), folder / function, []
    file.write_text("")
    value = f"str(self.GetRegister({register}).RawValue)"
    probe.halt()
    probe.monitor(
        f"cpu AddHook {address} \"f = open('{file}', 'a'); f.write({value} + ' '); f.close()\""
    )
    try:
        yield values
    finally:
        probe.halt()
        probe.monitor(f"cpu RemoveHooksAt {address}")
    values += map(int, file.read_text().split())
