// The table of ports, and the history of one.

const PORTS_IN_TABLE = 8;

class Ports {
  constructor() {
    this.offset = 0;
    /** The search and the part of the map that the offset is in. */
    this.listed = "";
    /** @type {string | undefined} It is plotted unless one is chosen, until it leaves the table or another incident comes first. */
    this.worst = undefined;
    /** @type {number | undefined} */
    this.gravest = undefined;
    byId("gauge").addEventListener("click", () => {
      byId("match").focus({ preventScroll: true }); // the button is about to go
      address.choose({ part: "", port: "" });
    });
    for (const [id, step] of Object.entries({ previous: -PORTS_IN_TABLE, next: PORTS_IN_TABLE })) {
      byId(id).addEventListener("click", () => {
        if (byId(id).ariaDisabled === "true") return;
        this.offset = Math.max(0, this.offset + step);
        address.onChange();
      });
    }
  }

  /** @param {number | undefined} frame @param {Cursor} cursor @param {{gauge: number, name: string}} [part] Of the map. */
  async update(frame, cursor, part) {
    const match = address.chosen.search?.trim() ?? "";
    const listed = JSON.stringify([match, part?.gauge]);
    if (listed !== this.listed) {
      this.listed = listed;
      this.offset = 0;
      this.worst = undefined;
    }
    byId("gauge").hidden = !part;
    setText(byId("gauge"), `${shorten(part?.name ?? "", 60)} ×`);
    const { total, offset, items } = await ask("page/ports", { frame, gauge: part?.gauge, match, offset: this.offset, limit: PORTS_IN_TABLE });
    const gravest = cursor.incidents[0]?.id;
    if (gravest !== this.gravest || !items.some((/** @type {any} */ port) => port.name === this.worst)) this.worst = items[0]?.name;
    this.gravest = gravest;
    const name = address.chosen.port || this.worst;
    setText(byId("port-count"), total ? `${plain(offset + 1, 9)} to ${plain(offset + items.length, 9)} of ${plain(total, 9)}, those in most trouble first` : "No port");
    enable(byId("previous"), offset > 0);
    enable(byId("next"), offset + items.length < total);
    redraw(byId("ports"), [items, name], (body) => items.forEach((/** @type {any} */ port) => this.addRow(addHTML(body, "tr"), port, port.name === name)));

    // A host's port takes its true name when the host is first heard.
    const history = name && (await ask("api/v1/history", { port: name }).catch((fault) => (fault.status === 404 ? undefined : Promise.reject(fault))));
    setText(byId("selected"), history ? `History of ${history.name}${history.peer ? `, whose peer is ${history.peer}` : ""}` : name ? `There is no port ${name}` : "");
    if (history) plotPort(byId("selection"), history.frames, cursor);
    else byId("selection").replaceChildren();
  }

  /** @param {Element} row @param {any} port @param {boolean} isPlotted */
  addRow(row, { name, peer, activity }, isPlotted) {
    addButton(addHTML(row, "td"), "port", name, () => address.choose({ port: name })).setAttribute("aria-pressed", String(isPlotted));
    addHTML(row, "td", "", peer ?? "");
    if (!activity) {
      addHTML(row, "td", "numeric none", "no recent counters").setAttribute("colspan", "8");
      return;
    }
    /** @param {number | null} value @param {string} text @param {boolean} [isTrouble] */
    const addCell = (value, text, isTrouble) => addHTML(row, "td", `numeric ${isTrouble ? "trouble" : value ? "" : "none"}`, value === null ? "–" : text);
    addCell(activity.load, activity.down ? "down" : quantity(activity.load, UNITS.share, 2), activity.down);
    addCell(activity.load_in, quantity(activity.load_in, UNITS.share, 2));
    for (const field of ["paused", "pausing"]) {
      addCell(activity[field], (activity[field + "_is_bound"] ? "≤ " : "") + quantity(activity[field], UNITS.share, 2), activity[field] >= PAUSED_FROM);
    }
    addCell(activity.queued_bytes, quantity(activity.queued_bytes ?? 0, UNITS.bytes));
    addCell(activity.marks_per_second, plain(activity.marks_per_second ?? 0));
    for (const rate of [activity.drops_per_second, activity.errors_per_second]) addCell(rate, plain(rate ?? 0), rate > 0);
  }
}
