//! Writes the setup.

use super::body::{Body, text};
use super::clips::Clips;
use super::shapes;
use super::text::{Draft, shown};
use lissom::DocumentKind;
use lissom::authoring::Piece;
use lissom::constraints::Setup;
use lissom::glam::Vec3;

struct Writer<'a> {
    body: &'a Body,
    draft: Draft,
}

pub fn write(body: &Body, clips: &Clips) -> Draft {
    let mut writer = Writer { body, draft: Draft::default() };
    writer
        .draft
        .comment("The setup: the body, for IK and collisions. docs/setups.md describes the statements.");
    writer.legs();
    writer.limits();
    writer.shapes();
    writer.look_at(clips);
    writer.own_setup();
    writer.draft
}

impl Writer<'_> {
    /// Adds a line if the library takes it, and says whether it did. It does not for a joint whose name no word can
    /// stand for, or one that is scaled to nothing.
    fn statement(&mut self, pieces: Vec<Piece>) -> bool {
        let line = self.body.writer().line(pieces);
        let parsed = Setup::parse(Some(&self.body.rig), None, &line);
        match &parsed {
            Ok(_) => self.draft.line(line),
            Err(cause) => self.draft.comment(format_args!("Left out ({cause}): {line}")),
        }
        parsed.is_ok()
    }

    fn statements(&mut self, lines: Vec<Vec<Piece>>, what: &str) {
        let count = lines.into_iter().map(|line| usize::from(self.statement(line))).sum();
        self.draft.contents.push(crate::check::counted(count, what));
    }

    fn legs(&mut self) {
        let (body, draft) = (self.body, &mut self.draft);
        if body.legs.is_empty() {
            draft.note("No legs were found, so there is no foot placement. Name each with `leg NAME ANKLE`.");
        } else if body.stands() {
            draft.section("Foot placement. Lengths are in metres.");
            body.leg_lines().into_iter().for_each(|line| draft.line(line));
            draft.contents.push(format!("{} legs", body.legs.len()));
        } else {
            draft.note("The rest pose does not stand on the floor, so foot placement is off. Retarget to a rig that does.");
            body.leg_lines().into_iter().for_each(|line| draft.comment(line));
        }
    }

    fn limits(&mut self) {
        let lines = self.body.limit_lines();
        if lines.is_empty() {
            return self
                .draft
                .note("No limits were guessed, because that needs the limbs of a body that stands at rest.");
        }
        self.draft.section(
            "How far IK may turn knees, elbows and the neck: an axis, then degrees from the rest pose.",
        );
        self.statements(lines, "limit");
    }

    fn shapes(&mut self) {
        let lines = shapes::fit(self.body);
        if lines.is_empty() {
            return self.draft.note("No shapes were fitted, because the rig has no skinned mesh.");
        }
        self.draft.section("Shapes fitted to the mesh, for goals, springs and a ragdoll. Lengths are in their joints' units.");
        self.statements(lines, "shape");
    }

    fn look_at(&mut self, clips: &Clips) {
        let (body, anatomy) = (self.body, &self.body.anatomy);
        let Some(head) = anatomy.head.filter(|_| anatomy.hips.is_some() && body.stands()) else {
            return self
                .draft
                .note("There is no look-at, because that needs the head of a body that stands at rest.");
        };
        self.draft.section(
            "The look-at. In these clips the head follows what the game binds to the slot `look_at`.",
        );
        let eyes = anatomy
            .pair(|side| side.eye)
            .map(|[left, right]| body.positions[left].midpoint(body.positions[right]));
        let eyes = eyes.or_else(|| shapes::centre_of_head(body)).unwrap_or(body.positions[head]);
        let (at, turn) = (Piece::Point(Some(head), eyes), Piece::Axes(Some(head), [Vec3::Y, body.forward]));
        if !self.statement(vec![
            text("socket eyes on"),
            Piece::Joint(head),
            text("at"),
            at,
            text("turn"),
            turn,
        ]) {
            return;
        }
        let from = anatomy.neck.iter().copied().find(|&joint| body.can_name(joint)).unwrap_or(head);
        let tag = |clip: &str| {
            let limits = text("max-yaw 70 max-pitch 40 give-up 120 label look_at");
            body.writer().line(vec![
                text(format!("tag {clip} 0 end aim eyes slot look_at from")),
                Piece::Joint(from),
                limits,
            ])
        };
        let lines: Vec<_> = clips.on_foot().map(|clip| tag(&clip.name)).collect();
        lines.iter().for_each(|line| self.draft.line(line));
        match lines.is_empty() {
            true => self.draft.comment(tag("CLIP")),
            false => self.draft.contents.push("a look-at".into()),
        }
    }

    /// A game loads a package's first setup, so the springs that a VRM file brings are copied into this one.
    fn own_setup(&mut self) {
        let rig = &self.body.rig;
        let Ok(own) = rig.find_document(DocumentKind::Setup, Some("vrm")) else { return };
        let before = self.draft.text.lines().filter(|line| !line.starts_with("tag ")).chain(own.text.lines());
        match Setup::parse(Some(rig), None, before.collect::<Vec<_>>().join("\n")) {
            Ok(_) => {
                self.draft.section("The spring bones and node constraints of the rig's file.");
                own.text.lines().for_each(|line| self.draft.line(line));
                self.draft.contents.push("the file's spring bones and node constraints".into());
            }
            Err(cause) => self.draft.note(format_args!(
                "The rig's own setup {} is not part of this one: {cause}",
                shown(&own.name)
            )),
        }
    }
}
