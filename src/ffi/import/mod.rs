//! Loading rigs and clips from files and from memory.

mod load;
mod options;

pub use self::{load::*, options::*};
