"""Writes the files that follow from include/lissom.h. It needs no build."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import cdef
import classes
import hints
import reference
from parse import parse, sections

import abi
import csharp

ROOT = Path(__file__).resolve().parents[2]
BASELINE = ROOT / "abi/baseline.txt"


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/api", description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    mode.add_argument("--break-abi", action="store_true", help="drop from the baseline what the header lacks")
    arguments = parser.parse_args()

    source = (ROOT / "include/lissom.h").read_text("utf-8")
    header = parse(source)
    broken = [] if arguments.break_abi else abi.broken(BASELINE.read_text("utf-8"), header)
    faults = [f"The header breaks the ABI. It no longer has: {fact}" for fact in broken]
    faults += hints.faults(header)
    files = {
        ROOT / "abi/exports.txt": abi.exports(header),
        ROOT / "abi/lissom.def": abi.module_definition(header),
        ROOT / "docs/reference.md": reference.page(sections(source)),
        ROOT / "include/lissom_classes.hpp": classes.source(header),
        ROOT / "python/backend/cdef.h": cdef.source(header),
    }
    files |= {ROOT / "csharp/Lissom/Generated" / name: text for name, text in csharp.files(header).items()}
    if not arguments.check and not broken:
        files[BASELINE] = abi.baseline(header)
    for path, text in files.items():
        if path.exists() and path.read_text("utf-8") == text:
            continue
        if arguments.check:
            faults.append(f"{path.relative_to(ROOT)} is out of date: run python3 scripts/api")
        else:
            path.write_bytes(text.encode())
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


sys.exit(main())
