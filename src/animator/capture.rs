//! The format of a recording of an animator's inputs.
//!
//! A capture is a [`Header`], then [`Input`]s, all as postcard values. The first input is a checkpoint.

use super::graph::StateChange;
use super::slot_plays::SlotInput;
use super::warp::Warp;
use crate::math::RootTransform;
use glam::DVec3;
use serde::{Deserialize, Serialize};

pub(super) const FORMAT: [u8; 4] = *b"LSI2";

#[derive(Serialize, Deserialize)]
pub(super) struct Header<'a> {
    pub(super) format: [u8; 4],
    pub(super) graph: &'a str,
    pub(super) event_capacity: usize,
    pub(super) units_per_metre: f64,
    pub(super) is_slerped: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Input {
    /// `outcome` is a hash of the tick's results.
    Tick {
        seconds: f64,
        outcome: u32,
    },
    /// A checkpoint of this many bytes follows.
    Restore(usize),
    Bool(usize, bool),
    Int(usize, i32),
    Float(usize, f32),
    Trigger(usize),
    Rate(f32),
    Play(StateChange),
    Seek {
        layer: usize,
        seconds: f64,
    },
    Location(RootTransform),
    Accept(RootTransform),
    Warp(Warp),
    CancelWarp,
    Origin(DVec3),
    Slot(SlotInput),
}

/// A recording of an animator's inputs, with its graph's text and its state when recording started.
#[derive(Debug)]
pub struct Capture {
    buffer: Box<[u8]>,
    length: usize,
    is_cut_short: bool,
}

impl Capture {
    pub(super) fn new(buffer: Box<[u8]>) -> Self {
        Self { buffer, length: 0, is_cut_short: false }
    }

    /// The recorded bytes, for a file or for [`Replay::new`].
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    /// Whether recording stopped early, because the buffer was full or the graph was swapped. The recorded
    /// part still replays.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// Appends a value, reserves `extra` bytes after it and returns those bytes. After one value has not
    /// fitted, nothing more is appended.
    pub(super) fn add(&mut self, value: &impl Serialize, extra: usize) -> Option<&mut [u8]> {
        let written = postcard::to_slice(value, &mut self.buffer[self.length..]).map(|written| written.len());
        let end = written.ok().map(|written| self.length + written + extra);
        let end = end.filter(|&end| end <= self.buffer.len() && !self.is_cut_short);
        self.is_cut_short = end.is_none();
        self.length = end?;
        Some(&mut self.buffer[self.length - extra..self.length])
    }

    pub(super) fn cut_short(&mut self) {
        self.is_cut_short = true;
    }
}
