// The server renders every page. This script fetches pages with the session's token, keeps them up to
// date, posts forms, and calls the authenticator.

const RETRY_MS = 1000;
/** How long to wait for any reply. The gate holds a poll for 25 seconds. */
const TIMEOUT_MS = 40_000;
/** How long a button that has just appeared stays disabled, so that a double click cannot press it. */
const SETTLE_MS = 500;
const ES256 = -7;
const RS256 = -257;
const SESSION = "ep-session";

/** @type {(ms: number) => Promise<void>} */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
const element = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

const main = () => element("main");

// Talking to the gate

/** The gate's answer that something was not done, worded for the person. */
class Refused extends Error {
  /** @param {number} status @param {Document} page */
  constructor(status, page) {
    super(page.getElementById("problem")?.textContent ?? `The gate is not available (${status}). Try again.`);
    this.status = status;
    this.page = page.getElementById("problem") ? page : undefined;
  }
}

/** @typedef {{page: Document, url: string}} Reply */

/** @type {(text: string) => Document} */
const parsePage = (text) => new DOMParser().parseFromString(text, "text/html");

/** The session's token. A browser that blocks storage can still sign by a link. */
function session() {
  try {
    return localStorage.getItem(SESSION);
  } catch {
    return null;
  }
}

/** Ends what a link or a button began, when the reader goes elsewhere. */
let work = new AbortController();

/** @type {(url: string | URL, body?: object, ended?: AbortSignal) => Promise<Response>} */
async function send(url, body, ended = work.signal) {
  // Some phones that have passkeys lack `AbortSignal.any`.
  const either = new AbortController();
  const { signal } = either;
  ended.throwIfAborted();
  for (const each of [ended, AbortSignal.timeout(TIMEOUT_MS)]) each.addEventListener("abort", () => either.abort(each.reason));
  const token = session();
  const headers = { ...(token && { [SESSION]: token }), ...(body && { "content-type": "application/json" }) };
  const response = await fetch(url, { headers, signal, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  if (response.ok) return response;
  if (response.status === 401 && token) {
    if (session() === token) localStorage.removeItem(SESSION);
    if (!body) return send(url, body, ended);
  }
  throw new Refused(response.status, parsePage(await response.text()));
}

/** @type {(url: string | URL, body?: object, signal?: AbortSignal) => Promise<Reply>} */
async function fetchPage(url, body, signal) {
  const response = await send(url, body, signal);
  const stays = body && !response.redirected;
  const address = response.headers.get("content-location") ?? (stays ? location.href : response.url);
  return { page: parsePage(await response.text()), url: new URL(address, location.href).href };
}

/** @type {(error: unknown) => string} */
function explain(error) {
  if (error instanceof Refused) return error.message;
  if (error instanceof DOMException && error.name === "NotAllowedError") {
    return "No passkey was used, so nothing was done. Check that it is the right person's, and try again.";
  }
  const isTimeout = error instanceof DOMException && error.name === "TimeoutError";
  if (!(error instanceof TypeError || isTimeout)) return error instanceof Error ? error.message : String(error);
  return "embedded" in main().dataset && !isTimeout
    ? "The program that served this page has ended. Run “ep approve” on that computer to bring it back."
    : "The gate did not answer. Check your connection, then try again.";
}

// Showing pages

/** @type {(node: Node) => string} */
const keyOf = (node) =>
  node instanceof Element ? `${node.nodeName}#${node.id}=${node.getAttribute("value") ?? ""}` : node.nodeName;

/**
 * Changes `old` in place to match `next`. Whatever is in both stays the same node, so it keeps its focus,
 * what was typed into it, and a click that has begun on it.
 * @type {(old: Node, next: Node) => void}
 */
function patch(old, next) {
  if (!(old instanceof Element && next instanceof Element)) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return;
  }
  if (old.matches(".error, #offline, #outcome, textarea, dialog")) return;
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (["open", "aria-busy", "disabled"].includes(name) || old.getAttribute(name) === value) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const child of [...old.childNodes].toReversed()) {
    const alike = unused.get(keyOf(child)) ?? [];
    alike.push(child);
    unused.set(keyOf(child), alike);
  }
  const pairs = [...next.childNodes].map((child) => ({ child, kept: unused.get(keyOf(child))?.pop() }));
  for (const child of [...unused.values()].flat()) child.remove();
  let place = old.firstChild;
  for (const { child, kept } of pairs) {
    if (kept) patch(kept, child);
    if (kept && kept === place) place = place.nextSibling;
    else old.insertBefore(kept ?? child, place);
  }
}

/** The gate's clock minus this device's, in milliseconds. */
let skew = 0;
/** The path and query of the page that is shown. */
let shownUrl = "";
/** Ends the present poll for changes. */
let poll = new AbortController();
/** Whether a form or a link is being answered. The page holds still meanwhile. */
let busy = false;

function afterUpdate() {
  shownUrl = location.pathname + location.search;
  if (main().dataset.now) skew = Number(main().dataset.now) - Date.now();
  tick();
}

/** @type {(page: Document) => void} */
function refresh(page) {
  const shown = () => document.getElementById("decide")?.dataset.shown;
  const standing = () => `${document.getElementById("status")?.dataset.status} ${!!document.getElementById("you-signed")}`;
  const [before, stood] = [shown(), standing()];
  document.title = page.title;
  patch(document.body, page.body);
  // The press may have worked after all, with only its reply lost.
  if (stood !== standing()) document.querySelector("#decide .error")?.replaceChildren();
  if (before && shown() && before !== shown()) {
    element("#decide .error").textContent = "This request changed while you had it open. Read it again before you sign.";
  }
  afterUpdate();
}

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/** @type {(within: ParentNode) => Control[]} */
const controlsIn = (within) =>
  /** @type {Control[]} */ ([...within.querySelectorAll("input:not([type=hidden]), textarea, select")]);

/** @type {(control: Control) => control is HTMLInputElement} */
const isChoice = (control) => ["checkbox", "radio"].includes(control.type);

/** @type {(control: Control) => string} */
const nameOf = (control) => (isChoice(control) ? `${control.name}=${control.value}` : control.name);

/** What the Back button must restore: the place on the page, and what was entered. */
const snapshot = () => ({
  top: scrollY,
  entered: new Map(controlsIn(main()).map((it) => [nameOf(it), isChoice(it) ? it.checked : it.value])),
});

/** @type {(state: ReturnType<typeof snapshot>) => void} */
function restore({ top, entered }) {
  for (const control of controlsIn(main())) {
    const value = entered.get(nameOf(control));
    if (typeof value === "string") control.value = value;
    else if (value !== undefined && isChoice(control)) control.checked = value;
  }
  scrollTo(0, top);
}

/** @type {(button: HTMLElement) => void} */
function disableBriefly(button) {
  button.setAttribute("disabled", "");
  setTimeout(() => button.removeAttribute("disabled"), SETTLE_MS);
}

/**
 * Shows the page that a link or a form led to, and puts the reader at what is new.
 * @type {(reply: Reply) => void}
 */
function show({ page, url }) {
  const isElsewhere = new URL(url).pathname !== location.pathname;
  const top = scrollY;
  if (isElsewhere || (url !== location.href && !page.querySelector("#status"))) {
    history.replaceState(snapshot(), "");
    history.pushState(null, "", url);
  } else {
    history.replaceState(history.state, "", url + location.hash);
  }
  document.title = page.title;
  document.body.replaceWith(page.body);
  document.documentElement.removeAttribute("data-offline");
  afterUpdate();

  const outcome = document.querySelector("#outcome p");
  if (outcome) for (const button of document.querySelectorAll("main button.danger")) disableBriefly(/** @type {HTMLElement} */ (button));
  const inPlace = isElsewhere ? null : document.querySelector("[data-focus]");
  const target = /** @type {HTMLElement | null} */ (inPlace ?? outcome ?? document.querySelector("h1"));
  scrollTo(0, inPlace ? top : 0);
  if (inPlace) inPlace.scrollIntoView({ block: "nearest" });
  target?.setAttribute("tabindex", "-1");
  target?.focus({ preventScroll: true });
}

const isOffline = () => document.documentElement.hasAttribute("data-offline");

/** @type {(message: string) => void} */
function showOffline(message) {
  const place = element("#offline");
  if (place.textContent !== message && (message || isOffline())) place.textContent = message;
  document.documentElement.toggleAttribute("data-offline", Boolean(message));
}

/**
 * Runs `task` in place of whatever the reader began before.
 * @type {(place: Element, task: () => Promise<void>, onError: (error: unknown) => void) => Promise<void>}
 */
async function run(place, task, onError) {
  work.abort();
  const { signal } = (work = new AbortController());
  busy = true;
  poll.abort();
  place.ariaBusy = "true";
  try {
    await task();
  } catch (error) {
    if (!signal.aborted) onError(error);
  }
  place.ariaBusy = null;
  if (!signal.aborted) busy = false;
  poll.abort();
}

/** @type {(url: string, state?: ReturnType<typeof snapshot>) => Promise<void>} */
const go = (url, state) =>
  run(
    main(),
    async () => {
      show(await fetchPage(url));
      if (state) restore(state);
    },
    (error) => {
      if (error instanceof Refused && error.page) show({ page: error.page, url });
      else element("#offline").textContent = explain(error);
    },
  );

/** Keeps the page up to date by long polls. A hidden tab makes none, as a browser allows few connections. */
async function follow() {
  for (;;) {
    const { signal } = (poll = new AbortController());
    const seen = main().dataset.revision;
    // A list holds still while rows are ticked, or they could leave it unseen.
    if (!seen || busy || document.hidden || document.querySelector("#pending :checked")) {
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
      continue;
    }
    const url = new URL(shownUrl, location.href);
    if (!isOffline()) url.searchParams.set("after", seen);
    const token = session();
    try {
      const { page } = await fetchPage(url, undefined, signal);
      if (signal.aborted) continue;
      showOffline("");
      if (element("main", page).dataset.revision !== seen || token !== session()) refresh(page);
      else await pause(SETTLE_MS);
    } catch (error) {
      if (signal.aborted) continue;
      if (error instanceof Refused && error.page && [404, 410].includes(error.status)) {
        refresh(error.page);
        continue;
      }
      const isGone = "embedded" in main().dataset && !(error instanceof Refused);
      showOffline(isGone ? explain(error) : "Reconnecting to the gate. This page may be out of date.");
      await pause(RETRY_MS);
    }
  }
}

/** @type {(seconds: number) => string} */
function timeLeft(seconds) {
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (hours >= 48) return `${Math.round(hours / 24)} days left`;
  if (hours > 0) return minutes % 60 ? `${hours} h ${minutes % 60} min left` : `${hours} h left`;
  if (minutes > 0) return `${minutes} min left`;
  return seconds > 0 ? `${seconds} s left` : "no time left";
}

/** Shows times in the reader's time zone, and counts down to each deadline by the gate's clock. */
function tick() {
  for (const time of document.querySelectorAll("time:not([title])")) {
    const instant = time.getAttribute("datetime") ?? "";
    time.setAttribute("title", instant);
    time.textContent = new Date(instant).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  for (const counter of document.querySelectorAll("[data-deadline]")) {
    const text = timeLeft(Math.round((Number(counter.getAttribute("data-deadline")) - Date.now() - skew) / 1000));
    if (counter.textContent !== text) counter.textContent = text;
  }
}

// Passkeys

/** @type {(text: string) => Uint8Array<ArrayBuffer>} */
const fromBase64url = (text) =>
  Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));

/** @type {(bytes: ArrayBuffer) => string} */
const toBase64url = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

function credentials() {
  if (!window.PublicKeyCredential) throw new Error("This browser has no passkeys. Open the link in another.");
  return navigator.credentials;
}

/**
 * Creates a passkey from a newly fetched copy of the page. The fetch fails if the link has been
 * used meanwhile. It also gives a new user handle, so that the authenticator overwrites no passkey.
 */
async function makePasskey() {
  const { page } = await fetchPage(location.href);
  const { approver = "", rpId, challenge = "", userHandle = "" } = element("#enrol", page).dataset;
  const credential = await credentials().create({
    signal: work.signal,
    publicKey: {
      rp: { id: rpId, name: "ep" },
      user: { id: fromBase64url(userHandle), name: approver, displayName: approver },
      challenge: fromBase64url(challenge),
      pubKeyCredParams: [ES256, RS256].map((alg) => ({ type: "public-key", alg })),
      authenticatorSelection: { userVerification: "required", residentKey: "preferred" },
    },
  });
  const { response } = /** @type {PublicKeyCredential} */ (credential);
  const { attestationObject } = /** @type {AuthenticatorAttestationResponse} */ (response);
  return {
    attestation_object: toBase64url(attestationObject),
    client_data_json: toBase64url(response.clientDataJSON),
  };
}

/** @type {(offer: {challenge: string, rp_id: string}, credentialIds: string[]) => Promise<{id: string, passkey: object}>} */
async function usePasskey({ challenge, rp_id }, credentialIds) {
  const credential = await credentials().get({
    signal: work.signal,
    publicKey: {
      rpId: rp_id,
      challenge: fromBase64url(challenge),
      allowCredentials: credentialIds.map((id) => ({ type: "public-key", id: fromBase64url(id) })),
      userVerification: "required",
    },
  });
  const { id, response } = /** @type {PublicKeyCredential} */ (credential);
  const assertion = /** @type {AuthenticatorAssertionResponse} */ (response);
  const passkey = {
    authenticator_data: toBase64url(assertion.authenticatorData),
    client_data_json: toBase64url(assertion.clientDataJSON),
    signature: toBase64url(assertion.signature),
  };
  return { id, passkey };
}

// Forms

/**
 * The passkey that this page made. If the gate did not reply, the next click sends it again.
 * @type {object | undefined}
 */
let registration;

/**
 * The fields that are filled in. Those of a set of checkboxes are a list.
 * @type {(form: HTMLFormElement) => Record<string, string | string[]>}
 */
function fieldsOf(form) {
  const data = new FormData(form);
  const lists = controlsIn(form).filter((it) => it.type === "checkbox");
  const filledIn = [...data].filter(([, value]) => value !== "");
  return Object.fromEntries([...filledIn, ...lists.map(({ name }) => [name, data.getAll(name)])]);
}

/**
 * The URL that a form is sent to, or `step` under that.
 * @type {(form: HTMLFormElement, step?: string) => URL}
 */
function targetOf(form, step = "") {
  const url = new URL(form.getAttribute("action") ?? shownUrl, location.href);
  url.pathname += step;
  return url;
}

/** @type {(control: Control) => boolean} */
const isChanged = (control) =>
  control instanceof HTMLSelectElement
    ? !control.selectedOptions[0]?.defaultSelected
    : control.value !== control.defaultValue.replaceAll(/\r\n?/g, "\n");

/** @typedef {(form: HTMLFormElement) => Promise<Reply | void>} Action */

/** @type {Action} */
const postFields = (form) => fetchPage(targetOf(form), fieldsOf(form));

/** @type {Action} */
function search(form) {
  const url = targetOf(form);
  for (const [name, value] of Object.entries(fieldsOf(form))) url.searchParams.set(name, String(value));
  if (form.querySelector("[type=date]")) {
    const offset = -new Date().getTimezoneOffset();
    const clock = new Date(Math.abs(offset) * 60_000).toISOString().slice(11, 16);
    url.searchParams.set("zone", (offset < 0 ? "-" : "+") + clock);
  }
  return fetchPage(url);
}

/**
 * What each button does, by its value. Any other posts its form's fields.
 * @type {Record<string, Action>}
 */
const actions = {
  async enrol(form) {
    registration ??= await makePasskey();
    try {
      return await fetchPage(targetOf(form), registration);
    } catch (error) {
      if (error instanceof Refused && [400, 409, 410].includes(error.status)) registration = undefined;
      throw error;
    }
  },

  async "sign-in"(form) {
    const offer = await (await send("/sign-in/challenge", fieldsOf(form))).json();
    const { id, passkey } = await usePasskey(offer, offer.credential_ids);
    const answer = { attempt: offer.attempt, credential_id: id, passkey };
    localStorage.setItem(SESSION, await (await send("/sign-in", answer)).json());
    const url = new URL(location.href);
    url.searchParams.delete("sign_in");
    history.replaceState(null, "", url);
    return fetchPage(url);
  },

  async "sign-out"(form) {
    await send(targetOf(form), {}).finally(() => localStorage.removeItem(SESSION));
    return fetchPage(location.href);
  },

  async approve(form) {
    const { approver, comment = null } = fieldsOf(form);
    const draft = { approver, comment, shown: form.dataset.shown };
    /** @type {{challenge: string, issued_at: string, rp_id: string, keys: {key_id: string, credential_id: string}[]}} */
    const offer = await (await send(targetOf(form, "/challenge"), draft)).json();
    const { id, passkey } = await usePasskey(offer, offer.keys.map((key) => key.credential_id));
    const key_id = offer.keys.find((key) => key.credential_id === id)?.key_id;
    return fetchPage(targetOf(form, "/approve"), { draft, issued_at: offer.issued_at, key_id, signature: { passkey } });
  },

  reject: (form) => fetchPage(targetOf(form, "/reject"), { comment: fieldsOf(form).comment }),

  "reject-all": (form) => fetchPage(targetOf(form), { ...fieldsOf(form), seen_at: Number(main().dataset.now) }),

  "took-effect": (form) => fetchPage(targetOf(form), { ...fieldsOf(form), took_effect: true }),

  "did-not-run": (form) => fetchPage(targetOf(form), { ...fieldsOf(form), took_effect: false }),

  // A value that was not touched is not sent, because a browser changes line endings.
  correct(form) {
    const changed = controlsIn(element("#correct .fields")).filter(isChanged);
    return fetchPage(targetOf(form), Object.fromEntries(changed.map((it) => [it.dataset.path, it.value])));
  },

  async download(form) {
    const href = URL.createObjectURL(await (await send(targetOf(form))).blob());
    Object.assign(document.createElement("a"), { href, download: form.dataset.name }).click();
  },
};

/** @type {(button: HTMLElement) => Promise<boolean>} */
function isConfirmed(button) {
  if (!button.dataset.confirm) return Promise.resolve(true);
  const dialog = /** @type {HTMLDialogElement} */ (element("#confirm"));
  element("#question").textContent = button.dataset.confirm;
  const yes = element("[value=yes]", dialog);
  yes.textContent = button.textContent;
  disableBriefly(yes);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const button = /** @type {HTMLButtonElement} */ (event.submitter);
  if (form.method === "dialog") return;
  event.preventDefault();
  if (busy) return;
  const error = element(".error", form);
  const submit = async () => {
    if (!(await isConfirmed(button))) return;
    error.textContent = "";
    const action = form.getAttribute("method") === "get" ? search : (actions[button.value] ?? postFields);
    const reply = await action(form);
    if (reply) show(reply);
  };
  void run(form, submit, (cause) => {
    error.textContent = explain(cause);
    error.scrollIntoView({ block: "nearest" });
  });
});

document.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target);
  if (target.matches("[value=select-all]")) {
    const boxes = controlsIn(element("#pending")).filter(isChoice);
    const isAll = boxes.every((box) => box.checked);
    for (const box of boxes) box.checked = !isAll;
    poll.abort();
  }
  const link = target.closest("a");
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (link?.origin === location.origin && !link.hash && isPlain) {
    event.preventDefault();
    void go(link.href);
  }
});

addEventListener("popstate", ({ state }) => {
  if (location.pathname + location.search !== shownUrl) void go(location.href, state ?? undefined);
});
addEventListener("storage", () => void go(location.href));
document.addEventListener("visibilitychange", () => poll.abort());
document.addEventListener("change", () => poll.abort());

afterUpdate();
setInterval(tick, 1000);
// The browser fetched this first page without the session's token.
if (session() && "personal" in main().dataset) await go(location.href);
document.documentElement.setAttribute("data-ready", "");
await follow();
