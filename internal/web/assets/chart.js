// A plot with two labelled axes and a legend.

/**
 * @typedef {{value: number, text: string}} Tick
 * @typedef {{title: string, ticks: Tick[], share: (value: number) => number}} Axis Share goes from 0 to 1 along it.
 * @typedef {{name: string, colour: string, dashed?: boolean}} Pen
 */

const CHART = { width: 560, height: 204, left: 62, right: 540, top: 20, bottom: 164 };

/** @param {number} most @param {Units} units @param {string} [title] @param {number} [steps] At most. @returns {Axis} */
function linearAxis(most, units, title, steps = 4) {
  const step = roundStep(most / steps || units.least);
  const count = Math.max(1, Math.ceil(most / step - 1e-6));
  const unit = unitFor(most, units);
  const ticks = Array.from({ length: count + 1 }, (_, i) => ({ value: i * step, text: plain((i * step) / unit.size) }));
  return { title: title ?? unit.name, ticks, share: (value) => value / (count * step) };
}

/** @param {number} least @param {number} most @param {string} title @param {(value: number) => string} print @returns {Axis} */
function logAxis(least, most, title, print) {
  const factors = most / least > 200 ? [1] : most / least > 3 ? [1, 2, 5] : [1, 1.2, 1.5, 2, 3, 5, 7];
  const all = Array.from({ length: 20 }, (_, i) => factors.map((factor) => factor * 10 ** (i - 3))).flat();
  const first = Math.max(0, all.findIndex((value) => value > least) - 1);
  const values = all.slice(first, Math.max(first + 1, all.findIndex((value) => value >= most)) + 1);
  const [low, high] = [values[0], values[values.length - 1]];
  return { title, ticks: values.map((value) => ({ value, text: print(value) })), share: (value) => Math.log(value / low) / Math.log(high / low) };
}

class Chart {
  /** @param {Element} parent @param {string} title @param {Axis} across @param {Axis} up */
  constructor(parent, title, across, up) {
    const figure = addHTML(parent, "figure");
    addHTML(figure, "figcaption", "", title);
    this.legend = addHTML(figure, "div", "legend");
    this.svg = addSVG(figure, "svg", { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img", "aria-label": title });
    this.background = addSVG(this.svg, "g");
    this.x = (/** @type {number} */ value) => CHART.left + across.share(value) * (CHART.right - CHART.left);
    this.y = (/** @type {number} */ value) => CHART.bottom - up.share(value) * (CHART.bottom - CHART.top);

    for (const { value, text } of up.ticks) {
      addSVG(this.svg, "line", { class: "grid", x1: CHART.left, x2: CHART.right, y1: this.y(value), y2: this.y(value) });
      addSVG(this.svg, "text", { x: CHART.left - 6, y: this.y(value) + 4, "text-anchor": "end" }, text);
    }
    let taken = -Infinity;
    for (const { value, text } of across.ticks) {
      const [x, half] = [this.x(value), (LETTER_WIDTH * text.length) / 2 + 5];
      if (x - half < taken) continue;
      taken = x + half;
      addSVG(this.svg, "line", { class: "axis", x1: x, x2: x, y1: CHART.bottom, y2: CHART.bottom + 4 });
      addSVG(this.svg, "text", { x: Math.min(x, CHART.width - half + 4), y: CHART.bottom + 17, "text-anchor": "middle" }, text);
    }
    addSVG(this.svg, "line", { class: "axis", x1: CHART.left, x2: CHART.right, y1: CHART.bottom, y2: CHART.bottom });
    addSVG(this.svg, "text", { x: (CHART.left + CHART.right) / 2, y: CHART.height - 4, "text-anchor": "middle" }, across.title);
    addSVG(this.svg, "text", { transform: `translate(11,${(CHART.top + CHART.bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, up.title);
  }

  /**
   * Draws a line, and returns the place for its value in the legend.
   * @param {Pen} pen @param {number[][]} points @returns {HTMLElement}
   */
  line(pen, points) {
    addSVG(this.svg, "polyline", { class: pen.dashed ? "series dashed" : "series", stroke: pen.colour, points: points.map(([x, y]) => `${this.x(x)},${this.y(y)}`).join(" ") });
    return this.key(pen);
  }

  /**
   * Adds a pen to the legend, and returns the place for its value.
   * @param {Pen} pen @returns {HTMLElement}
   */
  key(pen) {
    const entry = addHTML(this.legend, "span");
    addHTML(entry, "span", pen.dashed ? "swatch dashed" : "swatch").style.color = pen.colour;
    entry.append(pen.name);
    return addHTML(entry, "b");
  }

  /**
   * Marks when a finding was first seen.
   * @param {number} x @param {number} number @param {number[]} taken Where the others have their numbers.
   */
  flag(x, number, taken) {
    const flag = addSVG(this.svg, "g", { class: "event" });
    addSVG(flag, "line", { x1: x, x2: x, y1: CHART.top - 6, y2: CHART.bottom });
    let free = x;
    while (taken.some((other) => Math.abs(other - free) < 14)) free += 15;
    taken.push(free);
    addSVG(flag, "circle", { cx: free, cy: CHART.top - 11, r: 7 });
    addSVG(flag, "text", { x: free, y: CHART.top - 7.5 }, String(number));
  }

  /**
   * How far along the horizontal axis the pointer is, from 0 to 1.
   * @param {MouseEvent} event @returns {number}
   */
  shareAt(event) {
    const bounds = this.svg.getBoundingClientRect();
    const x = ((event.clientX - bounds.left) / bounds.width) * CHART.width;
    return Math.max(0, Math.min(1, (x - CHART.left) / (CHART.right - CHART.left)));
  }
}
