//! Meshes from arrays.

use crate::ffi::arguments::{array, enum_from_c, non_null, optional_text, shared, text, write_out_shared};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::{BlendShapeKeys, Error, Influences, MeshAttribute, MeshBuilder, MeshJoint, Result, ShapeTarget};
use glam::{DMat4, Vec2, Vec3};
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// Which mesh elements the normals or texture coordinates are given for.
#[repr(u32)]
pub enum ls_attribute_rate {
    LS_PER_POINT = 0,
    LS_PER_CORNER = 1,
    LS_PER_FACE = 2,
}

/// A morph target: the offsets of a blend shape at one weight, either the full shape or an in-between.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_shape_target_desc {
    pub struct_size: u32,
    /// The blend shape weight at which exactly these offsets apply. Not zero. Default: 1.
    pub weight: f32,
    /// The point that each offset moves, or NULL for an offset for every point.
    pub points: *const u32,
    /// In the mesh's space.
    pub offsets: *const ls_vec3,
    /// One for each offset, or NULL.
    pub normal_offsets: *const ls_vec3,
    pub offset_count: usize,
}

growable!(ls_shape_target_desc { weight: 1.0 });

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_blend_shape_desc {
    pub struct_size: u32,
    /// Its weight when no curve drives it.
    pub default_weight: f32,
    /// The clip curve that drives it. Shapes with one name share a weight, across all of a rig's meshes.
    pub name: *const c_char,
    /// The full shape and its in-betweens, in any order, at distinct weights.
    pub targets: *const ls_shape_target_desc,
    pub target_count: usize,
}

growable!(ls_blend_shape_desc {});

/// A polygon mesh as arrays. Only the points are required.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_mesh_desc {
    pub struct_size: u32,
    /// An ls_skinning_method.
    pub method: u32,
    /// Front faces are wound clockwise. The winding is reversed on building.
    pub is_clockwise: ls_bool,
    /// The ls_attribute_rate of the normals. Default: per point.
    pub normal_rate: u32,
    /// The ls_attribute_rate of the uvs. Default: per point.
    pub uv_rate: u32,
    /// How many joint indices and weights each point has. Zero, the default, binds the mesh rigidly: the
    /// given influences apply to every point.
    pub influences_per_point: u32,
    /// Gives each vertex exactly this many influences: the strongest, renormalised. At most 256. Zero keeps
    /// all.
    pub max_influences: u32,
    /// Scales each point's weights to sum to 1, and leaves an unweighted point fixed in model space.
    /// Otherwise weights are used as given, and such a point collapses to the origin.
    pub normalize_weights: ls_bool,
    /// From the mesh's space to that of the bind pose; without influences, to model space. The rig's own
    /// geometry bind is not applied to meshes. Default: the identity.
    pub geometry_bind: ls_mat4,
    /// It need not be unique.
    pub name: *const c_char,
    /// In the mesh's own space.
    pub points: *const ls_vec3,
    pub point_count: usize,
    /// The point at each corner, face after face.
    pub corners: *const u32,
    pub corner_count: usize,
    /// The corners of each face; with none, all are triangles. A face of fewer than three is left out.
    pub face_sizes: *const u32,
    pub face_count: usize,
    /// Of any length. Smooth normals are computed for those that are missing or zero.
    pub normals: *const ls_vec3,
    pub normal_count: usize,
    /// With the origin at the bottom left of the texture.
    pub uvs: *const ls_vec2,
    pub uv_count: usize,
    /// Maps each joint index to a joint of the rig, or to LS_NO_JOINT for no motion. With none, the indices
    /// are the rig's.
    pub joint_map: *const u32,
    /// One for each entry of joint_map, or NULL for the rig's.
    pub inverse_binds: *const ls_mat4,
    pub joint_count: usize,
    /// Point after point. With none, the mesh is static in model space.
    pub joint_indices: *const u32,
    /// One for each joint index. An influence of weight zero is ignored.
    pub joint_weights: *const f32,
    pub influence_count: usize,
    pub blend_shapes: *const ls_blend_shape_desc,
    pub blend_shape_count: usize,
}

growable!(ls_mesh_desc { geometry_bind: DMat4::IDENTITY.into() });

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_shape_target_desc_init(desc: *mut ls_shape_target_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_blend_shape_desc_init(desc: *mut ls_blend_shape_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mesh_desc_init(desc: *mut ls_mesh_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

/// # Safety
/// As for [`array`].
unsafe fn copied<C: Copy + Into<T>, T>(data: *const C, count: usize, what: &'static str) -> Result<Vec<T>> {
    // SAFETY: the caller guarantees that `data` is readable for `count` elements.
    Ok(unsafe { array(data, count, what) }?.iter().map(|&item| item.into()).collect())
}

/// As [`copied`], where NULL means none.
unsafe fn copied_if_given<C: Copy + Into<T>, T>(
    data: *const C,
    count: usize,
    what: &'static str,
) -> Result<Vec<T>> {
    // SAFETY: the caller meets this function's `# Safety` conditions.
    unsafe { copied(data, if data.is_null() { 0 } else { count }, what) }
}

impl From<ls_vec2> for Vec2 {
    fn from(v: ls_vec2) -> Self {
        Self::new(v.x, v.y)
    }
}

fn attribute<T>(values: Vec<T>, rate: u32, what: &'static str) -> Result<MeshAttribute<T>> {
    let rates = [MeshAttribute::PerPoint, MeshAttribute::PerCorner, MeshAttribute::PerFace];
    let at_rate: fn(Vec<T>) -> MeshAttribute<T> = enum_from_c(rate, &rates, what)?;
    Ok(if values.is_empty() { MeshAttribute::None } else { at_rate(values) })
}

impl ls_blend_shape_desc {
    /// # Safety
    /// Its name is NULL or a C string; its arrays, and those of its targets, are readable for their counts.
    unsafe fn keys(&self) -> Result<BlendShapeKeys> {
        // SAFETY: the caller meets this function's `# Safety` conditions.
        let target = |desc: &ls_shape_target_desc| unsafe {
            Ok(ShapeTarget {
                weight: desc.weight,
                indices: copied_if_given(desc.points, desc.offset_count, "a target's points")?,
                offsets: copied(desc.offsets, desc.offset_count, "offsets")?,
                normal_offsets: copied_if_given(desc.normal_offsets, desc.offset_count, "normal_offsets")?,
            })
        };
        // SAFETY: the caller meets this function's `# Safety` conditions.
        let (name, targets) = unsafe {
            (text(self.name, "a blend shape's name")?, sized::read_all(self.targets, self.target_count)?)
        };
        let targets = targets.iter().map(target).collect::<Result<_>>()?;
        Ok(BlendShapeKeys { name: name.into(), default_weight: self.default_weight, targets })
    }
}

impl ls_mesh_desc {
    /// # Safety
    /// Its name is NULL or a C string, and its arrays are readable for their counts.
    unsafe fn builder(&self) -> Result<MeshBuilder> {
        // SAFETY: the caller meets this function's `# Safety` conditions.
        unsafe {
            let map = array(self.joint_map, self.joint_count, "joint_map")?;
            let binds: Vec<DMat4> = copied_if_given(self.inverse_binds, self.joint_count, "inverse_binds")?;
            if map.is_empty() && !self.inverse_binds.is_null() {
                return Err(Error::InvalidArgument {
                    what: "inverse_binds",
                    expected: "given with a joint_map",
                });
            }
            let entry = |(index, &joint): (usize, &u32)| MeshJoint {
                joint: (joint != LS_NO_JOINT).then_some(joint as usize),
                inverse_bind: binds.get(index).copied(),
            };
            let joints = copied(self.joint_indices, self.influence_count, "joint_indices")?;
            let weights = copied(self.joint_weights, self.influence_count, "joint_weights")?;
            let normals: Vec<Vec3> = copied(self.normals, self.normal_count, "normals")?;
            let shapes = sized::read_all(self.blend_shapes, self.blend_shape_count)?;
            Ok(MeshBuilder {
                dual_quaternion_weights: Vec::new(),
                name: optional_text(self.name, "the mesh's name")?.unwrap_or_default().into(),
                points: copied(self.points, self.point_count, "points")?,
                corners: copied(self.corners, self.corner_count, "corners")?,
                face_sizes: copied(self.face_sizes, self.face_count, "face_sizes")?,
                is_clockwise: self.is_clockwise != 0,
                normals: attribute(normals, self.normal_rate, "normal_rate")?,
                uvs: attribute(copied(self.uvs, self.uv_count, "uvs")?, self.uv_rate, "uv_rate")?,
                joints: map.iter().enumerate().map(entry).collect(),
                geometry_bind: self.geometry_bind.into(),
                influences: match (self.influences_per_point as usize, self.influence_count) {
                    (0, 0) => Influences::None,
                    (0, _) => Influences::Rigid { joints, weights },
                    (count, _) => Influences::PerPoint { count, joints, weights },
                },
                max_influences: self.max_influences as usize,
                normalize_weights: self.normalize_weights != 0,
                method: enum_from_c(self.method, &SKINNING_METHODS, "a mesh's method")?.unwrap_or_default(),
                blend_shapes: shapes.iter().map(|shape| shape.keys()).collect::<Result<_>>()?,
                source_points: Vec::new(),
            })
        }
    }
}

/// Builds a mesh for any rig with the same joints as this one. It triangulates the polygons, and splits each
/// point whose corners differ in normal or texture coordinates. Release it with ls_mesh_release.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mesh_build(
    rig: Option<&ls_rig>,
    desc: *const ls_mesh_desc,
    out: Option<&mut MaybeUninit<*mut ls_mesh>>,
) -> ls_status {
    // SAFETY: `desc` is NULL or initialised, and its strings and arrays are valid for their counts.
    let builder = || unsafe { sized::read(desc)?.builder() };
    guard(|| write_out_shared(out, || builder()?.build(non_null(rig, "the rig")?.skeleton())))
}

/// Makes a new rig with these meshes added. The old rig and its characters are unaffected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_with_meshes(
    rig: Option<&ls_rig>,
    meshes: *const *const ls_mesh,
    count: usize,
    out: Option<&mut MaybeUninit<*mut ls_rig>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `meshes` holds `count` handles, each NULL or live.
        let meshes =
            unsafe { array(meshes, count, "the meshes")?.iter().map(|&mesh| shared(mesh, "a mesh")) };
        let meshes = meshes.collect::<Result<Vec<_>>>()?;
        write_out_shared(out, || non_null(rig, "the rig")?.with_meshes(&meshes))
    })
}

/// Makes a new rig whose meshes have exactly `count` influences on each vertex, such as 4 or 8: the
/// strongest, renormalised, then padding. The count is from 1 to 256.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_with_max_influences(
    rig: Option<&ls_rig>,
    count: u32,
    out: Option<&mut MaybeUninit<*mut ls_rig>>,
) -> ls_status {
    guard(|| write_out_shared(out, || non_null(rig, "the rig")?.with_max_influences(count as usize)))
}
