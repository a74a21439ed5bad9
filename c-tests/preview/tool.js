// Starts the tool in a folder of its own. Each test program takes the tool's path as its argument.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

const LISSOM = path.resolve(process.argv[2]);
export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export function skip(reason) {
  console.log(`skipped: ${reason}`);
  process.exit(77);
}

export class Workspace {
  /** `assets` are copied into it. `context` is a test's. */
  constructor(context, assets = []) {
    const top = fs.mkdtempSync(path.join(os.tmpdir(), "preview-test-"));
    [this.folder, this.temporary] = ["work", "temporary"].map(name => path.join(top, name));
    [this.folder, this.temporary].forEach(folder => fs.mkdirSync(folder));
    assets.forEach(name => fs.copyFileSync(path.join(ROOT, "assets", name), this.path(name)));
    context.after(async () => {
      await this.stop();
      fs.rmSync(top, { recursive: true });
    });
  }

  path(name) {
    return path.join(this.folder, name);
  }

  read(name) {
    return fs.readFileSync(this.path(name), "utf8");
  }

  write(name, text) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), text);
  }

  /** As editors do that never leave a file half written. */
  saveByRename(name, text) {
    this.write(`.${name}.swap`, text);
    fs.renameSync(this.path(`.${name}.swap`), this.path(name));
  }

  run(...parameters) {
    return spawnSync(LISSOM, parameters, { cwd: this.folder, encoding: "utf8" });
  }

  /** Returns the URL on the first line of the output. */
  async preview(...parameters) {
    const options = { cwd: this.folder, env: { ...process.env, TMPDIR: this.temporary }, stdio: ["ignore", "pipe", "inherit"] };
    this.process = spawn(LISSOM, ["preview", ...parameters, "--no-open"], options);
    this.exit = once(this.process, "exit");
    const [line] = await Promise.race([once(readline.createInterface(this.process.stdout), "line"), this.exit]);
    return new URL(line);
  }

  /** Returns the exit code. */
  async stop() {
    this.process?.kill("SIGINT");
    return (await this.exit)?.[0];
  }
}
