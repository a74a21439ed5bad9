//! The settings of one clip.

use super::{OnLine, matches_pattern};
use crate::animator::{ROOT_MODES, curve, event};
use crate::asset::{ClipEvent, Marker, RootMode, Skeleton};
use crate::cook::{CompressSettings, Importance, ImportantPoint, Profile};
use crate::words::{self, Parsed, Words};
use glam::Vec3;

const SETTINGS: [&str; 24] = [
    "profile",
    "tolerance",
    "shell",
    "importance",
    "point",
    "max_jitter",
    "max_slide",
    "raw_tracks",
    "partial",
    "curves",
    "frame_rate",
    "trim",
    "recentre",
    "root_motion",
    "travel",
    "loop",
    "additive",
    "over",
    "event",
    "marker",
    "curve",
    "footfalls",
    "skip",
    "keep",
];

#[derive(Clone, Copy, Debug)]
pub(in crate::cook) enum Root {
    /// From a joint, or the first.
    Extract(RootMode, Option<usize>),
    /// Metres a second.
    Travel(Vec3),
}

#[derive(Clone, Debug)]
pub(in crate::cook) enum Additive {
    Rest,
    Frame(String, f64),
    Clip(String),
    Given,
}

/// A curve's name, and its keys of a time and a value.
type AuthoredCurve = (String, Vec<(f64, f32)>);

/// A time of infinity is the clip's end. Lengths are in metres.
#[derive(Clone, Debug, Default)]
pub(in crate::cook) struct ClipSettings {
    pub(in crate::cook) is_skipped: bool,
    /// What frame numbers count in, if the clip or the project gives it.
    pub(super) frame_rate: Option<f64>,
    pub(in crate::cook) trim: Option<OnLine<[f64; 2]>>,
    /// Whether it keeps its heading as it is recentred.
    pub(in crate::cook) recentre: Option<OnLine<bool>>,
    pub(in crate::cook) root: Option<OnLine<Root>>,
    /// The seconds over which the seam is closed.
    pub(in crate::cook) seam: Option<OnLine<f64>>,
    pub(in crate::cook) additive: Option<OnLine<Additive>>,
    /// The clip over which an additive one is measured.
    pub(in crate::cook) over: Option<OnLine<String>>,
    pub(in crate::cook) events: Vec<OnLine<ClipEvent>>,
    pub(in crate::cook) markers: Vec<OnLine<Marker>>,
    pub(in crate::cook) curves: Vec<OnLine<AuthoredCurve>>,
    /// The line that asks for a marker at each footfall.
    pub(in crate::cook) footfalls: Option<usize>,
    pub(in crate::cook) compress: CompressSettings,
    pub(in crate::cook) max_jitter: Option<f32>,
    pub(in crate::cook) max_slide: Option<f32>,
}

impl ClipSettings {
    /// Applies one line. Without a skeleton, it only checks how the line is written. `others` are the other words
    /// that a line may start with.
    pub(super) fn read(
        &mut self,
        line: usize,
        words: &mut Words,
        skeleton: Option<&Skeleton>,
        others: &[&str],
    ) -> Parsed<()> {
        let keywords: Vec<_> = others.iter().chain(&SETTINGS).map(|&keyword| (keyword, keyword)).collect();
        let settings = &mut self.compress;
        words.frame_rate = Some(self.frame_rate.unwrap_or(f64::NAN));
        match words.one_of(&keywords)? {
            "profile" => {
                let profiles: Vec<_> =
                    Profile::ALL.iter().map(|profile| (profile.name(), *profile)).collect();
                settings.tolerance = words.one_of(&profiles)?.tolerance();
            }
            "tolerance" => settings.tolerance = millimetres(words)?,
            "shell" => settings.shell = millimetres(words)?,
            "importance" => {
                let (joints, factor) = (joints(words, skeleton)?, positive(words, "a factor")? as f32);
                let make = if words.accept("branch") { Importance::of_branch } else { Importance::of_joint };
                settings.importance.extend(joints.into_iter().map(|joint| make(joint, factor)));
            }
            "point" => {
                let name = words.name("the point's name")?;
                let mut point = ImportantPoint::new(name, joint(words, skeleton)?, words::vector(words)?);
                if words.accept("importance") {
                    point.importance = positive(words, "a factor")? as f32;
                }
                settings.points.push(point);
            }
            "max_jitter" => self.max_jitter = Some(millimetres(words)?),
            "max_slide" => self.max_slide = Some(millimetres(words)?),
            "raw_tracks" => {
                settings.allow_raw_tracks = words.one_of(&[("allow", true), ("forbid", false)])?
            }
            "curves" => settings.compress_curves = words.one_of(&[("compress", true), ("exact", false)])?,
            "frame_rate" => self.frame_rate = Some(positive(words, "a rate")?),
            "partial" => settings.compensate_parents = false,
            keyword @ ("skip" | "keep") => self.is_skipped = keyword == "skip",
            keyword => self.read_change(keyword, line, words, skeleton)?,
        }
        Ok(())
    }

    fn read_change(
        &mut self,
        keyword: &str,
        line: usize,
        words: &mut Words,
        skeleton: Option<&Skeleton>,
    ) -> Parsed<()> {
        match keyword {
            "trim" => self.trim = Some((line, [words::time(words)?, words::time(words)?])),
            "recentre" => self.recentre = Some((line, words.accept("keep_heading"))),
            "root_motion" => {
                let mode = words.one_of(&ROOT_MODES)?;
                let joint = words.accept("root_joint").then(|| joint(words, skeleton)).transpose()?;
                self.root = Some((line, Root::Extract(mode, joint)));
            }
            "travel" => self.root = Some((line, Root::Travel(words::vector(words)?))),
            "loop" if words.is_empty() => self.seam = Some((line, f64::INFINITY)),
            "loop" => match words::time(words)? {
                seconds if seconds > 0.0 => self.seam = Some((line, seconds)),
                seconds => {
                    return Err(format!("expected a time in seconds above zero, but found '{seconds}'"));
                }
            },
            "additive" => {
                let additive =
                    match words.one_of(&["rest", "frame", "clip", "given"].map(|word| (word, word)))? {
                        "rest" => Additive::Rest,
                        "frame" => Additive::Frame(words.name("a clip")?, words::time(words)?),
                        "clip" => Additive::Clip(words.name("a clip")?),
                        _ => Additive::Given,
                    };
                self.additive = Some((line, additive));
            }
            "over" => self.over = Some((line, words.name("a clip")?)),
            "event" => self.events.push((line, event(words)?)),
            "curve" => self.curves.push((line, curve(words)?)),
            "marker" => {
                self.markers.push((line, Marker::new(words.name("the marker's name")?, words::time(words)?)))
            }
            _ => self.footfalls = Some(line),
        }
        Ok(())
    }

    /// The other clips that it is made from or measured over.
    pub(in crate::cook) fn references(&self) -> impl Iterator<Item = OnLine<&str>> {
        let subtracted = self.additive.as_ref().and_then(|(line, additive)| match additive {
            Additive::Frame(clip, _) | Additive::Clip(clip) => Some((*line, clip.as_str())),
            Additive::Rest | Additive::Given => None,
        });
        subtracted.into_iter().chain(self.over.as_ref().map(|(line, clip)| (*line, clip.as_str())))
    }
}

pub(super) fn positive(words: &mut Words, what: &str) -> Parsed<f64> {
    let number: f64 = words.number(what)?;
    if number >= 1e-9 { Ok(number) } else { Err(format!("expected {what} above zero, but found '{number}'")) }
}

fn millimetres(words: &mut Words) -> Parsed<f32> {
    let length = positive(words, "a length in millimetres")?;
    words.accept("mm");
    Ok((length / 1e3) as f32)
}

fn joint(words: &mut Words, skeleton: Option<&Skeleton>) -> Parsed<usize> {
    let name = words.name("a joint")?;
    skeleton.map_or(Ok(0), |skeleton| skeleton.find_joint(&name).map_err(|cause| cause.to_string()))
}

/// A joint, or all whose names fit a pattern.
fn joints(words: &mut Words, skeleton: Option<&Skeleton>) -> Parsed<Vec<usize>> {
    let pattern = words.name("a joint")?;
    let Some(skeleton) = skeleton else { return Ok(Vec::new()) };
    let is_match =
        |&joint: &usize| skeleton.joint_name(joint).is_some_and(|name| matches_pattern(&pattern, name));
    let joints: Vec<_> = (0..skeleton.joint_count()).filter(is_match).collect();
    match pattern.contains('*') && !joints.is_empty() {
        true => Ok(joints),
        false => skeleton.find_joint(&pattern).map(|joint| vec![joint]).map_err(|cause| cause.to_string()),
    }
}
