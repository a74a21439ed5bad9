//! Resource limits for a load, and the usage counted against them.

use crate::error::{Error, Result};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Each limit is for one file together with all that it refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadLimits {
    /// The bytes that are read.
    pub file_bytes: u64,
    /// The bytes that are unzipped or decoded from them.
    pub unpacked_bytes: u64,
    /// The keys of all channels of all clips.
    pub keys: u64,
    /// The depth of USD's prims, dictionaries and packages, up to [`LoadLimits::MAX_NESTING`]. The depth of
    /// a skeleton is not limited.
    pub nesting: u32,
    /// The joints of a skeleton. No skeleton has more than 65,535.
    pub joints: u32,
    /// USD layers, or glTF buffers in files of their own.
    pub layers: u32,
    /// The prims of a composed USD scene, or the nodes of another.
    pub nodes: u32,
}

impl LoadLimits {
    /// Sets the limit that has a field's name. Returns false if there is no such limit.
    pub fn set(&mut self, name: &str, number: u64) -> bool {
        let narrow = u32::try_from(number).unwrap_or(u32::MAX);
        match name {
            "file_bytes" => self.file_bytes = number,
            "unpacked_bytes" => self.unpacked_bytes = number,
            "keys" => self.keys = number,
            "nesting" => self.nesting = narrow,
            "joints" => self.joints = narrow,
            "layers" => self.layers = narrow,
            "nodes" => self.nodes = narrow,
            _ => return false,
        }
        true
    }

    /// The limits that apply unless an option changes them.
    pub const DEFAULT: Self = Self {
        file_bytes: 1 << 30,
        unpacked_bytes: 1 << 30,
        keys: 16_000_000,
        nesting: 128,
        joints: 16_384,
        layers: 20_000,
        nodes: 200_000,
    };

    /// The highest that `nesting` can be set.
    pub const MAX_NESTING: u32 = 2048;
}

impl Default for LoadLimits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

#[derive(Clone, Copy)]
pub(super) enum Limit {
    FileBytes,
    UnpackedBytes,
    Keys,
    Nesting,
    Joints,
    Layers,
    Nodes,
    /// The composition arcs that make up one prim. It grows with the limit on nesting.
    Arcs,
}

/// What one file has used so far.
pub(super) struct Budget {
    limits: LoadLimits,
    spent: [AtomicU64; 8],
    /// The first limit exceeded. It is kept here because readers turn a layer's or mesh's errors into warnings.
    exceeded: OnceLock<Error>,
}

impl Budget {
    pub(super) fn new(limits: LoadLimits) -> Self {
        Self { limits, spent: Default::default(), exceeded: OnceLock::new() }
    }

    fn describe(&self, limit: Limit) -> (u64, &'static str, &'static str) {
        let limits = &self.limits;
        match limit {
            Limit::FileBytes => (limits.file_bytes, "bytes", "file_bytes"),
            Limit::UnpackedBytes => (limits.unpacked_bytes, "bytes once unpacked", "unpacked_bytes"),
            Limit::Keys => (limits.keys, "keys", "keys"),
            Limit::Nesting => (limits.nesting.into(), "levels of nesting", "nesting"),
            Limit::Joints => (limits.joints.into(), "joints", "joints"),
            Limit::Layers => (limits.layers.into(), "layers", "layers"),
            Limit::Nodes => (limits.nodes.into(), "prims or nodes", "nodes"),
            Limit::Arcs => (8 * u64::from(limits.nesting), "composition arcs in one prim", "nesting"),
        }
    }

    pub(super) fn left(&self, limit: Limit) -> u64 {
        self.describe(limit).0.saturating_sub(self.spent[limit as usize].load(Relaxed))
    }

    /// Records that the file has exceeded a limit.
    pub(super) fn exceed(&self, limit: Limit) -> Error {
        let (max, what, option) = self.describe(limit);
        self.exceeded.get_or_init(|| Error::LimitExceeded { most: max, what, option }).clone()
    }

    /// Fails if there is no room for `amount`, or if any limit has been exceeded.
    pub(super) fn check(&self, limit: Limit, amount: usize) -> Result<()> {
        if amount as u64 > self.left(limit) { Err(self.exceed(limit)) } else { self.status() }
    }

    pub(super) fn spend(&self, limit: Limit, amount: usize) -> Result<()> {
        self.check(limit, amount)?;
        self.spent[limit as usize].fetch_add(amount as u64, Relaxed);
        Ok(())
    }

    /// Fails with the first limit that was exceeded, if any.
    pub(super) fn status(&self) -> Result<()> {
        self.exceeded.get().cloned().map_or(Ok(()), Err)
    }
}
