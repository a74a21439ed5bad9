//! Orders frames for the search tree, so that each node's box is small.

use super::axes;
use super::schema::check_size;
use crate::asset::database::{Body, Contents, Database, FANOUT, Feature, FeatureChannel};
use crate::asset::database::{MAX_FRAMES, MAX_WEIGHT, Run, Span};
use crate::error::{Error, Result, require};
use crate::sort;

/// Each split is chosen on so many frames, among so many axes of most variance.
const SAMPLES: usize = 512;
const TRIED_AXES: usize = 8;

pub(super) fn database(contents: Contents, points: &[i16]) -> Database {
    let mut order: Vec<u32> = contents.searched_frames().collect();
    Splitter { points, width: contents.space.width() }.split(&mut order);
    Database::assemble(contents, points, &order)
}

struct Splitter<'a> {
    points: &'a [i16],
    width: usize,
}

impl Splitter<'_> {
    fn point(&self, frame: u32) -> &[i16] {
        &self.points[frame as usize * self.width..][..self.width]
    }

    /// Splits as a k-d tree does, but only between whole nodes of the search tree.
    fn split(&self, frames: &mut [u32]) {
        if frames.len() <= FANOUT {
            return;
        }
        let unit = FANOUT.pow((frames.len() - 1).ilog(FANOUT));
        let count = frames.len().div_ceil(unit) / 2 * unit;
        self.partition(frames, self.best_axis(frames, count), count);
        let (low, high) = frames.split_at_mut(count);
        self.split(low);
        self.split(high);
    }

    /// Moves the `count` frames that are lowest on an axis to the front. Both halves keep their order, so the result
    /// does not depend on the standard library's selection.
    fn partition(&self, frames: &mut [u32], axis: usize, count: usize) {
        let key = |frame: u32| i64::from(self.point(frame)[axis]) << 32 | i64::from(frame);
        let keys: Vec<i64> = frames.iter().map(|&frame| key(frame)).collect();
        let (pivot, mut next) = (*keys.clone().select_nth_unstable(count).1, [0, count]);
        for key in keys {
            let next = &mut next[usize::from(key >= pivot)];
            frames[*next] = key as u32;
            *next += 1;
        }
    }

    /// The axis that leaves the smallest boxes, where a side counts by how far the frames spread along it.
    fn best_axis(&self, frames: &[u32], count: usize) -> usize {
        let samples: Vec<u32> = frames.iter().copied().step_by(frames.len().div_ceil(SAMPLES)).collect();
        let mut sums = vec![[0i64; 2]; self.width];
        for &frame in &samples {
            for (sums, &at) in sums.iter_mut().zip(self.point(frame)) {
                *sums = [sums[0] + i64::from(at), sums[1] + i64::from(at).pow(2)];
            }
        }
        let spreads: Vec<i64> =
            sums.iter().map(|[sum, squares]| (squares * samples.len() as i64 - sum * sum).isqrt()).collect();
        let size = |half: &[u32]| {
            let (mut low, mut high) = (self.point(half[0]).to_vec(), self.point(half[0]).to_vec());
            for &frame in half {
                for ((low, high), &at) in low.iter_mut().zip(&mut high).zip(self.point(frame)) {
                    (*low, *high) = (at.min(*low), at.max(*high));
                }
            }
            let sides = low
                .iter()
                .zip(high)
                .zip(&spreads)
                .map(|((low, high), spread)| i64::from(high - low) * spread);
            sides.sum::<i64>() * half.len() as i64
        };
        let mut axes: Vec<usize> = (0..self.width).collect();
        sort::by_key(&mut axes, |&axis| -spreads[axis]);
        let count = (count * samples.len() / frames.len()).clamp(1, samples.len() - 1);
        let cost = |&axis: &usize| {
            let mut samples = samples.clone();
            self.partition(&mut samples, axis, count);
            size(&samples[..count]) + size(&samples[count..])
        };
        axes.into_iter().take(TRIED_AXES).min_by_key(cost).unwrap_or(0)
    }
}

impl Database {
    /// A database without clips, for a host that has its own features and only wants the search. `schema` has each
    /// channel with its weight, and `features` the floats of each frame in turn.
    pub fn from_features(schema: &[(Feature, f32)], features: &[f32]) -> Result<Self> {
        let is_valid =
            |(feature, weight): &(Feature, f32)| feature.is_valid() && (1e-6..=MAX_WEIGHT).contains(weight);
        require(
            schema.iter().all(is_valid),
            "a channel",
            "of a weight above 0 and up to 100, and of times from -1 to 5",
        )?;
        let channel = |(feature, weight)| FeatureChannel { name: "".into(), feature, weight, deviation: 1.0 };
        let mut channels: Vec<_> = schema.iter().cloned().map(channel).collect();
        check_size(&channels).map_err(|reason| Error::Unsupported(format!("the schema {reason}")))?;
        let width: usize = channels.iter().map(|it| it.feature.size()).sum();
        let count = features.len() / width;
        let is_whole = features.len().is_multiple_of(width) && (1..=MAX_FRAMES).contains(&count);
        require(is_whole, "the features", "those of one to 16 million whole frames")?;
        require(features.iter().all(|it| it.abs() < 1e6), "a feature", "finite, and smaller than a million")?;

        let (space, points) = axes::fit(&mut channels, features, 1.0);
        let (duration, frames) = (count as f64, count as u32);
        let span = Span {
            clip: "".into(),
            duration,
            start: 0.0,
            interval: 1.0,
            first: 0,
            count: frames,
            searched: frames,
            loops: true,
        };
        let contents = Contents {
            name: "".into(),
            body: Body { size: 1.0, ..Body::default() },
            channels,
            space,
            tags: Vec::new(),
            spans: vec![span],
            runs: vec![Run { first: 0, tags: 0, bias: 0.0 }],
            contacts: vec![0; count],
            start: 0,
        };
        Ok(database(contents, &points))
    }
}
