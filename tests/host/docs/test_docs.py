"""The manual's commands run, its links lead somewhere, and its Kconfig reference is complete."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.firmware import cortex_m

ROOT = Path(__file__).resolve().parents[3]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "keys/README.md", *MANUAL]


def text(page):
    return page.read_text(encoding="utf-8")


def script(page):
    """The page's `sh` blocks. Commands that need west, a server or minutes are `console` blocks."""
    return "".join(re.findall(r"^```sh\n(.*?)^```$", text(page), re.MULTILINE | re.DOTALL))


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", text(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=name)
def test_commands_run(page, tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "zephyr.bin").write_bytes(cortex_m())
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "XDG_STATE_HOME": str(tmp_path / "state"),
    }
    result = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", script(page)],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_resolve(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken


def test_the_paths_that_pages_name_exist():
    folders = "app|boards|bootloader|scripts|sign-tool|tests|tools"
    prose = "".join(map(text, PAGES))
    paths = re.findall(rf"`(?:\w+ )?((?:{folders})/[\w./-]*)`", prose)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_pages_that_code_names_exist():
    sources = [ROOT / "Makefile"]
    for folder in ("bootloader", "demo", "scripts", "sign-tool", "tools"):
        files = (ROOT / folder).rglob("*")
        sources += [f for f in files if f.suffix in (".py", ".c", ".h", ".cmake", ".txt", ".mk")]
    paths = re.findall(r"\bdocs/[\w/-]+\.md", "".join(map(text, sources)))
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    readme = text(ROOT / "README.md")
    assert [name(page) for page in MANUAL if f"({name(page)})" not in readme] == []


@pytest.mark.parametrize(("folder", "prefix"), [("", "CONFIG_"), ("sysbuild", "SB_CONFIG_")])
def test_every_kconfig_symbol_with_a_prompt_is_documented(folder, prefix):
    kconfig = text(ROOT / "bootloader/mcuboot" / folder / "Kconfig")
    symbols = re.findall(r'^config (\w*HBS\w*)\n\t\w+ "', kconfig, re.MULTILINE)
    reference = text(ROOT / "docs/reference/kconfig.md")
    assert symbols
    assert [symbol for symbol in symbols if f"`{prefix}{symbol}`" not in reference] == []
