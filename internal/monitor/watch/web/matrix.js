// The pingmesh, as two matrices: losses and round trips.

/**
 * @typedef {{podset: string, rack?: string}} Line
 * @typedef {{row: number, column: number, answered: number, lost: number, round_trip_ns: number, priority?: number}} Pair
 * @typedef {{by: string, rows: Line[], columns: Line[], cells: Pair[], priorities: number[]}} Matrix
 */

const MATRIX_WIDTH = 560;
const LONGEST_LABEL = 14;
const NO_LOSS = "rgb(222,228,234)";

const nameOfLine = (/** @type {Line} */ line) => line.rack ?? line.podset;
const lossOf = (/** @type {Pair} */ pair) => pair.lost / (pair.answered + pair.lost);

/** Runs of lines in one podset, as first and end. @param {Line[]} lines @returns {number[][]} */
function podsetRuns(lines) {
  const starts = lines.flatMap((line, i) => (line.podset === lines[i - 1]?.podset ? [] : [i]));
  return starts.map((first, i) => [first, starts[i + 1] ?? lines.length]);
}

/** @param {Element} svg @param {Line[]} lines @param {number} margin @param {number} step @param {boolean} areRows */
function labelSide(svg, lines, margin, step, areRows) {
  const every = 2 ** Math.max(0, Math.ceil(Math.log2(12 / step)));
  lines.forEach((line, i) => {
    const along = margin + (i + 0.5) * step + 4;
    /** @type {Record<string, string | number>} */
    const place = areRows ? { x: margin - 5, y: along, "text-anchor": "end" } : { transform: `translate(${along},${margin - 5}) rotate(-90)` };
    if (i % every === 0) addSVG(svg, "text", place, lastOf(nameOfLine(line), LONGEST_LABEL));
  });
  for (const [first, end] of lines[0].rack ? podsetRuns(lines) : []) {
    const [along, name] = [margin + ((first + end) / 2) * step, lines[first].podset];
    /** @type {Record<string, string | number>} */
    const place = areRows ? { transform: `translate(11,${along}) rotate(-90)` } : { x: along, y: 11 };
    if (LETTER_WIDTH * name.length < (end - first) * step) addSVG(svg, "text", { class: "podset", ...place }, name);
  }
}

class Matrices {
  constructor() {
    this.priority = /** @type {HTMLSelectElement} */ (byId("priority"));
    /** @type {WeakMap<EventTarget, {text: string, from: string, to: string}>} */
    this.pairs = new WeakMap();
    this.priority.addEventListener("change", () => address.choose({ priority: this.priority.value }));
    byId("podsets").addEventListener("click", () => address.choose({ by: "podset", from: "", to: "" }));
    byId("racks").addEventListener("click", () => address.choose({ by: "", from: "", to: "" }));
    for (const svg of [byId("loss"), byId("delay")]) {
      addTip(svg, (event) => this.pairs.get(event.target ?? svg)?.text ?? "");
      svg.addEventListener("click", (event) => {
        const pair = this.pairs.get(event.target ?? svg);
        if (pair) address.choose({ by: "", from: pair.from, to: pair.to });
      });
    }
  }

  /** @param {Frame | undefined} past */
  async update(past) {
    const { by, from, to, priority = "" } = address.chosen;
    const asked = { frame: past?.serial, priority: priority === "all" ? "" : priority || "worst" };
    // A link may name a podset or a priority that this fabric lacks.
    /** @type {Matrix} */
    const matrix = await ask("page/pingmesh", { ...asked, by, from, to }).catch((fault) =>
      fault.status === 400 ? ask("page/pingmesh", { frame: past?.serial, priority: "worst" }) : Promise.reject(fault));
    const priorities = [...new Set([...matrix.priorities.map(String), priority])].filter((text) => /^[0-7]$/.test(text)).sort();
    redraw(this.priority, priorities, () => this.priority.append(new Option("the worst", ""), new Option("all together", "all"), ...priorities.map((p) => new Option(p, p))));
    setValue(this.priority, priority === "all" || priorities.includes(priority) ? priority : "");
    const isProbed = matrix.priorities.length > 0;
    byId("pingmesh").classList.toggle("unprobed", !isProbed);
    byId("podsets").setAttribute("aria-pressed", String(matrix.by === "podset"));
    byId("racks").setAttribute("aria-pressed", String(matrix.by === "rack" && !from));
    if (!by && !from) byId("racks").hidden = matrix.by === "podset";
    const when = past ? `from ${clock.time(past.start_ns)} to ${clock.time(past.end_ns)}` : "in the last interval of each host";
    const hint = from ? (matrix.by === "podset" ? " The past of a fabric this large is kept only by podset." : "") : " Click a cell for the racks of its two podsets.";
    const none = past ? `No probes ${when}.` : "No probes. They need sluice agent --fabric on the hosts, and --fabric here.";
    setText(byId("mesh-note"), isProbed
      ? `A row probes a column, ${when}. A pair without probes is white. A row and a column of losses meet at the ${matrix.by} in trouble; losses only between podsets point to the spines.${hint}`
      : none);
    if (isProbed) this.drawBoth(matrix);
  }

  /** @param {Matrix} matrix */
  drawBoth(matrix) {
    const lossColour = (/** @type {number} */ share) => (share > 0 ? shade(RAMPS.paused, Math.sqrt(share)) : NO_LOSS);
    this.draw("loss", matrix, (pair) => ({ colour: lossColour(lossOf(pair)), text: pair.lost ? quantity(lossOf(pair), UNITS.share, 2) : "0" }));
    redraw(byId("loss-legend"), [], (legend) => addRamp(legend, "", "a few", "all", lossColour));
    // A logarithmic scale of at least a decade, so that a sound fabric is pale.
    const trips = matrix.cells.map((pair) => pair.round_trip_ns).filter(Boolean);
    const least = trips.reduce((a, b) => Math.min(a, b), trips[0] ?? 1000);
    const most = trips.reduce((a, b) => Math.max(a, b), 10 * least);
    this.draw("delay", matrix, ({ round_trip_ns: ns }) =>
      ns ? { colour: shade(RAMPS.queued, Math.log(ns / least) / Math.log(most / least)), text: quantity(ns, UNITS.time, 2) } : { colour: "rgb(23,33,43)", text: "lost" });
    redraw(byId("delay-legend"), [least, most], (legend) => addRamp(legend, "", quantity(least, UNITS.time, 2), quantity(most, UNITS.time, 2), (share) => shade(RAMPS.queued, share)));
  }

  /** @param {string} id @param {Matrix} matrix @param {(pair: Pair) => {colour: string, text: string}} paintPair */
  draw(id, { rows, columns, cells }, paintPair) {
    const svg = byId(id);
    const margin = 24 + LETTER_WIDTH * Math.min(LONGEST_LABEL, Math.max(...[...rows, ...columns].map((line) => nameOfLine(line).length)));
    const side = MATRIX_WIDTH - margin - 4;
    const [width, height] = [Math.min(110, side / columns.length), Math.min(36, side / rows.length)];
    svg.replaceChildren();
    setAttributes(svg, { viewBox: `0 0 ${MATRIX_WIDTH} ${margin + rows.length * height + 4}` });
    labelSide(svg, rows, margin, height, true);
    labelSide(svg, columns, margin, width, false);
    const gap = width > 10 ? 1 : 0;
    for (const pair of cells) {
      const [from, to, { colour, text }] = [rows[pair.row], columns[pair.column], paintPair(pair)];
      const [x, y] = [margin + pair.column * width, margin + pair.row * height];
      const shape = addSVG(svg, "rect", { class: address.chosen.from ? "pair" : "pair opens", x, y, width: width - gap, height: height - gap, fill: colour });
      const trip = pair.answered ? `\nMean round trip: ${quantity(pair.round_trip_ns, UNITS.time)}` : "";
      this.pairs.set(shape, { from: from.podset, to: to.podset, text: `${nameOfLine(from)} → ${nameOfLine(to)}${pair.priority === undefined ? "" : `, in priority ${pair.priority}`}\nLost: ${plain(pair.lost, 9)} of ${plain(pair.answered + pair.lost, 9)}${trip}` });
      if (width > 42 && height > 14) addSVG(svg, "text", { class: isDark(colour) ? "value on-dark" : "value", x: x + width / 2, y: y + height / 2 + 3.5 }, text);
    }
    const blocks = (/** @type {Line[]} */ lines) => (lines[0].rack ? podsetRuns(lines) : [[0, lines.length]]);
    for (const [top, bottom] of blocks(rows)) {
      for (const [left, right] of blocks(columns)) {
        addSVG(svg, "rect", { class: "border", x: margin + left * width - 0.5, y: margin + top * height - 0.5, width: (right - left) * width, height: (bottom - top) * height });
      }
    }
  }
}
