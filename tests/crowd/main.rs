//! Batches, against each character's own calls.

mod bits;
mod detail;
mod fixtures;
mod lanes;
mod ranges;
mod sharing;
#[path = "../support/synthetic.rs"]
mod synthetic;
