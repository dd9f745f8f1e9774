// Whether one host or one job is affected.

/**
 * @typedef {{incident: number, kind: string, severity: string, where: string, how: string, over: boolean}} Suspect
 * @typedef {object} Inquiry
 * @property {string} of
 * @property {string} id
 * @property {string} [name]
 * @property {string} [user]
 * @property {string} nodes
 * @property {string[]} [jobs]
 * @property {string} verdict
 * @property {Suspect[]} suspects
 * @property {string[]} seen
 * @property {string[]} not_seen
 */

/** @param {Inquiry} inquiry @returns {{tone: string, words: string}} */
function standingOf({ verdict, suspects }) {
  const open = suspects.find(({ severity, over }) => severity !== "info" && !over);
  if (open) return { tone: open.severity, words: "is affected now" };
  if (verdict === "fault") return { tone: "over", words: "was affected earlier" };
  if (verdict === "none") return { tone: "warning", words: "cannot be judged" };
  return { tone: "info", words: "is not affected: the network looks innocent" };
}

/** @param {Element} parent @param {Inquiry} inquiry */
function addInquiry(parent, inquiry) {
  const { of, id, name, user, nodes, jobs, suspects, seen, not_seen: notSeen } = inquiry;
  const { tone, words } = standingOf(inquiry);
  const article = addHTML(parent, "article", `finding ${tone}`);
  addHTML(article, "h3", "", `${of === "job" ? "Job" : "Host"} ${id} ${words}`);
  if (of === "job" && nodes) addHTML(article, "p", "when", [name, user && `of ${user}`, `on ${shorten(nodes, 300)}`].filter(Boolean).join(", "));
  const list = addHTML(article, "dl");
  if (suspects.length > 0) {
    const items = addHTML(addTerm(list, "Suspects"), "ul");
    for (const { incident, kind, severity, where, how, over } of suspects.slice(0, 10)) {
      const item = addHTML(items, "li");
      const link = /** @type {HTMLAnchorElement} */ (addHTML(item, "a", "", `${incident}: ${kind} at ${where}`));
      link.href = "#" + new URLSearchParams({ incident: String(incident), watch: server.instance, search: id });
      item.append(`, ${how}${severity === "info" ? " (no fault)" : ""}${over ? ". It is over" : ""}.`);
    }
  }
  if (jobs) addSearches(addTerm(list, "Jobs"), jobs);
  addFacts(list, "Seen", seen);
  addFacts(list, "Not seen", notSeen);
}

async function updateLookup() {
  const name = address.chosen.search?.trim() ?? "";
  /** @type {Inquiry[]} */
  const found = name ? await ask("page/find", { name }) : [];
  redraw(byId("found"), [name, found], (parent) => {
    found.forEach((inquiry) => addInquiry(parent, inquiry));
    if (name && found.length === 0) addHTML(parent, "p", "note", `No host or job is called just “${name}”. Ports that have it in their name are listed below.`);
  });
  setText(byId("standing"), found.map((inquiry) => `${inquiry.id} ${standingOf(inquiry).words}.`).join(" "));
}

for (const id of ["find", "match"]) {
  const input = /** @type {HTMLInputElement} */ (byId(id));
  input.addEventListener("input", () => address.choose({ search: input.value, part: "", port: "" }, "search"));
}
