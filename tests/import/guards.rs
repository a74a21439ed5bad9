//! Limits, and where references may lead.

use crate::generated::{Glb, Size};
use crate::scene::*;
use lissom::{Error, LoadLimits, LoadOptions, Rig, WarningCode};
use serde_json::json;
use std::path::Path;
use std::sync::{Arc, Mutex};

fn passed_limit(outcome: Result<Loaded, Error>) -> Option<&'static str> {
    outcome.err().map(|error| match error.cause() {
        Error::LimitExceeded { option, .. } => *option,
        _ => panic!("{error}"),
    })
}

#[test]
fn each_limit_refuses_in_every_format_and_can_be_raised() {
    type Lower = fn(&mut LoadLimits);
    let limits: [(&str, Lower); 5] = [
        ("file_bytes", |limits| limits.file_bytes = 100),
        ("unpacked_bytes", |limits| limits.unpacked_bytes = 100),
        ("keys", |limits| limits.keys = 100),
        ("joints", |limits| limits.joints = 19),
        ("nodes", |limits| limits.nodes = 1),
    ];
    let size = Size { joints: 20, fan: 2, keys: 10 };
    for bytes in [size.usd(), size.gltf(), size.fbx(), size.bvh()] {
        for (name, lower) in limits {
            assert_eq!(
                passed_limit(load_with(&[("a", &bytes)], |options| lower(&mut options.limits))),
                Some(name)
            );
        }
        assert_eq!(passed_limit(load_with(&[("a", &bytes)], |options| options.limits.joints = 20)), None);
    }
    let deep = format!("{ARM}{}{}", "def \"A\" {\n".repeat(300), "}".repeat(300));
    let nested = |most| passed_limit(load_with(&[("a", &deep)], |options| options.limits.nesting = most));
    assert_eq!([299, 300].map(nested), [Some("nesting"), None]);
}

#[test]
fn a_limit_that_a_layer_passes_fails_the_whole_file() {
    let layers =
        |most| passed_limit(load_with(&[("a", NESTED_PACKAGE)], |options| options.limits.layers = most));
    assert_eq!([2, 3].map(layers), [Some("layers"), None]);
    let main = layer("subLayers = [@arm.usda@, @big.usda@]", "");
    let files = [("main.usda", &*main), ("arm.usda", ARM), ("big.usda", &layer("", &" ".repeat(9000)))];
    assert_eq!(
        passed_limit(load_with(&files, |options| options.limits.file_bytes = 8000)),
        Some("file_bytes")
    );
}

#[test]
fn a_small_file_cannot_ask_for_much() {
    let zeros = json!({"componentType": 5126, "count": 1_u64 << 40, "type": "MAT4"});
    let file = Glb::new(
        json!({"nodes": [{}], "accessors": [zeros], "skins": [{"joints": [0], "inverseBindMatrices": 0}]}),
    );
    assert_eq!(passed_limit(load(file.bytes())), Some("unpacked_bytes"));
    // Each level has two of the last.
    let level = |n| {
        format!(
            "class \"L{}\" {{\ndef \"A\" (references = </L{n}>) {{}}\ndef \"B\" (references = </L{n}>) {{}}\n}}\n",
            n + 1
        )
    };
    let body =
        String::from_iter((0..40).map(level)) + "class \"L0\" {}\ndef \"Top\" (references = </L40>) {}";
    assert_eq!(
        passed_limit(load_with(&[("a", layer("", &body))], |options| options.limits.nodes = 100)),
        Some("nodes")
    );
}

/// The names that the host's reader is asked for, beside the file itself, and the first warning.
fn follow(reference: &str, folders: Option<&[&str]>) -> (Vec<String>, String) {
    let main = layer(&format!("subLayers = [@{reference}@]"), ARM.split_once(")\n").unwrap().1);
    let (asked, mut warnings) = (Arc::new(Mutex::new(Vec::new())), Vec::new());
    let (mut options, heard) = (LoadOptions::default(), asked.clone());
    options.allowed_folders = folders.map(|folders| folders.iter().map(Path::new).collect());
    options.reader = Some(Arc::new(move |name: &str| {
        heard.lock().unwrap().push(name.to_owned());
        Ok(layer("", "").into())
    }));
    let source = lissom::Source::Memory { name: "art/hero/main.usda", bytes: main.as_bytes() };
    Rig::load(source, &options, &mut |warning| warnings.push(warning.message)).unwrap();
    (asked.lock().unwrap().clone(), warnings.concat())
}

#[test]
fn a_reader_is_asked_only_for_names_in_the_allowed_folders() {
    assert_eq!(follow("../shared/a.usd", Some(&["art/"])), (vec!["art/shared/a.usd".into()], String::new()));
    for reference in
        ["../../a.usd", "../../artful/a.usd", "/art/a.usd", "..\\..\\..\\art\\a.usd", "c:/art/a.usd"]
    {
        let (asked, warning) = follow(reference, Some(&["art"]));
        assert_eq!(asked, [""; 0]);
        assert_says(warning, "outside the allowed folders");
    }
    assert_eq!(follow("a.usd", Some(&[])).0, [""; 0]);
}

#[test]
fn a_network_is_never_asked() {
    for reference in
        ["https://example.invalid/a.usd", "//example.invalid/share/a.usd", "\\\\example.invalid\\a.usd"]
    {
        let (asked, warning) = follow(reference, None);
        assert_eq!(asked, [""; 0]);
        assert_says(warning, "on a network");
    }
    assert_eq!(follow("pak://a.usd", None).0, ["pak://a.usd"]);
    let remote = ARM_GLTF.replace("data:application/octet-stream;base64,", "http://example.invalid/");
    assert!(matches!(load(remote).unwrap_err().cause(), Error::ForbiddenPath(_)));
}

#[cfg(unix)]
#[test]
fn a_link_on_disk_does_not_lead_out() {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("confinement é");
    let _ = std::fs::remove_dir_all(&root);
    let inside = root.join("inside");
    std::fs::create_dir_all(&inside).unwrap();
    std::fs::write(root.join("outside.usda"), layer("", "")).unwrap();
    std::fs::write(inside.join("arm.usda"), ARM).unwrap();
    std::os::unix::fs::symlink("../outside.usda", inside.join("link.usda")).unwrap();
    let main = inside.join("main.usda");
    std::fs::write(
        &main,
        layer("subLayers = [@arm.usda@, @link.usda@, @../outside.usda@, @../gone.usda@]", ""),
    )
    .unwrap();
    let (mut options, mut warnings) = (LoadOptions::default(), Vec::new());
    options.allowed_folders = Some(vec![&inside]);
    Rig::load(&main, &options, &mut |warning| warnings.push(warning)).unwrap();
    assert_eq!(Vec::from_iter(warnings.iter().map(|warning| warning.code)), [WarningCode::Composition; 3]);
    warnings.iter().for_each(|warning| assert_says(&warning.message, "outside the allowed folders"));
}

#[test]
fn composition_that_doubles_at_each_step_is_refused() {
    let twice = |step: &dyn Fn(usize, char) -> String| {
        String::from_iter((0..40).flat_map(|n| ['L', 'M'].map(|side| step(n, side))))
    };
    let classes =
        twice(&|n, side| format!("class \"{side}{}\" (inherits = [</L{n}>, </M{n}>]) {{}}\n", n + 1));
    let variables = twice(&|n, side| format!("string {side}{} = '`\"${{L{n}}}${{M{n}}}\"`'\n", n + 1));
    let nested =
        format!("def \"A\" (references = @`{}true{}`@) {{}}", "not(".repeat(50_000), ")".repeat(50_000));
    for text in [
        layer("", &classes),
        layer(&format!("expressionVariables = {{\n{variables}}}"), ""),
        layer("", &nested),
    ] {
        assert_eq!(passed_limit(load(text)), Some("nesting"));
    }
    for (is_stack, limit) in [(true, "layers"), (false, "nesting")] {
        let file = |n: usize| {
            let [left, right] = [0, 1].map(|side| n / 2 * 2 + 2 + side);
            match is_stack {
                true => layer(&format!("subLayers = [@{left}@, @{right}@]"), ""),
                false => layer("", &format!("def \"A\" (references = [@{left}@</A>, @{right}@</A>]) {{}}")),
            }
        };
        let names = Vec::from_iter((0..80).map(|n| n.to_string()));
        let files = Vec::from_iter(names.iter().enumerate().map(|(n, name)| (&**name, file(n))));
        assert_eq!(passed_limit(load_with(&files, |_| {})), Some(limit));
    }
}
