//! Remembers the animated transforms under a pose's corrections, so that solving again never compounds.

use crate::math::{JointGroup, LANES, Transform};
use glam::{Quat, Vec3};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Correction {
    /// Plain floats, because every pose reserves a correction for each joint.
    animated: [f32; 10],
    joint: u16,
    pub(super) by_stack: bool,
}

impl Correction {
    #[inline(always)]
    fn new(joint: usize, local: &[JointGroup], by_stack: bool) -> Self {
        let Transform { translation: t, rotation: r, scale: s } = local[joint / LANES].get(joint % LANES);
        Self { animated: [t.x, t.y, t.z, r.x, r.y, r.z, r.w, s.x, s.y, s.z], joint: joint as u16, by_stack }
    }

    #[inline]
    pub(crate) fn joint(&self) -> usize {
        self.joint.into()
    }

    #[inline(always)]
    pub(crate) fn animated(&self) -> Transform {
        let (translation, rotation, scale) = (&self.animated[..3], &self.animated[3..7], &self.animated[7..]);
        Transform {
            translation: Vec3::from_slice(translation),
            rotation: Quat::from_slice(rotation),
            scale: Vec3::from_slice(scale),
        }
    }
}

#[derive(Debug)]
pub(super) struct Corrections {
    /// In the order in which the joints were first corrected.
    list: Vec<Correction>,
    /// For each joint, its index in `list` plus one, or zero.
    places: Box<[u16]>,
    /// A constraint stack is solving, so every write to the pose is its correction.
    pub(super) in_stack: bool,
}

impl Corrections {
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        crate::kernel::prefetch(&self.list[..]);
        crate::kernel::prefetch(&self.places[..]);
    }

    pub(super) fn new(joints: usize) -> Self {
        Self { list: Vec::with_capacity(joints), places: vec![0; joints].into(), in_stack: false }
    }

    #[inline]
    pub(super) fn list(&self) -> &[Correction] {
        &self.list
    }

    /// To be called before a joint is corrected.
    #[inline(always)]
    pub(super) fn note(&mut self, joint: usize, local: &[JointGroup]) {
        match usize::from(self.places[joint]).checked_sub(1) {
            // A stack treats an earlier standalone solver's correction as part of the animation.
            Some(place) if self.in_stack && !self.list[place].by_stack => {
                self.list[place] = Correction::new(joint, local, true);
            }
            Some(_) => {}
            None => {
                self.list.push(Correction::new(joint, local, self.in_stack));
                self.places[joint] = self.list.len() as u16;
            }
        }
    }

    #[inline(always)]
    pub(super) fn animated(&self, joint: usize) -> Option<Transform> {
        Some(self.list[usize::from(self.places[joint]).checked_sub(1)?].animated())
    }

    /// Makes a joint's present transform its animated one.
    pub(super) fn forget(&mut self, joint: usize) {
        if let Some(place) = usize::from(std::mem::take(&mut self.places[joint])).checked_sub(1) {
            self.list.swap_remove(place);
            if let Some(moved) = self.list.get(place) {
                self.places[moved.joint()] = place as u16 + 1;
            }
        }
    }

    #[inline]
    pub(super) fn forget_all(&mut self) {
        self.list.drain(..).for_each(|correction| self.places[correction.joint()] = 0);
    }

    /// Puts back the animated transform of each joint whose correction `is_undone`.
    #[inline]
    pub(super) fn undo(&mut self, local: &mut [JointGroup], is_undone: impl Fn(&Correction) -> bool) {
        for place in (0..self.list.len()).rev() {
            let correction = self.list[place];
            if is_undone(&correction) {
                local[correction.joint() / LANES].set(correction.joint() % LANES, &correction.animated());
                self.forget(correction.joint());
            }
        }
    }
}
