//! Batches, against each character's own calls.

mod bits;
mod detail;
mod fixtures;
mod lanes;
mod ranges;
mod sharing;
#[cfg(feature = "usd")]
mod stages;
#[path = "../support/synthetic.rs"]
mod synthetic;
#[cfg(feature = "usd")]
mod walkers;
