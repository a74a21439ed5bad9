//! Resolves attribute values from a prim's opinions, strongest first.
//!
//! openusd's own resolution lets time samples beat a stronger default, drops a sample before a block, and
//! decodes every sample for each query.

use super::properties::{UNSUPPORTED, escaped, unescaped};
use super::stage::Stage;
use super::value::{Numbers, Samples, value_at};
use super::value_clips::ClipSet;
use super::{sample_order, unreadable};
use crate::error::{Error, Result};
use crate::warning::WarningCode;
use glam::DMat4;
use openusd::sdf::{AbstractData, LayerOffset, Path, Value};
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// A place where a layer may have opinions about a prim.
#[derive(Clone)]
pub(super) struct Site {
    pub(super) layer: String,
    pub(super) path: Path,
    /// From the layer's time codes to the stage's.
    pub(super) offset: LayerOffset,
}

pub(super) struct Prim<'a> {
    stage: &'a Stage,
    pub(super) path: Path,
    pub(super) sites: Vec<Site>,
    clip_sets: OnceCell<Result<Vec<ClipSet>>>,
}

/// An attribute's value over time.
pub(super) enum TimeVarying {
    /// `None` if it has no value or is blocked.
    Constant(Option<Numbers>),
    /// In the stage's time codes. There is at least one.
    Sampled(Samples),
}

impl TimeVarying {
    pub(super) fn at(&self, time: f64) -> Option<Numbers> {
        match self {
            Self::Constant(value) => value.clone(),
            Self::Sampled(samples) => value_at(samples, time),
        }
    }

    pub(super) fn changes(&self) -> bool {
        self.samples().windows(2).any(|pair| pair[0].1 != pair[1].1)
    }

    pub(super) fn samples(&self) -> &[(f64, Option<Numbers>)] {
        match self {
            Self::Constant(_) => &[],
            Self::Sampled(samples) => samples,
        }
    }
}

impl<'a> Prim<'a> {
    pub(super) fn new(stage: &'a Stage, path: &Path) -> Result<Self> {
        let graph = stage.composed.prim_index(stage.original(path)?).graph().map_err(unreadable)?;
        let mut sites = Vec::new();
        for node in graph.nodes() {
            for (layer, offset) in stage.composed.node_layer_stack(node) {
                let offset = node.map_to_root().time_offset().concatenate(&offset);
                let layer = stage.composed.layer_identifier(layer);
                sites.extend(layer.map(|layer| Site { layer, path: node.path().clone(), offset }));
            }
        }
        Ok(Self { stage, path: path.clone(), sites, clip_sets: OnceCell::new() })
    }

    /// Calls `read` with a site's layer.
    pub(super) fn in_layer<T>(
        &self,
        site: &Site,
        read: impl FnOnce(&dyn AbstractData) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        self.stage.composed.layer(&site.layer).map_or(Ok(None), |layer| read(layer.data()))
    }

    /// The attribute's default value, or without one its earliest time sample.
    pub(super) fn default(&self, name: &str) -> Result<Option<Value>> {
        if let Some(value) = self.metadata(name, "default")? {
            return Ok(Some(value));
        }
        let Some(Value::TimeSamples(samples)) = self.metadata(name, "timeSamples")? else { return Ok(None) };
        let earliest = samples.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, value)| value);
        let is_set = self.has_value(name)?;
        Ok(earliest.filter(|value| is_set && !value.is_value_block()))
    }

    /// The strongest opinion on one field of a property.
    pub(super) fn metadata(&self, name: &str, key: &str) -> Result<Option<Value>> {
        for site in &self.sites {
            if let Some(value) =
                self.in_layer(site, |data| field(data, &property(data, &site.path, name)?, key))?
            {
                return Ok((!value.is_value_block()).then_some(value));
            }
        }
        Ok(None)
    }

    /// Every property that some layer has an opinion on, sorted.
    pub(super) fn property_names(&self) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for site in &self.sites {
            if let Some(Value::TokenVec(own)) =
                self.in_layer(site, |data| field(data, &site.path, "propertyChildren"))?
            {
                names.extend(own.iter().map(|name| unescaped(name.as_str())));
            }
        }
        Ok(names)
    }

    /// Whether the strongest opinion gives a value.
    pub(super) fn has_value(&self, name: &str) -> Result<bool> {
        for site in &self.sites {
            let opinion = self.in_layer(site, |data| {
                let path = property(data, &site.path, name)?;
                match data.has_field(&path, "timeSamples") {
                    true => Ok(Some(true)),
                    false => Ok(data
                        .try_field(&path, "default")
                        .map_err(unreadable)?
                        .map(|value| !value.is_value_block())),
                }
            })?;
            if let Some(has_value) = opinion {
                return Ok(has_value);
            }
        }
        Ok(false)
    }

    /// A list of tokens; empty if there is none.
    pub(super) fn names(&self, name: &str) -> Result<Vec<String>> {
        match self.default(name)? {
            Some(Value::TokenVec(tokens)) => Ok(tokens.into_iter().map(Into::into).collect()),
            Some(Value::StringVec(strings)) => Ok(strings),
            Some(_) => Err(unreadable(format_args!("'{}.{name}' is not a list of tokens", self.path))),
            None => Ok(Vec::new()),
        }
    }

    /// A matrix or a list of them; empty if there is none.
    pub(super) fn matrices(&self, name: &str) -> Result<Vec<DMat4>> {
        let numbers = self.default(name)?.as_ref().and_then(Numbers::of);
        Ok(numbers.iter().flat_map(Numbers::matrices).collect())
    }

    pub(super) fn time_varying(&self, name: &str) -> Result<TimeVarying> {
        let clip_sets = self.clip_sets.get_or_init(|| ClipSet::applying_to(self.stage, &self.path));
        let clip_sets = clip_sets.as_ref().map_err(Clone::clone)?;
        for site in &self.sites {
            let opinion = self.in_layer(site, |data| {
                let path = property(data, &site.path, name)?;
                if let Some(samples) = samples(data, &path, site.offset)? {
                    return Ok(Some(TimeVarying::Sampled(samples)));
                }
                if data.has_field(&path, "spline") {
                    let message = format!(
                        "'{}.{name}' is a spline, which is ignored: bake it to time samples",
                        self.path
                    );
                    self.stage.warn(WarningCode::ClipNotExact, &self.path, message);
                }
                Ok(field(data, &path, "default")?.map(|value| TimeVarying::Constant(Numbers::of(&value))))
            })?;
            if let Some(time_varying) = opinion {
                return Ok(time_varying);
            }
            for clips in clip_sets.iter().filter(|clips| clips.follows(site)) {
                if let Some(samples) = clips.samples(self.stage, name)? {
                    return Ok(TimeVarying::Sampled(samples));
                }
            }
        }
        Ok(TimeVarying::Constant(None))
    }
}

/// A property's path in a layer. Fails if the text filter has marked its value as unsupported.
pub(super) fn property(data: &dyn AbstractData, prim: &Path, name: &str) -> Result<Path> {
    let mut path = prim.append_property(name).map_err(unreadable)?;
    if !name.is_ascii() && !data.has_spec(&path) {
        path = prim.append_property(&*escaped(name)).map_err(unreadable)?;
    }
    match field(data, &path, UNSUPPORTED)?.as_ref().and_then(Value::as_str) {
        Some(kind) => Err(unreadable(format_args!(
            "'{prim}.{name}' has {kind}, which is not supported: flatten the file"
        ))),
        None => Ok(path),
    }
}

pub(super) fn field(data: &dyn AbstractData, path: &Path, name: &str) -> Result<Option<Value>> {
    Ok(data.try_field(path, name).map_err(|cause| undecodable(path, cause))?.map(|value| value.into_owned()))
}

fn undecodable(path: &Path, cause: impl std::fmt::Display) -> Error {
    unreadable(format_args!("'{path}' is damaged, or has an array edit and must be flattened ({cause:#})"))
}

/// An attribute's time samples in one layer, if it has any.
pub(super) fn samples(data: &dyn AbstractData, path: &Path, offset: LayerOffset) -> Result<Option<Samples>> {
    let authored = data.try_field(path, "timeSamples").map_err(|cause| undecodable(path, cause))?;
    let Some(Value::TimeSamples(authored)) = authored.as_deref() else { return Ok(None) };
    let mut samples: Samples =
        authored.iter().map(|(time, value)| (offset.apply(*time), Numbers::of(value))).collect();
    if samples.iter().any(|(time, _)| !time.is_finite()) {
        return Err(unreadable(format_args!("'{path}' has a sample at a time that is not finite")));
    }
    sample_order::sort(&mut samples);
    Ok((!samples.is_empty()).then_some(samples))
}
