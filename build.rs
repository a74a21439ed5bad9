//! Lists the fields of the C API's structs, names the shared library, and says whether this is a build for size.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    name_shared_library();
    println!("cargo::rustc-check-cfg=cfg(optimised_for_size)");
    if matches!(env::var("OPT_LEVEL").as_deref(), Ok("s" | "z")) {
        println!("cargo::rustc-cfg=optimised_for_size");
    }
    println!("cargo::rerun-if-changed=src/ffi");
    let rules = field_rules(Path::new("src/ffi"))?;
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("fields.rs"), format!("macro_rules! fields_of {{\n{rules}}}\n"))
}

/// A macro rule for each struct with a `struct_size` under `path`, which gives the bytes of its fields.
///
/// Rust cannot enumerate fields, and cbindgen would not see a struct that a macro declares. This relies on
/// rustfmt's layout; a struct that it misses fails to compile.
fn field_rules(path: &Path) -> io::Result<String> {
    if path.is_dir() {
        return fs::read_dir(path)?.map(|entry| field_rules(&entry?.path())).collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return Ok(String::new());
    }
    let rule = |declaration: &str| {
        let (name, rest) = declaration.split_once(" {")?;
        let body = rest.split_once("\n}")?.0;
        let fields = body.lines().filter_map(|line| Some(line.strip_prefix("    pub ")?.split_once(':')?.0));
        let bytes = |field| {
            format!(
                "$crate::ffi::sized::field_bytes(std::mem::offset_of!({name}, {field}), |it: &{name}| &it.{field}),"
            )
        };
        let list: String = fields.map(bytes).collect();
        body.contains("pub struct_size").then(|| format!("({name}) => {{ &[{list}] }};\n"))
    };
    Ok(fs::read_to_string(path)?.split("\npub struct ").skip(1).filter_map(rule).collect())
}

/// Gives the shared library the name under which CMake installs it.
///
/// A plain `cargo build` leaves it without one, so that programs linked in `target/` find `liblissom.so`.
fn name_shared_library() {
    println!("cargo::rerun-if-env-changed=LISSOM_VERSIONED_NAME");
    let target = |key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if env::var_os("LISSOM_VERSIONED_NAME").is_none() || target("FAMILY") != "unix" {
        return;
    }
    // The ABI only grows, so the 0 does not follow the version. cmake/Platform.cmake has the same names.
    let argument = match target("VENDOR").as_str() {
        "apple" => "-install_name,@rpath/liblissom.0.dylib",
        _ if target("OS") == "android" => "-soname,liblissom.so",
        _ => "-soname,liblissom.so.0",
    };
    println!("cargo::rustc-link-arg-cdylib=-Wl,{argument}");
}
