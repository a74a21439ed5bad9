//! Reading a rig's meshes and blend shapes.

use crate::ffi::arguments::{
    buffer, copy_out, enum_to_c, indexed, non_null, release, retain, text, write_out,
};
use crate::ffi::sized::{self, Growable, Report, growable};
use crate::ffi::*;
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// A mesh's vertex and index data, ready for a GPU. The arrays are borrowed from the mesh.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_mesh_info {
    pub struct_size: u32,
    pub vertex_count: u32,
    pub triangle_count: u32,
    /// The number of entries in joint_map, and so in the mesh's palette; at least one.
    pub joint_count: u32,
    /// At least one.
    pub influences_per_vertex: u32,
    /// The number of morph targets: the full shapes and in-betweens of all its blend shapes.
    pub shape_target_count: u32,
    /// The ls_skinning_method that its file asks for: linear or dual quaternion.
    pub method: u32,
    /// All vertices have the same influences, so one transform can place the mesh.
    pub is_rigid: ls_bool,
    /// From the mesh's space to that of the bind pose. It is already in the mesh's palette.
    pub geometry_bind: ls_mat4,
    pub name: *const c_char,
    /// One for each vertex, in the mesh's own space.
    pub positions: *const ls_vec3,
    /// One for each vertex, of unit length.
    pub normals: *const ls_vec3,
    /// One for each vertex, with the origin at the bottom left; NULL if it has none.
    pub uvs: *const ls_vec2,
    /// Each vertex's source point in the file. The points come first, in order, then their duplicates along
    /// seams.
    pub source_points: *const u32,
    /// Three vertices for each triangle, anticlockwise from the front.
    pub triangles: *const u32,
    /// The rig's joint for each entry of the palette. LS_NO_JOINT is static in model space.
    pub joint_map: *const u32,
    /// Entries of the palette: influences_per_vertex for each vertex.
    pub joint_indices: *const u16,
    /// One for each joint index. A vertex's largest comes first, and padding of zero last.
    pub joint_weights: *const f32,
    /// For a mesh that mixes both methods, each vertex's share of dual quaternion skinning, from 0 to 1; otherwise
    /// NULL. `method` is then the one with the greater share.
    pub dual_quaternion_weights: *const f32,
}

growable!(ls_mesh_info {});

/// A morph target: a blend shape's full shape, or an in-between. The arrays are borrowed from the mesh.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_shape_target_info {
    pub struct_size: u32,
    /// The rig's blend shape whose weight drives it.
    pub blend_shape: u32,
    /// The blend shape weight at which exactly these offsets apply.
    pub weight: f32,
    pub offset_count: u32,
    /// The vertex that each offset moves, in ascending order.
    pub vertices: *const u32,
    /// In the mesh's space.
    pub offsets: *const ls_vec3,
    /// One for each offset, or NULL.
    pub normal_offsets: *const ls_vec3,
}

growable!(ls_shape_target_info {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mesh_info_init(info: *mut ls_mesh_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_shape_target_info_init(info: *mut ls_shape_target_info, size: usize) {
    // SAFETY: `info` is NULL or writable for `size` bytes.
    unsafe { sized::init(info, size) }
}

/// An array as C's type of the same layout; NULL if it is empty.
fn array_ptr<T, C>(items: &[T]) -> *const C {
    const { assert!(size_of::<T>() == size_of::<C>() && align_of::<T>() >= align_of::<C>()) };
    if items.is_empty() { std::ptr::null() } else { items.as_ptr().cast() }
}

/// Adds a reference, and returns the same handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mesh_retain(mesh: *const ls_mesh) -> *mut ls_mesh {
    // SAFETY: `mesh` is NULL or a live handle.
    unsafe { retain(mesh) }
}

/// Releases a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mesh_release(mesh: *mut ls_mesh) {
    // SAFETY: `mesh` is NULL or a reference that the host owns and gives up.
    unsafe { release(mesh) }
}

/// Reads a mesh's vertex, index and skinning arrays, to upload them to a GPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mesh_get_info(mesh: Option<&ls_mesh>, out: *mut ls_mesh_info) -> ls_status {
    guard(|| {
        let mesh = non_null(mesh, "the mesh")?;
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }?.write(ls_mesh_info {
            vertex_count: mesh.positions().len() as u32,
            triangle_count: mesh.triangles().len() as u32,
            joint_count: mesh.joints.len() as u32,
            influences_per_vertex: mesh.influences_per_vertex() as u32,
            shape_target_count: mesh.shape_targets().len() as u32,
            method: enum_to_c(Some(mesh.method()), &SKINNING_METHODS),
            is_rigid: mesh.is_rigid().into(),
            geometry_bind: mesh.geometry_bind().into(),
            name: mesh.name.as_ptr(),
            positions: array_ptr(mesh.positions()),
            normals: array_ptr(mesh.normals()),
            uvs: array_ptr(mesh.uvs()),
            source_points: array_ptr(mesh.source_points()),
            triangles: array_ptr(mesh.triangles().as_flattened()),
            joint_map: array_ptr(&mesh.joints),
            joint_indices: array_ptr(mesh.joint_indices()),
            joint_weights: array_ptr(mesh.joint_weights()),
            dual_quaternion_weights: array_ptr(mesh.dual_quaternion_weights()),
            ..Growable::defaults()
        });
        Ok(())
    })
}

/// Writes the inverse bind matrix of each entry of the mesh's joint map, without the geometry bind transform.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_mesh_inverse_binds(
    mesh: Option<&ls_mesh>,
    out: *mut ls_mat4,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let binds = non_null(mesh, "the mesh")?.inverse_binds().iter().map(|&bind| bind.into());
        // SAFETY: `out` is writable for `capacity` elements.
        unsafe { copy_out(out, capacity, binds, "matrices") }
    })
}

/// The number of meshes.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_mesh_count(rig: Option<&ls_rig>) -> u32 {
    rig.map_or(0, |rig| rig.meshes().len() as u32)
}

/// A mesh by index, borrowed from the rig.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_mesh(
    rig: Option<&ls_rig>,
    index: u32,
    out: Option<&mut MaybeUninit<*const ls_mesh>>,
) -> ls_status {
    guard(|| {
        let meshes = non_null(rig, "the rig")?.meshes();
        write_out(out, || {
            indexed(meshes.get(index as usize), index, meshes.len(), "mesh").map(std::sync::Arc::as_ptr)
        })
    })
}

/// Finds the index of the first mesh with this name, or else of the first whose path ends in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_find_mesh(
    rig: Option<&ls_rig>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `name` is NULL or a C string.
        let name = unsafe { text(name, "the mesh's name") }?;
        write_out(out, || Ok(non_null(rig, "the rig")?.find_mesh(name)? as u32))
    })
}

/// Reads one morph target of the mesh with this index. The targets of one blend shape are adjacent, in order
/// of weight.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_shape_target(
    rig: Option<&ls_rig>,
    mesh: u32,
    target: u32,
    out: *mut ls_shape_target_info,
) -> ls_status {
    guard(|| {
        let rig = non_null(rig, "the rig")?;
        let targets = rig.mesh(mesh as usize)?.shape_targets();
        let own = indexed(targets.get(target as usize), target, targets.len(), "shape target")?;
        // SAFETY: `out` is NULL or writable for its `struct_size`.
        unsafe { Report::new(out) }?.write(ls_shape_target_info {
            blend_shape: rig.blend_shape_of_target(mesh as usize, target as usize) as u32,
            weight: own.weight,
            offset_count: own.offsets.len() as u32,
            vertices: array_ptr(&own.indices),
            offsets: array_ptr(&own.offsets),
            normal_offsets: array_ptr(&own.normal_offsets),
            ..Growable::defaults()
        });
        Ok(())
    })
}

/// The number of distinct names among its meshes' blend shapes. A character has one weight for each.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_blend_shape_count(rig: Option<&ls_rig>) -> u32 {
    rig.map_or(0, |rig| rig.blend_shape_names().len() as u32)
}

/// A blend shape's name, borrowed from the rig.
#[unsafe(no_mangle)]
pub extern "C" fn ls_rig_blend_shape_name(
    rig: Option<&ls_rig>,
    index: u32,
    out: Option<&mut MaybeUninit<*const c_char>>,
) -> ls_status {
    guard(|| {
        let names = &non_null(rig, "the rig")?.mesh_list.shape_names;
        write_out(out, || Ok(indexed(names.get(index as usize), index, names.len(), "blend shape")?.as_ptr()))
    })
}

/// Finds the index of the blend shape with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_find_blend_shape(
    rig: Option<&ls_rig>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `name` is NULL or a C string.
        let name = unsafe { text(name, "the blend shape's name") }?;
        write_out(out, || Ok(non_null(rig, "the rig")?.find_blend_shape(name)? as u32))
    })
}

/// Writes each blend shape's default weight, which applies when no curve drives it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_default_blend_shape_weights(
    rig: Option<&ls_rig>,
    out: *mut f32,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let weights = non_null(rig, "the rig")?.default_blend_shape_weights().iter().copied();
        // SAFETY: `out` is writable for `capacity` elements.
        unsafe { copy_out(out, capacity, weights, "weights") }
    })
}

/// Writes each blend shape's weight: the value of the clip's curve with its name, or else its default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_sample_blend_shapes(
    rig: Option<&ls_rig>,
    playhead: Option<&ls_playhead>,
    out: *mut f32,
    capacity: usize,
) -> ls_status {
    // SAFETY: `out` is writable for `capacity` elements.
    unsafe { ls_rig_mix_blend_shapes(rig, playhead, playhead, 0.0, out, capacity) }
}

/// As ls_rig_sample_blend_shapes, for a blend of two clips. A weight of 0 gives exactly `from`, and 1 exactly
/// `to`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_rig_mix_blend_shapes(
    rig: Option<&ls_rig>,
    from: Option<&ls_playhead>,
    to: Option<&ls_playhead>,
    weight: f32,
    out: *mut f32,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let rig = non_null(rig, "the rig")?;
        // SAFETY: `out` is writable for `capacity` elements.
        let out = unsafe { buffer(out, capacity, rig.blend_shape_names().len(), "weights") }?;
        rig.mix_blend_shapes(non_null(from, "a playhead")?, non_null(to, "a playhead")?, weight, out)
    })
}
