//! Spring bones and driven joints.

use crate::ffi::arguments::{buffer, non_null};
use crate::ffi::*;

/// Sets the wind's velocity in the world, and the direction in which gravity pulls springs there; NULL is down in
/// character space. They last until they are set again. A stack whose setup has no springs ignores them.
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

/// Writes the weights that pose drivers gave blend shapes in the last solve, and leaves the others. The array is in
/// the order of the rig's blend shapes, as ls_skin_update takes it.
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
