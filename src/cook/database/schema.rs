//! A database's channels: those that the project names, and the usual ones for each kind that it leaves out.

use super::body::Figure;
use crate::asset::database::{Feature, FeatureChannel, MAX_CHANNELS, MAX_FEATURES};
use crate::cook::project::{DatabaseSettings, NamedFeature, Project};
use crate::error::Result;

const TIMES: [f32; 3] = [1.0 / 3.0, 2.0 / 3.0, 1.0];
const POSITION_WEIGHT: f32 = 0.75;
const VELOCITY_WEIGHT: f32 = 1.0;
const TRAJECTORY_WEIGHT: f32 = 1.5;
const FACING_WEIGHT: f32 = 1.5;
/// A smaller weight leaves the channel out.
const LEAST_WEIGHT: f32 = 1e-6;

/// Their deviations are not known yet.
pub(super) fn channels(
    figure: &Figure,
    settings: &DatabaseSettings,
    project: &Project,
) -> Result<Vec<FeatureChannel>> {
    let skeleton = figure.rig.skeleton();
    let mut features = Vec::new();
    for (line, (named, weight)) in &settings.channels {
        let joint = |name: &str| skeleton.find_joint(name).map_err(|cause| project.error_at(*line, cause));
        let or_usual = |times: &[f32]| if times.is_empty() { TIMES.to_vec() } else { times.to_vec() };
        let feature = match named {
            NamedFeature::Position(name) => Feature::Position(joint(name)?),
            NamedFeature::Velocity(name) => Feature::Velocity(joint(name)?),
            NamedFeature::Trajectory(times) => Feature::Trajectory(or_usual(times)),
            NamedFeature::Facing(times) => Feature::Facing(or_usual(times)),
        };
        features.push((feature, *weight));
    }
    if features.iter().all(|(feature, _)| feature.joint().is_none()) {
        let ankles = figure.body.feet.iter().take(4).map(|&ankle| ankle as usize);
        let usual =
            ankles.clone().map(Feature::Position).chain(ankles.chain([figure.hips]).map(Feature::Velocity));
        features.splice(..0, usual.map(|feature| (feature, None)));
    }
    for usual in [Feature::Trajectory(TIMES.into()), Feature::Facing(TIMES.into())] {
        if features
            .iter()
            .all(|(feature, _)| std::mem::discriminant(feature) != std::mem::discriminant(&usual))
        {
            features.push((usual, None));
        }
    }

    let channel = |(feature, weight): (Feature, Option<f32>)| {
        let of_joint = |kind, joint| format!("{kind} {}", skeleton.joint_name(joint).unwrap_or_default());
        let (name, usual) = match feature {
            Feature::Position(joint) => (of_joint("position", joint), POSITION_WEIGHT),
            Feature::Velocity(joint) => (of_joint("velocity", joint), VELOCITY_WEIGHT),
            Feature::Trajectory(_) => ("trajectory".into(), TRAJECTORY_WEIGHT),
            Feature::Facing(_) => ("facing".into(), FACING_WEIGHT),
        };
        FeatureChannel { name: name.into(), feature, weight: weight.unwrap_or(usual), deviation: 1.0 }
    };
    let channels: Vec<_> = features.into_iter().map(channel).filter(|it| it.weight >= LEAST_WEIGHT).collect();
    let complaint = |reason| {
        project.error_at(settings.line, format!("the schema of database '{}' {reason}", settings.name))
    };
    check_size(&channels).map(|()| channels).map_err(complaint)
}

/// The error is worded to end a longer message.
pub(super) fn check_size(channels: &[FeatureChannel]) -> Result<(), String> {
    match (channels.len(), channels.iter().map(|it| it.feature.size()).sum()) {
        (0, _) => Err("is empty: it has no channel with a weight above zero".into()),
        (..=MAX_CHANNELS, ..=MAX_FEATURES) => Ok(()),
        (count, floats) => Err(format!(
            "has {count} channels and {floats} floats, but the most are {MAX_CHANNELS} and {MAX_FEATURES}"
        )),
    }
}
