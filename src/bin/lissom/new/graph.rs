//! Writes the graph.

use super::body::{Body, text};
use super::clips::{Chosen, Clips};
use super::text::{Draft, rounded};
use lissom::authoring::Piece;

/// Below this share of the slowest gait's speed, the character stands.
const STANDING_SHARE: f32 = 0.1;
/// A gait that is within this sine of the facing goes straight ahead, and the rest is the measurement's error.
const STRAIGHT: f32 = 0.05;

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
    let turns = warps && body.forward.z > 0.99;
    let mut writer = Writer { body, clips, draft: Draft::default(), matches_speed, warps, turns };
    writer
        .draft
        .comment("The graph: what the character plays, and when. docs/graphs.md describes the statements.");
    writer.draft.line("version 2");
    clips.notes.iter().for_each(|note| writer.draft.note(note));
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
        self.parameter("speed float damp 0.15", "metres a second");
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
                let joints =
                    [Some(leg.hip), leg.knee, Some(leg.ankle)].into_iter().flatten().map(Piece::Joint);
                self.draft.line(writer.line([text("leg")].into_iter().chain(joints).collect()));
            }
            let is_above_legs =
                |joint| body.legs.iter().any(|leg| body.lineage(leg.hip).any(|it| it == joint));
            let pelvis = body
                .lineage(body.legs[0].hip)
                .find(|&joint| body.lineage(body.legs[1].hip).any(|it| it == joint));
            let is_on_pelvis =
                |&chest: &usize| !is_above_legs(chest) && body.lineage(chest).any(|it| Some(it) == pelvis);
            if let Some(chest) = body.anatomy.chest.filter(is_on_pelvis).filter(|_| self.turns) {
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

    /// The condition under which the character travels.
    fn least_speed(&self) -> Option<f64> {
        self.clips.gaits.first().map(|gait| rounded(STANDING_SHARE * gait.speed, 2).max(0.01))
    }

    fn ground(&mut self) {
        self.draft.line("");
        self.draft.line("layer body");
        self.state(
            "ground/idle",
            self.clips.idle.as_ref().map_or("empty".into(), |idle| format!("clip {}", idle.name)),
        );
        let Some(least) = self.least_speed() else { return };
        let options = [(self.matches_speed, " speed_by speed"), (self.turns, " direction_by direction")];
        let options: String =
            options.into_iter().filter_map(|(is_on, option)| is_on.then_some(option)).collect();
        match &self.clips.gaits[..] {
            [only] => self.state("ground/move", format_args!("clip {}{options}", only.clip.name)),
            gaits => {
                self.state("ground/move", format_args!("blend1d speed{options}"));
                for gait in gaits {
                    self.draft.line(format_args!("    point {} {}", gait.clip.name, rounded(gait.speed, 2)));
                }
            }
        }
        self.transition(format_args!("ground/idle -> ground/move fade 0.3 when speed > {least}"));
        self.transition(format_args!("ground/move -> ground/idle fade 0.3 when speed <= {least}"));
    }

    /// Back to the ground, and straight into the gaits if the character is under way.
    fn resume(&mut self, from: &str, fade: f32, when: &str) {
        if let Some(least) = self.least_speed() {
            self.transition(format_args!(
                "{from} -> ground/move fade {fade} when {when} and speed > {least}"
            ));
        }
        self.transition(format_args!("{from} -> ground/idle fade {fade} when {when}"));
    }

    fn air(&mut self) {
        let Clips { jump, fall, land, .. } = self.clips;
        if self.has_air() {
            self.draft.line("");
        }
        if let Some(jump) = jump {
            self.one_shot("air/jump", jump);
            self.transition("ground -> air/jump fade 0.15 when jump");
        }
        let Some(fall) = fall else {
            return jump.iter().for_each(|_| self.resume("air/jump", 0.25, "phase > 0.8"));
        };
        self.state("air/fall", format_args!("clip {}", fall.name));
        self.transition("ground -> air/fall fade 0.2 when not grounded");
        if jump.is_some() {
            // With a landing clip, the jump's is only the take-off.
            let when = if land.is_some() { "time > 0.3" } else { "phase > 0.8" };
            self.transition(format_args!("air/jump -> air/fall fade 0.2 when {when}"));
        }
        let Some(land) = land else { return self.resume("air/fall", 0.25, "grounded") };
        self.one_shot("land", land);
        if let Some(least) = self.least_speed() {
            self.transition(format_args!(
                "air/fall -> ground/move fade 0.2 when grounded and speed > {least}"
            ));
        }
        self.transition("air/fall -> land fade 0.15 when grounded");
        self.transition("land -> air/fall fade 0.2 when not grounded");
        if let Some(least) = self.least_speed() {
            self.transition(format_args!("land -> ground/move fade 0.3 when speed > {least}"));
        }
        self.transition("land -> ground/idle fade 0.3 when phase > 0.6");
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
        self.resume("action", 0.25, "phase > 0.85");
    }
}
