//! Chooses a clip for each part of the graph.

use super::body::Body;
use super::motion::{Motion, Stride};
use super::names::{self, Role};
use super::text::{rounded, shown};
use lissom::glam::Vec3;
use lissom::{Clip, Result, authoring};
use std::sync::Arc;

/// So many clips are measured in search of one for a role.
const MOST_TRIES: usize = 12;
/// A gait must be this many times as fast as the one below it, to be worth a place in the graph.
const LEAST_SPEED_RATIO: f32 = 1.15;
/// A walk and a run are kept even if they have faults.
const ESSENTIAL_GAITS: usize = 2;

pub struct Chosen<'a> {
    pub role: &'static str,
    /// The name of the cooked clip. It is the role's, unless another clip has that.
    pub name: String,
    pub source: &'a str,
    pub motion: Motion<'a>,
    pub loops: bool,
    /// What `lissom check` finds wrong with the clip itself.
    fault: Option<String>,
}

pub struct Gait<'a> {
    pub clip: Chosen<'a>,
    /// In metres a second.
    pub speed: f32,
    /// `None` if it could not be measured, so that the speed is a placeholder.
    pub stride: Option<Stride>,
    /// The phase at which it is most like standing.
    pub start: f64,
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

impl Chosen<'_> {
    fn left_out(&self, cause: &str) -> String {
        format!("The clip {} is left out, because {cause}.", shown(self.source))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Playback {
    Loop,
    Once,
    /// Once, and only until a fall takes over.
    TakeOff,
}

struct Chooser<'a> {
    body: &'a Body,
    /// The clips that a state can play.
    clips: Vec<&'a Arc<Clip>>,
}

impl<'a> Chooser<'a> {
    /// The clips whose names fit, best first.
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
        Chosen {
            role,
            name: free.next().unwrap_or_default(),
            source: source.name(),
            motion,
            loops: true,
            fault: None,
        }
    }

    /// The first of the clips that can be prepared. One that moves and has no fault comes before the others.
    fn first(
        &self,
        role: &'static str,
        clips: &[&'a Arc<Clip>],
        playback: Playback,
    ) -> Result<Option<Chosen<'a>>> {
        let (mut faulty, mut still, loops) = (None, None, playback == Playback::Loop);
        for &clip in clips {
            let motion = Motion::new(self.body, clip).in_place()?;
            let motion = match playback {
                Playback::Loop => motion.looped()?,
                Playback::Once => Some(motion),
                Playback::TakeOff => Some(motion.after_take_off()?),
            };
            let Some(motion) = motion else { continue };
            if motion.is_still()? {
                still = still.or(loops.then(|| self.chosen(role, clip, motion)));
                continue;
            }
            let chosen =
                Chosen { loops, fault: motion.fault(loops, Vec3::ZERO)?, ..self.chosen(role, clip, motion) };
            if chosen.fault.is_none() {
                return Ok(Some(chosen));
            }
            faulty = faulty.or(Some(chosen));
        }
        Ok(faulty.or(still))
    }

    fn play(&self, role: &Role, playback: Playback) -> Result<Option<Chosen<'a>>> {
        self.first(role.name, &self.named(role), playback)
    }

    /// The first of the clips that has a forward stride.
    fn measured_gait(&self, role: &'static str, clips: &[&'a Arc<Clip>]) -> Result<Option<Gait<'a>>> {
        for &clip in clips {
            let Some((motion, stride)) = Motion::new(self.body, clip).into_gait()? else { continue };
            let (fault, start) =
                (motion.fault(true, stride.velocity)?, motion.passing_time()? / motion.clip.duration());
            let clip = Chosen { fault, ..self.chosen(role, clip, motion) };
            return Ok(Some(Gait { clip, speed: stride.velocity.length(), stride: Some(stride), start }));
        }
        Ok(None)
    }

    /// From slow to fast.
    fn gaits(&self, notes: &mut Vec<String>) -> Result<Vec<Gait<'a>>> {
        let (mut gaits, mut unmeasured) = (Vec::<Gait>::new(), Vec::new());
        for &(ref role, speed) in &names::GAITS {
            let mut clips = self.named(role);
            clips.retain(|clip| gaits.iter().chain(&unmeasured).all(|gait| gait.clip.source != clip.name()));
            if let Some(gait) = self.measured_gait(role.name, &clips)? {
                gaits.push(gait);
            } else if let Some(clip) = self.first(role.name, &clips, Playback::Loop)? {
                unmeasured.push(Gait { clip, speed, stride: None, start: 0.0 });
            }
        }
        if gaits.is_empty() && !unmeasured.is_empty() {
            notes.push("The clips' speeds could not be measured, so they play at their own rate.".into());
            return Ok(unmeasured);
        }
        notes.extend(unmeasured.iter().map(|gait| gait.clip.left_out("no forward stride was found in it")));
        if gaits.is_empty() && !self.body.legs.is_empty() {
            let unknown = self.clips.iter().copied().filter(|clip| names::is_unknown(clip.name()));
            gaits.extend(self.measured_gait("walk", &Vec::from_iter(unknown.take(MOST_TRIES)))?);
            notes.extend(gaits.iter().map(|gait| {
                format!(
                    "No clip is named as a walk or a run. {} takes steps, so it stands in.",
                    shown(gait.clip.source)
                )
            }));
        }
        gaits.sort_by(|a, b| a.speed.total_cmp(&b.speed));
        gaits.dedup_by(|faster, slower| {
            let is_alike = faster.speed < LEAST_SPEED_RATIO * slower.speed;
            let cause = format!("it is hardly faster than {}", shown(slower.clip.source));
            notes.extend(is_alike.then(|| faster.clip.left_out(&cause)));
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
            let mut idle = self.first("idle", &clips, Playback::Loop)?;
            if idle.is_none() {
                idle = self.first("idle", &clips, Playback::Once)?;
            }
            notes.push(match &idle {
                Some(idle) => format!("No clip is named as an idle, so {} stands in.", shown(idle.source)),
                None => {
                    "There are no clips, so it holds the rest pose. Name clip files after the rig's.".into()
                }
            });
            return Ok(idle);
        };
        let source = self.body.rig.find_clip(gait.clip.source)?;
        notes
            .push(format!("No clip is named as an idle, so one pose of {} stands in.", shown(source.name())));
        let cycle = &gait.clip.motion;
        let pose =
            Motion::new(self.body, source).into_pose(cycle.start + gait.start * cycle.clip.duration())?;
        Ok(Some(self.chosen("idle", source, pose)))
    }
}

impl<'a> Clips<'a> {
    pub fn choose(body: &'a Body) -> Result<Self> {
        let is_playable = |clip: &&Arc<Clip>| !clip.is_additive() && authoring::word(clip.name()).is_some();
        let chooser = Chooser { body, clips: body.rig.clips().iter().filter(is_playable).collect() };
        let mut notes = Vec::new();
        let (gaits, mut idle) = (chooser.gaits(&mut notes)?, chooser.play(&names::IDLE, Playback::Loop)?);
        if idle.is_none() {
            idle = chooser.stand_in_idle(gaits.first(), &mut notes)?;
        }
        if gaits.is_empty() && !chooser.clips.is_empty() {
            notes.push("No walk or run was found, so the speed changes nothing yet.".into());
        }
        let fall = chooser.play(&names::FALL, Playback::Loop)?;
        let land = chooser.play(&names::LAND, Playback::Once)?.filter(|_| fall.is_some());
        let jump =
            chooser.play(&names::JUMP, if land.is_some() { Playback::TakeOff } else { Playback::Once })?;
        let actions = names::ACTIONS.iter().filter_map(|role| chooser.play(role, Playback::Once).transpose());
        let mut clips =
            Self { idle, gaits, jump, fall, land, actions: actions.collect::<Result<_>>()?, notes };
        clips.leave_out_faults();
        clips.add_markers(body);
        Ok(clips)
    }

    /// Leaves out the faulty clips that the graph can do without, and notes the others.
    fn leave_out_faults(&mut self) {
        let gaits =
            self.gaits.extract_if(ESSENTIAL_GAITS.min(self.gaits.len()).., |gait| gait.clip.fault.is_some());
        let actions = self.actions.extract_if(.., |clip| clip.fault.is_some());
        let found =
            |clip: &Chosen| Some(format!("`lissom check` finds a fault in it: {}", clip.fault.as_ref()?));
        let left_out = gaits.map(|gait| gait.clip).chain(actions);
        self.notes.extend(left_out.filter_map(|clip| Some(clip.left_out(&found(&clip)?))));
        let kept = |clip: &Chosen| {
            Some(format!("The clip {} is used, though {}.", shown(clip.source), found(clip)?))
        };
        self.notes.extend(Vec::from_iter(self.all().filter_map(kept)));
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
        let lands_in_all = |leg: &usize| self.gaits.iter().all(|gait| order(gait).contains(leg));
        let shared = (0..body.legs.len()).find(lands_in_all);
        // The names of a file's own markers would not match.
        if self.gaits.iter().any(|gait| !gait.clip.motion.clip.notes().markers.is_empty()) {
            return;
        }
        for Gait { clip, stride, .. } in &mut self.gaits {
            let footfalls =
                stride.iter().flat_map(|stride| &stride.footfalls).filter(|it| Some(it.1) == shared);
            let markers =
                footfalls.map(|&(time, leg)| format!("marker {} {}", body.legs[leg].name, rounded(time, 3)));
            match all_alternate {
                true => clip.motion.settings.push("footfalls".into()),
                false => clip.motion.settings.extend(markers),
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
