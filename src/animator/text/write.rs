//! Writes statements as text.

use super::statement::*;

use crate::words::Quoted;
use glam::Vec3;
use std::fmt::{self, Display};

/// A line, written a word at a time.
struct Line(String);

impl Line {
    fn new(keyword: &str, name: &str) -> Self {
        Self(format!("{keyword} {}", Quoted(name)))
    }

    fn word(self, word: impl Display) -> Self {
        Self(format!("{} {word}", self.0))
    }

    fn flag(self, is_set: bool, keyword: &str) -> Self {
        if is_set { self.word(keyword) } else { self }
    }

    fn option(self, keyword: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.word(keyword).word(value),
            None => self,
        }
    }

    fn named(self, keyword: &str, name: &Option<String>) -> Self {
        self.option(keyword, name.as_deref().map(Quoted))
    }

    fn unless<T: Display + PartialEq>(self, keyword: &str, value: T, usual: T) -> Self {
        self.option(keyword, (value != usual).then_some(value))
    }

    fn pair(self, keyword: &str, numbers: Option<[f64; 2]>) -> Self {
        self.option(keyword, numbers.map(|[first, second]| format!("{first} {second}")))
    }

    fn time(self, seconds: f64) -> Self {
        if seconds == f64::INFINITY { self.word("end") } else { self.word(seconds) }
    }
}

fn vector(Vec3 { x, y, z }: Vec3) -> String {
    format!("{x} {y} {z}")
}

impl Display for Statement {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = match self {
            Self::Version(version) => Line("version".into()).word(version),
            &Self::Parameter { ref name, kind, initial } => {
                ParameterDesc { initial, ..ParameterDesc::new(name, kind) }.line()
            }
            Self::ParameterWithOptions(parameter) => parameter.line(),
            Self::Mask { name } => Line::new("mask", name),
            &Self::Subtree { ref joint, weight, feather } => {
                Line::new("  subtree", joint).unless("weight", weight, 1.0).unless("feather", feather, 0)
            }
            Self::Joint { joint, weight } => Line::new("  joint", joint).word(weight),
            Self::MirrorSides { left, right } => Line::new("mirror sides", left).word(Quoted(right)),
            Self::MirrorPair { left, right } => Line::new("mirror pair", left).word(Quoted(right)),
            Self::MirrorNormal(normal) => Line::new("mirror", "normal").word(vector(*normal)),
            Self::Clip(clip) => clip.line(),
            Self::Event(event) => (Line::new("  event", &event.name).time(event.time))
                .unless("value", event.value, 0.0)
                .flag(event.is_cosmetic, "cosmetic"),
            Self::Marker(marker) => Line::new("  marker", &marker.name).time(marker.time),
            &Self::Sync { ref name, by, blends_pace } => {
                Line::new("sync", name).word(keyword(&SYNC_MODES, by)).flag(blends_pace, "blend_pace")
            }
            Self::Layer(layer) => (Line::new("layer", &layer.name).word(keyword(&LAYER_MODES, layer.mode)))
                .unless("weight", layer.weight, 1.0)
                .named("weight_by", &layer.weight_by)
                .named("mask", &layer.mask)
                .option("root_motion", layer.moves_root)
                .flag(layer.is_after_ik, "after_ik"),
            Self::Curve { name, keys } => keys
                .iter()
                .fold(Line::new("  curve", name), |line, &(time, value)| line.time(time).word(value)),
            Self::Leg { hip, knee, ankle } => Line::new("leg", hip).word(Quoted(knee)).word(Quoted(ankle)),
            Self::Chest { joint, pelvis_share } => {
                Line::new("chest", joint).unless("pelvis_share", *pelvis_share, PELVIS_SHARE)
            }
            Self::Label { label, parameter } => Line::new("label", label).word(Quoted(parameter)),
            Self::Contact { leg, parameter } => Line("contact".into()).word(leg).word(Quoted(parameter)),
            Self::State(state) => state.line("  state"),
            Self::Tree(state) => state.line("tree"),
            Self::Machine { name } => Line::new("machine", name),
            Self::Section(section) => section.section_line(),
            &Self::Slot { ref name, blend_in, blend_out } => Line::new("slot", name)
                .unless("blend_in", blend_in, SLOT_BLEND_SECONDS)
                .unless("blend_out", blend_out, SLOT_BLEND_SECONDS),
            &Self::Window { ref name, start, end, value } => {
                Line::new("  window", name).time(start).time(end).unless("value", value, 0.0)
            }
            &Self::Point { ref clip, x, y, rate } => {
                let line = Line::new("    point", clip).word(x);
                y.into_iter().fold(line, Line::word).unless("rate", rate, 1.0)
            }
            Self::Transition(transition) => transition.line(),
        };
        formatter.write_str(&line.0)
    }
}

impl ClipDesc {
    fn line(&self) -> Line {
        let additive = self.additive.as_ref().map(|from| match from {
            AdditiveFrom::Rest => "rest".into(),
            AdditiveFrom::Frame(clip, time) => Line::new("frame", clip).word(time).0,
            AdditiveFrom::Clip(clip) => Line::new("clip", clip).0,
            AdditiveFrom::Given => "given".into(),
        });
        (Line::new("clip", &self.name).named("from", &self.source))
            .option("root_motion", self.root_motion.map(|mode| keyword(&ROOT_MODES, mode)))
            .named("root_joint", &self.root_joint)
            .option("travel", self.travel.map(vector))
            .flag(self.is_mirrored, "mirrored")
            .option("additive", additive)
            .flag(self.is_in_model_space, "model_space")
    }
}

impl ParameterDesc {
    fn line(&self) -> Line {
        let line = Line::new("parameter", &self.name).word(keyword(&PARAMETER_KINDS, self.kind));
        let line = match self.kind {
            _ if self.initial == 0.0 => line,
            ParameterKind::Bool => line.word("true"),
            ParameterKind::Float => line.word(self.initial as f32),
            _ => line.word(self.initial),
        };
        let source = self.source.as_ref().map(|source| match source {
            ParameterSource::Curve(curve) => Line::new("curve", curve).0,
            ParameterSource::State(layer, path) => Line::new("state", layer).word(Quoted(path)).0,
            ParameterSource::Window(window) => Line::new("window", window).0,
        });
        line.option("from", source)
            .pair("range", Some(self.range).filter(|&range| range != [0.0, 1.0]))
            .unless("damp", self.damping, 0.0)
            .unless("wrap", self.wrap, 0.0)
            .unless("buffer", self.buffer, 0.0)
    }
}

impl StateDesc {
    /// The statement up to its options, and the handover.
    fn head(&self, statement: &str) -> Line {
        let plays = match &self.plays {
            Plays::Nothing => Line("empty".into()),
            Plays::Clip(clip) => Line::new("clip", clip),
            Plays::Blend1d(x) => Line::new("blend1d", x),
            Plays::Blend2d(x, y) => Line::new("blend2d", x).word(Quoted(y)),
            Plays::Machine(name) => Line::new("machine", name),
            Plays::Select(parameter) => Line::new("select", parameter),
            Plays::Pose(name) => Line::new("pose", name),
            Plays::Random(seed) => Line::new("random", seed),
        };
        self.handover.into_iter().fold(Line::new(statement, &self.path).word(plays.0), Line::word)
    }

    fn section_line(&self) -> Line {
        let with_span = |line: Line, [from, to]: [f64; 2]| line.word("from").time(from).word("to").time(to);
        let line = self.span.into_iter().fold(self.head("  section"), with_span);
        line.named("next", &self.next).unless("rate", self.rate, 1.0)
    }

    fn line(&self, statement: &str) -> Line {
        let timing = self.time_by.iter().map(|source| match source {
            TimeSource::Seconds(parameter) => Line::new("time_by", parameter).0,
            TimeSource::Phase(parameter) => Line::new("phase_by", parameter).0,
            TimeSource::Distance(parameter, curve) => {
                Line::new("distance_by", parameter).named("curve", curve).0
            }
        });
        timing
            .fold(self.head(statement), Line::word)
            .flag(self.playback != Playback::Loop, keyword(&PLAYBACKS, self.playback))
            .unless("rate", self.rate, 1.0)
            .named("rate_by", &self.rate_by)
            .unless("start", self.start, 0.0)
            .named("sync", &self.sync)
            .named("on_enter", &self.on_enter)
            .named("on_exit", &self.on_exit)
            .flag(self.is_played_by_host, "by_host")
            .named("speed_by", &self.speed_by)
            .pair("rate_range", self.rate_range)
            .pair("stride_range", self.stride_range)
            .named("direction_by", &self.direction_by)
            .option("max_angle", self.max_angle)
    }
}

impl TransitionDesc {
    fn line(&self) -> Line {
        let when = self.when.replace(['\n', '\r'], " ");
        (Line::new("  transition", &self.from).word("->").word(Quoted(&self.to)).word(self.handover))
            .named("duration_by", &self.duration_by)
            .unless("priority", self.priority, 0)
            .option("start", self.start)
            .flag(self.restarts, "restart")
            .flag(self.is_uninterruptible, "uninterruptible")
            .unless("when", when.trim(), "")
    }
}

impl Display for Handover {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cut => write!(formatter, "cut"),
            Self::Fade(seconds) => write!(formatter, "fade {seconds}"),
            Self::Inertialize(seconds) => write!(formatter, "inertialize {seconds}"),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_statement_is_written_as_it_is_read() {
        let text = r#"version 2
parameter "top speed" float 0.1
parameter count int -3
parameter armed bool true
parameter go trigger
mask "a \"quoted\" #name\n"
  subtree spine weight 0.5 feather 2
  joint head 0.25
mirror sides _l _r
mirror pair a b
mirror normal 0 0 1
clip left from right root_motion translation root_joint hips mirrored additive frame idle 0.5
clip walk travel 0 0 1.3 additive clip idle
  event step end value 2 cosmetic
  marker left 0.25
sync gait phase blend_pace
layer upper model_space weight 0.5 weight_by aim mask arms root_motion true
  state air/jump blend2d x y ping_pong rate -2 rate_by haste start 0.5 sync gait on_enter a on_exit b by_host
    point walk 1 -2 rate 1.5
    point run 3
  transition any -> air inertialize 0.2 priority -1 start 0.1 restart uninterruptible when "top speed" >= 1 or ! go
parameter yaw float 1 damp 0.2 wrap 360
parameter attack trigger buffer 0.3
  window hit 0.25 end value 3
slot action blend_in 0.1 blend_out 0.3
  section combo/first clip jab fade 0.1 from 0.1 to end next combo/second rate 2
machine stance
  state idle random seed
  transition idle -> previous fade 1 duration_by haste when (a > b or go) and open hit
tree armed select weapon inertialize 0.3
parameter free float from state body air range 1 0 damp 0.1
clip up additive frame aim 0 model_space
  curve grip 0 1 0.5 0.25 end 0
label feet free
contact 1 free
leg thigh shin foot
chest spine pelvis_share 0.5
  state go clip walk speed_by v rate_range 0.5 2 stride_range 0.25 1 direction_by way max_angle 80
layer recoil model_space_additive after_ik
  state limp pose ragdoll
  state land clip land distance_by height curve fall
"#;
        let statements = super::super::parse(text).unwrap();
        assert_eq!(
            statements.iter().map(|(_, statement)| format!("{statement}\n")).collect::<String>(),
            text
        );
    }
}
