/** Reads the OpenAPI document, in the form from which the generators do best. */

import { readFileSync } from "node:fs";
import { parse } from "yaml";

export interface Schema {
  $ref?: string;
  type?: string | string[];
  const?: string;
  enum?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
  oneOf?: Schema[];
  allOf?: Schema[];
}

export interface Parameter {
  $ref?: string;
  name?: string;
  in?: string;
  required?: boolean;
}

type Content = Record<string, { schema?: Schema }>;

export interface Operation {
  operationId: string;
  description: string;
  parameters: Parameter[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content }>;
}

export interface Document {
  info: { version: string };
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema>; responses?: unknown };
}

export const JSON_TYPE = "application/json";

export function readDocument(path: string): Document {
  const document: Document = parse(readFileSync(path, "utf8"));
  // Generated code would not resume the stream. The client has `follow`.
  delete document.paths["/v1/sessions/{id}/stream"];
  delete document.components.schemas.StreamFrame;
  // It is for MCP clients, and ignores the key under which the client retries.
  delete document.paths["/v1/deployments/{id}/mcp"];
  // It is for AG-UI clients.
  delete document.paths["/v1/deployments/{id}/ag-ui"];
  delete document.components.responses;
  operationsOf(document).forEach(simplify);
  nameEvents(document.components.schemas);
  return document;
}

export function operationsOf(document: Document): Operation[] {
  return Object.values(document.paths).flatMap(Object.values);
}

export function camelCase(name: string): string {
  return name.replace(/[._](.)/g, (_, letter: string) => letter.toUpperCase());
}

export function pascalCase(name: string): string {
  return camelCase(`_${name}`);
}

function simplify(operation: Operation): void {
  // The client sends these, so that no call has to.
  operation.parameters = operation.parameters.filter(
    ({ $ref = "" }) => !/\/(Version|OnBehalfOf)$/.test($ref),
  );
  // The client throws errors, so a call's return type is its success alone.
  operation.responses = Object.fromEntries(
    Object.entries(operation.responses).filter(([status]) => status[0] === "2"),
  );
  const body = operation.requestBody;
  const schema = body?.content[JSON_TYPE]?.schema;
  if (body && schema) {
    // An optional body is left out rather than sent as null.
    const choices = schema.oneOf?.filter(({ type }) => type !== "null");
    const only = choices?.length === 1 ? choices[0] : schema;
    body.content = { [JSON_TYPE]: { schema: only } };
  }
}

/** Makes `Event` a union of named objects, which `type` narrows. */
function nameEvents(schemas: Record<string, Schema>): void {
  const envelope = schemas.Event.allOf![1];
  const oneOf = schemas.EventData.oneOf!.map((variant) => {
    const [type] = variant.properties!.type.enum!;
    const name = `${pascalCase(type)}Event`;
    schemas[name] = {
      ...variant,
      required: [...envelope.required!, ...variant.required!],
      properties: {
        ...envelope.properties,
        ...variant.properties,
        type: { type: "string", const: type },
      },
    };
    return { $ref: `#/components/schemas/${name}` };
  });
  schemas.Event = { oneOf };
  delete schemas.EventData;
}
