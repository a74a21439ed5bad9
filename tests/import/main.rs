//! Loading, through the Rust API. Expected positions are worked out by hand from the arms in `fixtures`.

#![cfg(all(feature = "usd", feature = "gltf", feature = "fbx", feature = "bvh"))]

#[path = "../support/corpus.rs"]
mod corpus;

mod bad_input;
mod bvh;
mod clip_files;
mod combining;
mod composition;
mod fbx;
mod fbx_reference;
mod fbx_takes;
mod formats;
mod generated;
mod gltf;
mod gltf_features;
mod guards;
mod names;
mod real_files;
mod scene;
mod skeletons;
mod sources;
mod usd_meshes;
mod usd_properties;
mod values;
mod vrm;
