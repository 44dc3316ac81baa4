"""Boot time against signing time as a picture."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence

from ..errors import UsageError
from ..support.wording import option
from .candidates import Point

PICTURE_FORMATS = ("png", "svg", "pdf")
_UNITS = (("years", 365 * 86400), ("days", 86400), ("h", 3600), ("min", 60), ("s", 1))


def duration(seconds: float) -> str:
    """A time, to the two digits that an estimate deserves."""
    name, length = next((unit for unit in _UNITS if seconds >= unit[1]), ("ms", 0.001))
    value = seconds / length
    return f"{float(f'{value:.2g}'):,g} {name}"


def picture(curves: Mapping[str, Sequence[Point]], image_ms: float, title: str, form: str) -> bytes:
    """A curve for each key type, in one of PICTURE_FORMATS."""
    try:
        from matplotlib.figure import Figure
        from matplotlib.ticker import LogFormatter
    except ImportError:
        raise UsageError(f"{option('--plot')} needs matplotlib: pip install matplotlib") from None

    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        seconds = [point.sign_seconds for point in points]
        axes.plot(seconds, [image_ms + point.verify_ms for point in points], ".-", label=name)
    axes.set(xscale="log", yscale="log", title=title)
    axes.set(xlabel="Signing time on this machine (s)", ylabel="Modelled time at boot (ms)")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
    axes.grid(which="both", alpha=0.3)
    figure.legend(loc="outside right upper", fontsize="small")
    output = io.BytesIO()
    figure.savefig(output, format=form)
    return output.getvalue()
