// Numbers as text, as report/formats.py writes them.
"use strict";

function fixed(value, places, sign = "") {
  // Python rounds an exact half to the even digit, where toFixed rounds it up.
  const [, even] = Math.abs(value).toFixed(places + 25).match(/^(.*[02468])\.?50{24}$/) ?? [];
  const [whole, fraction] = (even ?? Math.abs(value).toFixed(places)).split(".");
  const digits = whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
  return (value < 0 && /[1-9]/.test(digits) ? "-" : sign) + digits;
}

function significant(value, digits) {
  const exponential = value.toExponential(digits - 1);
  const power = +exponential.split("e")[1];
  if (power <= -7 || power >= 12) return exponential;
  return value ? fixed(value, Math.max(digits - 1 - power, 0)) : "0";
}

const trimmed = (text) => text.replace(/(\.\d*?)0+(e|$)/, "$1$2").replace(/\.(e|$)/, "$1");

const NUMBERS = {
  count: (x) => fixed(x, 0),
  ratio: (x) => fixed(x, 4),
  two: (x) => fixed(x, 2),
  sigmas: (x) => `${fixed(x, 1, "+")}σ`,
  share: (x) => `${fixed(100 * x, 1)}%`,
  percent: (x) => `${fixed(100 * x, 2)}%`,
  change: (x) => `${fixed(100 * x, 2, "+")}%`,
  money: (x) => fixed(x, Math.abs(x) >= 1000 ? 0 : 2),
  gain: (x) => fixed(x, Math.abs(x) >= 1000 ? 0 : 2, "+"),
  p: (x) => (x < 0.001 ? "<0.001" : fixed(x, 3)),
  digits: (x) => significant(x, 4),
  value: (x) => trimmed(significant(x, 7)),
  price: (x) => (x >= 10 && x < 1e12 ? fixed(x, 2) : significant(x, 5)),
};

const number = (value, style) => (Number.isFinite(value) ? NUMBERS[style](value) : "");
