//! Offline stages, which a game ships without.

mod cache;
mod compress;
mod depfile;
mod footfalls;
mod gather;
mod outputs;
mod pack;
mod parallel;
mod pipeline;
mod plot;
mod prepare;
mod project;
mod report;
mod sources;
mod verify;

pub use compress::{
    CompressReport, CompressSettings, Importance, ImportantPoint, Profile, WorstError, compress,
};
pub use outputs::{BuildSettings, CookOutputs, Cooked};
pub use pipeline::{CookOptions, CookProgress, CookStage, cook};
pub use report::{ClipReport, CookReport, Peak};
#[cfg(feature = "export")]
pub(crate) use {pipeline::assemble, project::matches_pattern};
