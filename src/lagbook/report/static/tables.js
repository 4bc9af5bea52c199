// Sorting, filtering, paging and saving the tables. Every cell is text, and is only ever set as text.
"use strict";

const PAGE_ROWS = innerWidth > 600 ? 20 : 10;
const PRINTED_ROWS = 150;
const SPARK = document.querySelector(".spark");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function inflate(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const tickerLink = (ticker) => `#ticker=${encodeURIComponent(ticker)}`;

function sparkline(letters) {
  const svg = SPARK.cloneNode(true);
  const step = 72 / Math.max(letters.length - 1, 12);
  const points = [...letters].map((c, i) => `${72 - step * (letters.length - 1 - i)},${113 - c.charCodeAt(0)}`);
  svg.firstChild.setAttribute("points", points.join(" "));
  return svg;
}

class Table {
  constructor(box, rows) {
    this.box = box;
    this.heads = [...box.querySelectorAll("th[data-field]")];
    this.fields = this.heads.map((head) => head.dataset.field);
    this.numeric = this.heads.map((head) => head.classList.contains("num"));
    this.rows = this.kept = rows;
    this.first = 0;

    this.search = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter rows" });
    this.search.oninput = () => this.filter();
    const save = element("button", { className: "save", onclick: () => this.save() }, "Save CSV");
    box.querySelector(".bar").append(this.search, save);
    this.heads.forEach((head, column) => {
      if (this.fields[column] === "history") return;
      head.replaceChildren(element("button", {}, head.textContent));
      head.onclick = () => this.sort(column);
    });
    this.draw();
  }

  // The rows of one ticker, as objects.
  of(ticker) {
    return this.rows
      .filter((row) => row[0] === ticker)
      .map((row) => Object.fromEntries(this.fields.map((field, i) => [field, row[i]])));
  }

  // Every word must be in some text cell. One that is a whole ticker or model matches only that.
  filter() {
    const texts = this.fields.flatMap((field, i) => (this.numeric[i] || field === "history" ? [] : [i]));
    const names = texts.filter((i) => ["ticker", "model"].includes(this.fields[i]));
    this.kept = this.rows;
    for (const word of this.search.value.toLowerCase().split(/\s+/).filter(Boolean)) {
      const exact = this.kept.filter((row) => names.some((i) => row[i].toLowerCase() === word));
      this.kept = exact.length
        ? exact
        : this.kept.filter((row) => texts.some((i) => row[i].toLowerCase().includes(word)));
    }
    this.first = 0;
    this.draw();
  }

  sort(column) {
    const sign = this.heads[column].ariaSort === "ascending" ? -1 : 1;
    this.heads.forEach((head) => head.removeAttribute("aria-sort"));
    this.heads[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const key = this.numeric[column] ? (text) => parseFloat(text.replace("<", "-").replaceAll(",", "")) : String;
    const filled = this.rows.filter((row) => row[column] !== "").map((row) => [key(row[column]), row]);
    filled.sort(([a], [b]) => sign * ((a > b) - (a < b)));
    this.rows = filled.map(([, row]) => row).concat(this.rows.filter((row) => row[column] === ""));
    this.filter();
  }

  cell(text, column) {
    const field = this.fields[column];
    if (field === "ticker") return element("th", { scope: "row" }, element("a", { href: tickerLink(text) }, text));
    if (field === "history") return element("td", {}, sparkline(text));
    const made = element("td", { className: this.numeric[column] ? "num" : field }, text);
    if (["verdict", "status", "action"].includes(field)) made.dataset.value = text;
    return made;
  }

  draw(size = this.kept.length <= 1.5 * PAGE_ROWS ? Infinity : PAGE_ROWS) {
    const last = Math.min(this.first + size, this.kept.length);
    const rows = this.kept.slice(this.first, last).map((row) => {
      const className = row.at(-1).includes("not identified") ? "doubtful" : "";
      return element("tr", { className }, ...row.map((text, column) => this.cell(text, column)));
    });
    if (!rows.length) return this.drawNone();
    this.box.querySelector("tbody").replaceChildren(...rows);
    const turn = (label, name, first, disabled) =>
      element("button", { ariaLabel: name, disabled, onclick: () => ((this.first = first), this.draw()) }, label);
    const pager = [
      `${(this.first + 1).toLocaleString("en")}–${last.toLocaleString("en")} of ${this.kept.length.toLocaleString("en")}`,
      turn("‹", "Previous page", this.first - size, this.first === 0),
      turn("›", "Next page", last, last === this.kept.length),
    ];
    this.box.querySelector(".pager").replaceChildren(...(rows.length < this.kept.length ? pager : []));
  }

  drawNone() {
    this.box.querySelector("tbody").replaceChildren();
    this.box.querySelector(".pager").replaceChildren("No row matches.");
  }

  // All the rows that the filter keeps. Text that a spreadsheet would run gets an apostrophe.
  save() {
    const field = (text, i) =>
      this.numeric[i] ? text.replaceAll(",", "") : `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
    const shown = (_, i) => this.fields[i] !== "history";
    const lines = [this.fields, ...this.kept.map((row) => row.map(field))].map((row) => row.filter(shown).join(","));
    const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
    element("a", { href, download: `lagbook-${this.box.dataset.id}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }
}

const tables = Promise.all(
  [...document.querySelectorAll(".table:has(table)")].map(async (box) => [
    box.dataset.id,
    new Table(box, await inflate(`rows-${box.dataset.id}`).json()),
  ]),
).then(Object.fromEntries);

tables.then((all) => {
  addEventListener("beforeprint", () => Object.values(all).forEach((table) => table.draw(PRINTED_ROWS)));
  addEventListener("afterprint", () => Object.values(all).forEach((table) => table.draw()));
});
