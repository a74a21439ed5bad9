//! Loading, through the Rust API. Expected positions are worked out by hand from `fixtures/arm.usda`.

#![cfg(all(feature = "usd", feature = "gltf", feature = "fbx"))]

#[path = "../support/corpus.rs"]
mod corpus;

mod bad_input;
mod clip_files;
mod composition;
mod fbx_reference;
mod real_files;
mod scene;
mod skeletons;
mod sources;
mod values;
