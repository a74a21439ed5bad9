//! Checkpoints: values written to a caller's buffer and read back, without allocating.
//!
//! The bytes are postcard values, then their CRC-32.

use crate::error::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::hash::Hasher;

const CHECKSUM: usize = size_of::<u32>();
/// A state of up to this many bytes is written in one pass, on the call stack.
const USUAL_SIZE: usize = 4096;

/// The most bytes that a value without heap memory is written in. Only integers grow, a 16-bit one the most.
pub(crate) const fn largest_size<T>() -> usize {
    size_of::<T>() * 3 / 2
}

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
        Self::save_with(|size| crate::error::room_for(out, size, "bytes"), write)
    }

    /// As [`Writer::save`], to the bytes that `room_for` gives once their number is known.
    pub(crate) fn save_with<'a>(
        room_for: impl FnOnce(usize) -> Result<&'a mut [u8]>,
        write: impl Fn(&mut Writer),
    ) -> Result<usize> {
        let mut usual = [0; USUAL_SIZE];
        let mut first = Writer { out: Some(&mut usual), length: 0 };
        write(&mut first);
        let (length, has_fitted) = (first.length, first.out.is_some());
        let (body, checksum) = room_for(length + CHECKSUM)?.split_at_mut(length);
        if has_fitted {
            body.copy_from_slice(&usual[..length]);
        } else {
            write(&mut Writer { out: Some(body), length: 0 });
        }
        checksum.copy_from_slice(&crc32fast::hash(body).to_le_bytes());
        Ok(length + CHECKSUM)
    }

    /// Once a value has not fitted, it only counts.
    #[inline]
    pub(crate) fn put(&mut self, value: &impl Serialize) {
        if let Some(out) = &mut self.out {
            match postcard::to_slice(value, &mut out[self.length..]) {
                Ok(written) => return self.length += written.len(),
                Err(_) => self.out = None,
            }
        }
        self.length +=
            postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default()).unwrap_or(0);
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
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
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
