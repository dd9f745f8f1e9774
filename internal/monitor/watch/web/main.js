// Joins the parts of the page, and keeps them up to date.

const measure = /** @type {HTMLSelectElement} */ (byId("measure"));
const ports = new Ports();
const matrices = new Matrices();
const timeline = new Timeline();
const incidents = new Incidents({
  show({ id, start_ns: start, end_ns: end }) {
    address.choose({ incident: String(id), watch: server.instance, time: address.textOfTime(end === null ? undefined : (start + end) / 2) });
    byId("fabric").scrollIntoView();
  },
  plot(port) {
    address.choose({ port });
    byId("port-list").scrollIntoView();
  },
});

/** @type {LiveMap | undefined} */
let map;
let everyMs = 1000;

/** Incidents and the parts of the map are numbered anew at a restart. @returns {boolean} */
function isOfThisInstance() {
  return (address.chosen.watch || server.instance) === server.instance;
}

/** @param {string | undefined} text @returns {number} Negative if it is none. */
function numberInAddress(text) {
  return isOfThisInstance() && /^\d{1,9}$/.test(text ?? "") ? Number(text) : -1;
}

async function drawMap() {
  const drawing = await ask("page/drawing");
  document.body.classList.toggle("uncabled", !drawing);
  byId("map-note").textContent = drawing
    ? `${drawing.note} A link has a wedge for each direction, wide at the port that sends. Point at anything for its figures; click to list its ports.`
    : "There is no map without cabling; give --fabric.";
  if (!drawing) return;
  map = new LiveMap(new LiveFrame(drawing.fabric), byId("map"), (gauge) => {
    const incident = isOfThisInstance() ? address.chosen.incident : "";
    address.choose({ part: String(gauge), watch: server.instance, incident, search: "", port: "" });
    byId("ports").scrollIntoView({ block: "nearest", behavior: "smooth" });
  });
}

/** @param {number} chosenIncident */
async function updateFabric(chosenIncident) {
  /** @type {Frame[]} */
  const frames = await ask("page/frames");
  const past = timeline.update(frames);
  const told = incidents.list.filter(({ id, severity }) => severity !== "info" || id === chosenIncident);
  /** @type {Cursor} */
  const cursor = { at: past?.end_ns, incidents: told, seek: (ns) => timeline.seek(ns) };
  plotFabric(byId("plots"), frames, map !== undefined, cursor);
  const present = told.filter(({ start_ns: start, end_ns: end }) => (past ? start <= past.end_ns && (end ?? Infinity) >= past.start_ns : end === null));
  present.sort((a, b) => Number(b.id === chosenIncident) - Number(a.id === chosenIncident));
  map?.update(await ask("page/map", { frame: past?.serial, incident: present[0]?.id }), present, measure.value);
  const gauge = numberInAddress(address.chosen.part);
  map?.select(gauge);
  const part = map?.shapes[gauge] ? { gauge, name: map.run.name(gauge) } : undefined;
  await Promise.all([ports.update(past?.serial, cursor, part), matrices.update(past)]);
}

/** @param {number} chosen */
function explainMissingIncident(chosen) {
  const isMissing = Boolean(address.chosen.incident) && !incidents.list.some(({ id }) => id === chosen);
  byId("missing").hidden = !isMissing;
  const why = isOfThisInstance() ? "is no longer kept" : "is from before sluice watch was started again";
  setText(byId("missing"), `Incident ${address.chosen.incident} of this link ${why}.`);
}

async function update() {
  const [status, sources] = await Promise.all([ask("api/v1/status"), ask("api/v1/sources", { limit: SOURCES_SHOWN })]);
  if (server.instance && status.instance !== server.instance) return location.reload(); // perhaps of another fabric
  clock.simulated = status.simulation !== null;
  everyMs = Math.max(250, Math.min(5000, 1000 * status.every_seconds));
  if (!server.instance) await drawMap();
  server.instance = status.instance;
  const chosenIncident = Math.max(0, numberInAddress(address.chosen.incident));
  await incidents.update(chosenIncident);
  explainMissingIncident(chosenIncident);
  showHeadline(status, incidents.list[0]);
  showDrain(status.drain);
  showHealth(status, sources);
  await Promise.all([
    updateLookup(),
    updateFabric(chosenIncident),
    Promise.all([ask("api/v1/configuration"), ask("api/v1/changes", { limit: 20 })]).then(([verdict, changes]) => showConfiguration(verdict, changes.items)),
  ]);
}

let timer = 0;
let isBusy = false;
let isWanted = false;
let isPressed = false;

/** Updates never overlap, so an old answer cannot overwrite a new one. */
async function refresh() {
  isWanted = isBusy;
  if (isBusy) return;
  isBusy = true;
  clearTimeout(timer);
  let complaint = "";
  await update().catch((fault) => (complaint = `No answer from sluice watch (${fault.message}).${clock.now ? ` This page is as of ${clock.time(clock.now)}.` : ""}`));
  if (complaint) setHeadline({ tone: "warning", text: "No verdict: sluice watch does not answer" });
  setText(byId("offline"), complaint);
  byId("offline").hidden = !complaint;
  document.body.classList.toggle("offline", complaint !== "");
  isBusy = false;
  timer = setTimeout(refreshUnlessPressed, isWanted ? 0 : everyMs);
}

/** A click is lost if its target is redrawn under the pointer. */
function refreshUnlessPressed() {
  if (isPressed && !isWanted) timer = setTimeout(refresh, everyMs);
  else refresh();
}

address.onChange = () => {
  for (const id of ["find", "match"]) setValue(/** @type {HTMLInputElement} */ (byId(id)), address.chosen.search ?? "");
  setValue(measure, [...measure.options].find(({ value }) => value === address.chosen.colour)?.value ?? "both");
  refresh();
};

function followAddress() {
  address.read();
  address.onChange();
}

for (const [event, pressed] of Object.entries({ pointerdown: true, pointerup: false, pointercancel: false })) addEventListener(event, () => (isPressed = pressed));
addEventListener("popstate", followAddress);
// A hidden tab's timers are slowed, and a sleeping laptop's are stopped.
document.addEventListener("visibilitychange", refresh);
measure.addEventListener("change", () => address.choose({ colour: measure.value }));
followAddress();
