// The scenario of tests/bindings/test_scenario.py. Its argument is the issuer's secret key.

import assert from "node:assert";

import { AlreadyDone, Client, Pending, current, offline, verify } from "ep-sdk";

function say(...words: unknown[]): void {
  console.log(words.join(" "));
}

function requestId(): string {
  const run = current();
  assert(run);
  return run.requestId;
}

async function allowed(ep: Client): Promise<void> {
  const order = { order: "o_1", weight: 2.5 };
  const id = await ep.guard("orders.ship", requestId)(order);
  const receipt = await ep.receipt(id);
  const claim = receipt.payload?.claim;
  say("receipt:", claim?.action_type, claim?.outcome, receipt.payload?.receipt_id === id);
  const report = verify(JSON.stringify(receipt), { pins: await ep.pins() });
  say("authorizes:", report.authorizes("orders.ship", order), report.authorizes("orders.ship", { order: "o_2" }));

  const ran = (await ep.attestation(id)).executed_action;
  const [first] = await ep.api.getHistory({ id });
  say("attested:", ran?.action_type, first.kind);
}

async function signed(ep: Client): Promise<void> {
  let runs = 0;
  const tool = () => {
    runs += 1;
    return requestId();
  };
  const close = ep.guard("accounts.close", tool, { callId: "close-1" });
  const held: unknown = await close({ account: "a_1" }).catch((error: unknown) => error);
  assert(held instanceof Pending && held.requestId);
  say("held:", (await ep.get(held.requestId)).status);
  say("sign", held.url);
  const id = await close({ account: "a_1" }, { wait: 60_000 });
  say("signed:", (await ep.receipt(id)).contexts?.[0].approver, (await ep.get(id)).status);
  const again: unknown = await close({ account: "a_1" }).catch((error: unknown) => error);
  assert(again instanceof AlreadyDone);
  say("again:", again.code, runs);
}

async function delegation(ep: Client): Promise<void> {
  const { id } = await ep.api.delegate({ agent: "helper", bounds: { scope: ["payments.refund"], budget: "30", currency: "USD" } });
  const helper = new Client({ agent: "helper", delegation: id });
  const refund = helper.guard("payments.refund", () => "refunded");
  for (const amount of [12.5, 20]) {
    say("refund:", await refund({ amount, currency: "USD" }).catch((held: Pending) => held.code));
  }
  await helper.close();
  const view = await ep.api.getDelegation({ delegation: id });
  say("delegation:", view.status, view.used, view.budget_left);
}

async function commit(buyer: Client, shop: Client): Promise<void> {
  const parties = { entity_id: "buyer", counterparty_entity_id: "shop" };
  const { commit: issued } = await buyer.api.issueCommit({ action_type: "transact", ...parties, max_value_usd: "49.90" });
  const report = verify(issued, { pins: await shop.pins() });
  const life = (Date.parse(issued.expires_at) - Date.parse(issued.created_at)) / 1000;
  say("commit:", issued.decision, report.authorizes("transact", { ...parties, amount: 49.9, currency: "USD" }), life);
  for (let attempt = 0; attempt < 2; attempt++) {
    const verdict = await shop.api.verifyCommit({ commit_id: issued.commit_id, action_type: "transact", value_usd: "49.90", spend: true });
    say("spend:", verdict.valid);
  }
}

async function handshake(buyer: Client, shop: Client, issuer: string): Promise<void> {
  const payment = { to: "shop", amount: 900 };
  const { handshake_id, binding } = await buyer.api.openHandshake({
    mode: "mutual",
    policy_id: "screened",
    parties: [
      { role: "initiator", entity_ref: "buyer" },
      { role: "responder", entity_ref: "shop" },
    ],
    action_type: "payments.send",
    payload: payment,
  });
  assert(binding);
  await buyer.api.present({ handshake_id, party_role: "initiator", presentation_type: "self_asserted", claims: {} });

  const said = { party_role: "responder", claims: { sanctions_screened: true } } as const;
  const proof = offline.attestClaims({ ...said, binding_hash: binding.binding_hash, entity_ref: "shop", secret_key: issuer });
  await shop.api.present({ ...said, handshake_id, presentation_type: "attestation", issuer_ref: "screening", issuer_proof: proof });
  const { outcome } = await buyer.api.verifyHandshake({ handshake_id });
  await buyer.guard("payments.send", () => {})(payment, { handshake: handshake_id });
  say("handshake:", outcome, (await buyer.api.getHandshake({ handshake_id })).status);
}

async function registry(ep: Client): Promise<void> {
  const entity_id = "books";
  await ep.api.registerEntity({ entity_id, display_name: "Books", entity_type: "merchant", description: "A bookshop" });
  await ep.api.submitReceipt({ entity_id, transaction_ref: "order-1", transaction_type: "purchase", agent_behavior: "completed" });
  const profile = await ep.api.getProfile({ entity_id });
  const { decision } = await ep.api.evaluate({ entity_id });
  say("registry:", profile.display_name, profile.entity_type, profile.receipt_count, decision);
}

const clients = [new Client({ agent: "buyer" }), new Client({ agent: "shop" })] as const;
await allowed(clients[0]);
await signed(clients[0]);
await delegation(clients[0]);
await commit(...clients);
await handshake(...clients, process.argv[2]);
await registry(clients[0]);
await Promise.all(clients.map((client) => client.close()));
