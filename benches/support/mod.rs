//! What the benchmarks share. Include it with `#[path = "../support/mod.rs"] mod support;`.

#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod baseline;
#[cfg(feature = "allocator")]
pub mod batched;
pub mod character;
pub mod rigs;
pub mod rounds;
pub mod workload;
