// The messages between the page and session.rs. Positions are in the world, in metres.

import type { Joint } from "../../view/overlay.js";
import type { Terrain } from "../../view/solids.js";

export type Request =
  | { type: "frame"; of: Subject; gizmos: string[] }
  | { type: "describe_clip"; clip: string }
  | { type: "set_parameter"; name: string; value: number }
  | { type: "play_slot"; slot: number; name: string | null }
  | { type: "enter_state"; state: number }
  | { type: "set_handle"; name: string; is_on: boolean; position?: number[] }
  | { type: "seek"; tick: number }
  | { type: "restart"; graph: string }
  | { type: "name_capture"; name: string }
  | { type: "open_finding"; index: number }
  | { type: "refresh" | "close_recording" | "run_checks" };

export type Subject =
  | { kind: "rest" }
  | { kind: "clip"; clip: string; time: number; onion_skins: boolean }
  | { kind: "live"; ticks: number; seconds: number; controls: Controls }
  | { kind: "recording"; tick: number }
  | { kind: "retargeting"; source: number; clip: number; time: number };

export interface Controls {
  velocity: number[];
  strafes: boolean;
  jumps: boolean;
  ground: string;
  bindings: Record<string, string>;
}

/** The body of each type of message from the tool. */
export interface Messages {
  title: string;
  status: Status;
  assets: Assets;
  clip: ClipDetails;
  recording: Recording;
  findings: Findings;
  failure: { message: string; ends_frame: boolean };
  frame: Frame;
  /** From the connection itself: whether it is open. */
  connection: boolean;
}

export interface Status {
  progress: { stage: string; subject: string; done: number; total: number } | null;
  problem: { file: string | null; line: number | null; excerpt: string | null; message: string } | null;
}

export interface Assets {
  version: number;
  joints: Joint[];
  /** Each one's triangles, in base64. */
  meshes: string[];
  /** The character's size, where a human's is 1. */
  scale: number;
  clips: (Clip & { is_in_graph: boolean })[];
  default_clip: string | null;
  graphs: string[];
  graph_name: string;
  has_default_graph: boolean;
  graph: Graph;
  /** Of a walk and a run. */
  speeds: number[];
  retargets: Retarget[];
  warnings: string[];
}

export interface Clip {
  name: string;
  duration: number;
  frame_rate: number;
}

/** A name, a start and an end. An end before the start crosses the loop's seam. */
export type Span = [string, number, number];

export interface ClipDetails {
  name: string;
  source: string;
  is_additive: boolean;
  has_root_motion: boolean;
  events: Span[];
  markers: Span[];
  windows: Span[];
  contacts: Span[];
  /** These two have samples that are evenly spread over the clip. */
  curves: [string, number[]][];
  path: number[][];
  /** In millimetres. Each joint has its largest error and the time of that. */
  compression: { bytes: number; bound: number; joints: number[][]; curve: number[] } | null;
}

export interface Graph {
  parameters: Parameter[];
  layers: { name: string; is_slot: boolean }[];
  states: State[];
}

export interface Parameter {
  name: string;
  kind: "float" | "int" | "bool" | "trigger";
  is_driven: boolean;
  range: number[];
}

export interface State {
  layer: number;
  path: string;
  /** Null for one that the text does not declare, such as a slot's clip. */
  plays: string | null;
  axes: string[];
  points: { name: string; x: number; y: number }[];
  /** A transition to the previous state has no `to`. */
  exits: { to: number | null; line: number; text: string }[];
}

export interface Retarget {
  file: string;
  joints: Joint[];
  clips: Clip[];
  /** A source joint and a target joint. */
  pairs: number[][];
  /** A target joint, and one that follows it. */
  helpers: number[][];
  scale: number;
}

export interface Recording {
  title: string;
  is_capture: boolean;
  graph: Graph | null;
  /** The first, the one to show, and the last. */
  ticks: number[];
  tick_seconds: number;
  joint: number | null;
  problem: string | null;
}

export interface Findings {
  findings: { tool: string; title: string; detail: string; has_moment: boolean }[];
  progress: [string, number] | null;
  notes: string[];
}

export interface GraphState {
  parameters: number[];
  states: { state: number; weight: number; layer_weight: number; phase: number; is_current: boolean }[];
  clips: { state: number; name: string; weight: number }[];
}

export interface Matching {
  playing: [string, number];
  searches: number;
  jumps: number;
  channels: string[];
  candidates: { place: [string, number]; cost: number; costs: number[] }[];
}

export interface Frame {
  floats: Float32Array;
  /** `joints`, `meshes` and `lines` give the start and the end of their floats. The character comes first. */
  figures: { role: "character" | "earlier" | "later" | "source"; joints: number[]; meshes: number[][][] }[];
  lines: number[];
  labels: [number[], string][];
  /** The rest is only in a frame of an animator or a recording. */
  origin?: number[];
  terrain?: Terrain;
  ticks?: number[];
  graph?: GraphState;
  log?: { tick: number; name: string; kind: string; value: number; state: string }[];
  feet?: { name: string; contact: string }[];
  handles?: { name: string; is_on: boolean; position: number[] }[];
  matching?: Matching | null;
  speed?: number;
  /** Of the character's floor, which a setup may put above or below its origin. */
  height?: number;
}
