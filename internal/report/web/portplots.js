// The plots of the selected part of the map. Package report draws them for one part, and this fills them for any other.

/** @typedef {{name: string, values: number[]}} Levels One value for each frame. */

const LONGEST_SUBTITLE = 60;
/** As package plot divides a vertical axis. */
const STEPS_UP = 5;

class PortPlots {
  /** @param {Run} run @param {Element} parent */
  constructor(run, parent) {
    this.run = run;
    this.gauge = run.opening.gauge;
    this.load = picturesIn(parent)[0];
    this.queue = picturesIn(parent)[1];
  }

  /** @param {number} gauge */
  select(gauge) {
    if (gauge === this.gauge) return;
    this.gauge = gauge;
    const shares = [
      { name: "load", values: this.run.series(gauge, "load") },
      { name: "paused", values: this.run.series(gauge, "paused") },
    ];
    this.fill(this.load, linearAxis(1, UNITS.share), UNITS.share, "share", shares);

    const queued = this.run.series(gauge, "queued");
    const axis = linearAxis(Math.max(...queued), UNITS.bytes, undefined, STEPS_UP);
    this.drawAxis(this.queue, axis, `queue (${axis.title})`);
    this.fill(this.queue, axis, UNITS.bytes, "queue_bytes", [{ name: "deepest", values: queued }]);
  }

  /** @param {Picture} picture @param {Axis} axis @param {Units} units @param {string} column @param {Levels[]} series */
  fill(picture, axis, units, column, series) {
    const { left, right, top, bottom } = picture.area;
    const x = (/** @type {number} */ edge) => (left + this.run.edges[edge] * (right - left)).toFixed(1);
    const y = (/** @type {number} */ value) => (bottom - axis.share(value) * (bottom - top)).toFixed(1);
    picture.svg.querySelectorAll(".line").forEach((line, i) => {
      const steps = series[i].values.map((value, frame) => `V${y(value)}H${x(frame + 1)}`);
      line.setAttribute("d", `M${x(0)},${y(series[i].values[0])}${steps.join("")}`);
    });
    picture.svg.querySelectorAll(".subtitle").forEach((line, i) => {
      line.textContent = i === 0 ? shorten(this.run.name(this.gauge), LONGEST_SUBTITLE) : "";
    });
    picture.readouts = this.run.frames.map((_, frame) => series.map(({ name, values }) => `${name}: ${quantity(values[frame], units)}`).join(" · "));
    picture.csv = () => csvOf([
      ["series", "start_time_ns", "end_time_ns", column],
      ...series.flatMap(({ name, values }) => this.run.frames.map(({ start, end }, frame) => [name, start, end, toThreeDigits(values[frame])])),
    ]);
  }

  /** Replaces the ticks of the vertical axis by copies of its lowest. @param {Picture} picture @param {Axis} axis @param {string} title */
  drawAxis(picture, axis, title) {
    const { left, right, top, bottom } = picture.area;
    const [lowestLine, ...lines] = picture.svg.querySelectorAll(".y-grid");
    const [lowestText, ...texts] = picture.svg.querySelectorAll(".y-tick");
    for (const part of [...lines, ...texts]) part.remove();
    for (const tick of axis.ticks.slice(1).reverse()) {
      const rise = axis.share(tick.value) * (bottom - top);
      const line = /** @type {Element} */ (lowestLine.cloneNode());
      line.setAttribute("d", `M${left},${bottom - rise}H${right}`);
      lowestLine.after(line);
      const text = /** @type {Element} */ (lowestText.cloneNode());
      text.setAttribute("y", String(Number(lowestText.getAttribute("y")) - rise));
      text.textContent = tick.text;
      lowestText.after(text);
    }
    partOf(picture.svg, ".y-title").textContent = title;
  }
}
