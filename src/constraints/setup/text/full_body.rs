//! The statements of full-body IK.

use super::body::axis;
use super::{Parser, error_text};
use crate::ik::{FullBodyJoint, RootBehaviour};
use crate::words::{Parsed, Words, options};

const BEHAVIOURS: [(&str, RootBehaviour); 4] = [
    ("pinned", RootBehaviour::Pinned),
    ("free", RootBehaviour::Free),
    ("pulled", RootBehaviour::Pulled),
    ("avatar", RootBehaviour::Avatar),
];

impl Parser<'_> {
    pub(super) fn full_body(&mut self, words: &mut Words) -> Parsed<()> {
        let mut settings = self.parts.full_body.take().unwrap_or_default();
        let known = ["root", "pinned|free|pulled|avatar", "balance", "iterations", "feet|no-feet"];
        options(words, &known, |option, words| {
            match option {
                "root" => settings.root = Some(self.joint(words)?),
                "balance" => settings.balance = words.number("a share from 0 to 1")?,
                "iterations" => settings.max_iterations = words.number("a whole number")?,
                "feet" => settings.feet = Some(super::list(words, |words| self.joint(words))?),
                "no-feet" => settings.feet = Some(Vec::new()),
                _ => {
                    let named = BEHAVIOURS.iter().find(|(name, _)| *name == option);
                    settings.root_behaviour = named.map_or(settings.root_behaviour, |named| named.1);
                }
            }
            Ok(())
        })?;
        self.parts.full_body.insert(settings).check(self.rig.skeleton()).map_err(error_text)
    }

    pub(super) fn full_body_joint(&mut self, words: &mut Words) -> Parsed<()> {
        let mut joint = FullBodyJoint::new(self.joint(words)?);
        self.once("full-body-joint", self.rig.skeleton().joint_path(joint.joint).unwrap_or_default())?;
        options(words, &["stiffness|exclude", "bend"], |option, words| {
            match option {
                "stiffness" => joint.stiffness = words.number("a stiffness")?,
                "exclude" => joint.is_excluded = true,
                _ => joint.bend = Some(axis(words)?),
            }
            Ok(())
        })?;
        joint.check(self.rig.skeleton()).map_err(error_text)?;
        let joints = &mut self.parts.full_body.get_or_insert_default().joints;
        joints.retain(|inherited| inherited.joint != joint.joint);
        joints.push(joint);
        Ok(())
    }
}
