//! A fixed-capacity slot map with generational handles.
//!
//! The slotmap crate grows when full and hides its order; the stack must save and restore both.

use crate::error::{Error, Result, require};

/// A slot's index and generation. No valid handle has the bits of zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Handle {
    pub(crate) index: u32,
    pub(crate) generation: u32,
}

impl Handle {
    pub(crate) fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.index)
    }

    pub(crate) fn from_bits(bits: u64) -> Self {
        Self { index: bits as u32, generation: (bits >> 32) as u32 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Slots<T> {
    places: Box<[(u32, Option<T>)]>,
    what: &'static str,
}

impl<T> Slots<T> {
    pub(crate) fn new(capacity: usize, what: &'static str) -> Result<Self> {
        require(capacity <= 4096, "a capacity", "at most 4096")?;
        Ok(Self { places: (0..capacity).map(|_| (0, None)).collect(), what })
    }

    pub(crate) fn insert(&mut self, value: T) -> Result<Handle> {
        let free = self.places.iter().position(|(_, value)| value.is_none());
        let index = free.ok_or(Error::CapacityExceeded { what: self.what, capacity: self.places.len() })?;
        let generation = self.places[index].0.wrapping_add(1).max(1);
        self.places[index] = (generation, Some(value));
        Ok(Handle { index: index as u32, generation })
    }

    pub(crate) fn get(&self, handle: Handle) -> Result<&T> {
        match self.places.get(handle.index as usize) {
            Some((generation, Some(value))) if *generation == handle.generation => Ok(value),
            _ => Err(Error::StaleHandle { what: self.what }),
        }
    }

    pub(crate) fn get_mut(&mut self, handle: Handle) -> Result<&mut T> {
        match self.places.get_mut(handle.index as usize) {
            Some((generation, Some(value))) if *generation == handle.generation => Ok(value),
            _ => Err(Error::StaleHandle { what: self.what }),
        }
    }

    pub(crate) fn remove(&mut self, handle: Handle) {
        if self.get(handle).is_ok() {
            self.places[handle.index as usize].1 = None;
        }
    }

    pub(crate) fn capacity(&self) -> usize {
        self.places.len()
    }

    pub(crate) fn require_room(&self, needed: usize) -> Result<()> {
        let full = Error::CapacityExceeded { what: self.what, capacity: self.capacity() };
        if needed == 0 || self.iter().count() + needed <= self.capacity() { Ok(()) } else { Err(full) }
    }

    #[inline]
    pub(crate) fn handle(&self, index: usize) -> Handle {
        Handle { index: index as u32, generation: self.places[index].0 }
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        self.places.iter_mut().for_each(|(_, place)| drop(place.take_if(|value| !keep(value))));
    }

    /// The generation of each slot, up to the last slot that was ever used.
    pub(crate) fn generations(&self) -> impl Iterator<Item = u32> + Clone {
        self.places.iter().map(|&(generation, _)| generation).take_while(|&generation| generation > 0)
    }

    /// Empties every slot and resets its generation, before a checkpoint is restored.
    pub(crate) fn clear(&mut self) {
        self.places.fill_with(|| (0, None));
    }

    pub(crate) fn set_generation(&mut self, handle: Handle) {
        self.places[handle.index as usize].0 = handle.generation;
    }

    pub(crate) fn put_back(&mut self, index: usize, value: T) {
        self.places[index].1 = Some(value);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Handle, &T)> + Clone {
        (0..).zip(&self.places).filter_map(|(index, &(generation, ref value))| {
            Some((Handle { index, generation }, value.as_ref()?))
        })
    }
}

/// Indexes a slot, which must be occupied.
impl<T> std::ops::Index<usize> for Slots<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        self.places[index].1.as_ref().expect("the slot is occupied")
    }
}

impl<T> std::ops::IndexMut<usize> for Slots<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.places[index].1.as_mut().expect("the slot is occupied")
    }
}
