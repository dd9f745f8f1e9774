// Colour scales. Blue against orange, each from light to dark, stays apart with any colour vision.

const COLOURS = { blue: "#0b63a8", sky: "#56b4e9", orange: "#e69f00", red: "#c8420b", ink: "#17212b", purple: "#5b3a9b" };

/** @type {Record<string, number[][]>} */
const RAMPS = {
  load: [[222, 228, 234], [134, 190, 230], [52, 136, 200], [16, 88, 160], [8, 48, 107]],
  paused: [[253, 200, 130], [245, 135, 40], [208, 62, 8]],
  queued: [[222, 228, 234], [158, 140, 205], [63, 0, 125]],
};

/** With load and pauses in one picture, a port shows as paused from this share of the frame. */
const PAUSED_FROM = 0.05;

/** @param {number[][]} ramp @param {number} share @returns {string} */
function shade(ramp, share) {
  const position = Math.min(1, share) * (ramp.length - 1);
  const low = Math.min(Math.floor(position), ramp.length - 2);
  return `rgb(${ramp[low].map((from, i) => Math.round(from + (ramp[low + 1][i] - from) * (position - low)))})`;
}

/** @param {string} colour As shade gives it. @returns {boolean} */
function isDark(colour) {
  const [red, green, blue] = colour.slice(4, -1).split(",").map(Number);
  return 0.3 * red + 0.59 * green + 0.11 * blue < 135;
}

/**
 * How to draw a reading. Weight, from 0 to 1, is for the width; of pauses, it says how many of the ports they hold.
 * @param {Reading} reading @param {number} ports @param {string} measure @param {number} deepest
 * @returns {{colour: string, weight: number, paused: boolean}}
 */
function paint(reading, ports, measure, deepest) {
  if ((measure === "both" && reading.paused >= PAUSED_FROM) || (measure === "paused" && reading.paused > 0)) {
    return { colour: shade(RAMPS.paused, reading.paused), weight: Math.sqrt(Math.min(1, reading.pausedPorts / ports)), paused: true };
  }
  const share = measure === "queued" ? reading.queued / Math.max(1, deepest) : measure === "paused" ? 0 : reading.load;
  // The root keeps light use apart from none.
  return { colour: shade(measure === "queued" ? RAMPS.queued : RAMPS.load, Math.sqrt(share)), weight: 0.8 * share, paused: false };
}

/** @typedef {{title: string, least: string, most: string, colourAt: (share: number) => string}} Ramp */

/** The scales of a map's legend. @param {string} measure @param {number} deepest @returns {Ramp[]} */
function rampsOf(measure, deepest) {
  /** @type {Record<string, Ramp>} */
  const ramps = {
    load: { title: "Load", least: "0", most: "100% of line rate", colourAt: (share) => shade(RAMPS.load, Math.sqrt(share)) },
    paused: { title: "Paused", least: "0", most: "100% of the time", colourAt: (share) => shade(RAMPS.paused, share) },
    queued: { title: "Deepest queue", least: "0", most: quantity(deepest, UNITS.bytes), colourAt: (share) => shade(RAMPS.queued, Math.sqrt(share)) },
  };
  if (measure === "both") return [ramps.load, { ...ramps.paused, least: quantity(PAUSED_FROM, UNITS.share) }];
  return measure in ramps ? [ramps[measure]] : [];
}

/** @param {Element} legend @param {string} title @param {string} least @param {string} most @param {(share: number) => string} colourAt */
function addRamp(legend, title, least, most, colourAt) {
  const entry = addHTML(legend, "span");
  if (title) addHTML(entry, "b", "", title);
  entry.append(least);
  addHTML(entry, "span", "ramp").style.background = `linear-gradient(to right, ${Array.from({ length: 17 }, (_, i) => colourAt(i / 16))})`;
  entry.append(most);
}

/** @param {HTMLElement} legend @param {string} measure @param {number} deepest @param {boolean} hasMarks */
function drawLegend(legend, measure, deepest, hasMarks) {
  legend.replaceChildren();
  for (const { title, least, most, colourAt } of rampsOf(measure, deepest)) addRamp(legend, title, least, most, colourAt);
  const drops = addHTML(legend, "span");
  addHTML(drops, "b", "", "×");
  drops.append("drops");
  if (hasMarks) {
    const marked = addHTML(legend, "span");
    addHTML(marked, "span", "swatch marked");
    marked.append("marked ports");
  }
}
