// The report's map, over one frame at a time.

/** What FabricMap takes for a run. */
class LiveFrame extends Gauges {
  /** @param {FabricData} fabric */
  constructor(fabric) {
    super(fabric);
    /** @type {number[][]} By gauge. */
    this.readings = [];
    /** @type {(Mark & {id: number})[]} */
    this.marks = [];
    this.deepest = [0];
  }

  /** @param {number} _ @param {number} gauge @returns {Reading & {known: number, down: number}} */
  reading(_, gauge) {
    const [load, paused, pausedPorts, queued, drops, known, down] = this.readings[gauge];
    return { load, paused, pausedPorts, queued, drops, known, down };
  }
}

/** @extends {FabricMap<LiveFrame>} */
class LiveMap extends FabricMap {
  /** @type {number | undefined} The incident whose pin has a label. */
  inFocus;

  /** A narrow window shows only a part of the map. */
  scrollToPin() {
    const [pin, pane] = [this.pins.querySelector("text"), /** @type {Element} */ (byId("map").parentElement)];
    if (!pin) return;
    const [at, seen] = [pin.getBoundingClientRect(), pane.getBoundingClientRect()];
    pane.scrollLeft += (at.left + at.right - seen.left - seen.right) / 2;
  }

  /** @param {number} gauge @returns {string} */
  describe(gauge) {
    const { known, down } = this.run.reading(0, gauge);
    if (known === 0) return `${this.run.name(gauge)}\nNo recent counters`;
    return `${super.describe(gauge)} a second${down > 0 ? `\nPorts down: ${down}` : ""}`;
  }

  /** A pin has its incident's number. @param {Mark & {id: number}} mark @param {string} _ @param {Rect[]} taken */
  pin(mark, _, taken) {
    super.pin(mark, mark === this.run.marks[0] ? `${mark.id} · ${shorten(mark.label, 48)}` : String(mark.id), taken);
  }

  /** @param {{readings: number[][], places: Record<number, Port[]>, affected: number[]}} frame @param {Incident[]} incidents The first is in focus. @param {string} measure */
  update({ readings, places, affected }, incidents, measure) {
    const isAffected = new Set(affected);
    this.run.readings = readings;
    this.deepest = Math.max(...readings.map((_, gauge) => this.run.reading(0, gauge).queued));
    this.show(0, measure);
    this.shapes.forEach((shape, gauge) => {
      const { known, down } = this.run.reading(0, gauge);
      shape.classList.toggle("unseen", known === 0);
      shape.classList.toggle("down", down > 0);
      shape.classList.toggle("affected", isAffected.has(gauge));
    });
    this.run.marks = incidents.slice(0, 8).map(({ id, code, culprit }) => ({ id, label: `${code} at ${culprit}`, ports: places[id] ?? [] }));
    this.mark(0, this.run.marks[0]?.ports.slice(0, 2) ?? []);
    if (incidents[0]?.id !== this.inFocus) this.scrollToPin();
    this.inFocus = incidents[0]?.id;

    const legend = byId("legend");
    drawLegend(legend, measure, this.deepest, false);
    for (const [key, words] of [["swatch dashed", "link down"], ["unseen-key", "not seen"], ["affected-key", "host affected"]]) {
      const entry = addHTML(legend, "span");
      addHTML(entry, "span", key);
      entry.append(words);
    }
  }
}
