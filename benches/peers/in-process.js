// Serves one peer to the harness: a line of JSON in, a line of JSON out. The clock runs in here, so no
// peer pays for this pipe.
//
//   node in-process.js PEER OPTIONS_JSON

import { createInterface } from "node:readline";

const [name, options] = process.argv.slice(2);
const { start } = await import(`./${name}.js`);
const peer = await start(JSON.parse(options));
console.log(JSON.stringify({ isReady: true }));

try {
  for await (const line of createInterface({ input: process.stdin })) {
    const { code, times } = JSON.parse(line);
    const results = [];
    let cleanUp;
    const began = performance.now();
    while (results.length < times) {
      await cleanUp?.();
      const finished = await peer.run(code);
      results.push(finished.result);
      cleanUp = finished.cleanUp;
    }
    // As with scapi-run, the last sandbox is disposed of after its answer.
    const milliseconds = performance.now() - began;
    await cleanUp?.();
    console.log(JSON.stringify({ milliseconds, results }));
  }
} finally {
  await peer.stop?.();
}
