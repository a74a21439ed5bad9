//! Data precomputed from the two rest poses. Two-element arrays hold the source's value, then the target's.

use super::legs::Leg;
use super::map::{JointMap, JointPair, JointRole};
use super::{map_error, position};
use crate::anatomy::Joints;
use crate::asset::Rig;
use crate::error::Result;
use crate::math::{affine, quat, rotation};
use glam::{Affine3A, Quat, Vec3};
use std::sync::Arc;

/// The cosine of the widest angle from the vertical at which legs count as standing.
const STANDING_COSINE: f32 = 0.7;
/// The cosine of the widest angle from an axis at which a rig is taken to face along it.
const AXIS_SNAP_COSINE: f32 = 0.98;
/// The same for the diagonal from a quadruped's leg to the opposite one.
const TRUNK_SNAP_COSINE: f32 = 0.85;

/// For a pair at which the target's limb ends early, the direction of each rig's bone in its joint's space.
pub(super) type Tips<'a> = dyn Fn(&JointPair) -> Option<[Vec3; 2]> + 'a;

/// How one joint of the target follows one of the source.
#[derive(Clone, Copy, Debug)]
pub(super) struct JointLink {
    pub(super) source: usize,
    pub(super) role: JointRole,
    /// From the target joint's axes to the source joint's, with both in the source's rest pose.
    pub(super) offset: Quat,
    pub(super) rest: [Vec3; 2],
    /// The nearest pair above it, and the source's distance from that at rest.
    pub(super) bone: Option<([usize; 2], f32)>,
}

#[derive(Debug)]
pub(super) struct Plan {
    pub(super) source: Arc<Rig>,
    pub(super) target: Arc<Rig>,
    /// One for each joint of the target.
    pub(super) links: Vec<Option<JointLink>>,
    pub(super) hips: Option<[usize; 2]>,
    pub(super) legs: Vec<Leg>,
    /// The first joint of each leg, whether or not it has a foot.
    thighs: Vec<[usize; 2]>,
    /// From the way that the source faces to the way that the target does.
    pub(super) yaw: Quat,
    pub(super) scale: f32,
    /// Corresponding points in the source's and the target's space.
    origins: [Vec3; 2],
}

/// A rest pose, turned to stand upright and to face as the source does.
pub(super) struct AlignedRest {
    pub(super) placed: Vec<Affine3A>,
    turn: Quat,
}

impl AlignedRest {
    /// `legs` holds each leg's hip, knee and ankle.
    fn new(placed: Vec<Affine3A>, legs: impl Iterator<Item = [usize; 3]>) -> Self {
        let up: Vec3 = legs.map(|[hip, _, ankle]| position(&placed[hip]) - position(&placed[ankle])).sum();
        let stands = up.y >= STANDING_COSINE * up.length();
        Self {
            placed,
            turn: if stands {
                Quat::IDENTITY
            } else {
                rotation::arc(snap_to_axis(up, AXIS_SNAP_COSINE), Vec3::Y, Vec3::X)
            },
        }
    }

    pub(super) fn at(&self, joint: usize) -> Vec3 {
        quat::rotate(self.turn, position(&self.placed[joint]))
    }

    /// A vector of a joint's own space.
    fn direction(&self, joint: usize, local: Vec3) -> Vec3 {
        quat::rotate(self.turn, affine::vector(&self.placed[joint], local.into()).into())
    }

    pub(super) fn rotation(&self, joint: usize) -> Quat {
        quat::mul(self.turn, rotation::of_matrix(&self.placed[joint]))
    }
}

/// The axis that a direction nearly lies along, or else the direction.
pub(super) fn snap_to_axis(direction: Vec3, cosine: f32) -> Vec3 {
    let unit = direction.normalize_or_zero();
    let axis = Vec3::AXES[unit.abs().max_position()] * unit.signum();
    if unit.dot(axis) >= cosine { axis } else { unit }
}

/// The map as a tree over the target's joints.
struct MapTree<'a> {
    pairs: Vec<Option<&'a JointPair>>,
    /// For each joint, the nearest pair above it.
    above: Vec<Option<&'a JointPair>>,
    /// And the nearest ones below.
    below: Vec<Vec<&'a JointPair>>,
}

impl<'a> MapTree<'a> {
    fn new(target: &Rig, map: &'a JointMap) -> Self {
        let count = target.skeleton().joint_count();
        let mut tree =
            Self { pairs: vec![None; count], above: vec![None; count], below: vec![Vec::new(); count] };
        map.pairs.iter().for_each(|pair| tree.pairs[pair.target] = Some(pair));
        for joint in 0..count {
            tree.above[joint] =
                target.skeleton().parent(joint).and_then(|up| tree.pairs[up].or(tree.above[up]));
            if let (Some(pair), Some(above)) = (tree.pairs[joint], tree.above[joint]) {
                tree.below[above.target].push(pair);
            }
        }
        tree
    }

    fn with_role(&self, role: JointRole) -> impl Iterator<Item = &'a JointPair> {
        self.pairs.iter().copied().flatten().filter(move |pair| pair.role == role)
    }

    /// The hip, knee and ankle of each rig.
    fn leg(&self, foot: &JointPair) -> Option<[[usize; 3]; 2]> {
        let knee = self.above[foot.target]?;
        let hip = self.above[knee.target]?;
        Some([[hip.source, knee.source, foot.source], [hip.target, knee.target, foot.target]])
    }

    /// The turn that points a joint's bones as the source's point at rest, given that of the joints above it.
    fn aim(&self, pair: &JointPair, rests: &[AlignedRest; 2], above: Quat, tips: &Tips) -> Quat {
        let [source, target] = rests;
        let bone = |end: &&JointPair| {
            [source.at(end.source) - source.at(pair.source), target.at(end.target) - target.at(pair.target)]
        };
        let mut bones: Vec<[Vec3; 2]> = self.below[pair.target].iter().map(bone).collect();
        if bones.is_empty() {
            let joints = [pair.source, pair.target];
            bones.extend(
                tips(pair).map(|tips| [0, 1].map(|rig| rests[rig].direction(joints[rig], tips[rig]))),
            );
        }
        let [along, own] = [0, 1].map(|rig| bones.iter().map(|bone| bone[rig]).sum::<Vec3>());
        let aimed = quat::mul(rotation::arc(quat::rotate(above, own), along, Vec3::Y), above);
        // The fingers of a hand also show which way its palm faces.
        let Some(axis) = along.try_normalize().filter(|_| (3..=8).contains(&bones.len())) else {
            return aimed;
        };
        let across = |a: &[Vec3; 2], b: &[Vec3; 2]| {
            [a[0] - b[0], quat::rotate(aimed, a[1] - b[1])].map(|span| span.reject_from_normalized(axis))
        };
        let spans = bones.iter().flat_map(|a| bones.iter().map(|b| across(a, b)));
        let widest = spans.max_by(|a, b| a[0].length_squared().total_cmp(&b[0].length_squared()));
        widest.map_or(aimed, |[wanted, own]| quat::mul(rotation::arc(own, wanted, axis), aimed))
    }
}

impl Plan {
    /// The map has been checked. `poses` are the rigs' reference poses.
    pub(super) fn new(
        [source, target]: [&Arc<Rig>; 2],
        map: &JointMap,
        poses: [Vec<Affine3A>; 2],
        tips: &Tips,
    ) -> Result<Self> {
        let tree = MapTree::new(target, map);
        if let Some(second) = tree.with_role(JointRole::Hips).nth(1) {
            return Err(map_error(target, second.target, "cannot be the hips too"));
        }
        let hips = tree.with_role(JointRole::Hips).next().map(|pair| [pair.source, pair.target]);
        let checked_leg = |foot: &JointPair| {
            let hangs = |leg: &[[usize; 3]; 2]| {
                hips.is_some_and(|hips| {
                    target.skeleton().lineage(leg[1][0]).skip(1).any(|above| above == hips[1])
                })
            };
            let leg = tree.leg(foot).filter(hangs);
            let leg = leg.ok_or_else(|| {
                map_error(target, foot.target, "is a foot, so it needs a knee, a thigh and hips above it")
            })?;
            crate::ik::Chain::limb(leg[1][0], leg[1][1], leg[1][2]).span(target.skeleton()).map(|_| leg)
        };
        let chains = tree.with_role(JointRole::Foot).map(checked_leg).collect::<Result<Vec<_>>>()?;

        let [from, to] = poses;
        let mut rests =
            [(0, from), (1, to)].map(|(rig, pose)| AlignedRest::new(pose, chains.iter().map(|leg| leg[rig])));
        let mut thighs: Vec<[usize; 2]> = chains.iter().map(|leg| leg.map(|joints| joints[0])).collect();
        if let Some(hips) = hips.filter(|_| chains.is_empty()) {
            // Legs without feet are the aimed bones that start below the hips.
            let is_thigh = |pair: &&&JointPair| {
                pair.role == JointRole::Aim && rests[0].at(pair.source).y <= rests[0].at(hips[0]).y + 1e-3
            };
            thighs.extend(tree.below[hips[1]].iter().filter(is_thigh).map(|pair| [pair.source, pair.target]));
            thighs.truncate(if thighs.len() == 2 { 2 } else { 0 });
        }
        let mut yaw = Quat::IDENTITY;
        if let [first, second, ..] = thighs[..] {
            // A quadruped's trunk shows its facing better than its narrow hips do.
            let length = |other: &&[usize; 2]| rests[0].at(first[0]).distance(rests[0].at(other[0]));
            let second = thighs.iter().max_by(|a, b| length(a).total_cmp(&length(b))).unwrap_or(&second);
            let across = |rig: usize| (rests[rig].at(first[rig]) - rests[rig].at(second[rig])).with_y(0.0);
            let cosine = if thighs.len() > 2 { TRUNK_SNAP_COSINE } else { AXIS_SNAP_COSINE };
            yaw = rotation::arc(snap_to_axis(across(0), cosine), snap_to_axis(across(1), cosine), Vec3::Y);
        }
        rests[1].turn = quat::mul(yaw.conjugate(), rests[1].turn);

        let links = links(&tree, &rests, tips)?;
        let (source, target, origins) = (source.clone(), target.clone(), [Vec3::ZERO; 2]);
        let mut plan =
            Self { source, target, links, hips, legs: Vec::new(), thighs, yaw, scale: 1.0, origins };
        if let 1..=2 = chains.len() {
            let toe =
                |leg: &[[usize; 3]; 2]| tree.below[leg[1][2]].first().map(|toe| [toe.source, toe.target]);
            let toes: Vec<_> = chains.iter().map(toe).collect();
            let (scale, lift, mut legs) = Leg::of_biped(&chains, &toes, &rests);
            for (leg, _) in legs.iter_mut().zip(&toes).filter(|(_, toe)| toe.is_none()) {
                let joints = [&plan.source, &plan.target].map(|rig| Joints::new(rig));
                let found = leg.find_unmapped_toe(&joints, &rests[1]);
                leg.unmapped_toe = found.filter(|toe| map.helpers.iter().all(|it| it.joint != toe.joint));
            }
            let [from, to] = [&plan.source, &plan.target].map(|rig| position(&rig.placement()).with_y(0.0));
            (plan.scale, plan.origins, plan.legs) = (scale, [from, to.with_y(lift)], legs);
        } else if let Some(hips) = hips {
            plan.origins = [0, 1].map(|rig| plan.centre(&rests[rig].placed, rig));
            plan.scale = ratio(plan.origins.map(|origin| origin.y));
            plan.legs = chains.iter().map(|leg| Leg::of_quadruped(leg, hips[0], &plan, &rests)).collect();
        }
        Ok(plan)
    }

    /// Maps a point from the source's space to the target's.
    pub(super) fn map_point(&self, place: Vec3) -> Vec3 {
        self.origins[1] + quat::rotate(self.yaw, place - self.origins[0]) * self.scale
    }

    /// The middle of a rig's hip joints. It is more reliable than the pelvis joint, whose position varies by rig.
    pub(super) fn centre(&self, placed: &[Affine3A], rig: usize) -> Vec3 {
        let joints = if self.thighs.is_empty() { self.hips.as_slice() } else { &self.thighs };
        joints.iter().map(|joint| position(&placed[joint[rig]])).sum::<Vec3>() / joints.len() as f32
    }

    /// All that it has worked out, as text.
    #[cfg(feature = "cook")]
    pub(super) fn describe(&self) -> String {
        format!("{:?}", (&self.links, &self.legs, self.yaw, self.scale, self.origins))
    }
}

/// The target's length over the source's, or 1 if either has none.
pub(super) fn ratio([source, target]: [f32; 2]) -> f32 {
    if source > 1e-6 && target > 1e-6 { target / source } else { 1.0 }
}

fn links(tree: &MapTree, rests: &[AlignedRest; 2], tips: &Tips) -> Result<Vec<Option<JointLink>>> {
    let [source, target] = rests;
    let (mut links, mut aims) = (vec![None; tree.pairs.len()], vec![Quat::IDENTITY; tree.pairs.len()]);
    for pair in tree.pairs.iter().flatten() {
        let above = tree.above[pair.target];
        let inherited = above.map_or(Quat::IDENTITY, |above| aims[above.target]);
        aims[pair.target] = match pair.role {
            JointRole::Aim => tree.aim(pair, rests, inherited, tips),
            JointRole::Plain => inherited,
            // Both lie flat on the ground, however the legs stand.
            JointRole::Foot | JointRole::Hips | JointRole::Root => Quat::IDENTITY,
        };
        let posed = quat::mul(target.rotation(pair.target), quat::checked(pair.turn, "a pair's turn")?);
        let offset = quat::mul(source.rotation(pair.source).conjugate(), quat::mul(aims[pair.target], posed));
        let length = |above: &JointPair| source.at(above.source).distance(source.at(pair.source));
        let bone = above.filter(|above| above.source != pair.source);
        links[pair.target] = Some(JointLink {
            source: pair.source,
            role: pair.role,
            offset: quat::normalize(offset),
            rest: [position(&source.placed[pair.source]), position(&target.placed[pair.target])],
            bone: bone.map(|above| ([above.source, above.target], length(above))),
        });
    }
    Ok(links)
}
