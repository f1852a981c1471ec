// Guards a refund, waiting for a person if the policy asks for one.
//
// After `npm install` in this repository, or in a project that has the `ep-sdk` package:
//
//     node examples/refund.mjs p_1 40

import { Client, EpError, NotExecuted } from "ep-sdk";

/** @param {{ payment_id: string, amount: number }} refund */
async function sendRefund({ payment_id, amount }) {
  if (!payment_id.startsWith("p_")) {
    // The bank was never called, so tell the gate that a retry is safe.
    throw new NotExecuted("that is not a payment id");
  }
  return `refunded ${amount} on ${payment_id}`;
}

const [payment_id, amount] = process.argv.slice(2);
if (!payment_id || !amount) {
  console.error("usage: refund.mjs PAYMENT_ID AMOUNT");
  process.exit(2);
}

const ep = new Client({ agent: "support-agent" });

// If a person must sign, this prints the link and waits for up to ten minutes.
const refund = ep.guard("payments.refund", sendRefund, { wait: 600_000 });

try {
  console.log(await refund({ payment_id, amount: Number(amount) }));
} catch (error) {
  if (!(error instanceof EpError || error instanceof NotExecuted)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
