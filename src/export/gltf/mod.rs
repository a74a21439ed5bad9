//! Writes glTF 2.0. The scene's joints are the first nodes, under one node that holds the rig's placement.

mod animations;
mod buffer;
mod meshes;

use super::scene::Scene;
use crate::error::{Error, Result};
use crate::math::{Transform, affine};
use crate::warning::{Warning, WarningCode};
use base64::prelude::*;
use buffer::{Buffer, Target};
use serde_json::{Value, json};

pub(in crate::export) struct Document {
    json: Value,
    buffer: Vec<u8>,
}

impl Document {
    pub(in crate::export) fn new(scene: &Scene, warn: &mut dyn FnMut(Warning)) -> Self {
        let (placement, top) = (scene.rig.placement(), scene.joints.len());
        let transform = Transform::decompose(&affine::widen(&placement));
        if !transform.to_affine().abs_diff_eq(placement, 1e-4 * transform.scale.abs().max_element()) {
            let message = "the rig's placement has shear, which glTF cannot hold: export it as .usda";
            warn(Warning::new(WarningCode::PoseDerived, "placement", message));
        }
        let mut children = vec![Vec::new(); top + 1];
        scene
            .joints
            .iter()
            .enumerate()
            .for_each(|(at, joint)| children[joint.parent.unwrap_or(top)].push(at));
        let joints =
            scene.joints.iter().map(|joint| (joint.name, joint.rest)).chain([("Armature", transform)]);
        let mut nodes: Vec<Value> =
            joints.zip(children).map(|((name, rest), it)| node(name, &rest, it)).collect();

        let mut buffer = Buffer::default();
        let binds = scene.joints.iter().map(|joint| {
            let mut columns = joint.inverse_bind.as_mat4().to_cols_array();
            [columns[3], columns[7], columns[11], columns[15]] = [0.0, 0.0, 0.0, 1.0];
            columns
        });
        let binds = buffer.floats(&binds.collect::<Vec<_>>(), Target::None);
        let (mut meshes, mut roots, mut morphed) = (Vec::new(), vec![top], Vec::new());
        for skinned in &scene.meshes {
            morphed.push(nodes.len());
            roots.push(nodes.len());
            nodes.push(json!({"name": meshes::name(skinned.mesh), "mesh": meshes.len(), "skin": 0}));
            meshes.push(meshes::write(skinned, &mut buffer, warn));
        }
        let free_curves = animations::free_curves(scene);
        if !free_curves.is_empty() {
            morphed.push(nodes.len());
            roots.push(nodes.len());
            nodes.push(json!({"name": "Curves", "mesh": meshes.len(), "skin": 0}));
            meshes.push(meshes::curve_carrier(&free_curves, &mut buffer));
        }
        let animation = |clip| animations::write(scene, clip, &morphed, &free_curves, &mut buffer);
        let animations: Vec<Value> = scene.clips.iter().map(animation).collect();

        let mut json = json!({
            "asset": {"version": "2.0", "generator": concat!("Lissom ", env!("CARGO_PKG_VERSION"))},
            "scene": 0,
            "scenes": [{"nodes": roots}],
            "skins": [{"joints": Vec::from_iter(0..top), "inverseBindMatrices": binds}],
            "buffers": [{"byteLength": buffer.bytes.len()}],
        });
        let Buffer { bytes, views, accessors, .. } = buffer;
        let lists = [nodes, meshes, animations, views, accessors];
        for (key, list) in
            ["nodes", "meshes", "animations", "bufferViews", "accessors"].into_iter().zip(lists)
        {
            set_list(&mut json, key, list);
        }
        Self { json, buffer: bytes }
    }

    pub(in crate::export) fn into_text(mut self) -> Vec<u8> {
        let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&self.buffer));
        self.json["buffers"][0]["uri"] = uri.into();
        self.json.to_string().into_bytes()
    }

    pub(in crate::export) fn into_glb(self) -> Result<Vec<u8>> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let length = u32::try_from(28 + text.len() + self.buffer.len());
        let length =
            length.map_err(|_| Error::Unsupported("a .glb file cannot hold 4 GiB or more".into()))?;
        let [version, length, text_length, buffer_length] =
            [2, length, text.len() as u32, self.buffer.len() as u32].map(u32::to_le_bytes);
        Ok([
            b"glTF",
            &version[..],
            &length,
            &text_length,
            b"JSON",
            &text,
            &buffer_length,
            b"BIN\0",
            &self.buffer,
        ]
        .concat())
    }
}

/// glTF allows no empty array.
fn set_list(object: &mut Value, key: &str, list: Vec<impl Into<Value>>) {
    if !list.is_empty() {
        object[key] = list.into();
    }
}

fn node(name: &str, &Transform { translation, rotation, scale }: &Transform, children: Vec<usize>) -> Value {
    let rotation = rotation.to_array().map(|component| component.clamp(-1.0, 1.0));
    let mut node = json!({"name": name, "translation": translation.to_array(), "rotation": rotation, "scale": scale.to_array()});
    set_list(&mut node, "children", children);
    node
}
