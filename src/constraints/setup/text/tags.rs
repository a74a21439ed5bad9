//! The statement that puts a goal over a span of a clip.

use super::{Parser, angle, at_line, error_text, length, turn};
use crate::asset::Clip;
use crate::constraints::{Face, Frame, Goal, GoalKind, Name, Sight, Subject, SurfacePoint, Tag, TagTrack};
use crate::error::Result;
use crate::ik::{Chain, Method, Pole};
use crate::math::quat;
use crate::words::{Parsed, Words, options, time, vector};
use glam::{Quat, Vec2, Vec3};
use std::sync::Arc;

const FACES: [(&str, Face); 7] = {
    use Face::*;
    [
        ("side", Side),
        ("top", Top),
        ("bottom", Bottom),
        ("front", Front),
        ("back", Back),
        ("left", Left),
        ("right", Right),
    ]
};
const METHODS: [(&str, Method); 4] = [
    ("translate", Method::Translate),
    ("two-bone", Method::TwoBone),
    ("ccd", Method::Ccd),
    ("fabrik", Method::Fabrik),
];

const FRAMES: &str = "world|character|model|joint|slot|provided|socket|surface|limb";
const COMMON: [&str; 17] = [
    FRAMES,
    "of",
    "at",
    "turn",
    "metric",
    "trajectory",
    "offset",
    "moves",
    "ramps",
    "ease",
    "additive",
    "priority",
    "label",
    "lod",
    "weight",
    "max-weight",
    "full-body",
];
const REACH: [&str; 6] = ["from", "through", "method", "softness", "stretch", "pole"];

/// A kind's name, whether it moves a chain to a place, and the options that only it has.
type Kind = (&'static str, bool, &'static [&'static str]);

const KINDS: [(&str, Kind); 5] = [
    ("position", ("position", true, &["region"])),
    ("orientation", ("orientation", false, &["tolerance"])),
    ("grip", ("grip", true, &["region", "tolerance"])),
    ("distance", ("distance", true, &["range"])),
    (
        "aim",
        (
            "aim",
            false,
            &[
                "from",
                "pole",
                "forward",
                "up",
                "max-angle",
                "max-yaw",
                "max-pitch",
                "give-up",
                "turn-speed",
                "spread",
                "deviation",
            ],
        ),
    ),
];

/// A tag's line as it is being read.
struct Draft {
    tag: Tag,
    /// The effector's socket, and its rotation relative to its joint.
    socket: Option<String>,
    mount: Quat,
    /// The name that the frame refers to, and the slot to look it up in.
    site: String,
    slot: Name,
    region: Vec3,
    tolerance: f32,
    range: Option<[f32; 2]>,
    sight: Sight,
}

impl Parser<'_> {
    pub(super) fn tag_tracks(&self, lines: Vec<(usize, Words)>) -> Result<Vec<Arc<TagTrack>>> {
        let mut tracks: Vec<(&Clip, Vec<Tag>)> = Vec::new();
        for (line, mut words) in lines {
            let (clip, tags) = self.tags(&mut words).map_err(at_line(line))?;
            match tracks.iter_mut().find(|(known, _)| known.name() == clip.name()) {
                Some((_, earlier)) => earlier.extend(tags),
                None => tracks.push((clip, tags)),
            }
        }
        tracks.iter().map(|(clip, tags)| TagTrack::new(self.rig, clip, tags)).collect()
    }

    fn tags(&self, words: &mut Words) -> Parsed<(&Clip, Vec<Tag>)> {
        let clip = self.rig.find_clip(&words.name("a clip")?).map_err(error_text)?;
        let [start, end] =
            [time(words)?, time(words)?].map(|time| if time.is_finite() { time } else { clip.duration() });
        let (kind, reaches, own_options) = words.one_of(&KINDS)?;
        let mut draft = self.draft(&words.name("a socket or joint")?, start, end)?;
        let known = [&COMMON[..], if reaches { &REACH } else { &[] }, own_options].concat();
        options(words, &known, |option, words| self.option(&mut draft, option, words))?;
        self.settle_frame(&mut draft)?;

        let Draft { tag, region, tolerance, sight, mount, .. } = draft;
        let (place, facing) = (GoalKind::Position { region }, GoalKind::Orientation { tolerance });
        let kinds = match kind {
            "position" => vec![place],
            "orientation" => vec![facing],
            "grip" => vec![place, facing],
            "aim" => vec![GoalKind::Aim(Sight {
                forward: quat::rotate(mount, sight.forward),
                up: quat::rotate(mount, sight.up),
                ..sight
            })],
            _ => vec![
                draft
                    .range
                    .map(|[min, max]| GoalKind::Distance { min, max })
                    .ok_or("a distance needs its 'range'")?,
            ],
        };
        let finish = |kind| {
            let mut goal = Goal { kind, ..tag.goal };
            if kind == facing && !goal.is_additive {
                goal.target.rotation = quat::mul(goal.target.rotation, mount.conjugate());
            }
            let checked = tag.check_span(clip.duration()).and(goal.checked(self.rig.skeleton()));
            checked.map(|_| Tag { goal, ..tag }).map_err(error_text)
        };
        Ok((clip, kinds.into_iter().map(finish).collect::<Parsed<_>>()?))
    }

    fn draft(&self, effector: &str, start: f64, end: f64) -> Parsed<Draft> {
        let socket = self.parts.sockets.iter().find(|socket| socket.name == effector);
        let joint = match socket {
            Some(socket) => socket.joint.ok_or_else(|| format!("socket '{effector}' is on no joint"))?,
            None => self
                .rig
                .skeleton()
                .find_joint(effector)
                .map_err(|error| format!("{error}, and no such socket"))?,
        };
        let offset = socket.map_or(Vec3::ZERO, |socket| socket.position);
        Ok(Draft {
            tag: Tag::new(
                Goal { offset, ..Goal::position(Chain::new(joint), Frame::Character, Vec3::ZERO) },
                start,
                end,
            ),
            socket: socket.map(|socket| socket.name.clone()),
            mount: socket.map_or(Quat::IDENTITY, |socket| socket.rotation),
            site: String::new(),
            slot: Name::NONE,
            region: Vec3::ZERO,
            tolerance: 0.0,
            range: None,
            sight: Sight::new(Vec3::Z),
        })
    }

    fn option(&self, draft: &mut Draft, option: &str, words: &mut Words) -> Parsed<()> {
        let (goal, sight) = (&mut draft.tag.goal, &mut draft.sight);
        let mut site = |words: &mut Words, what| {
            draft.site = words.name(what)?;
            Parsed::Ok(Name::new(&draft.site))
        };
        match option {
            "world" => goal.frame = Frame::World,
            "character" => goal.frame = Frame::Character,
            "model" => goal.frame = Frame::Model,
            "joint" => goal.frame = Frame::Joint(self.joint(words)?),
            "slot" => goal.frame = Frame::slot(site(words, "a slot")?),
            "provided" => goal.frame = Frame::Provided(site(words, "a frame's name")?),
            "socket" => goal.frame = Frame::Socket(site(words, "a socket")?),
            "limb" => {
                goal.frame = Frame::Limb {
                    slot: Name::NONE,
                    limb: site(words, "a limb")?,
                    fraction: words.number("a fraction")?,
                }
            }
            "surface" => {
                let (shape, face) = (site(words, "a shape")?, words.one_of(&FACES)?);
                let point =
                    SurfacePoint { shape, face, uv: Vec2::new(words.number("u")?, words.number("v")?) };
                goal.frame = Frame::Surface { slot: Name::NONE, point };
            }
            "of" => draft.slot = Name::new(&words.name("a slot")?),
            "at" => goal.target.position = vector(words)?,
            "turn" => goal.target.rotation = turn(words)?,
            "metric" => goal.is_metric = true,
            "trajectory" => {
                let name = words.name("a trajectory")?;
                let known = self.parts.trajectories.iter().find(|trajectory| trajectory.name() == name);
                goal.trajectory = known
                    .map(|_| Name::new(&name))
                    .ok_or(format!("there is no trajectory named '{name}'"))?;
            }
            "offset" => goal.offset += quat::rotate(draft.mount, vector(words)?),
            "moves" if words.one_of(&[("root", true), ("socket", false)])? => {
                goal.subject = Subject::Root(Some(goal.chain.end))
            }
            "moves" => {
                goal.subject =
                    Subject::Socket(Name::new(draft.socket.as_ref().ok_or("only a socket can slide")?))
            }
            "ramps" => {
                (draft.tag.ramp_in, draft.tag.ramp_out) = (words.number("seconds")?, words.number("seconds")?)
            }
            "ease" => (goal.ease_in, goal.ease_out) = (words.number("seconds")?, words.number("seconds")?),
            "additive" => goal.is_additive = true,
            "priority" => goal.priority = words.number("a whole number")?,
            "label" => goal.label = Name::new(&words.name("a label")?),
            "lod" => {
                (goal.min_lod, goal.max_lod) =
                    (words.number("a whole number")?, words.number("a whole number")?)
            }
            "weight" => goal.weight = words.number("a weight")?,
            "max-weight" => goal.max_weight = words.number("a weight")?,
            "from" => goal.chain.root = Some(self.joint(words)?),
            "through" => goal.chain.mid = Some(self.joint(words)?),
            "method" => goal.chain.method = words.one_of(&METHODS)?,
            "full-body" if self.parts.full_body.is_some() => goal.chain.method = Method::FullBody,
            "full-body" => return Err("a full-body tag needs a `full-body` statement in the setup".into()),
            "softness" => goal.chain.softness = words.number("a share from 0 to 1")?,
            "stretch" => goal.chain.max_stretch = words.number("a factor")?,
            "pole" => goal.pole = Some(Pole::Direction(vector(words)?)),
            "region" => draft.region = vector(words)?,
            "tolerance" => draft.tolerance = angle(words)?,
            "range" => draft.range = Some([length(words)?, length(words)?]),
            "forward" => sight.forward = vector(words)?,
            "up" => sight.up = vector(words)?,
            "max-angle" => sight.max_angle = angle(words)?,
            "max-yaw" => sight.max_yaw = angle(words)?,
            "max-pitch" => sight.max_pitch = angle(words)?,
            "give-up" => sight.give_up_angle = angle(words)?,
            "turn-speed" => sight.turn_speed = angle(words)?,
            "deviation" => {
                (sight.deviation, sight.deviation_distance) =
                    (Vec2::new(angle(words)?, angle(words)?), length(words)?)
            }
            _ => {
                for (at, share) in sight.spread.iter_mut().enumerate() {
                    *share = if at == 0 || words.is_at_number() { words.number("a share")? } else { 0.0 };
                }
            }
        }
        Ok(())
    }

    /// Attaches the frame to its slot or, without a slot, checks that this body has the named part.
    fn settle_frame(
        &self,
        Draft { tag: Tag { goal, .. }, site, slot: of, mount, socket, .. }: &mut Draft,
    ) -> Parsed<()> {
        let (parts, is_own) = (&self.parts, *of == Name::NONE);
        if let (Subject::Socket(_), Some(socket)) =
            (goal.subject, parts.sockets.iter().find(|known| Some(&known.name) == socket.as_ref()))
        {
            goal.offset = quat::rotate(mount.conjugate(), goal.offset - socket.position);
        }
        let missing = match &mut goal.frame {
            Frame::Surface { slot, .. } | Frame::Limb { slot, .. } if !is_own => {
                *slot = *of;
                None
            }
            &mut Frame::Socket(socket) if !is_own => {
                goal.frame = Frame::socket(*of, socket);
                None
            }
            _ if !is_own => return Err("'of' goes with a socket, a surface or a limb".into()),
            Frame::Socket(_) => parts.sockets.iter().all(|socket| socket.name != *site).then_some("socket"),
            Frame::Limb { .. } => parts.limbs.iter().all(|limb| limb.name != *site).then_some("limb"),
            Frame::Surface { point, .. } => {
                let shapes = || parts.shapes.iter();
                match shapes()
                    .find(|shape| shape.name == *site)
                    .or_else(|| shapes().find(|shape| shape.tags.contains(site)))
                {
                    Some(shape) if shape.solid.faces().contains(&point.face) => None,
                    Some(shape) => {
                        let faces = FACES.iter().filter(|(_, face)| shape.solid.faces().contains(face));
                        let faces: Vec<_> = faces.map(|&(name, _)| name).collect();
                        return Err(format!("the faces of shape '{}' are: {}", shape.name, faces.join(", ")));
                    }
                    None => Some("shape or tag"),
                }
            }
            _ => None,
        };
        missing.map_or(Ok(()), |what| Err(format!("there is no {what} named '{site}'")))
    }
}
