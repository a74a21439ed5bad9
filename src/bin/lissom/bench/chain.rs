//! A character that blends two clips.

use super::measure::{FRAME, Subject, scattered};
use lissom::crowd::{Actor, Character, Motion};
use lissom::{Clip, Playhead, PlayheadOptions, Pose, Result, Rig};
use std::sync::Arc;

pub struct ChainCharacter {
    rig: Arc<Rig>,
    playheads: Vec<Playhead>,
    weight: f32,
}

impl ChainCharacter {
    /// Times, and weights from 0.2 to 0.8, are scattered by the index.
    pub fn new(rig: &Arc<Rig>, clips: &[&Arc<Clip>], index: usize) -> Result<Self> {
        let mut playheads = Vec::with_capacity(clips.len());
        for (clip, step) in clips.iter().zip([0.819_173, 0.671_044]) {
            let mut options = PlayheadOptions::default();
            options.start_time = scattered(index, step) * clip.duration();
            playheads.push(Playhead::new(rig, clip, options)?);
        }
        Ok(Self { rig: rig.clone(), playheads, weight: 0.2 + 0.6 * scattered(index, 0.549_7) as f32 })
    }
}

impl Actor for ChainCharacter {
    fn lend<R>(&mut self, body: impl FnOnce(Character) -> Result<R>) -> Result<R> {
        let motion = match &mut self.playheads[..] {
            [from, to] => Motion::Blend(from, to, self.weight),
            playheads => Motion::Clip(&mut playheads[0]),
        };
        body(Character::new(&self.rig, motion))
    }
}

impl Subject for ChainCharacter {
    fn frame(&mut self, pose: &mut Pose) -> Result<()> {
        self.playheads.iter_mut().try_for_each(|playhead| playhead.advance(FRAME))?;
        match &self.playheads[..] {
            [from, to] => pose.blend(from, to, self.weight),
            playheads => pose.sample(&playheads[0]),
        }
    }
}
