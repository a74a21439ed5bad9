//! Chooses a clip for each part of the graph.

use super::body::Body;
use super::motion::{Motion, Stride};
use super::names::{self, Role};
use super::text::shown;
use lissom::{Clip, Result, authoring};
use std::sync::Arc;

/// So many clips are measured in search of one for a role.
const MOST_TRIES: usize = 12;
/// A gait must be this many times as fast as the one below it, to be worth a place in the graph.
const LEAST_SPEED_RATIO: f32 = 1.15;

pub struct Chosen<'a> {
    pub role: &'static str,
    /// The name of the cooked clip. It is the role's, unless another clip has that.
    pub name: String,
    pub source: &'a str,
    pub motion: Motion<'a>,
}

pub struct Gait<'a> {
    pub clip: Chosen<'a>,
    /// In metres a second.
    pub speed: f32,
    /// `None` if it could not be measured, so that the speed is a placeholder.
    pub stride: Option<Stride>,
}

#[derive(Default)]
pub struct Clips<'a> {
    pub idle: Option<Chosen<'a>>,
    /// From slow to fast.
    pub gaits: Vec<Gait<'a>>,
    pub jump: Option<Chosen<'a>>,
    pub fall: Option<Chosen<'a>>,
    pub land: Option<Chosen<'a>>,
    pub actions: Vec<Chosen<'a>>,
    /// What could not be guessed.
    pub notes: Vec<String>,
}

struct Chooser<'a> {
    body: &'a Body,
    /// The clips that a state can play.
    clips: Vec<&'a Arc<Clip>>,
}

impl<'a> Chooser<'a> {
    /// The clips whose names fit, best first. Of equal ones, that of the later file comes first.
    fn named(&self, role: &Role) -> Vec<&'a Arc<Clip>> {
        let mut ranked: Vec<_> =
            self.clips.iter().filter_map(|&clip| Some((role.rank(clip.name())?, clip))).collect();
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, clip)| clip).take(MOST_TRIES).collect()
    }

    fn chosen(&self, role: &'static str, source: &'a Clip, motion: Motion<'a>) -> Chosen<'a> {
        let names = (1..).map(|number| if number == 1 { role.into() } else { format!("{role}_{number}") });
        // A clip that is cut down leaves the whole one in the package.
        let is_cut = motion.clip.duration() < source.duration();
        let mut free =
            names.filter(|name| name == source.name() && !is_cut || self.body.rig.find_clip(name).is_err());
        Chosen { role, name: free.next().unwrap_or_default(), source: source.name(), motion }
    }

    /// The first of the clips that moves and can be prepared, or else the first that can.
    fn first(&self, role: &'static str, clips: &[&'a Arc<Clip>], loops: bool) -> Result<Option<Chosen<'a>>> {
        let mut still = None;
        for &clip in clips {
            let motion = Motion::new(self.body, clip).in_place()?;
            let Some(motion) = (if loops { motion.looped()? } else { Some(motion) }) else { continue };
            if !motion.is_still()? {
                return Ok(Some(self.chosen(role, clip, motion)));
            }
            still = still.or(loops.then(|| self.chosen(role, clip, motion)));
        }
        Ok(still)
    }

    fn play(&self, role: &Role, loops: bool) -> Result<Option<Chosen<'a>>> {
        self.first(role.name, &self.named(role), loops)
    }

    fn measured_gait(&self, role: &'static str, clips: &[&'a Arc<Clip>]) -> Result<Option<Gait<'a>>> {
        for &clip in clips {
            if let Some((motion, stride)) = Motion::new(self.body, clip).as_gait()? {
                let (clip, speed) = (self.chosen(role, clip, motion), stride.velocity.length());
                return Ok(Some(Gait { clip, speed, stride: Some(stride) }));
            }
        }
        Ok(None)
    }

    fn gaits(&self, notes: &mut Vec<String>) -> Result<Vec<Gait<'a>>> {
        let (mut gaits, mut unmeasured) = (Vec::<Gait>::new(), Vec::new());
        for (role, speed) in &names::GAITS {
            let mut clips = self.named(role);
            clips.retain(|clip| gaits.iter().chain(&unmeasured).all(|gait| gait.clip.source != clip.name()));
            match self.measured_gait(role.name, &clips)? {
                Some(gait) => gaits.push(gait),
                None => unmeasured.extend(self.first(role.name, &clips, true)?.map(|clip| Gait {
                    clip,
                    speed: *speed,
                    stride: None,
                })),
            }
        }
        if gaits.is_empty() && !unmeasured.is_empty() {
            notes.push(
                "The clips' speeds could not be measured, so those here are a person's usual ones.".into(),
            );
            return Ok(unmeasured);
        }
        for gait in unmeasured {
            notes.push(format!(
                "The clip {} is left out, because no forward stride was found in it.",
                shown(gait.clip.source)
            ));
        }
        if gaits.is_empty() {
            let unknown = self.clips.iter().copied().filter(|clip| names::is_unknown(clip.name()));
            let unknown: Vec<_> =
                unknown.take(if self.body.legs.is_empty() { 0 } else { MOST_TRIES }).collect();
            for clip in unknown {
                gaits.extend(self.measured_gait("walk", &[clip])?);
                if !gaits.is_empty() {
                    notes.push(format!(
                        "No clip is named as a walk or a run. {} takes steps, so it stands in.",
                        shown(clip.name())
                    ));
                    break;
                }
            }
        }
        gaits.sort_by(|a, b| a.speed.total_cmp(&b.speed));
        gaits.dedup_by(|faster, slower| {
            let is_alike = faster.speed < LEAST_SPEED_RATIO * slower.speed;
            let [faster, slower] = [faster.clip.source, slower.clip.source].map(shown);
            notes.extend(is_alike.then(|| {
                format!("The clip {faster} is left out, because it is hardly faster than {slower}.")
            }));
            is_alike
        });
        Ok(gaits)
    }

    /// For a rig without a clip that is named as an idle.
    fn stand_in_idle(
        &self,
        slowest: Option<&Gait<'a>>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Chosen<'a>>> {
        let Some(gait) = slowest else {
            let default = self.body.rig.default_clip().map(|clip| clip.name());
            let mut clips = self.clips.clone();
            clips.sort_by_key(|clip| (!names::is_unknown(clip.name()), Some(clip.name()) != default));
            clips.truncate(MOST_TRIES);
            let idle = self.first("idle", &clips, true)?;
            notes.push(match &idle {
                Some(idle) => format!("No clip is named as an idle, so {} stands in.", shown(idle.source)),
                None if clips.is_empty() => {
                    "There are no clips, so it holds the rest pose. Name clip files after the rig's.".into()
                }
                None => "No clip can loop as an idle, so it holds the rest pose.".into(),
            });
            return Ok(idle);
        };
        let source = self.body.rig.find_clip(gait.clip.source)?;
        notes
            .push(format!("No clip is named as an idle, so one pose of {} stands in.", shown(source.name())));
        Ok(Some(self.chosen("idle", source, Motion::new(self.body, source).as_stance()?)))
    }
}

impl<'a> Clips<'a> {
    pub fn choose(body: &'a Body) -> Result<Self> {
        let is_playable = |clip: &&Arc<Clip>| !clip.is_additive() && authoring::word(clip.name()).is_some();
        let chooser = Chooser { body, clips: body.rig.clips().iter().filter(is_playable).collect() };
        let mut notes = Vec::new();
        let (gaits, mut idle) = (chooser.gaits(&mut notes)?, chooser.play(&names::IDLE, true)?);
        if idle.is_none() {
            idle = chooser.stand_in_idle(gaits.first(), &mut notes)?;
        }
        if gaits.is_empty() && !chooser.clips.is_empty() {
            notes.push("No walk or run was found, so the speed changes nothing yet.".into());
        }
        let (jump, fall) = (chooser.play(&names::JUMP, false)?, chooser.play(&names::FALL, true)?);
        let land = chooser.play(&names::LAND, false)?.filter(|_| fall.is_some());
        let actions = names::ACTIONS.iter().filter_map(|role| chooser.play(role, false).transpose());
        let mut clips =
            Self { idle, gaits, jump, fall, land, actions: actions.collect::<Result<_>>()?, notes };
        clips.add_markers(body);
        Ok(clips)
    }

    /// Clips that play in step must repeat one order of markers. A walk and a gallop do not, so they share only the
    /// footfalls of one leg.
    fn add_markers(&mut self, body: &Body) {
        let order = |gait: &Gait| {
            let footfalls = gait.stride.iter().flat_map(|stride| &stride.footfalls);
            let mut legs: Vec<usize> = footfalls.map(|&(_, leg)| leg).collect();
            let first = legs.iter().position(|&leg| leg == 0).unwrap_or(0);
            legs.rotate_left(first);
            legs
        };
        let alternates = |legs: Vec<usize>| !legs.is_empty() && legs.chunks(2).all(|pair| pair == [0, 1]);
        let all_alternate = self.gaits.iter().map(order).all(alternates) && !body.anatomy.is_quadruped;
        for Gait { clip, stride, .. } in &mut self.gaits {
            let (footfalls, motion) = (stride.iter().flat_map(|stride| &stride.footfalls), &mut clip.motion);
            if !motion.clip.notes().markers.is_empty() {
                continue;
            } else if all_alternate {
                motion.settings.push("footfalls".into());
            } else {
                let marker = |&(time, _): &(f64, usize)| {
                    format!("marker {} {}", body.legs[0].name, super::text::rounded(time, 3))
                };
                motion.settings.extend(footfalls.filter(|&&(_, leg)| leg == 0).map(marker));
            }
        }
    }

    /// The clips in which the character stands or travels.
    pub fn on_foot(&self) -> impl Iterator<Item = &Chosen<'a>> {
        self.idle.iter().chain(self.gaits.iter().map(|gait| &gait.clip))
    }

    pub fn all(&self) -> impl Iterator<Item = &Chosen<'a>> {
        self.on_foot().chain(&self.jump).chain(&self.fall).chain(&self.land).chain(&self.actions)
    }
}
