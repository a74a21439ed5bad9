// The Graph view, for the live character or a game's capture.

import { $, add } from "../../view/elements.js";
import { on, send, shared } from "./connection.js";
import { addDiagram } from "./diagram.js";
import { applySearch, emptied, refill, setOptions, setText, toast } from "./dom.js";
import { liveSubject } from "./drive.js";
import { addParameters, addSlots } from "./parameters.js";
import { liveClock, recordingClock } from "./transport.js";
import { FollowCamera } from "./viewport.js";

/** @import { Frame, Graph, GraphState, Recording } from "./protocol.js" */

/** As in server.rs. */
const MAX_CAPTURE_BYTES = 64 << 20;

/** @type {Recording | null} */
let capture = null;
/** The graph that the panels have been built for. @type {{ graph: Graph | null, update: (now: GraphState) => void }} */
const panels = { graph: null, update() {} };

/** Shows a frame's states, parameters and events. @param {Graph | null} graph @param {Frame} frame */
export function showGraph(graph, frame) {
  const isLive = graph === shared.assets?.graph;
  if (panels.graph !== graph) {
    const [diagram, parameters, slots] = ["diagram", "parameters", "slots"].map(emptied);
    panels.graph = graph;
    if (graph) {
      const [updateDiagram, updateParameters] = [addDiagram(diagram, graph), addParameters(parameters, graph)];
      addSlots(slots, graph);
      ["diagram", "parameters"].forEach(applySearch);
      panels.update = now => {
        updateDiagram(now);
        updateParameters(now.parameters);
      };
    }
    $("graph-controls", "fieldset").disabled = !isLive;
    $("diagram").classList.toggle("live", isLive);
  }
  if (graph && frame.graph) {
    panels.update(frame.graph);
  }
  refill("log", frame.log, list => frame.log?.toReversed().forEach(({ tick, name, kind, value, state }) => {
    const row = add(list, "div");
    add(row, "small", String(tick));
    add(row, "span", [name, kind || value || ""].join(" "));
    add(row, "small", state);
  }));
}

/** @param {File | undefined} file */
export async function openCapture(file) {
  if (file && file.size > MAX_CAPTURE_BYTES) {
    toast(`${file.name} is larger than 64 MB. Open it with --capture.`, true);
  } else if (file) {
    const bytes = await file.arrayBuffer();
    shared.expectsCapture = true;
    send({ type: "name_capture", name: file.name });
    send(bytes);
  }
}

/** @param {Recording | null} recording */
function setCapture(recording) {
  capture = recording;
  $("capture").hidden = !recording;
  $("live-graph").hidden = !!recording;
  setText($("capture-name"), recording?.title ?? "");
  setText($("capture-problem"), recording?.problem ?? "");
}

on("assets", ({ graphs, graph_name, has_default_graph }) => {
  setCapture(null);
  setOptions($("graphs", "select"), graphs, graph_name);
  $("default-graph").hidden = !has_default_graph;
});
on("recording", recording => setCapture(recording.is_capture ? recording : null));

export const restart = () => send({ type: "restart", graph: $("graphs", "select").value });

$("graphs").onchange = $("restart").onclick = restart;
$("open-capture").onclick = () => $("capture-file").click();
$("capture-file").onchange = () => {
  const input = $("capture-file", "input");
  openCapture(input.files?.[0]).finally(() => { input.value = ""; });
};
$("close-capture").onclick = () => {
  setCapture(null);
  send({ type: "close_recording" });
};
$("diagram").onclick = ({ target }) => {
  const node = /** @type {Element} */ (target).closest(".live .state");
  if (node) {
    const state = Number(node.getAttribute("data-state")), { layer = 0, path = "", plays } = panels.graph?.states[state] ?? {};
    const isSlot = panels.graph?.layers[layer].is_slot;
    send(isSlot ? { type: "play_slot", slot: layer, name: plays === null && path === "none" ? null : path } : { type: "enter_state", state });
  }
};

/** @type {import("./viewport.js").View} */
export const graphView = {
  camera: new FollowCamera(-1.0, 0.25, 2.3),
  clock: () => capture ? recordingClock : liveClock,
  subject: () => capture ? { kind: "recording", tick: Math.round(recordingClock.position) } : liveSubject(graphView.camera),
  gizmos: () => ["matching"],

  show(frame) {
    this.camera.follow(frame, frame.origin ?? [0, 0, 0]);
    if (!capture) {
      liveClock.update(frame.ticks ?? []);
    }
    showGraph((capture ?? shared.assets)?.graph ?? null, frame);
  },
};
