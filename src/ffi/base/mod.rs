//! Status codes, basic types and the version.

mod status;
mod types;
mod version;

pub use self::{status::*, types::*, version::*};
