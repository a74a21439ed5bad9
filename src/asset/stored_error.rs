//! The error for a stored clip that is damaged.

use crate::error::{Error, Result};

#[cold]
pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Unreadable(format!("a stored clip is damaged: {cause}"))
}

#[inline(always)]
pub(super) fn check(holds: bool, cause: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(cause)) }
}
