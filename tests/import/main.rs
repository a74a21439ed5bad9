//! Loading, through the Rust API. Expected positions are worked out by hand from the arms in `fixtures`.

#![cfg(all(feature = "usd", feature = "gltf", feature = "fbx"))]

#[path = "../support/corpus.rs"]
mod corpus;

mod bad_input;
mod clip_files;
mod composition;
mod fbx;
mod fbx_reference;
mod formats;
mod generated;
mod gltf;
mod guards;
mod names;
mod real_files;
mod scene;
mod skeletons;
mod sources;
mod usd_meshes;
mod values;
