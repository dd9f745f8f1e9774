// Lets the reader take a picture away as SVG or PNG, and its data as CSV.

/** As in package plot, which writes PNGs of the same size. */
const PIXELS_PER_UNIT = 3;

/** Undoes `packed` in page.go. @param {Element} holder @returns {Promise<string>} */
function unpack(holder) {
  const bytes = Uint8Array.from(atob(holder.textContent ?? ""), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

/** A text that a spreadsheet would take for a formula gets an apostrophe. @param {string | number} value @returns {string} */
function csvCell(value) {
  if (typeof value === "number") return String(value);
  const text = /^[=+\-@\t\r#']/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {(string | number)[][]} rows @returns {string} */
function csvOf(rows) {
  return rows.map((row) => row.map(csvCell).join(",") + "\n").join("");
}

/** @param {SVGSVGElement} svg @returns {string} */
function markupOf(svg) {
  return new XMLSerializer().serializeToString(svg) + "\n";
}

/** @param {SVGSVGElement} svg It must need no style sheet. @returns {Promise<Blob>} */
async function pngOf(svg) {
  const width = PIXELS_PER_UNIT * svg.viewBox.baseVal.width;
  const height = PIXELS_PER_UNIT * svg.viewBox.baseVal.height;
  setAttributes(svg, { width, height });
  const image = new Image();
  image.src = "data:image/svg+xml," + encodeURIComponent(markupOf(svg));
  await image.decode();
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d")?.drawImage(image, 0, 0);
  return canvas.convertToBlob();
}

/** @param {Blob} content @param {string} name */
function save(content, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * @param {Element} parent @param {string} name Of the files, without an extension.
 * @param {() => SVGSVGElement} picture Makes a copy that needs no style sheet. @param {() => Promise<string> | string} data
 */
function addDownloads(parent, name, picture, data) {
  const formats = {
    svg: async () => new Blob([markupOf(picture())], { type: "image/svg+xml" }),
    png: () => pngOf(picture()),
    csv: async () => new Blob([await data()], { type: "text/csv" }),
  };
  const buttons = addHTML(parent, "span", "downloads");
  for (const [format, make] of Object.entries(formats)) {
    const button = addHTML(buttons, "button", format, format.toUpperCase());
    button.title = `Save ${name}.${format}`;
    button.ariaLabel = button.title;
    button.addEventListener("click", async () => save(await make(), `${name}.${format}`));
  }
}
