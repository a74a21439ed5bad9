//! Gathers the rig and every clip that the project asks for, and retargets those of other rigs.

use super::cache::{self, Cache};
use super::details::{ExactClip, RetargetDetails};
use super::parallel::Workers;
use super::project::{ClipSettings, Project, Retarget, matches_pattern};
use super::sources::{BareRig, File, Sources};
use super::{CookOptions, CookStage};
use crate::asset::resample::even_rate;
use crate::asset::{Clip, Rig, UniqueNames};
use crate::error::{Error, Result};
use crate::import::{LoadOptions, Source};
use crate::retarget::{JointMap, JointRole, Retargeter};
use crate::warning::{Warning, WarningCode};
use std::sync::Arc;

/// A clip under the name that it has in the package.
pub(super) struct Entry {
    pub(super) name: String,
    /// An index into [`Gathered::clips`].
    pub(super) source: usize,
    pub(super) settings: ClipSettings,
}

/// The source rig of retargeted clips.
struct RetargetSource {
    bare: BareRig,
    details: RetargetDetails,
    /// The joint map and the options as text, for the cache key.
    description: String,
}

pub(super) struct Gathered {
    /// With the input's meshes.
    pub(super) rig: Arc<Rig>,
    pub(super) bare: BareRig,
    /// Each with an index into `retarget_sources` until it is retargeted.
    pub(super) clips: Vec<(Arc<Clip>, Option<usize>)>,
    retarget_sources: Vec<RetargetSource>,
    /// For each database, the clips from its files, as indices into `clips`.
    pub(super) takes: Vec<Vec<usize>>,
    /// Each retargeted clip whose name was taken, as an index into `clips`, with that name.
    renamed: Vec<(usize, String)>,
}

/// The inputs of the import stage.
pub(super) struct Importer<'a, 'b> {
    pub(super) project: &'a Project,
    pub(super) options: &'a CookOptions<'a>,
    pub(super) sources: &'a mut Sources<'b>,
    pub(super) warn: &'a mut dyn FnMut(Warning),
}

impl Project {
    pub(super) fn file<'a>(&'a self, name: &'a String) -> File<'a> {
        File { source: name.into(), named_by: Some(&self.name) }
    }
}

impl<'a> Importer<'a, '_> {
    pub(super) fn gather(&mut self, input: File, workers: &mut Workers) -> Result<Gathered> {
        let (project, options) = (self.project, self.options);
        let listed = project.clip_files.iter().map(|it| (project.file(&it.name), it.unit, it.rotations_only));
        let given = options.load.clip_files.iter().map(|&file| (File::from(file), None, false));
        let clip_files: Vec<_> = listed.chain(given).collect();
        let total = 1
            + clip_files.len()
            + project.retargets.len()
            + options.retarget_files.len()
            + project.databases.iter().map(|it| it.files.len()).sum::<usize>();
        let mut done = 0;
        let mut start = |source: Source| {
            done += 1;
            workers.report(CookStage::Import, &source.to_string(), done - 1, total)
        };

        start(input.source)?;
        let rig = self.sources.import(input, None, &options.load, self.warn)?;
        let own_clips = rig.clips().len();
        let (bare, mut more) = (BareRig::of(&rig)?, Vec::new());
        for (file, metres_per_unit, rotations_only) in clip_files {
            start(file.source)?;
            let rotations_only = rotations_only || options.load.rotations_only;
            let load = LoadOptions { metres_per_unit, rotations_only, ..options.load.clone() };
            let imported = self.sources.import(file, Some(&bare), &load, self.warn)?;
            more.extend(
                imported.clips().iter().map(|clip| rig.match_curves(clip, &load.name_rules, self.warn)),
            );
        }
        // Their other warnings were reported when they were imported.
        let renames = &mut |warning: Warning| {
            if warning.code == WarningCode::ClipRenamed {
                (self.warn)(warning);
            }
        };
        let rig = rig.with_clips(&more, renames);
        let clips = rig.clips().iter().map(|clip| (clip.clone(), None)).collect();
        let mut gathered = Gathered {
            rig,
            bare,
            clips,
            retarget_sources: Vec::new(),
            renamed: Vec::new(),
            takes: Vec::new(),
        };

        for (line, retarget) in &project.retargets {
            let [rig, map] =
                [&retarget.rig, &retarget.map].map(|name| name.as_ref().map(|name| project.file(name)));
            start((&retarget.file).into())?;
            let added =
                self.add_retarget_source(&mut gathered, project.file(&retarget.file), rig, map, retarget);
            added.map_err(|cause| {
                if matches!(cause, Error::InFile { .. }) { cause } else { project.error_at(*line, cause) }
            })?;
        }
        for &file in &options.retarget_files {
            start(file)?;
            let added = self.add_retarget_source(
                &mut gathered,
                file.into(),
                None,
                options.joint_map.map(File::from),
                &Retarget::default(),
            );
            added.map_err(
                |cause| if matches!(cause, Error::InFile { .. }) { cause } else { cause.in_file(file) },
            )?;
        }
        self.gather_takes(&mut gathered, (input, own_clips), &mut start)?;
        Ok(gathered)
    }

    /// The options for a file other than the rig's, which has its own skeleton and unit.
    pub(super) fn foreign_options(&self) -> LoadOptions<'a> {
        let (skeleton, variants, metres_per_unit) = Default::default();
        LoadOptions { skeleton, variants, metres_per_unit, skip_meshes: true, ..self.options.load.clone() }
    }

    pub(super) fn add_retarget_source(
        &mut self,
        gathered: &mut Gathered,
        file: File,
        rig_file: Option<File>,
        map_file: Option<File>,
        retarget: &Retarget,
    ) -> Result<()> {
        let load = self.foreign_options();
        // Retargeting scales by the rigs' sizes, so the source's unit does not matter.
        let warn = &mut |warning: Warning| {
            if !matches!(warning.code, WarningCode::UnitGuessed | WarningCode::ImplausibleSize) {
                (self.warn)(warning);
            }
        };
        let mut rig = self.sources.import(rig_file.unwrap_or(file), None, &load, warn)?;
        let (bare, target) = (BareRig::of(&rig)?, &gathered.rig);
        if rig_file.is_some() {
            rig = self.sources.import(file, Some(&bare), &load, self.warn)?;
        }
        let map = match map_file {
            Some(file) => JointMap::parse(&rig, target, &self.sources.text(file)?)
                .map_err(|cause| cause.in_file(file.source))?,
            None => JointMap::guess(&rig, target),
        };
        let in_map = |cause: Error| map_file.map_or(cause.clone(), |file| cause.in_file(file.source));
        let retargeter = Retargeter::new(&rig, target, &map, retarget.options).map_err(in_map)?;
        for warning in retargeter.warnings() {
            (self.warn)(Warning {
                message: format!("{}: {}", file.source, warning.message),
                ..warning.clone()
            });
        }
        if map_file.is_none() && map.pairs.iter().all(|pair| pair.role != JointRole::Foot) {
            let (name, count) = (file.source.to_string(), map.pairs.len());
            let message = format!(
                "the joint map guessed for {name} has {count} pairs and no feet: check it with `lissom joint-map`"
            );
            (self.warn)(Warning::new(WarningCode::UnmatchedJoints, name, message));
        }

        let count = gathered.clips.len();
        let is_wanted =
            |clip: &&Arc<Clip>| retarget.only.as_ref().is_none_or(|only| matches_pattern(only, clip.name()));
        let mut names = UniqueNames::default();
        gathered.clips.iter().for_each(|(clip, _)| drop(names.make_unique(None, clip.name().into())));
        for clip in rig.clips().iter().filter(is_wanted) {
            let wanted = format!("{}{}", retarget.prefix, clip.name());
            let name = names.make_unique(None, wanted.clone());
            if name != wanted {
                gathered.renamed.push((gathered.clips.len(), wanted));
            }
            let clip = gathered.rig.match_curves(&clip.with_name(&name)?, &load.name_rules, self.warn);
            gathered.clips.push((clip, Some(gathered.retarget_sources.len())));
        }
        if gathered.clips.len() == count {
            let missing = |name: &String| Error::NameNotFound { what: "clip", name: name.clone() };
            return Err(retarget.only.as_ref().map_or(Error::NoAnimation.in_file(file.source), missing));
        }
        gathered.retarget_sources.push(RetargetSource {
            bare,
            description: format!("{map:?} {:?} {}", retarget.options, retargeter.describe()),
            details: RetargetDetails {
                file: file.source.to_string(),
                clips: rig.clips().iter().filter(is_wanted).map(|clip| ExactClip::new(clip, &rig)).collect(),
                rig,
                map,
                retargeter,
            },
        });
        Ok(())
    }
}

/// The skipped entry named `wanted`, if the one named `given` can take its name without changing what a reference means.
fn replaceable(entries: &[Entry], project: &Project, given: &str, wanted: &str) -> Option<usize> {
    let kept = entries.iter().filter(|entry| !entry.settings.is_skipped);
    let is_referred_to =
        kept.flat_map(|entry| entry.settings.references()).any(|(_, name)| name == given || name == wanted)
            || project.default_clip.as_ref().is_some_and(|(_, name)| name == given);
    entries.iter().position(|entry| !is_referred_to && entry.name == wanted && entry.settings.is_skipped)
}

impl Gathered {
    pub(super) fn take_retarget_details(&mut self) -> Vec<RetargetDetails> {
        self.retarget_sources.drain(..).map(|source| source.details).collect()
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.clips.iter().position(|(clip, _)| clip.name() == name)
    }

    fn frame_rate(&self, clip: usize) -> Option<f64> {
        let (clip, source) = &self.clips[clip];
        let rig = source.map_or(&self.rig, |source| &self.retarget_sources[source].bare.rig);
        even_rate(&clip.exact_binding(rig.skeleton()).motion.raw)
    }

    /// The validate stage: every name in the project must resolve. A skipped clip is kept only if another
    /// clip refers to it.
    pub(super) fn entries(
        &self,
        project: &Project,
        options: &CookOptions,
        warn: &mut dyn FnMut(Warning),
    ) -> Result<Vec<Entry>> {
        let unknown = |line: usize, name: &str| {
            project.error_at(line, Error::NameNotFound { what: "clip", name: name.into() })
        };
        let mut named: Vec<(&str, usize)> = self.clips.iter().map(|(clip, _)| clip.name()).zip(0..).collect();
        for block in &project.blocks {
            let Some(source) = &block.source else { continue };
            let source = self.find(source).ok_or_else(|| unknown(block.line, source))?;
            if let Some(holder) = named.iter().position(|&(name, _)| name == block.pattern) {
                if !project.skips_before(block.line, &block.pattern, self.rig.skeleton())? {
                    let reason = format!("there already is a clip '{}': skip it first", block.pattern);
                    return Err(project.error_at(block.line, reason));
                }
                named.remove(holder);
            }
            named.push((&block.pattern, source));
        }
        if let Some(block) = project
            .blocks
            .iter()
            .find(|block| !named.iter().any(|(name, _)| matches_pattern(&block.pattern, name)))
        {
            return Err(unknown(block.line, &block.pattern));
        }
        let settings = |clip: (&[&str], bool), rate| {
            project.clip_settings(clip, rate, options.profile, self.rig.skeleton())
        };
        settings((&[], false), Some(1.0))?;
        let entry = |names: &[&str], source| {
            let clip = (names, self.takes.iter().any(|takes| takes.contains(&source)));
            // Only a frame number needs the clip's own rate.
            let settings = settings(clip, None).or_else(|_| settings(clip, self.frame_rate(source)))?;
            Ok(Entry { settings, name: names[names.len() - 1].into(), source })
        };
        let mut entries =
            named.iter().map(|&(name, source)| entry(&[name], source)).collect::<Result<Vec<_>>>()?;

        for (source, wanted) in &self.renamed {
            let given = self.clips[*source].0.name();
            let is_kept = |it: &Entry| it.source == *source && it.name == given && !it.settings.is_skipped;
            let Some(at) = entries.iter().position(is_kept) else { continue };
            if let Some(holder) = replaceable(&entries, project, given, wanted) {
                entries[at] = entry(&[given, wanted], *source)?;
                entries.remove(holder);
            } else {
                let message = format!(
                    "there already is a clip named '{wanted}', so the retargeted one is named '{given}'"
                );
                warn(Warning::new(WarningCode::ClipRenamed, given, message));
            }
        }

        let mut needed = Vec::new();
        let kept = || entries.iter().filter(|entry| !entry.settings.is_skipped);
        for (line, name) in kept().flat_map(|entry| entry.settings.references()) {
            entries.iter().find(|known| known.name == name).ok_or_else(|| unknown(line, name))?;
            needed.push(name.to_owned());
        }
        if let Some((line, name)) =
            project.default_clip.as_ref().filter(|(_, name)| kept().all(|entry| entry.name != *name))
        {
            return Err(unknown(*line, name));
        }
        entries.retain(|entry| !entry.settings.is_skipped || needed.contains(&entry.name));
        Ok(entries)
    }

    /// The retarget stage. Returns the number of clips that were not in the cache.
    pub(super) fn retarget(
        &mut self,
        entries: &[Entry],
        cache: &Cache,
        workers: &mut Workers,
    ) -> Result<usize> {
        let is_used = |at: usize| entries.iter().any(|entry| entry.source == at);
        let foreign =
            |at: usize| Some((at, &self.retarget_sources[self.clips[at].1.filter(|_| is_used(at))?]));
        let jobs: Vec<(usize, &RetargetSource)> = (0..self.clips.len()).filter_map(foreign).collect();
        let names: Vec<&str> = jobs.iter().map(|&(at, _)| self.clips[at].0.name()).collect();
        let target = &self.bare.rig;
        let done = workers.run(CookStage::Retarget, &names, |job| {
            let (at, RetargetSource { bare, details, description }) = jobs[job];
            let clip = &self.clips[at].0;
            let digests = [bare.digest, self.bare.digest];
            let key = cache::key(&[
                b"retarget",
                &clip.to_bytes(&bare.rig),
                digests.as_flattened(),
                description.as_bytes(),
            ]);
            if let Some(clip) = cache.get(key).and_then(|((), bytes)| Clip::from_bytes(&bytes, target).ok()) {
                return Ok((at, clip, false));
            }
            let bytes = details.retargeter.clone().clip(clip)?.exact_on(target.skeleton())?.to_bytes(target);
            cache.put(key, &(), &bytes);
            Ok((at, Clip::from_bytes(&bytes, target)?, true))
        })?;
        let made = done.iter().filter(|(.., is_new)| *is_new).count();
        done.into_iter().for_each(|(at, clip, _)| self.clips[at] = (clip, None));
        Ok(made)
    }
}
