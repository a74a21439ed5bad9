//! A rig's meshes, and the blend shape weights that they share.

use super::mesh::Mesh;
use std::collections::HashMap;
use std::ffi::CString;
use std::sync::Arc;

#[derive(Debug, Default)]
pub(crate) struct MeshList {
    pub(in crate::asset) meshes: Vec<Arc<Mesh>>,
    /// For each blend shape of each mesh, its place among the rig's weights.
    pub(crate) weight_indices: Vec<Box<[u32]>>,
    pub(crate) shape_names: Vec<CString>,
    pub(in crate::asset) default_weights: Vec<f32>,
}

impl MeshList {
    pub(in crate::asset) fn new(meshes: Vec<Arc<Mesh>>) -> Self {
        let (mut list, mut known) = (Self::default(), HashMap::new());
        for mesh in &meshes {
            let indices = mesh.blend_shapes().iter().map(|shape| {
                *known.entry(&shape.name).or_insert_with(|| {
                    list.shape_names.push(CString::new(&*shape.name).unwrap_or_default());
                    list.default_weights.push(shape.default_weight);
                    list.shape_names.len() as u32 - 1
                })
            });
            list.weight_indices.push(indices.collect());
        }
        Self { meshes, ..list }
    }
}
