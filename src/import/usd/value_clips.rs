//! Value clips: time samples that come from a schedule of other layers. openusd holds the last sample of
//! one clip where Pixar's reader interpolates to the next, and leaves out the sample before a jump.

use super::attribute::{Site, field, property, samples};
use super::stage::Stage;
use super::unreadable;
use super::value::{Numbers, Samples, value_at};
use crate::error::Result;
use crate::warning::WarningCode;
use openusd::sdf::{AbstractData, LayerOffset, Path, Value};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

const MAX_TEMPLATE_CLIPS: f64 = 20_000.0;
const MAX_SAMPLES: usize = 1 << 20;
/// How many time codes before a jump in `times` the last sample lies. It is `UsdTimeCode::SafeStep()`.
const JUMP_STEP: f64 = f64::EPSILON * 1e6 * 10.0 * 2.0;

/// The clip layers that have been parsed; `None` for one that could not be.
#[derive(Default)]
pub(super) struct ClipLayers(RefCell<HashMap<String, Option<Rc<dyn AbstractData>>>>);

fn open(stage: &Stage, asset_path: &str, from: &str) -> Option<Rc<dyn AbstractData>> {
    let mut layers = stage.clip_layers.0.borrow_mut();
    let parse = |identifier: &String| {
        stage
            .layers
            .parse(identifier)
            .inspect_err(|cause| stage.warn_of_layer(identifier, cause))
            .ok()
            .map(Rc::from)
    };
    layers.entry(stage.layers.find(asset_path, from)).or_insert_with_key(parse).clone()
}

/// Each key of a clip set's dictionary, with its strongest opinion and where that is.
type Entries = HashMap<String, (Value, Site)>;

/// One clip set, as it applies to one prim.
pub(super) struct ClipSet {
    /// Where the clips are named. They are just weaker than this layer.
    anchor: Site,
    /// The prim's path inside the clips.
    prim: Path,
    assets: Vec<String>,
    /// The asset path, and the layer that gives it.
    manifest: Option<(String, String)>,
    /// From each stage time on, the index of an asset.
    active: Vec<(f64, f64)>,
    /// From stage time to clip time.
    times: Vec<(f64, f64)>,
    interpolates_missing: bool,
}

impl ClipSet {
    /// The sets on a prim and on its ancestors, strongest first.
    pub(super) fn applying_to(stage: &Stage, path: &Path) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        // Pixar's reader gives a prim in an instance only the sets that lie below the instance's root.
        let path = stage.original(path)?;
        let is_below_instance = |owner: &Path| !stage.composed.prim(owner.clone()).is_prototype();
        for owner in path.ancestors_below_root().filter(is_below_instance) {
            let prim = stage.prim(&owner)?;
            let (mut sets, mut order) = (BTreeMap::<String, Entries>::new(), Vec::new());
            for site in prim.sites.iter().rev() {
                let read = |name| prim.in_layer(site, |data| field(data, &site.path, name));
                let Some(authored) = read("clips")?.map_or(Some(HashMap::new()), Value::try_as_dictionary)
                else {
                    continue;
                };
                for (name, set) in authored.into_iter().collect::<BTreeMap<_, _>>() {
                    let entries = set.try_as_dictionary().into_iter().flatten();
                    sets.entry(name.clone())
                        .or_default()
                        .extend(entries.map(|(key, value)| (key, (value, site.clone()))));
                    order.extend((!order.contains(&name)).then_some(name));
                }
                if let Some(Value::StringListOp(edit)) = read("clipSets")? {
                    order = edit.compose_over(&order);
                }
            }
            let below = &path.as_str()[owner.as_str().len()..];
            for entries in order.iter().filter_map(|name| sets.get(name)) {
                all.extend(Self::new(entries, below)?);
            }
        }
        Ok(all)
    }

    /// `None` if the set is incomplete. `below` leads from the set's prim to ours.
    fn new(entries: &Entries, below: &str) -> Result<Option<Self>> {
        let text =
            |key: &str| entries.get(key).and_then(|(value, site)| Some((value.as_str()?.to_owned(), site)));
        let pairs = |key: &str| match entries.get(key) {
            Some((Value::Vec2dVec(pairs), site)) => {
                pairs.iter().map(|pair| (site.offset.apply(pair.x), pair.y)).collect()
            }
            _ => Vec::new(),
        };
        let (Some((root, _)), Some((source, anchor))) =
            (text("primPath"), entries.get("assetPaths").or_else(|| entries.get("templateAssetPath")))
        else {
            return Ok(None);
        };
        let mut set = Self {
            anchor: anchor.clone(),
            prim: Path::from(format!("{root}{below}").as_str()),
            assets: Vec::new(),
            manifest: text("manifestAssetPath")
                .map(|(asset, site)| (asset, site.layer.clone()))
                .filter(|(asset, _)| !asset.is_empty()),
            active: pairs("active"),
            times: pairs("times"),
            interpolates_missing: matches!(
                entries.get("interpolateMissingClipValues"),
                Some((Value::Bool(true), _))
            ),
        };
        match source {
            Value::AssetPathVec(assets) => {
                set.assets = assets.iter().map(|asset| asset.as_str().into()).collect()
            }
            template => set.expand(template.as_str().unwrap_or_default(), entries)?,
        }
        let names_an_asset = |&(_, index): &(f64, f64)| (0.0..set.assets.len() as f64).contains(&index);
        let is_finite = |pair: &(f64, f64)| pair.0.is_finite() && pair.1.is_finite();
        if !set.active.iter().all(names_an_asset) || !set.active.iter().chain(&set.times).all(is_finite) {
            return Err(unreadable(format_args!(
                "the value clips of '{}' have invalid `active` or `times` metadata",
                anchor.path
            )));
        }
        set.active.sort_by(|a, b| a.0.total_cmp(&b.0));
        set.times.sort_by(|a, b| a.0.total_cmp(&b.0));
        for index in 1..set.times.len() {
            if set.times[index - 1].0 == set.times[index].0 {
                set.times[index - 1].0 -= JUMP_STEP;
            }
        }
        Ok(Some(set))
    }

    /// Fills the schedule from a template such as `walk.###.usd` or `walk.#.##.usd`.
    fn expand(&mut self, template: &str, entries: &Entries) -> Result<()> {
        let [start, end, stride, active_offset] =
            ["templateStartTime", "templateEndTime", "templateStride", "templateActiveOffset"]
                .map(|key| Numbers::of(&entries.get(key)?.0)?.scalar());
        (self.active, self.times) = (Vec::new(), Vec::new());
        let (Some(start), Some(end), Some(stride), Some(first), Some(last)) =
            (start, end, stride, template.find('#'), template.rfind('#'))
        else {
            return Ok(());
        };
        let steps = (end - start) / stride + 1e-9;
        if !(0.0..MAX_TEMPLATE_CLIPS).contains(&steps) {
            return Err(unreadable(format_args!(
                "the value clip template '{template}' has an invalid or too long range"
            )));
        }
        let width = last + 1 - first;
        let decimals = template[first..=last].split_once('.').map_or(0, |(_, decimals)| decimals.len());
        if width > 64 {
            return Err(unreadable(format_args!("the value clip template '{template}' has too many digits")));
        }
        let on_stage = |time: f64| self.anchor.offset.apply(time);
        for time in (0..=steps as usize).map(|step| start + step as f64 * stride) {
            let number = if decimals == 0 { time.trunc() } else { time };
            self.active.push((on_stage(time + active_offset.unwrap_or(0.0)), self.assets.len() as f64));
            self.assets.push(format!(
                "{}{number:0width$.decimals$}{}",
                &template[..first],
                &template[last + 1..]
            ));
            self.times.push((on_stage(time), time));
        }
        if let Some(active_offset) = active_offset.map(f64::abs).filter(|&active_offset| active_offset > 0.0)
        {
            self.times
                .extend([start - active_offset, end + active_offset].map(|time| (on_stage(time), time)));
        }
        Ok(())
    }

    /// Whether the set is the next weaker opinion after this site.
    pub(super) fn follows(&self, site: &Site) -> bool {
        let [path, anchor] = [site, &self.anchor].map(|site| &site.path);
        site.layer == self.anchor.layer && path.as_str().starts_with(anchor.as_str())
    }

    /// An attribute's samples in stage time, if the set has the attribute.
    pub(super) fn samples(&self, stage: &Stage, name: &str) -> Result<Option<Samples>> {
        let path = |layer: &dyn AbstractData| property(layer, &self.prim, name);
        let full_name = || format!("{}.{name}", self.prim);
        let manifest = self.manifest.as_ref().and_then(|(asset, from)| open(stage, asset, from));
        let is_declared =
            manifest.as_ref().map(|manifest| path(&**manifest).map(|path| manifest.has_spec(&path)));
        if self.active.is_empty() || is_declared.transpose()? == Some(false) {
            return Ok(None);
        }
        // Without `times`, a clip's time codes are those of the layer that names it.
        let offset = if self.times.is_empty() { self.anchor.offset } else { LayerOffset::IDENTITY };
        let read = |asset: &String| match open(stage, asset, &self.anchor.layer) {
            Some(layer) => samples(&*layer, &path(&*layer)?, offset),
            None => Ok(None),
        };
        let clips: Vec<Option<Samples>> = self.assets.iter().map(read).collect::<Result<_>>()?;
        let fallback = match manifest {
            Some(manifest) => {
                field(&*manifest, &path(&*manifest)?, "default")?.as_ref().and_then(Numbers::of)
            }
            None if clips.iter().all(Option::is_none) => return Ok(None),
            None => None,
        };
        let mut active = self.active.clone();
        if self.interpolates_missing && fallback.is_none() {
            active.retain(|&(_, asset)| clips[asset as usize].is_some());
        }
        if active.len() < self.active.len() {
            let message =
                format!("a value clip lacks '{}'; other tools may bridge the gap differently", full_name());
            stage.warn(WarningCode::ClipNotExact, &self.anchor.path, message);
        }
        let mut all = Samples::new();
        for (index, &(start, asset)) in active.iter().enumerate() {
            let clip = clips[asset as usize].as_ref();
            let from = if index == 0 { f64::NEG_INFINITY } else { start };
            let until = active.get(index + 1).map_or(f64::INFINITY, |next| next.0);
            for time in self.stage_times(clip.map_or(&[], Vec::as_slice), start, from..until) {
                all.push((
                    time,
                    clip.map_or_else(|| fallback.clone(), |clip| value_at(clip, self.clip_time(time))),
                ));
            }
            if all.len() > MAX_SAMPLES {
                return Err(unreadable(format_args!(
                    "value clips give '{}' more than {MAX_SAMPLES} samples",
                    full_name()
                )));
            }
        }
        Ok(Some(if all.is_empty() { vec![(self.active[0].0, None)] } else { all }))
    }

    /// The stage times of a clip's samples while it is active: its start, each entry of `times`, and its own keys.
    fn stage_times(
        &self,
        clip: &[(f64, Option<Numbers>)],
        start: f64,
        interval: std::ops::Range<f64>,
    ) -> Vec<f64> {
        let own = clip.iter().map(|sample| sample.0);
        let mut times = vec![start];
        if self.times.is_empty() {
            times.extend(own.clone());
        }
        let before = self.times.partition_point(|entry| entry.0 < interval.start).saturating_sub(1);
        let after = self.times.partition_point(|entry| entry.0 < interval.end) + 1;
        let entries = &self.times[before..after.min(self.times.len())];
        times.extend(entries.iter().map(|entry| entry.0));
        for &[(start, from), (end, to)] in entries.array_windows() {
            if end - start > 2.0 * JUMP_STEP && times.len() <= MAX_SAMPLES {
                let inside = own.clone().filter(|&time| from.min(to) < time && time < from.max(to));
                times.extend(inside.map(|time| start + (time - from) / (to - from) * (end - start)));
            }
        }
        times.retain(|time| interval.contains(time));
        times.sort_by(f64::total_cmp);
        times.dedup();
        times
    }

    fn clip_time(&self, time: f64) -> f64 {
        let next = self.times.partition_point(|entry| entry.0 <= time);
        match (self.times.get(next.saturating_sub(1)), self.times.get(next)) {
            (Some(&(start, from)), Some(&(end, to))) if start < time => {
                from + (time - start) / (end - start) * (to - from)
            }
            (Some(&(_, held)), _) => held,
            (None, _) => time,
        }
    }
}
