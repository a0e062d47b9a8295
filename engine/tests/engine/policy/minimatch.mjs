// Records minimatch's answers in minimatch.json, for the globs and paths that it lists.
// Usage: npm install --no-save minimatch@10 && node minimatch.mjs minimatch.json
import { readFileSync, writeFileSync } from "node:fs";
import { minimatch } from "minimatch";

const file = process.argv[2];
const { paths, globs } = JSON.parse(readFileSync(file, "utf8"));
for (const glob of Object.keys(globs)) {
  globs[glob] = paths.map((path) => Number(minimatch(path, glob, { nocase: true, dot: true }))).join("");
}
writeFileSync(file, `${JSON.stringify({ paths, globs }, null, 2)}\n`);
