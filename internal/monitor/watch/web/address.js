// What the reader has chosen. It is all kept in the page's address, so that a link, a reload and Back show the same.

/**
 * @typedef {object} Choices Each is empty or absent until it is chosen.
 * @property {string} [incident]
 * @property {string} [watch] The instance of the server, whose incidents and parts of the map are meant.
 * @property {string} [time] None while the page is live.
 * @property {string} [port]
 * @property {string} [search]
 * @property {string} [part] Of the map, whose ports are listed.
 * @property {string} [colour]
 * @property {string} [priority]
 * @property {string} [by]
 * @property {string} [from]
 * @property {string} [to]
 */

/** Typing or dragging makes one step for Back, until it has rested for this long. */
const ONE_STEP_MS = 1500;
/** Browsers refuse to change the address more than some dozens of times in ten seconds. */
const WRITE_EVERY_MS = 400;

const address = {
  /** @type {Choices} */
  chosen: {},
  onChange: () => {},
  lastEdit: { control: "", at: 0 },
  pendingWrite: 0,

  read() {
    clearTimeout(this.pendingWrite);
    this.pendingWrite = 0;
    this.lastEdit.control = "";
    this.chosen = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  },

  /** @param {Choices} changes @param {string} [control] That which makes many small changes in a row. */
  choose(changes, control = "") {
    const continues = control !== "" && control === this.lastEdit.control && performance.now() - this.lastEdit.at < ONE_STEP_MS;
    this.lastEdit = { control, at: performance.now() };
    if (!continues && this.pendingWrite) this.write(false);
    this.chosen = { ...this.chosen, ...changes };
    if (continues) this.pendingWrite ||= setTimeout(() => this.write(false), WRITE_EVERY_MS);
    else this.write(true);
    this.onChange();
  },

  /** @param {boolean} isNewStep */
  write(isNewStep) {
    clearTimeout(this.pendingWrite);
    this.pendingWrite = 0;
    const hash = String(new URLSearchParams(Object.entries(this.chosen).filter(([, value]) => value))).replaceAll("%3A", ":");
    if (hash === location.hash.slice(1)) return;
    // The whole address is given, since a browser compares it with the one that it loaded, which may have a password.
    const url = document.URL.replace(/#.*/, "") + "#" + hash;
    if (isNewStep) history.pushState(null, "", url);
    else history.replaceState(null, "", url);
  },

  /** @returns {number | undefined} The chosen time in nanoseconds, which is NaN if the address has none that can be read. */
  get time() {
    const text = this.chosen.time;
    if (!text) return undefined;
    return /^\d+$/.test(text) ? Number(text) : Date.parse(text) * 1e6;
  },

  /** @param {number | undefined} ns @returns {string} */
  textOfTime(ns) {
    if (ns === undefined) return "";
    return clock.simulated ? String(Math.floor(ns)) : new Date(ns / 1e6).toISOString();
  },
};

/** Leaves a control alone if it already agrees, and with it the caret. @param {HTMLInputElement | HTMLSelectElement} control @param {string} value */
function setValue(control, value) {
  if (control.value !== value) control.value = value;
}
