//! Batches, against each character's own calls.

mod bits;
mod cast;
mod detail;
mod ranges;
mod sharing;
#[path = "../support/synthetic.rs"]
mod synthetic;
