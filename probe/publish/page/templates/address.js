// The address holds the search, the filter and the typed releases, and the page follows the address.
let isTyping = false;

function record(how, hash) {
  const url = new URL(location.href);
  for (const name of ["q", "bounds"]) {
    const value = search[name].value;
    value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
  }
  url.searchParams.delete("release");
  for (const [name, typed] of releases) if (typed) url.searchParams.append("release", `${name} ${typed}`);
  url.hash = hash;
  history[how](null, "", url);
  history.scrollRestoration = "auto";
}

function show(typed, bound) {
  search.q.value = typed;
  const choices = all("[name=bounds]");
  (choices.find((choice) => choice.value === bound) ?? choices[0]).checked = true;
  isTyping = false;
  filter();
}

function linked() {
  try {
    return document.getElementById(decodeURIComponent(location.hash.slice(1)));
  } catch {
    return null;
  }
}

function unfold(target) {
  for (let at = target; at; at = at.parentElement) if (at.matches("details")) at.open = true;
}

function reveal() {
  const target = linked();
  if (!target) return;
  if (target.closest("[hidden], .filtered .whole")) {
    // The release in "langgraph 0.6.7" outlives the search.
    for (const form of all(".framework:not([hidden]) .lookup")) releases.set(form.dataset.package, form.release.value);
    show("", "");
    record("replaceState", location.hash);
  }
  unfold(target);
  // So that the next Tab goes on from here.
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

function follow(event) {
  const given = new URLSearchParams(location.search);
  releases.clear();
  for (const each of given.getAll("release")) releases.set(...each.split(/ (.*)/s));
  show(given.get("q") ?? "", given.get("bounds") ?? "");
  const typed = event ? [] : all(".lookup").filter((form) => releases.get(form.dataset.package));
  typed.forEach(unfold);
  const left = document.links[history.state?.link];
  history.scrollRestoration = left ? "manual" : "auto";
  if (left) {
    unfold(left);
    left.focus({ preventScroll: true });
    scrollBy(0, left.getBoundingClientRect().top - history.state.top);
  } else if (linked()) reveal();
  else typed[0]?.scrollIntoView();
}

search.oninput = ({ target }) => {
  // One step back undoes a whole query, not one letter of it.
  const goesOn = isTyping && target === search.q;
  isTyping = target === search.q;
  if (query().release) releases.clear();
  filter();
  record(goesOn ? "replaceState" : "pushState", "");
};
search.q.onchange = () => (isTyping = false);
search.onreset = (event) => {
  event.preventDefault();
  show("", "");
  record("pushState", "");
  search.q.focus();
};
for (const form of all(".lookup")) {
  form.oninput = () => {
    releases.set(form.dataset.package, form.release.value);
    lookUp(form);
    // An anchor would lead a reader of this address away from the release.
    record("replaceState", "");
  };
}
for (const form of document.forms) {
  form.onsubmit = (event) => event.preventDefault();
  form.hidden = false;
}
addEventListener("popstate", follow);
addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  // A link to the present address fires no event, though its fold may have been closed since.
  if (link?.href === location.href) reveal();
  else if (link) {
    // Its target may unfold above it, and the browser would come back to the old distance from the top.
    history.replaceState({ link: [...document.links].indexOf(link), top: link.getBoundingClientRect().top }, "");
    history.scrollRestoration = "manual";
  }
});
// On a phone each row of a table is a card, and a long one would bury what follows it.
if (matchMedia("(width <= 48rem)").matches) for (const fold of all("[data-long]")) fold.open = false;
follow();
