//! Loading, through the Rust API. Expected positions are worked out by hand from `fixtures/arm.usda`.

#![cfg(feature = "usd")]

#[path = "../support/corpus.rs"]
mod corpus;

mod bad_input;
mod clip_files;
mod composition;
mod real_files;
mod scene;
mod skeletons;
mod sources;
mod values;
