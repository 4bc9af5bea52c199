// The page's age, as of when it is read. An old page does not say that all is well.
"use strict";

function ago(moment) {
  const seconds = (Date.now() - Date.parse(moment)) / 1000;
  const units = [["year", 365.25 * DAY], ["day", DAY], ["hour", 3600], ["minute", 60]];
  const [unit, size] = units.find(([, length]) => seconds >= 2 * length) ?? [];
  return unit ? `${Math.floor(seconds / size).toLocaleString("en")} ${unit}s ago` : "just now";
}

function showAge() {
  const age = byId("age");
  const time = age.querySelector("time");
  if (Date.now() < Date.parse(time.dateTime) - 3600e3) return; // the reader's clock is behind
  time.textContent = ago(time.dateTime);
  byId("price-age")?.remove();
  if (Date.parse(time.dateTime) - Date.parse(age.dataset.day) > 5 * DAY * 1000) {
    age.append(element("span", { id: "price-age", className: "warn" }, ` The prices are from ${ago(age.dataset.day)}.`));
  }
  if (Date.now() < Date.parse(age.dataset.overdue)) return;
  age.classList.add("warn");
  byId("overdue")?.remove();
  byId("all-clear")?.remove();
  if (document.querySelector(".banner")) return;
  const heading = element("strong", {}, `These results were made ${time.textContent}.`);
  const advice = [" If this is latest.html, no night has finished since: run ", element("code", {}, "lagbook status"), "."];
  document.querySelector("main").prepend(element("div", { id: "overdue", className: "banner begun" }, heading, ...advice));
}

showAge();
setInterval(showAge, 60e3);
addEventListener("visibilitychange", showAge);
addEventListener("beforeprint", () => {
  const time = byId("age").querySelector("time");
  time.textContent = `at ${time.title}`;
});
addEventListener("afterprint", showAge);
