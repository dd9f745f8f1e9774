// The plots of a sweep or a search: dots, with lines between them and intervals around them.

/**
 * @typedef {object} Dot
 * @property {number} x
 * @property {number} y
 * @property {number} below How far its interval reaches down.
 * @property {number} above How far its interval reaches up.
 * @property {string} tip
 * @property {string} [label]
 * @property {boolean} [ringed] It is the best, or unbeaten.
 *
 * @typedef {{name: string, colour: string, radius: number, joined: boolean, dots: Dot[]}} DotSeries
 *
 * @typedef {object} Plot With places, x is a position among them and y has the units. Of designs, x is an amount of
 * hardware. Otherwise both are changes.
 * @property {"designs"} [kind]
 * @property {string} title
 * @property {string} across
 * @property {string} up
 * @property {string} units
 * @property {string[]} [places]
 * @property {DotSeries[]} series
 */

/** @type {Plot[]} */
const PLOTS = JSON.parse(byId("data").textContent ?? "") ?? [];

/** @type {Units} */
const COUNTS = { names: ["", "thousands", "millions", "billions"], least: 1 };

const LABEL_HEIGHT = 12;

const PALETTE = { ...COLOURS, grey: "#b4bfca", green: "#00876c", pink: "#cc79a7" };

/** @param {string[]} places @param {string} title @returns {Axis} */
function placeAxis(places, title) {
  const room = Math.max(8, Math.floor(70 / places.length));
  return { title, ticks: places.map((text, value) => ({ value, text: shorten(text, room) })), share: (value) => (value + 0.5) / places.length };
}

/** An axis of shares on both sides of zero. @param {number[]} values @param {string} title @returns {Axis} */
function changeAxis(values, title) {
  const [least, most] = [values.reduce((a, b) => Math.min(a, b), 0), values.reduce((a, b) => Math.max(a, b), 0)];
  const step = roundStep((most - least || 0.05) / 7);
  const first = Math.floor(least / step);
  const count = Math.max(1, Math.ceil(most / step) - first);
  const ticks = Array.from({ length: count + 1 }, (_, i) => (first + i) * step).map((value) => ({ value, text: (value > 0 ? "+" : "") + plain(100 * value) + "%" }));
  return { title, ticks, share: (value) => (value / step - first) / count };
}

/**
 * An axis that spans only some values, and need not begin at zero.
 * @param {number[]} values @param {Units} units @param {string} name @returns {Axis}
 */
function rangeAxis(values, units, name) {
  const least = Math.min(...values);
  const most = Math.max(...values);
  const spare = (most - least || most || 1) / 10;
  const step = roundStep((most - least + 2 * spare) / 6);
  const first = Math.max(0, Math.floor((least - spare) / step));
  const count = Math.ceil((most + spare) / step) - first;
  const unit = unitFor(most, units);
  const ticks = Array.from({ length: count + 1 }, (_, i) => (first + i) * step)
    .map((value) => ({ value, text: plain(value / unit.size, 6) }));
  const title = [name, unit.name].filter(Boolean).join(", ");
  return { title, ticks, share: (value) => (value / step - first) / count };
}

/** @param {Plot} plot @returns {Dot[]} */
function dotsOf(plot) {
  return plot.series.flatMap((series) => series.dots);
}

/** All plots of designs have the same axes, so that conditions can be compared. @param {Plot} plot @returns {Chart} */
function designFrame(plot) {
  const dots = PLOTS.filter((other) => other.kind === "designs").flatMap(dotsOf);
  const across = rangeAxis(dots.map((dot) => dot.x), COUNTS, plot.across);
  const heights = dots.flatMap((dot) => [dot.y - dot.below, dot.y + dot.above]);
  return new Chart(byId("design-plots"), plot.title, across, rangeAxis(heights, UNITS[plot.units] ?? COUNTS, plot.up));
}

/** @param {Plot} plot @returns {Chart} */
function frameOf(plot) {
  if (plot.kind === "designs") return designFrame(plot);
  const dots = dotsOf(plot);
  if (plot.places) {
    const most = dots.reduce((top, dot) => Math.max(top, dot.y + dot.above), 0);
    const across = placeAxis(plot.places, shorten(plot.across, 70));
    return new Chart(byId("plots"), plot.title, across, linearAxis(most, UNITS[plot.units] ?? COUNTS));
  }
  const chart = new Chart(byId("plots"), plot.title, changeAxis(dots.map((dot) => dot.x), plot.across), changeAxis(dots.map((dot) => dot.y), plot.up));
  addSVG(chart.svg, "path", { class: "mean", d: `M${chart.x(0)},${CHART.top}V${CHART.bottom}M${CHART.left},${chart.y(0)}H${CHART.right}` });
  return chart;
}

/** @param {Plot} plot */
function drawPlot(plot) {
  const chart = frameOf(plot);
  for (const [i, series] of plot.series.entries()) {
    const pen = { name: series.name, colour: PALETTE[/** @type {keyof typeof PALETTE} */ (series.colour)] };
    const shift = plot.places ? 0.04 * (i - (plot.series.length - 1) / 2) : 0; // so that intervals do not hide each other
    if (series.joined) chart.line(pen, series.dots.map((dot) => [dot.x + shift, dot.y]));
    else chart.key(pen).parentElement?.firstElementChild?.classList.add("round");
    for (const dot of series.dots) {
      const x = chart.x(dot.x + shift);
      const y = chart.y(dot.y);
      if (dot.below + dot.above > 0) {
        const top = chart.y(dot.y + dot.above);
        const bottom = chart.y(Math.max(0, dot.y - dot.below));
        addSVG(chart.svg, "path", { class: "interval", stroke: pen.colour, d: `M${x},${top}V${bottom}m-3,0h6M${x - 3},${top}h6` });
      }
      addTip(addSVG(chart.svg, "circle", { class: "dot", cx: x, cy: y, r: series.radius, fill: pen.colour }), () => dot.tip);
      if (dot.ringed) addSVG(chart.svg, "circle", { class: "ring", cx: x, cy: y, r: series.radius + 3 });
    }
  }
  drawLabels(chart, dotsOf(plot));
  chart.legend.hidden = plot.series[0].name === "";
}

/**
 * Writes each label to the right of its dot, or to the left, or failing that half a line up. It never covers another
 * dot or label, which would make it look like theirs. With no room at all, the tip has it.
 * @param {Chart} chart @param {Dot[]} dots
 */
function drawLabels(chart, dots) {
  const gap = 10;
  const taken = dots.map((dot) => ({ left: chart.x(dot.x) - gap / 2, right: chart.x(dot.x) + gap / 2, y: chart.y(dot.y) }));
  for (const dot of dots.filter((dot) => dot.label).sort((a, b) => a.y - b.y)) {
    const text = shorten(dot.label ?? "", 24);
    const width = LETTER_WIDTH * text.length;
    const x = chart.x(dot.x);
    const places = [0, LABEL_HEIGHT / 2].flatMap((lift) =>
      [x + gap, x - gap - width].map((left) => ({ left, right: left + width, y: chart.y(dot.y) - lift })));
    const free = places.find((place) => place.left >= CHART.left && place.right <= CHART.width && !taken.some((other) =>
      other.left < place.right && place.left < other.right && Math.abs(other.y - place.y) < LABEL_HEIGHT));
    if (!free) continue;
    taken.push(free);
    const isLeft = free.left < x;
    addSVG(chart.svg, "text", { x: isLeft ? free.right : free.left, y: free.y + 4, "text-anchor": isLeft ? "end" : "start" }, text);
  }
}

for (const plot of PLOTS) drawPlot(plot);
