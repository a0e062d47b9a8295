// The Node child. It is CommonJS because that starts faster than a module.

process.once("message", async ({ code, contracts }) => {
  if (contracts) globalThis.spec = require("./spec.cjs").specOf(contracts);
  process.send({ result: await new Function(`return (${code}\n)`)()() });
});
