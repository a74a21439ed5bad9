// The controls. Whatever comes from the file enters the page through textContent.

const $ = id => document.getElementById(id);

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

const data = JSON.parse($("data").textContent);
const rig = new Rig(data);
const camera = new Camera();
const gl = $("solid").getContext("webgl2", { preserveDrawingBuffer: true });
const solids = gl && new Solids(gl, rig.meshes);
const state = { clip: rig.clips[0], phase: 0, isPlaying: true, joint: null };

// Two blended clips share a phase, so that their steps stay together.
const other = () => rig.clips[$("other").selectedIndex];
const weight = () => $("blend").valueAsNumber;

function duration() {
  const [a, b] = [state.clip.duration, other().duration];
  return a && b ? a + (b - a) * weight() : a || (weight() && b);
}

function pose(phase) {
  rig.pose(rig.mix(rig.sample(state.clip, phase), rig.sample(other(), phase), weight()));
}

function draw() {
  for (const canvas of [$("solid"), $("overlay")]) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map(side => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
    }
  }
  pose(state.phase);
  solids?.draw(camera, $("show-mesh").checked ? rig.meshes : []);
  drawSkeleton($("overlay"), camera, rig, $("show-skeleton").checked, state.joint);
  $("time").value = state.phase;
  $("time-text").textContent = `${(state.phase * duration()).toFixed(2)} / ${duration().toFixed(2)} s`;
  $("blend-text").textContent = `${Math.round(weight() * 100)}%`;
  $("play").textContent = state.isPlaying ? "Pause" : "Play";
}

function frameClip() {
  const box = { low: [Infinity, Infinity, Infinity], high: [-Infinity, -Infinity, -Infinity] };
  for (let step = 0; step <= 8; step++) {
    pose(step / 8);
    rig.extend(box);
  }
  camera.frame(box);
  draw();
}

function press(list, chosen) {
  list.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
  chosen?.setAttribute("aria-pressed", true);
}

function listClips() {
  for (const clip of rig.clips) {
    add($("other"), "option", clip.name);
    const button = add($("clips"), "button");
    add(button, "span", clip.name).title = clip.name;
    add(button, "small", clip.duration ? `${clip.duration.toFixed(2)} s` : "");
    button.onclick = () => {
      press($("clips"), button);
      Object.assign(state, { clip, phase: 0 });
      frameClip();
    };
  }
}

// Rows stand in one flat list, since browsers limit how deep elements nest.
function listJoints() {
  const children = rig.joints.map(() => []), pending = [], rows = [];
  for (let joint = rig.joints.length - 1; joint >= 0; joint--) {
    const { parent } = rig.joints[joint];
    (parent === null ? pending : children[parent]).push(joint);
  }
  while (pending.length) {
    const joint = pending.pop(), { name, parent } = rig.joints[joint];
    children[joint].forEach(child => pending.push(child));
    const element = add($("joints"), "div"), depth = parent === null ? 0 : rows[parent].depth + 1;
    const row = rows[joint] = { element, depth, above: rows[parent], isFolded: false };
    element.style.paddingLeft = `${depth * 0.55}rem`;
    const fold = Object.assign(add(element, "button", "▾"), { className: "fold", title: "Fold or unfold" });
    fold.style.visibility = children[joint].length ? "visible" : "hidden";
    fold.onclick = () => {
      row.isFolded = !row.isFolded;
      fold.textContent = row.isFolded ? "▸" : "▾";
      rows.forEach(({ element, above }) => { element.hidden = !!above && (above.isFolded || above.element.hidden); });
    };
    const button = Object.assign(add(element, "button", name), { title: `Joint ${joint}` });
    button.onclick = () => {
      state.joint = state.joint === joint ? null : joint;
      press($("joints"), state.joint === null ? null : button);
      draw();
    };
  }
}

function steerCamera(canvas) {
  let last = null;
  canvas.onpointerdown = event => { last = event; };
  canvas.oncontextmenu = event => event.preventDefault();
  canvas.ondblclick = frameClip;
  onpointerup = onpointercancel = () => { last = null; };
  onpointermove = event => {
    if (event.pointerId !== last?.pointerId) {
      return;
    }
    const [x, y] = [event.clientX - last.clientX, event.clientY - last.clientY];
    last = event;
    if (event.shiftKey || event.buttons > 1) {
      const [right, up] = camera.axes(), scale = camera.distance / 1.6 / canvas.clientHeight;
      camera.target = camera.target.map((value, axis) => value + (up[axis] * y - right[axis] * x) * scale);
    } else {
      camera.yaw -= x / 150;
      camera.pitch = Math.max(-1.55, Math.min(1.55, camera.pitch + y / 150));
    }
    draw();
  };
  canvas.onwheel = event => {
    event.preventDefault();
    const distance = camera.distance * Math.exp(event.deltaY / 800);
    camera.distance = Math.max(camera.size / 1000, Math.min(camera.size * 100, distance));
    draw();
  };
}

function play(now, before = now) {
  if (state.isPlaying && duration() > 0) {
    state.phase = (state.phase + (now - before) / 1000 / duration()) % 1;
    draw();
  }
  requestAnimationFrame(next => play(next, now));
}

document.title = $("title").textContent = data.title;
const triangleCount = rig.meshes.reduce((sum, mesh) => sum + mesh.triangles.length / 3, 0);
$("summary").textContent =
  [count(rig.joints.length, "joint"), count(data.clips.length, "clip"), count(triangleCount, "triangle")].join(" · ");
const warnings = gl ? data.warnings : [...data.warnings, "This browser has no WebGL 2, so meshes are not drawn."];
$("warning-count").textContent = warnings.length ? count(warnings.length, "warning") : "No warnings";
warnings.forEach(warning => add($("warnings"), "li", warning));
listClips();
listJoints();
steerCamera($("overlay"));

$("play").onclick = () => {
  state.isPlaying = !state.isPlaying;
  draw();
};
$("time").oninput = () => {
  Object.assign(state, { isPlaying: false, phase: $("time").valueAsNumber });
  draw();
};
onresize = $("blend").oninput = $("other").onchange = $("show-mesh").onchange = $("show-skeleton").onchange = draw;

const first = data.clips.findIndex(clip => clip.name === data.default_clip) + 1 || Math.min(1, data.clips.length);
$("other").selectedIndex = data.clips.length > 1 ? first % data.clips.length + 1 : 0;
$("clips").children[first].click();
requestAnimationFrame(play);
