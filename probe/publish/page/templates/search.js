// Shows what matches the search and the filter.
const search = document.getElementById("search");
const all = (selector) => [...document.querySelectorAll(selector)];
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
// By package: the release that was typed into its own field.
const releases = new Map();
let openedBySearch = [];

// A distribution is `pydantic-ai` and its module `pydantic_ai`; `google-adk` is `google.adk`.
const spelled = (text) => text.replace(/[-_.]+/g, "_");
const singular = (word) => word.replace(/(?<=...)(ies|(?<=s|x|ch|sh)es|(?<!s)s)$/, (end) => (end === "ies" ? "y" : ""));

function query() {
  const typed = search.q.value.toLowerCase().split(/[\s`"'(),@]+|==/).filter(Boolean);
  // A release says nothing without its package, and a bare number is more likely a value.
  const release = typed.length > 1 && typed.find((word) => word.includes(".") && canonical(word));
  return { words: typed.filter((word) => word !== release).map(spelled), release };
}

function filter() {
  const { words, release } = query();
  const bound = search.bounds.value;
  const isOn = Boolean(words.length || bound);
  // langgraph-api matches "langgraph", but its releases are others.
  const named = release && all(".lookup").find((form) => words.includes(spelled(form.dataset.package)));
  document.body.classList.toggle("filtered", isOn);
  for (const item of all("[data-words]")) {
    const own = spelled(item.dataset.words);
    const isBounded = !bound || item.dataset.bounds.split(" ").includes(bound);
    const isOfPackage = !named || item.dataset.words.startsWith(`${named.dataset.package}.`);
    const isFound = words.every((word) => own.includes(word) || own.includes(singular(word)));
    item.hidden = !(isBounded && isOfPackage && isFound);
  }
  for (const group of all("[data-group]")) {
    group.hidden = isOn && !group.querySelector("[data-words]:not([hidden])");
  }
  for (const form of all(".lookup")) {
    form.release.value = releases.get(form.dataset.package) ?? (release || "");
    form.classList.toggle("whole", !release);
    lookUp(form);
  }
  for (const fold of openedBySearch) fold.open = false;
  const frameworks = isOn ? all(".framework:not([hidden])") : [];
  openedBySearch = frameworks.filter((fold) => !fold.open);
  for (const fold of openedBySearch) fold.open = true;
  search.querySelector("[role=status]").textContent = isOn ? tally(frameworks.length) : "";
  search.querySelector("[type=reset]").hidden = !isOn;
}

function tally(frameworks) {
  const facts = all("[data-fact]:not([hidden])").length;
  const others = all("[data-words]:not([hidden])").length ? "Only measured runs match." : "Nothing matches.";
  const found = facts ? `${count(facts, "declared fact")} in ${count(frameworks, "package")}.` : others;
  return `${found} Only watched settings are listed: a framework may have others.`;
}
