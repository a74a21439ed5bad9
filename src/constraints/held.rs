//! The last solve's correction, which is laid over the live animation until the next solve.

use crate::math::{Transform, quat};
use crate::pose::Pose;
use glam::{Quat, Vec4};
use serde::{Deserialize, Serialize};

/// A turn or a shift of one joint, in the space of its parent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct JointDelta {
    pub(super) value: [f32; 4],
    pub(super) joint: u16,
    pub(super) is_shift: bool,
}

impl JointDelta {
    /// A negative share undoes it.
    fn scaled(self, share: f32) -> Self {
        let value = Vec4::from(self.value);
        let value = match self.is_shift {
            true => value * share,
            false if share == -1.0 => Quat::from_vec4(value).conjugate().into(),
            false if share == 1.0 => value,
            false => quat::slerp(Quat::IDENTITY, Quat::from_vec4(value), share).into(),
        };
        Self { value: value.into(), ..self }
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.joint, self.is_shift) == (other.joint, other.is_shift)
    }

    /// A share of the shortest way to a like delta.
    fn towards(self, other: Self, share: f32) -> Self {
        let value = match self.is_shift {
            true => Vec4::from(self.value) + (Vec4::from(other.value) - Vec4::from(self.value)) * share,
            false => quat::slerp(Quat::from_array(self.value), Quat::from_array(other.value), share).into(),
        };
        Self { value: value.into(), ..self }
    }

    /// This delta followed by a like one.
    fn then(self, next: Self) -> Self {
        let value = match self.is_shift {
            true => Vec4::from(self.value) + Vec4::from(next.value),
            false => quat::mul(Quat::from_array(next.value), Quat::from_array(self.value)).into(),
        };
        Self { value: value.into(), ..self }
    }

    fn apply(self, pose: &mut Pose) {
        let mut local = pose.local(self.joint.into());
        match self.is_shift {
            true => local.translation += Vec4::from(self.value).truncate(),
            false => {
                local.rotation = quat::renormalize(quat::mul(Quat::from_array(self.value), local.rotation))
            }
        }
        pose.correct(self.joint.into(), &local);
    }
}

/// While goals fade under a solve interval, the pose passes from one solve's correction to the next over the
/// frames between them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Crossfade {
    /// So many deltas at the start of the list are the correction that is fading out.
    pub(super) previous: u32,
    frame: u32,
    frames: u32,
}

impl Crossfade {
    pub(super) fn is_valid(&self) -> bool {
        self.frame <= self.frames
    }
}

#[derive(Debug)]
pub(super) struct HeldCorrection {
    /// In the order in which they are applied. Any beyond its capacity are left out.
    pub(super) deltas: Vec<JointDelta>,
    pub(super) crossfade: Crossfade,
}

impl HeldCorrection {
    pub(super) fn new(capacity: usize) -> Self {
        Self { deltas: Vec::with_capacity(capacity), crossfade: Crossfade::default() }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.deltas.clear();
        self.crossfade = Crossfade::default();
    }

    #[inline]
    pub(super) fn is_crossfading(&self) -> bool {
        self.crossfade.frames > 0
    }

    #[inline(always)]
    pub(super) fn push(&mut self, delta: JointDelta) {
        if self.deltas.len() < self.deltas.capacity() {
            self.deltas.push(delta);
        }
    }

    /// Notes what a solver has done to a joint.
    pub(super) fn record(&mut self, joint: usize, before: &Transform, after: &Transform) {
        if after.translation != before.translation {
            let value = (after.translation - before.translation).extend(0.0).into();
            self.merge(JointDelta { value, joint: joint as u16, is_shift: true });
        }
        if after.rotation != before.rotation {
            let value = quat::mul(after.rotation, before.rotation.conjugate()).into();
            self.merge(JointDelta { value, joint: joint as u16, is_shift: false });
        }
    }

    /// Adds a delta to the new correction.
    fn merge(&mut self, delta: JointDelta) {
        match self.deltas[self.crossfade.previous as usize..].iter_mut().find(|other| other.is_like(&delta)) {
            Some(other) => *other = other.then(delta),
            None => self.push(delta),
        }
    }

    /// Each delta, scaled to what is shown of it in this frame.
    fn shown(&self, place: usize) -> JointDelta {
        let Crossfade { previous, frame, frames } = self.crossfade;
        let share = if frames == 0 { 1.0 } else { frame as f32 / frames as f32 };
        let (delta, (old, new)) = (self.deltas[place], self.deltas.split_at(previous as usize));
        // Two turns near half a turn can have opposite axes, so a joint goes straight from one to the other.
        let successor = || new.iter().position(|other| other.is_like(&delta));
        match old.iter().find(|other| other.is_like(&delta)) {
            Some(_) if place < old.len() => delta.scaled(successor().map_or(1.0 - share, |_| 0.0)),
            Some(from) if successor() == Some(place - old.len()) => from.towards(delta, share),
            _ => delta.scaled(share),
        }
    }

    /// Starts a held frame.
    pub(super) fn advance(&mut self) {
        self.crossfade.frame += u32::from(self.is_crossfading());
        if self.crossfade.frame >= self.crossfade.frames {
            self.drop_previous();
        }
    }

    pub(super) fn apply(&self, pose: &mut Pose) {
        (0..self.deltas.len()).for_each(|place| self.shown(place).apply(pose));
    }

    fn drop_previous(&mut self) {
        self.deltas.drain(..std::mem::take(&mut self.crossfade).previous as usize);
    }

    /// Starts a solve whose correction may have to be faded in: keeps what was last shown.
    pub(super) fn keep_previous(&mut self, is_repeat: bool) {
        if is_repeat {
            return self.deltas.truncate(self.crossfade.previous as usize);
        }
        let count = self.deltas.len();
        // Backwards, since a new delta is read together with the old one that it replaces.
        (0..count).rev().for_each(|place| self.deltas[place] = self.shown(place));
        let mut kept = 0;
        for place in 0..count {
            let delta = self.deltas[place];
            match self.deltas[..kept].iter_mut().find(|other| other.is_like(&delta)) {
                Some(other) => *other = other.then(delta),
                None => (self.deltas[kept], kept) = (delta, kept + 1),
            }
        }
        // The new correction must fit beside the old one.
        self.deltas.truncate(if 2 * kept <= self.deltas.capacity() { kept } else { 0 });
        let frames = if self.deltas.len() == kept { self.crossfade.frames - self.crossfade.frame } else { 0 };
        self.crossfade = Crossfade { previous: self.deltas.len() as u32, frame: 1, frames };
    }

    /// Ends that solve. Its correction, which the pose has, is faded in over at least this many frames.
    pub(super) fn fade_in(&mut self, pose: &mut Pose, frames: u32) {
        self.crossfade.frames = self.crossfade.frames.max(frames);
        if self.crossfade.frames <= 1 {
            return self.drop_previous();
        }
        self.deltas[self.crossfade.previous as usize..]
            .iter()
            .rev()
            .for_each(|delta| delta.scaled(-1.0).apply(pose));
        self.apply(pose);
    }
}
