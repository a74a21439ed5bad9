//! Data precomputed from the two rest poses. Two-element arrays hold the source's value, then the target's.

use super::legs::Leg;
use super::map::{JointMap, JointPair, JointRole};
use super::{placed_rest, position};
use crate::asset::Rig;
use crate::error::{Error, Result, require_index};
use crate::math::{quat, rotation};
use glam::{Affine3A, Quat, Vec3};
use std::sync::Arc;

/// The cosine of the widest angle from the vertical at which legs count as standing.
const STANDING_COSINE: f32 = 0.7;
/// The cosine of the widest angle from an axis at which a rig is taken to face along it.
const AXIS_SNAP_COSINE: f32 = 0.98;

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
    /// From the way that the source faces to the way that the target does.
    pub(super) yaw: Quat,
    pub(super) scale: f32,
    /// Corresponding points in the source's and the target's space.
    origins: [Vec3; 2],
}

/// A rest pose, turned to stand upright and to face as the source does.
pub(super) struct AlignedRest {
    placed: Vec<Affine3A>,
    turn: Quat,
}

impl AlignedRest {
    /// `legs` holds each leg's hip, knee and ankle.
    fn new(rig: &Rig, legs: impl Iterator<Item = [usize; 3]>) -> Self {
        let placed = placed_rest(rig);
        let up: Vec3 = legs.map(|[hip, _, ankle]| position(&placed[hip]) - position(&placed[ankle])).sum();
        let stands = up.y >= STANDING_COSINE * up.length();
        Self {
            placed,
            turn: if stands { Quat::IDENTITY } else { rotation::arc(snap_to_axis(up), Vec3::Y, Vec3::X) },
        }
    }

    pub(super) fn at(&self, joint: usize) -> Vec3 {
        quat::rotate(self.turn, position(&self.placed[joint]))
    }

    pub(super) fn rotation(&self, joint: usize) -> Quat {
        quat::mul(self.turn, rotation::of_matrix(&self.placed[joint]))
    }
}

/// The axis that a direction nearly lies along, or else the direction.
fn snap_to_axis(direction: Vec3) -> Vec3 {
    let unit = direction.normalize_or_zero();
    if unit.abs().max_element() >= AXIS_SNAP_COSINE { unit.round() } else { unit }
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
    fn new(source: &Rig, target: &Rig, map: &'a JointMap) -> Result<Self> {
        let count = target.skeleton().joint_count();
        let mut tree =
            Self { pairs: vec![None; count], above: vec![None; count], below: vec![Vec::new(); count] };
        for pair in &map.pairs {
            require_index(pair.source, source.skeleton().joint_count(), "source joint")?;
            require_index(pair.target, count, "target joint")?;
            if tree.pairs[pair.target].replace(pair).is_some() {
                return Err(map_error(target, pair, "follows two joints"));
            }
        }
        for joint in 0..count {
            tree.above[joint] =
                target.skeleton().parent(joint).and_then(|up| tree.pairs[up].or(tree.above[up]));
            if let (Some(pair), Some(above)) = (tree.pairs[joint], tree.above[joint]) {
                tree.below[above.target].push(pair);
            }
        }
        Ok(tree)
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
    fn aim(&self, pair: &JointPair, [source, target]: &[AlignedRest; 2], above: Quat) -> Quat {
        let bone = |end: &&JointPair| {
            [source.at(end.source) - source.at(pair.source), target.at(end.target) - target.at(pair.target)]
        };
        let bones: Vec<[Vec3; 2]> = self.below[pair.target].iter().map(bone).collect();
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

fn map_error(target: &Rig, pair: &JointPair, reason: &str) -> Error {
    let joint = target.skeleton().joint_path(pair.target).unwrap_or_default();
    Error::InvalidJointMap(format!("joint '{joint}' {reason}"))
}

impl Plan {
    pub(super) fn new(source: &Arc<Rig>, target: &Arc<Rig>, map: &JointMap) -> Result<Self> {
        if map.pairs.is_empty() {
            return Err(Error::InvalidJointMap("it pairs no joints".into()));
        }
        let tree = MapTree::new(source, target, map)?;
        if let Some(second) = tree.with_role(JointRole::Hips).nth(1) {
            return Err(map_error(target, second, "cannot be the hips too"));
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
                map_error(target, foot, "is a foot, so it needs a knee, a thigh and hips above it")
            })?;
            crate::ik::Chain::limb(leg[1][0], leg[1][1], leg[1][2]).span(target.skeleton()).map(|_| leg)
        };
        let chains = tree.with_role(JointRole::Foot).map(checked_leg).collect::<Result<Vec<_>>>()?;

        let rigs = [source, target];
        let mut rests = [0, 1].map(|rig| AlignedRest::new(rigs[rig], chains.iter().map(|leg| leg[rig])));
        let mut yaw = Quat::IDENTITY;
        if let [first, second, ..] = chains[..] {
            let across =
                |rig: usize| (rests[rig].at(first[rig][0]) - rests[rig].at(second[rig][0])).with_y(0.0);
            yaw = rotation::arc(snap_to_axis(across(0)), snap_to_axis(across(1)), Vec3::Y);
        }
        rests[1].turn = quat::mul(yaw.conjugate(), rests[1].turn);

        let toe = |leg: &[[usize; 3]; 2]| tree.below[leg[1][2]].first().map(|toe| [toe.source, toe.target]);
        let (scale, origins, legs) = if chains.is_empty() {
            let origins =
                [0, 1].map(|rig| hips.map_or(Vec3::ZERO, |hips| position(&rests[rig].placed[hips[rig]])));
            (ratio(origins.map(|origin| origin.y)), origins, Vec::new())
        } else {
            let (scale, lift, legs) = Leg::all(&chains, &chains.iter().map(toe).collect::<Vec<_>>(), &rests);
            let [from, to] = rigs.map(|rig| position(&rig.placement()).with_y(0.0));
            (scale, [from, to.with_y(lift)], legs)
        };
        let links = links(&tree, &rests)?;
        Ok(Self { source: source.clone(), target: target.clone(), links, hips, legs, yaw, scale, origins })
    }

    /// Maps a point from the source's space to the target's.
    pub(super) fn map_point(&self, place: Vec3) -> Vec3 {
        self.origins[1] + quat::rotate(self.yaw, place - self.origins[0]) * self.scale
    }

    /// The middle of a rig's hip joints. It is more reliable than the pelvis joint, whose position varies by rig.
    pub(super) fn centre(&self, placed: &[Affine3A], rig: usize) -> Vec3 {
        match (&self.legs[..], self.hips) {
            ([], Some(hips)) => position(&placed[hips[rig]]),
            (legs, _) => {
                legs.iter().map(|leg| position(&placed[leg.joints[rig][0]])).sum::<Vec3>() / legs.len() as f32
            }
        }
    }
}

/// The target's length over the source's, or 1 if either has none.
pub(super) fn ratio([source, target]: [f32; 2]) -> f32 {
    if source > 1e-6 && target > 1e-6 { target / source } else { 1.0 }
}

fn links(tree: &MapTree, rests: &[AlignedRest; 2]) -> Result<Vec<Option<JointLink>>> {
    let [source, target] = rests;
    let (mut links, mut aims) = (vec![None; tree.pairs.len()], vec![Quat::IDENTITY; tree.pairs.len()]);
    for pair in tree.pairs.iter().flatten() {
        let above = tree.above[pair.target];
        let inherited = above.map_or(Quat::IDENTITY, |above| aims[above.target]);
        aims[pair.target] = match pair.role {
            JointRole::Aim => tree.aim(pair, rests, inherited),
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
