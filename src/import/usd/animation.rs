//! Turns a SkelAnimation into a clip.

use super::attribute::TimeVarying;
use super::stage::Stage;
use super::value::{Numbers, Shape};
use crate::asset::{ClipBuilder, Keys, Skeleton};
use crate::error::{Error, Result};
use crate::import::limits::Limit;
use crate::warning::WarningCode;
use glam::{DQuat, DVec3};
use openusd::sdf::Path;
use std::collections::HashSet;
use std::sync::Arc;

const ATTRIBUTES: [(&str, Shape); 4] = [
    ("translations", Shape::Vector),
    ("rotations", Shape::Rotation),
    ("scales", Shape::Vector),
    ("blendShapeWeights", Shape::Scalar),
];

pub(super) struct Animation<'a> {
    stage: &'a Stage,
    path: Path,
    pub(super) joints: Vec<String>,
    blend_shapes: Vec<String>,
    /// In the order of [`ATTRIBUTES`].
    values: Vec<TimeVarying>,
}

impl<'a> Animation<'a> {
    pub(super) fn read(stage: &'a Stage, path: &Path) -> Result<Self> {
        let prim = stage.prim(path)?;
        let values = ATTRIBUTES.iter().map(|(name, _)| prim.time_varying(name)).collect::<Result<_>>()?;
        let (joints, blend_shapes) = (prim.names("joints")?, prim.names("blendShapes")?);
        Ok(Self { stage, path: path.clone(), joints, blend_shapes, values })
    }

    fn time_codes(&self) -> impl Iterator<Item = f64> {
        self.values.iter().flat_map(TimeVarying::samples).map(|sample| sample.0)
    }

    /// The time code of the clip's time 0.
    pub(super) fn first_key(&self) -> f64 {
        self.time_codes().reduce(f64::min).unwrap_or(0.0)
    }

    /// `skeleton` gives the rest pose for intervals in which the values are blocked.
    pub(super) fn keys(&self, skeleton: Option<&Skeleton>) -> Result<ClipBuilder> {
        let (first_key, rate) = (self.first_key(), self.stage.time_codes_per_second()?);
        let seconds = |code: f64| (code - first_key) / rate;
        let columns = [self.joints.len(), self.joints.len(), self.joints.len(), self.blend_shapes.len()];
        let keys = self
            .values
            .iter()
            .zip(columns)
            .map(|(time_varying, count)| time_varying.samples().len().max(1).saturating_mul(count));
        self.stage.budget.spend(Limit::Keys, keys.fold(0, usize::saturating_add))?;
        // Binding the clip allocates for every joint of the rig.
        let paths: usize = self.joints.iter().map(String::len).sum();
        self.stage
            .budget
            .spend(Limit::UnpackedBytes, paths + 128 * skeleton.map_or(0, Skeleton::joint_count))?;
        let mut clip = ClipBuilder::new(self.name(), &self.joints);
        for code in self.time_codes() {
            clip.include_time(seconds(code));
        }
        let table = |attribute: usize, names: &[String]| self.table(attribute, names.len(), seconds);
        let [translations, rotations, scales] = [0, 1, 2].map(|attribute| table(attribute, &self.joints));
        let (translations, rotations, scales) = (translations?, rotations?, scales?);
        let vector = |item: &[f64]| DVec3::from_slice(item).as_vec3();
        let rotation = |item: &[f64]| DQuat::from_slice(item).as_quat();
        for (joint, path) in self.joints.iter().enumerate() {
            let rest = skeleton.and_then(|skeleton| Some(skeleton.rest_pose()[skeleton.paths.find(path)?]));
            if let Some(keys) = translations.keys(joint, vector, rest.map(|rest| rest.translation)) {
                clip.translations(joint, keys);
            }
            if let Some(keys) = rotations.keys(joint, rotation, rest.map(|rest| rest.rotation)) {
                clip.rotations(joint, keys);
            }
            if let Some(keys) = scales.keys(joint, vector, rest.map(|rest| rest.scale)) {
                clip.scales(joint, keys);
            }
        }
        if skeleton.is_none()
            && [translations, rotations, scales].iter().any(|table| table.rows.contains(&None))
        {
            let message = format!(
                "clip '{}' has blocked time samples, which hold the previous value instead of the rest pose",
                self.path
            );
            self.stage.warn(WarningCode::ClipNotExact, &self.path, message);
        }
        let weights = table(3, &self.blend_shapes)?;
        if weights.rows.iter().flatten().any(|row| row.len() > self.blend_shapes.len()) {
            let message =
                format!("clip '{}' has more weights than blend shapes, and ignores the surplus", self.path);
            self.stage.warn(WarningCode::ClipNotExact, &self.path, message);
        }
        let mut seen = HashSet::new();
        for (shape, name) in self.blend_shapes.iter().enumerate() {
            // A name may be listed once for each mesh that has a shape of that name.
            let is_repeat = !seen.insert(name);
            if let Some(keys) = weights.keys(shape, |item| item[0] as f32, Some(0.0)).filter(|_| !is_repeat) {
                clip.curve(name, keys);
            }
        }
        Ok(clip)
    }

    fn name(&self) -> &str {
        self.path.name().unwrap_or_default()
    }

    /// Checks an attribute against the `count` joints or blend shapes that it is for.
    fn table(&self, attribute: usize, count: usize, seconds: impl Fn(f64) -> f64) -> Result<Table<'_>> {
        let (name, shape) = ATTRIBUTES[attribute];
        let row = |value, code: Option<f64>| {
            checked_row(value, shape, count).map_err(|fault| {
                let when = code.map(|code| format!(" at time code {code}")).unwrap_or_default();
                let reason = format!("'{}.{name}' {fault}{when}", self.path);
                Error::MalformedClip { clip: self.name().into(), reason }
            })
        };
        let (mut times, mut rows) = (Vec::new(), Vec::new());
        if let TimeVarying::Constant(value) = &self.values[attribute] {
            rows.push(row(value, None)?);
        }
        for (code, value) in self.values[attribute].samples() {
            let row = row(value, Some(*code))?;
            // Nothing is interpolated into or out of a block: two keys at one time make the jump.
            let held = rows.last().copied().filter(|last| last.is_some() != row.is_some());
            for row in held.into_iter().chain([row]) {
                times.push(seconds(*code));
                rows.push(row);
            }
        }
        if rows.iter().all(Option::is_none) {
            rows.clear();
        }
        Ok(Table { times: times.into(), rows, width: shape.width() })
    }
}

/// `None` if there is no value, or nothing for it to drive.
fn checked_row(value: &Option<Numbers>, shape: Shape, count: usize) -> Result<Option<&[f64]>, String> {
    let Some(value) = value.as_ref().filter(|value| !value.is_empty_array() && count > 0) else {
        return Ok(None);
    };
    match value.values.len() / shape.width() {
        _ if value.shape != shape => Err("has the wrong type".into()),
        // 3ds Max writes a surplus weight now and then, which Pixar's reader ignores.
        found if found < count || (found > count && shape != Shape::Scalar) => {
            let what = if shape == Shape::Scalar { "blend shapes" } else { "joints" };
            Err(format!("has {found} values for {count} {what}"))
        }
        _ => Ok(Some(&value.values)),
    }
}

/// One attribute's keys: for each time, a row with an item for each joint or blend shape.
struct Table<'a> {
    /// Empty for a constant, which has one row.
    times: Arc<[f64]>,
    rows: Vec<Option<&'a [f64]>>,
    width: usize,
}

impl Table<'_> {
    /// A blocked key takes `at_rest`; without that, the value before it.
    fn keys<T: Copy>(
        &self,
        column: usize,
        convert: impl Fn(&[f64]) -> T,
        at_rest: Option<T>,
    ) -> Option<Keys<T>> {
        let item = |row: &Option<&[f64]>| row.map(|row| convert(&row[column * self.width..][..self.width]));
        let mut last = self.rows.iter().find_map(item)?;
        let values = self.rows.iter().map(|row| {
            last = item(row).or(at_rest).unwrap_or(last);
            last
        });
        Some(Keys::new(self.times.clone(), values.collect::<Vec<_>>()))
    }
}
