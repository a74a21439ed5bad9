//! Gathers the clips of a database's files, which may be of any skeleton.

use super::gather::{Entry, Gathered, Importer};
use super::project::Retarget;
use super::sources::{BareRig, File};
use crate::asset::{Rig, UniqueNames};
use crate::error::{Error, Result};
use crate::import::Source;
use crate::retarget::standing_rig;
use crate::warning::{Warning, WarningCode};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// Whether the joints have the same names and the same axes, and nearly all bones the same length. A take may place
/// its hips and its helpers anywhere.
fn has_same_bones(first: &Rig, second: &Rig) -> bool {
    let rests = first.skeleton().rest_pose().iter().zip(second.skeleton().rest_pose());
    let differing =
        rests.filter(|(a, b)| a.translation.distance(b.translation) > 1e-3 * b.translation.length() + 1e-6);
    first.skeleton().has_same_joints(second.skeleton())
        && first.placement().matrix3.abs_diff_eq(second.placement().matrix3, 1e-5)
        && differing.count() <= 2 + first.skeleton().joint_count() / 10
}

impl Importer<'_, '_> {
    /// `own_clips` counts those of the rig's file, which may be among a database's. `start` reports progress.
    pub(super) fn gather_takes(
        &mut self,
        gathered: &mut Gathered,
        (input, own_clips): (File, usize),
        start: &mut dyn FnMut(Source) -> Result<()>,
    ) -> Result<()> {
        let project = self.project;
        let mut read = HashMap::from([(input.source.to_string(), 0..own_clips)]);
        for database in &project.databases {
            for file in &database.files {
                start(file.into())?;
                if !read.contains_key(file) {
                    let added = self.add_takes(gathered, project.file(file));
                    let in_file = |cause| {
                        if matches!(cause, Error::InFile { .. }) { cause } else { cause.in_file(file) }
                    };
                    read.insert(file.clone(), added.map_err(in_file)?);
                }
            }
            gathered.takes.push(database.files.iter().flat_map(|file| read[file].clone()).collect());
        }
        Ok(())
    }

    /// Adds a file's clips, to be retargeted unless its skeleton is the rig's. Returns their indices.
    fn add_takes(&mut self, gathered: &mut Gathered, file: File) -> Result<Range<usize>> {
        let (first, load) = (gathered.clips.len(), self.foreign_options());
        // It is imported again below, with its warnings.
        let own = self.sources.import(file, None, &load, &mut drop).ok();
        if own.is_none_or(|own| has_same_bones(&own, &gathered.rig)) {
            for clip in self.sources.import(file, Some(&gathered.bare), &load, self.warn)?.clips() {
                let clip = clip.with_name(&gathered.unused_name(clip.name(), self.warn))?;
                gathered.clips.push((gathered.rig.match_curves(&clip, &load.name_rules, self.warn), None));
            }
        } else {
            self.add_retarget_source(gathered, file, None, None, &Retarget::default())?;
        }
        Ok(first..gathered.clips.len())
    }
}

impl Gathered {
    /// For each database, the names that the clips from its files have in the package.
    pub(super) fn take_names(&self, entries: &[Entry]) -> Vec<Vec<String>> {
        let names = |takes: &Vec<usize>| {
            entries.iter().filter(|it| takes.contains(&it.source)).map(|it| it.name.clone()).collect()
        };
        self.takes.iter().map(names).collect()
    }

    fn unused_name(&self, name: &str, warn: &mut dyn FnMut(Warning)) -> String {
        let mut names = UniqueNames::default();
        self.clips.iter().for_each(|(clip, _)| drop(names.make_unique(None, clip.name().into())));
        let unique = names.make_unique(None, name.into());
        if unique != name {
            let message = format!("there already is a clip named '{name}', so this one is named '{unique}'");
            warn(Warning::new(WarningCode::ClipRenamed, &unique, message));
        }
        unique
    }

    /// Gives the rig a rest pose that stands on the floor, if it lacks one. Foot locking and mirroring rely on that.
    pub(super) fn stand_up(&mut self) -> Result<()> {
        let Some(rig) = standing_rig(&self.rig) else { return Ok(()) };
        for (clip, _) in self.clips.iter_mut().filter(|(_, source)| source.is_none()) {
            *clip = clip.on_other_rest(self.rig.skeleton(), rig.skeleton())?;
        }
        self.bare = BareRig::of(&rig)?;
        self.rig = Arc::new(Rig::clone(&rig).with_documents(self.rig.documents().into()));
        Ok(())
    }
}
