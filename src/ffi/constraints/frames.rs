//! The frames that the host fills in.

use super::{ls_constraints, with_stack};
use crate::Result;
use crate::ffi::arguments::{non_null, text};
use crate::ffi::*;
use glam::Affine3A;
use std::ffi::c_char;

fn frame(transform: Option<&ls_mat4>) -> Result<Affine3A> {
    non_null(transform, "the frame's transform")?.affine("the frame's transform")
}

/// Binds an entity (any id of the host's) and its world transform to a named slot that goals can target. Call
/// it again as the entity moves. If the entity changes, goals blend over to the new one, and the slot's
/// sockets are cleared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_bind(
    constraints: *mut ls_constraints,
    slot: *const c_char,
    entity: u64,
    transform: Option<&ls_mat4>,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `slot` is NULL or a C string.
    unsafe { with_stack(constraints, |stack| stack.bind(text(slot, "the slot")?, entity, frame(transform)?)) }
}

/// Gives the entity in a slot a socket, at a transform relative to the entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_bind_socket(
    constraints: *mut ls_constraints,
    slot: *const c_char,
    socket: *const c_char,
    transform: Option<&ls_mat4>,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `slot` and `socket` are NULL or C strings.
    unsafe {
        with_stack(constraints, |stack| {
            stack.bind_socket(text(slot, "the slot")?, text(socket, "the socket")?, frame(transform)?)
        })
    }
}

/// Unbinds a slot, if it is bound. Its goals fade out from its last transform.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_unbind(
    constraints: *mut ls_constraints,
    slot: *const c_char,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `slot` is NULL or a C string.
    unsafe { with_stack(constraints, |stack| text(slot, "the slot").map(|slot| stack.unbind(slot))) }
}

/// Sets the world transform of a named LS_FRAME_PROVIDED frame, for the next solve only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_provide_frame(
    constraints: *mut ls_constraints,
    name: *const c_char,
    transform: Option<&ls_mat4>,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle; `name` is NULL or a C string.
    unsafe {
        with_stack(constraints, |stack| {
            stack.provide_frame(text(name, "the frame's name")?, frame(transform)?)
        })
    }
}
