//! The nearest neighbour search of motion matching. It is exact: a box is skipped only if no frame in it can win.

use super::Kernels;
use crate::asset::database::{FANOUT, Index, IntRow, Level, MAX_FEATURES, Point, TagFilter};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i16x32, i32x16};

/// A cost that no frame has.
const NEVER: i32 = i32::MAX;
/// The low bits of a child's key, which hold its lane.
const LANE_BITS: i32 = FANOUT as i32 - 1;
const MAX_HEIGHT: usize = 6;

/// What to search for.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub(crate) query: &'a Point,
    pub(crate) tags: TagFilter,
    /// Frames that cost more are not wanted.
    pub(crate) max_cost: i32,
    /// Has the last word on each frame that would otherwise be the best so far.
    pub(crate) accepts: &'a dyn Fn(u32) -> bool,
    /// Compares every frame instead of walking the tree.
    pub(crate) is_exhaustive: bool,
}

impl<'a> Search<'a> {
    pub(crate) fn new(query: &'a Point, tags: TagFilter) -> Self {
        Self { query, tags, max_cost: NEVER, accepts: &|_| true, is_exhaustive: false }
    }
}

impl Kernels {
    /// The least cost and its frame, which in a tie is the lowest.
    pub(crate) fn search(self, index: &Index, search: Search) -> Option<(i32, u32)> {
        if index.tags.is_empty() && search.tags.required != 0 {
            return None;
        }
        let best = match self.token() {
            Some(level) => dispatch!(level, simd => run(Register(simd), index, search)),
            None => run(Plain, index, search),
        };
        Some(best).filter(|&(_, frame)| frame != u32::MAX)
    }
}

/// Sixteen costs at a time. A `pair` is two coordinates of the query.
trait Costs: Copy {
    type Value: Copy;

    fn load(self, row: &IntRow) -> Self::Value;
    /// Adds the squared distance to each point.
    fn add_points(self, sum: Self::Value, points: &IntRow, pair: i32) -> Self::Value;
    /// Adds the squared distance to each box.
    fn add_boxes(self, sum: Self::Value, corners: &[IntRow; 2], pair: i32) -> Self::Value;
    /// Gives [`NEVER`] to each lane whose frames cannot pass the filter.
    fn filter(self, costs: Self::Value, any: &IntRow, all: &IntRow, tags: TagFilter) -> Self::Value;
    /// Rounds each cost down to make room for its lane.
    fn keys(self, costs: Self::Value) -> Self::Value;
    fn least(self, costs: Self::Value) -> i32;
    /// A bit for each lane.
    fn at_most(self, costs: Self::Value, bound: i32) -> u32;
    /// Gives [`NEVER`] to each lane that has this cost.
    fn without(self, costs: Self::Value, cost: i32) -> Self::Value;
}

#[derive(Clone, Copy)]
struct Plain;

fn halves(pair: i32) -> [i32; 2] {
    [(pair as i16).into(), pair >> 16]
}

impl Costs for Plain {
    type Value = [i32; FANOUT];

    fn load(self, row: &IntRow) -> Self::Value {
        row.0
    }

    fn add_points(self, sum: Self::Value, points: &IntRow, pair: i32) -> Self::Value {
        self.add_boxes(sum, &[*points; 2], pair)
    }

    fn add_boxes(self, mut sum: Self::Value, [low, high]: &[IntRow; 2], pair: i32) -> Self::Value {
        for (lane, sum) in sum.iter_mut().enumerate() {
            let (low, high, query) = (halves(low.0[lane]), halves(high.0[lane]), halves(pair));
            *sum += (0..2).map(|at| (query[at].max(low[at]).min(high[at]) - query[at]).pow(2)).sum::<i32>();
        }
        sum
    }

    fn filter(self, costs: Self::Value, any: &IntRow, all: &IntRow, tags: TagFilter) -> Self::Value {
        let faults = |lane: usize| !any.0[lane] as u32 & tags.required | all.0[lane] as u32 & tags.forbidden;
        std::array::from_fn(|lane| if faults(lane) == 0 { costs[lane] } else { NEVER })
    }

    fn keys(self, costs: Self::Value) -> Self::Value {
        std::array::from_fn(|lane| costs[lane] & !LANE_BITS | lane as i32)
    }

    fn least(self, costs: Self::Value) -> i32 {
        costs.into_iter().fold(NEVER, i32::min)
    }

    fn at_most(self, costs: Self::Value, bound: i32) -> u32 {
        (0..FANOUT).map(|lane| u32::from(costs[lane] <= bound) << lane).sum()
    }

    fn without(self, costs: Self::Value, cost: i32) -> Self::Value {
        costs.map(|own| if own == cost { NEVER } else { own })
    }
}

#[derive(Clone, Copy)]
struct Register<S>(S);

impl<S: Simd> Register<S> {
    #[inline(always)]
    fn coordinates(self, pairs: i32x16<S>) -> i16x32<S> {
        pairs.bitcast()
    }

    #[inline(always)]
    fn splat(self, value: i32) -> i32x16<S> {
        i32x16::splat(self.0, value)
    }
}

impl<S: Simd> Costs for Register<S> {
    type Value = i32x16<S>;

    #[inline(always)]
    fn load(self, row: &IntRow) -> Self::Value {
        i32x16::from_slice(self.0, &row.0)
    }

    #[inline(always)]
    fn add_points(self, sum: Self::Value, points: &IntRow, pair: i32) -> Self::Value {
        let gap = self.coordinates(self.load(points)) - self.coordinates(self.splat(pair));
        sum + gap.pairwise_dot_product(gap)
    }

    #[inline(always)]
    fn add_boxes(self, sum: Self::Value, [low, high]: &[IntRow; 2], pair: i32) -> Self::Value {
        let query = self.coordinates(self.splat(pair));
        let gap = query.max(self.coordinates(self.load(low))).min(self.coordinates(self.load(high))) - query;
        sum + gap.pairwise_dot_product(gap)
    }

    #[inline(always)]
    fn filter(self, costs: Self::Value, any: &IntRow, all: &IntRow, tags: TagFilter) -> Self::Value {
        let faults = !self.load(any) & tags.required as i32 | self.load(all) & tags.forbidden as i32;
        faults.simd_eq(0).select(costs, self.splat(NEVER))
    }

    #[inline(always)]
    fn keys(self, costs: Self::Value) -> Self::Value {
        costs & !LANE_BITS | self.load(&IntRow([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]))
    }

    #[inline(always)]
    fn least(self, costs: Self::Value) -> i32 {
        costs.reduce_min()
    }

    #[inline(always)]
    fn at_most(self, costs: Self::Value, bound: i32) -> u32 {
        costs.simd_le(bound).to_bitmask() as u32
    }

    #[inline(always)]
    fn without(self, costs: Self::Value, cost: i32) -> Self::Value {
        costs.simd_eq(cost).select(self.splat(NEVER), costs)
    }
}

struct Searcher<'a, C> {
    costs: C,
    index: &'a Index,
    pairs: &'a [i32],
    /// `None` if it would pass every frame.
    tags: Option<TagFilter>,
    accepts: &'a dyn Fn(u32) -> bool,
    best: (i32, u32),
}

#[inline(always)]
fn run<C: Costs>(costs: C, index: &Index, search: Search) -> (i32, u32) {
    let mut pairs = [0; MAX_FEATURES / 2];
    for (at, pair) in pairs.iter_mut().enumerate() {
        *pair = search.query.pair(at);
    }
    let tags = Some(search.tags).filter(|&tags| tags != TagFilter::default() && !index.tags.is_empty());
    let best = (search.max_cost.min(NEVER - 2 * FANOUT as i32), u32::MAX);
    let mut searcher = Searcher { costs, index, pairs: &pairs, tags, accepts: search.accepts, best };
    if search.is_exhaustive {
        for leaf in 0..index.searched_leaves {
            searcher.visit_leaf(leaf);
        }
    } else {
        searcher.walk();
    }
    searcher.best
}

#[inline(always)]
fn take_lane(bits: &mut u32) -> usize {
    let lane = bits.trailing_zeros() as usize;
    *bits &= *bits - 1;
    lane
}

impl<C: Costs> Searcher<'_, C> {
    #[inline(always)]
    fn add_rows(&self, mut sum: C::Value, rows: &[IntRow], pairs: &[i32]) -> C::Value {
        for (row, &pair) in rows.iter().zip(pairs) {
            sum = self.costs.add_points(sum, row, pair);
        }
        sum
    }

    #[inline(always)]
    fn head_costs(&self, leaf: usize) -> C::Value {
        let head = self.index.head(leaf);
        self.add_rows(self.costs.load(&head[0]), &head[1..], self.pairs)
    }

    #[inline(always)]
    fn visit_leaf(&mut self, leaf: usize) {
        let Self { costs, index, .. } = *self;
        let mut sums =
            self.add_rows(self.head_costs(leaf), index.tail(leaf), &self.pairs[index.head_pairs..]);
        if let Some(tags) = self.tags {
            sums = costs.filter(sums, &index.tags[leaf], &index.tags[leaf], tags);
        }
        while costs.at_most(sums, self.best.0) != 0 {
            let least = costs.least(sums);
            let mut lanes = costs.at_most(sums, least);
            while lanes != 0 {
                let found = (least, index.frames[leaf][take_lane(&mut lanes)]);
                if found < self.best && (self.accepts)(found.1) {
                    self.best = found;
                }
            }
            sums = costs.without(sums, least);
        }
    }

    /// For each child of a node, a lower bound of its frames' costs with its lane in the low bits.
    #[inline(always)]
    fn child_keys(&self, level: &Level, node: usize) -> C::Value {
        let length = 1 + 2 * self.index.head_pairs;
        let rows = &level.boxes[node * length..][..length];
        let mut bounds = self.costs.load(&rows[0]);
        for (corners, &pair) in rows[1..].as_chunks().0.iter().zip(self.pairs) {
            bounds = self.costs.add_boxes(bounds, corners, pair);
        }
        if let Some(tags) = self.tags {
            bounds = self.costs.filter(bounds, &level.tags[node][0], &level.tags[node][1], tags);
        }
        self.costs.keys(bounds)
    }

    /// The largest key of a child that may hold a better frame, or an equal one.
    #[inline(always)]
    fn largest_key(&self) -> i32 {
        self.best.0 | LANE_BITS
    }

    /// Sorting a node's leaves would cost more than it saves, so all their heads are tested first, with no branch.
    #[inline(always)]
    fn visit_leaves(&mut self, node: usize, mut keys: C::Value) {
        let (costs, first) = (self.costs, node * FANOUT);
        if self.best.1 == u32::MAX {
            let nearest = costs.least(keys);
            if nearest > self.largest_key() {
                return;
            }
            self.visit_leaf(first + (nearest & LANE_BITS) as usize);
            keys = costs.without(keys, nearest);
        }
        let (mut near, mut promising) = (costs.at_most(keys, self.largest_key()), 0);
        while near != 0 {
            let lane = take_lane(&mut near);
            promising |= u32::from(costs.at_most(self.head_costs(first + lane), self.best.0) != 0) << lane;
        }
        while promising != 0 {
            self.visit_leaf(first + take_lane(&mut promising));
        }
    }

    /// Depth first, and the nearest child first.
    #[inline(always)]
    fn walk(&mut self) {
        let (costs, levels) = (self.costs, &self.index.levels[..]);
        let (mut height, mut node) = (levels.len() - 1, 0);
        let mut keys = self.child_keys(&levels[height], node);
        let mut waiting = [keys; MAX_HEIGHT];
        loop {
            if height == 0 {
                self.visit_leaves(node, keys);
            } else {
                let nearest = costs.least(keys);
                if nearest <= self.largest_key() {
                    waiting[height] = costs.without(keys, nearest);
                    (height, node) = (height - 1, node * FANOUT + (nearest & LANE_BITS) as usize);
                    keys = self.child_keys(&levels[height], node);
                    continue;
                }
            }
            if height + 1 == levels.len() {
                return;
            }
            (height, node, keys) = (height + 1, node / FANOUT, waiting[height + 1]);
        }
    }
}
