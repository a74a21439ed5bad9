//! Goals on the root, of a character or a camera.

use crate::constraints::{Constraints, RootJudge, RootOptions, RootVerdict};
use crate::error::require;
use crate::ffi::arguments::{write_out, write_out_boxed};
use crate::ffi::sized::{self, growable};
use crate::ffi::*;
use glam::{Affine3A, BVec3, Vec3};
use std::ffi::c_void;
use std::mem::MaybeUninit;

/// The degrees of freedom in which goals may move a root. Combine them with |.
#[repr(u32)]
pub enum ls_root_freedom {
    LS_ROOT_MOVES_SIDEWAYS = 1,
    LS_ROOT_MOVES_UP = 2,
    LS_ROOT_MOVES_FORWARDS = 4,
    /// About its own X.
    LS_ROOT_PITCHES = 8,
    /// About the up axis.
    LS_ROOT_YAWS = 16,
    /// About its own Z.
    LS_ROOT_ROLLS = 32,
}

/// The host's response to a suggested world transform.
#[repr(u32)]
pub enum ls_root_verdict {
    /// Rejected: the limbs are solved from the character's current transform.
    LS_ROOT_REFUSE = 0,
    /// It becomes the stack's world transform, and the host moves its character there permanently.
    LS_ROOT_ACCEPT = 1,
    /// For this frame only: the limbs are solved from it and the host draws the character there, but keeps
    /// its own transform.
    LS_ROOT_ACCEPT_ONCE = 2,
}

/// Accepts or rejects a suggested world transform before the limbs are solved, by returning an
/// ls_root_verdict. It may adjust the transform that it accepts, for example after a collision.
pub type ls_root_callback = Option<unsafe extern "C" fn(user: *mut c_void, placement: *mut ls_mat4) -> u32>;

/// Options for goals with LS_SUBJECT_ROOT, which move the whole character.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ls_root_options {
    pub struct_size: u32,
    /// Bits of ls_root_freedom. Default: it moves freely and yaws.
    pub freedoms: u32,
    /// The up direction, in the world. Default: zero, for the character's own Y.
    pub up: ls_vec3,
    /// Accepts or rejects each suggested world transform. If NULL, every suggestion is rejected.
    pub judge: ls_root_callback,
    pub user: *mut c_void,
}

growable!(ls_root_options {
    freedoms: RootOptions::default().moves.bitmask() | RootOptions::default().turns.bitmask() << 3
});

impl RootJudge for Host<ls_root_options> {
    fn judge(&mut self, placement: &mut Affine3A) -> RootVerdict {
        let mut matrix = ls_mat4::from(*placement);
        // SAFETY: the host's own callback and pointer.
        let verdict = self.0.judge.map_or(0, |judge| unsafe { judge(self.0.user, &mut matrix) });
        let Ok(accepted) = matrix.affine("the placement") else { return RootVerdict::Refuse };
        *placement = accepted;
        [RootVerdict::Refuse, RootVerdict::Accept, RootVerdict::AcceptOnce]
            .get(verdict as usize)
            .copied()
            .unwrap_or_default()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_root_options_init(options: *mut ls_root_options, size: usize) {
    // SAFETY: `options` is NULL or writable for `size` bytes.
    unsafe { sized::init(options, size) }
}

/// Sets how goals move the root, and the callback that accepts the result. It allocates, and keeps the user
/// pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_root_options(
    constraints: *mut ls_constraints,
    options: *const ls_root_options,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `options` is NULL or readable for its `struct_size`.
    unsafe {
        with_stack(constraints, |stack| {
            let options = sized::read_options(options)?;
            require(options.freedoms < 64, "the freedoms", "bits of ls_root_freedom")?;
            let [moves, turns] = [0, 3].map(|first| {
                BVec3::from_array([0, 1, 2].map(|bit| options.freedoms >> (first + bit) & 1 == 1))
            });
            stack.set_root_options(RootOptions {
                moves,
                turns,
                up: Some(options.up.into()).filter(|&up| up != Vec3::ZERO),
            })?;
            stack.set_root_judge(options.judge.map(|_| Box::new(Host(options)) as _));
            Ok(())
        })
    }
}

/// The world transform that the root goals suggest; the stack's current one if there are none.
#[unsafe(no_mangle)]
pub extern "C" fn ls_constraints_root_suggestion(
    constraints: Option<&ls_constraints>,
    out: Option<&mut MaybeUninit<ls_mat4>>,
) -> ls_status {
    read_stack(constraints, |stack| write_out(out, || Ok(stack.root_suggestion().into())))
}

/// The world transform at which to draw the solved pose: the stack's own, or a suggestion that was accepted
/// with LS_ROOT_ACCEPT_ONCE. It is unrelated to the rig's placement.
#[unsafe(no_mangle)]
pub extern "C" fn ls_constraints_placement(
    constraints: Option<&ls_constraints>,
    out: Option<&mut MaybeUninit<ls_mat4>>,
) -> ls_status {
    read_stack(constraints, |stack| write_out(out, || Ok(stack.placement().into())))
}

/// Makes the suggestion the stack's world transform, when the host moves its character there permanently. A
/// goal at half weight then moves it no further, and one that fades out does not pull the character back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_accept_root(constraints: *mut ls_constraints) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe { change_stack(constraints, Constraints::accept_root) }
}

/// Creates a constraint stack for a camera that looks along -Z with +Y up. Its goals all have
/// LS_SUBJECT_ROOT. By default it may translate, yaw about the world's +Y and pitch; root options change
/// that. Destroy it with ls_constraints_destroy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_create_camera(
    options: *const ls_constraints_options,
    out: Option<&mut MaybeUninit<*mut ls_constraints>>,
) -> ls_status {
    guard(|| {
        // SAFETY: `options` is NULL or readable for its `struct_size`.
        let options = unsafe { sized::read_options(options) }?;
        write_out_boxed(out, || Constraints::for_camera(options.into()).map(Into::into))
    })
}

/// Solves a camera's goals and writes its transform. It starts from `start` or, if that is NULL, from the
/// last call's result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_solve_camera(
    constraints: *mut ls_constraints,
    start: *const ls_mat4,
    delta_seconds: f64,
    out: *mut ls_mat4,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle, and each matrix is NULL or valid. The two may alias, so
    // `start` is read before `out` is borrowed.
    unsafe {
        with_stack(constraints, |stack| {
            let start = start.as_ref().map(|start| start.affine("the camera's transform")).transpose()?;
            write_out(out.cast::<MaybeUninit<ls_mat4>>().as_mut(), || {
                Ok(stack.solve_camera(start, delta_seconds)?.into())
            })
        })
    }
}
