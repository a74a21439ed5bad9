//! The parts of the body that the three files are about.

use super::Result;
use super::shapes::Surface;
use super::text::rounded;
use lissom::Rig;
use lissom::authoring::{self, Anatomy, Limb, Piece, SetupWriter};
use lissom::constraints::{Footing, Setup};
use lissom::glam::Vec3;
use lissom::ik::{JointLimit, LimitShape};
use std::sync::Arc;

/// The leg, in metres, that the default footing suits.
const HUMAN_LEG: f32 = 0.85;
/// Longer than the default, so that a foot has lifted before it catches up with a walk that starts slowly.
const RELEASE_TIME: f32 = 0.3;
/// A paw is the first joint of a leg that is below this share of the hip's height.
const PAW_HEIGHT: f32 = 0.3;

pub struct Leg {
    pub name: String,
    /// The joints that IK bends. In an animal's leg of more bones, they are those just above the paw.
    pub hip: usize,
    pub knee: usize,
    pub ankle: usize,
    /// Of all its bones, in metres.
    length: f32,
}

pub struct Body {
    pub rig: Arc<Rig>,
    /// The rig in a rest pose that stands on the floor, if its own does not.
    standing: Option<Arc<Rig>>,
    pub anatomy: Anatomy,
    /// The joints at rest, in character space.
    pub positions: Vec<Vec3>,
    pub forward: Vec3,
    limits: Vec<JointLimit>,
    pub legs: Vec<Leg>,
    pub surface: Surface,
    /// The mean length of its legs, or else half the skeleton's size, in metres.
    pub size: f32,
    /// A setup with the legs, for contact detection.
    pub feet: Option<Arc<Setup>>,
    /// What `lissom check` watches on it.
    pub watched: crate::check::body::Body,
}

pub fn text(text: impl ToString) -> Piece {
    Piece::Text(text.to_string())
}

impl Body {
    pub fn guess(rig: &Arc<Rig>) -> Result<Self> {
        let positions: Vec<Vec3> =
            authoring::placed_rest(rig).iter().map(|it| it.translation.into()).collect();
        // A rig of blend shapes alone has no joints.
        let (forward, limits) =
            if positions.is_empty() { (Vec3::Z, Vec::new()) } else { authoring::facing_and_limits(rig)? };
        let [low, high] =
            [Vec3::min, Vec3::max].map(|end| positions.iter().copied().reduce(end).unwrap_or_default());
        let mut body = Self {
            rig: rig.clone(),
            standing: authoring::standing_rig(rig),
            anatomy: Anatomy::of(rig),
            size: Some(0.5 * low.distance(high)).filter(|size| *size > 1e-3).unwrap_or(1.0),
            positions,
            forward,
            limits,
            legs: Vec::new(),
            surface: Surface::at_rest(rig)?,
            feet: None,
            watched: crate::check::body::Body::new(rig, None, &[])?,
        };
        body.legs = body.find_legs().unwrap_or_default();
        let length = body.legs.iter().map(|leg| leg.length).sum::<f32>();
        if length > 1e-3 {
            body.size = length / body.legs.len() as f32;
            body.feet = Setup::parse(Some(body.standing()), None, body.leg_lines().join("\n")).ok();
        }
        if body.feet.is_none() {
            body.legs.clear();
        } else if body.stands() {
            let limits: Vec<_> =
                body.limit_lines().into_iter().map(|line| body.writer().line(line)).collect();
            let setup = Setup::parse(Some(rig), body.feet.as_deref(), limits.join("\n"));
            body.watched = crate::check::body::Body::new(rig, setup.ok().or(body.feet.clone()), &[])?;
        }
        Ok(body)
    }

    pub fn standing(&self) -> &Rig {
        self.standing.as_ref().unwrap_or(&self.rig)
    }

    /// Whether the rest pose stands on the floor, as foot placement needs.
    pub fn stands(&self) -> bool {
        let is_down = |leg: &Leg| (-0.05..0.5).contains(&(self.positions[leg.ankle].y / self.size));
        self.standing.is_none() && self.legs.iter().all(is_down)
    }

    pub fn hips(&self) -> usize {
        self.anatomy.hips.map_or(0, |[highest, _]| highest)
    }

    /// A joint, its parent, and so on.
    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(joint), |&joint| self.rig.skeleton().parent(joint))
    }

    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        (parent..self.positions.len()).filter(move |&joint| self.rig.skeleton().parent(joint) == Some(parent))
    }

    /// Along the bones.
    fn length(&self, top: usize, end: usize) -> f32 {
        let bones = self.lineage(end).zip(self.lineage(end).skip(1)).take_while(|&(joint, _)| joint != top);
        bones.map(|(joint, parent)| self.positions[joint].distance(self.positions[parent])).sum()
    }

    /// Whether a word can stand for a joint's name. None can for a name such as `=`.
    pub fn can_name(&self, joint: usize) -> bool {
        let line = self.writer().line(vec![text("socket any on"), Piece::Joint(joint)]);
        Setup::parse(Some(&self.rig), None, line).is_ok()
    }

    pub fn writer(&self) -> SetupWriter<'_> {
        let mut writer = SetupWriter::new(&self.rig);
        writer.is_rounded = true;
        writer
    }

    /// All of them or none, since a body cannot be placed on some of its feet.
    fn find_legs(&self) -> Option<Vec<Leg>> {
        let [left, right] = &self.anatomy.sides;
        let limbs = match self.anatomy.is_quadruped {
            true => vec![
                ("hind_l", &left.leg),
                ("hind_r", &right.leg),
                ("fore_l", &left.arm),
                ("fore_r", &right.arm),
            ],
            false => vec![("left", &left.leg), ("right", &right.leg)],
        };
        limbs.into_iter().map(|(name, limb)| self.leg(name, limb)).collect()
    }

    fn leg(&self, name: &str, limb: &Limb) -> Option<Leg> {
        let is_chain = |&[hip, knee, end]: &[usize; 3]| {
            self.lineage(end).any(|it| it == knee) && self.lineage(knee).any(|it| it == hip)
        };
        let [hip, knee, end] = limb.whole().filter(is_chain)?;
        // An animal's third joint is often its hock, high above the paw.
        let mut below = std::iter::successors(Some(end), |&joint| self.children(joint).next());
        let paw = below.find(|&joint| self.positions[joint].y < PAW_HEIGHT * self.positions[hip].y);
        let ankle = paw.filter(|_| self.anatomy.is_quadruped).unwrap_or(end);
        let (length, parent) = (self.length(hip, ankle), |joint| self.rig.skeleton().parent(joint));
        // Two-bone IK is steady where FABRIK, on the whole leg, would flip the hock.
        let [hip, knee] = if ankle == end { [hip, knee] } else { [parent(parent(ankle)?)?, parent(ankle)?] };
        let leg = Leg { name: name.into(), hip, knee, ankle, length };
        [hip, knee, ankle].into_iter().all(|joint| self.can_name(joint)).then_some(leg)
    }

    /// How far the sole is on the ground behind and ahead of the ankle. It curves up before the mesh ends.
    fn sole(&self, leg: &Leg) -> [f32; 2] {
        let foot = self.surface.points(|joint| self.lineage(joint).any(|it| it == leg.ankle));
        let along = foot.iter().map(|point| (point.position - self.positions[leg.ankle]).dot(self.forward));
        match along.clone().reduce(f32::min).zip(along.reduce(f32::max)) {
            Some((back, front)) => [-back, front].map(|end| (0.65 * end).clamp(0.0, 0.25 * self.size)),
            None => [0.045, 0.15].map(|share| share * self.size),
        }
    }

    /// The setup's `limit` lines, for knees, elbows, the neck and the head. They count from a rest pose that stands.
    pub fn limit_lines(&self) -> Vec<Vec<Piece>> {
        let anatomy = &self.anatomy;
        let limbs = anatomy.sides.iter().flat_map(|side| [&side.leg, &side.arm]);
        let middles = limbs.filter_map(Limb::whole).map(|[_, middle, _]| middle);
        // The joint from which IK swings a leg must be free to turn sideways.
        let hinges = middles.filter(|&joint| self.legs.iter().all(|leg| leg.hip != joint));
        let joints = hinges.chain(anatomy.neck.iter().copied()).chain(anatomy.head).filter(|_| self.stands());
        let line = |limit: &JointLimit| {
            let [x, y, z] = (limit.frame * Vec3::X).to_array().map(|it| rounded(it, 3));
            let [low, high, swing] =
                [limit.twist_min, limit.twist_max, limit.swing.x].map(|angle| rounded(angle.to_degrees(), 0));
            let range = match limit.shape {
                LimitShape::Hinge => format!("hinge {x} {y} {z} {low} {high}"),
                _ => format!("cone {x} {y} {z} {swing} twist {low} {high}"),
            };
            vec![text("limit"), Piece::Joint(limit.joint), text(range)]
        };
        joints.filter_map(|joint| self.limits.iter().find(|limit| limit.joint == joint)).map(line).collect()
    }

    /// The setup's `leg` lines, and a `footing` for the body's size.
    pub fn leg_lines(&self) -> Vec<String> {
        let (writer, parent) = (self.writer(), |joint| self.rig.skeleton().parent(joint));
        let line = |leg: &Leg| {
            let mut pieces = vec![text("leg"), text(&leg.name), Piece::Joint(leg.ankle)];
            if [parent(leg.ankle), parent(leg.knee)] != [Some(leg.knee), Some(leg.hip)] {
                pieces.extend([text("from"), Piece::Joint(leg.hip), text("through"), Piece::Joint(leg.knee)]);
            }
            if !self.anatomy.is_quadruped {
                let [heel, ball] = self.sole(leg);
                pieces.extend([text("heel"), Piece::Length(None, heel)]);
                if self.children(leg.ankle).next().is_none() {
                    pieces.extend([text("ball"), Piece::Length(None, ball)]);
                }
            }
            writer.line(pieces)
        };
        let (mut lines, scale) = (Vec::from_iter(self.legs.iter().map(line)), self.size / HUMAN_LEG);
        let mut footing = format!("footing release-time {RELEASE_TIME}");
        if !(0.7..1.4).contains(&scale) {
            let usual = Footing::default();
            let sized = [
                ("max-drop", usual.max_drop),
                ("max-drift", usual.max_drift),
                ("plant-height", usual.plant_height),
                ("release-height", usual.release_height),
                ("plant-speed", usual.plant_speed),
            ];
            footing.extend(sized.map(|(option, value)| format!(" {option} {}", rounded(value * scale, 3))));
        }
        lines.push(footing);
        lines
    }
}
