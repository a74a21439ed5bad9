//! The parts of a glTF document that a rig needs. The rest, such as materials, is not validated.

use crate::error::{Error, Result};
use crate::import::format::decode_text;
use crate::import::unreadable;
use gltf::json;
use serde::Deserialize;
use std::borrow::Cow;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document {
    #[serde(default)]
    pub(super) accessors: Vec<json::Accessor>,
    #[serde(default)]
    pub(super) animations: Vec<Animation>,
    #[serde(default)]
    pub(super) buffers: Vec<json::Buffer>,
    #[serde(default)]
    pub(super) buffer_views: Vec<json::buffer::View>,
    #[serde(default)]
    pub(super) meshes: Vec<json::Mesh>,
    #[serde(default)]
    pub(super) nodes: Vec<json::Node>,
    #[serde(default)]
    pub(super) skins: Vec<json::Skin>,
}

/// The gltf crate's own type refuses a channel without a node, which extensions make use of.
#[derive(Deserialize)]
pub(super) struct Animation {
    pub(super) name: Option<String>,
    #[serde(default)]
    pub(super) channels: Vec<Channel>,
    #[serde(default)]
    pub(super) samplers: Vec<json::animation::Sampler>,
}

#[derive(Deserialize)]
pub(super) struct Channel {
    pub(super) sampler: usize,
    pub(super) target: Target,
}

#[derive(Deserialize)]
pub(super) struct Target {
    node: Option<usize>,
    path: String,
    #[serde(default)]
    extensions: serde_json::Value,
}

impl Target {
    /// The node and its property, unless it is something else that is animated.
    pub(super) fn resolved(&self) -> Option<(usize, &str)> {
        let Some(pointer) = self.extensions["KHR_animation_pointer"]["pointer"].as_str() else {
            return Some((self.node?, &self.path));
        };
        let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
        Some((node.parse().ok()?, path))
    }
}

/// Parsed first, since the version and required extensions decide whether the rest is supported.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    asset: Option<Asset>,
    #[serde(default)]
    extensions_required: Vec<String>,
}

#[derive(Deserialize)]
struct Asset {
    version: String,
}

/// Prefixes of the names of extensions that we read, or that concern only how a scene is drawn.
const ACCEPTED_EXTENSIONS: [&str; 10] = [
    "KHR_animation_pointer",
    "KHR_mesh_quantization",
    "KHR_materials_",
    "KHR_texture_",
    "KHR_lights_",
    "KHR_techniques_",
    "KHR_node_visibility",
    "EXT_texture_",
    "EXT_lights_",
    "MSFT_texture_",
];

/// The document, and a GLB's binary chunk.
pub(super) fn parse(bytes: &[u8], needs_meshes: bool) -> Result<(Document, Option<Cow<'_, [u8]>>)> {
    let (json, binary_chunk) = match bytes.starts_with(b"glTF") {
        true => gltf::Glb::from_slice(bytes).map(|glb| (glb.json, glb.bin)).map_err(|cause| match cause {
            gltf::Error::Binary(gltf::binary::Error::Version(version)) => other_version(&version.to_string()),
            _ => unreadable(format_args!("it is a GLB file that is damaged or cut short: {cause}")),
        })?,
        false => (bytes.into(), None),
    };
    let text = decode_text(&json);
    let text = text.trim_end_matches('\0');
    let malformed = |cause| unreadable(format_args!("its JSON is not valid glTF: {cause}"));
    let Header { asset, extensions_required } = serde_json::from_str(text).map_err(malformed)?;
    let Asset { version } =
        asset.ok_or_else(|| unreadable("it is JSON, but not glTF: it has no \"asset\""))?;
    if version.split('.').next() != Some("2") {
        return Err(other_version(&version));
    }
    let is_unsupported = |name: &&String| {
        let is_unused = !needs_meshes && *name == "KHR_draco_mesh_compression";
        !is_unused && !ACCEPTED_EXTENSIONS.iter().any(|start| name.starts_with(start))
    };
    if let Some(name) = extensions_required.iter().find(is_unsupported) {
        return Err(Error::Unsupported(format!(
            "it requires the glTF extension {name}, which Lissom lacks: export it without"
        )));
    }
    Ok((serde_json::from_str(text).map_err(malformed)?, binary_chunk))
}

fn other_version(version: &str) -> Error {
    Error::Unsupported(format!("it is glTF of version {version}, and only 2 is read"))
}

/// The item that an index in the file names.
pub(super) fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| unreadable(format_args!("it names {what} {index}, but has {}", list.len())))
}
