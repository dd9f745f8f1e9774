// Plots over the recent window.

/**
 * @typedef {{start_ns: number, end_ns: number}} Span
 * @typedef {Pen & {value: (frame: any) => number | undefined}} Trace It has a gap where there is no value.
 * @typedef {{at?: number, incidents: Incident[], seek: (ns: number) => void}} Cursor It is at no time while the page is live.
 */

/** @type {Units} */
const FRAMES_A_SECOND = { names: ["frames/s", "thousand frames/s", "million frames/s"], least: 1 };

/** @param {Element} parent @param {string} title @param {Units} units @param {Span[]} frames @param {Trace[]} traces @param {Cursor} cursor */
function plotWindow(parent, title, units, frames, traces, cursor) {
  const [start, end] = [frames[0].start_ns, frames[frames.length - 1].end_ns];
  const most = Math.max(...traces.flatMap((trace) => frames.map((frame) => trace.value(frame) ?? 0)));
  const chart = new Chart(parent, title, clock.axis(start, end), linearAxis(units === UNITS.share ? 1 : Math.max(4, most), units));
  const current = frameAt(frames, cursor.at);
  for (const trace of traces) {
    const steps = frames.map((frame, i) => {
      const [value, joins] = [trace.value(frame), i > 0 && trace.value(frames[i - 1]) !== undefined];
      return value === undefined ? "" : `${joins ? "L" : "M"}${chart.x(frame.start_ns).toFixed(1)},${chart.y(value).toFixed(1)}H${chart.x(frame.end_ns).toFixed(1)}`;
    });
    addSVG(chart.svg, "path", { class: trace.dashed ? "series dashed" : "series", stroke: trace.colour, d: steps.join("") });
    const value = trace.value(current);
    chart.key(trace).textContent = value === undefined ? "not seen" : quantity(value, units);
  }
  if (cursor.at !== undefined) {
    const x = chart.x(current.start_ns);
    addSVG(chart.background, "rect", { class: "cursor", x, width: Math.max(2, chart.x(current.end_ns) - x), y: CHART.top, height: CHART.bottom - CHART.top });
  }
  /** @type {number[]} */
  const taken = [];
  for (const { id, start_ns: ns } of cursor.incidents.slice(0, 8)) if (ns >= start && ns <= end) chart.flag(chart.x(ns), id, taken);
  chart.svg.classList.add("seekable");
  // Not on pointerdown, which also begins a scroll by touch.
  chart.svg.addEventListener("click", (event) => cursor.seek(start + chart.shareAt(event) * (end - start)));
}

/** The last, if there is no time. @template {Span} T @param {T[]} frames @param {number} [ns] @returns {T} */
function frameAt(frames, ns = Infinity) {
  return frames.find((frame) => ns <= frame.end_ns) ?? frames[frames.length - 1];
}

/** @param {Element} parent @param {Span[]} frames @param {boolean} isCabled @param {Cursor} cursor */
function plotFabric(parent, frames, isCabled, cursor) {
  parent.replaceChildren();
  plotWindow(parent, "Paused ports", UNITS.ports, frames, [
    { name: "all", colour: COLOURS.red, value: (frame) => frame.ports_paused },
    ...(isCabled ? [{ name: "on hosts", colour: COLOURS.orange, dashed: true, value: (/** @type {any} */ frame) => frame.host_ports_paused }] : []),
  ], cursor);
  plotWindow(parent, "Losses", UNITS.packets, frames, [
    { name: "drops", colour: COLOURS.ink, value: (frame) => frame.drops_per_second ?? undefined },
    { name: "errors", colour: COLOURS.sky, dashed: true, value: (frame) => frame.errors_per_second ?? undefined },
  ], cursor);
}

/** @param {Element} parent @param {(Span & {activity: any})[]} frames @param {Cursor} cursor */
function plotPort(parent, frames, cursor) {
  /** @param {string} name @param {string} field @param {string} colour @param {boolean} [dashed] @returns {Trace} */
  const trace = (name, field, colour, dashed) => ({ name, colour, dashed, value: (frame) => frame.activity?.[field] ?? undefined });
  const atMost = (/** @type {string} */ field) => (frames.some((frame) => frame.activity?.[field]) ? ", at most" : "");
  parent.replaceChildren();
  plotWindow(parent, "What it sends", UNITS.share, frames, [
    trace("load", "load", COLOURS.blue), trace("paused by its peer" + atMost("paused_is_bound"), "paused", COLOURS.red, true),
  ], cursor);
  plotWindow(parent, "What it receives", UNITS.share, frames, [
    trace("load", "load_in", COLOURS.blue), trace("pausing its peer" + atMost("pausing_is_bound"), "pausing", COLOURS.red, true),
  ], cursor);
  plotWindow(parent, "Queue", UNITS.bytes, frames, [trace("waiting to leave", "queued_bytes", COLOURS.purple)], cursor);
  plotWindow(parent, "Pause frames", FRAMES_A_SECOND, frames, [
    trace("sent", "pause_frames_sent_per_second", COLOURS.red), trace("received", "pause_frames_per_second", COLOURS.orange, true),
  ], cursor);
  plotWindow(parent, "Marks and losses", UNITS.packets, frames, [
    trace("marks", "marks_per_second", COLOURS.orange), trace("drops", "drops_per_second", COLOURS.ink), trace("errors", "errors_per_second", COLOURS.sky, true),
  ], cursor);
}
