use crate::ffi::arguments::{
    array, buffer, copy_out, enum_from_c, enum_to_c, non_null, shared, writable, write_out, write_out_boxed,
};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use crate::{Pose, PoseOptions, Result, RotationBlend, SimdLevel};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// A SIMD instruction set. All give bit-identical results.
#[repr(u32)]
pub enum ls_simd_level {
    /// The level that the environment variable LISSOM_SIMD names, or else the machine's fastest.
    LS_SIMD_AUTO = 0,
    /// The reference code, one joint at a time.
    LS_SIMD_PLAIN = 1,
    LS_SIMD_SSE2 = 2,
    LS_SIMD_SSE4_2 = 3,
    LS_SIMD_AVX2 = 4,
    LS_SIMD_AVX512 = 5,
    LS_SIMD_NEON = 6,
    LS_SIMD_WASM = 7,
}

pub(in crate::ffi) const SIMD_LEVELS: [Option<SimdLevel>; 8] = {
    use SimdLevel::*;
    [None, Some(Plain), Some(Sse2), Some(Sse42), Some(Avx2), Some(Avx512), Some(Neon), Some(Wasm)]
};

/// How a blend interpolates rotations. Both take the shortest arc.
#[repr(u32)]
pub enum ls_rotation_blend {
    /// Normalised linear interpolation, in SIMD.
    LS_BLEND_NLERP = 0,
    /// Spherical linear interpolation, at constant angular speed. Several times slower.
    LS_BLEND_SLERP = 1,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_pose_options {
    pub struct_size: u32,
    /// An ls_simd_level. One that the machine lacks gives LS_ERROR_UNSUPPORTED. Default: auto.
    pub simd_level: u32,
    /// An ls_rotation_blend. Default: nlerp.
    pub rotation_blend: u32,
}

growable!(ls_pose_options {});

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_options_init(options: *mut ls_pose_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

/// Whether this machine supports an ls_simd_level.
#[unsafe(no_mangle)]
pub extern "C" fn ls_simd_is_available(level: u32) -> ls_bool {
    SIMD_LEVELS.get(level as usize).is_some_and(|level| level.is_none_or(SimdLevel::is_available)).into()
}

/// Creates a pose, initialised to the rig's rest pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_create(
    rig: *const ls_rig,
    options: *const ls_pose_options,
    out: Option<&mut MaybeUninit<*mut ls_pose>>,
) -> ls_status {
    const BLENDS: [RotationBlend; 2] = [RotationBlend::Nlerp, RotationBlend::Slerp];
    guard(|| {
        // SAFETY: `rig` is NULL or a live handle; `options` is NULL or readable for its `struct_size`.
        let (rig, options) = unsafe { (shared(rig, "the rig")?, sized::read_options(options)?) };
        let simd = enum_from_c(options.simd_level, &SIMD_LEVELS, "simd_level")?;
        let rotation_blend = enum_from_c(options.rotation_blend, &BLENDS, "rotation_blend")?;
        write_out_boxed(out, || Pose::new(&rig, PoseOptions { simd, rotation_blend }))
    })
}

/// Frees a pose. The call is ignored inside a callback of a constraint stack that is solving this pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_destroy(pose: *mut ls_pose) {
    // SAFETY: `pose` is NULL or from `ls_pose_create`, and is freed only if no solve is using it.
    unsafe {
        if pose.as_ref().is_some_and(|pose| !pose.is_being_solved()) {
            drop(Box::from_raw(pose));
        }
    }
}

/// The pose's rig, borrowed from the pose.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_rig(pose: Option<&ls_pose>) -> *const ls_rig {
    pose.map_or(std::ptr::null(), |pose| Arc::as_ptr(pose.rig()))
}

/// The ls_simd_level that the pose's calls use.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_simd_level(pose: Option<&ls_pose>) -> u32 {
    enum_to_c(pose.map(Pose::simd_level), &SIMD_LEVELS)
}

/// Resets the pose to the rig's rest pose.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_set_rest(pose: Option<&mut ls_pose>) -> ls_status {
    guard(|| writable(pose, "the pose").map(Pose::set_rest))
}

/// Samples a clip into the pose, at its playhead's time.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_set_sample(
    pose: Option<&mut ls_pose>,
    playhead: Option<&ls_playhead>,
) -> ls_status {
    guard(|| writable(pose, "the pose")?.sample(non_null(playhead, "the playhead")?))
}

/// Samples only the joints whose weight in the mask is above zero, at full weight, and leaves the others
/// unchanged.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_set_sample_masked(
    pose: Option<&mut ls_pose>,
    playhead: Option<&ls_playhead>,
    mask: Option<&ls_mask>,
) -> ls_status {
    guard(|| {
        writable(pose, "the pose")?
            .sample_masked(non_null(playhead, "the playhead")?, non_null(mask, "the mask")?)
    })
}

/// Samples two clips, each at its playhead's time, and blends them into the pose. A weight of 0 gives exactly
/// `from`, and 1 exactly `to`.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_set_blend(
    pose: Option<&mut ls_pose>,
    from: Option<&ls_playhead>,
    to: Option<&ls_playhead>,
    weight: f32,
) -> ls_status {
    guard(|| {
        writable(pose, "the pose")?.blend(
            non_null(from, "the first playhead")?,
            non_null(to, "the second playhead")?,
            weight,
        )
    })
}

/// Sets every joint's transform, relative to its parent. The count must be the rig's joint count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_set_local_transforms(
    pose: Option<&mut ls_pose>,
    transforms: *const ls_transform,
    count: usize,
) -> ls_status {
    guard(|| {
        // SAFETY: `transforms` is readable for `count` elements.
        let transforms = unsafe { array(transforms, count, "the transforms") }?;
        writable(pose, "the pose")?.set_locals(transforms.iter().map(|&transform| transform.into()))
    })
}

/// Sets one joint's transform, relative to its parent.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_set_local_transform(
    pose: Option<&mut ls_pose>,
    joint: u32,
    transform: Option<&ls_transform>,
) -> ls_status {
    guard(|| {
        writable(pose, "the pose")?
            .set_local_transform(joint as usize, &(*non_null(transform, "the transform")?).into())
    })
}

/// Writes every joint's transform, relative to its parent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_local_transforms(
    pose: Option<&ls_pose>,
    out: *mut ls_transform,
    capacity: usize,
) -> ls_status {
    // SAFETY: `out` is writable for `capacity` elements.
    guard(|| unsafe {
        copy_out(out, capacity, non_null(pose, "the pose")?.local_transforms().map(Into::into), "transforms")
    })
}

/// One joint's transform, relative to its parent.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_local_transform(
    pose: Option<&ls_pose>,
    joint: u32,
    out: Option<&mut MaybeUninit<ls_transform>>,
) -> ls_status {
    guard(|| write_out(out, || Ok(non_null(pose, "the pose")?.local_transform(joint as usize)?.into())))
}

/// One joint's transform in model space. It visits only the joint's ancestors.
#[unsafe(no_mangle)]
pub extern "C" fn ls_pose_model_transform(
    pose: Option<&ls_pose>,
    joint: u32,
    out: Option<&mut MaybeUninit<ls_mat4>>,
) -> ls_status {
    guard(|| write_out(out, || Ok(non_null(pose, "the pose")?.model_transform(joint as usize)?.into())))
}

/// # Safety
/// `out` is NULL or writable for `capacity` matrices of `FLOATS` floats.
#[inline(always)]
unsafe fn write_matrices<const FLOATS: usize>(
    pose: Option<&mut Pose>,
    out: *mut [f32; FLOATS],
    capacity: usize,
    write: impl FnOnce(&mut Pose, &mut [[f32; FLOATS]]) -> Result<()>,
) -> ls_status {
    guard(|| {
        let pose = non_null(pose, "the pose")?;
        // SAFETY: the caller guarantees that `out` is writable for `capacity` elements.
        write(pose, unsafe { buffer(out, capacity, pose.joint_count(), "matrices") }?)
    })
}

/// Writes every joint's transform in model space.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_model_transforms(
    pose: Option<&mut ls_pose>,
    out: *mut ls_mat4,
    capacity: usize,
) -> ls_status {
    // SAFETY: `out` is writable for `capacity` elements.
    unsafe { write_matrices(pose, out.cast(), capacity, Pose::model_matrices) }
}

/// Writes the skinning matrix palette, in model space: for each joint its model transform, times its inverse
/// bind, times the geometry bind. The buffer is never read, so it may be mapped GPU memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_skinning_matrices(
    pose: Option<&mut ls_pose>,
    out: *mut ls_mat4,
    capacity: usize,
) -> ls_status {
    // SAFETY: `out` is writable for `capacity` elements.
    unsafe { write_matrices(pose, out.cast(), capacity, Pose::skinning_matrices) }
}

/// As ls_pose_skinning_matrices, as 3x4 matrices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_pose_skinning_matrices_3x4(
    pose: Option<&mut ls_pose>,
    out: *mut ls_mat3x4,
    capacity: usize,
) -> ls_status {
    // SAFETY: `out` is writable for `capacity` elements.
    unsafe { write_matrices(pose, out.cast(), capacity, Pose::skinning_matrices_3x4) }
}
