//! A mesh as a file gives it, before it is checked and triangulated.

use super::shapes::BlendShapeKeys;
use glam::{DMat4, Vec2, Vec3};

/// Normals or texture coordinates, at the rate at which a file gives them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum MeshAttribute<T> {
    /// There are none.
    #[default]
    None,
    /// One for each point.
    PerPoint(Vec<T>),
    /// One for each entry of [`MeshBuilder::corners`].
    PerCorner(Vec<T>),
    /// One for each face.
    PerFace(Vec<T>),
}

/// An entry of a mesh's joint map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeshJoint {
    /// A joint of the rig. `None` stands still in model space.
    pub joint: Option<usize>,
    /// In place of the skeleton's, for a glTF skin or FBX cluster that has its own.
    pub inverse_bind: Option<DMat4>,
}

impl From<usize> for MeshJoint {
    fn from(joint: usize) -> Self {
        Self { joint: Some(joint), inverse_bind: None }
    }
}

/// Which joints move a mesh's points. Joint indices count [`MeshBuilder::joints`]. An influence of weight
/// zero is ignored, whatever its joint, and those of one point on one joint add up.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Influences {
    /// None: the mesh stands in model space, and only blend shapes move it.
    #[default]
    None,
    /// The same joints and weights for every point.
    Rigid { joints: Vec<u32>, weights: Vec<f32> },
    /// `count` joints and weights for each point, point after point.
    PerPoint { count: usize, joints: Vec<u32>, weights: Vec<f32> },
    /// A point, a joint and a weight for each influence, in any order.
    Listed { points: Vec<u32>, joints: Vec<u32>, weights: Vec<f32> },
}

/// How a vertex follows several joints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SkinningMethod {
    /// By the weighted sum of their matrices.
    #[default]
    Linear,
    /// By the weighted sum of their dual quaternions, which keeps a twisted limb's volume.
    DualQuaternion,
}

/// A mesh as a file gives it: polygons over points. [`MeshBuilder::build`] checks it, cuts the polygons
/// into triangles, and splits each point whose corners differ in normal or texture coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MeshBuilder {
    /// Such as a prim's path. It need not be unique.
    pub name: String,
    /// In the mesh's own space. At least one.
    pub points: Vec<Vec3>,
    /// The point at each corner, face after face. May be empty.
    pub corners: Vec<u32>,
    /// The corners of each face; with none, all are triangles. A face of fewer than three is left out.
    pub face_sizes: Vec<u32>,
    /// Seen from their front, the faces run clockwise. They are turned round.
    pub is_clockwise: bool,
    /// Of any length. Smooth ones stand in for those that are missing or zero.
    pub normals: MeshAttribute<Vec3>,
    /// With the origin at the bottom left of the texture, as in USD and FBX.
    pub uvs: MeshAttribute<Vec2>,
    /// What the influences' joint indices count. With none, they count the rig's joints.
    pub joints: Vec<MeshJoint>,
    /// From the mesh's space to that of the bind pose; without influences, to model space. The rig's own
    /// geometry bind is not applied to meshes.
    pub geometry_bind: DMat4,
    /// Which joints move each point.
    pub influences: Influences,
    /// Gives each vertex just this many influences: the strongest, renormalised. At most 256. Zero keeps all.
    pub max_influences: usize,
    /// Scales each point's weights to sum to 1, and leaves a point without weight standing in model space.
    /// Otherwise weights count as they are, as in USD, and such a point falls to the origin.
    pub normalize_weights: bool,
    /// How the file asks for it to be skinned.
    pub method: SkinningMethod,
    /// For each point, from 0 for linear skinning to 1 for dual quaternions. If there are any, they replace `method`
    /// for CPU skinning.
    pub dual_quaternion_weights: Vec<f32>,
    /// They apply before skinning.
    pub blend_shapes: Vec<BlendShapeKeys>,
    /// If the points are already split, the file's point behind each. See [`Mesh::source_points`](super::Mesh::source_points).
    pub source_points: Vec<u32>,
}

impl MeshBuilder {
    /// A mesh with no faces, which nothing moves.
    pub fn new(name: impl Into<String>, points: impl Into<Vec<Vec3>>) -> Self {
        Self { name: name.into(), points: points.into(), ..Self::default() }
    }
}
