//! Derives a ragdoll's bodies and joints from a setup's shapes and limits.

use super::mass::MassProperties;
use crate::asset::Rig;
use crate::constraints::post_solve::{Fading, Line};
use crate::constraints::{SetupParts, Shape};
use crate::error::Result;
use crate::ik::{FullBody, JointLimit, Range};
use crate::math::spatial::{Quaternion, Similarity, Vector};
use crate::math::{quat, rotation};
use glam::{Quat, Vec2, Vec3};

/// In kilograms a cubic metre: that of water, and nearly that of flesh.
const DENSITY: f32 = 1000.0;
/// The twist and swing, in radians, of a joint that has no limit and is no known part of a body.
const DEFAULT_LIMIT: [f32; 2] = [0.35, 0.8];
/// The most joints from the skeleton's roots down to the bodies.
pub(super) const MAX_LINKS: usize = 256;

#[derive(Clone, Debug)]
pub(in crate::constraints) struct RagdollSettings {
    pub(in crate::constraints) line: Line,
    /// Of all bodies together, in kilograms. By default it follows from their volume.
    pub(in crate::constraints) mass: Option<f32>,
    /// Joints whose bodies have masses of their own.
    pub(in crate::constraints) masses: Vec<(usize, f32, Line)>,
    /// The names or tags of its shapes. Empty for all that are on joints.
    pub(in crate::constraints) shapes: Vec<String>,
    pub(in crate::constraints) fading: Fading,
}

impl Default for RagdollSettings {
    fn default() -> Self {
        Self {
            line: Line::default(),
            mass: None,
            masses: Vec::new(),
            shapes: Vec::new(),
            fading: Fading::labelled("ragdoll"),
        }
    }
}

/// One rigid body. Its origin is its centre of mass, and its axes are those of its largest shape. Lengths are in
/// metres, and angles in radians.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RagdollBody {
    /// The joint that it moves.
    pub joint: usize,
    /// The body that it is jointed to, which comes before it.
    pub parent: Option<usize>,
    /// In kilograms.
    pub mass: f32,
    /// Its moments of inertia about its axes.
    pub inertia: Vec3,
    /// In its own space.
    pub shapes: Vec<Shape>,
    /// Where the joint to its parent is, in its own space.
    pub pivot: Vec3,
    /// The axes of that joint, in its own space. It twists about X.
    pub pivot_rotation: Quat,
    /// The least and the greatest angle about X.
    pub twist: [f32; 2],
    /// The half angles about Y and Z of the ellipse within which X swings. Both are zero for a hinge.
    pub swing: Vec2,
}

/// A joint of a body, or above one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub(super) joint: usize,
    pub(super) parent: Option<usize>,
    /// Its body or, between two bodies, the lower one. `None` above all bodies.
    pub(super) body: Option<usize>,
    pub(super) is_body: bool,
    pub(super) rest: Quaternion,
}

/// What a physics engine needs to build a character's ragdoll.
#[derive(Debug)]
pub struct Ragdoll {
    bodies: Box<[RagdollBody]>,
    /// Each body in its joint's space.
    pub(in crate::constraints::post_solve) mounts: Box<[Similarity]>,
    /// The axes of each body's joint in the middle of its swing, in the space of that joint's parent.
    pub(super) neutrals: Box<[Quaternion]>,
    /// Parents come first.
    pub(super) links: Box<[Link]>,
    /// The first body's rotation at rest, and the way that its belly faces then.
    pub(super) upright: Quaternion,
    pub(super) belly: Vec3,
    pub(super) fading: Fading,
}

impl Ragdoll {
    /// Parents come before their children.
    pub fn bodies(&self) -> &[RagdollBody] {
        &self.bodies
    }

    pub(in crate::constraints::post_solve) fn layout(&self) -> impl std::fmt::Debug {
        self.links.iter().map(|link| (link.joint, link.is_body)).collect::<Vec<_>>()
    }

    pub(in crate::constraints::post_solve) fn new(
        rig: &Rig,
        settings: &RagdollSettings,
        parts: &SetupParts,
    ) -> Result<Self> {
        let (skeleton, rest): (_, Vec<_>) =
            (rig.skeleton(), rig.placed_rest().iter().map(Similarity::nearest_to).collect());
        let is_chosen = |shape: &&Shape| {
            settings.shapes.is_empty() || settings.shapes.iter().any(|it| shape.answers_to(it))
        };
        let mut shapes = vec![Vec::new(); rest.len()];
        for shape in parts.shapes.iter().filter(is_chosen) {
            shape.joint.into_iter().for_each(|joint| shapes[joint].push(shape));
        }
        let joints: Vec<usize> = (0..rest.len()).filter(|&joint| !shapes[joint].is_empty()).collect();
        settings.line.require(!joints.is_empty(), "a ragdoll", "given shapes that are on joints")?;
        let guess = FullBody::new(rig, &Default::default())?;

        let (mut bodies, mut mounts, mut neutrals) = (Vec::new(), Vec::new(), Vec::new());
        for &joint in &joints {
            let (mut body, mount) = body(joint, &shapes[joint], rest[joint].scale);
            settings.line.require(
                body.mass.is_normal() && body.inertia.is_finite(),
                "each body of a ragdoll",
                "of a finite size above zero",
            )?;
            body.parent = skeleton.lineage(joint).skip(1).find_map(|above| joints.binary_search(&above).ok());
            let at_rest = skeleton.rest_pose()[joint].rotation;
            let own = |limit: JointLimit| Range::new(limit, 0, at_rest);
            let given = parts
                .limits
                .iter()
                .find(|limit| limit.joint == joint)
                .map(JointLimit::checked)
                .transpose()?;
            let Range { limit, at_rest: neutral, .. } =
                given.map(own).or(guess.range(joint).copied()).unwrap_or_else(|| {
                    let ([twist, swing], bone) =
                        (DEFAULT_LIMIT, Vec3::from(mount.translation).normalize_or(Vec3::Y));
                    own(JointLimit::cone(joint, bone, swing, -twist, twist))
                });
            // A scale with mixed signs turns the joint's axes by half a turn.
            let flip =
                Similarity::of_local(&skeleton.rest_pose()[joint]).rotation.conjugate() * at_rest.into();
            body.pivot_rotation =
                (mount.rotation.conjugate() * flip * limit.frame.into()).normalized().into();
            (body.twist, body.swing) = ([limit.twist_min, limit.twist_max], limit.swing);
            let centre = rotation::from_vector(Vec3::new(0.0, limit.swing_centre.x, limit.swing_centre.y));
            neutrals.push(quat::mul(neutral, centre).into());
            bodies.push(body);
            mounts.push(mount);
        }
        settings.spread_mass(&mut bodies, rig)?;
        Ok(Self {
            links: links(rig, &bodies, settings.line)?,
            upright: rest[joints[0]].rotation * mounts[0].rotation,
            belly: guess.belly(),
            bodies: bodies.into(),
            mounts: mounts.into(),
            neutrals: neutrals.into(),
            fading: settings.fading,
        })
    }
}

/// The body of a joint's shapes, without its joint's limit, and its place in the joint's space. `scale` is the joint's.
fn body(joint: usize, shapes: &[&Shape], scale: f32) -> (RagdollBody, Similarity) {
    let mut parts = Vec::new();
    for &shape in shapes {
        let (solid, mut rotation) = (shape.solid.scaled(scale.abs()), Quaternion::from(shape.rotation));
        if scale < 0.0 {
            // A mirror turns it upside down.
            rotation = rotation * Quaternion::new(Vec3::X.into(), 0.0);
        }
        let (mass, position) = (MassProperties::of(&solid), Vector::from(shape.position * scale));
        parts.push((
            shape,
            solid,
            rotation,
            position,
            position + rotation.rotate((Vec3::Y * mass.centre).into()),
            mass,
        ));
    }
    let volume: f32 = parts.iter().map(|part| part.5.volume).sum();
    let centre = parts.iter().fold(Vector::default(), |sum, part| sum + part.4 * (part.5.volume / volume));
    let largest = parts.iter().max_by(|a, b| a.5.volume.total_cmp(&b.5.volume));
    let axes = largest.map_or(Quaternion::identity(0.0), |part| part.2);

    let (mut spread, mut own_shapes) = (Vec3::ZERO, Vec::new());
    for (shape, solid, rotation, position, centroid, mass) in parts {
        let (rotation, offset) =
            ((axes.conjugate() * rotation).normalized(), Vec3::from(axes.unrotate(centroid - centre)));
        let turned = Vec3::AXES.map(|axis| Vec3::from(rotation.unrotate(axis.into())));
        spread +=
            (offset * offset + Vec3::from(turned.map(|axis| mass.spread.dot(axis * axis)))) * mass.volume;
        let position = axes.unrotate(position - centre).into();
        own_shapes.push(Shape { solid, position, rotation: rotation.into(), joint: None, ..shape.clone() });
    }
    let body = RagdollBody {
        joint,
        parent: None,
        mass: volume * DENSITY,
        inertia: Vec3::new(spread.y + spread.z, spread.x + spread.z, spread.x + spread.y) * DENSITY,
        shapes: own_shapes,
        pivot: axes.unrotate(-centre).into(),
        pivot_rotation: Quat::IDENTITY,
        twist: [0.0; 2],
        swing: Vec2::ZERO,
    };
    (body, Similarity { translation: centre * (1.0 / scale), rotation: axes, scale: 1.0 })
}

impl RagdollSettings {
    /// Bodies without masses of their own share the rest of the whole by their volumes.
    fn spread_mass(&self, bodies: &mut [RagdollBody], rig: &Rig) -> Result<()> {
        if let Some(&(joint, _, line)) =
            self.masses.iter().find(|(joint, ..)| bodies.iter().all(|body| body.joint != *joint))
        {
            let name = rig.skeleton().short_name(joint);
            return Err(line.error(format!("joint '{name}' has a ragdoll-mass, but no shape of the ragdoll")));
        }
        let given = |body: &RagdollBody| {
            self.masses.iter().find(|(joint, ..)| *joint == body.joint).map(|given| given.1)
        };
        let others: f32 = bodies.iter().filter(|body| given(body).is_none()).map(|body| body.mass).sum();
        let left = self.mass.map_or(others, |whole| whole - bodies.iter().filter_map(given).sum::<f32>());
        self.line.require(
            left > 0.0 || others == 0.0,
            "a ragdoll's mass",
            "more than the masses that are given to its bodies",
        )?;
        for body in bodies {
            let mass = given(body).unwrap_or(body.mass * (left / others));
            (body.inertia, body.mass) = (body.inertia * (mass / body.mass), mass);
        }
        Ok(())
    }
}

fn links(rig: &Rig, bodies: &[RagdollBody], line: Line) -> Result<Box<[Link]>> {
    let (skeleton, mut links) = (rig.skeleton(), Vec::<Link>::new());
    for (index, body) in bodies.iter().enumerate() {
        let find = |links: &[Link], joint: usize| links.iter().position(|link| link.joint == joint);
        let missing: Vec<usize> =
            skeleton.lineage(body.joint).take_while(|&joint| find(&links, joint).is_none()).collect();
        line.require(
            links.len() + missing.len() <= MAX_LINKS,
            "the number of a ragdoll's joints, with all above them,",
            "at most 256",
        )?;
        for joint in missing.into_iter().rev() {
            let (parent, is_body) =
                (skeleton.parent(joint).and_then(|parent| find(&links, parent)), joint == body.joint);
            let rest = Similarity::of_local(&skeleton.rest_pose()[joint]).rotation;
            links.push(Link {
                joint,
                parent,
                body: (is_body || body.parent.is_some()).then_some(index),
                is_body,
                rest,
            });
        }
    }
    Ok(links.into())
}
