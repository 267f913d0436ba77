/** Generates `client.runs.create(…)` and the like, over the operations' methods. */

import {
  camelCase,
  type Document,
  JSON_TYPE,
  type Operation,
  operationsOf,
  pascalCase,
  type Schema,
} from "./document.js";

/** Resource, then method, then operation id. */
export type Resources = Record<string, Record<string, string>>;

/** These are in `RunsBase`. */
const WRITTEN_BY_HAND = ["start_run", "get_run"];

export function resourcesSource(
  document: Document,
  resources: Resources,
): string {
  const operations = new Map(
    operationsOf(document).map((one) => [one.operationId, one]),
  );
  const named = Object.values(resources).flatMap(Object.values);
  refuse(
    "resources.json lacks operations of openapi.yaml",
    [...operations.keys()].filter((id) => !named.includes(id)),
  );
  refuse(
    "openapi.yaml lacks operations of resources.json",
    named.filter((id) => !operations.has(id)),
  );

  const classes = Object.entries(resources).map(([resource, methods]) => {
    const sources = Object.entries(methods)
      .filter(([, id]) => !WRITTEN_BY_HAND.includes(id))
      .map(([name, id]) =>
        methodSource(camelCase(name), operations.get(id)!, document),
      );
    const base = resource === "runs" ? "RunsBase" : "Resource";
    return `class ${pascalCase(resource)} extends ${base} {\n${sources.join("\n\n")}\n}`;
  });
  const fields = Object.keys(resources).map(
    (name) => `  readonly ${camelCase(name)} = new ${pascalCase(name)}(this);`,
  );
  return `// Generated from openapi.yaml and resources.json.

import { RunsBase } from "../message/runs.js";
import { List } from "../paging.js";
import { type Bytes, type ByMetadata, type RequestOptions, Resource, request, type WithSchema } from "../resource.js";
import { Operations } from "./sdk.gen.js";
import type * as api from "./types.gen.js";

${classes.join("\n\n")}

export class Resources extends Operations {
${fields.join("\n")}
}
`;
}

function refuse(problem: string, names: string[]): void {
  if (names.length) throw new Error(`${problem}: ${names.join(", ")}.`);
}

function methodSource(
  name: string,
  operation: Operation,
  document: Document,
): string {
  const { operationId: id, parameters, requestBody, responses } = operation;
  const resolve = (schema?: Schema) =>
    schema?.$ref
      ? document.components.schemas[schema.$ref.split("/").pop()!]
      : schema;
  const data = `api.${pascalCase(id)}Data`;
  const path = parameters.filter((one) => one.in === "path").map(nameOf);
  const query = parameters.filter((one) => one.in === "query");
  const body = resolve(requestBody?.content[JSON_TYPE]?.schema);
  const takesBytes = requestBody && !body;
  refuse(
    `${id} has a body field and a query parameter of one name`,
    query.map(nameOf).filter((field) => body?.properties?.[field]),
  );

  const queryType = `NonNullable<${data}["query"]>`;
  const bodyType = `NonNullable<${data}["body"]>`;
  const byMetadata = query.map(nameOf).includes("metadata");
  const fieldTypes = present(
    body &&
      (body.properties?.output_schema ? `WithSchema<${bodyType}>` : bodyType),
    query.length > 0 && (byMetadata ? `ByMetadata<${queryType}>` : queryType),
  );
  const needsFields =
    body?.required?.length || query.some((one) => one.required);
  const signature = present(
    ...path.map((one) => `${camelCase(one)}: ${data}["path"]["${one}"]`),
    takesBytes && "bytes: Bytes",
    fieldTypes.length > 0 &&
      `fields${needsFields ? "" : "?"}: ${fieldTypes.join(" & ")}`,
    "options?: RequestOptions",
  );

  const answer = responses["200"]?.content?.[JSON_TYPE]?.schema;
  const isList = isRead(operation, document) && isPage(resolve(answer));
  const isPaged = isList && query.map(nameOf).includes("cursor");
  const parts = present(
    `path: { ${path.map((one) => `${one}: ${camelCase(one)}`).join(", ")} }`,
    takesBytes && "bytes",
    fieldTypes.length > 0 &&
      (isPaged ? "fields: { ...fields, ...next }" : "fields"),
    body && `bodyExcept: ${JSON.stringify(query.map(nameOf))}`,
  );
  const send = `this.operations.${camelCase(id)}<true>(request({ ${parts.join(", ")} }, options))`;
  const result = `api.${pascalCase(id)}Response`;
  const head = `${name}(${signature.join(", ")})`;
  const isEmpty = Object.values(responses).every(({ content }) => !content);
  const method = isList
    ? `${head}: List<${result}["data"][number]> {\n    return new List((next) => ${send});`
    : isEmpty
      ? `async ${head}: Promise<void> {\n    await ${send};`
      : `async ${head}: Promise<${result}> {\n    return ${send};`;
  const comment = operation.description
    .replaceAll("*/", "*\\/")
    .replace(/^/gm, "   * ");
  return `  /**\n${comment}\n   */\n  ${method}\n  }`;
}

function isRead(operation: Operation, { paths }: Document): boolean {
  return Object.values(paths).some(({ get }) => get === operation);
}

function isPage(schema?: Schema): boolean {
  const {
    data,
    next_cursor: _,
    total: __,
    ...others
  } = schema?.properties ?? {};
  return data?.type === "array" && Object.keys(others).length === 0;
}

function nameOf({ name }: { name?: string }): string {
  return name!;
}

function present(...parts: (string | false | undefined)[]): string[] {
  return parts.filter((part) => typeof part === "string");
}
