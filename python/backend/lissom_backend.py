"""The build backend: maturin's, after writing the two files that it needs from us."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any, Callable

import maturin

ROOT = Path(__file__).resolve().parents[2]


def find_cargo() -> str:
    cargo = shutil.which(os.environ.get("CARGO", "cargo"))
    if not cargo:
        raise SystemExit("Building Lissom needs Rust, and cargo was not found: see https://rustup.rs")
    return cargo


def write_header(cargo: str) -> None:
    """Maturin gives cffi the header.h of cargo's target folder."""
    metadata = subprocess.check_output([cargo, "metadata", "--format-version=1", "--no-deps"], cwd=ROOT)
    target = Path(json.loads(metadata)["target_directory"])
    target.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(ROOT / "python/backend/cdef.h", target / "header.h")


def write_licences(cargo: str) -> None:
    features = ",".join(maturin.get_config()["features"])
    definitions = [
        f"-DCARGO={cargo}",
        f"-DSELECTION=--locked|--no-default-features|--features={features}",
        f"-DOUTPUT={ROOT / 'python/THIRD-PARTY-LICENSES.txt'}",
    ]
    subprocess.check_call(["cmake", *definitions, "-P", "cmake/Licences.cmake"], cwd=ROOT)


def prepared(hook: Callable[..., str]) -> Callable[..., str]:
    def run(*arguments: Any, **keywords: Any) -> str:
        cargo = find_cargo()
        write_header(cargo)
        write_licences(cargo)
        return hook(*arguments, **keywords)

    return run


build_wheel = prepared(maturin.build_wheel)
build_editable = prepared(maturin.build_editable)
build_sdist = prepared(maturin.build_sdist)
prepare_metadata_for_build_wheel = prepared(maturin.prepare_metadata_for_build_wheel)
prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel
