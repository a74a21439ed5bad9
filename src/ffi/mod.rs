//! The C ABI: it checks arguments, calls the safe core, and holds no logic.
//!
//! Doc comments here become the header's. A pointer to one object arrives as an `Option` of a reference,
//! which is null-checked and needs no `unsafe`. The host must make every other pointer
//! NULL or valid for what its comment says; each `SAFETY` comment names the conditions that its block uses.

#![allow(unsafe_code, non_camel_case_types, missing_docs)]
#![allow(clippy::missing_safety_doc, reason = "the header states the rules for all exports")]

mod allocator;
mod animator;
mod asset;
mod base;
mod constraints;
mod cook;
mod crowd;
mod database;
mod ik;
mod import;
mod package;
mod pose;
mod retarget;
mod support;

pub use self::{
    allocator::*, animator::*, asset::*, base::*, constraints::*, cook::*, crowd::*, database::*, ik::*,
    import::*, package::*, pose::*, retarget::*,
};
use support::{arguments, sized};
