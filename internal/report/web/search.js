// Finds a port, a device or a link by its name.

/** @typedef {{text: string, key: string, port: Port, portName?: string}} Hit Its key is its text in lower case. */

const HITS_SHOWN = 12;

/** The ports come first. @param {Run} run @returns {Promise<Hit[]>} */
async function everythingIn(run) {
  /** @type {Hit[]} */
  const all = [];
  const add = (/** @type {string} */ text, /** @type {Port} */ port, /** @type {string} */ portName = "") => all.push({ text, key: text.toLowerCase(), port, portName });
  for (const line of (await unpack(byId("port-list"))).split("\n").slice(0, -1)) {
    const [name, peer, cell, link] = line.split("\t");
    add(`${name} → ${peer}`, { cell: Number(cell), link: Number(link) }, name);
  }
  for (let gauge = 0; gauge < run.gauges; gauge++) {
    const way = run.direction(gauge);
    if (!way) add(run.name(gauge), { cell: gauge, link: -1 });
    else if (way.links > 1) add(run.name(gauge), { cell: -1, link: gauge });
  }
  return all;
}

/**
 * What has all the words, in their order. Whole names come first, so that "leaf1" is not lost among leaf10 to leaf19.
 * @param {Hit[]} all @param {string} query @returns {Hit[]}
 */
function search(all, query) {
  const words = query.toLowerCase().split(/[\s,→]+|->/).filter(Boolean);
  if (words.length === 0) return [];
  /** @type {Hit[][]} By how many of the words are only a part of a name. */
  const ranks = [];
  for (const hit of all) {
    const rank = hit.key === words.join(" ") ? 0 : rankOf(hit.key, words);
    if (rank !== undefined) (ranks[rank] ??= []).push(hit);
  }
  return ranks.flat();
}

/** @param {string} key @param {string[]} words @returns {number | undefined} From 1; nothing if a word is missing. */
function rankOf(key, words) {
  let rank = key.startsWith(words[0]) ? 1 : 2;
  let from = 0;
  for (const word of words) {
    const at = key.indexOf(word, from);
    if (at < 0) return undefined;
    from = at + word.length;
    if (/\w/.test(key.charAt(at - 1) + key.charAt(from))) rank += 2;
  }
  return rank;
}

/** A text field with a list below it, which the arrow keys move through. */
class PortSearch {
  /** @param {Run} run @param {(hit: Hit) => void} onChoice */
  constructor(run, onChoice) {
    this.run = run;
    this.onChoice = onChoice;
    this.field = /** @type {HTMLInputElement} */ (byId("search"));
    this.list = byId("hits");
    /** @type {Promise<Hit[]> | undefined} Unpacked when it is first needed. */
    this.all = undefined;
    /** @type {Hit[]} */
    this.hits = [];
    this.active = 0;
    this.field.addEventListener("input", () => this.update());
    this.field.addEventListener("focus", () => this.update());
    this.field.addEventListener("blur", () => this.close());
    this.field.addEventListener("keydown", (event) => this.press(event));
    this.list.addEventListener("mousedown", (event) => event.preventDefault()); // or the field would close the list
  }

  async update() {
    this.all ??= everythingIn(this.run);
    const found = search(await this.all, this.field.value);
    if (this.field.value.trim() === "" || document.activeElement !== this.field) return this.close();
    this.hits = found.slice(0, HITS_SHOWN);
    this.list.replaceChildren();
    this.hits.forEach((hit, i) => {
      const option = addHTML(this.list, "li", "", hit.text);
      setAttributes(option, { id: `hit-${i}`, role: "option" });
      option.addEventListener("click", () => this.choose(hit));
    });
    const rest = found.length - this.hits.length;
    const remark = found.length === 0 ? "No port or device has that name." : `And ${plain(rest, 9)} more`;
    if (found.length === 0 || rest > 0) setAttributes(addHTML(this.list, "li", "rest", remark), { role: "option", "aria-disabled": "true" });
    this.list.hidden = false;
    this.field.ariaExpanded = "true";
    this.activate(0);
  }

  /** @param {number} index */
  activate(index) {
    this.active = index;
    this.hits.forEach((_, i) => (this.list.children[i].ariaSelected = String(i === index)));
    this.field.setAttribute("aria-activedescendant", this.hits[index] ? `hit-${index}` : "");
  }

  /** @param {KeyboardEvent} event */
  async press(event) {
    if (event.key === "Escape") return this.close();
    if (!["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
    event.preventDefault();
    const wasClosed = this.list.hidden;
    if (wasClosed) await this.update();
    if (this.hits.length === 0) return;
    if (event.key === "Enter") this.choose(this.hits[this.active]);
    else if (!wasClosed) this.activate((this.active + (event.key === "ArrowDown" ? 1 : this.hits.length - 1)) % this.hits.length);
  }

  /** @param {Hit} hit */
  choose(hit) {
    this.close();
    this.onChoice(hit);
  }

  close() {
    this.hits = [];
    this.list.hidden = true;
    this.field.ariaExpanded = "false";
    this.field.removeAttribute("aria-activedescendant");
  }
}
