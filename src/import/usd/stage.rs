//! A composed scene: its prims, its metadata, and the warnings that reading it gives.

use super::attribute::Prim;
use super::layers::Layers;
use super::value::Numbers;
use super::value_clips::ClipLayers;
use super::{preload, unreadable};
use crate::asset::UpAxis;
use crate::error::{Error, Result};
use crate::import::limits::{Budget, Limit};
use crate::warning::{Warning, WarningCode};
use openusd::sdf::{Path, Value};
use openusd::{pcp, usd};
use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::Arc;

/// About what openusd keeps for each composition node of a prim at this depth, as measured on
/// chains of references.
fn bytes_per_site(depth: usize) -> usize {
    4096 + 48 * depth * depth
}

pub(super) struct Stage {
    pub(super) composed: usd::Stage,
    pub(super) layers: Layers,
    pub(super) budget: Arc<Budget>,
    pub(super) clip_layers: ClipLayers,
    /// The defined, active prims and their types, depth first, with those inside instances.
    pub(super) prims: Vec<(Path, String)>,
    warnings: RefCell<Vec<Warning>>,
}

impl Stage {
    /// `root` is an identifier in `layers`, and `session_prims` is the text of opinions that override the scene's.
    pub(super) fn open(
        layers: &Layers,
        budget: &Arc<Budget>,
        root: &str,
        session_prims: Option<&str>,
    ) -> Result<Self> {
        loop {
            let mut stage =
                Self::compose(layers.clone(), budget.clone(), root, layers.start_pass(session_prims))?;
            let (prims, bytes) = stage.traverse()?;
            if !layers.is_pass_incomplete() {
                budget.spend(Limit::UnpackedBytes, bytes)?;
                stage.prims = prims;
                // Composition errors appear only as prims are composed.
                for fault in stage.composed.composition_errors() {
                    stage.warn_of_composition(&fault);
                }
                return Ok(stage);
            }
        }
    }

    fn compose(layers: Layers, budget: Arc<Budget>, root: &str, session: Option<String>) -> Result<Self> {
        let mut builder = usd::Stage::builder().resolver(layers.clone());
        if let Some(session) = session {
            builder = builder.session_layer(session);
        }
        let composed = builder.open(root).map_err(|cause| {
            layers.parse(root).err().unwrap_or_else(|| unreadable(layers.with_names(&format!("{cause:#}"))))
        })?;
        let (clip_layers, prims, warnings) = Default::default();
        // This opens the layers of earlier passes, if there are any.
        composed.prim_index(Path::from(&*format!("/{}", preload::PRIM))).graph().ok();
        Ok(Self { composed, layers, budget, clip_layers, prims, warnings })
    }

    /// The prims with their types, and about the memory that openusd takes for them.
    fn traverse(&self) -> Result<(Vec<(Path, String)>, usize)> {
        let (mut prims, mut pending) = (Vec::new(), vec![(self.composed.prim(Path::abs_root()), 0)]);
        let (mut visited, mut bytes) = (0, 0);
        while let Some((prim, depth)) = pending.pop() {
            visited += 1;
            self.layers.count_arcs(true);
            self.budget.check(Limit::Nesting, depth)?;
            self.budget.check(Limit::Nodes, visited - 1)?;
            if depth > 0 {
                let index = self.composed.prim_index(prim.path().clone()).graph().map_err(unreadable)?;
                bytes += bytes_per_site(depth) * index.nodes().count();
                self.budget.check(Limit::UnpackedBytes, bytes)?;
                let is_def = prim.specifier().map_err(unreadable)? == Some(openusd::sdf::Specifier::Def);
                if !is_def || !prim.is_active().map_err(unreadable)? {
                    continue;
                }
                prims.push((prim.path().clone(), self.type_of(prim.path())?));
            }
            for name in prim.child_names().map_err(unreadable)?.iter().rev().map(|name| name.as_str()) {
                if name.is_empty() || name.contains(['/', '.', '{', '}', '[', ']', '\0']) {
                    return Err(unreadable(format_args!(
                        "'{name}' under '{}' is not a valid prim name",
                        prim.path()
                    )));
                }
                pending.push((
                    self.composed.prim(prim.path().append_path(name).map_err(unreadable)?),
                    depth + 1,
                ));
            }
        }
        self.layers.count_arcs(false);
        Ok((prims, bytes))
    }

    pub(super) fn prims_of_type(&self, wanted: &'static str) -> impl Iterator<Item = &Path> {
        self.prims.iter().filter(move |(_, type_name)| type_name == wanted).map(|(path, _)| path)
    }

    /// Empty if the prim has no type or does not exist.
    pub(super) fn type_of(&self, path: &Path) -> Result<String> {
        Ok(self
            .composed
            .prim(path.clone())
            .type_name()
            .map_err(unreadable)?
            .map(Into::into)
            .unwrap_or_default())
    }

    pub(super) fn prim(&self, path: &Path) -> Result<Prim<'_>> {
        Prim::new(self, path)
    }

    /// The path in the prototype for a prim inside an instance; otherwise the path itself.
    pub(super) fn original(&self, path: &Path) -> Result<Path> {
        let shared = self.composed.prim(path.clone()).prim_in_prototype().map_err(unreadable)?;
        Ok(shared.as_ref().map_or(path, usd::Prim::path).clone())
    }

    pub(super) fn up_axis(&self) -> Result<UpAxis> {
        let axis = self.composed.stage_metadata("upAxis").map_err(unreadable)?;
        Ok(if axis.as_ref().and_then(Value::as_str) == Some("Z") { UpAxis::Z } else { UpAxis::Y })
    }

    /// USD's default unit is the centimetre.
    pub(super) fn metres_per_unit(&self) -> Result<f64> {
        let unit = self.composed.stage_metadata("metersPerUnit").map_err(unreadable)?;
        positive(unit.and_then(|unit| Numbers::of(&unit)?.scalar()).unwrap_or(0.01), "metersPerUnit")
    }

    pub(super) fn states_unit_or_axis(&self) -> bool {
        let root = self.composed.root_layer();
        ["metersPerUnit", "upAxis"].iter().any(|key| root.data().has_field(&Path::abs_root(), key))
    }

    pub(super) fn time_codes_per_second(&self) -> Result<f64> {
        positive(self.composed.time_codes_per_second(), "timeCodesPerSecond")
    }

    pub(super) fn add_warning(&self, warning: Warning) {
        self.warnings.borrow_mut().push(warning);
    }

    pub(super) fn warn(&self, code: WarningCode, subject: impl ToString, message: String) {
        let [subject, message] = [subject.to_string(), message].map(|text| self.layers.with_names(&text));
        self.add_warning(Warning::new(code, subject, message));
    }

    /// Warns that a layer could not be opened, and why.
    pub(super) fn warn_of_layer(&self, identifier: &str, cause: &Error) {
        self.warn(
            WarningCode::Composition,
            identifier,
            format!("the layer '{identifier}' was left out: {cause}"),
        );
    }

    fn warn_of_composition(&self, fault: &pcp::Error) {
        use pcp::Error::*;
        let mut subject = self.composed.root_layer().identifier().to_owned();
        if let UnresolvedLayer { asset_path, introduced_by, .. }
        | MalformedLayer { asset_path, introduced_by, .. }
        | UnresolvedSublayer { asset_path, introduced_by }
        | MalformedSublayer { asset_path, introduced_by, .. } = fault
        {
            subject = self.layers.find(asset_path, introduced_by);
            if let Err(cause) = self.layers.parse(&subject) {
                return self.warn_of_layer(&subject, &cause);
            }
        }
        self.warn(WarningCode::Composition, &subject, format!("part of '{subject}' was left out: {fault}"));
    }

    pub(super) fn first_composition_error(&self) -> Option<String> {
        let warnings = self.warnings.borrow();
        warnings
            .iter()
            .find(|warning| warning.code == WarningCode::Composition)
            .map(|fault| fault.message.clone())
    }

    /// The warnings, without duplicates.
    pub(super) fn into_warnings(self) -> Vec<Warning> {
        let (mut warnings, mut seen) = (self.warnings.into_inner(), HashSet::new());
        warnings.retain(|warning| seen.insert(warning.message.clone()));
        warnings
    }
}

fn positive(value: f64, what: &str) -> Result<f64> {
    if value.is_normal() && value > 0.0 {
        Ok(value)
    } else {
        Err(unreadable(format_args!("its {what} is {value}, but must be positive")))
    }
}
