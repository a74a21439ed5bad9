//! `lissom bench`: how fast a rig plays on this machine, alone and in a crowd.

mod chain;
mod game;
mod measure;

use crate::Outcome;
use crate::input::{Input, print_warning};
use chain::ChainCharacter;
use clap::value_parser;
use game::Game;
use lissom::constraints::Setup;
use lissom::{Result, Rig, SimdLevel, Source};
use measure::{Bench, Case};
use serde::Serialize;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

const MANNEQUIN: &[u8] = include_bytes!("../../../../assets/mannequin.usda");
const MANNEQUIN_LEGS: &str = "leg left foot_l\nleg right foot_r";

#[derive(clap::Args)]
#[command(mut_arg("file", |file| {
    file.required(false).default_value(BUILT_IN).hide_default_value(true)
        .help("A file with a rig [default: the built-in mannequin]")
}))]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// A clip to play; give two to blend them [default: the rig's first two]
    #[arg(long = "clip", value_name = "NAME")]
    clips: Vec<String>,
    /// Also measure the game frame, with the legs and limits of this setup file
    #[arg(long, value_name = "FILE")]
    setup: Option<PathBuf>,
    /// The joint that looks at something in the game frame [default: the first with "head" in its name]
    #[arg(long, value_name = "JOINT")]
    head: Option<String>,
    /// The size of the crowd
    #[arg(long, value_name = "COUNT", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    characters: u32,
    /// Also measure the crowd on this many threads, which are started for each frame
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u32).range(1..=256))]
    threads: Option<u32>,
    /// Measure only this SIMD level; may be repeated [default: all that the machine has]
    #[arg(long = "simd", value_name = "LEVEL")]
    levels: Vec<SimdLevel>,
    /// How long to measure each case
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 200, value_parser = value_parser!(u64).range(1..=600_000))]
    time: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

const BUILT_IN: &str = "<mannequin>";

#[derive(Serialize)]
struct Report<'a> {
    joints: usize,
    clips: Vec<&'a str>,
    palette_bytes: usize,
    cases: Vec<Case>,
    /// Empty for a file without a setup.
    game_cases: Vec<Case>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let Arguments { input, characters, threads, levels, .. } = arguments;
    let is_built_in = input.file.as_os_str() == BUILT_IN;
    let source = if is_built_in {
        Source::Memory { name: "mannequin.usda", bytes: MANNEQUIN }
    } else {
        Source::from(&input.file)
    };
    let rig = &Rig::load(source, &input.options(), &mut |warning| print_warning(&warning))?;
    let names = arguments.clips.iter().map(String::as_str);
    let clips: Vec<_> = match arguments.clips.len() {
        0 if is_built_in => vec![rig.find_clip("walk")?, rig.find_clip("run")?],
        0 => rig.clips().iter().filter(|clip| !clip.is_additive()).take(2).collect(),
        1 | 2 => names.map(|name| rig.find_clip(name)).collect::<Result<_>>()?,
        _ => return Err("give --clip at most twice".into()),
    };
    if clips.is_empty() {
        return Err(format!("{} has no clip to play: add one with --clip-file", input.file.display()).into());
    }
    let setup = match &arguments.setup {
        Some(path) => {
            let text = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
            Some(
                Setup::parse(Some(rig), None, text)
                    .map_err(|error| format!("{}: {error}", path.display()))?,
            )
        }
        None => is_built_in.then(|| Setup::parse(Some(rig), None, MANNEQUIN_LEGS)).transpose()?,
    };
    let game = setup.map(|setup| Game::new(rig, &clips, setup, arguments.head.as_deref())).transpose()?;
    let (mut cases, mut game_cases) = (Vec::new(), Vec::new());
    for &simd in &if levels.is_empty() { SimdLevel::available().collect() } else { levels.clone() } {
        let (characters, duration) = (*characters as usize, Duration::from_millis(arguments.time));
        let bench = Bench { rig, simd, characters, threads: threads.unwrap_or(1) as usize, duration };
        cases.extend(bench.cases(&|index| ChainCharacter::new(rig, &clips, index))?);
        if let Some(game) = &game {
            game_cases.extend(bench.cases(&|index| game.character(index))?);
        }
    }
    let (joints, clips) = (rig.skeleton().joint_count(), clips.iter().map(|clip| clip.name()).collect());
    let report = Report { joints, clips, palette_bytes: joints * 64, cases, game_cases };
    if arguments.json { Ok(serde_json::to_string(&report)?) } else { table(&report) }
}

fn table(Report { joints, clips, palette_bytes, cases, game_cases }: &Report) -> Outcome {
    let mut text =
        format!("{joints} joints, playing {}; a palette has {palette_bytes} bytes\n", clips.join(" with "));
    if cfg!(debug_assertions) {
        text += "This is a debug build, and many times slower than a release.\n";
    }
    write_cases(&mut text, "The clips alone", cases)?;
    match game_cases.is_empty() {
        true => text += "\nGive --setup to measure the game frame too.\n",
        false => {
            write_cases(&mut text, "The game frame: with two layers, placed feet and a look-at", game_cases)?
        }
    }
    Ok(text)
}

fn write_cases(text: &mut String, title: &str, cases: &[Case]) -> std::fmt::Result {
    writeln!(text, "\n{title}\n{:>54}", "ns for a character-frame")?;
    writeln!(
        text,
        "{:8}{:>11}{:>8}{:>9}{:>9}{:>9}{:>12}{:>12}",
        "SIMD", "characters", "threads", "min", "median", "99%", "fit in 1 ms", "bytes each"
    )?;
    for Case { simd, characters, threads, min_ns, median_ns, p99_ns, bytes_per_character } in cases {
        let (fit, bytes) =
            (1e6 / median_ns, bytes_per_character.map_or("-".into(), |bytes| bytes.to_string()));
        writeln!(
            text,
            "{simd:8}{characters:>11}{threads:>8}{min_ns:>9.0}{median_ns:>9.0}{p99_ns:>9.0}{fit:>12.0}{bytes:>12}"
        )?;
    }
    Ok(())
}
