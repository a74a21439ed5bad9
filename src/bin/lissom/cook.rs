//! `lissom cook`: sources to a package. `lissom joint-map`: the map that it would guess.

use crate::Outcome;
use crate::input::{Input, print_warning};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use lissom::cook::{BuildSettings, ClipReport, CookOptions, CookProgress, CookStage, Peak, Profile, cook};
use lissom::{JointMap, LoadOptions, Retargeter, Rig};
use serde::Serialize;
use std::ops::ControlFlow;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.value_name("INPUT").help("A rig's file, or a project file whose name ends in .cook")))]
#[command(mut_arg("exact_keys", |flag| flag.hide(true)))]
pub struct Arguments {
    /// The package to write [default: the project's]
    #[arg(short, long, value_name = "OUT.lsr")]
    output: Option<PathBuf>,
    /// The bound on error: 0.01, 0.1 or 1 mm [default: the project's, or else standard]
    #[arg(long, value_name = "NAME", value_parser = profiles())]
    profile: Option<Profile>,
    /// Print the report as JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Also write the report as an SVG picture
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Write a rule for Make or Ninja that lists every file that was read
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// Where to keep intermediates [default: .lissom-cache beside the package]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// Neither read nor write a cache
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
    /// The most clips to cook at once [default: one for each processor]
    #[arg(short, long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    #[command(flatten)]
    sources: Sources,
}

/// The arguments that say where the rig and its clips come from.
#[derive(clap::Args)]
pub struct Sources {
    /// Also take clips from these files
    #[arg(long, value_name = "FILE", num_args = 1..)]
    clips: Vec<PathBuf>,
    /// A project file, with settings for each clip
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,
    /// Also take the clips of these other rigs
    #[arg(long, value_name = "FILE", num_args = 1..)]
    retarget: Vec<PathBuf>,
    /// The joint map for --retarget [default: the one that `lissom joint-map` prints]
    #[arg(long = "joint-map", value_name = "FILE", requires = "retarget")]
    map_file: Option<PathBuf>,
    #[command(flatten)]
    pub input: Input,
}

impl Sources {
    pub fn options(&self) -> CookOptions<'_> {
        let mut options = CookOptions::default();
        options.load = self.input.options();
        options.load.clip_files.extend(self.clips.iter().map(lissom::Source::from));
        options.project = self.project.as_ref().map(Into::into);
        options.retarget_files = self.retarget.iter().map(Into::into).collect();
        options.joint_map = self.map_file.as_ref().map(Into::into);
        options
    }
}

fn profiles() -> impl TypedValueParser<Value = Profile> {
    PossibleValuesParser::new(Profile::ALL.iter().map(|profile| profile.name()))
        .try_map(|name| name.parse::<Profile>())
}

#[derive(Serialize)]
struct Json<'a> {
    clips: Vec<ClipJson<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    databases: Vec<serde_json::Value>,
}

#[derive(Serialize)]
struct ClipJson<'a> {
    name: &'a str,
    bytes: usize,
    max_error_mm: f32,
    joint: &'a str,
    point: Option<&'a str>,
    time: f64,
    bound_mm: f32,
    jitter_mm: f32,
    foot_slide_mm: Option<f32>,
    seam_mm: Option<f32>,
    frames: usize,
    raw_tracks: usize,
    raw_track_cause: Option<&'a str>,
    decode_ns: u128,
    cached: bool,
}

impl<'a> From<&'a ClipReport> for ClipJson<'a> {
    fn from(clip: &'a ClipReport) -> Self {
        let millimetres = |peak: &Peak| peak.distance * 1e3;
        Self {
            name: &clip.name,
            bytes: clip.bytes,
            max_error_mm: millimetres(&clip.worst),
            joint: &clip.worst.joint,
            point: clip.worst.point.as_deref(),
            time: clip.worst.time,
            bound_mm: ((f64::from(clip.tolerance) * 1e10).round() / 1e7) as f32,
            jitter_mm: millimetres(&clip.jitter),
            foot_slide_mm: clip.foot_slide.as_ref().map(millimetres),
            seam_mm: clip.seam.as_ref().map(millimetres),
            frames: clip.frames,
            raw_tracks: clip.raw_tracks,
            raw_track_cause: clip.raw_track_cause.as_deref(),
            decode_ns: clip.decode_time.as_nanos(),
            cached: clip.is_cached,
        }
    }
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (input, mut options) = (&arguments.sources.input, arguments.sources.options());
    let project = BuildSettings::read(&input.file, &options)?;
    let mut outputs = project.outputs;
    outputs.package = arguments.output.clone().or(outputs.package);
    outputs.depfile = arguments.depfile.clone().or(outputs.depfile);
    outputs.plot = arguments.plot.clone().or(outputs.plot);
    let Some(package) = &outputs.package else {
        let message = "name the package with --output <OUT.lsr>, or with `output` in the project\n";
        clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message).exit()
    };
    outputs.check()?;
    let has_cache = !arguments.no_cache && (arguments.cache.is_some() || !project.no_cache);
    let cache = arguments.cache.clone().or(project.cache_folder);
    let cache = cache.unwrap_or_else(|| package.with_file_name(".lissom-cache"));
    options.profile = arguments.profile;
    options.cache_folder = has_cache.then_some(&cache);
    options.threads = arguments.jobs.map_or(project.threads, usize::from);

    // It shows only on a terminal.
    let style = ProgressStyle::with_template("{prefix:>11} [{bar:30}] {pos}/{len} {wide_msg}")?;
    let bar = ProgressBar::new(0).with_style(style.progress_chars("=> "));
    let warn = &mut |warning| bar.suspend(|| print_warning(&warning));
    let cooked = cook(&input.file, &options, warn, &mut |progress| show(&bar, progress));
    bar.finish_and_clear();

    let cooked = cooked?;
    cooked.write_outputs(&outputs)?;
    match arguments.json {
        true => {
            let databases = cooked.report.databases.iter().map(crate::matching::database_json).collect();
            Ok(serde_json::to_string(&Json {
                clips: cooked.report.clips.iter().map(Into::into).collect(),
                databases,
            })?)
        }
        false => Ok(cooked.report.to_string()),
    }
}

pub fn stage_name(stage: CookStage) -> &'static str {
    match stage {
        CookStage::Import => "Importing",
        CookStage::Retarget => "Retargeting",
        CookStage::Database => "Matching",
        _ => "Compressing",
    }
}

fn show(bar: &ProgressBar, progress: &CookProgress) -> ControlFlow<()> {
    bar.set_prefix(stage_name(progress.stage));
    bar.set_length(progress.total as u64);
    bar.set_position(progress.done as u64);
    bar.set_message(lissom::output::printable(progress.subject, &[]).to_string());
    ControlFlow::Continue(())
}

#[derive(clap::Args)]
pub struct MapArguments {
    /// The rig that has the clips
    source: PathBuf,
    /// The rig that is to play them
    target: PathBuf,
}

pub fn print_map(arguments: &MapArguments) -> Outcome {
    let mut options = LoadOptions::default();
    (options.skip_meshes, options.keep_exact_keys) = (true, true);
    let load = |file: &PathBuf| Rig::load(file, &options, &mut |warning| print_warning(&warning));
    let (source, target) = (load(&arguments.source)?, load(&arguments.target)?);
    let map = JointMap::guess(&source, &target);
    // An empty map is printed all the same, to be filled in.
    if let Ok(retargeter) = Retargeter::new(&source, &target, &map, Default::default()) {
        retargeter.warnings().iter().for_each(print_warning);
    }
    Ok(map.to_text(&source, &target))
}
