//! Runs a graph's logic: slots, event windows, damped and buffered parameters, nested machines and selections.
//!
//! A tick calls [`Control`] before and after each substep. A graph without logic has none of this state, and takes
//! none of this code.

mod carry;
mod nested;
mod requests;
pub(super) mod slots;
mod timing;
mod values;
mod windows;

use super::events::{Event, EventKind, Events};
use super::graph::Graph;
use super::layer::LayerState;
use super::substep::Substep;
use crate::error::Result;
use crate::pose::sources::{HostPose, Sources};
use crate::record::{self, Reader, Writer};
use slots::{Notice, Play};
use std::sync::Arc;
use windows::OpenWindow;

/// One character's logic.
#[derive(Debug)]
pub(super) struct Logic {
    pub(super) state: LogicState,
    /// That state and the values as they were before a trial run of the tick.
    pub(super) backup: (LogicState, Box<[f64]>),
    /// `None` if the graph's lists take only clips.
    pub(super) sources: Option<Sources>,
    /// The ends of windows and plays that a swap could not carry over. The next tick delivers them.
    pub(super) orphans: Vec<Event>,
    /// The graphs that have the names of those events.
    pub(super) old_graphs: Vec<Arc<Graph>>,
}

/// What a checkpoint holds of the logic, besides its hidden values.
#[derive(Debug)]
pub(super) struct LogicState {
    /// For each slot.
    pub(super) plays: Box<[Option<Play>]>,
    /// The handle of the newest play.
    last_play: u32,
    /// The slots' events that have yet to be delivered.
    notices: Vec<Notice>,
    windows: Vec<OpenWindow>,
}

/// What a tick of the logic reads and changes.
pub(super) struct Control<'a> {
    pub(super) graph: &'a Graph,
    pub(super) layers: &'a mut [LayerState],
    /// The parameters, then the hidden values.
    pub(super) values: &'a mut [f64],
    pub(super) state: &'a mut LogicState,
    /// The tick's seconds times the animator's rate.
    pub(super) step: f64,
}

/// Takes the logic's events. In a trial run it only counts them.
pub(super) struct EventSink<'a> {
    pub(super) events: Option<&'a mut Events>,
    pub(super) count: &'a mut u64,
    /// The offsets in the tick at which the substep starts and ends.
    pub(super) span: [f64; 2],
}

impl EventSink<'_> {
    /// `share` says how far into the substep it happens.
    fn emit(&mut self, share: f64, event: Event) {
        let [start, end] = self.span;
        *self.count = self.count.saturating_add(1);
        if let Some(events) = &mut self.events {
            events.insert(Event { offset: (start + share * (end - start)).min(end), ..event });
        }
    }
}

impl Logic {
    pub(super) fn new(graph: &Graph) -> Box<Self> {
        let backup = (LogicState::new(graph), graph.logic.values[..].into());
        let poses = graph.logic.poses.iter().map(|_| HostPose::new(graph.rig.skeleton())).collect();
        let sources = graph.features.sources.then(|| Sources { poses, legs: graph.logic.legs.clone() });
        Box::new(Self {
            state: LogicState::new(graph),
            backup,
            sources,
            orphans: Vec::new(),
            old_graphs: Vec::new(),
        })
    }

    #[inline]
    pub(super) fn sources(logic: &Option<Box<Self>>) -> Option<&Sources> {
        logic.as_ref()?.sources.as_ref()
    }

    pub(super) fn poses(&self) -> &[HostPose] {
        self.sources.as_ref().map_or(&[], |sources| &sources.poses)
    }

    pub(super) fn poses_mut(&mut self) -> &mut [HostPose] {
        self.sources.as_mut().map_or(&mut [], |sources| &mut sources.poses)
    }
}

impl LogicState {
    fn new(graph: &Graph) -> Self {
        Self {
            plays: vec![None; graph.logic.slots.len()].into(),
            last_play: 0,
            notices: Vec::with_capacity(slots::notice_capacity(graph)),
            windows: Vec::with_capacity(graph.logic.window_capacity),
        }
    }

    /// Like `clone_from`, but keeps the lists' capacities.
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.plays.copy_from_slice(&other.plays);
        self.last_play = other.last_play;
        self.notices.clone_from(&other.notices);
        self.windows.clone_from(&other.windows);
    }

    /// The most bytes that [`LogicState::write`] writes.
    pub(super) fn largest_size(graph: &Graph) -> usize {
        record::largest_size::<(u32, usize, usize)>()
            + graph.logic.slots.len() * record::largest_size::<Option<Play>>()
            + slots::notice_capacity(graph) * record::largest_size::<Notice>()
            + graph.logic.window_capacity * record::largest_size::<OpenWindow>()
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.put(&self.last_play);
        self.plays.iter().for_each(|play| writer.put(play));
        writer.put_list(self.notices.iter());
        writer.put_list(self.windows.iter());
    }

    pub(super) fn read(&mut self, graph: &Graph, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let last_play = reader.take()?;
        self.last_play = if is_dry_run { self.last_play } else { last_play };
        for (play, slot) in self.plays.iter_mut().zip(&graph.logic.slots) {
            let saved: Option<Play> = reader.take()?;
            if saved.is_some_and(|saved| !saved.is_valid(graph, slot.layer)) {
                return Err(Reader::DAMAGED);
            }
            *play = if is_dry_run { *play } else { saved };
        }
        let limits = [(slots::MAX_UNREPORTED, "slot event"), (graph.logic.window_capacity, "open window")];
        reader
            .take_vec(&mut self.notices, limits[0], is_dry_run, |notice: &Notice| notice.is_valid(graph))?;
        reader
            .take_vec(&mut self.windows, limits[1], is_dry_run, |window: &OpenWindow| window.is_valid(graph))
    }
}

impl Control<'_> {
    /// Brings all that follows from the layers and the parameters up to date, without moving anything.
    pub(super) fn settle(&mut self) {
        self.activate_machines();
        self.follow();
        self.drive_values();
        if self.drive_parameters() {
            self.follow();
        }
    }

    pub(super) fn begin_tick(&mut self, is_first: bool) {
        self.damp_parameters();
        self.activate_machines();
        if is_first {
            self.pick_first_points();
            self.settle();
            (0..self.layers.len()).for_each(|layer| self.place_timed_state(layer));
        }
    }

    /// Delivers the events of the moment at which a substep starts. Returns the most seconds that it may last. `left`
    /// is the rest of the tick.
    pub(super) fn begin_move(&mut self, left: f64, sink: &mut EventSink) -> f64 {
        self.drive_times(left.copysign(self.step));
        let until_edge = self.reconcile_windows(sink);
        self.deliver_notices(sink);
        self.complete_plays(0.0, sink);
        if self.drive_values() {
            return 0.0;
        }
        until_edge
            .min(self.until_slot_change())
            .min(self.until_trigger_expires())
            .min(self.until_machine_ends())
    }

    /// Delivers the events of the substep that the layers have just made.
    pub(super) fn end_move(&mut self, substep: Substep, sink: &mut EventSink) {
        self.cross_windows(substep.seconds, sink);
        self.complete_plays(1.0, sink);
        self.expire_triggers(substep.seconds);
        self.drive_values();
        self.drive_parameters();
        self.weigh_layers();
    }
}

/// An event of a state that none of its clips fires.
fn state_event(graph: &Graph, kind: EventKind, name: u32, state: u16) -> Event {
    Event { kind, ..Event::of_state(name, graph.state(state).layer, state, 1.0) }
}
