// The map as a file: what it shows now, with a title and a legend, and no need of the page's style sheet.

/** What the style sheet may set on a part of the map. */
const MAP_STYLES = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-linecap", "stroke-linejoin", "paint-order",
];
const TEXT_STYLES = ["font-size", "font-weight", "text-anchor"];

const MAP_FILE = { margin: 12, above: 30, below: 30, ramp: 90, rampSteps: 18 };

/** @param {Element} original @param {Element} copy */
function copyStyles(original, copy) {
  const style = getComputedStyle(original);
  for (const name of original.tagName === "text" ? [...MAP_STYLES, ...TEXT_STYLES] : MAP_STYLES) {
    const value = style.getPropertyValue(name);
    copy.setAttribute(name, value === "rgba(0, 0, 0, 0)" ? "none" : value); // not every editor knows transparent colours
  }
}

/** @param {FabricMap<Run>} map @param {string} measure @returns {SVGSVGElement} */
function mapPicture(map, measure) {
  const { margin, above, below } = MAP_FILE;
  const svg = /** @type {SVGSVGElement} */ (byId("map").cloneNode(true));
  const originals = byId("map").querySelectorAll("*");
  svg.querySelectorAll("*").forEach((copy, i) => copyStyles(originals[i], copy));
  const width = MAP_WIDTH + 2 * margin;
  const height = map.layout.height + above + below;
  setAttributes(svg, {
    viewBox: `${-margin} ${-above} ${width} ${height}`, width, height,
    "font-family": "Liberation Sans, Arial, Helvetica, sans-serif", "font-size": 12, fill: COLOURS.ink,
  });
  svg.prepend(addSVG(svg, "rect", { x: -margin, y: -above, width, height, fill: "#ffffff" }));
  addSVG(svg, "text", { y: -8, "font-size": 16, "font-weight": "bold" }, `The fabric from ${map.run.span(map.frame)}`);
  drawFileLegend(svg, map.layout.height + below / 2, rampsOf(measure, map.deepest));
  return svg;
}

/** @param {Element} svg @param {number} y @param {Ramp[]} ramps */
function drawFileLegend(svg, y, ramps) {
  let x = 0;
  const write = (/** @type {string} */ text, gap = 6) => {
    addSVG(svg, "text", { x, y }, text);
    x += LETTER_WIDTH * text.length + gap;
  };
  const step = MAP_FILE.ramp / MAP_FILE.rampSteps;
  for (const { title, least, most, colourAt } of ramps) {
    write(`${title}: ${least}`);
    for (let i = 0; i < MAP_FILE.rampSteps; i++) {
      addSVG(svg, "rect", { x: x + i * step, y: y - 10, width: step + 0.5, height: 10, fill: colourAt(i / (MAP_FILE.rampSteps - 1)) });
    }
    x += MAP_FILE.ramp + 6;
    write(most, 20);
  }
  write("× drops", 20);
  if (svg.querySelector(".halo")) write("Yellow: marked ports", 20);
  write("A link is wide at the port that sends.");
}

/** @param {Run} run @param {number} frame @returns {string} */
function mapData(run, frame) {
  const { start, end } = run.frames[frame];
  const rows = Array.from({ length: run.gauges }, (_, gauge) => {
    const { load, paused, pausedPorts, queued, drops } = run.reading(frame, gauge);
    return [run.name(gauge), start, end, ...[load, paused, pausedPorts, queued, drops].map(toThreeDigits)];
  });
  return csvOf([["part", "start_time_ns", "end_time_ns", "load_share", "paused_share", "paused_ports", "queue_bytes", "drops"], ...rows]);
}
