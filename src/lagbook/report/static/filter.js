// What a table's filter means. docs/report.md describes it.
"use strict";

const NAMED_FIELDS = ["ticker", "model", "portfolio", "state", "status", "verdict", "mode", "quantity", "kind", "action", "rule", "term"];

// The column that a word is a whole value of, and that value. The exact spelling comes first, so
// that AR is a ticker and ar a model.
function meaningOf(word, table) {
  const [, field, given] = word.match(/^(\w+):(.+)$/) ?? [];
  if (Object.hasOwn(table.columns, field)) {
    return [field, [...table.distinct(field)].find((value) => `${value}`.toLowerCase() === given.toLowerCase()) ?? given];
  }
  if (table.columns.ticker && tickerIndex.has(word)) return ["ticker", word];
  if (table.columns.horizon && /^\d+d?$/i.test(word)) return ["horizon", parseInt(word)];
  const fields = NAMED_FIELDS.filter((name) => table.columns[name]);
  for (const same of [(value) => value === word, (value) => value.toLowerCase() === word.toLowerCase()]) {
    for (const name of fields) {
      const found = [...table.distinct(name)].find(same);
      if (found) return [name, found];
    }
  }
  return [];
}

// Values of one column are alternatives. Every column named, and every other word, must match.
function rowFilter(text, table) {
  const wanted = new Map();
  const parts = [];
  const words = text.match(/not fetched|cannot tell|dated ahead|(?:[^\s,;(]|\([^)]*\)?)+/gi) ?? [];
  for (const word of words) {
    const [field, value] = meaningOf(word, table);
    if (field) wanted.set(field, (wanted.get(field) ?? new Set()).add(value));
    else parts.push(word.toLowerCase());
  }
  const texts = table.fields.filter((field) => table.formats[field] === "text").map((field) => table.columns[field]);
  const choices = [...wanted].map(([field, values]) => [table.columns[field], values]);
  return (row) =>
    choices.every(([column, values]) => values.has(column[row])) &&
    parts.every((part) => texts.some((column) => column[row].toLowerCase().includes(part)));
}
