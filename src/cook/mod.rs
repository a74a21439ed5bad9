//! Offline stages, which a game ships without.

mod compress;

pub use compress::{
    CompressReport, CompressSettings, Importance, ImportantPoint, Profile, WorstError, compress,
};
