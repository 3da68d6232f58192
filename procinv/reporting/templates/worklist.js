// Sorts and filters all the cases, but puts only a page of each group into the table, which keeps it quick.
"use strict";
const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const columns = data.columns.filter((column) => column.kind !== "detail");
const table = element("cases");
const headers = [...table.tHead.rows[0].cells];
const bodies = [...table.tBodies];
const pageSize = Number(table.dataset.pageSize);
const blankRow = table.querySelector(".case").cloneNode(true);
const filters = columns.filter((column) => column.kind === "filter");
const menus = filters.map((_, index) => element("filters").elements.namedItem(index));
const ids = columns[0].texts.map((id) => id.toLowerCase());
const searched = ids.map((id, index) => [id, ...filters.map(({ texts }) => texts[index])].join("\n").toLowerCase());
const { compare } = new Intl.Collator(undefined, { numeric: true });
const count = (number) => number.toLocaleString("en");
let histories; // parsed when the first case is opened
let matching = [];
let reversed = false;

function create(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function caseRow(index) {
  const row = blankRow.cloneNode(true);
  row.dataset.index = index;
  columns.forEach(({ texts }, column) => {
    const [first, ...rest] = texts[index].split("\n");
    row.cells[column].querySelector("bdi").textContent = first;
    row.cells[column].lastChild.textContent = rest.join(" ");
  });
  return row;
}

function detailRow(index) {
  histories ??= JSON.parse(element("histories").textContent);
  const { offsets, earlier, minutes, activities, attributes } = histories;
  const clock = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });
  const events = earlier[index] ? [["Before", `${count(earlier[index])} more events`]] : [];
  for (let at = offsets[index]; at < offsets[index + 1]; at++) {
    events.push([minutes[at] === null ? "No time" : clock.format(minutes[at] * 60000), activities.texts[activities.codes[at]]]);
  }
  const expected = data.columns.filter(({ kind }) => ["chance", "date", "detail"].includes(kind));
  const parts = Object.entries({
    History: events,
    Expected: expected.map(({ title, texts }) => [title, texts[index].replace("\n", ", ")]),
    Attributes: attributes.map(({ name, codes, texts }) => [name, texts[codes[index]]]).filter(([, text]) => text),
  }).filter(([, facts]) => facts.length);
  const list = (facts) => create("dl", "facts", ...facts.flatMap(([name, text]) => [create("dt", "", name), create("dd", "", text)]));
  const doubts = data.doubts.map((text) => create("p", "aside", text));
  const cell = create("td", "", ...doubts, create("div", "columns", ...parts.map(([title, facts]) => create("div", "", create("h3", "", title), list(facts)))));
  cell.colSpan = columns.length;
  return create("tr", "detail", cell);
}

function showMore(group, most = pageSize) {
  const footer = bodies[group].lastElementChild;
  const before = bodies[group].querySelectorAll(".case").length;
  const rows = matching[group].slice(before, before + most).map(caseRow);
  footer.before(...rows);
  footer.hidden = before + rows.length === matching[group].length;
  footer.querySelector("span").textContent = `${count(before + rows.length)} of ${count(matching[group].length)} shown.`;
  return rows;
}

function ranksOf(texts) {
  const places = new Map([...new Set(texts)].sort(compare).map((text, at) => [text, at + 1]));
  return texts.map((text) => places.get(text));
}

function show() {
  const phrase = element("search").value.trim().toLowerCase();
  const only = element("group");
  const sorted = Number(element("order").value);
  const { texts, kind, title } = columns[sorted];
  const ranks = (columns[sorted].ranks ??= ranksOf(texts));
  const sign = reversed ? -1 : 1;
  const difference = (a, b) => !ranks[a] - !ranks[b] || sign * (ranks[a] - ranks[b]);
  const found = [...ids.keys()]
    .filter((index) => searched[index].includes(phrase) && (!only.value || data.groups[index] === Number(only.value)))
    .filter((index) => menus.every(({ value }, at) => !value || filters[at].texts[index] === value))
    .sort((a, b) => (ids[b] === phrase) - (ids[a] === phrase) || difference(a, b) || a - b);
  matching = bodies.map((_, group) => found.filter((index) => data.groups[index] === group));
  bodies.forEach((body, group) => {
    body.querySelectorAll(".case, .detail").forEach((row) => row.remove());
    body.hidden = !matching[group].length;
    body.querySelector(".tally").textContent = count(matching[group].length);
    table.append(body);
    showMore(group);
  });
  if (ids[found[0]] === phrase) table.tHead.after(bodies[data.groups[found[0]]]);

  const descending = (kind === "chance" || kind === "days") !== reversed;
  headers.forEach((header, at) => (header.ariaSort = at === sorted ? (descending ? "descending" : "ascending") : null));
  const chosen = [
    phrase && `matching “${element("search").value.trim()}”`,
    ...menus.map(({ value }, at) => value && `${filters[at].title} is ${value}`),
    only.value && only.selectedOptions[0].text.toLowerCase(),
  ].filter(Boolean);
  const first = { date: ["earliest", "latest"], chance: ["lowest", "highest"], days: ["shortest", "longest"] }[kind] ?? ["A", "Z"];
  const cases = `${count(ids.length)} case${ids.length === 1 ? "" : "s"}`;
  element("count").textContent = `${chosen.length ? `${count(found.length)} of ${cases}: ${chosen.join(", ")}` : cases}. Sorted by ${title}, ${first[Number(descending)]} first.`;
  element("clear").hidden = !chosen.length;
}

function clicked({ target }) {
  const [header, row, footer] = ["thead th:has(button)", ".case", ".more"].map((part) => target.closest(part));
  if (header) {
    reversed = Boolean(header.ariaSort) && !reversed;
    element("order").value = header.cellIndex;
    show();
    if (table.getBoundingClientRect().top < 0) element("count").scrollIntoView();
  } else if (footer) {
    showMore(bodies.indexOf(footer.parentElement))[0].querySelector("button").focus();
  } else if (row && (target.closest("button") || getSelection().isCollapsed)) {
    const button = row.querySelector("button");
    const opening = button.ariaExpanded === "false";
    button.ariaExpanded = opening;
    if (opening) row.after(detailRow(Number(row.dataset.index)));
    else row.nextElementSibling.remove();
  }
}

menus.forEach((menu, at) => [...new Set(filters[at].texts)].sort(compare).forEach((text) => menu.add(new Option(text, text))));
// Folds close where they would push the first case off the screen.
document.querySelectorAll(".roomy").forEach((fold) => (fold.open &&= innerWidth > 1000 && (innerHeight > 900 || !fold.closest("#list"))));
for (const totals of document.querySelectorAll("[data-filter]")) {
  totals.addEventListener("click", ({ target }) => {
    menus[totals.dataset.filter].value = target.closest("button")?.value ?? menus[totals.dataset.filter].value;
    show();
  });
}
element("clear").addEventListener("click", () => {
  [element("search"), element("group"), ...menus].forEach((control) => (control.value = ""));
  show();
  element("search").focus();
});
element("order").addEventListener("input", () => (reversed = false));
element("filters").addEventListener("input", show);
element("filters").addEventListener("submit", (event) => event.preventDefault());
element("filters").hidden = false;
table.addEventListener("click", clicked);
// The headings stick to the top only outside a box that scrolls, so there is none unless it is needed.
new ResizeObserver(() => (table.parentElement.style.overflowX = table.scrollWidth > table.parentElement.clientWidth ? "auto" : "")).observe(table);
addEventListener("beforeprint", () => bodies.forEach((_, group) => showMore(group, 10 * pageSize)));
addEventListener("pageshow", () => setTimeout(show)); // after Back, the browser fills the form in again
show();
