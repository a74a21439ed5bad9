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
    /// How often each place has been filled.
    generations: Box<[u32]>,
    /// Places that are set aside take no memory, unless one after them is filled.
    values: Box<[Option<T>]>,
    /// How many values it may hold.
    room: usize,
    what: &'static str,
}

impl<T> Slots<T> {
    pub(crate) fn new(capacity: usize, what: &'static str) -> Result<Self> {
        require(capacity <= 4096, "a capacity", "at most 4096")?;
        let values = (0..capacity).map(|_| None).collect();
        Ok(Self { generations: vec![0; capacity].into(), values, room: capacity, what })
    }

    /// Counts so many places as taken, and frees their memory. It must have room for them.
    pub(crate) fn set_aside(&mut self, places: usize) {
        self.room = self.capacity() - places;
        let mut values = Vec::from(std::mem::take(&mut self.values));
        let filled = values.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        values.resize_with(self.room.max(filled), || None);
        self.values = values.into();
    }

    pub(crate) fn insert(&mut self, value: T) -> Result<Handle> {
        self.require_room(1)?;
        let index = self.values.iter().take_while(|value| value.is_some()).count();
        self.generations[index] = self.generations[index].wrapping_add(1).max(1);
        self.values[index] = Some(value);
        Ok(self.handle(index))
    }

    #[inline]
    pub(crate) fn get(&self, handle: Handle) -> Result<&T> {
        match self.values.get(handle.index as usize) {
            Some(Some(value)) if self.generations[handle.index as usize] == handle.generation => Ok(value),
            _ => Err(Error::StaleHandle { what: self.what }),
        }
    }

    pub(crate) fn get_mut(&mut self, handle: Handle) -> Result<&mut T> {
        self.get(handle)?;
        Ok(&mut self[handle.index as usize])
    }

    pub(crate) fn remove(&mut self, handle: Handle) {
        if self.get(handle).is_ok() {
            self.values[handle.index as usize] = None;
        }
    }

    pub(crate) fn capacity(&self) -> usize {
        self.generations.len()
    }

    /// The capacity without the places that are set aside.
    pub(crate) fn room(&self) -> usize {
        self.room
    }

    pub(crate) fn values(&self) -> &[Option<T>] {
        &self.values
    }

    /// One more than the highest index that can be filled.
    pub(crate) fn places(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn require_room(&self, needed: usize) -> Result<()> {
        let full = Error::CapacityExceeded { what: self.what, capacity: self.capacity() };
        if needed == 0 || self.iter().count() + needed <= self.room { Ok(()) } else { Err(full) }
    }

    #[inline]
    pub(crate) fn handle(&self, index: usize) -> Handle {
        Handle { index: index as u32, generation: self.generations[index] }
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        self.values.iter_mut().for_each(|place| drop(place.take_if(|value| !keep(value))));
    }

    /// How often each place has been filled, up to the last that ever was.
    pub(crate) fn generations(&self) -> impl Iterator<Item = u32> + Clone {
        self.generations.iter().copied().take_while(|&generation| generation > 0)
    }

    /// Empties every place and forgets its count, for a checkpoint to fill.
    pub(crate) fn clear(&mut self) {
        self.generations.fill(0);
        self.values.fill_with(|| None);
    }

    pub(crate) fn set_generation(&mut self, handle: Handle) {
        self.generations[handle.index as usize] = handle.generation;
    }

    pub(crate) fn put_back(&mut self, index: usize, value: T) {
        self.values[index] = Some(value);
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Handle, &T)> + Clone {
        self.values
            .iter()
            .enumerate()
            .filter_map(|(index, value)| Some((self.handle(index), value.as_ref()?)))
    }

    #[inline]
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.values.iter_mut().flatten()
    }
}

/// By the index of a place that is filled.
impl<T> std::ops::Index<usize> for Slots<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        self.values[index].as_ref().expect("the place is filled")
    }
}

impl<T> std::ops::IndexMut<usize> for Slots<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.values[index].as_mut().expect("the place is filled")
    }
}
