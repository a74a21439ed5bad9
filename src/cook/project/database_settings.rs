//! A `database` line, and the lines under it.

use super::OnLine;
use crate::asset::database::{LONGEST_FUTURE, LONGEST_PAST, MAX_BIAS, MAX_WEIGHT};
use crate::words::{self, Parsed, Words};

pub(super) const STATEMENTS: [&str; 6] = ["mirror", "position", "velocity", "trajectory", "facing", "range"];

/// A channel as the project names it.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::cook) enum NamedFeature {
    Position(String),
    Velocity(String),
    Trajectory(Vec<f32>),
    Facing(Vec<f32>),
}

/// What applies to a part of some clips.
#[derive(Debug)]
pub(in crate::cook) struct RangeSettings {
    pub(in crate::cook) pattern: String,
    pub(in crate::cook) seconds: [f64; 2],
    pub(in crate::cook) tags: Vec<String>,
    pub(in crate::cook) bias: f32,
    pub(in crate::cook) is_excluded: bool,
}

#[derive(Debug, Default)]
pub(in crate::cook) struct DatabaseSettings {
    pub(in crate::cook) line: usize,
    pub(in crate::cook) name: String,
    /// Its clips are those that match a pattern, and those of the files. With neither, they are all clips.
    pub(in crate::cook) patterns: Vec<String>,
    pub(in crate::cook) files: Vec<String>,
    pub(in crate::cook) mirror: Option<OnLine<bool>>,
    /// Each with its weight, if the line gives one.
    pub(in crate::cook) channels: Vec<OnLine<(NamedFeature, Option<f32>)>>,
    pub(in crate::cook) ranges: Vec<OnLine<RangeSettings>>,
}

impl DatabaseSettings {
    /// `files` reads a file's name or pattern.
    pub(super) fn new(
        line: usize,
        words: &mut Words,
        mut files: impl FnMut(&mut Words) -> Parsed<Vec<String>>,
    ) -> Parsed<Self> {
        let mut settings = Self { line, name: words.name("the database's name")?, ..Self::default() };
        while !words.is_empty() && !words.is_at_one_of(&["from"]) {
            settings.patterns.push(words.name("a clip's name")?);
        }
        if words.accept("from") {
            settings.files = files(words)?;
            while !words.is_empty() {
                settings.files.extend(files(words)?);
            }
        }
        Ok(settings)
    }

    pub(super) fn read(&mut self, statement: &str, line: usize, words: &mut Words) -> Parsed<()> {
        let feature = match statement {
            "mirror" => {
                self.mirror = Some((line, words.one_of(&[("true", true), ("false", false)])?));
                return Ok(());
            }
            "range" => return range(words).map(|range| self.ranges.push((line, range))),
            "position" => NamedFeature::Position(words.name("a joint")?),
            "velocity" => NamedFeature::Velocity(words.name("a joint")?),
            "trajectory" => NamedFeature::Trajectory(times(words)?),
            _ => NamedFeature::Facing(times(words)?),
        };
        let weight =
            words.accept("weight").then(|| within(words, "a weight", [0.0, MAX_WEIGHT])).transpose()?;
        self.channels.push((line, (feature, weight)));
        Ok(())
    }
}

fn within(words: &mut Words, what: &str, [low, high]: [f32; 2]) -> Parsed<f32> {
    let number: f32 = words.number(what)?;
    let complaint = || format!("expected {what} from {low} to {high}, but found '{number}'");
    (low..=high).contains(&number).then_some(number).ok_or_else(complaint)
}

/// None stands for the usual ones.
fn times(words: &mut Words) -> Parsed<Vec<f32>> {
    let time = || words.is_at_number().then(|| within(words, "a time", [-LONGEST_PAST, LONGEST_FUTURE]));
    std::iter::from_fn(time).collect()
}

fn range(words: &mut Words) -> Parsed<RangeSettings> {
    let (pattern, mut seconds) = (words.name("a clip's name")?, [0.0, f64::INFINITY]);
    if words.is_at_number() {
        seconds = [words::time(words)?, words::time(words)?];
    }
    if !(0.0..seconds[1]).contains(&seconds[0]) {
        return Err("a range must start at 0 or later, and before its end".into());
    }
    if words.is_empty() {
        return Err(words.expected("one of tag, bias, exclude"));
    }
    let mut range = RangeSettings { pattern, seconds, tags: Vec::new(), bias: 0.0, is_excluded: false };
    words::options(words, &["tag", "bias", "exclude"], |option, words| {
        match option {
            "tag" => range.tags = words::list(words, "tags")?,
            "bias" => range.bias = within(words, "a bias", [-MAX_BIAS, MAX_BIAS])?,
            _ => range.is_excluded = true,
        }
        Ok(())
    })?;
    Ok(range)
}
