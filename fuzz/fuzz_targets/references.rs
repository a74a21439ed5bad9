//! Any text as a reference: the reader is never asked for a file outside the allowed folder.

#![no_main]

use lissom::{LoadOptions, Rig, Source};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

libfuzzer_sys::fuzz_target!(|reference: &str| {
    let mut options = LoadOptions::default();
    options.allowed_folders = Some(vec![Path::new("game/art")]);
    options.reader = Some(Arc::new(|name: &str| {
        let is_inside = name.starts_with("game/art/") || name == "game/art";
        assert!(is_inside && !name.split(['/', '\\']).any(|part| part == ".."), "escaped to {name}");
        Err(ErrorKind::NotFound.into())
    }));
    let usd = format!("#usda 1.0\ndef \"A\" (references = @@@{reference}@@@) {{}}");
    let gltf = format!(
        r#"{{"asset": {{"version": "2.0"}}, "buffers": [{{"uri": "{reference}"}}], "nodes": [{{}}],
        "bufferViews": [{{"buffer": 0, "byteLength": 64}}], "skins": [{{"joints": [0], "inverseBindMatrices": 0}}],
        "accessors": [{{"bufferView": 0, "count": 1, "type": "MAT4", "componentType": 5126}}]}}"#
    );
    for text in [usd, gltf] {
        let source = Source::Memory { name: "game/art/hero/main", bytes: text.as_bytes() };
        // The load contains the reader's panic, and reports it.
        if let Err(error) = Rig::load(source, &options, &mut drop) {
            assert!(!error.to_string().contains("it is damaged (escaped"), "{error}");
        }
    }
});
