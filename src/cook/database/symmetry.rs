//! Pairs the joints of a rig's two sides by the shape of its rest pose, whatever their names.

use super::body::Figure;
use crate::asset::Mirror;
use crate::error::{Error, Result};
use crate::math::ground::direction;
use glam::Vec3;
use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

/// The furthest that an ankle or a wrist may be from its partner's mirror image, in leg lengths.
const TOLERANCE: f32 = 0.15;

pub(super) struct Symmetry {
    pub(super) mirror: Arc<Mirror>,
    /// For each foot, the one that mirrors it.
    pub(super) feet: Vec<usize>,
}

impl Symmetry {
    pub(super) fn of(figure: &Figure) -> Result<Self> {
        let (skeleton, left) = (figure.rig.skeleton(), direction(figure.body.forward + FRAC_PI_2));
        let (normal, count) = (Vec3::new(left.x, 0.0, left.y), skeleton.joint_count());
        let place =
            |joint: usize| Vec3::from(figure.rest[joint].translation - figure.rest[figure.hips].translation);
        let gap = |a: Vec3, b: Vec3| (a - normal * (2.0 * normal.dot(a))).distance(b);

        // Siblings may start at one point, so the centres of their subtrees count too.
        let mut sums: Vec<_> = (0..count).map(|joint| place(joint).extend(1.0)).collect();
        let mut children = vec![Vec::new(); count];
        for (joint, parent) in (0..count).rev().filter_map(|joint| Some((joint, skeleton.parent(joint)?))) {
            sums[parent] = sums[parent] + sums[joint];
            children[parent].push(joint);
        }
        let centre = |joint: usize| sums[joint].truncate() / sums[joint].w;
        let nearest = |joint: usize, others: &[usize]| {
            let cost = |other: usize| gap(place(joint), place(other)) + gap(centre(joint), centre(other));
            others
                .iter()
                .copied()
                .min_by(|&a, &b| cost(a).total_cmp(&cost(b)).then((a != joint).cmp(&(b != joint))))
        };
        let mut partners: Vec<usize> = (0..count).collect();
        for parent in 0..count {
            let is_on_one_side = skeleton.lineage(parent).any(|above| partners[above] != above);
            if partners[parent] == parent && is_on_one_side {
                continue;
            }
            let (own, others) = (&children[parent], &children[partners[parent]]);
            for &joint in own {
                let mutual = nearest(joint, others).filter(|&other| nearest(other, own) == Some(joint));
                partners[joint] = mutual.unwrap_or(joint);
            }
        }

        let ankles = || figure.body.feet.iter().map(|&ankle| ankle as usize);
        let mut ends = ankles().chain(figure.arms.iter().map(|arm| arm[1]));
        let is_symmetric =
            ends.all(|end| gap(place(end), place(partners[end])) < TOLERANCE * figure.leg_length);
        let feet: Option<Vec<usize>> =
            ankles().map(|ankle| ankles().position(|it| it == partners[ankle])).collect();
        let lopsided = || Error::InvalidMirror("the two sides of the rest pose differ".into());
        let feet = feet.filter(|_| is_symmetric).ok_or_else(lopsided)?;
        let pairs: Vec<_> =
            partners.into_iter().enumerate().filter(|(joint, partner)| joint < partner).collect();
        Ok(Self { mirror: Mirror::new(figure.rig, &pairs, normal)?, feet })
    }
}
