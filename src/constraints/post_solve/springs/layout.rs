//! Arranges a setup's springs in rows.
//!
//! Springs with the same rate, centre and fading form a system. Its chains are grouped in bundles, with a chain in each
//! lane and the longest first. A row is the joints at one depth of a bundle. A branch starts a chain in a later bundle.

use super::collider::Collider;
use super::parts::{Extent, Spring, sample};
use super::step::Parameters;
use crate::asset::{Rig, Skeleton};
use crate::constraints::SetupParts;
use crate::constraints::post_solve::{Fading, Line};
use crate::error::{Error, Result};
use crate::math::fields::{FieldRow, Fields, OneLane};
use crate::math::real::Real;
use crate::math::spatial::{Similarity, Vector};
use crate::math::{LANES, quat};
use crate::sort;
use glam::Vec3;
use std::cmp::Reverse;
use std::f32::consts::TAU;

/// A bundle has up to so many blocks of sixteen lanes.
pub(super) const BLOCKS: usize = 2;
pub(super) const MAX_CHAINS: usize = BLOCKS * LANES;
const MAX_SPRINGS: usize = 4096;
pub(super) const MAX_COLLIDERS: usize = 128;
/// The most joints of a system that carry chains or colliders.
pub(super) const MAX_FRAMES: usize = 256;
/// Steps a second. A leg must not cross a skirt within one step.
const RATE: f32 = 60.0;
const LINKED_RATE: f32 = 240.0;

#[derive(Debug)]
pub(in crate::constraints::post_solve) struct SpringSystem {
    pub(super) fading: Fading,
    pub(super) rate: f32,
    /// Frames are numbered: the placement, then the carriers, then the spring joints that have branches.
    pub(super) centre: Option<usize>,
    /// The joints above the chains and the colliders, each with its parent's frame.
    pub(super) carriers: Box<[(usize, usize)]>,
    /// Each with its frame; `None` is character space.
    pub(super) colliders: Box<[(Option<usize>, Collider)]>,
    pub(super) bundles: Box<[Bundle]>,
    /// Those of each block of each row.
    pub(super) parameters: Box<[[FieldRow; Parameters::ROWS]]>,
    pub(super) frame_count: usize,
    pub(super) joint_count: usize,
    #[cfg_attr(
        not(target_arch = "x86_64"),
        allow(dead_code, reason = "only x86 has two widths to choose from")
    )]
    pub(super) widest_row: usize,
    /// The floats that its state has for each field: those of the joints, and room for a register past each row.
    pub(super) stride: usize,
}

#[derive(Debug)]
pub(super) struct Bundle {
    /// The frame that each chain hangs from.
    pub(super) parents: Box<[usize]>,
    pub(super) rows: Box<[Row]>,
}

#[derive(Debug)]
pub(super) struct Row {
    /// By lane.
    pub(super) joints: Box<[u16]>,
    pub(super) first_block: usize,
    /// The number of joints in the rows before it.
    pub(super) first_joint: usize,
    pub(super) contacts: Box<[Contact]>,
    /// For each lane, the lanes on its two sides, or itself. Empty if the row has no links.
    pub(super) neighbours: Box<[[u8; 2]]>,
    /// The lanes whose joints have branches.
    pub(super) forks: Box<[usize]>,
}

/// A collider, and the lanes that it acts on.
#[derive(Debug)]
pub(super) struct Contact {
    pub(super) lanes: [FieldRow; BLOCKS],
    pub(super) collider: usize,
    pub(super) is_inside: bool,
}

/// One simulated joint.
#[derive(Clone, Copy)]
struct Bone<'a> {
    spring: &'a Spring,
    /// In the joint's space.
    tail: Vec3,
    /// From 0 at its spring's first bone to 1 at the last.
    along: f32,
    /// The child that continues its chain.
    next: Option<usize>,
    /// It only lies between two springs.
    is_rigid: bool,
}

type SystemKey = (Fading, f32, Option<usize>);

fn invalid(line: Line, skeleton: &Skeleton, joint: usize, reason: &str) -> Error {
    line.error(format!("spring '{}': {reason}", skeleton.short_name(joint)))
}

/// Each joint's bone. A later statement replaces an earlier one's.
fn bones<'a>(skeleton: &Skeleton, rest: &[Similarity], springs: &'a [Spring]) -> Vec<Option<Bone<'a>>> {
    let mut children = vec![Vec::new(); skeleton.joint_count()];
    (0..children.len())
        .for_each(|joint| skeleton.parent(joint).into_iter().for_each(|parent| children[parent].push(joint)));
    let (locals, mut bones) = (skeleton.rest_pose(), vec![None; children.len()]);
    for spring in springs {
        let (mut own, mut waiting) = (Vec::new(), vec![(spring.root, 0)]);
        while let Some((joint, depth)) = waiting.pop() {
            let below = children[joint].iter().copied().filter(|&child| match spring.extent {
                Extent::Subtree => true,
                Extent::To(end) => skeleton.is_above(child, end),
                Extent::Tail(_) => false,
            });
            let tip = || {
                let onwards = quat::rotate(locals[joint].rotation.conjugate(), locals[joint].translation);
                (onwards / locals[joint].scale).normalize_or(Vec3::Y) * (spring.tip / rest[joint].scale.abs())
            };
            let next = below.clone().next();
            let tail = match spring.extent {
                Extent::Tail(tail) => tail,
                _ => next.map_or_else(tip, |next| locals[next].translation),
            };
            if tail.try_normalize().is_some() && rest[joint].scale.is_normal() {
                own.push((joint, depth, tail, next));
            }
            waiting.extend(below.map(|child| (child, depth + 1)));
        }
        let deepest = own.iter().map(|bone| bone.1).max().unwrap_or(0).max(1);
        for (joint, depth, tail, next) in own {
            let next = next.or(children[joint].first().copied());
            bones[joint] =
                Some(Bone { spring, tail, along: depth as f32 / deepest as f32, next, is_rigid: false });
        }
    }
    bones
}

/// The systems of a setup, with those that carry others first.
pub(in crate::constraints::post_solve) fn systems(
    rig: &Rig,
    parts: &SetupParts,
) -> Result<Box<[SpringSystem]>> {
    let (skeleton, links) = (&**rig.skeleton(), &parts.stages.links);
    if parts.stages.springs.is_empty() && links.is_empty() {
        return Ok(Box::default());
    }
    if let Some(spring) = parts.stages.springs.get(MAX_SPRINGS) {
        return Err(spring.line.error("the number of springs must be at most 4096"));
    }
    let rest: Vec<_> = rig.placed_rest().iter().map(Similarity::nearest_to).collect();
    let (all, mut is_linked) = (bones(skeleton, &rest, &parts.stages.springs), vec![false; rest.len()]);
    for (line, &root) in links.iter().flat_map(|link| link.roots.iter().map(|root| (link.line, root))) {
        if all[root].is_none() {
            return Err(invalid(line, skeleton, root, "it is linked, but no spring covers it"));
        } else if std::mem::replace(&mut is_linked[root], true) {
            return Err(invalid(line, skeleton, root, "it is linked twice"));
        }
    }
    let key = |joint: usize| {
        let Spring { fading, rate, centre, .. } = *all[joint]?.spring;
        let has_links = skeleton.lineage(joint).any(|above| is_linked[above]);
        Some((fading, rate.unwrap_or(if has_links { LINKED_RATE } else { RATE }), centre))
    };
    let (keys, mut systems, mut seen): (Vec<Option<SystemKey>>, _, _) =
        ((0..rest.len()).map(key).collect(), Vec::new(), Vec::new());
    for &own in keys.iter().flatten() {
        if !seen.contains(&own) {
            seen.push(own);
            let bones = all.iter().zip(&keys).map(|(bone, key)| bone.filter(|_| *key == Some(own))).collect();
            let builder = Builder {
                skeleton,
                rest: &rest,
                parts,
                is_linked: &is_linked,
                bones,
                key: own,
                frames: Vec::new(),
                colliders: Vec::new(),
                parameters: Vec::new(),
                joint_count: 0,
            };
            systems.push(builder.build()?);
        }
    }
    Ok(systems.into())
}

struct Chain {
    joints: Vec<usize>,
    /// How many chains lie above it.
    generation: usize,
    /// The roots of the chains on its two sides, and how far their links stretch.
    neighbours: [Option<usize>; 2],
    stretch: f32,
}

struct Builder<'a> {
    skeleton: &'a Skeleton,
    rest: &'a [Similarity],
    parts: &'a SetupParts,
    is_linked: &'a [bool],
    /// Only the system's own.
    bones: Vec<Option<Bone<'a>>>,
    key: SystemKey,
    /// The joints of the frames after the placement.
    frames: Vec<usize>,
    /// Indices into the setup's shapes, followed by its planes.
    colliders: Vec<usize>,
    parameters: Vec<[FieldRow; Parameters::ROWS]>,
    joint_count: usize,
}

impl<'a> Builder<'a> {
    fn build(mut self) -> Result<SpringSystem> {
        self.bridge_gaps();
        let (bundles, (fading, rate, centre)) = (self.bundles(self.chains())?, self.key);
        let first = bundles[0][0].joints[0];
        let line = self.bones[first].map_or(Line::default(), |bone| bone.spring.line);
        for bone in self.bones.iter().flatten() {
            self.colliders.extend(self.contacts(bone).into_iter().map(|(collider, _)| collider));
            sort::by(&mut self.colliders, Ord::cmp);
            self.colliders.dedup();
        }
        if self.colliders.len() > MAX_COLLIDERS {
            return Err(invalid(
                line,
                self.skeleton,
                first,
                "it and the springs beside it have more than 128 colliders",
            ));
        }
        let (shapes, planes) = (&self.parts.shapes, &self.parts.stages.planes);
        let collider = |&at: &usize| match at.checked_sub(shapes.len()) {
            Some(plane) => (planes[plane].joint, Collider::of_plane(&planes[plane])),
            None => (shapes[at].joint, Collider::of_shape(&shapes[at])),
        };
        let colliders: Vec<_> = self.colliders.iter().map(collider).collect();

        let parents: Vec<usize> =
            bundles.iter().flatten().filter_map(|chain| self.skeleton.parent(chain.joints[0])).collect();
        let rigid_parents = parents.iter().copied().filter(|&parent| self.bones[parent].is_none());
        let carried = rigid_parents.chain(colliders.iter().filter_map(|(joint, _)| *joint)).chain(centre);
        self.frames = carried.flat_map(|joint| self.skeleton.lineage(joint)).collect();
        sort::by(&mut self.frames, Ord::cmp);
        self.frames.dedup();
        let carriers =
            self.frames.iter().map(|&joint| (joint, self.frame(self.skeleton.parent(joint)))).collect();
        let colliders =
            colliders.into_iter().map(|(joint, form)| (joint.map(|_| self.frame(joint)), form)).collect();
        let centre = centre.map(|_| self.frame(centre));
        let bundles: Box<[Bundle]> = bundles.iter().map(|chains| self.bundle(chains, &parents)).collect();
        if self.frames.len() >= MAX_FRAMES {
            return Err(invalid(
                line,
                self.skeleton,
                first,
                "more than 255 joints carry it, the springs beside it and their colliders",
            ));
        }
        let rows = || bundles.iter().flat_map(|bundle| &bundle.rows);
        let end = rows().map(|row| row.first_joint + row.joints.len().next_multiple_of(LANES)).max();
        Ok(SpringSystem {
            frame_count: self.frames.len() + 1,
            joint_count: self.joint_count,
            widest_row: rows().map(|row| row.joints.len()).max().unwrap_or(0),
            stride: end.unwrap_or(0).next_multiple_of(LANES),
            fading,
            rate,
            centre,
            carriers,
            colliders,
            bundles,
            parameters: self.parameters.into(),
        })
    }

    /// A joint that is both a carrier and a fork counts as the fork once that has been added.
    fn frame(&self, joint: Option<usize>) -> usize {
        self.frames.iter().rposition(|&own| Some(own) == joint).map_or(0, |at| at + 1)
    }

    /// Makes the joints between two springs rigid parts of a chain.
    fn bridge_gaps(&mut self) {
        for joint in 0..self.bones.len() {
            let above = self.skeleton.lineage(joint).skip(1);
            let Some(bone) = self.bones[joint].filter(|_| above.clone().any(|it| self.bones[it].is_some()))
            else {
                continue;
            };
            for (gap, next) in above.zip(self.skeleton.lineage(joint)) {
                if self.bones[gap].is_some() {
                    break;
                }
                self.bones[gap] = Some(Bone { tail: Vec3::Y, next: Some(next), is_rigid: true, ..bone });
            }
        }
    }

    fn chains(&self) -> Vec<Chain> {
        let (mut chains, mut chain_of): (Vec<Chain>, _) = (Vec::new(), vec![0; self.bones.len()]);
        for joint in (0..self.bones.len()).filter(|&joint| self.bones[joint].is_some()) {
            match self
                .skeleton
                .parent(joint)
                .and_then(|parent| Some((chain_of[parent], self.bones[parent]?.next)))
            {
                Some((chain, next)) if next == Some(joint) && !self.is_linked[joint] => {
                    chain_of[joint] = chain;
                    chains[chain].joints.push(joint);
                }
                above => {
                    let generation = above.map_or(0, |(chain, _)| chains[chain].generation + 1);
                    chain_of[joint] = chains.len();
                    chains.push(Chain {
                        joints: vec![joint],
                        generation,
                        neighbours: [None; 2],
                        stretch: 0.0,
                    });
                }
            }
        }
        chains
    }

    /// Linked chains share a bundle.
    fn bundles(&self, mut chains: Vec<Chain>) -> Result<Vec<Vec<Chain>>> {
        let mut groups: Vec<Vec<Chain>> = Vec::new();
        for link in self.parts.stages.links.iter().filter(|link| self.bones[link.roots[0]].is_some()) {
            let (roots, mut group) = (&link.roots, Vec::<Chain>::new());
            for (at, &root) in roots.iter().enumerate() {
                let is_alike =
                    |chain: &Chain| group.first().is_none_or(|first| first.generation == chain.generation);
                let found = chains.iter().position(|chain| chain.joints[0] == root && is_alike(chain));
                let reason = "linked chains must hang alike, and have the same rate, centre, weight, label, LOD and ease";
                let chain =
                    chains.remove(found.ok_or_else(|| invalid(link.line, self.skeleton, root, reason))?);
                let round = |end: Option<&usize>| end.copied().filter(|_| link.is_loop && roots.len() > 2);
                let before = at.checked_sub(1).map(|at| roots[at]).or(round(roots.last()));
                let neighbours = [before, roots.get(at + 1).copied().or(round(roots.first()))];
                group.push(Chain { neighbours, stretch: link.stretch, ..chain });
            }
            groups.push(group);
        }
        groups.extend(chains.into_iter().map(|chain| vec![chain]));
        sort::by_key(&mut groups, |group| (group[0].generation, Reverse(group[0].joints.len())));
        let mut bundles: Vec<Vec<Chain>> = Vec::new();
        for group in groups {
            match bundles.last_mut() {
                Some(last)
                    if last[0].generation == group[0].generation
                        && last.len() + group.len() <= MAX_CHAINS =>
                {
                    last.extend(group)
                }
                _ => bundles.push(group),
            }
        }
        bundles.iter_mut().for_each(|bundle| sort::by_key(bundle, |chain| Reverse(chain.joints.len())));
        Ok(bundles)
    }

    /// The colliders of a bone, and whether it stays inside them.
    fn contacts(&self, bone: &Bone) -> Vec<(usize, bool)> {
        let (shapes, planes, mut found) = (&self.parts.shapes, &self.parts.stages.planes, Vec::new());
        for (name, is_inside) in bone.spring.colliders.iter().filter(|_| !bone.is_rigid) {
            let named = shapes
                .iter()
                .map(|shape| shape.answers_to(name))
                .chain(planes.iter().map(|it| it.name == *name));
            found.extend(named.enumerate().filter(|(_, is_named)| *is_named).map(|(at, _)| (at, *is_inside)));
        }
        found
    }

    /// `parents` are the joints that any chain hangs from.
    fn bundle(&mut self, chains: &[Chain], parents: &[usize]) -> Bundle {
        let own_parents =
            chains.iter().map(|chain| self.frame(self.skeleton.parent(chain.joints[0]))).collect();
        let rows = (0..chains[0].joints.len()).map(|depth| {
            self.row(&chains[..chains.partition_point(|chain| chain.joints.len() > depth)], depth, parents)
        });
        Bundle { parents: own_parents, rows: rows.collect() }
    }

    fn row(&mut self, chains: &[Chain], depth: usize, parents: &[usize]) -> Row {
        let (first_block, joints): (_, Vec<usize>) =
            (self.parameters.len(), chains.iter().map(|chain| chain.joints[depth]).collect());
        self.parameters
            .resize(first_block + chains.len().div_ceil(LANES), [FieldRow::default(); Parameters::ROWS]);
        let (mut contacts, mut neighbours) = (Vec::<Contact>::new(), Vec::new());
        let tail = |joint: usize| {
            self.rest[joint].point(self.bones[joint].map_or(Vec3::ZERO, |bone| bone.tail).into())
        };
        for (lane, (chain, &joint)) in chains.iter().zip(&joints).enumerate() {
            let Some(bone) = &self.bones[joint] else { continue };
            let sides = chain
                .neighbours
                .map(|root| chains.iter().position(|other| Some(other.joints[0]) == root).unwrap_or(lane));
            let per_unit = 1.0 / self.rest[joint].scale.abs().max(1e-20);
            let [first_link, second_link] =
                sides.map(|side| (tail(joints[side]) - tail(joint)).length() * chain.stretch * per_unit);
            let parameters =
                Parameters { first_link, second_link, ..bone.parameters(1.0 / self.key.1, per_unit) };
            parameters.store(OneLane(lane), &mut self.parameters[first_block + lane / LANES]);
            neighbours.push(sides.map(|side| side as u8));
            for (collider, is_inside) in self.contacts(bone) {
                let collider = self.colliders.partition_point(|&other| other < collider);
                let key = |contact: &Contact| (contact.collider, contact.is_inside);
                let at = contacts.binary_search_by_key(&(collider, is_inside), key).unwrap_or_else(|at| {
                    contacts.insert(at, Contact { lanes: Default::default(), collider, is_inside });
                    at
                });
                contacts[at].lanes[lane / LANES].0[lane % LANES] = 1.0;
            }
        }
        if (0..).zip(&neighbours).all(|(lane, sides)| *sides == [lane; 2]) {
            neighbours.clear();
        }
        let forks: Box<[usize]> = (0..joints.len()).filter(|&lane| parents.contains(&joints[lane])).collect();
        self.frames.extend(forks.iter().map(|&lane| joints[lane]));
        let first_joint = self.joint_count;
        self.joint_count += joints.len();
        let joints = joints.iter().map(|&joint| joint as u16).collect();
        Row {
            joints,
            first_block,
            first_joint,
            contacts: contacts.into(),
            neighbours: neighbours.into(),
            forks,
        }
    }
}

impl Bone<'_> {
    /// For a step of so many seconds. `per_unit` is the joint's units in a metre.
    fn parameters(&self, step: f32, per_unit: f32) -> Parameters {
        let (spring, at) = (self.spring, |profile: &[f32]| sample(profile, self.along));
        let (turn, angle) =
            (TAU * at(&spring.stiffness) * step, if self.is_rigid { 0.0 } else { at(&spring.max_angle) });
        let (limit_sine, cosine) = angle.to_radians().sine_cosine();
        Parameters {
            axis: self.tail.normalize().into(),
            length: self.tail.length(),
            pull: turn * turn,
            after_damping: (at(&spring.damping) * step).decay(),
            after_drag: (at(&spring.drag) * step).decay(),
            gravity: Vector::from(spring.down) * (at(&spring.gravity) * step * step),
            wind: at(&spring.wind) * step,
            inertia: at(&spring.inertia),
            radius: at(&spring.radius) * per_unit,
            limit_cosine: if angle < 180.0 { cosine } else { -2.0 },
            limit_sine,
            first_link: 0.0,
            second_link: 0.0,
        }
    }
}

impl SpringSystem {
    pub(super) fn rows(&self) -> impl Iterator<Item = &Row> {
        self.bundles.iter().flat_map(|bundle| &bundle.rows)
    }

    /// All that its state's layout depends on.
    pub(in crate::constraints::post_solve) fn layout(&self) -> impl std::fmt::Debug {
        (self.rate, &self.carriers, self.rows().map(|row| &row.joints).collect::<Vec<_>>())
    }

    /// Its bones and links, each as two points in the spaces of joints.
    pub(in crate::constraints::post_solve) fn lines(&self) -> impl Iterator<Item = [(usize, Vec3); 2]> {
        self.rows().flat_map(move |row| {
            let tail = move |lane: usize| {
                let Parameters { axis, length, .. } =
                    Fields::load(OneLane(lane), &self.parameters[row.first_block + lane / LANES]);
                (usize::from(row.joints[lane]), Vec3::from(axis * length))
            };
            let bones = (0..row.joints.len()).map(move |lane| [(tail(lane).0, Vec3::ZERO), tail(lane)]);
            let links =
                row.neighbours.iter().enumerate().filter(|(lane, sides)| usize::from(sides[1]) != *lane);
            bones.chain(links.map(move |(lane, sides)| [tail(lane), tail(sides[1].into())]))
        })
    }
}
