//! The binary message that holds one picture: the length of a JSON header, that header, and an array of floats.

use lissom::constraints::{GizmoKind, GizmoLabel, GizmoLine, GizmoSink};
use lissom::glam::{Affine3A, Mat4, Vec3};
use lissom::{Pose, Result, Rig, Skin, SkinFrame};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::Arc;

/// The gizmos that the page turns on and off together.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GizmoGroup {
    Goals,
    Limits,
    Shapes,
    Springs,
    Matching,
    Labels,
}

impl From<GizmoKind> for GizmoGroup {
    fn from(kind: GizmoKind) -> Self {
        match kind {
            GizmoKind::Limit => Self::Limits,
            GizmoKind::Shape | GizmoKind::Socket | GizmoKind::Body => Self::Shapes,
            GizmoKind::Spring | GizmoKind::Driver => Self::Springs,
            GizmoKind::Query | GizmoKind::Match => Self::Matching,
            _ => Self::Goals,
        }
    }
}

#[derive(Clone, Default)]
pub struct Gizmos {
    lines: Vec<GizmoLine>,
    labels: Vec<(GizmoKind, Vec3, String)>,
    /// Added to all that is drawn next.
    pub offset: Vec3,
}

impl GizmoSink for Gizmos {
    fn line(&mut self, mut line: GizmoLine) {
        line.ends = line.ends.map(|end| end + self.offset);
        self.lines.push(line);
    }

    fn label(&mut self, label: GizmoLabel) {
        self.labels.push((label.kind, label.position + self.offset, label.text.to_string()));
    }
}

/// A part of the floats: its start and its end.
type Span = [usize; 2];

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Character,
    /// Onion skins.
    Earlier,
    Later,
    /// The rig that clips are retargeted from.
    Source,
}

#[derive(Serialize)]
struct Figure {
    role: Role,
    joints: Span,
    /// Each mesh's positions and normals.
    meshes: Vec<[Span; 2]>,
}

/// All its positions are in the world, in metres.
#[derive(Default)]
pub struct Frame {
    floats: Vec<f32>,
    figures: Vec<Figure>,
    /// Two ends, then red, green, blue and alpha, for each line.
    lines: Span,
    labels: Vec<(Vec3, String)>,
}

/// A pose of a rig, with all that turns it into vertices.
pub struct Model {
    pub pose: Pose,
    pub blend_shapes: Vec<f32>,
    skin: Skin,
}

impl Model {
    pub fn new(rig: &Arc<Rig>) -> Result<Self> {
        let (pose, skin) = (Pose::new(rig, Default::default())?, Skin::new(rig, Default::default())?);
        Ok(Self { pose, blend_shapes: rig.default_blend_shape_weights().into(), skin })
    }
}

impl Frame {
    fn push(&mut self, vectors: impl Iterator<Item = Vec3>) -> Span {
        let start = self.floats.len();
        vectors.for_each(|vector| self.floats.extend_from_slice(vector.as_ref()));
        [start, self.floats.len()]
    }

    pub fn add_figure(&mut self, role: Role, model: &mut Model, world: Affine3A) -> Result<()> {
        let rig = model.pose.rig().clone();
        let (to_world, mut matrices) = (world * rig.placement(), vec![[0.0; 16]; model.pose.joint_count()]);
        model.pose.model_matrices(&mut matrices)?;
        let origins = matrices.iter().map(|matrix| Mat4::from_cols_array(matrix).w_axis.truncate());
        let joints = self.push(origins.map(|origin| to_world.transform_point3(origin)));
        model.skin.update(&mut model.pose, &model.blend_shapes)?;
        let (mut meshes, for_normals) = (Vec::new(), to_world.matrix3.inverse().transpose());
        for (index, mesh) in rig.meshes().iter().enumerate() {
            let [mut positions, mut normals] = [(); 2].map(|()| vec![Vec3::ZERO; mesh.positions().len()]);
            model.skin.vertices(index, SkinFrame::Current, Some(&mut positions), Some(&mut normals))?;
            meshes.push([
                self.push(positions.into_iter().map(|position| to_world.transform_point3(position))),
                self.push(normals.into_iter().map(|normal| for_normals * normal)),
            ]);
        }
        self.figures.push(Figure { role, joints, meshes });
        Ok(())
    }

    pub fn set_gizmos(&mut self, gizmos: &Gizmos, groups: &[GizmoGroup]) {
        let (start, is_shown) = (self.floats.len(), |kind: GizmoKind| groups.contains(&kind.into()));
        for line in gizmos.lines.iter().filter(|line| is_shown(line.kind)) {
            self.push(line.ends.into_iter());
            self.floats.extend(line.colour.map(f32::from));
        }
        self.lines = [start, self.floats.len()];
        let labels =
            gizmos.labels.iter().filter(|label| is_shown(label.0) && groups.contains(&GizmoGroup::Labels));
        self.labels = labels.map(|(_, position, text)| (*position, text.clone())).collect();
    }

    /// `header` is an object with what the view has to say about the frame.
    pub fn into_message(self, mut header: Value) -> Vec<u8> {
        header["figures"] = json!(self.figures);
        header["lines"] = json!(self.lines);
        header["labels"] = json!(self.labels);
        let mut text = header.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let floats: Vec<[u8; 4]> = self.floats.into_iter().map(f32::to_le_bytes).collect();
        [&(text.len() as u32).to_le_bytes(), &text[..], floats.as_flattened()].concat()
    }
}
