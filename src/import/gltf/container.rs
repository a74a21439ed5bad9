//! Opens a glTF or GLB file, and checks that its version and required extensions are supported.

use super::document::Document;
use crate::error::{Error, Result};
use crate::import::format::decode_text;
use crate::import::unreadable;
use serde::Deserialize;
use serde_json::Value;

/// Prefixes of the names of the extensions that we read, or that do not change a rig.
const ACCEPTED_EXTENSIONS: [&str; 9] = [
    "KHR_animation_pointer",
    "KHR_mesh_quantization",
    "KHR_draco_mesh_compression",
    "KHR_meshopt_compression",
    "EXT_meshopt_compression",
    "KHR_node_visibility",
    "KHR_xmp",
    "MSFT_lod",
    "VRM",
];
/// An extension concerns only rendering if a word of its name starts with one of these.
const RENDERING_WORDS: [&str; 7] = ["material", "texture", "light", "image", "technique", "shader", "pbr"];
/// So does one that is used in these lists, and in none that we read.
const RENDERING_LISTS: [&str; 5] = ["materials", "textures", "images", "samplers", "cameras"];
const READ_LISTS: [&str; 7] =
    ["accessors", "animations", "buffers", "bufferViews", "meshes", "nodes", "skins"];

/// Parsed first, since the version and required extensions decide whether the rest is supported.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    asset: Option<Asset>,
    #[serde(default)]
    extensions_required: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asset {
    version: String,
    min_version: Option<String>,
}

/// The document, and a GLB's binary chunk.
pub(super) fn parse(bytes: &[u8]) -> Result<(Document, Option<&[u8]>)> {
    let (json, binary_chunk) = if bytes.starts_with(b"glTF") { chunks(bytes)? } else { (bytes, None) };
    let text = decode_text(json);
    let text = text.trim_end_matches('\0');
    let malformed = |cause| unreadable(format_args!("its JSON is not valid glTF: {cause}"));
    let Header { asset, extensions_required } = serde_json::from_str(text).map_err(malformed)?;
    let Asset { version, min_version } =
        asset.ok_or_else(|| unreadable("it is JSON, but not glTF: it has no \"asset\""))?;
    if version.split('.').next() != Some("2") {
        return Err(other_version(version));
    }
    if let Some(needed) = min_version.filter(|needed| needed.parse().is_ok_and(|needed: f64| needed > 2.0)) {
        return Err(Error::Unsupported(format!(
            "its minVersion is {needed}, and only glTF version 2.0 is read"
        )));
    }
    let tree = || serde_json::from_str::<Value>(text).map_err(malformed);
    let mut unknown = extensions_required.iter().filter(|name| !is_known(name)).peekable();
    if unknown.peek().is_some() {
        let tree = tree()?;
        let is_used_in = |lists: &[&str], name| lists.iter().any(|&list| has_key(&tree[list], name));
        if let Some(name) =
            unknown.find(|name| is_used_in(&READ_LISTS, name) || !is_used_in(&RENDERING_LISTS, name))
        {
            return Err(Error::Unsupported(format!(
                "it requires the glTF extension {name}, which Lissom lacks: export it without"
            )));
        }
    }
    // The direct parse is faster and its errors have line numbers, but it refuses an integer written as `2.0`.
    let document = serde_json::from_str(text).or_else(|cause| {
        let mut tree = tree()?;
        make_integers(&mut tree);
        serde_json::from_value(tree).map_err(|_| malformed(cause))
    })?;
    Ok((document, binary_chunk))
}

/// A GLB's JSON chunk and binary chunk. Chunks of other types are skipped.
fn chunks(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let damaged = |cause| unreadable(format_args!("it is a GLB file that is damaged or cut short: {cause}"));
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let (version, length) = word(4).zip(word(8)).ok_or_else(|| damaged("its header is incomplete"))?;
    if version != 2 {
        return Err(other_version(version));
    }
    if length > bytes.len() {
        return Err(damaged("it is shorter than its header states"));
    }
    let (mut json, mut binary, mut at) = (None, None, 12);
    while at + 8 <= length {
        let data = word(at).and_then(|size| bytes[at + 8..].get(..size));
        let data = data.ok_or_else(|| damaged("a chunk reaches past its end"))?;
        match &bytes[at + 4..at + 8] {
            b"JSON" => json = json.or(Some(data)),
            b"BIN\0" => binary = binary.or(Some(data)),
            _ => {}
        }
        at += 8 + data.len();
    }
    Ok((json.ok_or_else(|| damaged("it has no JSON chunk"))?, binary))
}

fn other_version(version: impl std::fmt::Display) -> Error {
    Error::Unsupported(format!("it is glTF of version {version}, and only 2 is read"))
}

fn is_known(extension: &str) -> bool {
    let concerns_rendering = |word: &str| RENDERING_WORDS.iter().any(|start| word.starts_with(start));
    ACCEPTED_EXTENSIONS.iter().any(|start| extension.starts_with(start))
        || extension.to_ascii_lowercase().split('_').skip(1).any(concerns_rendering)
}

fn has_key(value: &Value, key: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| has_key(item, key)),
        Value::Object(entries) => {
            entries.contains_key(key) || entries.values().any(|item| has_key(item, key))
        }
        _ => false,
    }
}

/// Turns every whole number that is not negative into an integer.
fn make_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(entries) => entries.values_mut().for_each(make_integers),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0 && (0.0..9e15).contains(float));
            *number = whole.map_or(number.clone(), |whole| (whole as u64).into());
        }
        _ => {}
    }
}
