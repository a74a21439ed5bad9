// The clocks that say which moment a view shows, and the bar that plays, steps and scrubs them.

import { $ } from "../../view/elements.js";
import { clamp } from "../../view/maths.js";
import { on, send, shared } from "./connection.js";
import { setText } from "./dom.js";

const TICKS_PER_SECOND = 60;
/** In one request. */
const MAX_TICKS = 255;

export const playbackSpeed = () => Number($("playback-speed", "select").value);

/** It loops over the frames of a clip or the ticks of a recording. */
export class Clock {
  first = 0;
  last = 0;
  position = 0;
  /** Frames a second. */
  rate = 30;
  isPlaying = true;

  constructor(unit = "Frame") {
    this.unit = unit;
  }

  /** @param {import("./protocol.js").Clip} clip */
  fit({ duration, frame_rate }) {
    // Rounding must not put the last key just short of its frame.
    Object.assign(this, { last: Math.round(duration * frame_rate * 100) / 100, rate: frame_rate });
    this.position = Math.min(this.position, this.last);
  }

  seconds() {
    return (this.position - this.first) / this.rate;
  }

  /** @param {number} seconds */
  advance(seconds) {
    const played = this.position - this.first + seconds * playbackSpeed() * this.rate;
    this.position = this.first + (played % (this.last - this.first) || 0);
  }

  /** Pauses at a whole frame. @param {number} position */
  seek(position) {
    Object.assign(this, { isPlaying: false, position: clamp(Math.round(position), this.first, this.last) });
    shared.needsFrame = true;
  }

  toggle() {
    if (this.isPlaying) {
      this.seek(this.position);
    } else {
      this.isPlaying = true;
    }
  }

  label() {
    return `${this.unit} ${Math.round(this.position)} / ${Math.round(this.last)} · ${this.seconds().toFixed(3)} s`;
  }
}

/** The animator's ticks. The tool keeps the last ones, and a step beyond them makes a new one. */
class LiveClock extends Clock {
  /** The ticks that have yet to be asked for. */
  due = 0;
  /** A frame that was asked for before a seek must not move the position back. */
  isSeeking = false;

  /** @override @param {number} seconds */
  advance(seconds) {
    this.due += seconds * TICKS_PER_SECOND;
  }

  /** @override @param {number} position */
  seek(position) {
    const steps = position > this.last && this.position === this.last;
    Object.assign(this, { isPlaying: false, due: steps ? Math.floor(this.due) + 1 : 0 });
    if (!steps) {
      Object.assign(this, { position: clamp(position, this.first, this.last), isSeeking: true });
      send({ type: "seek", tick: this.position });
    }
    shared.needsFrame = true;
  }

  /** @override */
  toggle() {
    Object.assign(this, { isPlaying: !this.isPlaying, due: 0 });
    shared.needsFrame = true;
  }

  /** The ticks to ask for now, and the seconds in each. */
  takeTicks() {
    const ticks = clamp(Math.round(this.due), 0, MAX_TICKS);
    Object.assign(this, { due: this.due - ticks, isSeeking: false });
    return { ticks, seconds: playbackSpeed() / TICKS_PER_SECOND };
  }

  /** @param {number[]} ticks */
  update([first, position, last]) {
    Object.assign(this, { first, last }, this.isSeeking ? {} : { position });
  }

  /** @override */
  label() {
    const behind = this.last - this.position;
    return `Tick ${this.position} · ${behind ? `${behind} back` : this.isPlaying ? "live" : "paused"}`;
  }
}

export const liveClock = new LiveClock();
export const recordingClock = new Clock("Tick");

on("recording", ({ ticks: [first, position, last], tick_seconds }) => {
  Object.assign(recordingClock, { first, position, last, rate: 1 / tick_seconds, isPlaying: false });
});

/** @param {Clock | null} clock */
export function showTransport(clock) {
  $("transport", "fieldset").disabled = !clock;
  setText($("play"), clock?.isPlaying ? "Pause" : "Play");
  Object.assign($("scrub", "input"), { min: clock?.first ?? 0, max: Math.ceil(clock?.last ?? 0), value: clock?.position ?? 0 });
}

/** @param {Clock | null} clock @param {number} frames */
export function step(clock, frames) {
  clock?.seek(Math.round(clock.position) + frames);
}
