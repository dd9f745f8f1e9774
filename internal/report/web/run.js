// The data of the run, as package report wrote it into the page.

/**
 * @typedef {{start: number, end: number}} Frame
 * @typedef {{frame: number, gauge: number, text: string}} Moment The gauge shows a finding in that frame, or is -1.
 * @typedef {Mark & {onset?: Moment, worst?: Moment}} Finding
 * @typedef {{origin: number, frames: Frame[], edges: number[]}} Time Edges are the frames' places on an axis, from 0 to 1.
 */

const READING_FIELDS = 5;

class Run extends Gauges {
  constructor() {
    /** @type {{map: FabricData, marks: Finding[], time: Time, steps: (Step | null)[], frame: number, gauge: number}} */
    const data = JSON.parse(byId("data").textContent ?? "");
    super(data.map);
    this.marks = data.marks;
    this.frames = data.time.frames;
    this.origin = data.time.origin;
    this.edges = data.time.edges;
    this.steps = data.steps;
    this.opening = { frame: data.frame, gauge: data.gauge };
    this.gauges = this.fabric.cells.length + 2 * this.fabric.bundles.length;

    const packed = atob(byId("readings").textContent ?? "");
    const bits = new Uint32Array(packed.length / 2);
    for (let i = 0; i < bits.length; i++) bits[i] = (packed.charCodeAt(2 * i) | (packed.charCodeAt(2 * i + 1) << 8)) << 15;
    this.values = new Float32Array(bits.buffer);

    /** The deepest queue of each frame. */
    this.deepest = this.frames.map((_, frame) => Math.max(...this.fabric.cells.map((_, cell) => this.reading(frame, cell).queued)));
  }

  /** @param {number} frame @param {number} gauge @returns {Reading} */
  reading(frame, gauge) {
    const at = READING_FIELDS * (frame * this.gauges + gauge);
    return { load: this.values[at], paused: this.values[at + 1], pausedPorts: this.values[at + 2], queued: this.values[at + 3], drops: this.values[at + 4] };
  }

  /** @param {number} frame @returns {string} */
  span(frame) {
    const { start, end } = this.frames[frame];
    return `${instant(start, end - start)} to ${instant(end, end - start)}`;
  }

  /** @param {number} ns On the clock of the page. @returns {number} */
  frameAt(ns) {
    const frame = this.frames.findIndex(({ end }) => ns < end);
    return frame < 0 ? this.frames.length - 1 : frame;
  }

  /** @param {number} gauge @param {keyof Reading} field @returns {number[]} By frame. */
  series(gauge, field) {
    return this.frames.map((_, frame) => this.reading(frame, gauge)[field]);
  }
}

/** The smallest part of the map that holds a port. @param {Port} port @returns {number} */
function gaugeOfPort(port) {
  return port.link < 0 ? port.cell : port.link;
}

/** A reading has only three digits that count. @param {number} value @returns {number} */
function toThreeDigits(value) {
  return Number(value.toPrecision(3));
}
