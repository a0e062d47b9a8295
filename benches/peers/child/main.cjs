// The Node child. It is CommonJS because that starts faster than a module.

function askHost(call) {
  process.send({ call });
  return new Promise((resolve) => process.once("message", resolve));
}

process.once("message", async ({ code, contracts }) => {
  if (contracts) globalThis.spec = require("./spec.cjs").specOf(contracts);
  process.send({ result: await new Function("askHost", `return (${code}\n)`)(askHost)() });
});
