// The WebSocket to the tool, which does all evaluation.

/** @import { Assets, Messages, Request } from "./protocol.js" */

const RETRY_MILLISECONDS = 2000;

/** What the views share. */
export const shared = {
  /** @type {Assets | null} */
  assets: null,
  /** Whether to ask for a frame though nothing plays, and whether to draw the last one again. */
  needsFrame: true,
  needsDrawing: true,
  /** Whether the next capture is one that the user has asked for, and not one that a reload has replayed. */
  expectsCapture: true,
};

const messages = new EventTarget();
/** @type {WebSocket | null} */
let socket = null;

/** @template {keyof Messages} Type @param {Type} type @param {(body: Messages[Type]) => void} listener */
export function on(type, listener) {
  messages.addEventListener(type, event => listener(/** @type {CustomEvent} */ (event).detail));
}

// This listener comes first, so that all others see the new assets.
on("assets", assets => { shared.assets = assets; });

/** @param {Request | ArrayBuffer} request */
export function send(request) {
  if (socket?.readyState === WebSocket.OPEN) {
    socket.send(request instanceof ArrayBuffer ? request : JSON.stringify(request));
    shared.needsFrame = request instanceof ArrayBuffer || request.type !== "frame";
  }
}

/** The layout is described in frame.rs. @param {ArrayBuffer} bytes */
function readFrame(bytes) {
  const length = new DataView(bytes).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, length)));
  return { type: "frame", body: { ...header, floats: new Float32Array(bytes, 4 + length) } };
}

export function connect() {
  const emit = (/** @type {string} */ type, /** @type {unknown} */ detail) => messages.dispatchEvent(new CustomEvent(type, { detail }));
  socket = new WebSocket(`ws://${location.host}/socket${location.search}`);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => emit("connection", true);
  socket.onmessage = ({ data }) => {
    const { type, body } = typeof data === "string" ? JSON.parse(data) : readFrame(data);
    emit(type, body);
  };
  // The tool drops a page that has stalled, such as one that the browser has put to sleep.
  socket.onclose = () => {
    emit("connection", false);
    setTimeout(connect, RETRY_MILLISECONDS);
  };
}
