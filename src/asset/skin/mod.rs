//! Meshes: what an engine draws, and how joints and blend shapes move it.

mod build;
mod builder;
pub(crate) mod extent;
mod influences;
mod list;
mod mesh;
mod runs;
mod shapes;
mod stored;
mod surface;

pub use builder::{Influences, MeshAttribute, MeshBuilder, MeshJoint, SkinningMethod};
pub(super) use influences::MAX_INFLUENCES;
pub(crate) use list::MeshList;
pub use mesh::Mesh;
pub use shapes::{BlendShape, BlendShapeKeys, ShapeTarget};

/// A mesh's fault, before it is given the mesh's name.
type Checked<T> = Result<T, String>;

/// The most influences, and the most offsets, that a mesh may come to once its seams are split. A small
/// damaged file could otherwise ask for more memory than there is.
const MAX_ENTRIES: usize = 1 << 26;

fn require_length(found: usize, needed: usize, what: &str, of: &str) -> Checked<()> {
    if found == needed { Ok(()) } else { Err(format!("it has {found} {what} for {needed} {of}")) }
}

fn require_finite<T: Copy>(values: &[T], is_finite: fn(T) -> bool, what: &str) -> Checked<()> {
    match values.iter().position(|&value| !is_finite(value)) {
        Some(index) => Err(format!("{what} {index} is not finite")),
        None => Ok(()),
    }
}

fn require_points(indices: &[u32], points: usize, what: &str) -> Checked<()> {
    match indices.iter().position(|&point| point as usize >= points) {
        Some(at) => Err(format!("{what} {at} names point {}, but there are {points}", indices[at])),
        None => Ok(()),
    }
}

fn check_dual_quaternion_weights(weights: &[f32], points: usize) -> Checked<()> {
    require_length(
        weights.len(),
        if weights.is_empty() { 0 } else { points },
        "dual quaternion weights",
        "points",
    )?;
    crate::bytes::ensure(
        weights.iter().all(|weight| (0.0..=1.0).contains(weight)),
        "a dual quaternion weight is not from 0 to 1",
    )
}
