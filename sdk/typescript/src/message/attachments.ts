/** Uploads the files among a message's attachments, and then sends the message. */

import { ApiError, RateLimitedError } from "../errors.js";
import type { Operations } from "../generated/sdk.gen.js";
import { type RequestOptions, request } from "../resource.js";

/** A file on this machine, which is read when the message is sent. It needs Node 20.16. */
export class LocalFile {
  readonly #path: string | URL;

  constructor(path: string | URL) {
    this.#path = path;
  }

  async read(): Promise<File> {
    // An import would trip bundlers.
    const builtin = globalThis.process?.getBuiltinModule;
    if (!builtin) {
      throw new TypeError(
        "A LocalFile needs Node 20.16 or later. Pass a File.",
      );
    }
    const path =
      typeof this.#path === "string"
        ? this.#path
        : builtin("node:url").fileURLToPath(this.#path);
    const bytes = await builtin("node:fs/promises").readFile(path);
    return new File([bytes], builtin("node:path").basename(path));
  }
}

/** A string is always an id, so that no JSON from an end user can name a local file. */
export type Attachment = string | File | LocalFile;

/** Calls `start` with the id of each attachment. */
export async function withUploads<Result>(
  operations: Operations,
  attachments: readonly Attachment[] | undefined,
  { idempotencyKey, signal }: RequestOptions = {},
  start: (ids?: string[]) => Promise<Result>,
): Promise<Result> {
  if (attachments === undefined) return start();
  if (!Array.isArray(attachments)) {
    throw new TypeError("`attachments` takes an array.");
  }
  // A missing file is found before any is sent.
  const files = await Promise.all(attachments.map(read));
  const ids: string[] = [];
  try {
    for (const [at, file] of files.entries()) {
      // Under the caller's key, a repeat must give the same ids or it is another message.
      const key = idempotencyKey && (await digest(`${at}:${idempotencyKey}`));
      ids.push(await idOf(operations, file, { idempotencyKey: key, signal }));
    }
    return await start(ids);
  } catch (error) {
    // Unattached uploads count against a limit. Those that a Run may yet have are kept.
    if (!idempotencyKey && isRefusal(error)) {
      const deletions = ids
        .filter((id) => !attachments.includes(id))
        .map((id) => operations.deleteArtifact({ path: { id }, signal }));
      await Promise.allSettled(deletions);
    }
    throw error;
  }
}

async function read(attachment: Attachment): Promise<string | File> {
  if (typeof attachment === "string") return attachment;
  if (attachment instanceof File) return attachment;
  if (attachment instanceof LocalFile) return attachment.read();
  throw new TypeError("An attachment is an id, a File or a LocalFile.");
}

async function idOf(
  operations: Operations,
  file: string | File,
  options: RequestOptions,
): Promise<string> {
  if (typeof file === "string") return file;
  const parts = { path: {}, bytes: file, fields: { name: file.name } };
  return (await operations.uploadArtifact<true>(request(parts, options))).id;
}

function isRefusal(error: unknown): boolean {
  if (error instanceof RateLimitedError) return false;
  return error instanceof ApiError && error.status < 500;
}

async function digest(text: string): Promise<string> {
  const bytes = new TextEncoder().encode(text);
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );
}
