//! The transform of a prim. openusd's own uses the system's trigonometry, which differs between platforms.

use super::stage::Stage;
use super::unreadable;
use super::value::Numbers;
use crate::error::Result;
use crate::warning::WarningCode;
use glam::{DMat4, DQuat, DVec3, DVec4};
use openusd::sdf::Path;

const RESET: &str = "!resetXformStack!";

pub(super) fn is_geometry(type_name: &str) -> bool {
    const GEOMETRY: &str = "Mesh TetMesh Points BasisCurves NurbsCurves HermiteCurves NurbsPatch Capsule \
        Capsule_1 Cone Cube Cylinder Cylinder_1 Plane Sphere PointInstancer Volume";
    GEOMETRY.split(' ').any(|listed| listed == type_name)
}

/// Transform operations on a prim of any other type, or of none, have no effect.
pub(super) fn has_transform(type_name: &str) -> bool {
    matches!(type_name, "Xform" | "SkelRoot" | "Skeleton" | "Camera")
        || type_name.ends_with("Light")
        || is_geometry(type_name)
}

/// From a prim's space to the stage's, at a time code.
pub(super) fn to_world(stage: &Stage, path: &Path, time: f64) -> Result<DMat4> {
    compose(stage, path, time, &|path| {
        let message = format!("the transform of '{path}' is animated, but is held at time code {time}");
        stage.warn(WarningCode::ClipNotExact, path, message);
    })
}

/// As [`to_world`], without errors or warnings.
pub(super) fn to_world_quietly(stage: &Stage, path: &Path, time: f64) -> Option<DMat4> {
    compose(stage, path, time, &|_| {}).ok()
}

fn compose(stage: &Stage, path: &Path, time: f64, on_animated: &dyn Fn(&Path)) -> Result<DMat4> {
    let mut world = DMat4::IDENTITY;
    for path in path.ancestors_below_root() {
        if !has_transform(&stage.type_of(&path)?) {
            continue;
        }
        let prim = stage.prim(&path)?;
        for operation in prim.names("xformOpOrder")?.iter().rev() {
            if operation == RESET {
                return Ok(world);
            }
            let name = operation.trim_start_matches("!invert!");
            let time_varying = prim.time_varying(name)?;
            if time_varying.changes() {
                on_animated(&path);
            }
            let Some(value) = time_varying.at(time) else { continue };
            let matrix = matrix(name.split(':').nth(1).unwrap_or_default(), &value).ok_or_else(|| {
                unreadable(format_args!("'{path}.{name}' is not a valid transform operation"))
            })?;
            world = if name == operation { matrix } else { matrix.inverse() } * world;
        }
    }
    Ok(world)
}

fn matrix(kind: &str, value: &Numbers) -> Option<DMat4> {
    let axis = |letter: u8| b"XYZ".iter().position(|&known| known == letter);
    let (operation, axes) = kind.split_at(kind.find(['X', 'Y', 'Z']).unwrap_or(kind.len()));
    // The one-axis operations take a scalar, and leave the other axes neutral.
    let vector = |neutral: f64| match *axes.as_bytes() {
        [letter] => {
            let mut vector = DVec3::splat(neutral);
            vector[axis(letter)?] = value.scalar()?;
            Some(vector)
        }
        _ => value.vector(),
    };
    match operation {
        "transform" => value.matrices().next(),
        "translate" => vector(0.0).map(DMat4::from_translation),
        "scale" => vector(1.0).map(|scale| DMat4::from_diagonal(scale.extend(1.0))),
        "orient" => {
            let unit = DVec4::from(value.rotation()?).normalize_or(DVec4::W);
            Some(DMat4::from_quat(DQuat::from_vec4(unit)))
        }
        "rotate" => {
            let degrees = vector(0.0)?;
            axes.bytes().map(axis).try_fold(DMat4::IDENTITY, |product, axis| {
                Some(axis_rotation(axis?, degrees[axis?]) * product)
            })
        }
        _ => None,
    }
}

fn axis_rotation(axis: usize, degrees: f64) -> DMat4 {
    let (sin, cos) = libm::sincos(degrees.to_radians());
    let (from, to) = ((axis + 1) % 3, (axis + 2) % 3);
    let mut columns = DMat4::IDENTITY.to_cols_array_2d();
    (columns[from][from], columns[from][to]) = (cos, sin);
    (columns[to][from], columns[to][to]) = (-sin, cos);
    DMat4::from_cols_array_2d(&columns)
}
