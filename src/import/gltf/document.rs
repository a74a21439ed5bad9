//! The parts of a glTF document that a rig needs. The rest, such as materials, is not validated.
//!
//! The gltf crate's own types serve where they can, but they drop the extensions that we read.

use super::compression::{DracoPrimitive, MeshoptView};
use crate::error::Result;
use crate::import::unreadable;
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub(super) accessors: Vec<json::Accessor>,
    pub(super) animations: Vec<Animation>,
    pub(super) buffers: Vec<json::Buffer>,
    pub(super) buffer_views: Vec<BufferView>,
    pub(super) meshes: Vec<Mesh>,
    pub(super) nodes: Vec<Node>,
    pub(super) scene: Option<usize>,
    pub(super) scenes: Vec<SceneRoots>,
    pub(super) skins: Vec<json::Skin>,
    pub(super) extensions: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub(super) name: Option<String>,
    pub(super) children: Option<Vec<Index<Node>>>,
    pub(super) matrix: Option<[f32; 16]>,
    pub(super) translation: Option<[f32; 3]>,
    pub(super) rotation: Option<[f32; 4]>,
    pub(super) scale: Option<[f32; 3]>,
    pub(super) camera: Option<usize>,
    pub(super) mesh: Option<Index<Mesh>>,
    pub(super) skin: Option<Index<json::Skin>>,
    pub(super) weights: Option<Vec<f32>>,
    pub(super) extensions: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SceneRoots {
    pub(super) nodes: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BufferView {
    pub(super) buffer: usize,
    #[serde(default)]
    pub(super) byte_offset: usize,
    pub(super) byte_length: usize,
    pub(super) byte_stride: Option<usize>,
    pub(super) extensions: Option<ViewExtensions>,
}

#[derive(Deserialize)]
pub(super) struct ViewExtensions {
    #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    pub(super) meshopt: Option<MeshoptView>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mesh {
    pub(super) name: Option<String>,
    pub(super) primitives: Vec<Primitive>,
    pub(super) weights: Option<Vec<f32>>,
    pub(super) extras: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Primitive {
    pub(super) attributes: BTreeMap<String, Index<json::Accessor>>,
    pub(super) indices: Option<Index<json::Accessor>>,
    pub(super) mode: Checked<json::mesh::Mode>,
    pub(super) targets: Option<Vec<json::mesh::MorphTarget>>,
    pub(super) extras: Value,
    pub(super) extensions: Option<PrimitiveExtensions>,
}

#[derive(Deserialize)]
pub(super) struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    pub(super) draco: Option<DracoPrimitive>,
}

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
    extensions: Value,
}

impl Target {
    /// The nodes and their property, such as `rotation` or `weights/1`. There are none if something else is
    /// animated.
    pub(super) fn resolved(&self, document: &Document) -> Vec<(usize, &str)> {
        let Some(pointer) = self.extensions["KHR_animation_pointer"]["pointer"].as_str() else {
            return Vec::from_iter(self.node.map(|node| (node, &*self.path)));
        };
        let within = |list: &str| {
            let (index, path) = pointer.strip_prefix(list)?.split_once('/')?;
            Some((index.parse::<usize>().ok()?, path))
        };
        let Some((mesh, path)) = within("/meshes/").filter(|(_, path)| path.starts_with("weights")) else {
            return Vec::from_iter(within("/nodes/"));
        };
        let shows_mesh =
            |node: &Node| node.mesh.is_some_and(|own| own.value() == mesh) && node.weights.is_none();
        (0..document.nodes.len())
            .filter(|&node| shows_mesh(&document.nodes[node]))
            .map(|node| (node, path))
            .collect()
    }
}

/// The item that an index in the file names.
pub(super) fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| unreadable(format_args!("it names {what} {index}, but has {}", list.len())))
}
