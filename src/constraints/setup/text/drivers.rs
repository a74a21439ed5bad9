//! The statements of driven joints.

use super::body::axis;
use super::springs::{FADING, fading_option};
use super::{Parser, angle, error_text, list, turn};
use crate::constraints::post_solve::drivers::{Driver, Output, PoseReader, TwistJoint};
use crate::constraints::post_solve::{Fading, Line};
use crate::math::{Transform, affine, quat, rotation};
use crate::sort;
use crate::words::{Parsed, Words, options, vector};
use glam::Vec3;

fn share(words: &mut Words) -> Parsed<f32> {
    Some(words.number("a share")?)
        .filter(|share: &f32| share.abs() <= 100.0)
        .ok_or_else(|| "a share must be from -100 to 100".into())
}

fn unit(words: &mut Words) -> Parsed<Vec3> {
    axis(words).map(Vec3::normalize)
}

impl Parser<'_> {
    /// The direction in a joint's space of its longest bone.
    fn bone(&self, joint: usize) -> Parsed<Vec3> {
        let skeleton = self.rig.skeleton();
        let children = (joint..skeleton.joint_count()).filter(|&child| skeleton.parent(child) == Some(joint));
        let longest = children
            .map(|child| skeleton.rest_pose()[child].translation)
            .max_by(|a, b| a.length().total_cmp(&b.length()));
        longest
            .and_then(Vec3::try_normalize)
            .ok_or_else(|| "the joint has no bone to take an axis from: give its 'axis'".into())
    }

    pub(super) fn twist(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        let (source, mut axis, mut about, mut shares) = (self.joint(words)?, None, None, Vec::new());
        options(words, &["axis", "about", "onto"], |option, words| {
            match option {
                "axis" => axis = Some(unit(words)?),
                "about" => about = Some(unit(words)?),
                _ => shares = list(words, |words| Ok((self.joint(words)?, share(words)?)))?,
            }
            Ok(())
        })?;
        sort::by_key(&mut shares, |&(joint, _)| joint);
        let (skeleton, rest) = (self.rig.skeleton(), |joint| rotation::of_matrix(&self.rest.of(Some(joint))));
        let &(first, _) =
            shares.first().ok_or("a twist needs 'onto', and after it joints with their shares")?;
        // A hand twists about the forearm, which ends at it. An upper arm twists about its own bone.
        let from_parent = affine::invert(&skeleton.rest_pose()[source].to_affine())
            .map(|inverse| Vec3::from(-inverse.translation));
        let from_parent =
            from_parent.and_then(Vec3::try_normalize).filter(|_| !skeleton.is_above(source, first));
        let axis = axis.or(from_parent).map_or_else(|| self.bone(source), Ok)?;
        let joint = |(joint, share): (usize, f32)| TwistJoint {
            joint,
            share,
            axis: about
                .unwrap_or_else(|| quat::rotate(quat::mul(rest(joint).conjugate(), rest(source)), axis)),
            carried: skeleton.lineage(source).find(|&child| skeleton.parent(child) == Some(joint)),
        };
        let joints = shares.into_iter().map(joint).collect();
        self.parts.stages.drivers.push((Driver::Twist { source, axis, joints }, Line(line)));
        Ok(())
    }

    pub(super) fn copy(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        let (joint, source) = (self.joint(words)?, self.joint(words)?);
        let share = if words.accept("share") { share(words)? } else { 1.0 };
        self.parts.stages.drivers.push((Driver::Copy { joint, source, share }, Line(line)));
        Ok(())
    }

    pub(super) fn aim(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        let (joint, target, mut axis, mut offset, mut own_share) =
            (self.joint(words)?, self.joint(words)?, None, Vec3::ZERO, 1.0);
        options(words, &["axis", "at", "share"], |option, words| {
            match option {
                "axis" => axis = Some(unit(words)?),
                "at" => offset = vector(words)?,
                _ => own_share = share(words)?,
            }
            Ok(())
        })?;
        let at_rest = || {
            let point = affine::point(&self.rest.of(Some(target)), offset.into());
            Vec3::from(affine::point(&affine::invert(&self.rest.of(Some(joint)))?, point)).try_normalize()
        };
        let axis = axis
            .or_else(at_rest)
            .ok_or("the target is at the joint in the rest pose: give the 'axis' that aims")?;
        self.parts
            .stages
            .drivers
            .push((Driver::Aim { joint, target, offset, axis, share: own_share }, Line(line)));
        Ok(())
    }

    pub(super) fn pose_driver(&mut self, words: &mut Words, line: usize) -> Parsed<()> {
        let source = self.joint(words)?;
        let reader = match words.one_of(&[("angle", true), ("cone", false)])? {
            true => PoseReader::Angle { axis: unit(words)?, from: angle(words)?, to: angle(words)? },
            false => PoseReader::Cone { axis: unit(words)?, direction: unit(words)?, within: angle(words)? },
        };
        match reader {
            PoseReader::Angle { from, to, .. } if !(to - from).is_normal() => {
                return Err("the two angles must differ".into());
            }
            PoseReader::Cone { within, .. } if within < 1e-6 => {
                return Err("a cone's angle must be above zero".into());
            }
            _ => {}
        }
        let (mut output, known): (_, &[&str]) =
            match words.one_of(&[("joint", true), ("blend-shape", false)])? {
                true => (
                    Output::Joint { joint: self.joint(words)?, offset: Transform::IDENTITY },
                    &["at", "turn", "scale", "share"],
                ),
                false => (
                    Output::BlendShape(
                        self.rig.find_blend_shape(&words.name("a blend shape")?).map_err(error_text)?,
                    ),
                    &["share"],
                ),
            };
        let mut weight = 1.0;
        options(words, known, |option, words| {
            match (option, &mut output) {
                ("at", Output::Joint { offset, .. }) => offset.translation = vector(words)?,
                ("turn", Output::Joint { offset, .. }) => offset.rotation = turn(words)?,
                ("scale", Output::Joint { offset, .. }) => offset.scale = vector(words)?,
                _ => weight = share(words)?,
            }
            Ok(())
        })?;
        self.parts.stages.drivers.push((Driver::Pose { source, reader, output, weight }, Line(line)));
        Ok(())
    }

    pub(super) fn driver_fading(&mut self, words: &mut Words) -> Parsed<()> {
        let fading = self.parts.stages.driver_fading.get_or_insert(Fading::labelled("drivers"));
        options(words, &FADING, |option, words| fading_option(fading, option, words))
    }
}
