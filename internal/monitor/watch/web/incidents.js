// The cards of incidents.

/**
 * @typedef {{code: string, severity: string, where: string, message: string, fix: string, ports: string[] | null}} Told
 * @typedef {object} Particulars
 * @property {number} id
 * @property {string} kind
 * @property {string} culprit
 * @property {string[]} [suspects]
 * @property {number} start_ns
 * @property {number} last_seen_ns
 * @property {number | null} end_ns
 * @property {string[]} evidence
 * @property {string[]} hosts
 * @property {number} host_count
 * @property {string[]} jobs
 * @property {string[]} causing_jobs
 * @property {{at_ns: number, device: string, what: string}[]} [changes]
 * @typedef {Told & Particulars} Incident
 */

/** @template T @typedef {{total: number, items: T[]}} Page */

const OPEN_SHOWN = 5;
const HOSTS_SHOWN = 12;
const PORTS_SHOWN = 8;

/** @param {Element} article @param {Told} finding @param {string} [number] */
function addHeading(article, finding, number) {
  const heading = addHTML(article, "h3");
  if (number) addHTML(heading, "span", "number", number);
  heading.append(" ");
  addHTML(heading, "span", "severity", finding.severity);
  heading.append(` ${finding.code} `);
  addHTML(heading, "span", "where", `at ${finding.where}`);
}

/** @param {Element} article @param {Told} finding */
function addAdvice(article, finding) {
  addHTML(article, "p", "", finding.message);
  const fix = addHTML(article, "p");
  addHTML(fix, "b", "", "What to do:");
  fix.append(" " + finding.fix);
}

/** @param {Element} list @param {string} title @param {string[]} lines @param {string} [className] */
function addFacts(list, title, lines, className = "") {
  if (lines.length === 0) return;
  addHTML(list, "dt", "", title);
  setList(addHTML(addHTML(list, "dd", className), "ul"), lines);
}

/** @param {Incident} incident @returns {string} */
function periodOf({ start_ns: start, end_ns: end, last_seen_ns: last }) {
  if (end !== null) return `From ${clock.time(start)} to ${clock.time(end)}, for ${clock.span(end - start)}. It is over.`;
  return `Since ${clock.time(start)}, for ${clock.span(last - start)}. It goes on; last seen at ${clock.time(last)}.`;
}

/** Names that start a search. @param {Element} parent @param {string[]} names */
function addSearches(parent, names) {
  for (const name of names) {
    addButton(parent, "port", name, () => {
      address.choose({ search: name, part: "", port: "" });
      byId("lookup").scrollIntoView({ block: "nearest" });
    });
    parent.append(" ");
  }
}

/** @param {Element} list @param {string} title @returns {HTMLElement} */
function addTerm(list, title) {
  addHTML(list, "dt", "", title);
  return addHTML(list, "dd");
}

class Incidents {
  /** @param {{show: (incident: Incident) => void, plot: (port: string) => void}} actions */
  constructor(actions) {
    this.actions = actions;
    /** @type {Incident[]} */
    this.list = [];
    /** @type {Map<number, HTMLElement>} */
    this.cards = new Map();
    /** @type {Map<number, Page<string> | undefined>} All the hosts of the incidents for which the reader has asked. */
    this.allHosts = new Map();
  }

  /** @param {number} chosen Zero for none. */
  async update(chosen) {
    /** @type {Page<Incident>[]} */
    const [grave, mild, linked] = await Promise.all([
      ask("api/v1/incidents", { severity: "warning", limit: 50 }),
      ask("api/v1/incidents", { gravest: "info", limit: 20 }),
      chosen ? ask("api/v1/incidents", { id: chosen }) : { items: [] },
    ]);
    this.list = [...new Map([...grave.items, ...mild.items, ...linked.items].map((incident) => [incident.id, incident])).values()];
    for (const id of this.allHosts.keys()) {
      if (this.list.some((incident) => incident.id === id)) this.allHosts.set(id, await ask("api/v1/hosts", { incident: id, limit: 1000 }));
    }
    this.cards = new Map(this.list.map(({ id }) => [id, this.cards.get(id) ?? document.createElement("article")]));
    keepingFocus(byId("incidents"), () => {
      this.list.forEach((incident) => this.draw(incident, incident.id === chosen));
      this.arrange(grave, mild, linked.items);
    });
  }

  /**
   * The chosen one and those that go on are in view, or else the latest that mattered.
   * @param {Page<Incident>} grave @param {Page<Incident>} mild @param {Incident[]} chosen
   */
  arrange(grave, mild, chosen) {
    const open = grave.items.filter((incident) => incident.end_ns === null);
    const inView = new Set([...chosen, ...(open.length > 0 ? open.slice(0, OPEN_SHOWN) : grave.items.slice(0, 1))].map(({ id }) => id));
    const rest = (/** @type {Incident[]} */ some) => some.map(({ id }) => id).filter((id) => !inView.has(id));
    const past = grave.items.filter((incident) => incident.end_ns !== null);
    this.fill("open", [...inView]);
    this.fold("more", rest(open), "more that goes on", "more that go on", 0);
    this.fold("past", rest(past), "earlier error or warning", "earlier errors and warnings", grave.total - grave.items.length);
    this.fold("mild", rest(mild.items), "case of ordinary congestion or the like", "cases of ordinary congestion and the like", mild.total - mild.items.length);
    byId("quiet").hidden = grave.total > 0;
  }

  /** @param {string} group @param {number[]} ids */
  fill(group, ids) {
    redraw(byId(group), ids, (parent) => parent.append(...ids.map((id) => this.cards.get(id) ?? "")));
  }

  /** @param {string} group @param {number[]} ids @param {string} one @param {string} many @param {number} unlisted */
  fold(group, ids, one, many, unlisted) {
    this.fill(group, ids);
    const details = /** @type {HTMLElement} */ (byId(group).parentElement);
    details.hidden = ids.length + unlisted === 0;
    const where = unlisted > 0 ? ` (${plain(unlisted, 9)} of them only in /api/v1/incidents)` : "";
    setText(details.children[0], counted(ids.length + unlisted, one, many) + where);
  }

  /** @param {Incident} incident @param {boolean} isChosen */
  draw(incident, isChosen) {
    const article = /** @type {HTMLElement} */ (this.cards.get(incident.id));
    article.dataset.incident = String(incident.id);
    article.className = `finding ${incident.severity}${incident.end_ns === null ? "" : " over"}${isChosen ? " chosen" : ""}`;
    redraw(article, { ...incident, last_seen_ns: 0, all: this.allHosts.get(incident.id) }, () => {
      addHeading(article, incident, String(incident.id));
      const buttons = addHTML(article, "div", "moments");
      addButton(buttons, "cabled", "Show on the map", () => this.actions.show(incident));
      const link = /** @type {HTMLAnchorElement} */ (addHTML(buttons, "a", "", "Link to it"));
      link.href = "#" + new URLSearchParams({ incident: String(incident.id), watch: server.instance });
      addHTML(article, "p", "when");
      addAdvice(article, incident);
      this.addDetails(addHTML(article, "dl"), incident);
    });
    setText(/** @type {Element} */ (article.querySelector(".when")), periodOf(incident));
  }

  /** @param {Element} list @param {Incident} incident */
  addDetails(list, incident) {
    const { culprit, suspects, changes, evidence, ports, jobs, causing_jobs: causing, start_ns: start } = incident;
    addFacts(list, "Culprit", [culprit + (suspects ? `, or else ${suspects.join(", ")}` : "")], "group");
    const when = (/** @type {number} */ ns) => (ns <= start ? `${clock.span(start - ns)} before` : `noticed ${clock.span(ns - start)} after the start`);
    addFacts(list, "Changes", (changes ?? []).map(({ at_ns: at, device, what }) => `${device}, ${when(at)}: ${what}`), "changed");
    addFacts(list, "Evidence", evidence);
    if (jobs.length > 0) addSearches(Object.assign(addTerm(list, "Jobs touched"), { className: "names jobs" }), jobs);
    if (causing.length > 0) addSearches(Object.assign(addTerm(list, "Caused by traffic of"), { className: "names" }), causing);
    if (incident.host_count > 0) this.addHosts(Object.assign(addTerm(list, "Affected"), { className: "names hosts" }), incident);
    if (!ports?.length) return;
    const buttons = Object.assign(addTerm(list, "History of"), { className: "ports" });
    for (const port of ports.slice(0, PORTS_SHOWN)) {
      addButton(buttons, "port", port, () => this.actions.plot(port));
      buttons.append(" ");
    }
  }

  /** @param {Element} parent @param {Incident} incident */
  addHosts(parent, { id, hosts, host_count: count }) {
    const all = this.allHosts.get(id);
    parent.append(`${counted(all?.total ?? count, "host")}${all ? " since it began" : ""}: `);
    addSearches(parent, all?.items ?? hosts.slice(0, HOSTS_SHOWN));
    if (all && all.total > all.items.length) parent.append("and more; search for a name. ");
    if (!all && count <= HOSTS_SHOWN) return;
    addButton(parent, "port all", "List all", () => {
      if (!this.allHosts.delete(id)) this.allHosts.set(id, undefined);
      address.onChange();
    }).setAttribute("aria-pressed", String(all !== undefined));
  }
}
