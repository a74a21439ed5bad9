//! The walk down the hierarchy.

use super::gather::gather;
use super::play::ClipSampler;
use super::scatter::Scatter;
use super::{LaneBatch, LaneScratch, LaneValues, Poses, ROOT_SLOT, WIDEST, each_lane};
use crate::kernel::wide::{Part, each};
use crate::math::lanes::{local_matrix, product};
use crate::math::{JointGroup, LANES};
use fearless_simd::prelude::*;

macro_rules! each_element {
    ($row:ident, $at:ident => $body:expr) => {
        each!($row in [0, 1, 2] => each!($at in [0, 1, 2, 3] => $body))
    };
}

/// [`Poses`], made ready.
enum Source<'a, S: Simd> {
    Posed(&'a [&'a [JointGroup]; WIDEST]),
    Played(ClipSampler<'a, S>),
}

#[inline(always)]
pub(super) fn walk<S: Simd>(simd: S, characters: LaneBatch, scratch: &mut LaneScratch) {
    let LaneBatch { rig, reduction, poses, palettes, floats, streams } = characters;
    let (width, joints) = (Part::<S>::WIDTH, rig.skeleton().joint_count());
    let (steps, binds, models) =
        (&scratch.steps[..joints], &rig.skin_binds.rows[..joints], &mut *scratch.models);
    let rows = &mut scratch.locals[0];
    let source = match poses {
        Poses::Played(played) => Source::Played(ClipSampler::new(simd, played, &mut scratch.frames)),
        Poses::Posed(poses) => Source::Posed(poses),
    };
    let mut scatter = Scatter::new(palettes, joints, floats, streams);
    models[usize::from(ROOT_SLOT)] = each_element!(row, at => LaneValues([f32::from(row == at); WIDEST]));
    for part in Part::all(simd, joints) {
        let first = part.group * LANES + part.lane;
        let present = u16::MAX >> (LANES - width.min(joints - first));
        let kept = reduction.map_or(present, |set| set.kept[part.group] >> part.lane & present);
        if kept == 0 {
            continue;
        }
        let ([translations, rotations, scales], common) = match &source {
            Source::Played(sampler) => sampler.play(part, kept, rows),
            Source::Posed(poses) => {
                let groups = each_lane!(lane => &poses[lane % width][part.group]);
                (gather(part, groups, kept, &mut rows[0]), groups[0])
            }
        };
        for lane in JointGroup::lanes(kept) {
            macro_rules! channel {
                ($differing:ident, $rows:tt) => {
                    match $differing {
                        0 => each!(row in $rows => part.splat(common.rows[row][(part.lane + lane) % LANES])),
                        _ => each!(row in $rows => rows[0][lane % LANES][row].load(simd)),
                    }
                };
            }
            let (joint, step) = (first + lane, steps[first + lane]);
            let local = local_matrix(
                channel!(translations, [0, 1, 2]),
                channel!(rotations, [3, 4, 5, 6]),
                channel!(scales, [7, 8, 9]),
            );
            let parent = &models[usize::from(step.parent)];
            let model = product(&each_element!(row, at => parent[row][at].load(simd)), &local);
            let slot = &mut models[usize::from(step.slot)];
            each_element!(row, at => slot[row][at].store::<S>(model[row][at]));
            let entry = product(&model, &each_element!(row, at => part.splat(binds[joint][row][at])));
            let (matrices, mut taker) = (scatter.matrices(simd, entry), joint);
            loop {
                scatter.write(simd, taker, &matrices);
                taker = reduction.map_or(0, |set| set.followers[taker].into());
                if taker == 0 {
                    break;
                }
            }
        }
    }
}
