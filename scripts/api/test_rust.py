"""Edits a small crate, and checks which edits the Rust API baseline accepts."""

from __future__ import annotations

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from rust import RUSTDOC, compare
from rust_facts import facts

SOURCE = """
mod private {
    #[derive(Clone)]
    pub struct Rig { joints: Vec<u32> }
    impl Rig {
        pub fn count(&self, first: usize) -> usize { self.joints.len() - first }
        pub fn copy(&self) -> Option<crate::private::Rig> { None }
    }
}
pub use private::Rig;
pub struct Key { pub time: f64 }
#[non_exhaustive]
pub struct Options { pub rate: f64 }
pub enum Axis { Y, Z }
pub trait Reader { fn read(&self); }
"""


def facts_of(source: str, folder: Path) -> list[str]:
    command = [str(RUSTDOC), "--edition=2024", "--crate-name=sample", f"--out-dir={folder}", "-"]
    subprocess.run(command, input=source.encode(), check=True)
    return facts(json.loads((folder / "sample.json").read_bytes()))


class Baseline(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.baseline = Path(folder.name) / "baseline.txt"
        self.baseline.touch()
        compare(self.baseline, facts_of(SOURCE, self.baseline.parent), check=False)

    def faults(self, old: str, new: str, *, check: bool) -> str:
        self.assertIn(old, SOURCE)
        edited = facts_of(SOURCE.replace(old, new), self.baseline.parent)
        return "\n".join(compare(self.baseline, edited, check=check))

    def test_a_break_fails_and_cannot_be_recorded(self) -> None:
        recorded = self.baseline.read_bytes()
        for old, new, lost in [
            ("pub fn copy", "fn copy", "sample::Rig::copy fn"),
            ("pub use private::Rig;", "", "sample::Rig struct"),
            ("first: usize", "first: u32", "sample::Rig::count fn(&Self, usize) -> usize"),
            ("#[derive(Clone)]", "", "Clone for Rig"),
            ("Vec<u32>", "std::rc::Rc<[u32]>", "Send for Rig"),
            ("pub time: f64", "pub time: f32", "sample::Key::time field f64"),
            ("pub time: f64", "pub time: f64, pub value: f32", "sample::Key is exhaustive"),
            ("Y, Z", "X, Y, Z", "sample::Axis is exhaustive"),
            ("fn read(&self);", "fn read(&self); fn seek(&self);", "sample::Reader requires only (read)"),
        ]:
            with self.subTest(lost):
                self.assertIn(lost, self.faults(old, new, check=False))
                self.assertEqual(self.baseline.read_bytes(), recorded)

    def test_private_changes_make_no_difference(self) -> None:
        for old, new in [("private", "moved"), ("first", "start"), ("Vec<u32>", "Box<[u16]>")]:
            self.assertEqual(self.faults(old, new, check=True), "")

    def test_an_addition_fails_until_it_is_recorded(self) -> None:
        edit = ("pub rate: f64", "pub rate: f64, pub loops: bool")
        self.assertIn("not recorded", self.faults(*edit, check=True))
        self.assertEqual(self.faults(*edit, check=False), "")
        self.assertEqual(self.faults(*edit, check=True), "")


if __name__ == "__main__":
    unittest.main()
