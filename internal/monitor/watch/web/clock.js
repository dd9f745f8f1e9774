// Times in words: those of the day, or those of a simulation.

const clock = {
  simulated: false,
  /** That of the last round, in nanoseconds. */
  now: 0,

  /** In the reader's own zone, which it names. @param {number} ns @returns {string} */
  time(ns) {
    return this.simulated ? this.bareTime(ns) : `${this.bareTime(ns)} ${this.zone(ns)}`;
  },

  /** @param {number} ns @returns {string} */
  bareTime(ns) {
    if (this.simulated) return `${(ns / 1e6).toLocaleString("en-GB", { maximumFractionDigits: 1 })} ms`;
    const date = new Date(ns / 1e6);
    const isToday = date.toDateString() === new Date(this.now / 1e6).toDateString();
    return isToday ? date.toLocaleTimeString("en-GB") : date.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
  },

  /** @param {number} ns @returns {string} */
  zone(ns) {
    const offset = new Intl.DateTimeFormat("en-GB", { timeZoneName: "shortOffset" }).formatToParts(ns / 1e6).at(-1)?.value ?? "";
    return offset.replace("GMT", "UTC").replace(/\+0$/, "");
  },

  /** @param {number} ns @returns {string} */
  span(ns) {
    const minutes = Math.max(0, ns) / 60e9;
    if (minutes < 2) return quantity(Math.max(0, ns), UNITS.time, ns < 99e9 ? 2 : 3);
    return minutes < 120 ? `${Math.round(minutes)} min` : `${plain(minutes / 60)} h`;
  },

  /** @param {number} start @param {number} end @returns {Axis} */
  axis(start, end) {
    const rough = Math.max(1, end - start) / 6;
    const onClocks = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600].map((seconds) => seconds * 1e9).find((step) => step >= rough);
    const step = this.simulated ? Math.max(1e5, roundStep(rough)) : (onClocks ?? 3600e9 * roundStep(rough / 3600e9));
    const first = Math.ceil(start / step);
    const ticks = Array.from({ length: Math.max(0, Math.floor(end / step) - first + 1) }, (_, i) => ({ value: (first + i) * step, text: this.bareTime((first + i) * step) }));
    return { title: this.simulated ? "simulated time" : `time (${this.zone(end)})`, ticks, share: (ns) => (ns - start) / Math.max(1, end - start) };
  },
};
