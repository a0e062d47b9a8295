// Reads one of the SDK's clients: its API's id, its operations and its models.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { Models } from "./models.js";
import { descendants, parse, property } from "./syntax.js";

/**
 * @typedef {import("./models.js").Schema} Schema
 *
 * @typedef {object} Operation
 * @property {string} id
 * @property {string} method In lower case.
 * @property {string} path Relative to the API.
 * @property {{name: string, required?: boolean, schema: Schema}[]} parameters Those of the path and the query.
 * @property {Schema} [body]
 * @property {string} [mediaType] Of the body, if it isn't JSON.
 * @property {Schema} [response]
 *
 * @typedef {{id: string, operations: Operation[], schemas: Record<string, Schema>}} Api
 */

/**
 * @param {string} folder
 * @returns {Api}
 */
export function readClient(folder) {
  const declarations = join(folder, "apis/DefaultApi.d.ts");
  const modelFiles = readdirSync(join(folder, "models")).filter((name) => name.endsWith(".d.ts"));
  const models = new Models([declarations, ...modelFiles.map((name) => join(folder, "models", name))]);
  // Each method has a second, generic overload for the raw response.
  const signatures = descendants(parse(declarations), ts.isMethodDeclaration).filter((method) => !method.typeParameters);
  const methods = descendants(parse(join(folder, "apis/DefaultApi.js")), ts.isMethodDeclaration);
  const operations = signatures.map((signature) => {
    const method = methods.find(({ name }) => name.text === signature.name.text);
    return readOperation(signature, method, models);
  });
  const baseUrl = descendants(parse(join(folder, "runtime.js")), ts.isStringLiteral).find(({ text }) =>
    text.startsWith("https://"),
  );
  return { id: baseUrl.text.split("/").slice(3).join("/"), operations, schemas: models.components() };
}

/**
 * @param {ts.MethodDeclaration} signature
 * @param {ts.MethodDeclaration} method
 * @param {Models} models
 * @returns {Operation}
 */
function readOperation(signature, method, models) {
  /** @param {string} name */
  const option = (name) =>
    descendants(method, ts.isPropertyAssignment).find((member) => member.name.text === name)?.initializer.text;
  const send = descendants(method, ts.isPropertyAccessExpression).find(({ expression }) =>
    expression.getText().endsWith(".StaticClient"),
  );
  const parameters = descendants(property(signature, "parameters"), ts.isPropertySignature).map(
    (field) => ({ name: field.name.text, required: !field.questionToken, schema: models.field(field) }),
  );
  const options = descendants(signature, ts.isTypeLiteralNode)[0];
  const body = options.members.find(({ name }) => name.text === "body");
  const [response] = signature.type.typeArguments;
  return {
    id: signature.name.text,
    method: send.name.text,
    path: option("path"),
    parameters,
    body: body && models.schema(body.type),
    mediaType: option("Content-Type"),
    response: response.kind === ts.SyntaxKind.VoidKeyword ? undefined : models.schema(response),
  };
}
