// Turns the SDK's TypeScript types into OpenAPI schemas: names, types and enums, without comments.

import ts from "typescript";
import { INTEGERS } from "./details.js";
import { parse } from "./syntax.js";

/** @typedef {Record<string, any>} Schema */

/** The SDK's marks for "may also hold `c_*` fields", which OpenAPI objects do anyway. */
const CUSTOM_MARKS = new Set(["CustomRequestBody", "QueryParameters"]);

const KEYWORDS = new Map([
  [ts.SyntaxKind.StringKeyword, { type: "string" }],
  [ts.SyntaxKind.NumberKeyword, { type: "number" }],
  [ts.SyntaxKind.BooleanKeyword, { type: "boolean" }],
  [ts.SyntaxKind.ObjectKeyword, { type: "object" }],
  [ts.SyntaxKind.AnyKeyword, {}],
]);

/** The types of one client. Only the objects that an operation reaches become components. */
export class Models {
  /** @type {Map<string, ts.TypeNode>} */
  #aliases = new Map();
  /** @type {Map<string, Schema>} */
  #components = new Map();

  /** @param {string[]} files */
  constructor(files) {
    for (const alias of files.flatMap((file) => parse(file).statements.filter(ts.isTypeAliasDeclaration))) {
      this.#aliases.set(alias.name.text, alias.type);
    }
  }

  components() {
    return Object.fromEntries([...this.#components].toSorted(([a], [b]) => (a < b ? -1 : 1)));
  }

  /**
   * @param {ts.TypeNode} node
   * @returns {Schema}
   */
  schema(node) {
    if (KEYWORDS.has(node.kind)) return { ...KEYWORDS.get(node.kind) };
    if (ts.isTypeLiteralNode(node)) return this.#object(node);
    if (ts.isLiteralTypeNode(node)) return this.#union([node]);
    if (ts.isUnionTypeNode(node)) return this.#union(node.types);
    if (ts.isTypeReferenceNode(node)) return this.named(node.typeName.getText(), node.typeArguments?.[0]);
    if (ts.isIntersectionTypeNode(node)) {
      const [first, ...rest] = node.types;
      if (rest.every(isCustomMark)) return this.schema(first);
    }
    throw new Error(`${node.getSourceFile().fileName}: no schema for ${node.getText()}`);
  }

  /** @param {ts.PropertySignature} field */
  field({ name, type }) {
    const schema = this.schema(type);
    return schema.type === "number" && INTEGERS.has(name.text) ? { ...schema, type: "integer" } : schema;
  }

  /**
   * @param {string} name
   * @param {ts.TypeNode} [argument]
   * @returns {Schema}
   */
  named(name, argument) {
    if (argument && (name === "Array" || name === "Set")) return { type: "array", items: this.schema(argument) };
    if (name === "Date") return { type: "string", format: "date-time" };
    const alias = this.#aliases.get(name);
    if (!alias) throw new Error(`unknown type ${name}`);
    if (!ts.isIntersectionTypeNode(alias) && !ts.isTypeLiteralNode(alias)) return this.schema(alias);
    if (!this.#components.has(name)) {
      // Claimed before it is built, because models refer to themselves.
      this.#components.set(name, {});
      this.#components.set(name, this.schema(alias));
    }
    return { $ref: `#/components/schemas/${name}` };
  }

  /** @param {ts.TypeLiteralNode} node */
  #object(node) {
    const fields = node.members.filter(ts.isPropertySignature);
    const required = fields.filter((field) => !field.questionToken).map((field) => field.name.text);
    const values = node.members.find(ts.isIndexSignatureDeclaration)?.type;
    /** @type {Schema} */
    const schema = { type: "object" };
    if (required.length > 0) schema.required = required;
    if (fields.length > 0) {
      schema.properties = Object.fromEntries(fields.map((field) => [field.name.text, this.field(field)]));
    }
    if (values && values.kind !== ts.SyntaxKind.AnyKeyword) schema.additionalProperties = this.schema(values);
    return schema;
  }

  /** @param {readonly ts.TypeNode[]} all */
  #union(all) {
    const types = all.filter((type) => type.getText() !== "null");
    const nullable = types.length < all.length ? { nullable: true } : {};
    if (types.every(ts.isLiteralTypeNode)) {
      const values = types.map(({ literal }) => (ts.isStringLiteral(literal) ? literal.text : JSON.parse(literal.getText())));
      return { type: typeof values[0], enum: values, ...nullable };
    }
    const schemas = types.map((type) => this.schema(type));
    return schemas.length === 1 ? { ...schemas[0], ...nullable } : { oneOf: schemas, ...nullable };
  }
}

/** @param {ts.TypeNode} node */
function isCustomMark(node) {
  return CUSTOM_MARKS.has(node.getText()) || node.getText().replaceAll(/\s/g, "") === "{[key:string]:any;}";
}
