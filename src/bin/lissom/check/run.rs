//! Plays one script, takes every measurement, and tells the clips' own faults from the others.

use super::body::ClipSampler;
use super::fault::{Fault, Kind, Thresholds};
use super::feet::FootWatcher;
use super::measure::continuity::{Change, Discontinuity, Moment, Step, Watcher};
use super::measure::largest;
use super::player::{Context, Player, Source, Subject};
use super::script::Script;
use lissom::Result;
use std::collections::VecDeque;

/// A fault counts as a transition's until this many seconds after its end.
const AFTERMATH: f64 = 0.1;
/// A blend in which a clip's weight changes by more than this in a second moves the feet as a transition does.
const FADING_WEIGHT: f64 = 1.0;
/// So does orientation warping that turns the legs by more than so many radians a second.
const SLOWEST_TURN: f64 = 0.5;
/// A blend may bend a limb this many radians further back than its clips do.
const BEND_MARGIN: f32 = 0.09;
/// The times after a switch at which a clip that was replaced still counts for a bend.
const CARRIED_SECONDS: [f64; 4] = [0.0, 0.02, 0.04, 0.06];
/// A clip's own pop explains one that is up to this many times as large, as it may be on a limb that is posed
/// differently.
const POP_MARGIN: f32 = 3.0;
/// In the finest step around a pop, a clip that plays on moves by less than this many seconds.
const LONGEST_FINE_STEP: f64 = 0.02;

/// The transition that is under way, or else the lowest layer's state.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub from: Option<usize>,
    pub state: usize,
    /// Seconds since that state was entered.
    pub time: f64,
}

pub struct Run {
    pub faults: Vec<Fault>,
    /// For each frame.
    pub places: Vec<Place>,
}

struct Runner<'a> {
    subject: &'a Subject<'a>,
    thresholds: &'a Thresholds,
    script: &'a Script,
    /// Each layer's state, and the one that it last left.
    layers: Vec<Place>,
    /// The speed of the fastest clip in each recent frame. The root keeps its velocity through a transition.
    top_speeds: VecDeque<f32>,
    /// The clips of the last frame, and of the last one before the inertialization that is under way.
    last_sources: Vec<Source>,
    inertialized: Vec<Source>,
    /// The angle of the legs' orientation warp in the last frame.
    warp_angle: f32,
    /// The seconds since that, or a blend, last changed quickly.
    steady_seconds: f64,
    run: Run,
}

pub fn play(subject: &Subject, script: &Script, thresholds: &Thresholds) -> Result<Run> {
    let (player, first) = Player::new(subject, script)?;
    let run = Run { faults: Vec::new(), places: Vec::new() };
    let (layers, top_speeds, last_sources, inertialized) = Default::default();
    let steady_seconds = f64::INFINITY;
    let mut runner = Runner {
        subject,
        thresholds,
        script,
        layers,
        top_speeds,
        last_sources,
        inertialized,
        warp_angle: player.warp_angle(),
        steady_seconds,
        run,
    };
    runner.note_place(&player)?;
    runner.note_top_speed(&player, &first.context);
    let mut feet: Vec<_> = (0..subject.body.soles.len()).map(FootWatcher::new).collect();
    let mut watcher = Watcher::new(player, first, script.rate, thresholds.continuity())?;
    for frame in 1..=script.frames {
        let before = watcher.latest().clone();
        watcher.play_frame()?;
        let (player, after) = (&watcher.motion, watcher.latest());
        runner.note_place(player)?;
        runner.note_top_speed(player, &after.context);
        runner.check_root(frame, player);
        runner.note_sources(player, &after.context);
        runner.note_leg_turn(player);
        runner.check_bends(frame, after);
        runner.check_keys(frame, &after.context);
        for foot in &mut feet {
            foot.step(
                (subject, thresholds),
                (frame, 1.0 / script.rate, runner.feet_are_in_transition()),
                [&before, after],
                &mut runner.run.faults,
            );
        }
    }
    feet.iter_mut().for_each(|foot| foot.lift(subject, thresholds, &mut runner.run.faults));
    watcher.found.iter().try_for_each(|found| runner.add_discontinuity(found))?;

    // A pop is also a change of velocity, and moves the feet.
    let mut run = runner.run;
    let is_pop = |fault: &&Fault| matches!(fault.kind, Kind::Pop | Kind::UnclosedLoop);
    let pops: Vec<u64> = run.faults.iter().filter(is_pop).map(|fault| fault.frame).collect();
    let is_near_pop = |fault: &Fault| pops.iter().any(|pop| pop.abs_diff(fault.frame) <= 2);
    run.faults
        .retain(|fault| !(matches!(fault.kind, Kind::VelocityJump | Kind::FootSlide) && is_near_pop(fault)));
    Ok(run)
}

impl Runner<'_> {
    fn add(&mut self, kind: Kind, frame: u64, (joint, size): (usize, f32), own: Option<(usize, f64)>) {
        self.run.faults.push(Fault { kind, frame, joint, size, angle: None, own });
    }

    fn note_place(&mut self, player: &Player) -> Result<()> {
        for layer in 0..self.script.graph.layers().len() {
            let current = player.animator.current_state(layer)?;
            let place = Place { from: None, state: current.state, time: current.time };
            match self.layers.get_mut(layer) {
                Some(last) if last.state == place.state && last.time < place.time => last.time = place.time,
                Some(last) => *last = Place { from: Some(last.state), ..place },
                None => {
                    // The first values may already have started a transition.
                    let left = player
                        .animator
                        .active_states()
                        .filter(|state| state.layer == layer && !state.is_current);
                    self.layers.push(Place { from: left.last().map(|left| left.state), ..place });
                }
            }
        }
        let changing = self.layers.iter().filter(|place| self.is_changing(place, AFTERMATH));
        let newest = changing.min_by(|a, b| a.time.total_cmp(&b.time));
        let lowest = player.animator.plan().layers().first().map_or(0, |planned| planned.layer);
        self.run.places.push(newest.copied().unwrap_or(Place { from: None, ..self.layers[lowest] }));
        Ok(())
    }

    fn note_leg_turn(&mut self, player: &Player) {
        let turn = player.warp_angle() - std::mem::replace(&mut self.warp_angle, player.warp_angle());
        if f64::from(turn.abs()) * self.script.rate > SLOWEST_TURN {
            self.steady_seconds = 0.0;
        }
    }

    /// A foot that a transition has released takes a while to return to the animation.
    fn feet_are_in_transition(&self) -> bool {
        let release =
            self.subject.body.setup.as_ref().map_or(0.0, |setup| setup.parts().footing.release_time);
        self.steady_seconds <= release.into()
            || self.layers.iter().any(|place| self.is_changing(place, release.into()))
    }

    /// Whether a layer's transition is under way, or has ended in the last `seconds`.
    fn is_changing(&self, place: &Place, seconds: f64) -> bool {
        let duration = |from| self.subject.outline.handover_seconds(from, place.state);
        place.from.is_some_and(|from| place.time <= duration(from) + seconds)
    }

    fn note_top_speed(&mut self, player: &Player, context: &Context) {
        let speeds = context.sources.iter().map(|source| {
            let (rate, stride) = player.nominal_rate(source.state);
            self.subject.profiles[source.clip].top_root_speed * rate.abs() as f32 * stride
        });
        let states = self.subject.outline.states.iter();
        let longest =
            states.flat_map(|state| &state.exits).map(|exit| exit.handover.seconds()).fold(0.0, f64::max);
        self.top_speeds.truncate(self.script.frames_in(longest) as usize + 1);
        self.top_speeds.push_front(speeds.fold(0.0, f32::max));
    }

    fn note_sources(&mut self, player: &Player, context: &Context) {
        let last = std::mem::replace(&mut self.last_sources, context.sources.clone());
        let is_fading = context.sources.iter().any(|source| {
            let earlier =
                self.subject.predecessor(source, &last).map_or(source.weight, |(earlier, _)| earlier.weight);
            f64::from((source.weight - earlier).abs()) * self.script.rate > FADING_WEIGHT
        });
        self.steady_seconds = if is_fading { 0.0 } else { self.steady_seconds + 1.0 / self.script.rate };
        if player.animator.plan().is_inertializing() {
            let has_ended = |source: &Source| self.subject.predecessor(source, &context.sources).is_none();
            self.inertialized.extend(last.into_iter().filter(has_ended));
        } else {
            self.inertialized.clear();
        }
    }

    fn check_root(&mut self, frame: u64, player: &Player) {
        let speed = (player.animator.root_motion().translation.length() * self.script.rate) as f32;
        // A match state is steered to the speeds that the stick has asked for in the last second.
        let sticks = self.script.sticks.iter().take(frame as usize).rev().take(self.script.rate as usize);
        let speeds = self.top_speeds.iter().copied().chain(sticks.map(|stick| stick.length()));
        if speed > speeds.fold(0.0, f32::max) + self.thresholds.max_root_spike {
            self.add(Kind::RootSpeedSpike, frame, (0, speed), None);
        }
    }

    fn check_bends(&mut self, frame: u64, moment: &Moment<Context>) {
        let (subject, most) = (self.subject, self.thresholds.backward_bend());
        // Inertialization carries on the motion of the clips that it has replaced.
        let carried = self.inertialized.iter().flat_map(|source| {
            CARRIED_SECONDS
                .map(|seconds| Source { time: (source.time + source.pace * seconds).max(0.0), ..*source })
        });
        // An additive clip has no bend of its own: that depends on the pose beneath it.
        let sources = moment.context.sources.iter().copied().chain(carried);
        let sources: Vec<_> =
            sources.filter(|source| !subject.profiles[source.clip].clip.is_additive()).collect();
        for (index, hinge) in subject.body.hinges.iter().enumerate() {
            let angle = hinge.backward_angle(&moment.sample);
            let own = sources.iter().map(|source| {
                ((source.clip, source.time), subject.profiles[source.clip].backward_angle(index, source.time))
            });
            let Some((clip, own)) = largest(own) else { return };
            let is_carried = own > most && !self.inertialized.is_empty();
            let is_added = angle > own + if is_carried { own } else { BEND_MARGIN };
            if angle > most && (is_added || own > most) {
                self.add(Kind::BackwardBend, frame, (hinge.joints[1], angle), (!is_added).then_some(clip));
            }
        }
    }

    /// Reports the glitches that the heavier clips have played in this frame.
    fn check_keys(&mut self, frame: u64, context: &Context) {
        for source in context.sources.iter().filter(|source| source.weight >= 0.5) {
            let earlier = source.time - source.pace / self.script.rate;
            let played = earlier.min(source.time)..earlier.max(source.time);
            for glitch in self.subject.profiles[source.clip]
                .glitches
                .iter()
                .filter(|glitch| played.contains(&glitch.time))
            {
                self.add(glitch.kind, frame, (glitch.joint, glitch.size), Some((source.clip, glitch.time)));
            }
        }
    }

    fn add_discontinuity(&mut self, found: &Discontinuity<Context>) -> Result<()> {
        let (frame, joint) = ((found.time as u64 + 1).min(self.script.frames), found.joint);
        match &found.change {
            Change::VelocityJump(size) => self.add(Kind::VelocityJump, frame, (joint, *size), None),
            &Change::Pop { metres, radians, ref around } => {
                let (kind, own) = self.popping_clip([metres, radians], around)?.unzip();
                let kind = kind.unwrap_or(Kind::Pop);
                self.run.faults.push(Fault { kind, frame, joint, size: metres, angle: Some(radians), own });
            }
        }
        Ok(())
    }

    /// The clip that pops by itself between two moments, if that explains a pop of this distance and angle.
    fn popping_clip(
        &self,
        pop: [f32; 2],
        [before, after]: &[Context; 2],
    ) -> Result<Option<(Kind, (usize, f64))>> {
        let (subject, tolerances) = (self.subject, self.thresholds.continuity());
        let excess =
            |[metres, radians]: [f32; 2]| (metres / tolerances.distance).max(radians / tolerances.angle);
        let mut pops = Vec::new();
        for source in &after.sources {
            let earlier = subject.predecessor(source, &before.sources);
            let Some((earlier, moved)) = earlier.filter(|(_, moved)| moved.abs() < LONGEST_FINE_STEP) else {
                continue;
            };
            let mut sampler = ClipSampler::new(&subject.body.rig, &subject.profiles[source.clip].clip)?;
            let mut extent =
                |from: f64, to: f64| Ok(Step::between(&sampler.at(from)?, &sampler.at(to)?).extent());
            // The step after it shows how much of this one is ordinary motion.
            let [step, next]: [Result<_>; 2] =
                [extent(earlier.time, source.time), extent(source.time, source.time + moved)];
            let has_wrapped = (source.time - earlier.time - moved).abs() > LONGEST_FINE_STEP;
            let kind = if has_wrapped { Kind::UnclosedLoop } else { Kind::Pop };
            pops.push(((kind, (source.clip, earlier.time)), source.weight * (excess(step?) - excess(next?))));
        }
        Ok(largest(pops).filter(|(_, own)| own * POP_MARGIN >= excess(pop)).map(|(clip, _)| clip))
    }
}
