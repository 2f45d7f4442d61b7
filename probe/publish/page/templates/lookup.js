// A release is looked up among those on record, and never placed between two of them.
const VERSION =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(\+[a-z\d]+(?:[-_.][a-z\d]+)*)?$/;
const PHASES = { alpha: "a", beta: "b", c: "rc", pre: "rc", preview: "rc" };

// PEP 440's one spelling of a version, without trailing zeros.
function canonical(text) {
  const match = VERSION.exec(text.toLowerCase());
  if (!match) return null;
  const [, epoch, release, phase, pre, bare, post, dev, local] = match;
  const part = (label, digits) => (digits === undefined ? "" : label + BigInt(digits));
  return [
    Number(epoch) ? `${BigInt(epoch)}!` : "",
    release.split(".").map(BigInt).join(".").replace(/(\.0)+$/, ""),
    part(PHASES[phase] ?? phase, pre),
    part(".post", bare ?? post),
    part(".dev", dev),
    (local ?? "").replace(/[-_]/g, "."),
  ].join("");
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const withCode = (text) =>
  text.split("`").map((piece, at) => (at % 2 ? element("code", "", piece) : piece));

function line([name, entry, value, later, ...remarks]) {
  const owner = element("small", "", entry && `of ${entry}`);
  const said = remarks.map((remark) => element("small", "condition", ...withCode(remark)));
  return element(
    "div",
    "pair",
    element("span", "", element("code", "", name), owner),
    element("span", "", element("b", "", value), element("small", "", later), ...said),
  );
}

function valuesIn(typed, name, { releases, tables, lines, unread }) {
  const key = canonical(typed);
  if (key === null) {
    return [element("p", "notice", `“${typed}” is not a release number, such as ${releases.at(-1)[1]}.`)];
  }
  const found = releases.find((release) => release[0] === key);
  if (!found) {
    const range = [...new Set([releases[0][1], releases.at(-1)[1]])].join(" to ");
    const said = `${typed} is not among the releases on record (${range}${unread ? `; ${unread}` : ""}), so its values are not known.`;
    return [element("p", "notice", said)];
  }
  const [, version, table, remark] = found;
  const title = `Declared in ${name} ${version}${remark ? `, which is ${remark}` : ""}.`;
  const more = ` \`probe show ${name}==${version}\` gives the files and lines, and any environment variable that overrides a value.`;
  return [
    element("p", "aside", element("b", "", title), ...withCode(more)),
    element("div", "rows", ...tables[table].map((at) => line(lines[at]))),
  ];
}

function lookUp(form) {
  const typed = form.release.value.trim().replace(/^==\s*/, "");
  const record = () => JSON.parse(form.querySelector("script").textContent);
  const shown = typed ? valuesIn(typed, form.dataset.package, record()) : [];
  form.querySelector("[role=status]").replaceChildren(...shown);
}
