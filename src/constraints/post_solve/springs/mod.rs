//! Spring bones: the tail of each bone is a particle, held at the bone's length from its head.
//!
//! Chains are simulated in character space at a fixed rate, from their roots outwards, with a chain in each SIMD lane.
//! `layout` arranges the lanes, `clock` decides a frame's steps, and `step` takes one.

mod clock;
mod collider;
mod layout;
mod parts;
mod step;

pub(super) use clock::{SpringForces, SpringState};
pub(super) use layout::{SpringSystem, systems};
pub(in crate::constraints) use parts::{Extent, Link, Plane, Spring};
