"""Follows docs/tutorial.md as a reader would, in an empty folder: tutorial.py SDK

A listing whose first line is a comment with a file name is saved under that name. The `sh` blocks run in
one shell. The lines of a `text` block must be printed, in order, by the commands above it.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/tutorial.md"
FENCE = re.compile(r"^```(\S*)\n(.*?)^```$", re.M | re.S)
FILE_NAME = re.compile(r"(?://|#) (\w+\.\w+)\n")
# Marks the end of each block's output.
SEPARATOR = "--- end of block ---"
PRELUDE = """set -euo pipefail
cc() { command "${C_COMPILER:-cc}" -std=c99 -Wall -Wextra -Werror "$@"; }
"""


def read_page() -> tuple[str, list[list[str]]]:
    """Returns the page as one script, and the lines that each `sh` block must print."""
    script = PRELUDE
    expected: list[list[str]] = []
    for language, code in FENCE.findall(PAGE.read_text("utf-8")):
        if language == "sh":
            # `set -e` ignores a failure on the left of `&&`, so the last status is tested too.
            script += f"{code}(($? == 0))\necho {shlex.quote(SEPARATOR)}\n"
            expected.append([])
        elif language == "text":
            expected[-1] += [line for line in code.splitlines() if line != "..."]
        elif name := FILE_NAME.match(code):
            script += f"printf %s {shlex.quote(code)} > {name[1]}\n"
        else:
            sys.exit(f"this listing has no file name:\n{code}")
    return script, expected


def link_sdk(sdk: Path, folder: Path) -> None:
    """Puts the SDK where the page expects it, with its libraries in lib/ on every system."""
    folder.mkdir()
    for part in ["bin", "include", "share"]:
        (folder / part).symlink_to(sdk / part)
    (folder / "lib").symlink_to(next(sdk.glob("lib*/**/pkgconfig")).parent)


def main() -> int:
    script, expected = read_page()
    with tempfile.TemporaryDirectory() as home:
        link_sdk(Path(sys.argv[1]).resolve(), Path(home, "lissom-sdk"))
        Path(home, "game").mkdir()
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=Path(home, "game"),
            env={**os.environ, "HOME": home},
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
    print(done.stdout)
    if done.returncode:
        print(f"a command failed with status {done.returncode}")
        return 1
    missing: list[str] = []
    for lines, output in zip(expected, done.stdout.split(SEPARATOR)):
        # Searching an iterator consumes it, so the lines must come in order.
        printed = iter(output.splitlines())
        missing += [line for line in lines if line not in printed]
    for line in missing:
        print(f"the page shows a line that was not printed: {line}")
    return 1 if missing or not expected else 0


sys.exit(main())
