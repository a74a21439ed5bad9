"""The comparison with the baseline passes additions, and fails removals and changes."""

import unittest
from pathlib import Path

from parse import parse

import abi

HEADER = (Path(__file__).resolve().parents[2] / "include/lissom.h").read_text("utf-8")
BASELINE = abi.baseline(parse(HEADER))
COUNT = "LS_API uint32_t ls_rig_joint_count(const ls_rig *rig);"


class Baseline(unittest.TestCase):
    def broken_by(self, old: str, new: str) -> str:
        self.assertIn(old, HEADER)
        return "\n".join(abi.broken(BASELINE, parse(HEADER.replace(old, new))))

    def test_additions_pass(self) -> None:
        for old, new in [
            (COUNT, COUNT + "\nLS_API void ls_new(void);"),
            (COUNT, COUNT.replace("*rig", "*renamed")),
            ("} ls_pose_options;", "uint32_t later;\n} ls_pose_options;"),
            (COUNT, "LS_API uint32_t /* ; */ ls_rig_joint_count (\n  ls_rig const* rig\n) ;"),
            ("LS_OK = 0,", "LS_OK = 0,\nLS_ERROR_LATER = 9999,"),
            ("#define LS_VERSION_MINOR ", "#define LS_VERSION_MINOR 9"),
        ]:
            with self.subTest(new):
                self.assertEqual(self.broken_by(old, new), "")

    def test_removals_and_changes_fail(self) -> None:
        options = "typedef struct ls_pose_options {\n    uint32_t struct_size;"
        for old, new, named in [
            (COUNT, "", "ls_rig_joint_count"),
            (COUNT, f"#if 0\n{COUNT}\n#endif", "ls_rig_joint_count"),
            (COUNT, COUNT.replace("uint32_t", "uint64_t"), "ls_rig_joint_count"),
            (COUNT, COUNT.replace("*rig", "*rig, float more"), "ls_rig_joint_count"),
            (options, options + "\nuint32_t inserted;", "ls_pose_options 01"),
            ("} ls_vec3;", "float w;\n} ls_vec3;", "ls_vec3 03 is the end"),
            ("float m[16];", "float m[12];", "ls_mat4"),
            ("LS_PLAY_ONCE = 1,", "LS_PLAY_ONCE = 7,", "LS_PLAY_ONCE"),
            ("typedef uint32_t ls_bool;", "typedef uint8_t ls_bool;", "ls_bool"),
            ("(*ls_warning_callback)(void *user,", "(*ls_warning_callback)(", "ls_warning_callback"),
        ]:
            with self.subTest(new):
                self.assertIn(named, self.broken_by(old, new))

    def test_invalid_c_is_an_error(self) -> None:
        with self.assertRaisesRegex(ValueError, "unknown type name 'ls_rog'"):
            parse(HEADER.replace(COUNT, COUNT.replace("const ls_rig", "const ls_rog")))


if __name__ == "__main__":
    unittest.main()
