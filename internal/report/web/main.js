// Joins the parts of the page.

const NO_FINDING = -1;

const run = new Run();
const measure = /** @type {HTMLSelectElement} */ (byId("measure"));

/** @type {TimePlots} */
const plots = new TimePlots(run, (frame) => player.seek(frame));
const portPlots = new PortPlots(run, byId("selection"));
const map = new FabricMap(run, byId("map"), select);
/** @type {Player} */
const player = new Player(run, (frame) => {
  map.show(frame, measure.value);
  plots.show(frame);
});

/** @param {number} gauge @param {string} [portName] Of the port for which it was selected. */
function select(gauge, portName) {
  const isGroup = (run.direction(gauge)?.links ?? Infinity) > 1;
  byId("selected").textContent = `Selected on the map: ${run.name(gauge)}${portName && isGroup ? `, which holds ${portName}` : ""}`;
  map.select(gauge);
  portPlots.select(gauge);
  plots.show(player.frame);
}

function recolour() {
  drawLegend(byId("legend"), measure.value, map.deepest, true);
  map.show(player.frame, measure.value);
}

/** A narrow window shows only a part of the map. @param {number} gauge */
function bringIntoView(gauge) {
  byId("selection").scrollIntoView({ block: "nearest" });
  partOf(byId("fabric"), ".card").scrollIntoView({ block: "nearest" });
  map.scrollTo(gauge);
}

/** @param {number} finding Whose pin has its label, or NO_FINDING. @param {Port[]} ports @param {Moment} [moment] */
function showOnMap(finding, ports, moment) {
  map.mark(finding, ports);
  const gauge = moment?.gauge ?? (ports.length > 0 ? gaugeOfPort(ports[0]) : -1);
  if (gauge >= 0) select(gauge);
  if (moment) player.seek(moment.frame);
  bringIntoView(ports[0]?.cell ?? -1);
}

/** @param {Port} port @param {string} [name] */
function showPort(port, name) {
  map.mark(NO_FINDING, [port]);
  select(gaugeOfPort(port), name);
  bringIntoView(port.cell < 0 ? port.link : port.cell);
}

document.querySelectorAll(".finding").forEach((article, index) =>
  linkFinding(article, run.marks[index], (ports, moment) => showOnMap(index, ports, moment)),
);
document.querySelectorAll(".job .step").forEach((parent, index) => {
  const step = run.steps[index];
  const seek = (/** @type {number} */ ns) => player.seek(run.frameAt(ns - run.origin));
  if (step) linkStep(parent, step, (ports) => showOnMap(NO_FINDING, ports), seek);
});
for (const row of document.querySelectorAll("tr[data-cell]")) {
  linkRow(/** @type {HTMLTableRowElement} */ (row), (port, name) => {
    showPort(port, name);
    byId("time").focus({ preventScroll: true }); // so that the keyboard goes on where the eye does
  });
}
new PortSearch(run, ({ port, portName }) => {
  press();
  showPort(port, portName);
});
measure.addEventListener("change", recolour);
addDownloads(byId("map-foot"), "map", () => mapPicture(map, measure.value), () => mapData(run, player.frame));

drawLegend(byId("legend"), measure.value, map.deepest, true);
player.show(run.opening.frame);
select(run.opening.gauge);
// Where no finding has a place, the map begins with the links of the first job's critical path.
const firstPorts = run.marks[0]?.ports ?? [];
if (firstPorts.length === 0 && run.steps[0]) map.mark(NO_FINDING, run.steps[0].links);
else map.mark(0, firstPorts.length <= FEW_PORTS ? firstPorts : firstPorts.slice(0, 1));
map.scrollTo(firstPorts[0]?.cell ?? run.opening.gauge);
