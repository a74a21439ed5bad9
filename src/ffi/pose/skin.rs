//! A character's skin: palettes, bounds and vertices.

use crate::ffi::arguments::{array, buffer, enum_from_c, non_null, shared, write_out, write_out_boxed};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::{Palette, Result, Skin, SkinFrame, SkinOptions};
use std::mem::MaybeUninit;

/// Pass it as a mesh index to get the rig's palette, which is that of ls_pose_skinning_matrices.
pub const LS_RIG_PALETTE: u32 = 0xffff_ffff;

/// Which of a skin's two frames to read.
#[repr(u32)]
pub enum ls_skin_frame {
    /// The frame of the last ls_skin_update.
    LS_SKIN_CURRENT = 0,
    /// The frame before that, for motion vectors.
    LS_SKIN_PREVIOUS = 1,
}

/// A dual quaternion: a rotation, then a translation t.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ls_dual_quat {
    /// The rotation, with a w of zero or more.
    pub real: ls_quat,
    /// Half of t, times the rotation.
    pub dual: ls_quat,
}

/// An axis-aligned bounding box.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ls_bounds {
    pub low: ls_vec3,
    pub high: ls_vec3,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_skin_options {
    pub struct_size: u32,
    /// An ls_simd_level. Default: auto.
    pub simd_level: u32,
    /// The ls_skinning_method for the vertices and bounds of every mesh. Default: each mesh's own.
    pub method: u32,
}

growable!(ls_skin_options {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_skin_options_init(options: *mut ls_skin_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

fn palette(mesh: u32) -> Palette {
    if mesh == LS_RIG_PALETTE { Palette::Rig } else { Palette::Mesh(mesh as usize) }
}

fn skin_frame(frame: u32) -> Result<SkinFrame> {
    enum_from_c(frame, &[SkinFrame::Current, SkinFrame::Previous], "the frame")
}

/// As [`buffer`], where NULL means that it is not wanted.
unsafe fn optional_buffer<'a, T>(
    data: *mut T,
    capacity: usize,
    needed: usize,
    what: &'static str,
) -> Result<Option<&'a mut [T]>> {
    // SAFETY: the caller guarantees that `data` is writable for `capacity` elements.
    (!data.is_null()).then(|| unsafe { buffer(data, capacity, needed, what) }).transpose()
}

/// Refuses two outputs of `count` elements that share memory.
fn require_apart<A, B>(first: *mut A, second: *mut B, count: usize) -> Result<()> {
    let end = |start: usize, size: usize| start.saturating_add(size.saturating_mul(count));
    let (a, b) = (first.addr(), second.addr());
    let is_apart = a == 0 || b == 0 || end(a, size_of::<A>()) <= b || end(b, size_of::<B>()) <= a;
    crate::error::require(is_apart, "the two buffers", "apart")
}

/// Creates a skin, which turns one character's pose into palettes, morph weights, bounds or skinned vertices
/// for the rig's meshes. It starts in the rest pose, and all its outputs are in model space.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_skin_create(
    rig: *const ls_rig,
    options: *const ls_skin_options,
    out: Option<&mut MaybeUninit<*mut ls_skin>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `rig` is NULL or a live handle; `options` is NULL or readable for its `struct_size`.
        let (rig, options) = unsafe { (shared(rig, "the rig")?, sized::read_options(options)?) };
        let simd = enum_from_c(options.simd_level, &SIMD_LEVELS, "simd_level")?;
        let method = enum_from_c(options.method, &SKINNING_METHODS, "a skin's method")?;
        write_out_boxed(out, || Skin::new(&rig, SkinOptions { simd, method }))
    })
}

/// Frees a skin.
#[unsafe(no_mangle)]
pub extern "C" fn ls_skin_destroy(skin: Option<Box<ls_skin>>) {
    drop(skin);
}

/// Updates the skin from a pose; the current frame becomes the previous one. Call it once a frame, after the
/// last change to the pose. Pass a weight for each of the rig's blend shapes, or none for their defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_skin_update(
    skin: Option<&mut ls_skin>,
    pose: Option<&mut ls_pose>,
    weights: *const f32,
    weight_count: usize,
) -> ls_status {
    guard(|| {
        // SAFETY: `weights` is readable for `weight_count` elements.
        let weights = unsafe { array(weights, weight_count, "the weights") }?;
        non_null(skin, "the skin")?.update(non_null(pose, "the pose")?, weights)
    })
}

/// Discards the previous frame, for a teleport or a camera cut: the next update sets both frames, so it
/// produces no motion vectors.
#[unsafe(no_mangle)]
pub extern "C" fn ls_skin_cut(skin: Option<&mut ls_skin>) -> ls_status {
    guard(|| non_null(skin, "the skin").map(Skin::cut))
}

/// Writes a mesh's palette, or LS_RIG_PALETTE, for an ls_skin_frame: for each entry of the joint map its model
/// transform, times its inverse bind, times the mesh's geometry bind. The buffer is never read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_skin_matrices(
    skin: Option<&ls_skin>,
    mesh: u32,
    frame: u32,
    out: *mut ls_mat4,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let skin = non_null(skin, "the skin")?;
        // SAFETY: `out` is writable for `capacity` elements.
        let out = unsafe { buffer(out.cast(), capacity, skin.palette_size(palette(mesh))?, "matrices") }?;
        skin.matrices(palette(mesh), skin_frame(frame)?, out)
    })
}

/// As ls_skin_matrices, as 3x4 matrices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_skin_matrices_3x4(
    skin: Option<&ls_skin>,
    mesh: u32,
    frame: u32,
    out: *mut ls_mat3x4,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let skin = non_null(skin, "the skin")?;
        // SAFETY: `out` is writable for `capacity` elements.
        let out = unsafe { buffer(out.cast(), capacity, skin.palette_size(palette(mesh))?, "matrices") }?;
        skin.matrices_3x4(palette(mesh), skin_frame(frame)?, out)
    })
}

/// As ls_skin_matrices, as unit dual quaternions. Those cannot hold scale, shear or mirroring, which go to
/// the stretch matrices instead. The stretches apply first and may be NULL; they are the identity where the
/// joints and the geometry bind are rigid. The capacity is that of each buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_skin_dual_quaternions(
    skin: Option<&ls_skin>,
    mesh: u32,
    frame: u32,
    out: *mut ls_dual_quat,
    out_stretches: *mut ls_mat3x4,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let skin = non_null(skin, "the skin")?;
        let needed = skin.palette_size(palette(mesh))?;
        require_apart(out, out_stretches, needed.min(capacity))?;
        // SAFETY: `out` is writable for `capacity` elements; `out_stretches` is writable for `capacity`
        // elements.
        let (out, stretches) = unsafe {
            let out = buffer(out.cast(), capacity, needed, "dual quaternions")?;
            (out, optional_buffer(out_stretches.cast(), capacity, needed, "stretches")?)
        };
        skin.dual_quaternions(palette(mesh), skin_frame(frame)?, out, stretches)
    })
}

/// Writes the weight of each of a mesh's morph targets, with in-betweens resolved: a GPU adds each target's
/// offsets times its weight, and then skins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_skin_target_weights(
    skin: Option<&ls_skin>,
    mesh: u32,
    frame: u32,
    out: *mut f32,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let skin = non_null(skin, "the skin")?;
        let needed = skin.rig().mesh(mesh as usize)?.shape_targets().len();
        // SAFETY: `out` is writable for `capacity` elements.
        let out = unsafe { buffer(out, capacity, needed, "weights") }?;
        skin.target_weights(mesh as usize, skin_frame(frame)?, out)
    })
}

/// A conservative bounding box of the vertices that ls_skin_vertices would give, computed without visiting
/// them.
#[unsafe(no_mangle)]
pub extern "C" fn ls_skin_bounds(
    skin: Option<&mut ls_skin>,
    mesh: u32,
    frame: u32,
    out: Option<&mut MaybeUninit<ls_bounds>>,
) -> ls_status {
    let bounds = || non_null(skin, "the skin")?.bounds(mesh as usize, skin_frame(frame)?);
    guard(|| {
        write_out(out, || {
            bounds().map(|bounds| ls_bounds { low: bounds.min.into(), high: bounds.max.into() })
        })
    })
}

/// Skins a mesh on the CPU, after its blend shapes. Either buffer may be NULL; the capacity is that of each.
/// Normals have unit length, or are zero where the pose flattens the mesh. The buffers are read back, so they
/// should not be memory that a GPU maps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_skin_vertices(
    skin: Option<&mut ls_skin>,
    mesh: u32,
    frame: u32,
    out_positions: *mut ls_vec3,
    out_normals: *mut ls_vec3,
    capacity: usize,
) -> ls_status {
    guard(|| {
        let skin = non_null(skin, "the skin")?;
        let needed = skin.rig().mesh(mesh as usize)?.positions().len();
        non_null((!out_positions.is_null() || !out_normals.is_null()).then_some(()), "one of the buffers")?;
        require_apart(out_positions, out_normals, needed.min(capacity))?;
        // SAFETY: both buffers are NULL or writable for `capacity` elements, and do not overlap. `Vec3` has
        // the layout of `ls_vec3`.
        let (positions, normals) = unsafe {
            let positions = optional_buffer(out_positions.cast(), capacity, needed, "positions")?;
            (positions, optional_buffer(out_normals.cast(), capacity, needed, "normals")?)
        };
        skin.vertices(mesh as usize, skin_frame(frame)?, positions, normals)
    })
}
