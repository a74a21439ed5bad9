//! Describing sockets, limbs and trajectories.

use crate::Result;
use crate::constraints::{Limb, Socket, Trajectory, TrajectoryKeys};
use crate::ffi::arguments::{array, text};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use glam::{Quat, Vec2};
use std::ffi::c_char;
use std::sync::Arc;

/// A named place where a prop attaches.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_socket_desc {
    pub struct_size: u32,
    /// The joint that carries it, whose space and units it is in. Default: none, the host's transform.
    pub joint: u32,
    pub position: ls_vec3,
    pub rotation: ls_quat,
    /// How far goals can slide it along its negative axes: zero or less. Only a socket on a joint slides.
    pub slide_min: ls_vec3,
    /// How far goals can slide it along its positive axes: zero or more.
    pub slide_max: ls_vec3,
    pub name: *const c_char,
}

growable!(ls_socket_desc { joint: LS_NO_JOINT, rotation: Quat::IDENTITY.into() });

/// A named run of bones from one joint down to another, for LS_FRAME_LIMB targets.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_limb_desc {
    pub struct_size: u32,
    /// The joint at the fraction 0.
    pub root: u32,
    /// The joint at the fraction 1.
    pub end: u32,
    pub name: *const c_char,
}

growable!(ls_limb_desc { root: LS_NO_JOINT, end: LS_NO_JOINT });

/// A goal's target keyed over its phase. Each of the three arrays of values may be NULL.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_trajectory_desc {
    pub struct_size: u32,
    /// Key reduction drops keys that interpolation reproduces within this. In the frame's units. Default:
    /// 0.001.
    pub offset_tolerance: f32,
    /// Default: half a degree.
    pub angle_tolerance: f32,
    /// As a share of the face. Default: 0.001.
    pub surface_tolerance: f32,
    pub name: *const c_char,
    /// Ascending, from 0 to 1.
    pub phases: *const f32,
    /// Added to the target's position, in its frame.
    pub offsets: *const ls_vec3,
    /// Applied after the target's rotation, about the frame's axes.
    pub rotations: *const ls_quat,
    /// A u and a v for each key, in place of a surface frame's. On a round face, u goes the short way round.
    pub surface_points: *const f32,
    /// At most 10,000.
    pub key_count: usize,
}

growable!(ls_trajectory_desc {
    offset_tolerance: TrajectoryKeys::default().offset_tolerance,
    angle_tolerance: TrajectoryKeys::default().angle_tolerance,
    surface_tolerance: TrajectoryKeys::default().surface_tolerance,
});

impl ls_socket_desc {
    /// # Safety
    /// Its name is NULL or a C string.
    pub(super) unsafe fn socket(&self) -> Result<Socket> {
        Ok(Socket {
            // SAFETY: the caller guarantees that `self.name` is NULL or a C string.
            name: unsafe { text(self.name, "a socket's name") }?.into(),
            joint: optional_joint(self.joint),
            position: self.position.into(),
            rotation: self.rotation.into(),
            slide_min: self.slide_min.into(),
            slide_max: self.slide_max.into(),
        })
    }
}

impl ls_limb_desc {
    /// # Safety
    /// Its name is NULL or a C string.
    pub(super) unsafe fn limb(&self) -> Result<Limb> {
        // SAFETY: the caller guarantees that `self.name` is NULL or a C string.
        Ok(Limb::new(unsafe { text(self.name, "a limb's name") }?, self.root as usize, self.end as usize))
    }
}

impl ls_trajectory_desc {
    /// # Safety
    /// Its name is NULL or a C string, and its arrays are NULL or readable for `key_count` keys.
    pub(super) unsafe fn trajectory(&self) -> Result<Arc<Trajectory>> {
        // SAFETY: the caller meets this function's `# Safety` conditions.
        unsafe {
            let keys = TrajectoryKeys {
                offsets: self.keys(self.offsets)?,
                rotations: self.keys(self.rotations)?,
                surface_points: self.keys::<[f32; 2], Vec2>(self.surface_points.cast())?,
                offset_tolerance: self.offset_tolerance,
                angle_tolerance: self.angle_tolerance,
                surface_tolerance: self.surface_tolerance,
            };
            Trajectory::new(text(self.name, "a trajectory's name")?, &keys)
        }
    }

    /// # Safety
    /// `values` is one of its arrays.
    unsafe fn keys<C: Copy + Into<T>, T>(&self, values: *const C) -> Result<Vec<(f32, T)>> {
        let count = if values.is_null() { 0 } else { self.key_count };
        // SAFETY: the caller meets this function's `# Safety` conditions.
        let (phases, values) =
            unsafe { (array(self.phases, count, "phases")?, array(values, count, "a trajectory's keys")?) };
        Ok(phases.iter().zip(values).map(|(&phase, &value)| (phase, value.into())).collect())
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_socket_desc_init(desc: *mut ls_socket_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_limb_desc_init(desc: *mut ls_limb_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_trajectory_desc_init(desc: *mut ls_trajectory_desc, size: usize) {
    // SAFETY: `desc` is NULL or writable for `size` bytes.
    unsafe { sized::init(desc, size) }
}
