/** The methods of `client.runs` that do more than send one request. */

import type { GetRunData, Run, StartRunData } from "../generated/types.gen.js";
import {
  type RequestOptions,
  Resource,
  request,
  type WithSchema,
} from "../resource.js";
import type { StandardSchema } from "../runner/standard-schema.js";
import { type Attachment, withUploads } from "./attachments.js";
import { jsonSchemaOf, readRun, type TypedRun } from "./output.js";

type StartQuery = NonNullable<StartRunData["query"]>;
type Message = Omit<StartRunData["body"], "attachments"> &
  StartQuery & {
    /** Ids of uploads, and files, which are uploaded first. */
    attachments?: readonly Attachment[];
  };
type Waiting = NonNullable<GetRunData["query"]>;
type Typed<Fields, Output> = Omit<Fields, "output_schema"> & {
  /** The Run's `output` is parsed by this. */
  output_schema: StandardSchema<Output>;
};

/** As a record, so that the compiler finds a parameter that is missing here. */
const START_QUERY: Record<keyof StartQuery, true> = {
  wait: true,
  until: true,
  claim: true,
  claim_key: true,
};

export class RunsBase extends Resource {
  /** Sends a message, and gives the Run with its `output` parsed. */
  create<Output>(
    fields: Typed<Message, Output>,
    options?: RequestOptions,
  ): Promise<TypedRun<Output>>;
  /** Sends a message to a new or an existing Session, or proposes an outside agent's `calls`. */
  create(fields?: Message, options?: RequestOptions): Promise<Run>;
  async create(
    fields: WithSchema<Message> = {},
    options?: RequestOptions,
  ): Promise<Run> {
    const { operations } = this;
    const bodyExcept = Object.keys(START_QUERY);
    // Before any upload, since it may throw.
    const output_schema = jsonSchemaOf(fields.output_schema);
    const start = (attachments?: string[]) => {
      const sent = { ...fields, attachments, output_schema };
      const parts = { path: {}, fields: sent, bodyExcept };
      return operations.startRun<true>(request(parts, options));
    };
    const run = withUploads(operations, fields.attachments, options, start);
    return readRun(await run, fields.output_schema);
  }

  /** Reads a Run, with its `output` parsed. The schema is not sent. */
  retrieve<Output>(
    id: string,
    fields: Typed<Waiting, Output>,
    options?: RequestOptions,
  ): Promise<TypedRun<Output>>;
  /** Reads a Run. */
  retrieve(
    id: string,
    fields?: Waiting,
    options?: RequestOptions,
  ): Promise<Run>;
  async retrieve(
    id: string,
    { output_schema, ...fields }: Waiting & { output_schema?: unknown } = {},
    options?: RequestOptions,
  ): Promise<Run> {
    const sent = request({ path: { id }, fields }, options);
    return readRun(await this.operations.getRun<true>(sent), output_schema);
  }
}
