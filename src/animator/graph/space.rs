//! Blend spaces: from parameters to the weights of at most three clips.

use crate::sort;
use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};

/// A triangle thinner than this fraction of its longest side is degenerate.
const THINNEST: f64 = 1e-5;

/// The most clips that a state plays at once: the corners of a triangle.
pub(crate) const MAX_BLENDED: usize = 3;

/// A state's non-zero clip weights, which add up to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClipWeights {
    count: u8,
    /// Indices in the state's synced clips, of which there are at most 256.
    clips: [u8; MAX_BLENDED],
    weights: [f32; MAX_BLENDED],
}

impl ClipWeights {
    #[inline(always)]
    fn of<const COUNT: usize>(weights: [(u16, f64); COUNT]) -> Self {
        let mut all = Self::default();
        for (synced_clip, weight) in weights {
            if weight as f32 > 0.0 {
                let place = usize::from(all.count);
                (all.clips[place], all.weights[place]) = (synced_clip as u8, weight as f32);
                all.count += 1;
            }
        }
        all
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        usize::from(self.count).min(MAX_BLENDED)
    }

    /// Each clip's index and weight.
    #[inline(always)]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, f32)> + Clone {
        (0..self.len()).map(|place| (self.clips[place].into(), self.weights[place]))
    }

    /// The index of the highest-weighted clip; the first one in a tie.
    #[inline(always)]
    pub(crate) fn leader(&self) -> Option<usize> {
        self.iter().reduce(|most, next| if next.1 > most.1 { next } else { most }).map(|(clip, _)| clip)
    }

    /// The clips' indices by falling weight, starting with the leader. Only the first `len` count.
    #[inline]
    pub(crate) fn ranking(&self) -> [u8; MAX_BLENDED] {
        let Self { mut clips, mut weights, .. } = *self;
        for place in [1, 2, 1] {
            if place < self.len() && weights[place] > weights[place - 1] {
                weights.swap(place, place - 1);
                clips.swap(place, place - 1);
            }
        }
        clips
    }

    pub(crate) fn is_valid(&self, synced_clips: usize) -> bool {
        let fits = |(clip, weight)| clip < synced_clips && weight > 0.0 && weight <= 1.0;
        let total: f32 = self.iter().map(|(_, weight)| weight).sum();
        self.iter().all(fits) && (total - f32::from(synced_clips > 0)).abs() < 1e-3
    }
}

#[derive(Debug)]
pub(crate) enum BlendSpace {
    Empty,
    Single,
    /// Positions with the index of their synced clip, in ascending order.
    Line {
        parameter: u16,
        points: Vec<(f64, u16)>,
    },
    Plane {
        parameters: [u16; 2],
        points: Vec<DVec2>,
        cells: Vec<[u16; 3]>,
        border: Vec<[u16; 2]>,
    },
}

/// The index of the point at fault, if any, and the error message.
pub(super) type BlendSpaceError = (Option<usize>, String);

impl BlendSpace {
    pub(super) fn line(parameter: u16, places: &[Vec2]) -> Result<Self, BlendSpaceError> {
        distinct(places)?;
        let mut points: Vec<(f64, u16)> = places.iter().map(|place| place.x.into()).zip(0..).collect();
        sort::by(&mut points, |a, b| a.0.total_cmp(&b.0));
        match points.is_empty() {
            true => Err((None, "the blend space has no points".into())),
            false => Ok(Self::Line { parameter, points }),
        }
    }

    pub(super) fn plane(parameters: [u16; 2], places: &[Vec2]) -> Result<Self, BlendSpaceError> {
        distinct(places)?;
        let points: Vec<DVec2> = places.iter().map(|place| place.as_dvec2()).collect();
        let sites: Vec<_> = points.iter().map(|&DVec2 { x, y }| delaunator::Point { x, y }).collect();
        let triangles = delaunator::triangulate(&sites).triangles;
        // Points along a straight border are never exactly collinear, which leaves sliver triangles there.
        let has_area = |cell: &&[usize; 3]| {
            let [a, b, c] = cell.map(|corner| points[corner]);
            let longest = a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a));
            (b - a).perp_dot(c - a).abs() > THINNEST * longest
        };
        let cells = triangles.as_chunks().0.iter().filter(has_area);
        let mut cells: Vec<[u16; 3]> = cells.map(|cell| cell.map(|corner| corner as u16)).collect();
        cells.iter_mut().for_each(|cell| sort::by(cell, Ord::cmp));
        sort::by(&mut cells, Ord::cmp);
        if cells.is_empty() {
            let reason =
                "degenerate blend cell: a 2D blend space needs three points that are not in one line";
            return Err((None, reason.into()));
        }
        if let Some(point) = (0..points.len()).find(|&point| !cells.as_flattened().contains(&(point as u16)))
        {
            return Err((Some(point), "degenerate blend cell: every cell at this point is flat".into()));
        }
        let mut sides: Vec<[u16; 2]> = cells.iter().flat_map(|&[a, b, c]| [[a, b], [a, c], [b, c]]).collect();
        sort::by(&mut sides, Ord::cmp);
        let border =
            sides.chunk_by(|a, b| a == b).filter(|same| same.len() == 1).map(|same| same[0]).collect();
        Ok(Self::Plane { parameters, points, cells, border })
    }

    /// The most clips that have weight at once.
    pub(crate) fn most_clips(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::Single => 1,
            Self::Line { points, .. } => points.len().min(2),
            Self::Plane { .. } => MAX_BLENDED,
        }
    }

    /// A position outside the blend space uses the nearest point on its edge.
    #[inline(always)]
    pub(crate) fn clip_weights(&self, values: &[f64]) -> ClipWeights {
        match self {
            Self::Empty => ClipWeights::default(),
            Self::Single => ClipWeights::of([(0, 1.0)]),
            Self::Line { parameter, points } => {
                let at = values[usize::from(*parameter)];
                match points.iter().position(|&(place, _)| place > at) {
                    Some(0) => ClipWeights::of([(points[0].1, 1.0)]),
                    None => ClipWeights::of([(points[points.len() - 1].1, 1.0)]),
                    Some(next) => {
                        let ((low, from), (high, to)) = (points[next - 1], points[next]);
                        let fraction = (at - low) / (high - low);
                        ClipWeights::of([(from, 1.0 - fraction), (to, fraction)])
                    }
                }
            }
            Self::Plane { parameters, points, cells, border } => {
                let at = DVec2::from_array(parameters.map(|parameter| values[usize::from(parameter)]));
                in_plane(at, points, cells, border)
            }
        }
    }
}

fn in_plane(at: DVec2, points: &[DVec2], cells: &[[u16; 3]], border: &[[u16; 2]]) -> ClipWeights {
    for &cell in cells {
        let [a, b, c] = cell.map(|corner| points[usize::from(corner)] - at);
        let areas = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
        let whole = areas[0] + areas[1] + areas[2];
        let weights = areas.map(|area| area / whole);
        if weights.iter().all(|weight| (0.0..=1.0).contains(weight)) {
            return ClipWeights::of([0, 1, 2].map(|corner| (cell[corner], weights[corner])));
        }
    }
    let nearest = |&[from, to]: &[u16; 2]| {
        let (start, along) = (points[usize::from(from)], points[usize::from(to)] - points[usize::from(from)]);
        let fraction = ((at - start).dot(along) / along.length_squared()).clamp(0.0, 1.0);
        let place = start + along * fraction;
        // The squared distance minus the constant |at|², which would swamp the other terms when `at` is far
        // away.
        (place.dot(place - at * 2.0), [(from, 1.0 - fraction), (to, fraction)])
    };
    let nearest = border.iter().map(nearest).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map_or_else(|| ClipWeights::of([(0, 1.0)]), |(_, weights)| ClipWeights::of(weights))
}

pub(super) fn distinct(places: &[Vec2]) -> Result<(), BlendSpaceError> {
    match (0..places.len()).find(|&point| places[..point].contains(&places[point])) {
        Some(point) => {
            Err((Some(point), "degenerate blend cell: an earlier point is at the same place".into()))
        }
        None => Ok(()),
    }
}
