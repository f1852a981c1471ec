// Test helpers: a temporary gate, the packaged `ep` command, and a passkey that shares no code with the gate.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { createHash, generateKeyPairSync, randomBytes, sign } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Client } from "ep-sdk";

export const ALLOW = "[[rule]]\naction = '*'\ndecision = 'allow'\n";
const EP = join(import.meta.dirname, "node_modules/.bin/ep");

export class Gate {
  #clients = [];
  #children = [];

  constructor(test, policy) {
    this.home = mkdtempSync(join(tmpdir(), "ep-"));
    this.env = { PATH: process.env.PATH, EP_HOME: this.home };
    test.after(() => this.#close());
    if (policy) execFileSync(EP, ["policy", "apply", "-"], { env: this.env, input: policy });
  }

  /** Stops all that uses the home before removing it, since a new file would make the removal fail. */
  async #close() {
    const exits = this.#children.map((child) => child.kill("SIGKILL") && once(child, "exit"));
    await Promise.all([...exits, ...this.#clients.map((client) => client.close())]);
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  lines(...args) {
    const text = execFileSync(EP, ["--json", ...args], { env: this.env, encoding: "utf8" });
    return text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  }

  statuses() {
    return this.lines("log").map(({ status }) => status);
  }

  client(options = { home: this.home }) {
    const client = new Client(options);
    this.#clients.push(client);
    return client;
  }

  async start(...args) {
    const child = spawn(EP, ["--json", ...args], { env: this.env, stdio: ["ignore", "pipe", "ignore"] });
    this.#children.push(child);
    return JSON.parse(await once(child.stdout, "data"));
  }

  async remoteClient() {
    const { listen } = await this.start("serve", "--listen", "127.0.0.1:0");
    const apiKey = execFileSync(EP, ["key", "create", "local"], { env: this.env, encoding: "utf8" }).trim();
    return this.client({ baseUrl: `http://localhost:${listen.split(":")[1]}`, apiKey });
  }

  /** Enrols an approver, and returns a function that signs the request at a given link. */
  async approver() {
    await this.start("approve");
    const [{ url }] = this.lines("approver", "invite", "dana");
    const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const { x, y } = publicKey.export({ format: "jwk" });
    const cose = [hex("a5010203262001215820"), Buffer.from(x, "base64url"), hex("225820"), Buffer.from(y, "base64url")];
    const created = Buffer.concat([sha256("localhost"), hex("45"), Buffer.alloc(20), hex("0010"), randomBytes(16), ...cose]);
    const cbor = Buffer.from("\xa3\x63fmt\x64none\x67attStmt\xa0\x68authData\x58", "latin1");
    await post(url, {
      attestation_object: b64(Buffer.concat([cbor, Buffer.of(created.length), created])),
      client_data_json: b64(clientData("webauthn.create", await attribute(url, "challenge"), url)),
    });

    return async (link) => {
      const draft = { approver: "dana", shown: await attribute(link, "shown") };
      const { challenge, issued_at, keys } = JSON.parse(await post(`${link}/challenge`, draft));
      const [data, client] = [Buffer.concat([sha256("localhost"), hex("0500000000")]), clientData("webauthn.get", challenge, link)];
      const signature = sign("sha256", Buffer.concat([data, sha256(client)]), privateKey);
      const passkey = { authenticator_data: b64(data), client_data_json: b64(client), signature: b64(signature) };
      await post(`${link}/approve`, { draft, issued_at, key_id: keys[0].key_id, signature: { passkey } });
    };
  }
}

/** Asserts that `promise` rejects with an instance of `kind`, and returns the error. */
export async function refusal(kind, promise) {
  const error = await promise.then(() => assert.fail("it ran"), (caught) => caught);
  assert.ok(error instanceof kind, error);
  return error;
}

const hex = (text) => Buffer.from(text, "hex");
const b64 = (bytes) => bytes.toString("base64url");
const sha256 = (bytes) => createHash("sha256").update(bytes).digest();
const clientData = (type, challenge, url) => Buffer.from(JSON.stringify({ type, challenge, origin: new URL(url).origin }));

async function attribute(url, name) {
  return (await (await fetch(url)).text()).match(`data-${name}="([^"]+)"`)[1];
}

async function post(url, body) {
  const headers = { Origin: new URL(url).origin, "Content-Type": "application/json" };
  const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  const text = await reply.text();
  assert.equal(reply.status, 200, text);
  return text;
}
