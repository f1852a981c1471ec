// The auditor's page. The module words and escapes all that comes from a document, and this script shows it as text.

// The build puts the source of this import in its place.
import { compileBase64, Instance } from "../../node/lib/abi.js";

/**
 * @typedef {object} Description
 * @property {boolean} valid
 * @property {string} verdict
 * @property {boolean} grants
 * @property {[string, string][]} facts
 * @property {{name: string, state: string}[]} checks
 */

/** @type {Record<string, string>} */
const STATE_CLASSES = { Passed: "good", Failed: "bad", Unconfirmed: "waiting", "Not reached": "plain" };

/** @type {object | undefined} */
let compiled;
/** Counts the changes of input, so that a file that is slow to read cannot bring back an earlier result. */
let changes = 0;

const receipt = source("#receipt-source");
const pins = source("#pins-source");
find("#options", HTMLElement).addEventListener("input", update);
// A file that misses its box would replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (/** @type {DragEvent} */ (event).dataTransfer?.types.includes("Files")) event.preventDefault();
  });
}
update();

/**
 * Makes a box hold either a file or text, whichever came last. Returns a function that reads it, up to a length.
 * @param {string} selector
 */
function source(selector) {
  const box = find(selector, HTMLElement);
  const text = find(`${selector} textarea`, HTMLTextAreaElement);
  const picker = find(`${selector} input`, HTMLInputElement);
  const takeFile = async () => {
    text.value = "";
    await update();
    // On a phone, the verdict is below the boxes and out of sight.
    if (document.querySelector("#verdict h2")) find("#verdict", HTMLElement).scrollIntoView({ block: "nearest" });
  };
  picker.addEventListener("change", takeFile);
  text.addEventListener("input", () => {
    picker.value = "";
    update();
  });
  box.addEventListener("dragover", () => box.classList.add("over"));
  box.addEventListener("dragleave", () => box.classList.remove("over"));
  box.addEventListener("drop", (event) => {
    box.classList.remove("over");
    if (!event.dataTransfer?.files.length) return;
    picker.files = event.dataTransfer.files;
    takeFile();
  });

  return async (/** @type {number} */ length) => {
    const [file, another] = picker.files ?? [];
    if (another) throw new Error("Drop one file at a time: the receipt on its box, and the pins on theirs.");
    if (!file) return text.value.trim() ? text.value : undefined;
    try {
      return new Uint8Array(await file.slice(0, length).arrayBuffer());
    } catch {
      throw new Error("A file could not be read. It may be a folder, or have changed since you chose it. Choose it again.");
    }
  };
}

async function update() {
  const change = ++changes;
  showVerdict("", "", "");
  try {
    compiled ??= compileBase64(find("#module", HTMLScriptElement).text);
    const instance = new Instance(compiled);
    const given = [await receipt(instance.maxBytes + 1), await pins(instance.maxBytes + 1)];
    if (change !== changes) return;
    if (given[0] === undefined) return showVerdict("", "", given[1] === undefined ? "" : "Now add the receipt.");
    if (given[1] === undefined) return showVerdict("", "", "Now add the pins. Nothing can be verified without them.");
    const options = [
      find("#at", HTMLInputElement).value.trim() || undefined,
      find("#expect", HTMLTextAreaElement).value.trim() || undefined,
      find("#guests", HTMLInputElement).checked ? "" : undefined,
    ];
    const reply = instance.call("describe", [...given, ...options], Date.now());
    if (!reply.succeeded) throw new Error(reply.text);
    show(JSON.parse(reply.text));
  } catch (error) {
    if (change === changes) showVerdict("notice", "Could not verify", error instanceof Error ? error.message : String(error));
  }
}

/** @param {Description} description */
function show({ valid, verdict, grants, facts, checks }) {
  const meaning = grants
    ? "It records permission for the action below. Check that this is the action that you expect, and that its dates fit."
    : "It does not itself record permission for an action.";
  showVerdict(valid ? "notice good" : "notice doubt", `This is ${verdict}`, valid ? meaning : "Do not rely on anything that it says.");

  find("#facts-title", HTMLElement).textContent = valid ? "What it says" : "Why not";
  const list = find("#facts dl", HTMLElement);
  for (const [label, value] of facts) {
    // A line with no label continues the one before it, as the lines of a script do.
    if (label) list.append(element("div", "", element("dt", "", label), element("dd", "", value)));
    else list.lastElementChild?.lastElementChild?.append(`\n${value}`);
  }
  for (const { name, state } of checks) {
    const row = element("li", "", element("code", "", name), element("span", `status ${STATE_CLASSES[state]}`, state));
    find("#checks ul", HTMLElement).append(row);
  }
  find("#facts", HTMLElement).hidden = facts.length === 0;
  find("#checks", HTMLElement).hidden = false;
}

/**
 * Replaces the whole result.
 * @param {string} className
 * @param {string} title
 * @param {string} text
 */
function showVerdict(className, title, text) {
  const verdict = find("#verdict", HTMLElement);
  verdict.className = className;
  verdict.replaceChildren(title && element("h2", "", title), text && element("p", "", text));
  for (const list of ["#facts dl", "#checks ul"]) find(list, HTMLElement).replaceChildren();
  for (const section of ["#facts", "#checks"]) find(section, HTMLElement).hidden = true;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 */
function find(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}
