//! The offline cooker, which turns source files into one compressed package. A game ships without it.
//!
//! [`cook()`] takes a character's file or a project file, and does what `lissom cook` does. [`compress()`]
//! compresses a single clip.
//!
//! ```
//! use lissom::cook::{CookOptions, Profile, cook};
//! use lissom::{Rig, Source};
//! use std::ops::ControlFlow;
//!
//! let mut options = CookOptions::default();
//! options.profile = Some(Profile::Crowd); // At most 1 mm of error.
//! let cooked = cook("assets/mannequin.usda", &options, &mut |_| {}, &mut |_| ControlFlow::Continue(()))?;
//!
//! // `cooked.write(path)` would save it.
//! let package = Source::Memory { name: "mannequin.lsr", bytes: &cooked.package };
//! let rig = Rig::load(package, &Default::default(), &mut |_| {})?;
//! assert_eq!(rig.clips().len(), 4);
//! # Ok::<(), lissom::Error>(())
//! ```

mod cache;
mod compress;
mod database;
mod depfile;
mod details;
mod footfalls;
mod gather;
mod gather_takes;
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
pub use database::{DatabaseReport, UnchosenRange};
pub use outputs::{BuildSettings, CookOutputs, Cooked};
#[cfg(any(feature = "export", feature = "cli"))]
pub(crate) use pipeline::assemble;
pub use pipeline::{CookOptions, CookProgress, CookStage, cook};
#[cfg(feature = "export")]
pub(crate) use project::matches_pattern;
pub use report::{ClipReport, CookReport, Peak};
#[doc(hidden)]
pub use {
    details::{CookDetails, ExactClip, RetargetDetails},
    pipeline::cook_with_details,
};
