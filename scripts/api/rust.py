"""Compares the public Rust API with abi/rust.txt, and records additions there."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from rust_facts import facts

ROOT = Path(__file__).resolve().parents[2]
BASELINE = ROOT / "abi/rust.txt"
RUSTDOC = Path(__file__).resolve().with_name("rustdoc-json")
TITLE = "# What Rust programs rely on. scripts/api/rust.py adds to it, and refuses to take anything away."


def current_facts() -> list[str]:
    output = Path(os.environ.get("CARGO_TARGET_DIR", "target")) / "doc/lissom.json"
    command = ["cargo", "rustdoc", "--locked", "--quiet", "--lib", "--all-features"]
    subprocess.run(command, cwd=ROOT, env={**os.environ, "RUSTDOC": str(RUSTDOC)}, check=True)
    return facts(json.loads((ROOT / output).read_bytes()))


def compare(baseline: Path, current: list[str], *, check: bool, break_api: bool = False) -> list[str]:
    """Returns the faults. Unless there are any, or it only checks, it rewrites the baseline."""
    recorded, lines = set(baseline.read_text("utf-8").splitlines()), [TITLE, *current]
    lost = [] if break_api else sorted(recorded - set(lines))
    faults = [f"The crate breaks its API. It no longer has: {fact}" for fact in lost]
    if check and set(lines) - recorded:
        faults.append("The Rust API has additions that are not recorded: run python3 scripts/api/rust.py")
    if not check and not faults:
        baseline.write_bytes("\n".join([*lines, ""]).encode())
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/api/rust.py", description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing, and fail on any difference")
    mode.add_argument("--break-api", action="store_true", help="drop from the baseline what the crate lacks")
    arguments = parser.parse_args()
    faults = compare(BASELINE, current_facts(), check=arguments.check, break_api=arguments.break_api)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
