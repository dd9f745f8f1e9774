// The slider, and which moment the page shows.

/** @typedef {Span & {serial: number}} Frame */

class Timeline {
  constructor() {
    this.slider = /** @type {HTMLInputElement} */ (byId("time"));
    /** @type {Frame[]} Those that the slider's steps stand for, which stay as they are while it is in use. */
    this.steps = [];
    this.slider.addEventListener("input", () => this.seek(this.steps[this.slider.valueAsNumber]?.end_ns, "slider"));
    byId("live").addEventListener("click", () => this.seek(undefined));
    byId("to-live").addEventListener("click", () => {
      byId("live").focus({ preventScroll: true }); // this button is about to go
      this.seek(undefined);
    });
  }

  /** @param {number | undefined} ns @param {string} [control] */
  seek(ns, control) {
    address.choose({ time: address.textOfTime(ns) }, control);
  }

  /** @param {Frame[]} frames @returns {Frame | undefined} That of the chosen time; none while the page is live. */
  update(frames) {
    const time = address.time;
    const shown = frameAt(frames, time);
    const past = time === undefined ? undefined : shown;
    const isInUse = past && document.activeElement === this.slider && this.steps[this.slider.valueAsNumber]?.serial === past.serial;
    if (!isInUse) {
      this.slider.max = String(frames.length - 1);
      this.slider.valueAsNumber = frames.indexOf(shown);
      this.steps = frames;
    }
    const period = past ? `${clock.bareTime(past.start_ns)} to ${clock.time(past.end_ns)}` : clock.time(clock.now);
    byId("live").setAttribute("aria-pressed", String(!past));
    setText(byId("clock"), period);
    byId("rewound").hidden = !past;
    if (time !== undefined) setText(byId("rewound-words"), `${this.excuseFor(time, frames)}The map, the ports and the pingmesh show ${period}, not the present.`);
    return past;
  }

  /** @param {number} time @param {Frame[]} frames @returns {string} Why another time is shown, if one is. */
  excuseFor(time, frames) {
    const lessThanPrecision = clock.simulated ? 1 : 1e6;
    if (Number.isNaN(time)) return "The time in this link cannot be read. ";
    if (time + lessThanPrecision < frames[0].start_ns) return `${clock.time(time)} is older than the history that is kept. `;
    return time > frames[frames.length - 1].end_ns ? `${clock.time(time)} is yet to come. ` : "";
  }
}
