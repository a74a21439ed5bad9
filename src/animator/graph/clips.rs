//! Prepares the clips that a graph plays.

use super::compile::{Line, belongs_to_clip};
use super::windows::Window;
use super::{GraphClip, GraphOptions, OnLine, ensure};
use crate::animator::text::{AdditiveFrom, ClipDesc, Statement};
use crate::asset::{AdditiveReference, Clip, Label, Mirror, Rig, RootTrack};
use crate::error::{Error, Result, require};
use crate::pose::{Curves, LayerMode};
use glam::Vec3;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The clips that the graph declares, which shadow the rig's clips of the same name, and the clips used so
/// far.
pub(super) struct Clips<'a> {
    rig: &'a Rig,
    /// Each clip with the clip name that its tag tracks refer to, or `None` if mirroring invalidated them.
    declared: HashMap<&'a str, (Arc<Clip>, Option<&'a str>)>,
    /// The names of those, in order, each with its windows.
    windows: Vec<(&'a str, Vec<Window>)>,
    /// Those whose rotations are deltas in model space.
    in_model_space: HashSet<&'a str>,
    pub(super) used: Vec<Arc<Clip>>,
    pub(super) event_names: Vec<Label>,
    event_indices: HashMap<String, u32>,
}

impl<'a> Clips<'a> {
    pub(super) fn new(rig: &'a Rig, lines: &'a [Line]) -> Result<Self> {
        let (declared, event_indices) = Default::default();
        let mut clips = Self {
            rig,
            declared,
            windows: Vec::new(),
            in_model_space: HashSet::new(),
            used: Vec::new(),
            event_names: Vec::new(),
            event_indices,
        };
        let mirror = mirror(rig, lines)?;
        for (at, &(line, ref statement)) in lines.iter().enumerate() {
            let Statement::Clip(desc) = statement else { continue };
            let is_new = !clips.declared.contains_key(&*desc.name);
            ensure(is_new, line, || format!("clip '{}' is declared twice", desc.name))?;
            let clip = clips.prepared(desc, mirror.as_deref()).on_line(line)?;
            let tagged_as =
                (!desc.is_mirrored).then_some(desc.source.as_ref().unwrap_or(&desc.name).as_str());
            let clip = with_curves(clip, &lines[at + 1..])?;
            clips.in_model_space.extend(desc.is_in_model_space.then_some(&*desc.name));
            clips.windows.push((&desc.name, windows(&clip, &lines[at + 1..])?));
            clips.declared.insert(&desc.name, (annotated(clip, &lines[at + 1..])?, tagged_as));
        }
        Ok(clips)
    }

    fn find(&self, name: &str) -> Result<&Arc<Clip>> {
        self.declared.get(name).map_or_else(|| self.rig.find_clip(name), |(clip, _)| Ok(clip))
    }

    fn prepared(&self, desc: &ClipDesc, mirror: Option<&Mirror>) -> Result<Arc<Clip>> {
        let rig = self.rig;
        let mut clip = rig.find_clip(desc.source.as_ref().unwrap_or(&desc.name))?.clone();
        require(
            desc.root_joint.is_none() || desc.root_motion.is_some(),
            "root_joint",
            "given with root_motion",
        )?;
        // A cooked clip may have been prepared already.
        if let Some(mode) = desc.root_motion.filter(|_| clip.notes().root_motion.is_none()) {
            let joint =
                desc.root_joint.as_deref().map(|joint| rig.skeleton().find_joint(joint)).transpose()?;
            clip = clip.extract_root_motion(rig, joint, mode)?;
        }
        if let Some(velocity) = desc.travel {
            let mut notes = clip.notes().clone();
            notes.root_motion = Some(RootTrack::steady(velocity, clip.duration())?);
            clip = clip.with_notes(notes)?;
        }
        if desc.is_mirrored {
            let lacking =
                Error::InvalidMirror("the graph has no `mirror sides` or `mirror pair` line".into());
            clip = clip.mirrored(mirror.ok_or(lacking)?)?;
        }
        let has_poses = !clip.is_additive() || desc.additive == Some(AdditiveFrom::Given);
        let is_possible = !desc.is_in_model_space || desc.additive.is_some() && has_poses;
        require(is_possible, "model_space", "given with additive, for a clip that is not additive yet")?;
        if let Some(from) = desc.additive.as_ref().filter(|_| !clip.is_additive()) {
            let find = |name: &str| if name == desc.name { Ok(&clip) } else { self.find(name) };
            let reference = match from {
                AdditiveFrom::Rest => AdditiveReference::Rest,
                AdditiveFrom::Frame(name, time) => AdditiveReference::Frame(find(name)?, *time),
                AdditiveFrom::Clip(name) => AdditiveReference::Clip(find(name)?),
                AdditiveFrom::Given => AdditiveReference::Given,
            };
            clip = match desc.is_in_model_space {
                true => clip.to_model_space_additive(rig, reference)?,
                false => clip.to_additive(rig, reference)?,
            };
        }
        if clip.name() == desc.name { Ok(clip) } else { clip.with_name(&desc.name) }
    }

    /// A clip that a layer of this mode can play.
    fn find_for(&self, name: &str, mode: LayerMode) -> Result<&Arc<Clip>> {
        let clip = self.find(name)?;
        clip.require_kind(mode.is_additive())?;
        let fits = self.in_model_space.contains(name) == (mode == LayerMode::ModelSpaceAdditive);
        require(fits, "a model_space clip and a model_space_additive layer", "used together")?;
        Ok(clip)
    }

    /// The names of all the clips that a layer of this mode can play.
    pub(super) fn names_for(&self, mode: LayerMode) -> Vec<String> {
        let of_rig =
            self.rig.clips().iter().map(|clip| clip.name()).filter(|name| !self.declared.contains_key(name));
        let names = self.windows.iter().map(|&(name, _)| name).chain(of_rig);
        names.filter(|name| self.find_for(name, mode).is_ok()).map(String::from).collect()
    }

    /// The windows of each used clip, with the indices of their names.
    pub(super) fn named_windows(&mut self) -> Vec<Vec<(u32, Window)>> {
        let mut windows: HashMap<_, _> = std::mem::take(&mut self.windows).into_iter().collect();
        let own: Vec<_> =
            self.used.iter().map(|clip| windows.remove(clip.name()).unwrap_or_default()).collect();
        own.into_iter()
            .map(|own| own.into_iter().map(|window| (self.event(&window.name), window)).collect())
            .collect()
    }

    /// Marks a clip as used, and returns its index among the used clips.
    pub(super) fn play(&mut self, name: &str, mode: LayerMode) -> Result<u16> {
        let clip = self.find_for(name, mode)?.clone();
        let known = self.used.iter().position(|used| Arc::ptr_eq(used, &clip));
        self.used.extend(known.is_none().then_some(clip));
        Ok(known.unwrap_or(self.used.len() - 1) as u16)
    }

    pub(super) fn event(&mut self, name: &str) -> u32 {
        *self.event_indices.entry(name.into()).or_insert_with(|| {
            self.event_names.push(name.into());
            self.event_names.len() as u32 - 1
        })
    }

    /// The clips in use, bound to the rig, and all their curves.
    pub(super) fn bound(&self, options: &GraphOptions) -> Result<(Vec<GraphClip>, Curves)> {
        let curves = Curves::new(self.rig, self.used.iter().flat_map(|clip| clip.curve_names()))?;
        options.tag_tracks.iter().try_for_each(|track| track.require_fit(self.rig.skeleton()))?;
        let bind = |clip: &Arc<Clip>| {
            let source = self.declared.get(clip.name()).map_or(Some(clip.name()), |&(_, source)| source);
            let tags = options
                .tag_tracks
                .iter()
                .filter(|track| [Some(clip.name()), source].contains(&Some(track.clip_name())));
            GraphClip {
                clip: clip.clone(),

                curves: clip.curve_names().filter_map(|name| curves.place(name)).collect(),
                tags: tags.cloned().collect(),
            }
        };
        Ok((self.used.iter().map(bind).collect(), curves))
    }
}

/// Returns the clip with the curves among the lines that follow it.
fn with_curves(mut clip: Arc<Clip>, lines: &[Line]) -> Result<Arc<Clip>> {
    for (line, statement) in lines.iter().take_while(|(_, statement)| belongs_to_clip(statement)) {
        if let Statement::Curve { name, keys } = statement {
            clip = clip.with_curve(name, keys).on_line(*line)?;
        }
    }
    Ok(clip)
}

/// The windows among the lines that follow a clip.
fn windows(clip: &Clip, lines: &[Line]) -> Result<Vec<Window>> {
    let mut windows = Vec::new();
    for &(line, ref statement) in lines.iter().take_while(|(_, statement)| belongs_to_clip(statement)) {
        if let &Statement::Window { ref name, start, end, value } = statement {
            windows.push(Window::new(name, [start, end], value, clip, &windows).on_line(line)?);
        }
    }
    Ok(windows)
}

/// Returns the clip with the events and markers at the start of `lines`. If there are any events, they
/// replace all of the clip's own; the same goes for markers.
fn annotated(clip: Arc<Clip>, lines: &[Line]) -> Result<Arc<Clip>> {
    let (mut events, mut markers, mut last) = (Vec::new(), Vec::new(), None);
    let timed = |time: f64| if time == f64::INFINITY { clip.duration() } else { time };
    for &(line, ref statement) in lines {
        let mut alone = crate::ClipNotes::default();
        match statement.clone() {
            Statement::Event(event) => {
                alone.events.push(crate::ClipEvent { time: timed(event.time), ..event })
            }
            Statement::Marker(marker) => {
                alone.markers.push(crate::Marker { time: timed(marker.time), ..marker })
            }
            other if belongs_to_clip(&other) => continue,
            _ => break,
        }
        let alone = alone.checked(clip.duration()).on_line(line)?;
        events.extend(alone.events);
        markers.extend(alone.markers);
        last = Some(line);
    }
    let Some(line) = last else { return Ok(clip) };
    let mut notes = clip.notes().clone();
    notes.events = if events.is_empty() { notes.events } else { events };
    notes.markers = if markers.is_empty() { notes.markers } else { markers };
    clip.with_notes(notes).on_line(line)
}

fn mirror(rig: &Rig, lines: &[Line]) -> Result<Option<Arc<Mirror>>> {
    let (skeleton, mut pairs, mut normal, mut last) = (rig.skeleton(), Vec::new(), Vec3::X, 0);
    for &(line, ref statement) in lines {
        let joint = |name: &str| skeleton.find_joint(name).on_line(line);
        match statement {
            Statement::MirrorSides { left, right } => {
                pairs.extend(Mirror::pairs_by_name(skeleton, left, right).on_line(line)?)
            }
            Statement::MirrorPair { left, right } => pairs.push((joint(left)?, joint(right)?)),
            Statement::MirrorNormal(direction) => normal = *direction,
            _ => continue,
        }
        last = line;
    }
    (last > 0).then(|| Mirror::new(rig, &pairs, normal).on_line(last)).transpose()
}
