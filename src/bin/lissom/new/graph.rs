//! Writes the graph.

use super::body::{Body, text};
use super::clips::{Chosen, Clips, Gait};
use super::text::{Draft, rounded};
use lissom::authoring::Piece;

/// Below this share of the slowest gait's speed, the character stands.
const STANDING_SHARE: f32 = 0.1;
/// A gait that is within this sine of the facing goes straight ahead, and the rest is the measurement's error.
const STRAIGHT: f32 = 0.05;
/// A gait hands over to the next at no more than this many times its speed, and takes over again a tenth lower.
const FASTEST_RATE: f32 = 1.75;
/// In leg lengths a second. A gait that is slower is a walk, whose feet are down too long for a changing stride.
const FASTEST_WALK: f32 = 2.5;
/// The cosine of the largest angle from +Z at which a character counts as facing that way.
const FACING_Z: f32 = 0.99;

struct Writer<'a> {
    body: &'a Body,
    clips: &'a Clips<'a>,
    draft: Draft,
    /// Whether the gaits match the speed by their rate, by their steps' length too, and the direction too.
    matches_speed: bool,
    warps: bool,
    turns: bool,
}

pub fn write(body: &Body, clips: &Clips) -> Draft {
    let matches_speed = clips.gaits.iter().any(|gait| gait.stride.is_some());
    let warps = matches_speed && body.stands() && body.legs.len() == 2;
    let turns = warps && body.forward.z >= FACING_Z;
    let mut writer = Writer { body, clips, draft: Draft::default(), matches_speed, warps, turns };
    writer
        .draft
        .comment("The graph: what the character plays, and when. docs/graphs.md describes the statements.");
    writer.draft.line("version 2");
    clips.notes.iter().for_each(|note| writer.draft.note(note));
    if !body.legs.is_empty() && body.stands() && body.forward.z < FACING_Z {
        let degrees = rounded(libm::atan2f(body.forward.x, body.forward.z).to_degrees(), 0);
        writer.draft.note(format_args!(
            "The character faces {degrees} degrees to the left of +Z, and travels that way."
        ));
    }
    writer.parameters();
    writer.strides();
    writer.ground();
    writer.air();
    writer.actions();
    writer.draft
}

impl Writer<'_> {
    fn parameter(&mut self, parameter: &str, meaning: &str) {
        self.draft.line(format_args!("{:<48}# {meaning}", format!("parameter {parameter}")));
    }

    fn has_air(&self) -> bool {
        self.clips.jump.is_some() || self.clips.fall.is_some()
    }

    fn parameters(&mut self) {
        self.draft.section("What the game sets.");
        self.parameter("speed float damp 0.25", "metres a second");
        if self.turns {
            self.parameter(
                "direction float damp 0.2 wrap 6.2832",
                "of travel, in radians to the left of the facing",
            );
        }
        if self.clips.fall.is_some() {
            self.parameter("grounded bool true", "false while it is in the air");
        }
        for clip in self.clips.jump.iter().chain(&self.clips.actions) {
            self.draft.line(format_args!("parameter {} trigger buffer 0.15", clip.role));
        }
        if self.has_air() && !self.body.legs.is_empty() {
            self.draft.section("Foot placement fades out in the air.");
            self.draft.line("parameter on_ground float from state body air range 1 0");
            self.draft.line("label feet on_ground");
        }
    }

    fn strides(&mut self) {
        let (body, writer) = (self.body, self.body.writer());
        if self.warps {
            self.draft.section("The joints that stride and orientation warping move.");
            for leg in &body.legs {
                let joints = [leg.hip, leg.knee, leg.ankle].map(Piece::Joint);
                self.draft.line(writer.line([text("leg")].into_iter().chain(joints).collect()));
            }
            let is_above_legs =
                |joint| body.legs.iter().any(|leg| body.lineage(leg.hip).any(|it| it == joint));
            let pelvis = body
                .lineage(body.legs[0].hip)
                .find(|&joint| body.lineage(body.legs[1].hip).any(|it| it == joint));
            let is_on_pelvis =
                |&chest: &usize| !is_above_legs(chest) && body.lineage(chest).any(|it| Some(it) == pelvis);
            if let Some(chest) =
                body.anatomy.chest.filter(is_on_pelvis).filter(|&chest| self.turns && body.can_name(chest))
            {
                self.draft.line(writer.line(vec![text("chest"), Piece::Joint(chest)]));
            }
        }
        let in_place =
            self.clips.gaits.iter().filter(|gait| gait.clip.motion.clip.notes().root_motion.is_none());
        for (index, gait) in in_place.filter(|gait| gait.stride.is_some()).enumerate() {
            if index == 0 {
                self.draft.section(
                    "These play in place. Each travels as fast as its planted feet move, in metres a second.",
                );
            }
            let measured = gait.stride.as_ref().map_or(body.forward, |stride| stride.velocity);
            let is_straight = measured.cross(body.forward).length() < STRAIGHT * gait.speed;
            let velocity = if is_straight { body.forward * gait.speed } else { measured };
            let [x, z] = [velocity.x, velocity.z].map(|speed| rounded(speed, 2));
            self.draft.line(format_args!("clip {} travel {x} 0 {z}", gait.clip.name));
        }
    }

    fn state(&mut self, path: &str, plays: impl std::fmt::Display) {
        self.draft.line(format_args!("  state {path} {plays}"));
        self.draft.contents.extend(path.rsplit('/').next().map(String::from));
    }

    fn transition(&mut self, transition: impl std::fmt::Display) {
        self.draft.line(format_args!("  transition {transition}"));
    }

    fn one_shot(&mut self, path: &str, clip: &Chosen) {
        self.state(path, format_args!("clip {} once", clip.name));
    }

    /// Above this speed the character travels.
    fn least_speed(&self) -> Option<f64> {
        self.clips.gaits.first().map(|gait| rounded(STANDING_SHARE * gait.speed, 2).max(0.01))
    }

    fn gait(&mut self, gait: &Gait) {
        let mut plays = format!("clip {}", gait.clip.name);
        if self.clips.gaits.len() > 1 {
            plays += " sync gait";
        }
        if self.matches_speed {
            plays += match self.warps {
                true if gait.speed > FASTEST_WALK * self.body.size => {
                    " speed_by speed rate_range 0.7 1.6 stride_range 0.15 1.1"
                }
                true => " speed_by speed rate_range 0.1 1.8 stride_range 1 1",
                false => " speed_by speed rate_range 0.1 1.8",
            };
        }
        if self.turns {
            plays += " direction_by direction";
        }
        self.state(&format!("ground/{}", gait.clip.role), plays);
    }

    /// Each gait is a state, because the feet slide in a lasting blend of a walk and a run.
    fn ground(&mut self) {
        let Clips { idle, gaits, .. } = self.clips;
        if gaits.len() > 1 {
            self.draft.section("The gaits stay in step by their markers.");
            self.draft.line("sync gait blend_pace");
        }
        self.draft.line("");
        self.draft.line("layer body");
        match idle {
            Some(idle) if idle.loops => self.state("ground/idle", format_args!("clip {}", idle.name)),
            Some(idle) => self.one_shot("ground/idle", idle),
            None => self.state("ground/idle", "empty"),
        }
        gaits.iter().for_each(|gait| self.gait(gait));
        let Some((slowest, least)) = gaits.first().zip(self.least_speed()) else { return };
        let (role, start) = (slowest.clip.role, rounded(slowest.start, 2));
        self.transition(format_args!(
            "ground/idle -> ground/{role} fade 0.3 start {start} when speed > {least}"
        ));
        self.transition(format_args!("ground/{role} -> ground/idle fade 0.3 when speed <= {least}"));
        for [slow, fast] in gaits.array_windows() {
            let change = (slow.speed * fast.speed).sqrt().min(FASTEST_RATE * slow.speed);
            let ([up, down], [slow, fast]) =
                ([1.0, 0.9].map(|it| rounded(it * change, 2)), [slow.clip.role, fast.clip.role]);
            self.transition(format_args!("ground/{slow} -> ground/{fast} fade 0.25 when speed > {up}"));
            self.transition(format_args!("ground/{fast} -> ground/{slow} fade 0.25 when speed < {down}"));
        }
    }

    fn air(&mut self) {
        let Clips { jump, fall, land, .. } = self.clips;
        if self.has_air() {
            self.draft.line("");
        }
        jump.iter().for_each(|jump| self.one_shot("air/jump", jump));
        fall.iter().for_each(|fall| self.state("air/fall", format_args!("clip {}", fall.name)));
        land.iter().for_each(|land| self.one_shot("land", land));
        if jump.is_some() {
            self.transition("ground -> air/jump fade 0.15 when jump");
            self.transition(match (fall, land) {
                (_, Some(_)) => "air/jump -> air/fall fade 0.2 when time > 0.3",
                (Some(_), None) => "air/jump -> air/fall fade 0.2 when phase > 0.8 and not grounded",
                (None, None) => "air/jump -> ground fade 0.25 when phase > 0.8",
            });
            if fall.is_some() && land.is_none() {
                self.transition("air/jump -> ground fade 0.25 when phase > 0.8");
            }
        }
        if fall.is_some() {
            self.transition("ground -> air/fall fade 0.2 when not grounded");
            let next = if land.is_some() { "land fade 0.15" } else { "ground fade 0.25" };
            self.transition(format_args!("air/fall -> {next} when grounded"));
        }
        if land.is_some() {
            let moves = self.least_speed().map_or(String::new(), |least| format!(" or speed > {least}"));
            self.transition("land -> air/fall fade 0.2 when not grounded");
            self.transition(format_args!("land -> ground fade 0.3 when phase > 0.6{moves}"));
        }
    }

    fn actions(&mut self) {
        let actions = &self.clips.actions;
        if actions.is_empty() {
            return;
        }
        self.draft.line("");
        actions.iter().for_each(|clip| self.one_shot(&format!("action/{}", clip.role), clip));
        for Chosen { role, .. } in actions {
            self.transition(format_args!("ground -> action/{role} fade 0.2 when {role}"));
        }
        self.transition("action -> ground fade 0.25 when phase > 0.85");
    }
}
