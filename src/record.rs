//! Checkpoints: values written to a caller's buffer and read back, without allocating.
//!
//! The bytes are postcard values, then a checksum of them.

use crate::error::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::hash::Hasher;

const CHECKSUM: usize = size_of::<u64>();

/// A hash that is the same on every platform and in every run.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

/// Writes values, or with no buffer only counts their bytes.
pub(crate) struct Writer<'a> {
    out: Option<&'a mut [u8]>,
    length: usize,
}

impl Writer<'_> {
    pub(crate) fn size(write: impl Fn(&mut Writer)) -> usize {
        let mut counter = Writer { out: None, length: 0 };
        write(&mut counter);
        counter.length + CHECKSUM
    }

    /// Returns the bytes written. A short buffer is left as it was.
    pub(crate) fn save(out: &mut [u8], write: impl Fn(&mut Writer)) -> Result<usize> {
        let size = Self::size(&write);
        let (body, checksum) = crate::error::room_for(out, size, "bytes")?.split_at_mut(size - CHECKSUM);
        write(&mut Writer { out: Some(body), length: 0 });
        checksum.copy_from_slice(&hash(body).to_le_bytes());
        Ok(size)
    }

    pub(crate) fn put(&mut self, value: &impl Serialize) {
        let written = match &mut self.out {
            Some(out) => postcard::to_slice(value, &mut out[self.length..]).map(|written| written.len()),
            None => postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()),
        };
        self.length += written.unwrap_or_default();
    }

    pub(crate) fn put_list(&mut self, items: impl Iterator<Item: Serialize> + Clone) {
        self.put(&items.clone().count());
        items.for_each(|item| self.put(&item));
    }
}

pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

/// The most items that a list may have, and the name of an item for error messages.
type ListLimit = (usize, &'static str);

impl Reader<'_> {
    pub(crate) const DAMAGED: Error = Error::InvalidArgument {
        what: "the saved state",
        expected: "complete and undamaged, with its exact size",
    };

    /// Calls `read` as a dry run and, if that succeeds, again to apply the state.
    pub(crate) fn restore(bytes: &[u8], mut read: impl FnMut(&mut Reader, bool) -> Result<()>) -> Result<()> {
        let (body, checksum) = bytes.split_last_chunk::<CHECKSUM>().ok_or(Self::DAMAGED)?;
        if hash(body) != u64::from_le_bytes(*checksum) {
            return Err(Self::DAMAGED);
        }
        [true, false].into_iter().try_for_each(|is_dry_run| read(&mut Reader { rest: body }, is_dry_run))
    }

    pub(crate) fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        let value;
        (value, self.rest) = postcard::take_from_bytes(self.rest).map_err(|_| Self::DAMAGED)?;
        Ok(value)
    }

    /// Calls `accept` with the index and value of each item of a list.
    pub(crate) fn take_list<T: DeserializeOwned>(
        &mut self,
        (capacity, what): ListLimit,
        mut accept: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        let count: usize = self.take()?;
        if count > capacity {
            return Err(Error::CapacityExceeded { what, capacity });
        }
        (0..count).try_for_each(|place| accept(place, self.take()?))
    }

    /// Replaces the contents of `list`, unless this is the dry run.
    pub(crate) fn take_vec<T: DeserializeOwned>(
        &mut self,
        list: &mut Vec<T>,
        limit: ListLimit,
        is_dry_run: bool,
        is_valid: impl Fn(&T) -> bool,
    ) -> Result<()> {
        if !is_dry_run {
            list.clear();
        }
        self.take_list(limit, |_, item| {
            if !is_valid(&item) {
                return Err(Self::DAMAGED);
            }
            list.extend((!is_dry_run).then_some(item));
            Ok(())
        })
    }
}
