// What the page's scripts share. Text from the database is only ever set as text.
"use strict";

const byId = (id) => document.getElementById(id);
const about = JSON.parse(byId("about").textContent);
const tickerIndex = new Map(about.tickers.map(({ ticker }, index) => [ticker, index]));
const DAY = 86400;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The bytes that report/packing.py put in an element, as a Response.
function inflate(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const tickerLink = (ticker, model) => `#${new URLSearchParams(model ? { ticker, model } : { ticker })}`;
