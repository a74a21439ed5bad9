//! Prepares the clips that a graph plays.

use super::compile::Line;
use super::{GraphClip, GraphOptions, OnLine, ensure};
use crate::animator::text::{AdditiveFrom, ClipDesc, Statement};
use crate::asset::{AdditiveReference, Clip, Label, Mirror, Rig, RootTrack};
use crate::error::{Error, Result, require};
use crate::pose::Curves;
use glam::Vec3;
use std::collections::HashMap;
use std::sync::Arc;

/// The clips that the graph declares, which shadow the rig's clips of the same name, and the clips used so
/// far.
pub(super) struct Clips<'a> {
    rig: &'a Rig,
    /// Each clip with the clip name that its tag tracks refer to, or `None` if mirroring invalidated them.
    declared: HashMap<&'a str, (Arc<Clip>, Option<&'a str>)>,
    pub(super) used: Vec<Arc<Clip>>,
    pub(super) event_names: Vec<Label>,
    event_indices: HashMap<String, u32>,
}

impl<'a> Clips<'a> {
    pub(super) fn new(rig: &'a Rig, lines: &'a [Line]) -> Result<Self> {
        let (declared, event_indices) = Default::default();
        let mut clips = Self { rig, declared, used: Vec::new(), event_names: Vec::new(), event_indices };
        let mirror = mirror(rig, lines)?;
        for (at, &(line, ref statement)) in lines.iter().enumerate() {
            let Statement::Clip(desc) = statement else { continue };
            let is_new = !clips.declared.contains_key(&*desc.name);
            ensure(is_new, line, || format!("clip '{}' is declared twice", desc.name))?;
            let clip = clips.prepared(desc, mirror.as_deref()).on_line(line)?;
            let tagged_as =
                (!desc.is_mirrored).then_some(desc.source.as_ref().unwrap_or(&desc.name).as_str());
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
        if let Some(from) = desc.additive.as_ref().filter(|_| !clip.is_additive()) {
            let find = |name: &str| if name == desc.name { Ok(&clip) } else { self.find(name) };
            let reference = match from {
                AdditiveFrom::Rest => AdditiveReference::Rest,
                AdditiveFrom::Frame(name, time) => AdditiveReference::Frame(find(name)?, *time),
                AdditiveFrom::Clip(name) => AdditiveReference::Clip(find(name)?),
                AdditiveFrom::Given => AdditiveReference::Given,
            };
            clip = clip.to_additive(rig, reference)?;
        }
        if clip.name() == desc.name { Ok(clip) } else { clip.with_name(&desc.name) }
    }

    /// Marks a clip as used, and returns its index among the used clips.
    pub(super) fn play(&mut self, name: &str, is_additive: bool) -> Result<u16> {
        let clip = self.find(name)?.clone();
        clip.require_kind(is_additive)?;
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
