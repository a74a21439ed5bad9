//! Offline stages, which a game ships without.

mod cache;
mod compress;
mod gather;
mod output;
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
pub use pipeline::{CookOptions, CookProgress, CookStage, Cooked, cook};
pub use report::{ClipReport, CookReport, Peak};
