//! Sorts cbindgen's declarations into sections, by the source file that each comes from.

use crate::sections::{HANDLES, SECTIONS};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Where a declaration sorts: its section, its prefix in that section, its file and its line.
type Position = (usize, usize, String, usize);

struct Declaration<'a> {
    /// With its comment.
    text: &'a str,
    name: &'a str,
    /// The names of the API that it mentions.
    uses: Vec<&'a str>,
    is_handle: bool,
}

impl<'a> Declaration<'a> {
    fn new(text: &'a str) -> Self {
        let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let uses = code.iter().flat_map(|line| api_names(line)).collect();
        let first = code[usize::from(code[0] == "LS_API")];
        let name = match first.split_once('(') {
            _ if first.starts_with("#define") => api_names(first).next(),
            Some((_, callback)) if first.starts_with("typedef") => api_names(callback).next(),
            Some((function, _)) => api_names(function).last(),
            None => api_names(first).last(),
        };
        let name = name.unwrap_or_else(|| panic!("cannot find the name that '{first}' declares"));
        Self { text, name, uses, is_handle: first == format!("typedef struct {name} {name};") }
    }
}

fn api_names(code: &str) -> impl Iterator<Item = &str> {
    let words = code.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("ls_") || word.starts_with("LS_"))
}

/// The section of a source file, and the index of its prefix there.
fn section_of(file: &str) -> (usize, usize) {
    let prefixes = SECTIONS.iter().enumerate().flat_map(|(section, (_, _, prefixes))| {
        prefixes.iter().enumerate().map(move |(index, prefix)| (prefix, (section, index)))
    });
    let longest =
        prefixes.filter(|(prefix, _)| file.starts_with(*prefix)).max_by_key(|(prefix, _)| prefix.len());
    longest.unwrap_or_else(|| panic!("src/ffi/{file} is in no section of tests/header/sections.rs")).1
}

/// Records the position of every public item under `folder`, whose path in `src/ffi` is `prefix`.
fn find_positions(folder: &Path, prefix: &str, positions: &mut BTreeMap<String, Position>) {
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let file = format!("{prefix}{}", entry.file_name().to_str().unwrap());
        if entry.path().is_dir() {
            find_positions(&entry.path(), &format!("{file}/"), positions);
        } else if file.ends_with(".rs") {
            for (line, code) in std::fs::read_to_string(entry.path()).unwrap().lines().enumerate() {
                let is_item = code.starts_with("pub ") && !code.starts_with("pub use ");
                if is_item && let Some(name) = api_names(code).next() {
                    let (section, index) = section_of(&file);
                    positions.insert(name.into(), (section, index, file.clone(), line));
                }
            }
        }
    }
}

/// Appends a declaration unless it is written already, after the types that C needs to see first.
fn write<'a>(
    item: &Declaration<'a>,
    all: &[Declaration<'a>],
    written: &mut BTreeSet<&'a str>,
    out: &mut String,
) {
    if written.insert(item.name) {
        for used in all.iter().filter(|other| item.uses.contains(&other.name)) {
            write(used, all, written, out);
        }
        *out += &format!("{}\n\n", item.text);
    }
}

/// Rearranges the header that cbindgen made from the Rust files in `sources`.
pub fn in_sections(flat: &str, sources: &Path) -> String {
    const OPEN: &str = "#ifdef __cplusplus\nextern \"C\" {\n#endif // __cplusplus\n\n";
    const CLOSE: &str = "#ifdef __cplusplus\n}";
    let (introduction, rest) = flat.split_once("// CONTENTS\n").expect("cbindgen.toml places the contents");
    let (preamble, rest) = rest.split_once("// SECTIONS\n").expect("cbindgen.toml places the sections");
    let (body, ending) = rest.split_at(rest.rfind(CLOSE).unwrap());

    // The first paragraph is cbindgen.toml's list of handles. Every other is one declaration.
    let body = body.replace(OPEN, "");
    let (handles, body) = body.split_once("\n\n").unwrap();
    let texts = handles.split_inclusive(";\n").chain(body.split("\n\n")).map(str::trim);
    let mut all: Vec<_> = texts.filter(|text| !text.is_empty()).map(Declaration::new).collect();

    let mut positions = BTreeMap::new();
    find_positions(sources, "", &mut positions);
    let handles = (SECTIONS.iter().position(|section| section.0 == HANDLES).unwrap(), 0, String::new(), 0);
    let position = |item: &Declaration| {
        // An `_init` function follows its struct.
        let of_struct = item.name.strip_suffix("_init").and_then(|name| positions.get(name));
        let found = if item.is_handle { Some(&handles) } else { of_struct.or(positions.get(item.name)) };
        found.unwrap_or_else(|| panic!("cannot find {} in src/ffi", item.name))
    };
    all.sort_by_key(position);

    let mut out = format!("{introduction}// Contents\n");
    for (index, (title, summary, _)) in SECTIONS.iter().enumerate() {
        out += &format!("// {:2}. {title:24} {summary}\n", index + 1);
    }
    out += &format!("{preamble}{OPEN}");
    let (rule, mut written) = (format!("// {}", "=".repeat(107)), BTreeSet::new());
    for (index, (title, summary, _)) in SECTIONS.iter().enumerate() {
        out += &format!("{rule}\n// {}. {title}\n// {summary}\n{rule}\n\n", index + 1);
        for item in all.iter().filter(|item| position(item).0 == index) {
            write(item, &all, &mut written, &mut out);
        }
    }
    out + ending
}
