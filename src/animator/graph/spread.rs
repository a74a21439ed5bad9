//! Tells cheaply which joints may be near half a turn apart in the clips of a blend.
//!
//! Each joint has a central rotation, and each clip a table of how far the joint is from it over time. Two
//! rotations are no further apart than the sum of their distances from the centre.

use super::Graph;
use crate::error::Result;
use crate::kernel::{Kernels, Sample};
use crate::math::{JointGroup, LANES, quat};
use crate::pose::ops::{Op, OpList};
use glam::{Quat, Vec4};

/// Rotations that may be this many degrees apart are watched. The rest to 180 is a margin for coarse ticks.
const WATCHED_DEGREES: u8 = 150;
const SAMPLES_PER_SECOND: f64 = 20.0;
/// The most samples of all clips times the joint count, so that no graph takes long to compile.
const MAX_WORK: usize = 10_000_000;
/// How many joints are compared at once.
const BLOCK: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct Spread {
    /// The joints that some blend of the graph may have to watch.
    joints: Vec<u32>,
    clips: Vec<ClipSpread>,
    rest: Vec<[u8; BLOCK]>,
}

#[derive(Debug)]
struct ClipSpread {
    rows_per_second: f64,
    /// Row by row, each joint's most degrees from its centre near that time. A delta's centre is the identity.
    degrees: Vec<[u8; BLOCK]>,
    is_additive: bool,
}

/// The two largest of the values seen so far.
#[inline(always)]
fn keep_largest([first, second]: [u8; 2], value: u8) -> [u8; 2] {
    [first.max(value), second.max(first.min(value))]
}

fn rotation_of(pose: &[JointGroup], joint: usize) -> Quat {
    pose[joint / LANES].get(joint % LANES).rotation
}

/// Rounded up. The bound on the angle is from the chord, which needs no trigonometry, and is exact at 0 and 180.
fn degrees_between(a: Quat, b: Quat) -> u8 {
    let chord = (1.0 - quat::dot(a, b).abs()).max(0.0).sqrt();
    (chord * (162.1 + 17.9 * chord * chord) + 1.0).min(180.0) as u8
}

/// Samples a graph's clips evenly over their lengths.
struct Sampler<'a> {
    graph: &'a Graph,
    kernels: Kernels,
    pose: Box<[JointGroup]>,
}

impl Sampler<'_> {
    fn each(&mut self, clip: usize, count: usize, mut visit: impl FnMut(&[JointGroup])) {
        let (skeleton, binding) = (&**self.graph.rig.skeleton(), &*self.graph.bindings[clip]);
        for index in 0..count {
            let time = self.graph.clips[clip].clip.duration() * index as f64 / (count - 1).max(1) as f64;
            self.kernels.sample_from(Sample { skeleton, binding, time }, 0, &mut self.pose);
            visit(&self.pose);
        }
    }

    /// Each joint's mean rotation over the clips that are not additive.
    fn centres(&mut self) -> Vec<Quat> {
        let mut sums = vec![Vec4::ZERO; self.graph.rig.skeleton().joint_count()];
        for (clip, _) in self.graph.clips().enumerate().filter(|(_, clip)| !clip.is_additive()) {
            self.each(clip, 8, |pose| {
                for (joint, sum) in sums.iter_mut().enumerate() {
                    let rotation = rotation_of(pose, joint);
                    *sum +=
                        Vec4::from(rotation) * 1.0f32.copysign(quat::dot(rotation, Quat::from_vec4(*sum)));
                }
            });
        }
        sums.into_iter().map(|sum| quat::normalize(Quat::from_vec4(sum))).collect()
    }
}

impl Spread {
    pub(super) fn new(graph: &Graph) -> Result<Self> {
        let (skeleton, repeats) = (graph.rig.skeleton(), 1 + usize::from(graph.features.transitions));
        let has_rest = !graph.is_opaque(0);
        if graph.clips.len() * repeats + usize::from(has_rest) < 2 {
            return Ok(Self::default());
        }
        let mut sampler = Sampler { graph, kernels: Kernels::new(None)?, pose: skeleton.rest_groups.clone() };
        let (centres, count) = (sampler.centres(), skeleton.joint_count());
        let rest: Vec<u8> = (0..count)
            .map(|joint| degrees_between(centres[joint], rotation_of(&skeleton.rest_groups, joint)))
            .collect();
        let mut largest: Vec<[u8; 2]> =
            rest.iter().map(|&rest| [if has_rest { rest } else { 0 }, 0]).collect();

        let max_samples = (MAX_WORK / (count * graph.clips.len()).max(1)).max(2);
        let mut tables = Vec::new();
        for (index, (clip, shown)) in graph.clips().zip(shown_joints(graph)).enumerate() {
            let samples =
                ((clip.duration() * SAMPLES_PER_SECOND) as usize).saturating_add(2).min(max_samples);
            let mut table = Vec::with_capacity(samples * count);
            sampler.each(index, samples, |pose| {
                table.extend((0..count).map(|joint| {
                    let centre = if clip.is_additive() { Quat::IDENTITY } else { centres[joint] };
                    if shown[joint] { degrees_between(centre, rotation_of(pose, joint)) } else { 0 }
                }));
            });
            for (joint, largest) in largest.iter_mut().enumerate() {
                let most = table[joint..].iter().step_by(count).copied().max().unwrap_or(0);
                *largest = match clip.is_additive() {
                    true if most >= WATCHED_DEGREES / 2 => [u8::MAX; 2],
                    true => *largest,
                    false => (0..repeats).fold(*largest, |largest, _| keep_largest(largest, most)),
                };
            }
            tables.push(table);
        }

        let is_watched =
            |&joint: &u32| largest[joint as usize].into_iter().fold(0, u8::saturating_add) >= WATCHED_DEGREES;
        let mut spread = Self { joints: (0..count as u32).filter(is_watched).collect(), ..Self::default() };
        spread.rest = spread.row(|joint| rest[joint]).collect();
        for (clip, table) in graph.clips().zip(tables).filter(|_| !spread.joints.is_empty()) {
            let samples = table.len() / count;
            // A row covers its own interval and the two on either side.
            let near = |row: usize, joint| {
                (row.saturating_sub(2)..samples.min(row + 4)).map(|at| table[at * count + joint]).max()
            };
            let degrees =
                (0..samples).flat_map(|row| spread.row(move |joint| near(row, joint).unwrap_or(0))).collect();
            let rows_per_second =
                if clip.duration() > 0.0 { (samples - 1) as f64 / clip.duration() } else { 0.0 };
            spread.clips.push(ClipSpread { rows_per_second, degrees, is_additive: clip.is_additive() });
        }
        Ok(spread)
    }

    fn row(&self, degrees: impl Fn(usize) -> u8) -> impl Iterator<Item = [u8; BLOCK]> {
        let block = move |joints: &[u32]| {
            std::array::from_fn(|place| joints.get(place).map_or(0, |&joint| degrees(joint as usize)))
        };
        self.joints.chunks(BLOCK).map(block)
    }

    /// How many joints a blend of the graph may have to watch.
    pub(crate) fn joint_count(&self) -> usize {
        self.joints.len()
    }

    /// Visits, in rising order, the joints in which a list's rotations may be near half a turn apart.
    #[inline]
    pub(crate) fn visit_wide_joints(&self, list: OpList, mut visit: impl FnMut(u32)) {
        let blocks = self.rest.len();
        for (block, joints) in self.joints.chunks(BLOCK).enumerate() {
            let first = if list.ops.first() == Some(&Op::Rest) { self.rest[block] } else { [0; BLOCK] };
            // Of the poses, and of the deltas.
            let mut largest = [[first, [0; BLOCK]], [[0; BLOCK]; 2]];
            for (clip, time, _) in list.ops.iter().filter_map(Op::as_sample) {
                let ClipSpread { rows_per_second, degrees, is_additive } = &self.clips[clip];
                let row = &degrees
                    [((time * rows_per_second) as u32 as usize * blocks).min(degrees.len() - blocks) + block];
                let [first, second] = &mut largest[usize::from(*is_additive)];
                for place in 0..BLOCK {
                    [first[place], second[place]] = keep_largest([first[place], second[place]], row[place]);
                }
            }
            let sums: [u8; BLOCK] = std::array::from_fn(|place| {
                let [poses, deltas] =
                    largest.each_ref().map(|[first, second]| first[place].saturating_add(second[place]));
                poses.max(deltas)
            });
            if sums.iter().fold(0, |most, &sum| sum.max(most)) >= WATCHED_DEGREES {
                joints
                    .iter()
                    .zip(sums)
                    .filter(|&(_, sum)| sum >= WATCHED_DEGREES)
                    .for_each(|(&joint, _)| visit(joint));
            }
        }
    }
}

/// For each clip, the joints that the mask of a layer that plays it lets through.
fn shown_joints(graph: &Graph) -> Vec<Vec<bool>> {
    let mut shown = vec![vec![false; graph.rig.skeleton().joint_count()]; graph.clips.len()];
    for state in &graph.states {
        let layer = graph.layer_blend(state.layer, 1.0);
        let is_followed = !layer.mode.is_in_model_space() || layer.is_whole();
        for synced_clip in state.synced_clips.iter().filter(|clip| clip.is_clip() && is_followed) {
            let joints = shown[usize::from(synced_clip.clip)].iter_mut().enumerate();
            joints.for_each(|(joint, is_shown)| *is_shown |= layer.weight_at(joint) > 0.0);
        }
    }
    shown
}
