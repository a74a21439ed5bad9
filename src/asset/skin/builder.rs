use super::extent::Extent;
use super::influences::{InfluenceTable, Influences};
use super::mesh::{Mesh, NO_JOINT, SkinningMethod};
use super::shapes::{ShapeTarget, Shapes};
use super::surface::Surface;
use super::{Checked, check_dual_quaternion_weights, require_length};
use crate::asset::Skeleton;
use crate::error::{Error, Result};
use crate::math::affine;
use glam::{DMat4, Vec2, Vec3};
use std::ffi::CString;
use std::sync::Arc;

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

/// A blend shape as a file gives it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BlendShapeKeys {
    /// The clip curve that drives it. Shapes with one name share a weight, across all of a rig's meshes.
    pub name: String,
    /// Its weight while nothing drives it.
    pub default_weight: f32,
    /// The full shape, usually at weight 1, and its in-betweens, in any order. Their indices count points.
    pub targets: Vec<ShapeTarget>,
}

impl BlendShapeKeys {
    /// A shape whose default weight is zero.
    pub fn new(name: impl Into<String>, targets: Vec<ShapeTarget>) -> Self {
        Self { name: name.into(), default_weight: 0.0, targets }
    }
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
    /// If the points are already split, the file's point behind each. See [`Mesh::source_points`].
    pub source_points: Vec<u32>,
}

impl MeshBuilder {
    /// A mesh with no faces, which nothing moves.
    pub fn new(name: impl Into<String>, points: impl Into<Vec<Vec3>>) -> Self {
        Self { name: name.into(), points: points.into(), ..Self::default() }
    }

    /// The mesh, for [`Rig::with_meshes`](crate::Rig::with_meshes) on any rig with this skeleton's joints.
    /// Every fault is an [`Error::InvalidMesh`].
    pub fn build(&self, skeleton: &Skeleton) -> Result<Arc<Mesh>> {
        let mesh = self.checked(skeleton);
        mesh.map(Arc::new).map_err(|reason| Error::InvalidMesh { mesh: self.name.clone(), reason })
    }

    fn checked(&self, skeleton: &Skeleton) -> Checked<Mesh> {
        let name = CString::new(&*self.name).map_err(|_| "its name holds a NUL")?;
        require_affine(&self.geometry_bind, "its geometry bind transform")?;
        let Surface { points: mut source_points, triangles, normals, uvs } = Surface::new(self)?;
        let positions: Box<[Vec3]> = source_points.iter().map(|&point| self.points[point as usize]).collect();

        let mut joints = self.joint_map(skeleton)?;
        let influences = InfluenceTable::new(self, &source_points, &mut joints)?;
        let inverse_bind = |entry: &MeshJoint| {
            let of_skeleton = entry.joint.map(|joint| skeleton.inverse_binds()[joint]);
            entry.inverse_bind.or(of_skeleton).unwrap_or(DMat4::IDENTITY)
        };
        let inverse_binds: Box<[DMat4]> = joints.iter().map(inverse_bind).collect();
        let binds: Box<[_]> =
            inverse_binds.iter().map(|&bind| affine::narrow(bind * self.geometry_bind)).collect();
        if !binds.iter().all(|bind| bind.is_finite()) {
            return Err("its bind transforms are too large to multiply".into());
        }

        let shapes = Shapes::new(&self.blend_shapes, self.points.len(), &source_points)?;
        let weights = &self.dual_quaternion_weights;
        check_dual_quaternion_weights(weights, self.points.len())?;
        let dual_quaternion_weights =
            source_points.iter().filter_map(|&point| weights.get(point as usize).copied()).collect();
        if !self.source_points.is_empty() {
            require_length(self.source_points.len(), self.points.len(), "source points", "points")?;
            source_points.iter_mut().for_each(|point| *point = self.source_points[*point as usize]);
        }
        Ok(Mesh {
            name,
            rig_paths: skeleton.paths.clone(),
            extent: Extent::new(&positions, &influences, &shapes.targets),
            positions,
            normals: normals.into(),
            uvs: uvs.into(),
            triangles: triangles.into(),
            source_points: source_points.into(),
            joints: joints.iter().map(|entry| entry.joint.map_or(NO_JOINT, |joint| joint as u32)).collect(),
            inverse_binds,
            geometry_bind: self.geometry_bind,
            binds,
            influences,
            influence_runs: Default::default(),
            max_influences: self.max_influences,
            method: self.method,
            dual_quaternion_weights,
            shapes,
        })
    }

    fn joint_map(&self, skeleton: &Skeleton) -> Checked<Vec<MeshJoint>> {
        let count = skeleton.joint_count();
        if self.influences == Influences::None {
            return Ok(Vec::new());
        }
        if self.joints.is_empty() {
            return Ok((0..count).map(MeshJoint::from).collect());
        }
        for (index, entry) in self.joints.iter().enumerate() {
            if let Some(joint) = entry.joint.filter(|&joint| joint >= count) {
                return Err(format!(
                    "entry {index} of its joint map is joint {joint}, but the rig has {count}"
                ));
            }
            if let Some(bind) = &entry.inverse_bind {
                require_affine(bind, format_args!("inverse bind {index}"))?;
            }
        }
        Ok(self.joints.clone())
    }
}

fn require_affine(matrix: &DMat4, what: impl std::fmt::Display) -> Checked<()> {
    match (matrix.as_mat4().is_finite(), affine::is_affine(matrix)) {
        (false, _) => Err(format!("{what} is not finite")),
        (_, false) => Err(format!("{what} is not affine: is it transposed?")),
        _ => Ok(()),
    }
}
