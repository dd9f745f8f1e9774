// The headline, what can be seen, and the state of the sources.

const SOURCES_SHOWN = 50;

/** A fabric that cannot be seen is never called well. @param {any} status @param {any} [gravest] @returns {{tone: string, text: string}} */
function headlineOf({ open_incidents: open, sources, coverage, unusable_inputs: unusable, has_stopped: hasStopped, age_seconds: age }, gravest) {
  if (hasStopped) return { tone: "error", text: `No verdict: nothing has been diagnosed for ${clock.span(age * 1e9)}` };
  const more = open.error + open.warning - 1;
  if (more >= 0 && gravest) {
    const kind = gravest.kind.replaceAll("-", " ");
    return { tone: gravest.severity, text: `${kind[0].toUpperCase()}${kind.slice(1)} at ${gravest.culprit}${more > 0 ? `, and ${counted(more, "more incident")}` : ""}` };
  }
  if (unusable > 0) return { tone: "warning", text: `No verdict: ${counted(unusable, "input")} cannot be used` };
  const staleness = `${counted(sources.stale, "source is", "sources are")} stale`;
  if (coverage.switches_reporting + coverage.hosts_reporting + coverage.hosts_probing === 0) {
    return sources.stale > 0 ? { tone: "error", text: `Nothing can be seen: ${staleness}` } : { tone: "", text: "Waiting for two readings of a device" };
  }
  return sources.stale > 0 ? { tone: "warning", text: `No verdict: ${staleness}` } : { tone: "", text: "No trouble in sight" };
}

/** @param {{tone: string, text: string}} headline */
function setHeadline({ tone, text }) {
  setText(byId("headline"), text);
  /** @type {Element} */ (byId("headline").parentElement).className = tone;
  document.title = `${clock.simulated ? "Simulated: " : ""}${text} · Sluice watch`;
}

/** @param {{nodes: string, commands: string[]}} drain */
function showDrain({ commands }) {
  byId("drain").hidden = commands.length === 0;
  setText(byId("drain-commands"), commands.join("\n"));
}

/** @param {any} status @param {any} [gravest] */
function showHeadline(status, gravest) {
  const { simulation, coverage } = status;
  setHeadline(headlineOf(status, gravest));
  setList(byId("setup"), [
    counted(coverage.hosts, "host"),
    counted(coverage.switches, "switch", "switches"),
    ...(coverage.jobs > 0 ? [counted(coverage.jobs, "job")] : []),
    `polled every ${clock.span((status.every_seconds * 1e9) / (simulation?.slowed ?? 1))}`,
    `as of ${clock.time(clock.now)}`,
  ]);
  byId("simulated").hidden = !simulation;
  if (simulation) setText(byId("simulated"), `Simulated, and played ${plain(simulation.slowed, 7)} times slower. ${simulation.description} Times and rates are the simulation's.`);
}

/** @param {any} status @param {{total: number, items: any[]}} sources */
function showHealth({ coverage, notes, sources: inState, round_seconds: round }, { total, items }) {
  /** @type {[string, number, number, boolean][]} */
  const figures = [
    ["Sources that are fresh", inState.fresh, total, inState.stale > 0],
    ["Switches with counters", coverage.switches_reporting, coverage.switches, coverage.switches_reporting < coverage.switches],
    ["Hosts with counters", coverage.hosts_reporting, coverage.hosts, false],
    ["Hosts that probe", coverage.hosts_probing, coverage.hosts, false],
  ];
  redraw(byId("figures"), figures, (list) => {
    for (const [label, some, all, isTrouble] of figures) {
      const figure = addHTML(list, "div");
      addHTML(figure, "dt", "", label);
      addHTML(figure, "dd", isTrouble ? "value trouble" : "value", `${plain(some, 9)} of ${plain(all, 9)}`);
    }
  });
  const stale = items.filter(({ state }) => state === "stale").slice(0, 3);
  const unusable = coverage.unusable.map(
    (/** @type {any} */ { device, why, waived }) => `${device} cannot be used: ${why}${waived ? ` (waived: ${waived})` : ""}`,
  );
  const gaps = [...unusable, ...stale.map(({ name, why }) => `${name} is stale: ${why}`), ...coverage.gaps, ...notes];
  setList(byId("gaps"), gaps.length > 0 ? gaps : ["Every device gives all that the diagnosis needs."]);
  setText(byId("sources-title"), counted(total, "source") + (inState.stale > 0 ? `, ${plain(inState.stale, 9)} stale` : ""));
  redraw(byId("sources"), items, (body) => {
    for (const { name, state, why, age_seconds: age, poll_seconds: took, devices } of items) {
      const row = addHTML(body, "tr");
      addHTML(row, "td", "", name);
      addHTML(row, "td", state === "stale" ? "trouble" : "", why ? `${state}: ${why}` : state);
      for (const text of [`${clock.span(age * 1e9)} ago`, clock.span(took * 1e9), plain(devices, 9)]) addHTML(row, "td", "numeric", text);
    }
  });
  const rest = total > items.length ? `These are the first ${items.length}, with the stale first; /api/v1/sources has all. ` : "";
  setText(byId("sources-note"), `${rest}The last round of diagnosis took ${clock.span(round * 1e9)}.`);
}
