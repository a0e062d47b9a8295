// Runs the request's body as a program, in a worker of its own that has no network.

export default {
  async fetch(request, { LOADER }) {
    const main = `export default { fetch: async () => Response.json(await (${await request.text()}\n)()) }`;
    const worker = LOADER.get(null, () => ({
      compatibilityDate: "2025-06-01",
      mainModule: "main.js",
      modules: { "main.js": main },
      globalOutbound: null,
    }));
    return worker.getEntrypoint().fetch("http://program/");
  },
};
