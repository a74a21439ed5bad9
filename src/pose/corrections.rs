//! Remembers the animated transforms under a pose's corrections, so that solving again never compounds.

use crate::math::{JointGroup, LANES, Transform};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Correction {
    pub(crate) joint: usize,
    pub(crate) animated: Transform,
    pub(super) by_stack: bool,
}

#[derive(Debug)]
pub(super) struct Corrections {
    /// In the order in which the joints were first corrected.
    list: Vec<Correction>,
    /// For each joint, its place in `list` plus one, or zero.
    places: Box<[u16]>,
    /// A constraint stack is solving, so every write to the pose is its correction.
    pub(super) in_stack: bool,
}

impl Corrections {
    pub(super) fn new(joints: usize) -> Self {
        Self { list: Vec::with_capacity(joints), places: vec![0; joints].into(), in_stack: false }
    }

    #[inline]
    pub(super) fn list(&self) -> &[Correction] {
        &self.list
    }

    /// To be called before a joint is corrected.
    #[inline]
    pub(super) fn note(&mut self, joint: usize, local: &[JointGroup]) {
        match usize::from(self.places[joint]).checked_sub(1) {
            Some(place) => self.list[place].by_stack |= self.in_stack,
            None => {
                let animated = local[joint / LANES].get(joint % LANES);
                self.list.push(Correction { joint, animated, by_stack: self.in_stack });
                self.places[joint] = self.list.len() as u16;
            }
        }
    }

    #[inline]
    pub(super) fn animated(&self, joint: usize) -> Option<Transform> {
        usize::from(self.places[joint]).checked_sub(1).map(|place| self.list[place].animated)
    }

    /// Makes a joint's present transform its animated one.
    pub(super) fn forget(&mut self, joint: usize) {
        if let Some(place) = usize::from(std::mem::take(&mut self.places[joint])).checked_sub(1) {
            self.list.swap_remove(place);
            if let Some(moved) = self.list.get(place) {
                self.places[moved.joint] = place as u16 + 1;
            }
        }
    }

    #[inline]
    pub(super) fn forget_all(&mut self) {
        self.list.drain(..).for_each(|correction| self.places[correction.joint] = 0);
    }

    /// Puts back the animated transform of each joint whose correction `is_undone`.
    #[inline]
    pub(super) fn undo(&mut self, local: &mut [JointGroup], is_undone: impl Fn(&Correction) -> bool) {
        for place in (0..self.list.len()).rev() {
            let correction = self.list[place];
            if is_undone(&correction) {
                local[correction.joint / LANES].set(correction.joint % LANES, &correction.animated);
                self.forget(correction.joint);
            }
        }
    }
}
