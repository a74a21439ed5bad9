//! `lissom vary`: plays an interaction across bodies, props and slopes, and reports each goal's errors.

mod body;
mod heat_map;
pub mod play;
pub mod report;

use crate::Outcome;
use crate::input::{Input, load_setups, positive, print_warning};
use lissom::Rig;
use lissom::constraints::Setup;
use lissom::glam::Vec3;
use report::{CaseReport, Thresholds};
use serde::Serialize;
use std::path::PathBuf;
use std::sync::Arc;

const MAX_CASES: usize = 10_000;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// A setup file; each further one goes on top of those before [default: FILE with the extension .setup]
    #[arg(long = "setup", value_name = "FILE")]
    setups: Vec<PathBuf>,
    /// The clip to play [default: the first that has tags, or else the one that the file binds]
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
    /// Bind a prop's setup file to a slot, at a place in metres; several for one slot are tried in turn
    #[arg(long = "prop", value_name = "SLOT=FILE[@X,Y,Z]", value_parser = prop)]
    props: Vec<PropArgument>,
    #[command(flatten)]
    variations: Variations,
    #[command(flatten)]
    thresholds: Thresholds,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Also write a heat map of cases by goals, as SVG
    #[arg(long, value_name = "FILE")]
    heat_map: Option<PathBuf>,
}

/// The bodies and slopes to try.
#[derive(clap::Args)]
pub struct Variations {
    /// Move the props' places with the body's size
    #[arg(long)]
    scale_prop_places: bool,
    /// Scale factors of the whole body
    #[arg(long, value_name = "F[,F...]", value_delimiter = ',', value_parser = factor, default_value = "0.7,1,1.4")]
    sizes: Vec<f32>,
    /// Scale factors of the length of its limbs, legs and reaching chains
    #[arg(long, value_name = "F[,F...]", value_delimiter = ',', value_parser = factor, default_value = "0.9,1,1.1")]
    limbs: Vec<f32>,
    /// Scale factors of the width and depth of its shapes
    #[arg(long, value_name = "F[,F...]", value_delimiter = ',', value_parser = factor, default_value = "1,1.25")]
    widths: Vec<f32>,
    /// Degrees by which the ground rises ahead
    #[arg(long, value_name = "DEG[,DEG...]", value_delimiter = ',', value_parser = slope, default_value = "0")]
    #[arg(allow_hyphen_values = true)]
    slopes: Vec<f32>,
    /// Frames a second
    #[arg(long, value_name = "HZ", default_value_t = 60, value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub rate: u16,
}

#[derive(Clone, Serialize)]
pub struct PropArgument {
    pub slot: String,
    pub file: String,
    place: [f32; 3],
}

pub fn prop(text: &str) -> Result<PropArgument, &'static str> {
    let (slot, rest) =
        text.split_once('=').filter(|(slot, _)| !slot.is_empty()).ok_or("expected SLOT=FILE")?;
    let (file, place) =
        rest.rsplit_once('@').filter(|(_, place)| place.contains(',')).unwrap_or((rest, "0,0,0"));
    let numbers =
        place.split(',').map(|number| number.trim().parse().ok().filter(|number: &f32| number.is_finite()));
    let place = numbers.collect::<Option<Vec<_>>>().and_then(|place| place.try_into().ok());
    Ok(PropArgument {
        slot: slot.into(),
        file: file.into(),
        place: place.ok_or("expected three numbers after the @")?,
    })
}

fn factor(text: &str) -> Result<f32, &'static str> {
    Some(positive(text)? as f32)
        .filter(|factor| (0.01..=100.0).contains(factor))
        .ok_or("expected a factor from 0.01 to 100")
}

fn slope(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|degrees: &f32| degrees.abs() <= 80.0).ok_or("expected degrees from -80 to 80")
}

#[derive(Clone, Serialize)]
pub struct Prop {
    #[serde(flatten)]
    pub argument: PropArgument,
    #[serde(skip)]
    pub setup: Arc<Setup>,
}

impl Prop {
    pub fn load(argument: &PropArgument) -> lissom::Result<Self> {
        Ok(Self { setup: Setup::load(None, None, &argument.file)?, argument: argument.clone() })
    }

    pub fn place(&self) -> Vec3 {
        self.argument.place.into()
    }
}

/// One body, on one slope, with one prop in each slot.
#[derive(Clone, Default, Serialize)]
pub struct Case {
    size: f32,
    limbs: f32,
    width: f32,
    slope_degrees: f32,
    pub props: Vec<Prop>,
}

/// The Cartesian product of the cases and the choices.
fn varied<T>(cases: Vec<Case>, choices: &[T], set: impl Fn(&mut Case, &T)) -> Result<Vec<Case>, String> {
    if cases.len() * choices.len() > MAX_CASES {
        return Err(format!("there are more than {MAX_CASES} cases"));
    }
    let with = |case: &Case, choice| {
        let mut case = case.clone();
        set(&mut case, choice);
        case
    };
    Ok(cases.iter().flat_map(|case| choices.iter().map(move |choice| with(case, choice))).collect())
}

pub fn cases(variations: &Variations, mut props: Vec<Prop>) -> Result<Vec<Case>, String> {
    let mut cases = varied(vec![Case::default()], &variations.sizes, |case, &size| case.size = size)?;
    cases = varied(cases, &variations.limbs, |case, &limbs| case.limbs = limbs)?;
    cases = varied(cases, &variations.widths, |case, &width| case.width = width)?;
    cases = varied(cases, &variations.slopes, |case, &slope| case.slope_degrees = slope)?;
    props.sort_by(|a, b| a.argument.slot.cmp(&b.argument.slot));
    for choices in props.chunk_by(|a, b| a.argument.slot == b.argument.slot) {
        cases = varied(cases, choices, |case, prop| case.props.push(prop.clone()))?;
    }
    Ok(cases)
}

pub fn run(arguments: &Arguments) -> Outcome {
    let rig = Rig::load(arguments.input.file.as_path(), &arguments.input.options(), &mut |warning| {
        print_warning(&warning)
    })?;
    let beside = [arguments.input.file.with_extension("setup")];
    let files = if arguments.setups.is_empty() { &beside[..] } else { &arguments.setups };
    let setup = load_setups(&rig, files)?;
    let tagged = setup.parts().tag_tracks.first().map(|track| track.clip_name());
    let clip = match arguments.clip.as_deref().or(tagged) {
        Some(name) => rig.find_clip(name)?,
        None => {
            rig.default_clip().ok_or("no clip has tags, and the file binds none: name one with --clip")?
        }
    };
    if setup.tag_track(clip.name()).is_none() && setup.parts().legs.is_empty() {
        return Err(format!(
            "there is nothing to try: the setup has no legs, and no tags for clip '{}'",
            clip.name()
        )
        .into());
    }

    let play = |case: Case| {
        let mut goals = play::play(&rig, &setup, clip, &case, &arguments.variations, &mut |_, _| Ok(()))?;
        goals.iter_mut().for_each(|goal| arguments.thresholds.check(goal));
        Ok(CaseReport { passed: goals.iter().all(|goal| goal.failures.is_empty()), case, goals })
    };
    let props = arguments.props.iter().map(Prop::load).collect::<lissom::Result<_>>()?;
    let reports =
        cases(&arguments.variations, props)?.into_iter().map(play).collect::<lissom::Result<Vec<_>>>()?;
    if let Some(path) = &arguments.heat_map {
        lissom::output::write_file(path, heat_map::svg(&reports, &arguments.thresholds).as_bytes(), &[])?;
    }
    let failed = reports.iter().filter(|report| !report.passed).count();
    let text = if arguments.json { report::json(clip.name(), &reports)? } else { report::table(&reports) };
    if failed == 0 || arguments.thresholds.is_empty() {
        return Ok(text);
    }
    crate::fail_after(&text, format!("{failed} of {} cases fail", reports.len()))
}
