//! Tells the host what motion matching has done.

use super::movement::NO_MATCH_STATE;
use super::{Matcher, Playhead};
use crate::animator::Animator;
use crate::animator::graph::Graph;
use crate::animator::graph::match_states::MatchState;
use crate::error::{Result, room_for};
use crate::kernel::Search;
use crate::matching::{Candidate, Database};
use crate::math::RootTransform;
use std::sync::Arc;

/// A match state as the last tick left it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MatchReport<'a> {
    /// The state's index in the graph.
    pub state: usize,
    /// What it plays.
    pub database: &'a Arc<Database>,
    /// The frame that is playing. `None` while the state is not.
    pub frame: Option<usize>,
    /// Where the character is asked to be now, in the space and the units of [`Animator::location`].
    pub target: RootTransform,
    /// The searches so far.
    pub search_count: u64,
    /// How many of them have led to a jump.
    pub jump_count: u64,
    /// The frame that was playing at the last search, and the one that went on, which is the same unless it jumped.
    pub last_search: Option<[usize; 2]>,
}

/// Of the match states that play, the one with most of the root motion. If none does, the first.
pub(super) fn leading<'a>(
    graph: &'a Graph,
    matchers: &'a [Matcher],
) -> Option<(&'a MatchState, &'a Matcher)> {
    let rank = |matcher: &Matcher| if matcher.is_active { matcher.share } else { -1.0 };
    graph.logic.match_states.iter().zip(matchers).rev().max_by(|a, b| rank(a.1).total_cmp(&rank(b.1)))
}

impl Animator {
    pub(super) fn leading_matcher(&self) -> Result<(&MatchState, &Matcher)> {
        self.matching().and_then(|matching| leading(&self.graph, &matching.matchers)).ok_or(NO_MATCH_STATE)
    }

    /// Describes the match state that has most of the root motion. The next three calls are about that state too.
    pub fn match_report(&self) -> Result<MatchReport<'_>> {
        let (desc, matcher) = self.leading_matcher()?;
        let playhead = Playhead::of(&self.graph, &self.layers, desc);
        let mut offset = playhead.map(|_| matcher.target.now.pose()).unwrap_or_default().transform();
        offset.translation *= self.options.units_per_metre;
        Ok(MatchReport {
            state: desc.state.into(),
            database: &desc.database,
            frame: playhead.map(|playhead| playhead.frame() as usize),
            target: self.root.location.then(&offset),
            search_count: matcher.searched.searches,
            jump_count: matcher.searched.jumps,
            last_search: matcher.searched.frames.map(|frames| frames.map(|frame| frame as usize)),
        })
    }

    /// Writes the features that the last search asked for. [`Database::explain`] gives their cost at any frame.
    pub fn match_query(&self, out: &mut [f32]) -> Result<()> {
        let (MatchState { database, .. }, matcher) = self.leading_matcher()?;
        let out = room_for(out, database.feature_count(), "features")?;
        out.copy_from_slice(&database.contents.space.decode(&matcher.searched.query)[..out.len()]);
        Ok(())
    }

    /// [`Database::candidates`] for the last search. There are none before the first.
    pub fn match_candidates(&self, out: &mut [Candidate]) -> Result<usize> {
        let (MatchState { database, .. }, Matcher { searched, .. }) = self.leading_matcher()?;
        let search = Search::new(&searched.query, searched.tags);
        Ok(searched.frames.map_or(0, |_| database.find_candidates(self.plan().kernels, search, out)))
    }
}
