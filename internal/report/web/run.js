// The data of the run, as package report wrote it into the page.

/**
 * @typedef {{start: number, end: number, lull: boolean, acked: number, sent: number, hostsPaused: number, switchPaused: number,
 *   queued: number, marks: number, trims?: number, drops: number}} Frame
 * @typedef {{size: number, flows: number, p50: number, p95: number, p99: number}} SizeBin
 * @typedef {{bySize: SizeBin[], percentiles: number[]}} Slowdown
 */

class Run extends Gauges {
  constructor() {
    /** @type {{map: FabricData, marks: Mark[], time: {origin: number, interval: number, frames: Frame[]}, slowdown: Slowdown,
     *   jobs: Job[], measured: Measured[], outages: Outage[], uplinks: Balance[], traces: TracePlot[] | null}} */
    const data = JSON.parse(byId("data").textContent ?? "");
    super(data.map);
    this.marks = data.marks;
    this.frames = data.time.frames;
    this.origin = data.time.origin;
    this.interval = data.time.interval;
    this.slowdown = data.slowdown;
    this.jobs = data.jobs;
    this.measured = data.measured;
    this.outages = data.outages;
    this.uplinks = data.uplinks;
    this.traces = data.traces ?? [];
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
    const at = 5 * (frame * this.gauges + gauge);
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

  /**
   * The most paused frame, or else the busiest.
   * @returns {number}
   */
  mostTelling() {
    return peak(this.frames.map((frame) => frame.hostsPaused + frame.switchPaused)) ?? peak(this.frames.map((frame) => frame.sent)) ?? 0;
  }

  /**
   * The direction of a link that had the deepest queue, or else the most load, or else the first cell.
   * @returns {number}
   */
  mostTellingGauge() {
    /** @param {keyof Reading} field */
    const highest = (field) =>
      peak(Array.from({ length: this.gauges }, (_, gauge) => (this.direction(gauge) ? Math.max(...this.series(gauge, field)) : 0)));
    return highest("queued") ?? highest("load") ?? 0;
  }

  /** @param {number} gauge @param {keyof Reading} field @returns {number[]} By frame. */
  series(gauge, field) {
    return this.frames.map((_, frame) => this.reading(frame, gauge)[field]);
  }
}

/**
 * The first score that is as good as the highest; nothing if all are zero.
 * @param {number[]} scores @returns {number | undefined}
 */
function peak(scores) {
  const highest = Math.max(...scores);
  return highest > 0 ? scores.findIndex((score) => score >= 0.995 * highest) : undefined;
}
