"""Tests the manual.

manual.py links      Every relative link and anchor in the Markdown pages must resolve.
manual.py examples   The README's shell and Python examples must run. Those in Rust are doctests of the facade.

The examples use what tests/run has built before them: the program, the C libraries and the Python package.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).resolve().parent.parent

# tests/installations tries the ways of installing, and the tests cannot run themselves.
NOT_RUN = re.compile(
    r"^(git clone|cargo (add|install)|pip install|crates/capi/install|tests/|\.ci/).*", re.MULTILINE
)
# What stands for the reader's own program.
SCRIPT = "import numpy\nassert numpy.linalg.solve([[2, 1], [4, 4]], [4, 12]).tolist() == [1, 2]\n"


@cache
def parse(page: Path) -> list[Token]:
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    found: set[str] = set()
    for opening, heading in zip(parse(page), parse(page)[1:], strict=False):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children or () if part.type != "html_inline")
            name = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            choices = [name, *(f"{name}-{count + 1}" for count in range(len(found)))]
            found.add(next(choice for choice in choices if choice not in found))
    return found


def dead_links() -> Iterator[str]:
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]):
        parts = (part for token in parse(page) for part in token.children or ())
        for link in (
            str(value) for part in parts for key, value in part.attrs.items() if key in ("href", "src")
        ):
            url = urlsplit(link)
            if url.scheme or url.netloc:
                continue
            target = page.parent / unquote(url.path) if url.path else page
            if not target.exists():
                yield f"{page.relative_to(ROOT)}: {link}: there is no such file"
            elif url.fragment and target.suffix == ".md" and unquote(url.fragment) not in anchors(target):
                yield f"{page.relative_to(ROOT)}: {link}: there is no such heading"


def failed_examples() -> Iterator[str]:
    programs = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"
    path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])
    blocks = [token for token in parse(ROOT / "README.md") if token.info in ("sh", "python")]
    if not blocks:
        yield "README.md has no examples marked sh or python"
    with tempfile.TemporaryDirectory() as home:
        Path(home, "examples").symlink_to(ROOT / "examples")
        Path(home, ".local").symlink_to(ROOT / "target/c")
        Path(home, "script.py").write_text(SCRIPT)
        for block in blocks:
            script = NOT_RUN.sub("", block.content).replace("cargo run --release --", "tephrite")
            command = (
                ["bash", "-euo", "pipefail", "-c", script]
                if block.info == "sh"
                else [sys.executable, "-c", block.content]
            )
            environment = os.environ | {"HOME": home, "PATH": path}
            run = subprocess.run(
                command, cwd=home, env=environment, capture_output=True, text=True, check=False
            )
            # The loader only warns of a library that is missing.
            if run.returncode or "cannot be preloaded" in run.stderr:
                yield f"README.md: this example fails:\n{block.content}{run.stderr}"


if __name__ == "__main__":
    checks = {"links": dead_links, "examples": failed_examples}
    if len(sys.argv) != 2 or sys.argv[1] not in checks:
        sys.exit(__doc__)
    sys.exit("\n".join(checks[sys.argv[1]]()) or None)
