//! Gives the shared library the name under which CMake installs it.
//!
//! A plain `cargo build` leaves it without one, so that programs linked in `target/` find `liblissom.so`.

use std::env;

fn main() {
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
