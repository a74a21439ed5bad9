//! Spring bones and driven joints.

use crate::ffi::arguments::{buffer, non_null};
use crate::ffi::*;

/// Sets the wind velocity and the direction of gravity for spring bones, both in world space. A NULL `down`
/// is down in character space. They apply until they are set again. A stack whose setup has no springs
/// ignores them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_set_spring_forces(
    constraints: *mut ls_constraints,
    wind: Option<&ls_vec3>,
    down: Option<&ls_vec3>,
) -> ls_status {
    // SAFETY: `constraints` is NULL or a live handle.
    unsafe {
        with_stack(constraints, |stack| {
            stack.set_spring_forces((*non_null(wind, "the wind")?).into(), down.map(|&down| down.into()))
        })
    }
}

/// Writes the blend shape weights that pose drivers computed in the last solve, and leaves the other elements
/// unchanged. The array is in the order of the rig's blend shapes, as ls_skin_update takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ls_constraints_driven_blend_shapes(
    constraints: Option<&ls_constraints>,
    weights: *mut f32,
    capacity: usize,
) -> ls_status {
    read_stack(constraints, |stack| {
        // SAFETY: `weights` is NULL or writable for `capacity` elements.
        stack.driven_blend_shapes(unsafe { buffer(weights, capacity, capacity, "blend shape weights") }?)
    })
}
