// Leads from a job's step to the map.

/** @typedef {{links: Port[], ranks: Port[], hosts: Port[], start: number, end: number}} Step Its times are those of the findings. */

/**
 * @param {Element} parent @param {Step} step @param {(ports: Port[]) => void} showPorts
 * @param {(ns: number) => void} seek
 */
function linkStep(parent, step, showPorts, seek) {
  const controls = partOf(parent, ".controls");
  addHTML(controls, "span", "", "Show on the map:");
  for (const { kind, text, ports } of [
    { kind: "links", text: "links of the critical path", ports: step.links },
    { kind: "ranks", text: "its ranks", ports: step.ranks },
    { kind: "hosts", text: "all hosts of the job", ports: step.hosts },
  ]) {
    if (ports.length === 0) continue;
    const button = addHTML(controls, "button", kind, text);
    button.addEventListener("click", () => {
      press(button);
      showPorts(ports);
    });
  }
  const timeline = picturesIn(parent).find((picture) => picture.figure.dataset.name?.startsWith("ranks"));
  timeline?.svg.addEventListener("click", (event) => seek(step.start + timeline.shareAt(event) * (step.end - step.start)));
}
