//! Every struct of `include/lissom.h` is laid out by the C compiler as it is by Rust.
//!
//! The structs are read from the header. A generated C program prints their layouts as Rust assertions,
//! which rustc then checks against the library.

use std::path::{Path, PathBuf};
use std::process::Command;

const HEADER: &str = include_str!("../include/lissom.h");

struct Struct {
    name: String,
    fields: Vec<String>,
}

fn structs(header: &str) -> Vec<Struct> {
    let code = header.lines().map(|line| line.split("//").next().unwrap()).collect::<Vec<_>>().join("\n");
    let definitions = code.split("typedef struct ").skip(1).filter_map(|rest| {
        let (name, rest) = rest.split_once(' ')?;
        let (body, _) = rest.strip_prefix('{')?.split_once('}')?;
        Some(Struct {
            name: name.into(),
            fields: body.trim().split_terminator(';').map(field_name).collect(),
        })
    });
    definitions.collect()
}

fn field_name(declaration: &str) -> String {
    // The name ends where an array's length or a function pointer's bracket begins.
    let start = declaration.split(['[', ')']).next().unwrap();
    start.rsplit([' ', '*']).next().unwrap().into()
}

fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(text) } else { Err(text) }
}

fn rustc() -> Command {
    Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
}

fn scratch_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("layout").join(name);
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

/// A command that compiles the header and then `code`.
fn c_compiler(folder: &Path, header: &str, code: &str) -> Command {
    std::fs::write(folder.join("check.c"), format!("{header}\n{code}")).unwrap();
    let host = run(rustc().args(["--print", "host-tuple"])).unwrap();
    let mut build = cc::Build::new();
    build.host(host.trim()).target(host.trim()).opt_level(0).debug(false).cargo_metadata(false).std("c11");
    let mut command = build.get_compiler().to_command();
    command.current_dir(folder).args(["check.c", "-o", "check.exe"]);
    command
}

fn compare_with_rust(folder: &Path, header: &str) -> Result<String, String> {
    let mut code = String::from("#include <stdio.h>\nint main(void) {\n");
    // A mismatch is an error of array length, whose message gives both numbers.
    let mut expect = |rust: String, c: String| {
        code += &format!("printf(\"const _: [(); %zu] = [(); {rust}];\\n\", {c});\n");
    };
    for Struct { name, fields } in structs(header) {
        expect(format!("size_of::<{name}>()"), format!("sizeof({name})"));
        expect(format!("align_of::<{name}>()"), format!("_Alignof({name})"));
        for field in fields {
            expect(format!("offset_of!({name}, r#{field})"), format!("offsetof({name}, {field})"));
            expect(format!("size(|s: &{name}| &s.r#{field})"), format!("sizeof((({name} *)0)->{field})"));
        }
    }
    run(&mut c_compiler(folder, header, &(code + "}\n")))?;
    let assertions = run(&mut Command::new(folder.join("check.exe")))?;

    let prelude = "use {lissom::ffi::*, std::mem::offset_of};
        const fn size<S, F>(_: fn(&S) -> &F) -> usize { size_of::<F>() }";
    std::fs::write(folder.join("check.rs"), format!("{prelude}\n{assertions}")).unwrap();
    let dependencies = std::env::current_exe().unwrap().parent().unwrap().display().to_string();
    run(rustc()
        .args(["--edition=2024", "--crate-type=lib", "--emit=metadata"])
        .args([
            format!("--extern=lissom={dependencies}/liblissom.rlib"),
            format!("-Ldependency={dependencies}"),
        ])
        .arg(folder.join("check.rs"))
        .arg("--out-dir")
        .arg(folder))
}

/// A later field could move into padding at the end, where an older program's size already covers it.
fn forbid_tail_padding(folder: &Path, header: &str) -> Result<String, String> {
    let growable = structs(header).into_iter().filter(|definition| definition.fields[0] == "struct_size");
    let assertions = growable.map(|Struct { name, fields }| {
        let last = fields.last().unwrap();
        let end = format!("offsetof({name}, {last}) + sizeof((({name} *)0)->{last})");
        format!("_Static_assert({end} == sizeof({name}), \"{name} ends in padding\");\n")
    });
    let mut compiler = c_compiler(folder, header, &assertions.collect::<String>());
    run(compiler.arg("-c"))?;
    if cfg!(all(target_arch = "x86_64", target_os = "linux")) {
        // As on wasm32 and 32-bit Arm: pointers of four bytes, doubles aligned to eight.
        let narrow = run(compiler.args(["-m32", "-malign-double", "-ffreestanding"]));
        narrow.map_err(|errors| format!("with 32-bit pointers:\n{errors}"))?;
    }
    Ok(String::new())
}

#[test]
fn every_struct_of_the_header_is_found() {
    let closings = HEADER.lines().filter(|line| line.starts_with("} ls_"));
    let names: Vec<_> = closings.map(|line| line.trim_matches(['}', ' ', ';'])).collect();
    assert!(names.contains(&"ls_mat4"));
    assert_eq!(structs(HEADER).iter().map(|definition| &definition.name).collect::<Vec<_>>(), names);
}

#[test]
fn c_and_rust_agree_on_every_size_and_offset() {
    compare_with_rust(&scratch_folder("agree"), HEADER).unwrap_or_else(|errors| panic!("{errors}"));
}

#[test]
fn no_growable_struct_ends_in_padding() {
    forbid_tail_padding(&scratch_folder("padding"), HEADER).unwrap_or_else(|errors| panic!("{errors}"));
}

#[test]
fn swapped_fields_and_padding_are_caught() {
    let folder = scratch_folder("faults");
    let header = |definition| format!("#include <stddef.h>\ntypedef struct {definition};");
    let errors = compare_with_rust(&folder, &header("ls_vec3 { float x; float z; float y; } ls_vec3"));
    assert!(errors.unwrap_err().contains("offset_of!(ls_vec3, r#z)"));
    let errors = forbid_tail_padding(&folder, &header("ls_x { int struct_size; char last; } ls_x"));
    assert!(errors.unwrap_err().contains("ls_x ends in padding"));
}
