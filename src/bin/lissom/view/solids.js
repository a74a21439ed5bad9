// Lit meshes, and the ground with their shadow, in WebGL.

import { emptyBox, extendBox, measureBox, multiply, viewAxes, viewMatrix } from "./maths.js";

/**
 * @typedef {object} Solid A mesh in the world.
 * @property {Float32Array} positions
 * @property {Float32Array} normals
 * @property {Uint32Array} triangles
 * @property {number[]} colour Red, green, blue and alpha. One that is translucent casts no shadow.
 */

/**
 * @typedef {object} Terrain Ground whose height depends on Z alone.
 * @property {number[][]} profile Pairs of Z and height over one period. Empty for a plane.
 * @property {number[]} plane The plane's height at Z = 0, and its rise in a metre.
 */

/** @type {Terrain} */
export const FLAT = { profile: [], plane: [0, 0] };
export const MESH_COLOURS = [[0.93, 0.7, 0.45, 1], [0.62, 0.72, 0.84, 1], [0.66, 0.8, 0.62, 1], [0.86, 0.62, 0.62, 1]];

const SUN_AXES = viewAxes(-0.7, 1.0);
const SHADOW_PIXELS = 1024;

const VERTEX_SHADER = `#version 300 es
uniform mat4 camera;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
out vec3 place, facing;
void main() { place = position; facing = normal; gl_Position = camera * vec4(position, 1); }`;

const FRAGMENT_START = `#version 300 es
precision highp float;
const vec3 SUN = vec3(${SUN_AXES[2].join()});
in vec3 place, facing;
out vec4 pixel;`;

const DEPTH_SHADER = `${FRAGMENT_START} void main() {}`;

const MESH_SHADER = `${FRAGMENT_START}
uniform vec3 back;
uniform vec4 colour;
void main() {
  vec3 normal = length(facing) > 0.0 ? normalize(facing) : back;
  // An open or mirrored mesh shows its other side.
  normal *= dot(normal, back) < -0.35 ? -1.0 : 1.0;
  float towards = max(dot(normal, back), 0.0);
  float light = 0.26 + 0.08 * normal.y + 0.42 * max(dot(normal, SUN), 0.0) + 0.42 * towards;
  vec3 rim = vec3(0.1, 0.13, 0.18) * pow(1.0 - towards, 3.0);
  pixel = vec4(colour.rgb * light + rim, 1) * colour.a;
}`;

const GROUND_SHADER = `${FRAGMENT_START}
uniform highp sampler2DShadow shadows;
uniform mat4 sun;
uniform vec3 centre;
uniform float cell, reach;
void main() {
  vec2 cells = place.xz / cell, edges = abs(fract(cells - 0.5) - 0.5) / max(fwidth(cells), 1e-5);
  float line = facing.y > 0.5 ? 1.0 - min(min(edges.x, edges.y), 1.0) : 0.0;
  vec3 inSun = (sun * vec4(place, 1)).xyz * 0.5 + 0.5;
  float lit = 1.0;
  if (all(lessThan(abs(inSun.xy - 0.5), vec2(0.49)))) {
    lit = 0.0;
    for (int i = 0; i < 4; i++) {
      vec2 offset = (vec2(i % 2, i / 2) - 0.5) * 3.0 / ${SHADOW_PIXELS}.0;
      lit += 0.25 * textureLod(shadows, vec3(inSun.xy + offset, min(inSun.z, 0.999)), 0.0);
    }
  }
  float light = 0.56 + 0.04 * facing.y + 0.48 * max(dot(facing, SUN), 0.0) * lit;
  float fade = 1.0 - smoothstep(0.35 * reach, reach, distance(place.xz, centre.xz));
  pixel = vec4((vec3(0.3, 0.335, 0.39) + 0.07 * line) * light, 1) * fade;
}`;

/** The ground within reach of a point. @param {Terrain} terrain @param {number[]} centre @param {number} reach */
function groundMesh({ profile, plane: [height, gradient] }, [x, , z], reach) {
  let points = [z - reach, z + reach].map(at => [at, height + gradient * at]);
  if (profile.length) {
    const period = profile[profile.length - 1][0], laps = Math.min(Math.ceil(reach / period), 20);
    const starts = Array.from({ length: 2 * laps + 1 }, (_, lap) => (Math.floor(z / period) + lap - laps) * period);
    points = starts.flatMap(start => profile.slice(0, -1).map(([at, y]) => [start + at, y]));
    points.push([starts[2 * laps] + period, 0]);
  }
  const positions = [], normals = [];
  for (let i = 1; i < points.length; i++) {
    const [a, b] = [points[i - 1], points[i]], length = Math.hypot(b[0] - a[0], b[1] - a[1]);
    // Seen from above, stairs show no risers, so every other tread is darker.
    const shade = profile.length > 8 && (i - 1) % (profile.length - 1) % 4 === 2 ? 0.8 : 1;
    for (const [side, [at, y]] of /** @type {const} */ ([[-1, a], [1, a], [1, b], [-1, a], [1, b], [-1, b]])) {
      positions.push(x + side * reach, y, at);
      normals.push(0, shade * (b[0] - a[0]) / length, shade * (a[1] - b[1]) / length);
    }
  }
  return [new Float32Array(positions), new Float32Array(normals)];
}

export class Solids {
  /** @type {WeakMap<Uint32Array, WebGLBuffer>} */
  elements = new WeakMap();
  /** The positions and normals of the ground, and then of each mesh. @type {WebGLBuffer[][]} */
  streams = [];

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.depth = this.link(DEPTH_SHADER);
    this.lit = this.link(MESH_SHADER);
    this.ground = this.link(GROUND_SHADER);
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT16, SHADOW_PIXELS, SHADOW_PIXELS);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    this.shadowMap = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowMap);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, texture, 0);
    gl.enable(gl.DEPTH_TEST);
    gl.depthFunc(gl.LEQUAL);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    [0, 1].forEach(location => gl.enableVertexAttribArray(location));
  }

  /** @param {string} fragmentShader */
  link(fragmentShader) {
    const gl = this.gl, program = gl.createProgram();
    [VERTEX_SHADER, fragmentShader].forEach((source, stage) => {
      const shader = /** @type {WebGLShader} */ (gl.createShader(stage ? gl.FRAGMENT_SHADER : gl.VERTEX_SHADER));
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    return program;
  }

  /** @param {WebGLProgram} program @param {Record<string, number[]>} uniforms */
  use(program, uniforms) {
    const gl = this.gl;
    gl.useProgram(program);
    for (const [name, value] of Object.entries(uniforms)) {
      const location = gl.getUniformLocation(program, name);
      if (value.length === 16) {
        gl.uniformMatrix4fv(location, false, value);
      } else {
        gl[`uniform${/** @type {1 | 3 | 4} */ (value.length)}fv`](location, value);
      }
    }
  }

  /** Selects a stream, and with arrays fills it. @param {number} index @param {Float32Array[]} [arrays] */
  bind(index, arrays) {
    const gl = this.gl;
    (this.streams[index] ??= [gl.createBuffer(), gl.createBuffer()]).forEach((buffer, location) => {
      gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
      if (arrays) {
        gl.bufferData(gl.ARRAY_BUFFER, arrays[location], gl.STREAM_DRAW);
      }
      gl.vertexAttribPointer(location, 3, gl.FLOAT, false, 0, 0);
    });
  }

  /** @param {Solid} solid @param {number} index */
  drawSolid({ triangles }, index) {
    const gl = this.gl, known = this.elements.get(triangles), buffer = known ?? gl.createBuffer();
    this.bind(index + 1);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, buffer);
    if (!known) {
      gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, triangles, gl.STATIC_DRAW);
      this.elements.set(triangles, buffer);
    }
    gl.drawElements(gl.TRIANGLES, triangles.length, gl.UNSIGNED_INT, 0);
  }

  /** Returns the matrix from the world to the shadow map. @param {Solid[]} solids */
  drawShadows(solids) {
    const gl = this.gl, casts = (/** @type {Solid} */ solid) => solid.colour[3] === 1;
    const { centre, size } = measureBox(extendBox(emptyBox(), solids.filter(casts).map(solid => solid.positions)));
    const scale = 1.8 / size, lens = [scale, 0, 0, 0, 0, scale, 0, 0, 0, 0, -scale / 4, 0, 0, 0, 0, 1];
    const sun = multiply(lens, viewMatrix(SUN_AXES, centre));
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowMap);
    gl.viewport(0, 0, SHADOW_PIXELS, SHADOW_PIXELS);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.use(this.depth, { camera: sun });
    solids.forEach((solid, index) => casts(solid) && this.drawSolid(solid, index));
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    return sun;
  }

  /** @param {import("./camera.js").Camera} camera @param {Solid[]} solids Translucent ones come last. */
  draw(camera, solids, terrain = FLAT) {
    const gl = this.gl, { width, height } = gl.canvas, matrix = camera.matrix(width / height);
    solids.forEach((solid, index) => this.bind(index + 1, [solid.positions, solid.normals]));
    const sun = this.drawShadows(solids);
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);

    const reach = 2 * Math.max(camera.distance, 2 * camera.size), ground = groundMesh(terrain, camera.target, reach);
    const cell = 2 ** Math.round(Math.log2(camera.size / 4));
    this.use(this.ground, { camera: matrix, sun, centre: camera.target, cell: [cell], reach: [reach] });
    this.bind(0, ground);
    gl.drawArrays(gl.TRIANGLES, 0, ground[0].length / 3);
    // A plane hides nothing, since not every rig stands on it.
    if (!terrain.profile.length) {
      gl.clear(gl.DEPTH_BUFFER_BIT);
    }

    gl.enable(gl.BLEND);
    solids.forEach((solid, index) => {
      this.use(this.lit, { camera: matrix, back: camera.axes()[2], colour: solid.colour });
      gl.depthMask(solid.colour[3] === 1);
      this.drawSolid(solid, index);
    });
    gl.depthMask(true);
    gl.disable(gl.BLEND);
  }
}
