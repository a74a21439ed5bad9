use super::Name;
use crate::error::{Error, Result, require, require_fraction};

/// The suppressed labels, each with the fraction of their weight that its goals keep.
#[derive(Debug)]
pub(super) struct Labels {
    pub(super) shares: Vec<(Name, f32)>,
    pub(super) capacity: usize,
}

impl Labels {
    pub(super) fn new(capacity: usize) -> Self {
        Self { shares: Vec::with_capacity(capacity), capacity }
    }

    pub(super) fn suppress(&mut self, label: Name, share: f32) -> Result<()> {
        require(label != Name::NONE, "a label", "not empty")?;
        require_fraction(share, "the surviving share")?;
        let is_full = self.shares.len() == self.capacity;
        match self.shares.iter_mut().find(|(name, _)| *name == label) {
            Some((_, known)) => *known = share,
            None if is_full => {
                return Err(Error::CapacityExceeded { what: "suppressed label", capacity: self.capacity });
            }
            None => self.shares.push((label, share)),
        }
        Ok(())
    }

    pub(super) fn release(&mut self, label: Name) {
        self.shares.retain(|(name, _)| *name != label);
    }

    #[inline]
    pub(super) fn share(&self, label: Name) -> f32 {
        self.shares.iter().find(|(name, _)| *name == label).map_or(1.0, |&(_, share)| share)
    }
}
