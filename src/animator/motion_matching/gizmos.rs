//! Draws the last search's query and its match.

use crate::animator::Animator;
use crate::constraints::{GizmoKind, GizmoLabel, GizmoLine, GizmoSink};
use crate::error::Result;
use crate::matching::{Feature, FeatureChannel};
use glam::Vec3;

/// The sizes of a marker and of a facing's arrow, in metres, and the seconds of travel that a velocity shows.
const MARK: f32 = 0.04;
const ARROW: f32 = 0.25;
const VELOCITY_SECONDS: f32 = 0.1;

/// Each channel with its floats.
fn split<'a>(
    channels: &'a [FeatureChannel],
    features: &'a [f32],
) -> impl Iterator<Item = (&'a Feature, &'a [f32])> + Clone {
    channels.iter().scan(features, |rest, it| Some((&it.feature, rest.split_off(..it.feature.size())?)))
}

/// Each time of a trajectory or a facing, with its vector.
fn samples<'a>((feature, floats): (&'a Feature, &'a [f32])) -> impl Iterator<Item = (f32, Vec3)> + Clone {
    feature.times().iter().zip(floats.as_chunks().0).map(|(&time, &[x, z])| (time, Vec3::new(x, 0.0, z)))
}

/// Gives `line` the ends of each line, in character space.
fn draw(channels: &[FeatureChannel], features: &[f32], line: &mut dyn FnMut(Vec3, Vec3)) {
    let all = split(channels, features);
    let places =
        all.clone().filter(|(feature, _)| matches!(feature, Feature::Trajectory(_))).flat_map(samples);
    for (feature, floats) in all.clone() {
        match *feature {
            Feature::Position(_) => {
                let place = Vec3::from_slice(floats);
                Vec3::AXES.into_iter().for_each(|axis| line(place - axis * MARK, place + axis * MARK));
            }
            Feature::Velocity(joint) => {
                let position = all.clone().find(|(other, _)| **other == Feature::Position(joint));
                let start = position.map_or(Vec3::ZERO, |(_, floats)| Vec3::from_slice(floats));
                line(start, start + Vec3::from_slice(floats) * VELOCITY_SECONDS);
            }
            Feature::Trajectory(_) => {
                for (time, place) in samples((feature, floats)) {
                    let nearer = samples((feature, floats)).filter(|it| (0.0..1.0).contains(&(it.0 / time)));
                    line(
                        nearer.max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).map_or(Vec3::ZERO, |it| it.1),
                        place,
                    );
                }
            }
            Feature::Facing(_) => {
                for (time, facing) in samples((feature, floats)) {
                    let nearest =
                        places.clone().min_by(|a, b| (a.0 - time).abs().total_cmp(&(b.0 - time).abs()));
                    let start = nearest.map_or(Vec3::ZERO, |it| it.1);
                    line(start, start + Vec3::Y * (2.0 * MARK));
                    line(start + Vec3::Y * (2.0 * MARK), start + Vec3::Y * (2.0 * MARK) + facing * ARROW);
                }
            }
        }
    }
}

impl Animator {
    /// Draws the last search's query and the frame that went on, where the character stood then. They are in the space
    /// and the units of [`Animator::location`].
    pub fn draw_match_gizmos(&self, sink: &mut dyn GizmoSink) -> Result<()> {
        let (desc, matcher) = self.leading_matcher()?;
        let (database, searched) = (&*desc.database, &matcher.searched);
        let Some([_, frame]) = searched.frames.filter(|_| matcher.is_active) else { return Ok(()) };
        let in_world = |point: Vec3| {
            let offset = searched.location.rotation * (point.as_dvec3() * self.options.units_per_metre);
            (searched.location.translation + offset).as_vec3()
        };
        for (kind, point) in
            [(GizmoKind::Query, searched.query), (GizmoKind::Match, database.index.frame(frame).0)]
        {
            if sink.wants(kind) {
                let line = &mut |from, to| {
                    sink.line(GizmoLine { kind, ends: [from, to].map(in_world), colour: kind.colour(1.0) })
                };
                draw(database.channels(), &database.contents.space.decode(&point), line);
            }
        }
        let kind = GizmoKind::Match;
        if sink.wants(kind) {
            let ((clip, time), cost) =
                (database.locate(frame as usize)?, database.candidate(&searched.query, frame).cost);
            let text = format_args!("{clip} {time:.2} s, cost {cost:.2}");
            sink.label(GizmoLabel { kind, position: in_world(Vec3::ZERO), colour: kind.colour(1.0), text });
        }
        Ok(())
    }
}
