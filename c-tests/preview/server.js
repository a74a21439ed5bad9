// Who the server answers, and that no client can stop it.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import test from "node:test";
import { setTimeout } from "node:timers/promises";
import { Workspace } from "./tool.js";

const UPGRADE = {
  "Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
};

function get(url, path, headers = {}) {
  return new Promise((resolve, reject) => {
    const request = http.get({ host: url.hostname, port: url.port, path, headers, agent: false }).on("error", reject);
    request.on("upgrade", (response, socket, head) => resolve({ status: response.statusCode, socket: socket.on("error", () => {}), head }));
    request.on("response", async response => {
      resolve({ status: response.statusCode, headers: response.headers, body: (await response.toArray()).join("") });
    });
  });
}

/** A WebSocket frame of under 126 bytes, with a mask of zeros. */
const frame = (text, opcode = 1) => Buffer.from([0x80 | opcode, 0x80 | text.length, 0, 0, 0, 0, ...Buffer.from(text)]);
const REST_POSE = frame('{"type":"frame","of":{"kind":"rest"},"gizmos":[]}');

/** A WebSocket whose `expect` waits for a text in what comes after the last one. */
async function openSocket(url) {
  const { socket, head } = await get(url, `/socket${url.search}`, UPGRADE);
  let received = head.toString("latin1");
  socket.on("data", bytes => { received += bytes.toString("latin1"); });
  socket.expect = async text => {
    while (!received.includes(text)) {
      await once(socket, "data");
    }
    received = received.slice(received.indexOf(text) + text.length);
  };
  return socket;
}

test("only the token, from the page's own origin, gets the page or a socket", async context => {
  const work = new Workspace(context, ["mannequin.usda"]), url = await work.preview("mannequin.usda");
  assert.match(url.href, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{32}$/);
  const page = await get(url, `/${url.search}`);
  assert.equal(page.status, 200);
  assert.match(page.headers["content-security-policy"], /^default-src 'none'; script-src 'nonce-/);

  const wrongToken = url.search.replace(/.$/, last => last === "0" ? "1" : "0");
  for (const [path, headers] of [["/", {}], ["/socket", UPGRADE]]) {
    const status = async (query, more) => {
      const { status, socket } = await get(url, path + query, { ...headers, ...more });
      socket?.destroy();
      return status;
    };
    const accepted = path === "/" ? 200 : 101;
    assert.equal(await status(url.search, { Origin: url.origin }), accepted);
    assert.equal(await status(url.search, { Host: `localhost:${url.port}` }), accepted);
    for (const query of ["", "?token=", wrongToken, url.search.slice(0, -1)]) {
      assert.equal(await status(query), 403, query);
    }
    for (const Origin of ["http://example.test", "null", "http://127.0.0.1:1", `${url.origin}.example.test`]) {
      assert.equal(await status(url.search, { Origin }), 403, Origin);
    }
    for (const Host of [`example.test:${url.port}`, "127.0.0.1:1", `127.0.0.1.example.test:${url.port}`]) {
      assert.equal(await status(url.search, { Host }), 403, Host);
    }
  }
  for (const path of ["/mannequin.usda", "/../work/mannequin.usda", "/socket"]) {
    assert.equal((await get(url, path + url.search)).status, 404, path);
  }

  const second = work.run("preview", "mannequin.usda", "--no-open", "--port", url.port);
  assert.deepEqual([second.status, second.stderr.includes(`cannot listen on port ${url.port}`)], [1, true]);
});

test("clients that stall or send nonsense do not stop another", async context => {
  const work = new Workspace(context, ["mannequin.usda"]), url = await work.preview("mannequin.usda");
  const raw = ["", "GET / HT", "\0\xff\r\n\r\n", "POST / HTTP/1.1\r\n\r\n", `GET / HTTP/1.1\r\nX: ${"x".repeat(200_000)}`]
    .map(text => net.connect(url.port, url.hostname, function () { this.write(text); }).on("error", () => {}));
  const [good, deaf, broken] = await Promise.all([0, 1, 2].map(() => openSocket(url)));
  context.after(() => [...raw, good, deaf, broken].forEach(socket => socket.destroy()));
  await Promise.all([good, deaf].map(socket => socket.expect('"assets"')));

  // It asks for far more than the buffers hold, and reads none of it.
  deaf.pause().write(Buffer.concat(Array(2000).fill(REST_POSE)));
  broken.write(Buffer.alloc(64, 0xff));
  await once(broken, "close");

  for (const text of ["{", '{"type":"dance"}', '{"type":"enter_state","state":99}', '{"type":"open_finding","index":7}']) {
    good.write(frame(text));
    await good.expect('"failure"');
  }
  good.write(frame("not a capture", 2));
  await good.expect('"failure"');
  good.write(REST_POSE);
  await good.expect('"figures"');
  assert.equal((await get(url, `/${url.search}`)).status, 200);
});

test("it waits for files that are missing, and leaves nothing behind", async context => {
  const work = new Workspace(context, ["mannequin.usda", "action.usda"]), url = await work.preview("hero.cook");
  const socket = await openSocket(url);
  context.after(() => socket.destroy());
  await socket.expect("file not found");
  work.write("hero.cook", "rig mannequin.usda\ngraph later/hero.graph\noutput hero.lsr\ncache cache\n");
  await socket.expect("later/hero.graph");
  work.write("later/hero.graph", "state first clip idle\n");
  await socket.expect('"path":"first"');

  work.write("clips/notes.txt", "");
  work.write("hero.cook", `${work.read("hero.cook")}clips clips/*.usda\n`);
  await socket.expect("no file matches");
  fs.renameSync(work.path("action.usda"), work.path("clips/action.usda"));
  await socket.expect('"name":"sneak"');

  assert.equal(await work.stop(), 0);
  assert.deepEqual(fs.readdirSync(work.folder).sort(), ["clips", "hero.cook", "later", "mannequin.usda"]);
  assert.deepEqual(fs.readdirSync(work.temporary), []);
});

test("a setup that is saved during a cook is cooked too", { timeout: 90_000 }, async context => {
  const work = new Workspace(context, ["mannequin.usda", "mannequin.setup"]), setup = work.read("mannequin.setup");
  work.write("hero.cook", "rig mannequin.usda\nsetup mannequin.setup\nclip walk\n  footfalls\n");
  const socket = await openSocket(await work.preview("hero.cook"));
  context.after(() => socket.destroy());
  await socket.expect('"assets"');
  // The saves are a little further apart than the watcher waits, so the second comes while the first is cooked.
  work.saveByRename("mannequin.setup", setup.replace("leg left", "leg first"));
  await setTimeout(60);
  work.saveByRename("mannequin.setup", setup.replace("leg left", "leg second"));
  const asking = setInterval(() => socket.write(frame('{"type":"describe_clip","clip":"walk"}')), 200);
  context.after(() => clearInterval(asking));
  await socket.expect('"markers":[["second"');
});
