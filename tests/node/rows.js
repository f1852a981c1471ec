// Gives a verdict for each case, in any runtime. `sdk` is `ep-sdk` or `ep-sdk/verify`.

export async function rows(sdk, cases) {
  const [single, listed] = [[], []];
  for (const { evidence, question, ...options } of cases) {
    single.push(await row(sdk, question, () => sdk.verify(evidence, options)));
    listed.push(await row(sdk, question, async () => (await sdk.verifyMany(["", evidence, evidence], options))[1]));
  }
  return { rows: single, listed };
}

async function row({ InvalidInput }, question, verify) {
  try {
    const report = await verify();
    if (report.error) return { valid: report.valid, error: true };
    const failed = report.checks.filter(({ problem, advisory }) => problem && !advisory).map(({ name }) => name);
    if (!question) return { valid: report.valid, failed };
    const { action, args, ...demands } = question;
    return { valid: report.valid, failed, authorizes: report.authorizes(action, JSON.parse(args), demands) };
  } catch (error) {
    if (error instanceof InvalidInput) return { valid: false, error: true };
    throw error;
  }
}
