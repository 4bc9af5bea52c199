// Sorting, filtering, paging, printing and saving the tables. A row is its place in the columns.
"use strict";

const PAGE_ROWS = innerWidth > 600 ? 20 : 10;
const PRINTED_ROWS = 150;
const SPARK = document.querySelector(".spark");
const ROW_NAMES = ["portfolio", "ticker", "model", "term"];
const COLOURED = ["verdict", "status", "action", "state", "zone"];

function sparkline(letters) {
  const svg = SPARK.cloneNode(true);
  const step = 72 / Math.max(letters.length - 1, 12);
  const points = [...letters].map((c, i) => `${72 - step * (letters.length - 1 - i)},${113 - c.charCodeAt(0)}`);
  svg.firstChild.setAttribute("points", points.join(" "));
  return svg;
}

// Undoes `planes` in report/packing.py.
function numberColumns(bytes, columns, rows) {
  const kept = bytes.length / columns / rows;
  const one = new DataView(new ArrayBuffer(8));
  return Array.from({ length: columns }, (_, column) =>
    Float64Array.from({ length: rows }, (_, row) => {
      for (let rank = 0; rank < kept; rank++) one.setUint8(rank, bytes[(column * kept + rank) * rows + row]);
      return one.getFloat64(0);
    }),
  );
}

// The leading columns that name a row stay in view, as far as there is room for them.
function pinNames(table) {
  const heads = [...table.querySelectorAll("th[data-field]")];
  const room = 0.68 * table.parentElement.clientWidth;
  const widths = heads.map((head) => head.getBoundingClientRect().width);
  const rows = table.querySelectorAll("tr");
  let left = 0;
  let pinned = true;
  heads.slice(0, 3).forEach((head, column) => {
    pinned &&= column === 0 || (ROW_NAMES.includes(head.dataset.field) && left + widths[column] <= room);
    for (const { cells } of rows) {
      cells[column]?.classList.toggle("pinned", pinned);
      if (cells[column]) cells[column].style.left = pinned ? `${left}px` : "";
    }
    left += widths[column];
  });
}

class Table {
  constructor(box, texts, bytes) {
    this.box = box;
    this.head = box.querySelector("thead").cloneNode(true);
    this.heads = [...box.querySelectorAll("th[data-field]")];
    this.fields = this.heads.map((head) => head.dataset.field);
    this.formats = Object.fromEntries(this.heads.map(({ dataset }) => [dataset.field, dataset.format]));
    const count = +box.dataset.rows;
    const numbers = numberColumns(bytes, this.fields.length - texts.length, count);
    this.columns = Object.fromEntries(this.fields.map((field) => [field, (this.isNumber(field) ? numbers : texts).shift()]));
    this.values = {};
    this.all = Array.from({ length: count }, (_, row) => row);
    this.sorted = this.kept = this.all;
    this.first = 0;
    this.addControls();
    this.draw();
  }

  addControls() {
    const { ticker, model, horizon } = this.columns;
    const example = [ticker?.[0], model?.[1], horizon && `${horizon.at(-1)}d`].filter(Boolean);
    this.search = element("input", { type: "search", placeholder: `Filter: ${example.join(" ")}`, ariaLabel: "Filter rows" });
    this.search.oninput = () => this.filter();
    this.filterNote = element("span", { className: "printed" });
    const save = element("button", { className: "save", onclick: () => this.save() }, "Save CSV");
    this.box.querySelector(".bar").append(this.filterNote, this.search, save);
    for (const head of this.heads.filter(({ dataset }) => dataset.format !== "spark")) {
      head.replaceChildren(element("button", {}, head.textContent));
      head.onclick = () => this.sort(head);
    }
    // These stay in the page, and are never `disabled`, so that they keep the focus.
    const turn = (label, name, pages) => element("button", { ariaLabel: name, onclick: () => this.turn(pages) }, label);
    this.turns = [turn("‹", "Previous page", -1), turn("›", "Next page", 1)];
    this.place = element("span", { role: "status" });
    this.box.querySelector(".pager").replaceChildren(this.place, ...this.turns);
  }

  isNumber(field) {
    return this.formats[field] in NUMBERS;
  }

  distinct(field) {
    return (this.values[field] ??= new Set(this.columns[field]));
  }

  rowsOf(ticker) {
    return this.all.filter((row) => this.columns.ticker[row] === ticker);
  }

  // The rows of one ticker, as objects.
  of(ticker) {
    return this.rowsOf(ticker).map((row) => Object.fromEntries(this.fields.map((field) => [field, this.columns[field][row]])));
  }

  // A table of one ticker's rows, without its name and state. The rows of `model` stand out.
  excerpt(ticker, model) {
    const head = this.head.cloneNode(true);
    const skipped = this.columns.state ? 2 : 1;
    for (const row of head.rows) [...row.cells].slice(0, skipped).forEach((cell) => cell.remove());
    const rows = this.rowsOf(ticker).map((row) => {
      const made = this.row(row, this.fields.slice(skipped));
      made.classList.toggle("chosen", this.columns.model?.[row] === model && model !== undefined);
      return made;
    });
    const table = element("table", {}, head, element("tbody", {}, ...rows));
    return rows.length ? element("div", { className: "scroll", tabIndex: 0 }, table) : "";
  }

  filter() {
    const text = this.search.value.trim();
    this.kept = text ? this.sorted.filter(rowFilter(text, this)) : this.sorted;
    this.filterNote.textContent = text && `Filtered by “${text}”`;
    this.first = 0;
    this.draw();
  }

  // By the stored values, not their text. Missing ones come last.
  sort(head) {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    this.heads.forEach((each) => each.removeAttribute("aria-sort"));
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const values = this.columns[head.dataset.field];
    const missing = (row) => values[row] === "" || Number.isNaN(values[row]);
    const order = (a, b) => missing(a) - missing(b) || sign * ((values[a] > values[b]) - (values[a] < values[b]));
    this.sorted = [...this.sorted].sort(order);
    this.filter();
  }

  turn(pages) {
    const first = this.first + pages * PAGE_ROWS;
    if (first >= 0 && first < this.kept.length) this.first = first;
    this.draw();
  }

  cell(row, field, column) {
    const value = this.columns[field][row];
    if (this.isNumber(field)) return element("td", { className: "num" }, number(value, this.formats[field]));
    if (field === "history") return element("td", {}, sparkline(value));
    const isLink = field === "ticker" && tickerIndex.has(value);
    const content = isLink ? element("a", { href: tickerLink(value, this.columns.model?.[row]) }, value) : value;
    const made = element(column ? "td" : "th", { className: field, ...(column ? {} : { scope: "row" }) }, content);
    if (COLOURED.includes(field)) made.dataset.value = value;
    return made;
  }

  row(row, fields = this.fields) {
    const className = this.columns.remark?.[row].includes("not identified") ? "doubtful" : "";
    return element("tr", { className }, ...fields.map((field, column) => this.cell(row, field, column)));
  }

  draw(first = this.first, size = this.kept.length <= 1.5 * PAGE_ROWS ? Infinity : PAGE_ROWS) {
    const total = this.kept.length;
    const last = Math.min(first + size, total);
    this.box.querySelector("tbody").replaceChildren(...this.kept.slice(first, last).map((row) => this.row(row)));
    const isPaged = last - first < total;
    this.place.textContent = isPaged ? `${fixed(first + 1, 0)}–${fixed(last, 0)} of ${fixed(total, 0)}` : total ? "" : "No row matches.";
    this.turns.forEach((button, isNext) => {
      button.hidden = !isPaged;
      button.ariaDisabled = isNext ? last === total : first === 0;
    });
    if (size === PAGE_ROWS || total <= PRINTED_ROWS) pinNames(this.box.querySelector("table"));
  }

  drawForPrint() {
    const isWhole = "whole" in this.box.dataset || this.kept !== this.sorted;
    this.draw(0, isWhole ? Infinity : PRINTED_ROWS);
  }

  // All the rows that the filter keeps. Text that a spreadsheet would run gets an apostrophe.
  save() {
    const fields = this.fields.filter((field) => field !== "history");
    const written = (value) => {
      if (typeof value === "number") return Number.isFinite(value) ? +value.toPrecision(this.all.length > 5000 ? 7 : 15) : "";
      return `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
    };
    const lines = [fields, ...this.kept.map((row) => fields.map((field) => written(this.columns[field][row])))];
    const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
    element("a", { href, download: `lagbook-${this.box.dataset.id}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }
}

document.body.classList.add("ready");

const tables = Promise.all(
  [...document.querySelectorAll(".table:has(table)")].map(async (box) => {
    const { id } = box.dataset;
    const [texts, numbers] = await Promise.all([inflate(`texts-${id}`).json(), inflate(`numbers-${id}`).arrayBuffer()]);
    return [id, new Table(box, texts, new Uint8Array(numbers))];
  }),
).then(Object.fromEntries);

tables.then((all) => {
  addEventListener("beforeprint", () => Object.values(all).forEach((table) => table.drawForPrint()));
  addEventListener("afterprint", () => Object.values(all).forEach((table) => table.draw()));
  addEventListener("resize", () => document.querySelectorAll(".scroll table").forEach(pinNames));
});
