/** What the generated resources stand on. */

import type { Operations } from "./generated/sdk.gen.js";
import { jsonSchemaOf } from "./message/output.js";
import type { StandardSchema } from "./runner/standard-schema.js";

export interface RequestOptions {
  /** For a `POST`. Give your own to be safe across a restart of your process. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

export type Bytes = Blob | Uint8Array | ArrayBuffer | string;

export type ByMetadata<Query> = Omit<Query, "metadata"> & {
  /** Pairs that must all match. */
  metadata?: Record<string, string>;
};

export type WithSchema<Body extends { output_schema?: unknown }> = Omit<
  Body,
  "output_schema"
> & {
  /** A JSON Schema, or a Standard Schema such as Zod's. */
  output_schema?: Body["output_schema"] | StandardSchema;
};

export class Resource {
  readonly #operations: Operations;

  constructor(operations: Operations) {
    this.#operations = operations;
  }

  protected get operations(): Operations {
    return this.#operations;
  }
}

interface Parts {
  path: Record<string, string | number>;
  bytes?: Bytes;
  fields?: object;
  /** With this, fields go in a JSON body unless named here. Without it, all go in the query. */
  bodyExcept?: string[];
}

/**
 * Sorts a method's arguments into those of its operation. The method's signature has
 * typed them, so the result is `never`, which every operation accepts.
 */
export function request(
  { path, bytes, fields = {}, bodyExcept }: Parts,
  { idempotencyKey, signal }: RequestOptions = {},
): never {
  for (const [name, value] of Object.entries(path)) {
    // These would lead to another route.
    if (typeof value === "object" || /^\.{0,2}$/.test(String(value ?? ""))) {
      throw new TypeError(`\`${name}\` cannot be ${JSON.stringify(value)}.`);
    }
  }
  const query: Record<string, unknown> = {};
  const json: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(fields)) {
    if (bodyExcept && !bodyExcept.includes(name)) {
      json[name] = name === "output_schema" ? jsonSchemaOf(value) : value;
    } else if (name === "metadata") {
      for (const key in value) query[`metadata.${key}`] = value[key];
    } else {
      query[name] = value;
    }
  }
  const body =
    bytes === undefined ? bodyExcept && json : new Blob([bytes as BlobPart]);
  const headers = { "Idempotency-Key": idempotencyKey };
  return { path, query, body, headers, signal } as never;
}
