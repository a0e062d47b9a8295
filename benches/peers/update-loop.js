// What a developer would write without scapi-run: one update after another, with no read, record or retry.
//
//   node update-loop.js COUNT

import { start } from "./node-fetch.js";

const program = `async () => {
  let updated = 0;
  for (let number = 1; number <= ${Number(process.argv[2])}; number++) {
    const path = "/product/products/v1/organizations/" + organizationId + "/products/SKU-" + String(number).padStart(5, "0");
    if ((await scapi.request({ method: "PATCH", path, body: { brand: "Rebranded" } })).ok) updated++;
  }
  return updated;
}`;
const peer = await start({ environment: process.env });
console.log((await peer.run(program)).result);
