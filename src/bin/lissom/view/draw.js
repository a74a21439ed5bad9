// The camera, the meshes and ground in WebGL, and the skeleton on a canvas above them.

class Camera {
  yaw = 0.5;
  pitch = 0.25;

  frame({ low, high }) {
    this.target = low.map((value, axis) => (value + high[axis]) / 2);
    this.size = Math.hypot(...high.map((value, axis) => value - low[axis])) || 1;
    this.distance = 1.75 * this.size;
  }

  // Right, up, and towards the eye.
  axes() {
    const [sy, cy, sp, cp] = [Math.sin(this.yaw), Math.cos(this.yaw), Math.sin(this.pitch), Math.cos(this.pitch)];
    return [[cy, 0, -sy], [-sy * sp, cp, -cy * sp], [sy * cp, sp, cy * cp]];
  }

  matrix(aspect) {
    const axes = this.axes(), view = [...IDENTITY];
    axes.forEach((axis, row) => axis.forEach((value, column) => {
      view[column * 4 + row] = value;
      view[12 + row] -= value * this.target[column];
    }));
    view[14] -= this.distance;
    const zoom = 3.2 * Math.min(1, aspect), near = this.distance / 50;
    return multiply([zoom / aspect, 0, 0, 0, 0, zoom, 0, 0, 0, 0, -1, -1, 0, 0, -2 * near, 0], view);
  }
}

const VERTEX_SHADER = `#version 300 es
uniform mat4 camera;
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
out vec3 facing;
void main() { facing = normal; gl_Position = camera * vec4(position, 1); }`;

const FRAGMENT_SHADER = `#version 300 es
precision highp float;
uniform vec3 light, colour;
in vec3 facing;
out vec4 pixel;
void main() {
  float lit = length(facing) > 0.0 ? abs(dot(normalize(facing), normalize(light))) : 1.0;
  pixel = vec4(colour * (0.35 + 0.65 * lit), 1);
}`;

const MESH_COLOURS = [[0.93, 0.7, 0.45], [0.62, 0.72, 0.84], [0.66, 0.8, 0.62], [0.86, 0.62, 0.62]];

class Solids {
  constructor(gl, meshes) {
    this.gl = gl;
    this.program = gl.createProgram();
    for (const [type, source] of [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.enable(gl.DEPTH_TEST);
    this.streams = [gl.createBuffer(), gl.createBuffer()];
    for (const mesh of meshes) {
      mesh.elements = gl.createBuffer();
      gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, mesh.elements);
      gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, mesh.triangles, gl.STATIC_DRAW);
    }
  }

  load(colour, ...arrays) {
    const gl = this.gl;
    gl.uniform3fv(gl.getUniformLocation(this.program, "colour"), colour);
    arrays.forEach((array, location) => {
      gl.bindBuffer(gl.ARRAY_BUFFER, this.streams[location]);
      gl.bufferData(gl.ARRAY_BUFFER, array, gl.STREAM_DRAW);
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, 3, gl.FLOAT, false, 0, 0);
    });
  }

  draw(camera, meshes) {
    const gl = this.gl, { width, height } = gl.canvas, [right, up, back] = camera.axes();
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix4fv(gl.getUniformLocation(this.program, "camera"), false, camera.matrix(width / height));
    gl.uniform3fv(gl.getUniformLocation(this.program, "light"),
      back.map((value, axis) => value + 0.5 * up[axis] - 0.4 * right[axis]));

    const step = 10 ** Math.round(Math.log10(camera.size / 8)), half = Math.ceil(camera.size / step);
    const lines = [], end = half * step;
    for (let i = -half; i <= half; i++) {
      lines.push(i * step, 0, -end, i * step, 0, end, -end, 0, i * step, end, 0, i * step);
    }
    this.load([0.28, 0.32, 0.38], new Float32Array(lines), new Float32Array(lines.length));
    gl.drawArrays(gl.LINES, 0, lines.length / 3);

    meshes.forEach((mesh, index) => {
      this.load(MESH_COLOURS[index % MESH_COLOURS.length], mesh.posed, mesh.posedNormals);
      gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, mesh.elements);
      gl.drawElements(gl.TRIANGLES, mesh.triangles.length, gl.UNSIGNED_INT, 0);
    });
  }
}

function drawSkeleton(canvas, camera, rig, isShown, selected) {
  const pen = canvas.getContext("2d"), width = canvas.clientWidth, height = canvas.clientHeight;
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  const matrix = camera.matrix(width / height);
  const onScreen = point => {
    const [x, y, , w] = project(matrix, point);
    return w > 0 ? [(1 + x / w) * width / 2, (1 - y / w) * height / 2] : null;
  };
  const line = (from, to, colour, thickness) => {
    if (from && to) {
      Object.assign(pen, { strokeStyle: colour, lineWidth: thickness, lineCap: "round" });
      pen.beginPath();
      pen.moveTo(...from);
      pen.lineTo(to[0] + 0.01, to[1]);
      pen.stroke();
    }
  };
  const points = rig.world.map(world => onScreen(origin(world)));
  if (isShown) {
    rig.joints.forEach(({ parent }, joint) => line(points[parent], points[joint], "#3d9bff", 2));
    points.forEach(point => line(point, point, "#e6f2ff", 5));
  }
  if (points[selected]) {
    const world = rig.world[selected];
    ["#ff5a4f", "#55d66b", "#5a7dff"].forEach((colour, index) => {
      const axis = world.slice(index * 4, index * 4 + 3), scale = camera.distance / 25 / Math.hypot(...axis);
      line(points[selected], onScreen(origin(world).map((value, i) => value + axis[i] * scale)), colour, 3);
    });
    Object.assign(pen, { font: "14px system-ui, sans-serif", fillStyle: "#fff", strokeStyle: "#1c2027" });
    const label = [rig.joints[selected].name, points[selected][0] + 12, points[selected][1] - 10];
    pen.strokeText(...label);
    pen.fillText(...label);
  }
}

