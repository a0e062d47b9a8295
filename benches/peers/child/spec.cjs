// `spec` as Salesforce's server builds it: every operation is expanded before the program starts, and the
// search index is made anew in each run that searches. It lacks that server's cut at depth 20, as scapi-run
// does, so that the answers can be compared.

const METHODS = ["get", "head", "post", "put", "patch", "delete", "options"];

function expand(value, document, open = []) {
  if (value === null || typeof value !== "object") return value;
  const inner = (member) => expand(member, document, open);
  if (Array.isArray(value)) return value.map(inner);
  const reference = value.$ref;
  if (typeof reference !== "string" || !reference.startsWith("#/")) {
    const copy = {};
    for (const key in value) copy[key] = inner(value[key]);
    return copy;
  }
  if (open.includes(reference)) return value;
  const steps = reference.slice(2).split("/");
  const target = steps.reduce((parent, step) => parent[step.replaceAll("~1", "/").replaceAll("~0", "~")], document);
  return expand(target, document, [...open, reference]);
}

function searchOf(paths) {
  const MiniSearch = require("minisearch");
  const index = new MiniSearch({
    fields: ["summary", "words", "path", "description"],
    storeFields: ["path", "method", "operationId"],
  });
  for (const [path, item] of Object.entries(paths)) {
    for (const [method, { operationId, summary, description }] of Object.entries(item)) {
      const words = operationId?.replace(/[A-Z]/g, " $&");
      index.add({ id: `${method} ${path}`, path, method, operationId, words, summary, description });
    }
  }
  const fuzzy = (term) => term.length > 4 && 0.2;
  const boost = { summary: 3, words: 3, path: 2, description: 1.5 };
  return (query, limit) => index.search(query, { prefix: true, fuzzy, boost }).slice(0, limit);
}

exports.specOf = (contracts) => {
  const paths = {};
  for (const { id, document } of contracts) {
    for (const [template, item] of Object.entries(document.paths)) {
      for (const method of METHODS.filter((name) => item[name])) {
        const parameters = [...(item.parameters ?? []), ...(item[method].parameters ?? [])];
        const schemes = [...new Set((item[method].security ?? document.security ?? []).flatMap(Object.keys))];
        const operation = { ...item[method], api: id, parameters, auth: { schemes } };
        (paths[`/${id}${template}`] ??= {})[method] = expand(operation, document);
      }
    }
  }
  let search;
  return { paths, search: async (query, { limit = 10 } = {}) => (search ??= searchOf(paths))(query, limit) };
};
