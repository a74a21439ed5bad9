//! The rigs, graphs and setups of the game frame.

use crate::support::rigs;
use glam::Vec3;
use lissom::animator::{Graph, GraphOptions};
use lissom::constraints::Setup;
use lissom::cook::{CookOptions, cook};
use lissom::{LoadOptions, Rig, Source};
use std::ops::ControlFlow;
use std::sync::Arc;

const PROJECT: &str = "
clip walk
  root_motion translation
clip jog
  root_motion translation
clip atlas
  partial
clip run
  partial
";

const GRAPH: &str = "
parameter speed float
mask upper
  subtree Spine1
clip sway from run additive frame run 0
layer body root_motion false
  state move blend1d speed
    point walk 0
    point jog 1
layer action mask upper weight 0.7
  state act clip atlas
layer sway additive mask upper weight 0.3
  state sway clip sway
";

const HUMANOID_GRAPH: &str = "
parameter speed float
parameter change trigger
mask upper
  subtree DEF-spine.002
mask arm
  subtree DEF-shoulder.R
clip sway from Idle_Talking_Loop additive frame Idle_Talking_Loop 0
layer body root_motion false
  state move blend1d speed
    point Walk_Loop 0
    point Jog_Fwd_Loop 1
  state crouch clip Crouch_Fwd_Loop
  transition move -> crouch fade 0.25 when change
  transition crouch -> move inertialize 0.25 when change
layer action mask upper weight 0.7
  state act clip Pistol_Idle_Loop
layer arm mask arm weight 0.5
  state torch clip Idle_Torch_Loop
layer sway additive mask upper weight 0.3
  state sway clip sway
";

pub struct Assets {
    pub rig: Arc<Rig>,
    pub graph: Arc<Graph>,
    pub setup: Arc<Setup>,
    /// The ends of the look-at's chain, and the head's forward axis.
    pub look: ([u32; 2], Vec3),
    /// Every fourth character reaches with it.
    pub hand: Option<u32>,
}

impl Assets {
    /// The cooked rig of 67 joints.
    pub fn game() -> Self {
        let (files, project) = (rigs::walker_files(&["walk", "jog", "run", "atlas"]), rigs::text(PROJECT));
        let mut options = CookOptions::default();
        (options.load.clip_files, options.load.skip_meshes) =
            (files[1..].iter().map(Into::into).collect(), true);
        options.project = Some(Source::Memory { name: "game.cook", bytes: project.as_bytes() });
        let cooked = cook(&files[0], &options, &mut drop, &mut |_| ControlFlow::Continue(())).unwrap();
        let package = Source::Memory { name: "game.lsr", bytes: &cooked.package };
        let rig = Rig::load(package, &LoadOptions::default(), &mut drop).unwrap();
        let setup = "leg left LeftFoot\nleg right RightFoot\nfooting pelvis Hips";
        let forward = if rigs::corpus().is_some() { Vec3::Y } else { Vec3::Z };
        Self::new(rig, [&rigs::text(GRAPH), setup], (["Spine3", "Head"], forward), None)
    }

    /// The glTF humanoid, with four layers and two states to change between.
    pub fn humanoid() -> Self {
        Self::on_humanoid(&rigs::text(HUMANOID_GRAPH), (["DEF-spine.003", "DEF-head"], Vec3::Z))
    }

    /// The same body as the hero of the action example. Its look-at aims the gun hand.
    pub fn hero() -> Self {
        let (graph, barrel) = match rigs::corpus() {
            Some(_) => (include_str!("../../assets/action_humanoid.graph"), Vec3::Y),
            None => (include_str!("../../assets/action.graph"), Vec3::NEG_Y),
        };
        Self::on_humanoid(graph, (["DEF-spine.001", "DEF-hand.R"], barrel))
    }

    fn on_humanoid(graph: &str, look: ([&str; 2], Vec3)) -> Self {
        let rig = rigs::load(&rigs::humanoid_files(), |options| options.skip_meshes = true);
        Self::new(rig, [graph, "leg left DEF-foot.L\nleg right DEF-foot.R"], look, Some("DEF-hand.L"))
    }

    fn new(rig: Arc<Rig>, [graph, setup]: [&str; 2], look: ([&str; 2], Vec3), hand: Option<&str>) -> Self {
        let joint = |name| rigs::joint(&rig, name) as u32;
        Self {
            graph: Graph::parse(&rig, graph, &GraphOptions::default()).unwrap(),
            setup: Setup::parse(Some(&rig), None, rigs::text(setup)).unwrap(),
            look: (look.0.map(joint), look.1),
            hand: hand.map(joint),
            rig,
        }
    }
}
