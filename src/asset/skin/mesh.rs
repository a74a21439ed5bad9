use super::builder::{Influences, MeshAttribute, MeshBuilder, MeshJoint, SkinningMethod};
use super::extent::Extent;
use super::influences::InfluenceTable;
use super::runs::InfluenceRun;
use super::shapes::{BlendShape, BlendShapeKeys, ShapeTarget, Shapes};
use crate::asset::names::Names;
use glam::{Affine3A, DMat4, Vec2, Vec3};
use std::ffi::CString;
use std::sync::{Arc, OnceLock};

/// In a joint map, an entry that stands still in model space.
pub(super) const NO_JOINT: u32 = u32::MAX;

/// Triangles over vertices, as a GPU takes them, with the joints and blend shapes that move them.
///
/// Meshes come with a loaded rig, or from a [`MeshBuilder`].
#[derive(Debug)]
pub struct Mesh {
    pub(crate) name: CString,
    pub(in crate::asset) rig_paths: Arc<Names>,
    pub(super) positions: Box<[Vec3]>,
    pub(super) normals: Box<[Vec3]>,
    pub(super) uvs: Box<[Vec2]>,
    pub(super) triangles: Box<[[u32; 3]]>,
    pub(super) source_points: Box<[u32]>,
    pub(crate) joints: Box<[u32]>,
    pub(super) inverse_binds: Box<[DMat4]>,
    pub(super) geometry_bind: DMat4,
    /// Each inverse bind, times the geometry bind.
    pub(crate) binds: Box<[Affine3A]>,
    pub(crate) influences: InfluenceTable,
    pub(super) influence_runs: OnceLock<Box<[InfluenceRun]>>,
    pub(super) max_influences: usize,
    pub(super) method: SkinningMethod,
    pub(super) dual_quaternion_weights: Box<[f32]>,
    pub(crate) shapes: Shapes,
    pub(crate) extent: Extent,
}

impl Mesh {
    /// It need not be unique.
    pub fn name(&self) -> &str {
        self.name.to_str().unwrap_or_default()
    }

    /// One for each vertex, in the mesh's own space.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// One for each vertex, of unit length.
    pub fn normals(&self) -> &[Vec3] {
        &self.normals
    }

    /// One for each vertex, with the origin at the bottom left; or none.
    pub fn uvs(&self) -> &[Vec2] {
        &self.uvs
    }

    /// Vertex indices, anticlockwise from the front.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The file's point behind each vertex. The points come first, in order, then their copies along seams.
    pub fn source_points(&self) -> &[u32] {
        &self.source_points
    }

    /// The rig's joint for each entry of the mesh's palette. `None` stands still in model space.
    pub fn joint_map(&self) -> impl ExactSizeIterator<Item = Option<usize>> + Clone {
        (0..self.joints.len()).map(|entry| self.joint(entry))
    }

    pub(crate) fn joint(&self, entry: usize) -> Option<usize> {
        (self.joints[entry] != NO_JOINT).then_some(self.joints[entry] as usize)
    }

    /// One for each entry of the joint map, without the geometry bind.
    pub fn inverse_binds(&self) -> &[DMat4] {
        &self.inverse_binds
    }

    /// From the mesh's space to that of the bind pose. It is already in the mesh's palette.
    pub fn geometry_bind(&self) -> DMat4 {
        self.geometry_bind
    }

    /// How many joint indices and weights each vertex has; at least one.
    pub fn influences_per_vertex(&self) -> usize {
        self.influences.width
    }

    /// Entries of the joint map, vertex after vertex.
    pub fn joint_indices(&self) -> &[u16] {
        &self.influences.joints
    }

    /// Vertex after vertex, the largest first, then padding of zero.
    pub fn joint_weights(&self) -> &[f32] {
        &self.influences.weights
    }

    /// The first call builds them, so a mesh that no [`Skin`](crate::Skin) poses goes without.
    pub(crate) fn influence_runs(&self) -> &[InfluenceRun] {
        self.influence_runs.get_or_init(|| InfluenceRun::all(&self.influences))
    }

    /// Whether all vertices have the same influences, so that one transform can place the mesh.
    pub fn is_rigid(&self) -> bool {
        let rows = self.influences.rows();
        rows.clone().zip(rows.skip(1)).all(|(row, next)| row == next)
    }

    /// How its file asks for it to be skinned.
    pub fn method(&self) -> SkinningMethod {
        self.method
    }

    /// For a mesh that mixes both methods, each vertex's share of dual quaternion skinning, from 0 to 1. Empty for
    /// any other. [`Mesh::method`] is then the method with the greater share.
    pub fn dual_quaternion_weights(&self) -> &[f32] {
        &self.dual_quaternion_weights
    }

    /// In the builder's order.
    pub fn blend_shapes(&self) -> &[BlendShape] {
        &self.shapes.shapes
    }

    /// The full shapes and in-betweens of all its blend shapes: a GPU's morph targets.
    pub fn shape_targets(&self) -> &[ShapeTarget] {
        &self.shapes.targets
    }

    /// A builder that gives this mesh again, with a point for each vertex.
    pub fn to_builder(&self) -> MeshBuilder {
        let entry = |(joint, &bind)| MeshJoint { joint, inverse_bind: Some(bind) };
        let keys = |shape: &BlendShape| BlendShapeKeys {
            name: shape.name.clone(),
            default_weight: shape.default_weight,
            targets: self.shapes.targets[shape.targets.clone()].into(),
        };
        MeshBuilder {
            name: self.name().into(),
            points: self.positions.to_vec(),
            corners: self.triangles.as_flattened().into(),
            face_sizes: Vec::new(),
            is_clockwise: false,
            normals: MeshAttribute::PerPoint(self.normals.to_vec()),
            uvs: if self.uvs.is_empty() {
                MeshAttribute::None
            } else {
                MeshAttribute::PerPoint(self.uvs.to_vec())
            },
            joints: self.joint_map().zip(&self.inverse_binds).map(entry).collect(),
            geometry_bind: self.geometry_bind,
            influences: Influences::PerPoint {
                count: self.influences.width,
                joints: self.influences.joints.iter().map(|&joint| joint.into()).collect(),
                weights: self.influences.weights.to_vec(),
            },
            max_influences: self.max_influences,
            normalize_weights: false,
            method: self.method,
            dual_quaternion_weights: self.dual_quaternion_weights.to_vec(),
            blend_shapes: self.shapes.shapes.iter().map(keys).collect(),
            source_points: self.source_points.to_vec(),
        }
    }
}
