// The server renders every page. This script calls the authenticator, posts forms, and keeps the
// page up to date.

const RETRY_MS = 1000;
const ES256 = -7;

/** A refusal from the gate, worded for the person. */
class Refused extends Error {
  /** Whether retrying is pointless. It is false if the gate was only busy or unavailable. */
  isFinal = false;
}

/** @type {(text: string) => Uint8Array<ArrayBuffer>} */
const fromBase64url = (text) =>
  Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));

/** @type {(bytes: ArrayBuffer) => string} */
const toBase64url = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

/** @type {(text: string) => Document} */
const parsePage = (text) => new DOMParser().parseFromString(text, "text/html");

/** @type {(page?: Document) => HTMLElement} */
const main = (page = document) => /** @type {HTMLElement} */ (page.querySelector("main"));

/** @type {(page?: Document) => HTMLFormElement | null} */
const form = (page = document) => page.querySelector("form");

/** @type {(message: string) => void} */
function showError(message) {
  const place = document.getElementById("error");
  if (place) place.textContent = message;
}

/** @type {(response: Response) => Promise<string>} */
async function textOf(response) {
  const text = await response.text();
  if (response.ok) return text;
  const refusal = new Refused(parsePage(text).getElementById("problem")?.textContent ?? text);
  refusal.isFinal = [400, 409, 410].includes(response.status);
  throw refusal;
}

/** @type {(step: string, body: object) => Promise<string>} */
const post = (step, body) =>
  fetch(location.pathname + step + location.search, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  }).then(textOf);

/**
 * Creates a passkey from a newly fetched copy of the page. The fetch fails if the link has been
 * used meanwhile. It also gives a new user handle, so that the authenticator overwrites no passkey.
 */
async function makePasskey() {
  const fresh = form(parsePage(await fetch(location.href).then(textOf)));
  const { approver = "", rpId, challenge = "", userHandle = "" } = fresh?.dataset ?? {};
  const credential = await navigator.credentials.create({
    publicKey: {
      rp: { id: rpId, name: "ep" },
      user: { id: fromBase64url(userHandle), name: approver, displayName: approver },
      challenge: fromBase64url(challenge),
      pubKeyCredParams: [{ type: "public-key", alg: ES256 }],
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

/**
 * The passkey that this page made. If the gate did not reply, the next click sends it again.
 * @type {object | undefined}
 */
let registration;

/** @type {(fields: FormData) => FormDataEntryValue | null} */
const commentIn = (fields) => fields.get("comment") || null;

/**
 * The handler of each button. It returns the resulting page's HTML, unless it navigates away.
 * @type {Record<string, (data: DOMStringMap, fields: FormData) => Promise<string | void>>}
 */
const actions = {
  async enrol() {
    registration ??= await makePasskey();
    try {
      return await post("", registration);
    } catch (error) {
      if (error instanceof Refused && error.isFinal) registration = undefined;
      throw error;
    }
  },

  async approve({ shown }, fields) {
    const draft = { approver: fields.get("approver"), comment: commentIn(fields), shown };
    /**
     * @type {{challenge: string, issued_at: string, rp_id: string,
     *         keys: {key_id: string, credential_id: string}[]}}
     */
    const { challenge, issued_at, rp_id, keys } = JSON.parse(await post("/challenge", draft));
    const credential = await navigator.credentials.get({
      publicKey: {
        rpId: rp_id,
        challenge: fromBase64url(challenge),
        allowCredentials: keys.map((key) => ({
          type: "public-key",
          id: fromBase64url(key.credential_id),
        })),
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
    const key_id = keys.find((key) => key.credential_id === id)?.key_id;
    return post("/approve", { draft, issued_at, key_id, signature: { passkey } });
  },

  reject: (_data, fields) => post("/reject", { comment: commentIn(fields) }),

  revoke: ({ delegation }) => post("/revoke", { delegation }),

  report: (_data, fields) => post("", Object.fromEntries([...fields].filter(([, value]) => value))),

  async similar(_data, fields) {
    // The gate reads every field, so that it can name the one that is wrong.
    const typed = Object.fromEntries([...fields].filter(([, value]) => value));
    const proposal = { ...typed, varying: fields.getAll("varying") };
    location.assign(JSON.parse(await post("", proposal)) + location.search);
  },
};

/** @type {(error: unknown) => string} */
function explain(error) {
  if (error instanceof Refused) return error.message;
  if (error instanceof DOMException && error.name === "NotAllowedError") {
    return "No passkey was used, so nothing was signed. Check whose name is chosen, and try again.";
  }
  if (!window.PublicKeyCredential) return "This browser has no passkeys. Open the link in another.";
  if (error instanceof TypeError) return "The gate did not answer. Run “ep approve”, then try again.";
  return String(error);
}

let busy = false;

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (busy) return;
  const submitted = /** @type {HTMLFormElement} */ (event.target);
  const action = actions[/** @type {HTMLButtonElement} */ (event.submitter).value];
  busy = true;
  submitted.ariaBusy = "true";
  showError("");
  try {
    const page = await action(submitted.dataset, new FormData(submitted));
    if (page) show(parsePage(page));
    document.querySelector("h1")?.focus();
  } catch (error) {
    showError(explain(error));
  } finally {
    busy = false;
    submitted.ariaBusy = null;
  }
});

/** @type {(page: Document) => void} */
function show(page) {
  document.title = page.title;
  main().replaceWith(main(page));
  tick();
}

/**
 * Shows a newer version of the page, keeping the reader's input and focus.
 * @type {(page: Document) => void}
 */
function refresh(page) {
  const [before, after] = [form(), form(page)];
  const focused = document.activeElement?.id;
  show(page);
  if (before && after) {
    const fields = new FormData(before);
    for (const box of after.querySelectorAll("textarea")) box.value = String(fields.get(box.name));
    for (const choice of after.querySelectorAll("input")) {
      choice.checked ||= choice.value === fields.get(choice.name);
    }
    if (before.dataset.shown !== after.dataset.shown) {
      showError("This request changed while you had it open. Read it again before you sign.");
    }
  }
  if (focused) document.getElementById(focused)?.focus();
}

/** @type {(ms: number) => Promise<void>} */
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Long-polls for one change. Hiding the tab aborts the poll, because a browser allows few
 * connections to one site.
 */
async function awaitChange() {
  const seen = main().dataset.revision ?? "";
  const url = new URL(location.href);
  url.searchParams.set("after", seen);
  const hidden = new AbortController();
  document.onvisibilitychange = () => hidden.abort();
  const response = await fetch(url, { signal: hidden.signal });
  if (!response.ok) throw new Refused();
  const page = parsePage(await response.text());
  const hasChanged = main().dataset.revision === seen && main(page).dataset.revision !== seen;
  if (hasChanged && !busy) refresh(page);
}

/** Keeps the page up to date until its status is final. */
async function follow() {
  const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
  const live = ["pending", "approved", "running", "unknown", undefined];
  while (main().dataset.revision && live.includes(document.getElementById("status")?.dataset.status)) {
    if (document.hidden || busy) {
      await pause(50);
      continue;
    }
    try {
      if (!offline.hidden) await fetch("/assets/ep.svg");
      offline.hidden = true;
      await awaitChange();
    } catch (error) {
      if (error instanceof DOMException && error.name === "AbortError") continue;
      offline.hidden = false;
      await pause(RETRY_MS);
    }
  }
}

/** @type {WeakMap<Element, number>} */
const deadlines = new WeakMap();

/** Shows times in the reader's time zone, and counts down from the time left that the gate gave. */
function tick() {
  for (const time of document.querySelectorAll("time:not([title])")) {
    const instant = time.getAttribute("datetime") ?? "";
    time.setAttribute("title", instant);
    time.textContent = new Date(instant).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  for (const counter of document.querySelectorAll("[data-seconds-left]")) {
    const deadline =
      deadlines.get(counter) ?? Date.now() + 1000 * Number(counter.getAttribute("data-seconds-left"));
    deadlines.set(counter, deadline);
    const seconds = Math.max(0, Math.round((deadline - Date.now()) / 1000));
    const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
    if (hours > 0) counter.textContent = `${hours} h ${minutes} min`;
    else counter.textContent = minutes > 0 ? `${minutes} min` : `${seconds} s`;
  }
}

tick();
setInterval(tick, 1000);
await follow();
