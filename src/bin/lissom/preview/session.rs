//! One page's connection: it answers the page's requests, and tells it what has changed. `page/protocol.d.ts`
//! describes the messages.

use super::assets::Assets;
use super::controller::{Controls, set_parameter};
use super::frame::{Frame, GizmoGroup, Model, Role};
use super::recording::{Capture, Recording};
use super::reload::Status;
use super::simulation::Simulation;
use super::{Shared, clips, diagram, findings, lock, retargeting};
use lissom::animator::{Handover, PlayOptions};
use lissom::glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::error::Error;
use std::io::ErrorKind;
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;
use tungstenite::{Message, WebSocket};

/// How often a connection without requests looks for a reload.
const POLL: Duration = Duration::from_millis(25);
/// A state that is clicked is entered with this fade.
const FADE: Handover = Handover::Fade(0.2);

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Request {
    /// It is answered with a frame or with a failure.
    Frame {
        of: Subject,
        gizmos: Vec<GizmoGroup>,
    },
    DescribeClip {
        clip: String,
    },
    SetParameter {
        name: String,
        value: f64,
    },
    /// Without a name, it stops the slot's play.
    PlaySlot {
        slot: usize,
        name: Option<String>,
    },
    EnterState {
        state: usize,
    },
    SetHandle {
        name: String,
        is_on: bool,
        position: Option<Vec3>,
    },
    Seek {
        tick: u64,
    },
    /// Makes a change of the controls show while the page is paused.
    Refresh,
    /// Starts again, with the graph of this name.
    Restart {
        graph: String,
    },
    /// The next binary message is the capture.
    NameCapture {
        name: String,
    },
    CloseRecording,
    RunChecks,
    OpenFinding {
        index: usize,
    },
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Subject {
    Rest,
    Clip { clip: String, time: f64, onion_skins: bool },
    Live { ticks: u8, seconds: f32, controls: Controls },
    Recording { tick: u64 },
    Retargeting { source: usize, clip: usize, time: f64 },
}

/// All that is made from one version of the assets.
struct Loaded {
    assets: Arc<Assets>,
    model: Model,
    clips: Vec<clips::Entry>,
    simulation: Simulation,
    recording: Option<Recording>,
    /// The revision of the findings that the page has.
    findings_sent: u64,
}

pub struct Session<'a> {
    socket: WebSocket<TcpStream>,
    shared: &'a Shared,
    status_sent: Option<Status>,
    version_sent: u64,
    loaded: Option<Loaded>,
    graph: String,
    /// The capture that is open, which is replayed again after a reload.
    capture_name: String,
    capture: Option<Arc<[u8]>>,
}

impl<'a> Session<'a> {
    pub fn new(socket: WebSocket<TcpStream>, shared: &'a Shared) -> Self {
        let (name, capture) = shared.capture.clone().unzip();
        let (graph, capture_name) = (String::new(), name.unwrap_or_default());
        Self {
            socket,
            shared,
            status_sent: None,
            version_sent: 0,
            loaded: None,
            graph,
            capture_name,
            capture,
        }
    }

    /// Ends when the connection does.
    pub fn run(mut self) -> Result<()> {
        self.socket.get_ref().set_read_timeout(Some(POLL))?;
        self.send("title", super::file_name(&self.shared.arguments.sources.input.file))?;
        loop {
            let sent = self.send_changes();
            self.report(sent, false)?;
            match self.socket.read() {
                Ok(Message::Text(text)) => {
                    let request = serde_json::from_str(&text);
                    // The page waits for the answer to a frame, also to one that could not be read.
                    let ends_frame = matches!(request, Ok(Request::Frame { .. }) | Err(_));
                    let answered = request.map_err(Into::into).and_then(|request| self.answer(request));
                    self.report(answered, ends_frame)?;
                }
                Ok(Message::Binary(bytes)) => {
                    let opened = self.open_capture(bytes[..].into());
                    self.report(opened, false)?;
                }
                Ok(_) => {}
                Err(tungstenite::Error::Io(error))
                    if matches!(
                        error.kind(),
                        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                    ) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn send(&mut self, kind: &str, body: impl Serialize) -> Result<()> {
        Ok(self.socket.send(Message::text(json!({ "type": kind, "body": body }).to_string()))?)
    }

    /// Tells the page of a failure, unless it is the connection's own.
    fn report(&mut self, result: Result<()>, ends_frame: bool) -> Result<()> {
        match result {
            Err(error) if !error.is::<tungstenite::Error>() => {
                self.send("failure", json!({ "message": error.to_string(), "ends_frame": ends_frame }))
            }
            other => other,
        }
    }

    fn send_changes(&mut self) -> Result<()> {
        // The status is read first, so that the page has the assets by the time that it says the cook is over.
        let status = lock(&self.shared.status).clone();
        let assets = lock(&self.shared.assets).clone();
        if let Some(assets) = assets.filter(|assets| assets.version != self.version_sent) {
            self.version_sent = assets.version;
            self.load(assets, true)?;
        }
        if self.status_sent.as_ref() != Some(&status) {
            self.send("status", &status)?;
            self.status_sent = Some(status);
        }
        let Some(loaded) = &mut self.loaded else { return Ok(()) };
        let results = Some(lock(&loaded.assets.checks.0)).filter(|it| it.revision != loaded.findings_sent);
        let Some(results) = results.map(|results| results.clone()) else { return Ok(()) };
        loaded.findings_sent = results.revision;
        self.send("findings", results)
    }

    fn load(&mut self, assets: Arc<Assets>, continues: bool) -> Result<()> {
        let (name, graph) = assets.graph(&self.graph);
        let (mut simulation, clips) = (Simulation::new(&assets, graph)?, clips::list(&assets, graph)?);
        let (model, speeds) = (Model::new(&assets.rig)?, simulation.speeds());
        let meshes = assets.rig.meshes().iter().map(|mesh| crate::view::data::triangles(mesh));
        let description = json!({
            "version": assets.version,
            "joints": retargeting::joints(&assets.rig),
            "meshes": meshes.collect::<Vec<_>>(),
            "scale": assets.scale(),
            "clips": clips,
            "default_clip": assets.rig.default_clip().map(|clip| clip.name()),
            "graphs": assets.graphs.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            "graph_name": name,
            "has_default_graph": assets.has_default_graph,
            "graph": diagram::describe(graph, Some(1.25 * speeds[1]))?,
            "speeds": speeds,
            "retargets": assets.cook.details.retargets.iter().map(retargeting::describe).collect::<Value>(),
            "warnings": assets.warnings().collect::<Vec<_>>(),
        });
        let old = self.loaded.take().filter(|_| continues);
        let continued = old.map_or(Ok(()), |old| simulation.continue_from(old.simulation));
        self.loaded = Some(Loaded { assets, model, clips, simulation, recording: None, findings_sent: 0 });
        self.send("assets", description)?;
        self.capture.take().map_or(Ok(()), |bytes| self.open_capture(bytes))?;
        Ok(continued?)
    }

    fn open_capture(&mut self, bytes: Arc<[u8]>) -> Result<()> {
        let (loaded, name) =
            (self.loaded.as_ref().ok_or("no character has loaded yet")?, self.capture_name.clone());
        let capture = Capture::new(&loaded.assets.rig, &bytes).map_err(|cause| format!("{name}: {cause}"))?;
        self.capture = Some(bytes);
        self.open(Recording::Capture(Box::new(capture)), &name)
    }

    fn open(&mut self, recording: Recording, title: &str) -> Result<()> {
        let description = recording.describe(title)?;
        if let Some(loaded) = &mut self.loaded {
            loaded.recording = Some(recording);
        }
        self.send("recording", description)
    }

    fn answer(&mut self, request: Request) -> Result<()> {
        let loaded = self.loaded.as_mut().ok_or("no character has loaded yet")?;
        let (assets, simulation) = (loaded.assets.clone(), &mut loaded.simulation);
        match request {
            Request::Frame { of, gizmos } => self.socket.send(Message::binary(loaded.frame(of, &gizmos)?))?,
            Request::DescribeClip { clip } => {
                let description = clips::find(&loaded.clips, &clip)?.describe(&assets)?;
                self.send("clip", description)?;
            }
            Request::SetParameter { name, value } => set_parameter(simulation.edit(), &name, value)?,
            Request::PlaySlot { slot, name } => {
                let animator = simulation.edit();
                match (name, animator.slot_play(slot)?) {
                    (Some(name), _) => _ = animator.play_slot(slot, &name, &PlayOptions::default())?,
                    (None, play) => play.map_or(Ok(()), |play| animator.stop_play(play, None))?,
                }
            }
            Request::EnterState { state } => simulation.edit().play(state, FADE, None)?,
            Request::SetHandle { name, is_on, position } => simulation.set_handle(&name, is_on, position),
            Request::Seek { tick } => simulation.seek(tick)?,
            Request::Refresh => _ = simulation.edit(),
            Request::Restart { graph } => {
                self.graph = graph;
                self.load(assets, false)?;
            }
            Request::NameCapture { name } => self.capture_name = name,
            Request::CloseRecording => self.capture = None,
            Request::RunChecks => findings::start(&assets)?,
            Request::OpenFinding { index } => {
                let finding = lock(&assets.checks.0).findings.get(index).cloned();
                let found = finding.and_then(|finding| Some((finding.excerpt?, finding.title)));
                let (excerpt, title) = found.ok_or("the finding no longer exists")?;
                self.capture = None;
                self.open(Recording::Excerpt(excerpt), &title)?;
            }
        }
        Ok(())
    }
}

impl Loaded {
    fn frame(&mut self, subject: Subject, gizmos: &[GizmoGroup]) -> Result<Vec<u8>> {
        let (model, mut frame) = (&mut self.model, Frame::default());
        match subject {
            Subject::Rest => {
                model.pose.set_rest();
                frame.add_figure(Role::Character, model, Affine3A::IDENTITY)?;
            }
            Subject::Clip { clip, time, onion_skins } => {
                clips::find(&self.clips, &clip)?.add_poses(&mut frame, model, time, onion_skins)?;
            }
            Subject::Retargeting { source, clip, time } => {
                retargeting::add_poses(&mut frame, model, &self.assets, [source, clip], time)?;
            }
            Subject::Live { ticks, seconds, controls } => {
                self.simulation.advance(controls, ticks, seconds.clamp(0.0, 0.1))?;
                return Ok(self.simulation.to_message(model, gizmos)?);
            }
            Subject::Recording { tick } => {
                return Ok(self
                    .recording
                    .as_mut()
                    .ok_or("no recording is open")?
                    .show(tick, model, gizmos)?);
            }
        }
        Ok(frame.into_message(json!({})))
    }
}
