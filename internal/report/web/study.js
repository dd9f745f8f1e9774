// The plots of a sweep or a search: dots, with lines between them and intervals around them.

/**
 * @typedef {{x: number, y: number, margin: number, tip: string}} Dot
 * @typedef {{name: string, colour: string, radius: number, joined: boolean, dots: Dot[]}} Series
 * @typedef {{title: string, across: string, up: string, units: string, places?: string[], series: Series[]}} Plot
 * With places, x is a position among them and y has the units. Without, both are changes.
 */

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

/** @param {Plot} plot @returns {Chart} */
function frameOf(plot) {
  const dots = plot.series.flatMap((series) => series.dots);
  if (plot.places) {
    const most = dots.reduce((top, dot) => Math.max(top, dot.y + dot.margin), 0);
    return new Chart(byId("plots"), plot.title, placeAxis(plot.places, shorten(plot.across, 70)), linearAxis(most, UNITS[plot.units] ?? { names: ["", "thousands", "millions"], least: 1 }));
  }
  const chart = new Chart(byId("plots"), plot.title, changeAxis(dots.map((dot) => dot.x), plot.across), changeAxis(dots.map((dot) => dot.y), plot.up));
  addSVG(chart.svg, "path", { class: "mean", d: `M${chart.x(0)},${CHART.top}V${CHART.bottom}M${CHART.left},${chart.y(0)}H${CHART.right}` });
  return chart;
}

/** @param {Plot} plot */
function drawPlot(plot) {
  const chart = frameOf(plot);
  for (const [i, series] of plot.series.entries()) {
    const pen = { name: series.name, colour: PALETTE[/** @type {keyof PALETTE} */ (series.colour)] };
    const shift = plot.places ? 0.04 * (i - (plot.series.length - 1) / 2) : 0; // so that intervals do not hide each other
    if (series.joined) chart.line(pen, series.dots.map((dot) => [dot.x + shift, dot.y]));
    else chart.key(pen).parentElement?.firstElementChild?.classList.add("round");
    for (const dot of series.dots) {
      const x = chart.x(dot.x + shift);
      if (dot.margin > 0) {
        const [top, bottom] = [chart.y(dot.y + dot.margin), chart.y(Math.max(0, dot.y - dot.margin))];
        addSVG(chart.svg, "path", { class: "interval", stroke: pen.colour, d: `M${x},${top}V${bottom}m-3,0h6M${x - 3},${top}h6` });
      }
      addTip(addSVG(chart.svg, "circle", { class: "dot", cx: x, cy: chart.y(dot.y), r: series.radius, fill: pen.colour }), () => dot.tip);
    }
  }
  chart.legend.hidden = plot.series[0].name === "";
}

for (const plot of JSON.parse(byId("data").textContent ?? "") ?? []) drawPlot(plot);
