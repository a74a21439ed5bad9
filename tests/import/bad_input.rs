//! A file that cannot be loaded gives an error that names the cause, and nothing worse.

use crate::scene::*;
use lissom::{Error, Rig};

#[test]
fn each_fault_is_named_with_its_file() {
    for (bytes, cause) in [
        ("", "it is empty"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        ("hello", "no known format"),
        ("glTF\x02\0\0\0", "GLB"),
        (&ARM_FBX[..2852], "FBX file that is damaged or cut short"),
        ("PK\x03\x04", "the package is damaged"),
        ("PXR-USDC\0\x63\0", "version 0.99.0"),
        (&layer("", r#"def Mesh "Box" {}"#), "meshes but no Skeleton"),
        (&layer("", r#"def SkelAnimation "Walk" {}"#), "only animation"),
        (&layer("", r#"def "A" (references = @gone.usda@) {}"#), "'gone.usda' was left out"),
        (&ARM[..ARM.len() - 3], "line 10: this '{' is never closed"),
        (&arm_with("</Arm/Raise>", "</Arm/Raise"), "line 18: this path"),
        (&arm_with("</Arm/Raise>", "</Arm/Raise}>"), "line 18: this path"),
        (&arm_with("\"Skin\"", "\"Skin}\""), "not a valid prim name"),
        (&arm_with(BINDING, "uint[] a = [\n1]\nfloat b = .5\nfloat xformOp:rotateX = oops"), "line 21"),
        (
            &arm_with("scales = [(1, 1, 1)]", "scales = edit [append (1, 1, 1)]"),
            "Raise.scales' has an array edit",
        ),
        (&arm_with("timeCodesPerSecond = 10", "timeCodesPerSecond = 0"), "timeCodesPerSecond is 0"),
    ] {
        let error = load(bytes).unwrap_err();
        assert_says(&error, "main.usda: ");
        assert_says(&error, cause);
    }
}

#[test]
fn a_missing_file_and_a_folder_are_told_apart() {
    let fault = |path: &str| Rig::load(path, &Default::default(), &mut drop).unwrap_err();
    assert_eq!(*fault("no/such/file.usda").cause(), Error::FileNotFound);
    assert_says(fault(env!("CARGO_MANIFEST_DIR")), "it is a folder");
}

#[test]
fn nesting_is_bounded_and_needs_none_of_the_callers_stack() {
    let prims = |depth: usize| format!("{ARM}{}{}", "def \"A\" {\n".repeat(depth), "}".repeat(depth));
    let dictionaries = layer(
        &format!("expressionVariables = {{{}{}", "dictionary a = {".repeat(1000), "}".repeat(1001)),
        "",
    );
    let checks = move || {
        load(prims(128)).unwrap().assert_raises();
        assert_says(load(prims(1000)).unwrap_err(), "more than 128 levels");
        assert_says(load(dictionaries).unwrap_err(), "more than 128 levels");
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(checks).unwrap().join().unwrap();
}

/// A failed allocation or a stack overflow here ends the test process.
#[test]
fn no_damaged_byte_or_cut_does_harm() {
    let binary = [(ARM_BINARY, 11), (NESTED_PACKAGE, 59), (ARM_GLB, 23), (ARM_FBX_BINARY, 47)];
    for (file, stride) in binary.into_iter().chain([ARM, ARM_GLTF, ARM_FBX].map(|text| (text.as_bytes(), 41)))
    {
        let mut refused = 0;
        for at in (0..file.len()).step_by(stride) {
            for flip in [0x01, 0x7f] {
                let mut damaged = file.to_vec();
                damaged[at] ^= flip;
                refused += usize::from(load(damaged).is_err());
            }
            refused += usize::from(load(&file[..at]).is_err());
        }
        assert!(refused > file.len() / stride / 2, "{refused}");
    }
}
