//! One rig of any size in each format, for tests and the benchmark.
//!
//! Joint `n` hangs from joint `(n - 1) / fan`, one metre along X. The root's height is the time in seconds,
//! and every joint sways about Z; both start at zero. There are 30 keys a second.

use serde_json::{Value, json};
use std::fmt::Write;

#[derive(Clone, Copy)]
pub struct Size {
    pub joints: usize,
    pub fan: usize,
    pub keys: usize,
}

impl Size {
    fn parent(self, joint: usize) -> Option<usize> {
        Some(joint.checked_sub(1)? / self.fan)
    }

    fn sway(self, key: usize) -> f32 {
        0.05 * (key as f32 * 0.2).sin()
    }

    pub fn usd(self) -> Vec<u8> {
        let mut paths: Vec<String> = Vec::new();
        for joint in 0..self.joints {
            paths
                .push(self.parent(joint).map_or("j0".into(), |parent| format!("{}/j{joint}", paths[parent])));
        }
        let all = |item: &str| vec![item; self.joints].join(", ");
        let rest = all("((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (1, 0, 0, 1))");
        let (mut turns, mut places) = (String::new(), String::new());
        for key in 0..self.keys {
            let (sin, cos) = (self.sway(key) / 2.0).sin_cos();
            writeln!(turns, "{key}: [{}],", all(&format!("({cos:.7}, 0, 0, {sin:.7})"))).unwrap();
            let height = format!("(1, {:.5}, 0)", key as f32 / 30.0);
            writeln!(places, "{key}: [{}],", all("(1, 0, 0)").replacen("(1, 0, 0)", &height, 1)).unwrap();
        }
        format!(
            "#usda 1.0\n(\nmetersPerUnit = 1\ntimeCodesPerSecond = 30\n)
            def Skeleton \"Bones\" (prepend apiSchemas = [\"SkelBindingAPI\"]) {{
                uniform token[] joints = {paths:?}
                uniform matrix4d[] restTransforms = [{rest}]
                rel skel:animationSource = </Sway>
            }}
            def SkelAnimation \"Sway\" {{
                uniform token[] joints = {paths:?}
                quatf[] rotations.timeSamples = {{\n{turns}}}
                float3[] translations.timeSamples = {{\n{places}}}
            }}"
        )
        .into()
    }

    pub fn bvh(self) -> Vec<u8> {
        let (mut text, mut pending) = (String::from("HIERARCHY\n"), vec![Some(0)]);
        while let Some(next) = pending.pop() {
            let Some(joint) = next else {
                text += "}\n";
                continue;
            };
            let (kind, channels) = if joint == 0 { ("ROOT", "2 Yposition") } else { ("JOINT", "1") };
            writeln!(text, "{kind} j{joint}\n{{\nOFFSET 1 0 0\nCHANNELS {channels} Zrotation").unwrap();
            pending.push(None);
            pending.extend((joint * self.fan + 1..self.joints).take(self.fan).rev().map(Some));
        }
        writeln!(text, "MOTION\nFrames: {}\nFrame Time: {}", self.keys, 1.0 / 30.0).unwrap();
        for key in 0..self.keys {
            let turns = format!(" {}", self.sway(key).to_degrees()).repeat(self.joints);
            writeln!(text, "{}{turns}", key as f32 / 30.0).unwrap();
        }
        text.into()
    }

    pub fn gltf(self) -> Vec<u8> {
        let mut file = Glb::new(json!({"nodes": [], "skins": [{"joints": Vec::from_iter(0..self.joints)}]}));
        let keys = || 0..self.keys;
        let times = file.floats("SCALAR", &Vec::from_iter(keys().map(|key| key as f32 / 30.0)));
        let turn = |key| [0.0, 0.0, (self.sway(key) / 2.0).sin(), (self.sway(key) / 2.0).cos()];
        let places =
            file.floats("VEC3", &Vec::from_iter(keys().flat_map(|key| [1.0, key as f32 / 30.0, 0.0])));
        file.channel(0, "translation", "LINEAR", times, places);
        for joint in 0..self.joints {
            let children = Vec::from_iter((joint * self.fan + 1..self.joints).take(self.fan));
            file.push(
                "nodes",
                json!({"name": format!("j{joint}"), "translation": [1, 0, 0], "children": children}),
            );
            let turns = file.floats("VEC4", &Vec::from_iter(keys().flat_map(turn)));
            file.channel(joint, "rotation", "LINEAR", times, turns);
        }
        file.bytes()
    }

    pub fn fbx(self) -> Vec<u8> {
        let (mut objects, mut links, count) = (String::new(), String::new(), self.keys);
        let list = |item: &dyn Fn(usize) -> String| Vec::from_iter((0..count).map(item)).join(",");
        let times = list(&|key| (key as u64 * 1_539_538_600).to_string());
        let [turns, heights] = [
            list(&|key| self.sway(key).to_degrees().to_string()),
            list(&|key| (key as f32 / 30.0).to_string()),
        ];
        for joint in 0..self.joints {
            let (id, parent) = (10 * joint + 10, self.parent(joint).map_or(0, |parent| 10 * parent + 10));
            let place = r#"P: "Lcl Translation", "", "", "A",1,0,0"#;
            writeln!(objects, "Model: {id}, \"Model::j{joint}\", \"\" {{\nProperties70: {{\n{place}\n}}\n}}")
                .unwrap();
            writeln!(links, "C: \"OO\",{id},{parent}").unwrap();
            let curves = [(id + 1, "Rotation", 'Z', &turns, 0), (id + 3, "Translation", 'Y', &heights, 1)];
            for (node, property, axis, values, x) in curves.into_iter().take(if joint == 0 { 2 } else { 1 }) {
                let curve = node + 1;
                writeln!(
                    objects,
                    "AnimationCurveNode: {node}, \"\", \"\" {{\nProperties70: {{\nP: \"d|X\", \"Number\", \"\", \"A\",{x}\n}}\n}}
                    AnimationCurve: {curve}, \"\", \"\" {{
                    KeyTime: *{count} {{\na: {times}\n}}\nKeyValueFloat: *{count} {{\na: {values}\n}}
                    KeyAttrFlags: *1 {{\na: 4\n}}\nKeyAttrDataFloat: *4 {{\na: 0,0,0,0\n}}
                    KeyAttrRefCount: *1 {{\na: {count}\n}}\n}}"
                )
                .unwrap();
                writeln!(links, "C: \"OO\",{node},2\nC: \"OP\",{node},{id},\"Lcl {property}\"").unwrap();
                writeln!(links, "C: \"OP\",{curve},{node},\"d|{axis}\"").unwrap();
            }
        }
        format!(
            "; FBX 7.5.0 project file
            GlobalSettings: {{\nProperties70: {{\nP: \"UnitScaleFactor\", \"double\", \"\", \"\",100\n}}\n}}
            Objects: {{\n{objects}AnimationStack: 1, \"Sway\", \"\" {{\n}}\nAnimationLayer: 2, \"\", \"\" {{\n}}\n}}
            Connections: {{\n{links}C: \"OO\",2,1\n}}\n"
        )
        .into()
    }
}

/// A GLB file in the making.
pub struct Glb {
    pub json: Value,
    buffer: Vec<u8>,
}

impl Glb {
    pub fn new(mut json: Value) -> Self {
        json["asset"] = json!({"version": "2.0"});
        Self { json, buffer: Vec::new() }
    }

    /// Adds to one of the document's lists, and gives the index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        append(&mut self.json[list], item)
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn floats(&mut self, shape: &str, values: &[f32]) -> usize {
        let width = if shape == "MAT4" { 16 } else { shape[3..].parse().unwrap_or(1) };
        let view = self.view(&Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())));
        let count = values.len() / width;
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": 5126, "count": count, "type": shape}),
        )
    }

    /// Adds to the first animation.
    pub fn channel(&mut self, node: usize, path: &str, interpolation: &str, input: usize, output: usize) {
        if self.json["animations"].is_null() {
            self.push("animations", json!({}));
        }
        let animation = &mut self.json["animations"][0];
        let sampler = json!({"input": input, "output": output, "interpolation": interpolation});
        let sampler = append(&mut animation["samplers"], sampler);
        append(
            &mut animation["channels"],
            json!({"sampler": sampler, "target": {"node": node, "path": path}}),
        );
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut document = self.json.clone();
        document["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        let mut text = document.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let [version, total, text_length, buffer_length] =
            [2, 28 + text.len() + self.buffer.len(), text.len(), self.buffer.len()]
                .map(|size| (size as u32).to_le_bytes());
        [&b"glTF"[..], &version, &total, &text_length, b"JSON", &text, &buffer_length, b"BIN\0", &self.buffer]
            .concat()
    }
}

fn append(list: &mut Value, item: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    let list = list.as_array_mut().unwrap();
    list.push(item);
    list.len() - 1
}
