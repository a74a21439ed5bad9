//! Writes the graph and the setup that play a database, for a project that has none.

use super::Changes;
use super::body::Figure;
use super::take::Take;
use crate::asset::database::Database;
use crate::asset::{Document, DocumentKind, Rig};
use crate::error::Result;
use crate::math::{Transform, quat, rotation};
use crate::pose::Pose;
use crate::words::Quoted;
use glam::Vec3;
use std::sync::Arc;

/// A knee is measured in one frame of so many.
const STRIDE: usize = 7;
/// It is a hinge if it turns off its axis by less than so many radians on average, and bends by this sine on average.
const OFF_AXIS: f32 = 0.2;
const LEAST_MEAN_BEND: f32 = 0.1;
/// Its limit in degrees from straight. A knee that is quite straight moves by the square root of what its foot does.
const KNEE_RANGE: [f32; 2] = [7.0, 175.0];

/// The axis and the range in degrees of a knee that the takes use as a hinge.
fn hinge(
    figure: &Figure,
    takes: &[Take],
    [hip, knee, ankle]: [usize; 3],
) -> Result<Option<(Vec3, [f32; 2])>> {
    let skeleton = figure.rig.skeleton();
    if skeleton.parent(knee) != Some(hip) || skeleton.parent(ankle) != Some(knee) {
        return Ok(None);
    }
    let (rest, shin) =
        (skeleton.rest_pose()[knee], skeleton.rest_pose()[ankle].translation.normalize_or_zero());
    // All is in the knee's own space.
    let thigh =
        |local: &Transform| quat::rotate(local.rotation.conjugate(), local.translation.normalize_or_zero());
    let mut samples = Vec::new();
    for take in takes {
        let times =
            take.parts.iter().cloned().flatten().step_by(STRIDE).map(|frame| frame as f64 * take.interval);
        samples.extend(figure.sample(&take.clip, times, |pose: &Pose, _| pose.unsolved(knee))?);
    }
    let mean =
        |of: &dyn Fn(&Transform) -> Vec3| samples.iter().map(of).sum::<Vec3>() / samples.len().max(1) as f32;
    let bend = mean(&|local| thigh(local).cross(shin));
    let axis = bend.normalize_or_zero();
    let turn =
        |local: &Transform| rotation::difference(local.rotation.conjugate(), rest.rotation.conjugate());
    let off_axis = mean(&|local| turn(local).reject_from_normalized(axis).abs()).length();
    let at_rest = libm::atan2f(thigh(&rest).cross(shin).dot(axis), thigh(&rest).dot(shin)).to_degrees();
    Ok((bend.length() > LEAST_MEAN_BEND && off_axis < OFF_AXIS)
        .then(|| (axis, KNEE_RANGE.map(|it| it - at_rest))))
}

/// The lines of a setup with the legs. The blend of a jump can take a knee through straight, where only a hinge limit
/// tells foot placement which way to bend it.
pub(super) fn legs(figure: &Figure, takes: &[Take]) -> Result<String> {
    let mut text = String::new();
    for (leg, side) in figure.body.legs.iter().zip(["left", "right"]) {
        let joints = leg.map(|joint| joint as usize);
        let [hip, knee, ankle] =
            joints.map(|joint| Quoted(figure.rig.skeleton().joint_path(joint).unwrap_or_default()));
        text += &format!("leg {side} {ankle} from {hip} through {knee}\n");
        if let Some((Vec3 { x, y, z }, [least, most])) = hinge(figure, takes, joints)? {
            text += &format!(
                "limit {knee} hinge {x:.3} {y:.3} {z:.3} {least:.1} {:.1}\n",
                most.min(KNEE_RANGE[1])
            );
        }
    }
    Ok(text)
}

/// A graph for each database unless the rig has its own, and a setup with the legs of `changes`.
pub(in crate::cook) fn missing_documents(
    rig: &Rig,
    databases: &[Arc<Database>],
    changes: Option<&Changes>,
) -> Vec<Document> {
    let document = |kind, name: &str, text: String| Document { kind, name: name.into(), text: text.into() };
    let mut added = Vec::new();
    if rig.find_document(DocumentKind::Graph, None).is_err() {
        let graph = |name| {
            document(DocumentKind::Graph, name, format!("version 2\nstate move match {}\n", Quoted(name)))
        };
        added.extend(databases.iter().map(|database| graph(database.name())));
    }
    let changes = changes.filter(|_| rig.find_document(DocumentKind::Setup, Some("legs")).is_err());
    added.extend(changes.map(|changes| document(DocumentKind::Setup, "legs", changes.legs.clone())));
    added
}
