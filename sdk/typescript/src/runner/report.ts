/** Gets a claim's result to the server, whatever is in it. */

import { ApiError, InvalidRequestError, Unreachable } from "../errors.js";
import type { ActionCall, Claim } from "../generated/types.gen.js";
import type { Connection } from "./connection.js";
import { separateImages } from "./image.js";

const LARGEST_BODY_MIB = 2;
const LARGEST_BODY_WITH_IMAGES_MIB = 5;
const LONGEST_MESSAGE = 4000;

interface Failure {
  message: string;
  applied?: false;
  code?: "not_started" | "definition_changed";
}

export type Outcome = { output: unknown } | { error: Failure };

/** Gives the call, if the result was taken. Rejects only if the server refuses this Runner, or patience ends. */
export async function report(
  connection: Connection,
  claim: Claim,
  outcome: Outcome,
): Promise<ActionCall | undefined> {
  const what = `report the result of ${claim.action_call}`;
  const send = async (result: Outcome) => {
    const body = serialise(result);
    const { action_call } = await connection.persist(what, () =>
      connection.post<{ action_call: ActionCall }>(
        `/claims/${claim.id}/result`,
        body,
      ),
    );
    return action_call;
  };
  try {
    return await send(outcome).catch((error: unknown) => {
      if (!isUnsendable(error)) throw error;
      connection.log(`Could not ${what} as it is. ${error}`);
      return send(standIn(outcome, error));
    });
  } catch (error) {
    connection.log(`Could not ${what}. ${error}`);
    const isOver =
      error instanceof ApiError && [404, 409].includes(error.status);
    if (!isOver) throw error;
  }
}

/** Names what was thrown, which may be anything. */
export function describe(thrown: unknown): string {
  try {
    if (thrown instanceof Error) {
      const { name, constructor, message } = thrown;
      return `${name === "Error" ? constructor.name : name}: ${message}`;
    }
    return typeof thrown === "object" ? JSON.stringify(thrown) : String(thrown);
  } catch {
    return "Something that cannot be shown was thrown.";
  }
}

function serialise(outcome: Outcome): string {
  if ("error" in outcome) {
    const message = sendable(outcome.error.message);
    return JSON.stringify({ error: { ...outcome.error, message } });
  }
  const { json, parts } = separateImages(outcome.output ?? null);
  if (json === undefined) throw new TypeError("It has no JSON form.");
  if (!parts.length) return within(LARGEST_BODY_MIB, `{"output":${json}}`);
  // As MCP content they reach the model. As artifacts they would go with the reply too.
  const result = `{"structuredContent":${json},"content":${JSON.stringify(parts)}}`;
  return within(LARGEST_BODY_WITH_IMAGES_MIB, `{"mcp_result":${result}}`);
}

/** A server may hang up on a large body, which would look like an outage. */
function within(mebibytes: number, body: string): string {
  const bytes = mebibytes * 1024 * 1024;
  if (body.length * 3 > bytes && new Blob([body]).size > bytes) {
    throw new RangeError(`It is larger than ${mebibytes} MiB.`);
  }
  return body;
}

function sendable(text: string): string {
  return text
    .slice(0, LONGEST_MESSAGE)
    .replace(/[\0\p{Surrogate}]/gu, "\ufffd");
}

/** Errors of the connection are retried, so any but the server's came from `serialise`. */
function isUnsendable(error: unknown): boolean {
  if (error instanceof Unreachable) return false;
  return error instanceof InvalidRequestError || !(error instanceof ApiError);
}

/** A change that succeeded must be known to have, even without its output. */
function standIn(outcome: Outcome, cause: unknown): Outcome {
  const why = sendable(describe(cause));
  if ("output" in outcome) {
    return {
      output: `The action succeeded, but its output could not be sent. ${why}`,
    };
  }
  const message = `The action's error could not be sent. ${why}`;
  return { error: { ...outcome.error, message } };
}
