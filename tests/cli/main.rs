//! The `lissom` tool, run as a user runs it.

#![cfg(feature = "cli")]

use std::process::Command;

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

/// Runs the tool in the folder of the fixtures.
fn lissom(arguments: &str) -> Run {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    lissom_in(folder.as_ref(), &Vec::from_iter(arguments.split_whitespace()))
}

fn lissom_in(folder: &std::path::Path, arguments: &[&str]) -> Run {
    let output =
        Command::new(env!("CARGO_BIN_EXE_lissom")).current_dir(folder).args(arguments).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code().unwrap(), stdout, stderr }
}

#[track_caller]
fn assert_fails(arguments: &str, code: i32, cause: &str) {
    let run = lissom(arguments);
    assert_eq!((run.code, run.stdout.as_str()), (code, ""));
    assert!(run.stderr.contains(cause), "{}", run.stderr);
}

#[test]
fn bad_usage_exits_with_2() {
    assert_fails("", 2, "Usage");
    assert_fails("sample arm.usda", 2, "--time");
    assert_fails("sample arm.usda --time 0,nan", 2, "finite");
}

#[test]
fn bad_input_exits_with_1() {
    assert_fails("info gone.usda", 1, "gone.usda: file not found");
    assert_fails("info README.md", 1, "no known format");
}

#[cfg(not(feature = "usd"))]
#[test]
fn a_format_that_is_not_built_in_names_its_feature() {
    assert_fails("info arm.usda", 1, "`usd` feature");
}

#[cfg(feature = "usd")]
mod animator;
#[cfg(feature = "usd")]
mod bench;
#[cfg(feature = "usd")]
mod check;
#[cfg(feature = "cook")]
mod matching;
#[cfg(all(feature = "export", feature = "gltf", feature = "usd"))]
mod new;
#[cfg(feature = "usd")]
mod usd;
#[cfg(feature = "usd")]
mod vary;
