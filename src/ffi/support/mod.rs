//! Argument checks and conversions that all exports share. Nothing here appears in the header.

pub(super) mod arguments;
pub(super) mod sized;
