//! Saves and restores the runtime state of an animator, together with that of its constraint stack.

use super::Animator;
use super::animator::Progress;
use super::graph::StateChange;
use super::inertia::Scratch;
use super::layer::{MAX_PLAYING, PlayingState};
use super::root::Root;
use super::warp::Warping;
use crate::constraints::Constraints;
use crate::error::{Result, require};
use crate::record::{Reader, Writer};

const FORMAT: [u8; 4] = *b"LSA1";
const SAVED: &str = "the saved state";

fn require_valid(is_valid: bool) -> Result<()> {
    if is_valid { Ok(()) } else { Err(Reader::DAMAGED) }
}

impl Animator {
    /// The bytes that [`Animator::save_state`] would write now.
    pub fn state_size(&self, stack: Option<&Constraints>) -> usize {
        Writer::size(|writer| self.write_state(writer, stack))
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
        self.events.clear();
        self.forget_poses();
        self.replan();
        self.record_state();
        Ok(())
    }

    pub(super) fn write_state(&self, writer: &mut Writer, stack: Option<&Constraints>) {
        writer.put(&(FORMAT, self.graph.id, stack.is_some()));
        writer.put(&(self.progress, self.root, self.warping.as_deref()));
        self.parameters.iter().for_each(|value| writer.put(value));
        for layer in &self.layers {
            writer.put(&(layer.weight, layer.locked_until, layer.request));
            writer.put_list(layer.playing.iter());
        }
        if let Some(scratch) = self.scratch.as_ref().filter(|_| self.progress.decay.is_active()) {
            scratch.offset.write(writer);
        }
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
        let (progress, root, warping): (Progress, Root, Option<Warping>) = reader.take()?;
        let is_time = |seconds: f64| seconds.is_finite() && seconds >= 0.0;
        require_valid(
            progress.decay.is_valid()
                && (progress.rate as f32).is_finite()
                && progress.unsolved.is_none_or(is_time),
        )?;
        require_valid(root.is_valid() && warping.is_none_or(|warping| warping.is_valid(self.layers.len())))?;
        if !is_dry_run {
            (self.progress, self.root) = (progress, root);
            self.warping.iter_mut().for_each(|own| **own = warping.unwrap_or_default());
        }
        for value in &mut self.parameters {
            let saved: f64 = reader.take()?;
            require_valid((saved as f32).is_finite())?;
            *value = if is_dry_run { *value } else { saved };
        }
        let is_blending = self.read_layers(reader)?;
        if !is_dry_run {
            std::mem::swap(&mut self.layers, &mut self.earlier);
        }
        if is_blending || progress.decay.is_active() {
            let scratch = self.scratch.get_or_insert_with(|| Scratch::new(&self.graph));
            progress.decay.is_active().then(|| scratch.offset.read(reader, is_dry_run)).transpose()?;
        }
        stack.map_or(Ok(()), |stack| stack.read_state(reader, is_dry_run))
    }

    /// Reads the layers into `earlier`, and returns whether any layer is fading or about to.
    fn read_layers(&mut self, reader: &mut Reader) -> Result<bool> {
        let graph = &*self.graph;
        for (index, layer) in self.earlier.iter_mut().enumerate() {
            (layer.weight, layer.locked_until, layer.request) = reader.take()?;
            let is_own = |change: StateChange| {
                graph.layers[index].states.contains(&change.to.into()) && change.check().is_ok()
            };
            require_valid((0.0..=1.0).contains(&layer.weight) && layer.request.is_none_or(is_own))?;
            layer.playing.clear();
            reader.take_list((MAX_PLAYING, "playing state"), |_, playing: PlayingState| {
                layer.playing.push(playing);
                require_valid(playing.is_valid(graph, index))
            })?;
            require_valid(!layer.playing.is_empty())?;
        }
        let will_blend = |change: StateChange| change.handover.seconds() > 0.0;
        Ok(self.earlier.iter().any(|layer| layer.playing.len() > 1 || layer.request.is_some_and(will_blend)))
    }
}
