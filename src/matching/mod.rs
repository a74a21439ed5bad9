//! Motion matching without an animator: a database, its search, and the trajectory predictor.
//!
//! A graph's `match` state uses all three. See [`Animator::set_movement`](crate::animator::Animator::set_movement).

mod predictor;
mod search;

pub use crate::asset::database::{Database, Feature, FeatureChannel, MAX_CHANNELS, MAX_FEATURES, TagFilter};
pub use predictor::Predictor;
pub(crate) use predictor::write_trajectory;
pub use search::{Candidate, Match, SearchOptions};
