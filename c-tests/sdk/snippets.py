"""Compiles every snippet of README.md and docs/: snippets.py SDK CARGO_OUTPUT_FOLDER [PAGE...]

docs/building.md says how a fragment gets its variables.
"""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SDK, CARGO_OUTPUT = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
LIBRARIES = next(SDK.glob("lib*/**/pkgconfig")).parent
HANDLES = sorted(
    set(re.findall(r"typedef struct ls_(\w+) ls_\1;", (ROOT / "include/lissom.h").read_text("utf-8")))
)
# Formats, output and grammar, which no compiler reads; and C#, which csharp/run.sh builds and runs.
NOT_CODE = {"", "text", "json", "toml", "usda", "ini", "csharp"}
FENCE = re.compile(r"^(?:<!-- given: ((?:(?!-->).)*?) -->\n+)?```(\S*)\n(.*?)^```$", re.M | re.S)
# What cannot stand inside a function: an include, or the definition of another function.
TOP_LEVEL = re.compile(
    r"^#include.*\n|"
    r"^(?!else\b|do\b)\w[\w:<>]*(?: [\w:<>]+)* [*&]*\w+\([^;{]*\) \{(?:.*\}\n|.*\n(?:.*\n)*?\}\n)",
    re.M,
)
EVERYDAY = """extern double seconds; extern float weight; extern uint32_t joint, hand;
extern size_t count, capacity, joint_count; extern ls_mat4 world, *palette;
"""
WARNINGS = "-Wall -Wextra -Werror -Wno-unused -Wno-unused-parameter -Wno-uninitialized".split()  # noqa: SIM905


@dataclass
class Snippet:
    page: Path
    line: int
    given: str
    code: str

    def place(self, offset: int = 0) -> str:
        return f'#line {self.line + self.code.count(chr(10), 0, offset)} "{self.page}"\n'


def run(*command: str | Path, stdin: str = "", cwd: Path = ROOT) -> str:
    """Returns the output of a failure, and nothing for a success."""
    done = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, encoding="utf-8")
    return f"{done.stdout}{done.stderr}exit status {done.returncode}" if done.returncode else ""


def check_c_family(compiler: list[str], prelude: str, snippets: list[Snippet], work: Path) -> Iterator[str]:
    """Programs are built and run. A page's fragments are compiled as one, each in the last one's scope."""
    compiler = [*compiler, *WARNINGS, f"-I{SDK / 'include'}", f"-I{ROOT / 'examples'}", "-"]
    outer, inner, depth = prelude + EVERYDAY, "", 0
    for snippet in snippets:
        if "int main(" in snippet.code:
            source = snippet.place() + snippet.code
            if '#include "' in source:
                yield run(*compiler, "-fsyntax-only", stdin=source)
            else:
                link = [
                    f"-L{LIBRARIES}",
                    f"-Wl,-rpath,{LIBRARIES}",
                    "-llissom",
                    "-lm",
                    "-o",
                    str(work / "main"),
                ]
                yield run(*compiler, *link, stdin=source) or run(work / "main")
            continue
        definitions = "".join(snippet.place(m.start()) + m[0] for m in TOP_LEVEL.finditer(snippet.code))
        statements = TOP_LEVEL.sub(lambda match: "\n" * match[0].count("\n"), snippet.code)
        outer += f"{snippet.given}\n{definitions}" if definitions else ""
        inner += f"{{ {'' if definitions else snippet.given} {{\n{snippet.place()}{statements}"
        depth += 2
    if depth:
        yield run(
            *compiler, "-fsyntax-only", stdin=f"{outer}int page(void) {{{inner}{'}' * depth} return 0; }}\n"
        )


def check_c(snippets: list[Snippet], work: Path) -> Iterator[str]:
    prelude = "".join(f"#include <{name}.h>\n" for name in ["lissom", "math", "stdio", "stdlib", "string"])
    prelude += "".join(f"extern ls_{handle} *{handle};\n" for handle in HANDLES)
    return check_c_family([os.environ.get("C_COMPILER", "cc"), "-xc", "-std=c99"], prelude, snippets, work)


def check_cpp(snippets: list[Snippet], work: Path) -> Iterator[str]:
    prelude = "".join(f"#include <{name}>\n" for name in ["lissom.hpp", "string", "vector"])
    prelude += "".join(f"extern lissom::{handle.title().replace('_', '')} {handle};\n" for handle in HANDLES)
    return check_c_family(
        [os.environ.get("CXX_COMPILER", "c++"), "-xc++", "-std=c++17"], prelude, snippets, work
    )


def check_rust(snippets: list[Snippet], work: Path) -> Iterator[str]:
    """`given` lists a function's parameters."""
    for snippet in snippets:
        source = "use {lissom::*, lissom::glam::*, std::sync::Arc};"
        source += f"fn page({snippet.given}) -> std::result::Result<(), Box<dyn std::error::Error>> {{"
        source += "\n" * (snippet.line - 1) + snippet.code + "Ok(()) }"
        library = [f"--extern=lissom={CARGO_OUTPUT}/liblissom.rlib", f"-Ldependency={CARGO_OUTPUT}/deps"]
        flags = ["--edition=2024", "--crate-type=lib", "--emit=metadata", "-Awarnings", f"--out-dir={work}"]
        yield run("rustc", *flags, *library, "-", stdin=source)


def check_cmake(snippets: list[Snippet], work: Path) -> Iterator[str]:
    """Each is configured in a project that has the target `game`, with Lissom's source in lissom/."""
    (work / "lissom").symlink_to(ROOT)
    (work / "game.c").write_text("int main(void) { return 0; }\n")
    for snippet in snippets:
        start = "cmake_minimum_required(VERSION 3.21)\nproject(game C)\nadd_executable(game game.c)\n"
        (work / "CMakeLists.txt").write_text(f"{start}{snippet.given}\n{snippet.code}")
        places = [f"-DCMAKE_PREFIX_PATH={SDK}", f"-DFETCHCONTENT_SOURCE_DIR_LISSOM={ROOT}"]
        yield run(os.environ.get("CMAKE", "cmake"), "-S", work, "-B", work / "build", *places)


def check_sh(snippets: list[Snippet], work: Path) -> Iterator[str]:
    """The syntax must hold, and the tool must know each command and flag."""
    for snippet in snippets:
        yield run("bash", "-n", stdin=snippet.code)
        for line in re.findall(r"^lissom \w.*", snippet.code.replace("\\\n", " "), re.M):
            _, command, *words = shlex.split(line, comments=True)
            usage = subprocess.run(
                [SDK / "bin/lissom", command, "--help"], capture_output=True, encoding="utf-8"
            )
            known = re.findall(r"--?[\w-]+", usage.stdout)
            flags = [word.split("=")[0] for word in words if re.match("--?[a-z]", word)]
            if usage.returncode or not set(flags) <= set(known):
                yield f"the tool does not take: {line}"


def check_python(snippets: list[Snippet], work: Path) -> Iterator[str]:
    for snippet in snippets:
        yield run(sys.executable, "-c", "import ast, sys; ast.parse(sys.stdin.read())", stdin=snippet.code)


CHECKS = {
    "c": check_c,
    "cpp": check_cpp,
    "rust": check_rust,
    "cmake": check_cmake,
    "sh": check_sh,
    "python": check_python,
}


def anchors(page: Path) -> set[str]:
    """The fragments that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_links(page: Path, text: str) -> Iterator[str]:
    for path, fragment in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", FENCE.sub("", text)):
        target = page.parent / path if path else page
        if not target.exists():
            yield f"{page}: the link to {path} is broken"
        elif fragment and target.suffix == ".md" and fragment not in anchors(target):
            yield f"{page}: {target.name} has no heading for #{fragment}"


def main() -> int:
    # The reference holds the header's own declarations.
    pages = [
        ROOT / "README.md",
        *sorted(page for page in ROOT.glob("docs/**/*.md") if page.name != "reference.md"),
    ]
    count = 0
    faults: list[str] = []
    for page in [Path(name) for name in sys.argv[3:]] or pages:
        text = page.read_text("utf-8")
        faults += check_links(page, text)
        # tutorial.py runs that page's code, which needs the files that its earlier steps make.
        if page.name == "tutorial.md":
            continue
        by_language: dict[str, list[Snippet]] = {}
        for match in FENCE.finditer(text):
            snippet = Snippet(page, text.count("\n", 0, match.start(3)) + 1, match[1] or "", match[3])
            by_language.setdefault(match[2], []).append(snippet)
        if re.search(r"^ +```\w", text, re.M):
            faults.append(f"{page}: an indented snippet cannot be checked")
        for language in by_language.keys() - NOT_CODE:
            with tempfile.TemporaryDirectory() as work:
                check = CHECKS.get(language)
                found = (
                    check(by_language[language], Path(work)) if check else iter(["there is no check for it"])
                )
                faults += [f"{page}, {language}:\n{fault}" for fault in found if fault]
            count += len(by_language[language])
    print(*faults, f"{count} snippets, {len(faults)} faults", sep="\n\n")
    return 1 if faults or not count else 0


sys.exit(main())
