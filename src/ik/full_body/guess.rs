//! Guesses each joint's axes, stiffness, limits and mass from the parts of the body.

use super::start::ArmRoute;
use super::{FullBody, FullBodySettings, Joint, reference};
use crate::anatomy::{Anatomy, Limb};
use crate::asset::{Rig, Skeleton};
use crate::ik::{JointLimit, Range};
use crate::math::spatial::Similarity;
use crate::math::{quat, rotation};
use glam::{Mat3, Quat, Vec3};

/// A joint without limits turns no further than this from the animation, because its angles are singular at half a turn.
const UNLIMITED: f32 = 2.6;
/// In degrees from straight.
const FOLDED: f32 = 160.0;
/// A limb that is bent by less than this at rest, in radians, does not show which way it bends.
const CLEARLY_BENT: f32 = 0.25;

/// A biped whose legs and whole body lean further than the angle of this cosine lies at rest, and has its own up.
const UPRIGHT: f32 = 0.7;

/// A ball joint of a human body.
#[derive(Clone, Copy)]
struct Ball {
    /// About the bone, for a sideways swing, and for a swing forwards or back.
    stiffness: [f32; 3],
    /// In degrees to either side.
    twist: f32,
    swing: f32,
}

// The stiffnesses are tuned on motion capture. Only their ratios matter.
const SPINE: Ball = Ball { stiffness: [0.4, 0.6, 0.4], twist: 70.0, swing: 110.0 };
const NECK: Ball = Ball { stiffness: [0.15, 0.25, 0.2], twist: 100.0, swing: 110.0 };
const CLAVICLE: Ball = Ball { stiffness: [2.0, 1.0, 1.0], twist: 15.0, swing: 30.0 };
const SHOULDER: Ball = Ball { stiffness: [0.05, 0.04, 0.03], twist: 125.0, swing: 135.0 };
const WRIST: Ball = Ball { stiffness: [0.02, 0.15, 0.15], twist: 130.0, swing: 90.0 };
const HIP: Ball = Ball { stiffness: [0.15, 0.15, 0.08], twist: 70.0, swing: 95.0 };
const ANKLE: Ball = Ball { stiffness: [0.4, 0.3, 0.08], twist: 60.0, swing: 70.0 };
/// The middle of a shoulder's range: outwards, forwards and up, and in radians of external rotation. The angles are
/// singular opposite it, which must not be behind the head.
const SHOULDER_MIDDLE: [f32; 3] = [1.0, 1.3, 0.5];
const SHOULDER_TWIST: f32 = 0.45;
const ELBOW: f32 = 0.02;
const KNEE: f32 = 0.04;
const ROOT: f32 = 0.15;
/// The stiffness of a joint that is no known part of a body, and of those in a quadruped's leg.
const OTHER: f32 = 0.3;
const ANIMAL_LEG: f32 = 0.1;

struct Guess<'a> {
    skeleton: &'a Skeleton,
    settings: &'a FullBodySettings,
    /// In character space.
    rest: Vec<Similarity>,
    /// For each joint, the furthest end of the bones below it, as its distance along them and the child that leads there.
    reach: Vec<(f32, Option<usize>)>,
    joints: Vec<Joint>,
    forward: Vec3,
    up: Vec3,
}

pub(super) fn full_body(rig: &Rig, settings: &FullBodySettings) -> FullBody {
    let (skeleton, anatomy) = (rig.skeleton(), Anatomy::of(rig));
    let standing = reference::standing(rig, &anatomy);
    let mut guess = Guess::new(standing.as_deref().unwrap_or(rig), settings);
    let ends = || anatomy.limbs().filter_map(|limb| limb.joints[0]).chain(anatomy.head);
    let carries_all = |&joint: &usize| ends().all(|end| skeleton.is_above(joint, end));
    let hips = anatomy.hips.and_then(|[hips, _]| skeleton.lineage(hips).find(carries_all));
    let root = settings.root.or(hips).unwrap_or(0);
    if anatomy.hips.is_some() {
        guess.add_body(&anatomy, root);
    }
    guess.set_free(root, ROOT);
    guess.joints[root].mass += 0.12;
    guess.apply_settings(root);

    let root_forward = guess.rest[root].rotation.unrotate(guess.forward.into());
    let forward = Similarity::nearest_to(&rig.placed_rest()[root]).rotation.rotate(root_forward).into();
    let rotations = |rig: &Rig| rig.skeleton().rest_pose().iter().map(|local| local.rotation).collect();
    let feet = anatomy.sides.iter().flat_map(|side| {
        [Some(&side.leg), anatomy.is_quadruped.then_some(&side.arm)].map(|limb| limb?.joints[2])
    });
    FullBody {
        skeleton: skeleton.clone(),
        feet: settings.feet.clone().unwrap_or_else(|| feet.flatten().collect()).into(),
        settings: settings.clone(),
        head: anatomy.head,
        forward,
        root_forward,
        is_quadruped: anatomy.is_quadruped,
        reference: standing.as_deref().map(rotations),
        size: Some(guess.reach[root].0).filter(|size| size.is_normal()).unwrap_or(1.0),
        joints: guess.joints.into(),
        root,
    }
}

impl<'a> Guess<'a> {
    fn new(rig: &'a Rig, settings: &'a FullBodySettings) -> Self {
        let (skeleton, count) = (&**rig.skeleton(), rig.skeleton().joint_count());
        let rest = rig.placed_rest().iter().map(Similarity::nearest_to).collect();
        let reach = vec![(0.0, None); count];
        let mut guess =
            Self { skeleton, settings, rest, reach, joints: Vec::new(), forward: Vec3::Z, up: Vec3::Y };
        for joint in (0..count).rev() {
            let Some(parent) = skeleton.parent(joint) else { continue };
            let reach = guess.reach[joint].0 + guess.between(parent, joint).length();
            if reach > guess.reach[parent].0 {
                guess.reach[parent] = (reach, Some(joint));
            }
        }
        guess.joints = (0..count).map(|joint| guess.free(joint, guess.bone(joint), OTHER)).collect();
        guess
    }

    fn between(&self, from: usize, to: usize) -> Vec3 {
        (self.rest[to].translation - self.rest[from].translation).into()
    }

    fn bone(&self, joint: usize) -> Vec3 {
        let from_parent = self.skeleton.parent(joint).map(|parent| self.between(parent, joint));
        let to_child = self.reach[joint].1.map(|child| self.between(joint, child));
        [to_child, from_parent].into_iter().flatten().find_map(Vec3::try_normalize).unwrap_or(Vec3::Y)
    }

    /// Axes in the joint's space, with X along a direction of character space and Y as near to forwards as can be.
    fn frame(&self, joint: usize, along: Vec3) -> Quat {
        let x = along.normalize_or(Vec3::Y);
        let y = rotation::perpendicular(x, self.forward);
        let axes = Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y)));
        quat::normalize(quat::mul(Quat::from(self.rest[joint].rotation).conjugate(), axes))
    }

    fn limited(&self, limit: JointLimit, neutral: Quat, stiffness: Vec3) -> Joint {
        let range = Range::new(limit, 0, quat::mul(self.skeleton.rest_pose()[limit.joint].rotation, neutral));
        Joint {
            range,
            is_unlimited: false,
            is_excluded: false,
            stiffness,
            bend: Vec3::ZERO,
            has_given_bend: false,
            route: None,
            resistance: 1.0,
            mass: 0.0,
        }
    }

    fn cone(&self, joint: usize, along: Vec3, twist: f32, swing: f32) -> JointLimit {
        JointLimit {
            frame: self.frame(joint, along),
            ..JointLimit::cone(joint, Vec3::X, swing, -twist, twist)
        }
    }

    fn free(&self, joint: usize, along: Vec3, stiffness: f32) -> Joint {
        let limit = self.cone(joint, along, UNLIMITED, UNLIMITED);
        Joint { is_unlimited: true, ..self.limited(limit, Quat::IDENTITY, Vec3::splat(stiffness)) }
    }

    fn set_free(&mut self, joint: usize, stiffness: f32) {
        self.joints[joint] =
            Joint { mass: self.joints[joint].mass, ..self.free(joint, self.bone(joint), stiffness) };
    }

    /// The bone runs `along` at rest, and the middle of its range is `neutral`.
    fn set_ball(&mut self, joint: usize, ball: Ball, along: Vec3, neutral: Vec3) {
        let limit = self.cone(joint, along, ball.twist.to_radians(), ball.swing.to_radians());
        let [along, neutral] =
            [along, neutral].map(|way| self.rest[joint].rotation.unrotate(way.into()).into());
        self.joints[joint] =
            self.limited(limit, rotation::arc(along, neutral, Vec3::X), ball.stiffness.into());
    }

    /// A knee or an elbow. Unless its rest pose shows otherwise, it moves the limb's end `towards` a direction.
    fn set_hinge(
        &mut self,
        [upper, joint, end]: [usize; 3],
        towards: Vec3,
        stiffness: f32,
        trusts_rest: bool,
    ) {
        let (above, below) = (self.between(upper, joint), self.between(joint, end));
        let (at_rest, usual) = (above.cross(below), above.cross(towards));
        let is_shown =
            rotation::angle_between(above, below) > CLEARLY_BENT && (trusts_rest || at_rest.dot(usual) > 0.0);
        let given =
            self.settings.joints.iter().rfind(|given| given.joint == joint).and_then(|given| given.bend);
        let given = given.map(|axis| self.rest[joint].rotation.rotate(axis.into()).into());
        let Some(axis) = given.unwrap_or(if is_shown { at_rest } else { usual }).try_normalize() else {
            return;
        };
        let bent = libm::atan2f(at_rest.dot(axis), above.dot(below));
        let limit = JointLimit {
            frame: self.frame(joint, axis),
            ..JointLimit::hinge(joint, Vec3::X, (-bent).min(0.0), (FOLDED.to_radians() - bent).max(0.0))
        };
        self.joints[joint] =
            Joint { bend: Vec3::X, ..self.limited(limit, Quat::IDENTITY, Vec3::splat(stiffness)) };
    }

    fn add_body(&mut self, anatomy: &Anatomy, root: usize) {
        let thighs = anatomy.pair(|side| side.leg.joints[0]);
        let rise = |[left, right]: [usize; 2], top| {
            (self.between(left, top) + self.between(right, top)).try_normalize()
        };
        let feet = anatomy.pair(|side| side.leg.joints[2]).filter(|_| !anatomy.is_quadruped);
        let lying = |top: usize| rise(feet?, top).filter(|way| way.y < UPRIGHT);
        self.up = lying(root).and(anatomy.head.or(anatomy.chest)).and_then(lying).unwrap_or(Vec3::Y);
        let left = rotation::perpendicular(
            self.up,
            thighs.map_or(Vec3::X, |[left, right]| self.between(right, left)),
        );
        // In a left-handed rig the sides alone would give the opposite direction.
        let leg = &anatomy.sides[0].leg;
        let toes = leg.joints[2].zip(leg.toe).map_or(Vec3::ZERO, |(foot, toe)| self.between(foot, toe));
        self.forward = left.cross(self.up) * if toes.dot(left.cross(self.up)) < -1e-3 { -1.0 } else { 1.0 };

        // Twist joints and the like, between the parts that are named below, do not bend.
        for end in anatomy.limbs().filter_map(Limb::whole).map(|[.., end]| end) {
            let between = self.skeleton.lineage(end).take_while(|&joint| joint > root);
            between.for_each(|joint| self.joints[joint].is_excluded = !anatomy.is_quadruped);
        }
        let neck: Vec<usize> = anatomy.neck.iter().copied().chain(anatomy.head).collect();
        for (joints, ball, mass) in [(&anatomy.spine, SPINE, 0.34), (&neck, NECK, 0.08)] {
            // Several joints in a row bend as far and as easily as one would.
            let count = joints.len() as f32;
            let [twist, swing] = [ball.twist, ball.swing].map(|whole| whole / count + 5.0);
            let ball = Ball { stiffness: ball.stiffness.map(|whole| whole * count), twist, swing };
            for &joint in joints {
                let along = if anatomy.is_quadruped { self.bone(joint) } else { self.up };
                self.set_ball(joint, ball, along, along);
                self.joints[joint].mass = mass / count;
            }
        }
        for (side, outwards) in anatomy.sides.iter().zip([left, -left]) {
            if anatomy.is_quadruped {
                self.add_animal_leg(&side.arm, 1.0);
                self.add_animal_leg(&side.leg, -1.0);
            } else {
                self.add_arm(&side.arm, outwards);
                self.add_leg(&side.leg, outwards);
            }
        }
    }

    fn set_masses(&mut self, limb: [usize; 3], masses: [f32; 3]) {
        limb.into_iter().zip(masses).for_each(|(joint, mass)| self.joints[joint].mass = mass);
    }

    fn add_arm(&mut self, arm: &Limb, outwards: Vec3) {
        let Some(limb @ [shoulder, elbow, wrist]) = arm.whole() else { return };
        if let Some(clavicle) = arm.girdle {
            let along = self.between(clavicle, shoulder);
            self.set_ball(clavicle, CLAVICLE, along, along);
        }
        let axes = Mat3::from_cols(outwards, self.forward, self.up);
        let way = |amounts: [f32; 3]| (axes * Vec3::from(amounts)).normalize();
        self.set_ball(shoulder, SHOULDER, self.between(shoulder, elbow), way(SHOULDER_MIDDLE));
        let joint = &mut self.joints[shoulder];
        let twist = SHOULDER_TWIST.copysign(self.forward.cross(self.up).dot(outwards));
        joint.range.at_rest = quat::mul(joint.range.at_rest, rotation::from_vector(Vec3::X * twist));
        let parent =
            self.skeleton.parent(shoulder).map_or(Quat::IDENTITY, |it| self.rest[it].rotation.into());
        let inward = quat::mul(parent, joint.range.at_rest).conjugate();
        joint.route = Some(ArmRoute::new(way).turned(inward));
        self.set_hinge(limb, self.forward, ELBOW, false);
        self.set_ball(wrist, WRIST, self.between(elbow, wrist), self.between(elbow, wrist));
        self.set_masses(limb, [0.035, 0.022, 0.013]);
    }

    fn add_leg(&mut self, leg: &Limb, outwards: Vec3) {
        let Some(limb @ [hip, knee, ankle]) = leg.whole() else { return };
        let neutral = self.forward * 0.6 + outwards * 0.15 - self.up;
        self.set_ball(hip, HIP, self.between(hip, knee), neutral);
        self.set_hinge(limb, -self.forward, KNEE, false);
        self.set_ball(ankle, ANKLE, self.between(knee, ankle), self.between(knee, ankle));
        self.set_masses(limb, [0.055, 0.07, 0.035]);
    }

    /// `folds` is 1 if its middle joint moves the paw forwards, and -1 if backwards.
    fn add_animal_leg(&mut self, leg: &Limb, folds: f32) {
        let Some(limb @ [top, _, paw]) = leg.whole() else { return };
        let joints = self.skeleton.lineage(paw).take_while(|&joint| joint >= top);
        joints.for_each(|joint| self.set_free(joint, ANIMAL_LEG));
        self.set_hinge(limb, self.forward * folds, KNEE, true);
        self.set_masses(limb, [0.07, 0.03, 0.015]);
    }

    fn apply_settings(&mut self, root: usize) {
        for given in &self.settings.joints {
            let (index, joint) = (given.joint, self.joints[given.joint]);
            if let Some(axis) = given.bend.filter(|_| joint.is_unlimited) {
                let along = self.rest[index].rotation.rotate(axis.into()).into();
                let stiffness = joint.stiffness * Vec3::new(0.3, 3.0, 3.0);
                self.joints[index] = Joint { stiffness, mass: joint.mass, ..self.free(index, along, 0.0) };
            }
            let joint = &mut self.joints[index];
            (joint.resistance, joint.is_excluded) = (given.stiffness, given.is_excluded);
        }
        for (index, joint) in self.joints.iter_mut().enumerate() {
            joint.is_excluded |= !self.skeleton.is_above(root, index);
        }
        for (given, axis) in self.settings.joints.iter().filter_map(|given| Some((given, given.bend?))) {
            let joint = &mut self.joints[given.joint];
            joint.bend = quat::rotate(joint.range.limit.frame.conjugate(), axis.normalize());
            joint.has_given_bend = true;
        }
    }
}
