//! Searches a database, and explains the result.

use super::{Database, MAX_CHANNELS, TagFilter};
use crate::asset::database::Point;
use crate::error::{Result, require, require_finite, require_index, room_for};
use crate::kernel::{Kernels, Search, SimdLevel};

/// Frames of one span that are within so many seconds count as one candidate.
const SAME_CANDIDATE: f64 = 0.4;

/// How [`Database::search`] works.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The frames that it may return.
    pub tags: TagFilter,
    /// Compares every frame, by brute force. The result is the same.
    pub is_exhaustive: bool,
    /// Forces a SIMD level. `None` takes [`SimdLevel::automatic`]. The result is the same.
    pub simd: Option<SimdLevel>,
}

/// The result of a search.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Match {
    /// Its number in the database.
    pub frame: usize,
    /// The sum of its channels' costs and its bias.
    pub cost: f32,
}

/// A frame, with what each part of a query costs there.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// Its number in the database.
    pub frame: usize,
    /// The sum of the two that follow.
    pub cost: f32,
    /// For each of [`Database::channels`]; the rest are zero.
    pub channel_costs: [f32; MAX_CHANNELS],
    /// The project's bias, and a rising one in the last second of a clip that does not loop.
    pub bias: f32,
}

impl Database {
    /// Writes a frame's features, as they are after rounding.
    pub fn features(&self, frame: usize, out: &mut [f32]) -> Result<()> {
        require_index(frame, self.frame_count(), "frame")?;
        let out = room_for(out, self.feature_count(), "features")?;
        out.copy_from_slice(&self.contents.space.decode(&self.index.frame(frame as u32).0)[..out.len()]);
        Ok(())
    }

    /// The frame that costs least for a query of [`Database::feature_count`] floats; the lowest in a tie. `None` if no
    /// frame passes the filter. It allocates nothing.
    pub fn search(&self, query: &[f32], options: &SearchOptions) -> Result<Option<Match>> {
        let query = self.checked_query(query)?;
        let search = Search { is_exhaustive: options.is_exhaustive, ..Search::new(&query, options.tags) };
        let found = Kernels::new(options.simd)?.search(&self.index, search);
        Ok(found
            .map(|(cost, frame)| Match { frame: frame as usize, cost: self.contents.space.to_cost(cost) }))
    }

    /// Fills `out` with the best frames from the cheapest on, leaving out those within 0.4 s of a better one. Returns
    /// how many it has found. The first is that of [`Database::search`].
    pub fn candidates(&self, query: &[f32], options: &SearchOptions, out: &mut [Candidate]) -> Result<usize> {
        let query = self.checked_query(query)?;
        let search = Search { is_exhaustive: options.is_exhaustive, ..Search::new(&query, options.tags) };
        Ok(self.find_candidates(Kernels::new(options.simd)?, search, out))
    }

    /// What a query costs at any frame, which tells why a search does not choose it.
    pub fn explain(&self, query: &[f32], frame: usize) -> Result<Candidate> {
        require_index(frame, self.frame_count(), "frame")?;
        Ok(self.candidate(&self.checked_query(query)?, frame as u32))
    }

    #[inline]
    fn checked_query(&self, query: &[f32]) -> Result<Point> {
        require(query.len() == self.feature_count(), "a query", "as long as the database's feature count")?;
        require_finite(query.iter().fold(true, |all, value| all & value.is_finite()), "a query")?;
        Ok(self.contents.space.encode(query))
    }

    pub(crate) fn find_candidates(&self, kernels: Kernels, search: Search, out: &mut [Candidate]) -> usize {
        for count in 0..out.len() {
            let accepts =
                &|frame| out[..count].iter().all(|it| !self.are_near(it.frame as u32, frame, SAME_CANDIDATE));
            let Some((_, frame)) = kernels.search(&self.index, Search { accepts, ..search }) else {
                return count;
            };
            out[count] = self.candidate(search.query, frame);
        }
        out.len()
    }

    /// Whether two frames are in one span, and at most so many seconds apart.
    pub(crate) fn are_near(&self, frame: u32, other: u32, seconds: f64) -> bool {
        let span = &self.contents.spans[self.contents.span_of(frame)];
        (span.first..span.first + span.count).contains(&other)
            && span.seconds_between(span.time_of(frame), span.time_of(other)).abs() <= seconds
    }

    pub(crate) fn candidate(&self, query: &Point, frame: u32) -> Candidate {
        let (space, (point, bias)) = (&self.contents.space, self.index.frame(frame));
        let (mut gap, mut features, mut channel_costs) = (*query, 0.., [0.0; MAX_CHANNELS]);
        gap.iter_mut().zip(point.iter()).for_each(|(gap, at)| *gap -= at);
        for (cost, channel) in channel_costs.iter_mut().zip(self.channels()) {
            let gaps = features.by_ref().take(channel.feature.size()).map(|at| space.normalized(&gap, at));
            *cost = gaps.map(|gap| gap * gap).sum();
        }
        let cost = space.to_cost(query.distance_squared(&point) + bias);
        Candidate { frame: frame as usize, cost, channel_costs, bias: space.to_cost(bias) }
    }
}

impl Point {
    #[inline]
    pub(crate) fn distance_squared(&self, other: &Self) -> i32 {
        self.iter().zip(other.iter()).map(|(a, b)| i32::from(a - b).pow(2)).sum()
    }
}
