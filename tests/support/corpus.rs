//! Finds the real rigs, which are not part of the repository.

use std::io::Write;
use std::path::{Path, PathBuf};

/// Where the corpus is expected.
pub fn folder() -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus");
    std::env::var_os("LISSOM_CORPUS").map_or_else(default, PathBuf::from)
}

/// The path of a corpus file or folder. Without the corpus it says that the test was skipped.
pub fn corpus(relative: &str) -> Option<PathBuf> {
    let root = folder();
    if !root.is_dir() {
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        // The harness hides what `eprintln!` writes in a test that passes.
        let _ = writeln!(std::io::stderr(), "skipped {test}: no corpus at {}", root.display());
        return None;
    }
    Some(root.join(relative))
}
