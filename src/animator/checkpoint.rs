//! Saves and restores the runtime state of an animator, together with that of its constraint stack.

use super::animator::{Animator, Progress};
use super::graph::StateChange;
use super::layer::{MAX_PLAYING, PlayingState};
use super::logic::LogicState;
use super::motion_matching::Matching;
use super::root::Root;
use super::steering::Steering;
use crate::constraints::Constraints;
use crate::error::{Result, require};
use crate::pose::sources::HostPose;
use crate::record::{self, Reader, Writer};

const FORMAT: [u8; 4] = *b"LSA2";
const SAVED: &str = "the saved state";

fn require_valid(is_valid: bool) -> Result<()> {
    if is_valid { Ok(()) } else { Err(Reader::DAMAGED) }
}

impl Animator {
    /// The bytes that [`Animator::save_state`] would write now.
    pub fn state_size(&self, stack: Option<&Constraints>) -> usize {
        Writer::size(|writer| self.write_state(writer, stack))
    }

    /// A size that [`Animator::state_size`] never exceeds without a stack, until the graph is swapped. With one,
    /// add the stack's own largest size.
    pub fn largest_state_size(&self) -> usize {
        let header = record::largest_size::<([u8; 4], u64, bool, Progress, Root, Option<Steering>)>();
        let layer =
            record::largest_size::<(f32, f64, Option<StateChange>, usize, [PlayingState; MAX_PLAYING])>();
        let lists = size_of_val(&*self.parameters) + self.layers.len() * layer;
        let logic = if self.graph.features.logic { LogicState::largest_size(&self.graph) } else { 0 };
        let logic = logic + self.graph.logic.poses.len() * HostPose::largest_size(self.graph.rig.skeleton());
        Writer::size(|_| ())
            + header
            + lists
            + logic
            + Matching::largest_size(&self.graph)
            + self.poser.largest_size(&self.graph)
    }

    /// Saves the runtime state: parameters, states, fades, inertial offsets, root motion and warp, plus the
    /// stack's state if one is given. Returns the number of bytes written.
    pub fn save_state(&self, stack: Option<&Constraints>, out: &mut [u8]) -> Result<usize> {
        Writer::save(out, |writer| self.write_state(writer, stack))
    }

    /// Restores a state that this version of Lissom saved from the same graph. Pass a stack if the state was
    /// saved with one. It clears the events and the poses kept for interpolation.
    pub fn restore_state(&mut self, mut stack: Option<&mut Constraints>, bytes: &[u8]) -> Result<()> {
        Reader::restore(bytes, |reader, is_dry_run| {
            self.read_state(reader, stack.as_deref_mut(), is_dry_run)
        })?;
        self.events.iter_mut().for_each(|events| events.clear());
        self.forget_poses();
        self.replan();
        self.record_state();
        Ok(())
    }

    pub(crate) fn write_state(&self, writer: &mut Writer, stack: Option<&Constraints>) {
        writer.put(&(FORMAT, self.graph.id, stack.is_some()));
        writer.put(&(self.progress, self.root, self.steering.as_deref()));
        self.parameters.iter().for_each(|value| writer.put(value));
        for layer in &self.layers {
            writer.put(&(layer.weight, layer.locked_until, layer.request));
            writer.put_list(layer.playing.iter());
            layer
                .playing
                .iter()
                .filter(|_| self.graph.logic.legs.is_some())
                .for_each(|playing| writer.put(&playing.stride));
        }
        if let Some(logic) = self.logic.as_ref().filter(|_| self.graph.features.logic) {
            logic.state.write(writer);
            logic.matching.iter().for_each(|matching| matching.write(writer));
            logic.poses().iter().for_each(|pose| pose.write(writer));
        }
        self.poser.write(writer);
        if let Some(stack) = stack {
            stack.write_state(writer);
        }
    }

    /// A dry run checks everything and changes nothing.
    fn read_state(
        &mut self,
        reader: &mut Reader,
        stack: Option<&mut Constraints>,
        is_dry_run: bool,
    ) -> Result<()> {
        let (format, graph, has_stack): ([u8; 4], u64, bool) = reader.take()?;
        require(format == FORMAT, SAVED, "an animator's, from this version of Lissom")?;
        require(graph == self.graph.id, SAVED, "from the same graph, joints and clip lengths")?;
        require(
            has_stack == stack.is_some(),
            SAVED,
            "restored with a constraint stack if and only if it was saved with one",
        )?;
        let (progress, root, steering): (Progress, Root, Option<Steering>) = reader.take()?;
        let is_time = |seconds: f64| seconds.is_finite() && seconds >= 0.0;
        require_valid((progress.rate as f32).is_finite() && progress.unsolved.is_none_or(is_time))?;
        require_valid(root.is_valid() && steering.is_none_or(|steering| steering.is_valid(&self.graph)))?;
        if !is_dry_run {
            (self.progress, self.root) = (progress, root);
            self.steering.iter_mut().for_each(|own| **own = steering.unwrap_or_default());
        }
        for value in &mut self.parameters {
            let saved: f64 = reader.take()?;
            require_valid((saved as f32).is_finite())?;
            *value = if is_dry_run { *value } else { saved };
        }
        if self.read_layers(reader, is_dry_run)? && is_dry_run && !self.graph.features.transitions {
            self.reserve_for_transitions();
        }
        if let Some(logic) = self.logic.as_mut().filter(|_| self.graph.features.logic) {
            logic.state.read(&self.graph, reader, is_dry_run)?;
            logic.matching.iter_mut().try_for_each(|it| it.read(&self.graph, reader, is_dry_run))?;
            logic.poses_mut().iter_mut().try_for_each(|pose| pose.read(reader, is_dry_run))?;
        }
        self.poser.read(&self.graph, reader, is_dry_run)?;
        stack.map_or(Ok(()), |stack| stack.read_state(reader, is_dry_run))
    }

    /// Returns whether any layer is fading or about to.
    fn read_layers(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<bool> {
        let (graph, mut is_blending) = (&*self.graph, false);
        for (index, layer) in self.layers.iter_mut().enumerate() {
            let (weight, locked_until, request): (f32, f64, Option<StateChange>) = reader.take()?;
            let is_own = |change: StateChange| {
                graph.layers[index].states.contains(&change.to.into()) && change.check().is_ok()
            };
            require_valid((0.0..=1.0).contains(&weight) && request.is_none_or(is_own))?;
            if !is_dry_run {
                (layer.weight, layer.locked_until, layer.request) = (weight, locked_until, request);
                layer.playing.clear();
            }
            let mut count = 0;
            reader.take_list((MAX_PLAYING, "playing state"), |_, playing: PlayingState| {
                count += 1;
                layer.playing.extend((!is_dry_run).then_some(playing));
                require_valid(playing.is_valid(graph, index))
            })?;
            require_valid(count > 0)?;
            for place in (0..count).filter(|_| graph.logic.legs.is_some()) {
                let stride = reader.take()?;
                layer
                    .playing
                    .get_mut(place)
                    .filter(|_| !is_dry_run)
                    .into_iter()
                    .for_each(|playing| playing.stride = stride);
            }
            is_blending |= count > 1 || request.is_some_and(|change| change.handover.seconds() > 0.0);
        }
        Ok(is_blending)
    }
}
