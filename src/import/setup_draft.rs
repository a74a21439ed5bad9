//! The text of a setup that a file describes, before the rig has its final units and axes.

use crate::asset::{Document, DocumentKind, Rig};
use crate::constraints::Setup;
use crate::math::affine;
use crate::warning::{Warning, WarningCode};
use crate::words::Quoted;
use glam::{Affine3A, Vec3};
use std::sync::Arc;

/// A part of a statement. Places are in character space at rest, and are written in the space of their joints.
pub(super) enum Piece {
    Text(String),
    Joint(usize),
    Length(Option<usize>, f32),
    Point(Option<usize>, Vec3),
    Direction(Option<usize>, Vec3),
    /// The `turn` that stands a shape along a direction.
    Turn(Option<usize>, Vec3),
}

#[derive(Default)]
pub(super) struct SetupDraft {
    pub(super) lines: Vec<Vec<Piece>>,
}

impl SetupDraft {
    /// Gives the rig the setup as a document, unless it is empty or invalid. `is_mirrored` says that the rig has been
    /// converted to a left-handed one.
    pub(super) fn add_to(self, rig: Arc<Rig>, is_mirrored: bool, warn: &mut dyn FnMut(Warning)) -> Arc<Rig> {
        if self.lines.is_empty() {
            return rig;
        }
        let (rest, mirror) = (
            rig.placed_rest(),
            Affine3A::from_scale(Vec3::new(1.0, 1.0, if is_mirrored { -1.0 } else { 1.0 })),
        );
        let inward = |joint: Option<usize>| {
            affine::mul(&joint.and_then(|joint| affine::invert(&rest[joint])).unwrap_or_default(), &mirror)
        };
        let direction = |joint, vector: Vec3| {
            Vec3::from(affine::vector(&inward(joint), vector.into())).normalize_or(Vec3::Y)
        };
        let numbers = |Vec3 { x, y, z }: Vec3| format!("{x} {y} {z}");
        let write = |piece: Piece| match piece {
            Piece::Text(text) => text,
            Piece::Joint(joint) => Quoted(rig.skeleton().short_name(joint)).to_string(),
            Piece::Length(joint, length) => (length * affine::largest_scale(&inward(joint))).to_string(),
            Piece::Point(joint, point) => numbers(affine::point(&inward(joint), point.into()).into()),
            Piece::Direction(joint, vector) => numbers(direction(joint, vector)),
            Piece::Turn(joint, vector) => {
                let Vec3 { x, y, z } = direction(joint, vector);
                numbers(
                    Vec3::new(libm::atan2f(libm::hypotf(x, z), y), libm::atan2f(x, z), 0.0)
                        .map(f32::to_degrees),
                )
            }
        };
        let lines = self
            .lines
            .into_iter()
            .map(|line| line.into_iter().map(write).collect::<Vec<_>>().join(" ") + "\n");
        let text: String = lines.collect();
        if let Err(cause) = Setup::parse(Some(&rig), None, &text) {
            warn(Warning::new(
                WarningCode::FileRepaired,
                "vrm",
                format!("The spring bones and node constraints of the setup 'vrm' were left out: {cause}."),
            ));
            return rig;
        }
        let document = Document { kind: DocumentKind::Setup, name: "vrm".into(), text: text.into() };
        Arc::new(rig.with_own_clips(Vec::new(), None).with_documents(vec![document]))
    }
}
