// The parts of a map, as package fabricmap numbers them.

/**
 * @typedef {{name: string, first: string, tier: number, devices: number, firstCell: number, endCell: number}} Box
 * @typedef {{from: number, to: number, links: number}} Bundle
 * @typedef {{cell: number, link: number}} Port Its gauges, or -1 for what the map does not show.
 * @typedef {{label: string, at?: number, ports: Port[]}} Mark Where and when a finding is.
 * @typedef {{ring: boolean, boxes: Box[], cells: string[], bundles: Bundle[]}} FabricData
 * @typedef {{load: number, paused: number, pausedPorts: number, queued: number, drops: number}} Reading
 *   Paused is the share of the time for the most paused port; pausedPorts is their number, on average.
 * @typedef {Gauges & {marks: Mark[], deepest: number[], reading: (frame: number, gauge: number) => Reading}} Readings
 *   What a map shows. Deepest has the deepest queue of each frame.
 */

/** A gauge is a set of ports: first the cells, then both directions of each bundle. */
class Gauges {
  /** @param {FabricData} fabric */
  constructor(fabric) {
    this.fabric = fabric;
  }

  /**
   * The boxes that a gauge sends from and to; nothing for a cell.
   * @param {number} gauge @returns {Bundle | undefined}
   */
  direction(gauge) {
    const index = gauge - this.fabric.cells.length;
    const bundle = this.fabric.bundles[index >> 1];
    return bundle && index % 2 ? { from: bundle.to, to: bundle.from, links: bundle.links } : bundle;
  }

  /** @param {number} gauge One direction of a bundle. @returns {number} The other. */
  wayBack(gauge) {
    return this.fabric.cells.length + ((gauge - this.fabric.cells.length) ^ 1);
  }

  /** @param {number} gauge @returns {string} */
  name(gauge) {
    const way = this.direction(gauge);
    if (!way) return this.fabric.cells[gauge];
    const links = way.links > 1 ? ` (${plain(way.links, 7)} links)` : "";
    return `${this.fabric.boxes[way.from].name} → ${this.fabric.boxes[way.to].name}${links}`;
  }
}
