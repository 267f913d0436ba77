/** Sends a Standard Schema as an `output_schema`, and reads a Run's `output` back through it. */

import type { Run } from "../generated/types.gen.js";
import { closed } from "../runner/json-schema.js";
import {
  describeIssue,
  type StandardSchema,
  validate,
} from "../runner/standard-schema.js";

/** A Run whose `output` is parsed. It has one once it has completed. */
export type TypedRun<Output> = Omit<Run, "status" | "output"> &
  (
    | { status: "completed"; output: Output }
    | { status: Exclude<Run["status"], "completed">; output?: undefined }
  );

/** The Run completed, but its output is missing or the schema refuses it. */
export class InvalidOutput extends Error {
  override name = "InvalidOutput";

  constructor(
    message: string,
    readonly run: Run,
  ) {
    super(message);
  }
}

function isStandard(schema: unknown): schema is StandardSchema {
  return "~standard" in Object(schema);
}

export function jsonSchemaOf(schema: unknown): unknown {
  if (!isStandard(schema)) return schema;
  // The model writes what the validator reads, so this is the schema's input.
  const { jsonSchema } = schema["~standard"];
  if (!jsonSchema) {
    throw new TypeError(
      "`output_schema` has no JSON Schema. Convert it with its library, and pass that.",
    );
  }
  // A provider enforces a schema only if its objects are closed.
  return closed(jsonSchema.input({ target: "draft-2020-12" }));
}

export async function readRun(run: Run, schema: unknown): Promise<Run> {
  if (!isStandard(schema) || run.status !== "completed") return run;
  const result = await validate(schema, run.output ?? null);
  if (!result.issues) return { ...run, output: result.value };
  const issues = result.issues.map(describeIssue).join("; ");
  throw new InvalidOutput(
    "output" in run
      ? `The output of ${run.id} does not fit. ${issues}`
      : `${run.id} has no output. Start it with an \`output_schema\`.`,
    run,
  );
}
