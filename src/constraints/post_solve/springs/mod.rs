//! Spring bones: the tail of each bone is a particle, held at the bone's length from its head.
//!
//! Chains are simulated in character space at a fixed rate, from their roots outwards. `layout` arranges them in rows,
//! `clock` decides a frame's steps, and `step` has the arithmetic of one. `chains` takes a step with one character's
//! chains in the SIMD lanes, and `characters` with the characters of a batch. Both give the same bits.

mod chains;
mod characters;
mod clock;
mod collider;
mod layout;
mod parts;
mod past;
mod path;
mod scene;
mod step;

pub(super) use characters::{Member, run_together};
pub(super) use clock::{SpringForces, SpringState};
pub(super) use layout::{SpringSystem, systems};
pub(in crate::constraints) use parts::{Extent, Link, Plane, Spring};
