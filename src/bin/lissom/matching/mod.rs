//! `lissom match`: builds a motion matching database, drives a character through a script, and reports.

mod drive;
mod plot;
pub mod script;

use crate::Outcome;
use crate::input::{positive, print_warning};
use drive::Drive;
use lissom::cook::{CookOptions, DatabaseReport, cook};
use lissom::matching::{Database, SearchOptions};
use lissom::{Error, LoadOptions, Rig, Source};
use serde_json::{Value, json};
use std::hint::black_box;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

/// So many of the script's queries are timed.
const TIMED_QUERIES: usize = 200;
const PROJECT: &str = "match.cook";

#[derive(clap::Args)]
pub struct Arguments {
    /// Files of clips, or one package or project that has a database
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Retarget the clips to this rig [default: that of the first file]
    #[arg(long, value_name = "FILE")]
    rig: Option<PathBuf>,
    /// The length of the rig's own unit, if its file states none or a wrong one
    #[arg(long, value_name = "METRES", value_parser = positive)]
    unit: Option<f64>,
    /// Frames a second
    #[arg(long, value_name = "HZ", default_value_t = 60, value_parser = clap::value_parser!(u16).range(10..=240))]
    rate: u16,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// Also write the path and the database's coverage as an SVG picture
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

/// A name as one word of a project or a graph.
pub fn quoted(name: &str) -> String {
    let escape = |character| match character {
        '\\' | '"' | '\u{201c}' | '\u{201d}' => format!("\\{character}"),
        _ => lissom::output::printable(&String::from(character), &[]).to_string(),
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}

/// The rig with its databases, and the report on the first.
fn build(arguments: &Arguments) -> Result<(Arc<Rig>, DatabaseReport), Box<dyn std::error::Error>> {
    let load =
        |source: Source| Rig::load(source, &LoadOptions::default(), &mut |warning| print_warning(&warning));
    let alone = |extension: &str| match &arguments.files[..] {
        [file]
            if arguments.rig.is_none()
                && file.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension)) =>
        {
            Some(file)
        }
        _ => None,
    };
    if let Some(rig) = alone("lsr").map(|file| load(file.into())).transpose()?
        && let Some(database) = rig.databases().first()
    {
        if arguments.unit.is_some() {
            return Err("a cooked database keeps its unit: give `unit` in its project".into());
        }
        return Ok((rig.clone(), DatabaseReport::new(&rig, database)?));
    }

    let word = |path: &Path| quoted(&path.to_string_lossy());
    let rig = arguments.rig.as_deref().map_or(String::new(), |rig| format!("rig {}\n", word(rig)));
    let files: Vec<String> = arguments.files.iter().map(|file| word(file)).collect();
    let project = format!("{rig}skip\ndatabase locomotion from {}\n", files.join(" "));
    let input = alone("cook").map_or(Source::Memory { name: PROJECT, bytes: project.as_bytes() }, Into::into);
    let mut options = CookOptions::default();
    options.load.metres_per_unit = arguments.unit;
    let cooked =
        cook(input, &options, &mut |warning| print_warning(&warning), &mut |_| ControlFlow::Continue(()));
    // The user has not written this project, so its line numbers would say nothing.
    let cooked = cooked.map_err(|error| match error.cause() {
        Error::InvalidProject { reason, .. } if alone("cook").is_none() => reason.clone(),
        _ => error.to_string(),
    })?;
    let report = cooked.report.databases.into_iter().next().ok_or("the project has no `database` line")?;
    Ok((load(Source::Memory { name: "match.lsr", bytes: &cooked.package })?, report))
}

/// The median time of a search in microseconds.
fn search_time(database: &Database, queries: &[Vec<f32>], is_exhaustive: bool) -> lissom::Result<f64> {
    let (mut options, mut times) = (SearchOptions::default(), Vec::new());
    options.is_exhaustive = is_exhaustive;
    for query in queries.iter().step_by(queries.len().div_ceil(TIMED_QUERIES).max(1)) {
        database.search(query, &options)?;
        let start = Instant::now();
        black_box(database.search(black_box(query), &options)?);
        times.push(start.elapsed().as_secs_f64() * 1e6);
    }
    times.sort_by(f64::total_cmp);
    Ok(times.get(times.len() / 2).copied().unwrap_or(0.0))
}

pub fn database_json(report: &DatabaseReport) -> Value {
    let DatabaseReport { name, frames, seconds, bytes, channels, usual_speeds, gaps, notes, .. } = report;
    let unchosen = report.unchosen.iter().map(|it| {
        json!({
            "clip": it.clip, "seconds": it.seconds, "cause": it.cause,
            "rival": it.rival, "rival_seconds": it.rival_seconds,
        })
    });
    json!({
        "name": name, "frames": frames, "seconds": seconds, "bytes": bytes, "channels": channels,
        "usual_speeds": usual_speeds, "gaps": gaps, "never_chosen": Vec::from_iter(unchosen), "notes": notes,
    })
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (rig, report) = build(arguments)?;
    let database = rig.find_database(None)?;
    let speeds =
        report.usual_speeds.ok_or("no clip of the database travels, so there is nothing to steer")?;
    let drive = Drive::play(&rig, database, speeds, arguments.rate.into())?;
    let [search, brute_force] = [false, true].map(|it| search_time(database, &drive.queries, it));
    let (search, brute_force) = (search?, brute_force?);
    if let Some(path) = &arguments.plot {
        let sources: Vec<PathBuf> = arguments.files.iter().chain(&arguments.rig).cloned().collect();
        lissom::output::write_file(path, plot::plot(&drive, &report).as_bytes(), &sources)?;
    }

    let ([error, worst_error], response) = (drive.path_error().map(|it| it * 100.0), drive.response() * 1e3);
    let (jumps, slide, pops) = (drive.jumps_per_second(), drive.mean_slide() * 1e3, drive.pops.len());
    if arguments.json {
        return Ok(serde_json::to_string_pretty(&json!({
            "frames": report.frames, "search_us": search, "brute_force_us": brute_force,
            "path_error_cm": error, "worst_path_error_cm": worst_error, "response_ms": response,
            "jumps_per_second": jumps, "foot_slide_mm": slide, "stances": drive.slides.len(), "pops": pops,
            "database": database_json(&report),
        }))?);
    }
    let ([slow, fast], seconds, stances) = (speeds, drive.seconds(), drive.slides.len());
    let pop_lines: String = drive.pops.iter().take(10).map(|pop| format!("    {pop}\n")).collect();
    Ok(format!(
        "{report}Script: {seconds:.0} s of starts, stops, reversals, circles and a slalom, at {slow:.2} and {fast:.2} m/s\n  \
         Search: {search:.2} us, and {brute_force:.2} us by brute force\n  \
         Path error: {error:.1} cm on average, and {worst_error:.1} cm at most\n  \
         Response: {response:.0} ms at most\n  \
         Jumps: {jumps:.2} a second\n  \
         Foot slide: {slide:.1} mm a stance, over {stances} stances\n  \
         Pops: {pops}\n{pop_lines}"
    ))
}
