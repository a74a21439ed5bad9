//! Finds what is likely to be a mistake in a setup.

use super::{Setup, Shape};
use crate::asset::Rig;
use crate::error::{Result, require_non_negative};
use crate::math::affine;
use crate::pose::{Playhead, PlayheadOptions, Pose, PoseOptions};
use crate::sort;
use glam::{Affine3A, Vec3};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The number of times at which each clip is sampled. It is prime, so that periodic motion cannot alias.
const SAMPLES: u32 = 29;

/// What an audit looks at.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AuditOptions<'a> {
    /// The rig whose clips should move every shape on a joint.
    pub rig: Option<&'a Arc<Rig>>,
    /// A body on which the same interactions should work.
    pub other: Option<&'a Setup>,
    /// Overlaps and motions under this many metres are ignored.
    pub tolerance: f32,
    /// Reports overlaps across a single joint too, which nearly every body has.
    pub includes_neighbours: bool,
}

impl Default for AuditOptions<'_> {
    fn default() -> Self {
        Self { rig: None, other: None, tolerance: 1e-3, includes_neighbours: false }
    }
}

/// What an audit has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FindingKind {
    /// Two shapes overlap at rest.
    Overlap,
    /// No clip moves a shape.
    Motionless,
    /// The other body has a shape, tag, socket or limb that this one lacks.
    MissingHere,
    /// This body has one that the other lacks.
    MissingThere,
    /// A name refers to a round shape on one body and a box on the other, so their faces differ.
    FacesDiffer,
}

/// One likely mistake.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub kind: FindingKind,
    /// The name that it is about.
    pub subject: String,
    /// For an overlap, the penetration depth in metres.
    pub depth: f32,
    /// A description for the user.
    pub message: String,
}

impl Finding {
    fn new(kind: FindingKind, subject: &str, message: String) -> Self {
        Self { kind, subject: subject.into(), depth: 0.0, message }
    }
}

/// The penetration depth of two convex shapes; negative if there is a gap. It searches a grid of directions,
/// then refines the best one.
fn overlap(a: (&Shape, Affine3A), b: (&Shape, Affine3A)) -> f32 {
    let depth = |along: Vec3| a.0.extent(&a.1, along) + b.0.extent(&b.1, -along);
    let grid = |reach: i32| {
        let steps = move || (-reach..=reach).map(move |step| step as f32 / reach as f32);
        steps().flat_map(move |x| steps().flat_map(move |y| steps().map(move |z| Vec3::new(x, y, z))))
    };
    let own_axes = [a.1, b.1].into_iter().flat_map(|place| [place.x_axis, place.y_axis, place.z_axis]);
    let mut best = (f32::INFINITY, Vec3::X);
    let try_out = |best: &mut (f32, Vec3), along: Vec3| {
        if let Some(along) = along.try_normalize().filter(|&along| depth(along) < best.0) {
            *best = (depth(along), along);
        }
    };
    grid(2)
        .chain(own_axes.flat_map(|axis| [axis.into(), (-axis).into()]))
        .for_each(|along| try_out(&mut best, along));
    for round in 0..40 {
        if best.0 < 0.0 {
            break;
        }
        let (around, step) = (best.1, 0.3 * libm::powf(0.8, round as f32));
        grid(1).for_each(|shift| try_out(&mut best, around + shift * step));
    }
    best.0
}

/// The pairs whose bounding boxes overlap, as (lower, higher) and sorted by the higher. It is sweep and prune,
/// along the axis on which the boxes are most spread out.
fn overlapping_boxes(boxes: &[[Vec3; 2]]) -> Vec<(usize, usize)> {
    let (lowest, highest) = (boxes.iter())
        .fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(low, high), [min, _]| (low.min(*min), high.max(*min)));
    let (axis, mut order) = ((highest - lowest).max_position(), Vec::from_iter(0..boxes.len()));
    sort::by(&mut order, |&a, &b| boxes[a][0][axis].total_cmp(&boxes[b][0][axis]));
    let mut pairs = Vec::new();
    for (place, &a) in order.iter().enumerate() {
        let [min, max] = boxes[a];
        let near = order[place + 1..].iter().take_while(|&&b| boxes[b][0][axis] <= max[axis]);
        let touching = near.filter(|&&b| (boxes[b][0].cmple(max) & min.cmple(boxes[b][1])).all());
        pairs.extend(touching.map(|&b| (a.min(b), a.max(b))));
    }
    sort::by_key(&mut pairs, |&(lower, higher)| (higher, lower));
    pairs
}

impl Setup {
    /// Overlapping shapes, motionless ones, and names that only one of two bodies has.
    pub fn audit(&self, options: &AuditOptions) -> Result<Vec<Finding>> {
        require_non_negative(options.tolerance.into(), "the tolerance")?;
        let mut findings = self.overlaps(options);
        if let Some(rig) = options.rig.filter(|rig| !rig.clips().is_empty()) {
            findings.extend(self.motionless(rig, options.tolerance)?);
        }
        if let Some(other) = options.other {
            findings.extend(other.missing_from(self, FindingKind::MissingHere, "this body lacks"));
            findings.extend(self.missing_from(other, FindingKind::MissingThere, "the other body lacks"));
            let is_round =
                |setup: &Self, name| Some(setup.parts.shapes[setup.find_shape(name)?].solid.is_round());
            for name in self.shape_names() {
                if is_round(other, name).is_some_and(|theirs| Some(theirs) != is_round(self, name)) {
                    let message = format!("'{name}' is round on one body and a box on the other");
                    findings.push(Finding::new(FindingKind::FacesDiffer, name, message));
                }
            }
        }
        Ok(findings)
    }

    fn overlaps(&self, options: &AuditOptions) -> Vec<Finding> {
        let shapes = &self.parts.shapes;
        let placed =
            |at: usize| (&shapes[at], affine::mul(&self.at_rest(shapes[at].joint), &shapes[at].in_joint()));
        let mut has_shape = vec![false; self.skeleton.joint_count()];
        shapes.iter().filter_map(|shape| shape.joint).for_each(|joint| has_shape[joint] = true);
        let shaped_parent =
            |shape: &Shape| self.skeleton.lineage(shape.joint?).skip(1).find(|&above| has_shape[above]);
        let parents: Vec<_> = shapes.iter().map(shaped_parent).collect();
        let hangs_from =
            |child: usize, parent: usize| parents[child].is_some() && parents[child] == shapes[parent].joint;
        let bounds = |at: usize| {
            let (shape, place) = placed(at);
            [-1.0, 1.0]
                .map(|side| Vec3::from(Vec3::AXES.map(|axis| side * shape.extent(&place, side * axis))))
        };
        let pairs = overlapping_boxes(&Vec::from_iter((0..shapes.len()).map(bounds))).into_iter();
        let finding = |(first, second): (usize, usize)| {
            let (a, b) = (&shapes[first], &shapes[second]);
            let depth =
                Some(overlap(placed(first), placed(second))).filter(|&depth| depth > options.tolerance)?;
            let message =
                format!("shapes '{}' and '{}' overlap by {:.0} mm at rest", a.name, b.name, depth * 1e3);
            Some(Finding { depth, ..Finding::new(FindingKind::Overlap, &a.name, message) })
        };
        pairs
            .filter(|&(a, b)| options.includes_neighbours || !(hangs_from(a, b) || hangs_from(b, a)))
            .filter_map(finding)
            .collect()
    }

    fn motionless(&self, rig: &Arc<Rig>, tolerance: f32) -> Result<Vec<Finding>> {
        self.require_fit(rig.skeleton())?;
        let mut still: Vec<&Shape> = self.parts.shapes.iter().filter(|shape| shape.joint.is_some()).collect();
        let (mut first, mut later) =
            (Pose::new(rig, PoseOptions::default())?, Pose::new(rig, PoseOptions::default())?);
        for clip in rig.clips() {
            let mut playhead = Playhead::new(rig, clip, PlayheadOptions::default())?;
            // An additive clip cannot be sampled as a pose.
            if first.sample(&playhead).is_err() {
                continue;
            }
            for _ in 1..SAMPLES {
                playhead.advance(clip.duration() / f64::from(SAMPLES))?;
                later.sample(&playhead)?;
                still.retain(|shape| {
                    let [from, to] = [&first, &later]
                        .map(|pose| affine::mul(&pose.in_character(shape.joint), &shape.in_joint()));
                    let mut rim = Vec3::AXES
                        .map(|axis| axis * shape.solid.extent(axis))
                        .into_iter()
                        .chain([Vec3::ZERO]);
                    rim.all(|point| {
                        Vec3::from(affine::point(&from, point.into()) - affine::point(&to, point.into()))
                            .length()
                            <= tolerance
                    })
                });
            }
        }
        let finding = |shape: &Shape| {
            Finding::new(
                FindingKind::Motionless,
                &shape.name,
                format!("no clip moves shape '{}'", shape.name),
            )
        };
        Ok(still.into_iter().map(finding).collect())
    }

    /// Names and tags, each once.
    fn shape_names(&self) -> BTreeSet<&str> {
        self.parts
            .shapes
            .iter()
            .flat_map(|shape| shape.tags.iter().chain([&shape.name]))
            .map(String::as_str)
            .collect()
    }

    fn missing_from(&self, other: &Self, kind: FindingKind, lacks: &str) -> Vec<Finding> {
        let shapes = self.shape_names().into_iter().map(|name| ("a shape or tag", name, &other.shapes));
        let sockets = self.parts.sockets.iter().map(|socket| ("a socket", &*socket.name, &other.sockets));
        let limbs = self.parts.limbs.iter().map(|limb| ("a limb", &*limb.name, &other.limbs));
        let missing =
            shapes.chain(sockets).chain(limbs).filter(|&(_, name, index)| index.find(name.into()).is_none());
        missing.map(|(what, name, _)| Finding::new(kind, name, format!("{lacks} {what} '{name}'"))).collect()
    }
}
