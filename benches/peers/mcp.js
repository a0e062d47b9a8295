// Serves one peer as a host would meet it: as a tool of the official MCP SDK, on the standard streams.
//
//   node mcp.js PEER OPTIONS_JSON

import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { versionOf } from "./installed.js";

const [name, options] = process.argv.slice(2);
const { start } = await import(`./${name}.js`);
const peer = await start(JSON.parse(options));

/** @param {{code: string}} given */
async function execute({ code }) {
  const { result, cleanUp } = await peer.run(code);
  // As with scapi-run, the sandbox is disposed of after the reply.
  if (cleanUp) setImmediate(cleanUp);
  return { content: [{ type: "text", text: JSON.stringify({ result }) }] };
}

serveStdio(() => {
  const version = `${peer.version}, behind the MCP SDK ${versionOf("@modelcontextprotocol/server")}`;
  const server = new McpServer({ name, version });
  server.registerTool("scapi_execute", { inputSchema: z.object({ code: z.string() }) }, execute);
  return server;
});
process.stdin.once("end", () => peer.stop?.());
