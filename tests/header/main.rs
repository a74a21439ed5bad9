//! `include/lissom.h` is what cbindgen makes of `src/ffi`, arranged in sections.

mod arrange;
mod sections;

use std::path::Path;

#[test]
fn the_committed_header_has_not_drifted() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let mut flat = Vec::new();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/ffi/mod.rs"));
    builder.generate().unwrap().write(&mut flat);
    let generated = arrange::in_sections(&String::from_utf8(flat).unwrap(), &root.join("src/ffi"));
    let path = root.join("include/lissom.h");
    if std::env::var_os("LISSOM_UPDATE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).unwrap() == generated;
    assert!(is_current, "the header is out of date: run LISSOM_UPDATE_HEADER=1 cargo test --test header");
}
