//! Tracks the bodies for the host, and blends what it has simulated into the pose.
//!
//! A body gives its joint a rotation relative to its parent body, so bones keep their lengths, and a part of the body
//! can be simulated while the rest is animated. Joints between two bodies stay as they were on entry.

use super::bodies::{Link, MAX_LINKS, Ragdoll};
use crate::constraints::fade::Fade;
use crate::constraints::post_solve::{PosedJoints, StageFrame, read_into};
use crate::error::{Result, require, require_finite, require_fraction};
use crate::math::rotation::{self, LONGEST_TURN};
use crate::math::spatial::{Quaternion, Similarity, Vector};
use crate::math::{Transform, quat};
use crate::record::{Reader, Writer};
use arrayvec::ArrayVec;
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

/// Which pose a ragdoll's bodies are taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BodySource {
    /// What is shown, with any ragdoll blended in: for entering a simulation.
    Shown,
    /// The animation and the goals alone: for motors and kinematic bodies.
    Animated,
}

/// A body in one frame. Its place and velocities are in the host's world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BodyState {
    /// Its centre of mass.
    pub position: Vec3,
    /// Its axes.
    pub rotation: Quat,
    /// Over the last frame.
    pub linear_velocity: Vec3,
    /// An axis times radians a second.
    pub angular_velocity: Vec3,
    /// Where its joint is in its parent body's space, in metres. It depends on the joints between the two bodies.
    pub parent_pivot: Vec3,
    /// The axes of its joint in that space, at angles of zero.
    pub parent_pivot_rotation: Quat,
    /// The rotation of its own pivot's axes in those: the target of a motor.
    pub joint_rotation: Quat,
    /// How fast that turns, in the same axes.
    pub joint_velocity: Vec3,
}

/// A body as the host has simulated it, in its world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BodyPose {
    /// Its centre of mass.
    pub position: Vec3,
    /// Its axes.
    pub rotation: Quat,
    /// From 0 to 1: the blend from the animation to it.
    pub weight: f32,
}

impl BodyPose {
    /// A body at this weight.
    pub const fn new(position: Vec3, rotation: Quat, weight: f32) -> Self {
        Self { position, rotation, weight }
    }

    fn checked(self) -> Result<Self> {
        require_finite(self.position.is_finite(), "a body's position")?;
        require_fraction(self.weight, "a body's weight")?;
        Ok(Self { rotation: quat::checked(self.rotation, "a body's rotation")?, ..self })
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Body {
    given: BodyPose,
    fade: Fade,
    /// By [`BodySource`].
    states: [BodyState; 2],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct LinkState {
    /// The local rotation that the ragdoll has for it.
    held: Quaternion,
    /// The last turn from the animation to that, which keeps a blend on one side of half a turn.
    turn: Vec3,
}

#[derive(Debug)]
pub(in crate::constraints::post_solve) struct RagdollState {
    fade: Fade,
    ease: f32,
    /// The bodies' states are those of the last frame.
    pub(in crate::constraints::post_solve) has_motion: bool,
    /// The world transform's rotation in that frame.
    world_rotation: Quaternion,
    bodies: Box<[Body]>,
    links: Box<[LinkState]>,
}

impl RagdollState {
    pub(in crate::constraints::post_solve) fn new(ragdoll: &Ragdoll) -> Self {
        let bodies = vec![Body::default(); ragdoll.bodies().len()].into();
        let links =
            ragdoll.links.iter().map(|link| LinkState { held: link.rest, turn: Vec3::ZERO }).collect();
        Self {
            fade: Fade::default(),
            ease: 0.0,
            has_motion: false,
            world_rotation: Quaternion::identity(0.0),
            bodies,
            links,
        }
    }

    pub(in crate::constraints::post_solve) fn weights(&self) -> impl Iterator<Item = f32> {
        self.bodies.iter().map(|body| body.fade.weight * self.fade.weight)
    }

    pub(in crate::constraints::post_solve) fn is_shown(&self) -> bool {
        self.weights().any(|weight| weight > 0.0)
    }

    /// Whether it is shown, or about to be.
    pub(in crate::constraints::post_solve) fn is_in_use(&self) -> bool {
        self.is_shown() || self.bodies.iter().any(|body| body.given.weight > 0.0)
    }

    /// Whether the body stays where it is in the world when the character's transform moves.
    pub(in crate::constraints::post_solve) fn holds_root(&self) -> bool {
        self.weights().next().is_some_and(|weight| weight > 0.5)
    }

    pub(in crate::constraints::post_solve) fn forget_motion(&mut self) {
        self.has_motion = false;
    }

    pub(in crate::constraints::post_solve) fn reset(&mut self) {
        self.bodies.fill(Body::default());
    }

    pub(in crate::constraints::post_solve) fn shift_origin(&mut self, origin: Vec3) {
        for body in &mut self.bodies {
            body.given.position -= origin;
            body.states.iter_mut().for_each(|state| state.position -= origin);
        }
    }

    pub(in crate::constraints::post_solve) fn states(
        &self,
        source: BodySource,
    ) -> impl ExactSizeIterator<Item = BodyState> + Clone {
        self.bodies.iter().map(move |body| body.states[source as usize])
    }

    pub(in crate::constraints::post_solve) fn set(
        &mut self,
        ragdoll: &Ragdoll,
        mut given: impl ExactSizeIterator<Item = BodyPose> + Clone,
        ease: f32,
    ) -> Result<()> {
        require(
            given.len() == 0 || given.len() == ragdoll.bodies().len(),
            "the number of bodies",
            "the ragdoll's, or zero",
        )?;
        given.clone().try_for_each(|pose| pose.checked().map(drop))?;
        for body in &mut self.bodies {
            body.given =
                given.next().map_or(Ok(BodyPose { weight: 0.0, ..body.given }), BodyPose::checked)?;
        }
        self.ease = ease;
        Ok(())
    }

    pub(in crate::constraints::post_solve) fn run(
        &mut self,
        ragdoll: &Ragdoll,
        pose: &mut dyn PosedJoints,
        frame: &StageFrame,
    ) {
        if ragdoll.fading.follow(&mut self.fade, frame) == 0.0 && frame.lod > ragdoll.fading.max_lod {
            return self.forget_motion();
        }
        for body in &mut self.bodies {
            body.fade.follow(body.given.weight, frame.fade_seconds, [self.ease; 2]);
        }
        // Each link in character space, by source, and its rotation in the world as the ragdoll has it.
        let mut models = ArrayVec::<([Similarity; 2], Quaternion), MAX_LINKS>::new();
        for (at, link) in ragdoll.links.iter().enumerate() {
            let ([shown, animated], held) = link
                .parent
                .map_or(([frame.placement; 2], Quaternion::identity(0.0)), |parent| models[parent]);
            let local = pose.local(link.joint);
            let (blended, held) = self.blend(ragdoll, at, (local, &shown, held), frame);
            if let Some(blended) = &blended {
                pose.set_local(link.joint, blended);
            }
            let locals = [blended.unwrap_or(local), local].map(|local| Similarity::of_local(&local));
            models.push(([shown.child(&locals[0]), animated.child(&locals[1])], held));
            if link.is_body {
                self.track(ragdoll, at, &models, frame);
            }
        }
        (self.has_motion, self.world_rotation) = (true, frame.world.rotation);
    }

    /// A link's local transform if the ragdoll changes it, and its rotation in the world as the ragdoll has it. It takes
    /// the animated one, its parent as shown, and that rotation of its parent.
    fn blend(
        &mut self,
        ragdoll: &Ragdoll,
        at: usize,
        (mut local, parent, held_parent): (Transform, &Similarity, Quaternion),
        frame: &StageFrame,
    ) -> (Option<Transform>, Quaternion) {
        let (Link { body, is_body, .. }, state) = (ragdoll.links[at], &mut self.links[at]);
        let Some(index) = body else { return (None, held_parent) };
        let (Body { given, fade, .. }, animated) = (&self.bodies[index], Similarity::of_local(&local));
        let (weight, mount) = (fade.weight * self.fade.weight, &ragdoll.mounts[index]);
        let mut held = Quaternion::from(given.rotation) * mount.rotation.conjugate();
        if !is_body {
            state.held = if weight == 0.0 { animated.rotation } else { state.held };
            held = held_parent * state.held;
        } else if ragdoll.bodies()[index].parent.is_some() {
            state.held = held_parent.conjugate() * held;
        } else if weight > 0.0 {
            let parent = frame.world.child(parent);
            let centre = held.rotate(mount.translation * (parent.scale * animated.scale));
            let origin = parent.vector_inside(Vector::from(given.position) - parent.translation - centre);
            (state.held, local.translation) =
                (parent.rotation.conjugate() * held, local.translation.lerp(origin.into(), weight));
        }
        if weight == 0.0 {
            state.turn = Vec3::ZERO;
            return (None, held);
        }
        // At full weight both ways round end alike, so a fade that starts there takes the short one.
        let last = if weight < 1.0 { state.turn } else { Vec3::ZERO };
        state.turn = rotation::unwrap(animated.rotation.turn_to(state.held).into(), last, LONGEST_TURN);
        local.rotation = (Quaternion::from_vector((state.turn * weight).into()) * local.rotation.into())
            .normalized()
            .into();
        ((local.translation.is_finite() && local.rotation.is_finite()).then_some(local), held)
    }

    /// Updates the states of a link's body.
    fn track(
        &mut self,
        ragdoll: &Ragdoll,
        at: usize,
        models: &[([Similarity; 2], Quaternion)],
        frame: &StageFrame,
    ) {
        let Link { body: Some(index), parent, .. } = ragdoll.links[at] else { return };
        let (body, placed) =
            (&ragdoll.bodies()[index], models[at].0.map(|joint| joint.child(&ragdoll.mounts[index])));
        let (mut pivot, mut axes, mut parents) = (Vector::default(), Quaternion::identity(0.0), None);
        if let Some((above, parent)) = body.parent.zip(parent) {
            let is_body = |&link: &usize| ragdoll.links[link].is_body;
            let link = std::iter::successors(Some(parent), |&link| ragdoll.links[link].parent)
                .find(is_body)
                .unwrap_or(parent);
            let above = parents.insert(models[link].0.map(|joint| joint.child(&ragdoll.mounts[above])))[0];
            pivot = above.rotation.unrotate(models[at].0[0].translation - above.translation);
            axes = above.rotation.conjugate() * models[parent].0[0].rotation * ragdoll.neutrals[index];
        }
        for (source, state) in self.bodies[index].states.iter_mut().enumerate() {
            let Similarity { translation, rotation, .. } = frame.world.child(&placed[source]);
            let joint_rotation = parents.map_or(Quaternion::identity(0.0), |parents| {
                (parents[source].rotation * axes).conjugate()
                    * placed[source].rotation
                    * body.pivot_rotation.into()
            });
            let [rotation, joint_rotation, axes] =
                [rotation, joint_rotation, axes].map(Quaternion::renormalized);
            let last = *state;
            (state.position, state.rotation, state.joint_rotation) =
                (translation.into(), rotation.into(), joint_rotation.into());
            (state.parent_pivot, state.parent_pivot_rotation) = (pivot.into(), axes.into());
            if !self.has_motion {
                [state.linear_velocity, state.angular_velocity, state.joint_velocity] = [Vec3::ZERO; 3];
                continue;
            }
            let is_teleport = frame.is_teleport(state.position.distance(last.position), frame.seconds);
            if is_teleport {
                // It keeps its velocities, which turn with the character.
                let turn = frame.world.rotation * self.world_rotation.conjugate();
                state.linear_velocity = turn.rotate(last.linear_velocity.into()).into();
                state.angular_velocity = turn.rotate(last.angular_velocity.into()).into();
            }
            if frame.seconds > 1e-6 {
                let rate = (1.0 / frame.seconds) as f32;
                if !is_teleport {
                    state.linear_velocity = (state.position - last.position) * rate;
                    state.angular_velocity =
                        (Quaternion::from(last.rotation).turn_to(rotation) * rate).into();
                }
                state.joint_velocity =
                    (Quaternion::from(last.joint_rotation).turn_to(joint_rotation) * rate).into();
            }
        }
    }

    pub(in crate::constraints::post_solve) fn write(&self, writer: &mut Writer) {
        writer.put(&(self.fade, self.ease, self.has_motion, self.world_rotation));
        self.bodies.iter().for_each(|body| writer.put(body));
        self.links.iter().for_each(|link| writer.put(link));
    }

    /// A blend that is not finite is never shown, so the links need no check.
    pub(in crate::constraints::post_solve) fn read(
        &mut self,
        reader: &mut Reader,
        is_dry_run: bool,
    ) -> Result<()> {
        read_into(&mut self.fade, (reader, is_dry_run), Fade::is_valid)?;
        read_into(&mut self.ease, (reader, is_dry_run), |ease| ease.is_finite() && *ease >= 0.0)?;
        read_into(&mut self.has_motion, (reader, is_dry_run), |_| true)?;
        read_into(&mut self.world_rotation, (reader, is_dry_run), |it| Quat::from(*it).is_finite())?;
        let is_valid = |body: &Body| body.fade.is_valid() && (0.0..=1.0).contains(&body.given.weight);
        self.bodies.iter_mut().try_for_each(|body| read_into(body, (reader, is_dry_run), is_valid))?;
        self.links.iter_mut().try_for_each(|link| read_into(link, (reader, is_dry_run), |_| true))
    }
}
