//! Pose operations and the animator, through the Rust API.

#[path = "../support/synthetic.rs"]
mod synthetic;

mod derived_clips;
mod fixtures;
mod graph_text;
mod mixing;
mod properties;
