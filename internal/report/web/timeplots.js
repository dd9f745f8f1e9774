// Plots over time, which share their axis and their cursor.

/** @typedef {Pen & {values: number[]}} Series One value for each frame. */

class TimePlots {
  /** @param {Run} run @param {(number | undefined)[]} onsets By finding. @param {(frame: number) => void} seek */
  constructor(run, onsets, seek) {
    this.run = run;
    this.onsets = onsets;
    this.seek = seek;
    /** @type {Map<Element, ((frame: number) => void)[]>} What follows the cursor, by the parent of its plot. */
    this.followers = new Map();

    // Long lulls are drawn short, or they would leave no room for the bursts.
    const lengths = run.frames.map((frame) => Math.max(1e-3, frame.end - frame.start));
    const usual = lengths.reduce((sum, length, i) => sum + (run.frames[i].lull ? Math.min(length, run.interval) : length), 0);
    const longest = Math.max(2 * run.interval, usual / 40);
    const worthIt = run.frames.some((frame) => !frame.lull) && lengths.reduce((sum, length) => sum + length) > 2 * usual;
    this.shortened = lengths.map((length, i) => worthIt && run.frames[i].lull && length > longest);
    this.edges = [0];
    lengths.forEach((length, i) => this.edges.push(this.edges[i] + (this.shortened[i] ? longest : length)));
    this.width = this.edges[lengths.length];
    /** @type {Axis} */
    this.axis = { title: run.origin ? `time since the first flow began, at ${quantity(run.origin, UNITS.time, 9)}` : "time", ticks: this.ticks(), share: (x) => x / this.width };
  }

  /** @returns {Tick[]} */
  ticks() {
    const step = roundStep(this.width / 7);
    return this.run.frames.flatMap(({ start, end }, i) => {
      if (this.shortened[i]) return this.shortened[i + 1] && i % 4 ? [] : [{ value: this.edges[i + 1], text: instant(end, end - start) }];
      const ticks = [];
      // A start just after zero counts as zero.
      for (let n = Math.ceil(start / step - (i ? 0 : 0.02)); n * step < end; n++) {
        ticks.push({ value: this.edges[i] + n * step - start, text: n > 0 ? instant(n * step, step) : "0" });
      }
      return ticks;
    });
  }

  /** @param {Element} parent @param {string} title @param {Units} units @param {Series[]} series */
  plot(parent, title, units, series) {
    const chart = new Chart(parent, title, this.axis, linearAxis(Math.max(...series.flatMap((s) => s.values)), units));
    const readouts = series.map((s) => chart.line(s, s.values.flatMap((value, i) => [[this.edges[i], value], [this.edges[i + 1], value]])));
    this.attach(parent, chart, (frame) => series.forEach((s, i) => (readouts[i].textContent = quantity(s.values[frame], units))));
  }

  /**
   * Gives a chart on this axis the lulls, the findings and the cursor.
   * @param {Element} parent @param {Chart} chart @param {(frame: number) => void} onFrame
   */
  attach(parent, chart, onFrame) {
    const band = (/** @type {number} */ i) => ({
      x: chart.x(this.edges[i]), width: Math.max(1.5, chart.x(this.edges[i + 1]) - chart.x(this.edges[i])), y: CHART.top, height: CHART.bottom - CHART.top,
    });
    this.shortened.forEach((shortened, i) => shortened && addSVG(chart.background, "rect", { class: "shortened", ...band(i) }));
    const cursor = addSVG(chart.background, "rect", { class: "cursor", visibility: this.run.frames.length > 1 ? "visible" : "hidden" });
    /** @type {number[]} */
    const flags = [];
    this.onsets.forEach((ns, index) => ns !== undefined && chart.flag(chart.x(this.place(ns)), index + 1, flags));
    const follow = (/** @type {number} */ frame) => {
      setAttributes(cursor, band(frame));
      onFrame(frame);
    };
    this.followers.set(parent, [...(this.followers.get(parent) ?? []), follow]);

    chart.svg.classList.add("seekable");
    const drag = (/** @type {PointerEvent} */ event) => {
      if (event.buttons === 1) this.seek(Math.max(0, this.edges.findIndex((edge) => edge >= chart.shareAt(event) * this.width) - 1));
    };
    chart.svg.addEventListener("pointerdown", drag);
    chart.svg.addEventListener("pointermove", drag);
  }

  /** @param {number} ns On the clock of the page. @returns {number} Where that is on the axis. */
  place(ns) {
    const frame = this.run.frameAt(ns);
    const { start, end } = this.run.frames[frame];
    const share = Math.max(0, Math.min(1, (ns - start) / (end - start) || 0));
    return this.edges[frame] + share * (this.edges[frame + 1] - this.edges[frame]);
  }

  /** @param {Element} parent */
  plotFabric(parent) {
    const of = (/** @type {Exclude<keyof Frame, "lull">} */ field) => this.run.frames.map((frame) => frame[field] ?? 0);
    this.plot(parent, "Rate", UNITS.rate, [
      { name: "sent by hosts", colour: COLOURS.sky, dashed: true, values: of("sent") },
      { name: "payload acknowledged (UC, UD: sent)", colour: COLOURS.blue, values: of("acked") },
    ]);
    this.plot(parent, "Paused ports", UNITS.ports, [
      { name: "on hosts", colour: COLOURS.orange, dashed: true, values: of("hostsPaused") },
      { name: "on switches", colour: COLOURS.red, values: of("switchPaused") },
    ]);
    this.plot(parent, "Deepest queue", UNITS.bytes, [{ name: "of any port", colour: COLOURS.purple, values: this.run.deepest }]);
    this.plot(parent, "All queues", UNITS.bytes, [{ name: "in all switches", colour: COLOURS.purple, values: of("queued") }]);
    if (of("marks").some(Boolean)) this.plot(parent, "ECN marks", UNITS.packets, [{ name: "marked", colour: COLOURS.orange, values: of("marks") }]);
    const trims = of("trims");
    if (trims.some(Boolean)) this.plot(parent, "Trims", UNITS.packets, [{ name: "trimmed", colour: COLOURS.orange, values: trims }]);
    if (of("drops").some(Boolean)) this.plot(parent, "Drops", UNITS.packets, [{ name: "dropped", colour: COLOURS.ink, values: of("drops") }]);
  }

  /**
   * Replaces the plots of one part of the map.
   * @param {HTMLElement} parent @param {number} gauge
   */
  plotGauge(parent, gauge) {
    parent.replaceChildren();
    this.followers.delete(parent);
    this.plot(parent, "Load and pauses", UNITS.share, [
      { name: "load", colour: COLOURS.blue, values: this.run.series(gauge, "load") },
      { name: "paused", colour: COLOURS.red, dashed: true, values: this.run.series(gauge, "paused") },
    ]);
    this.plot(parent, "Queue", UNITS.bytes, [{ name: "deepest", colour: COLOURS.purple, values: this.run.series(gauge, "queued") }]);
  }

  /** @param {number} frame */
  show(frame) {
    for (const follow of [...this.followers.values()].flat()) follow(frame);
  }
}
