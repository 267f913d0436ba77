import type { ErrorDetail } from "./generated/types.gen.js";

/** An answer that is not a success. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    /** Undefined if a proxy or gateway gave the answer. */
    readonly type?: string,
    readonly more?: string,
    /** In seconds. */
    readonly retryAfter?: number,
  ) {
    super(message);
    this.name = new.target.name;
  }
}

/** 400, 405, 413 or 422. */
export class InvalidRequestError extends ApiError {}
/** 401 or 403. */
export class AuthError extends ApiError {}
/** 404. */
export class NotFoundError extends ApiError {}
/** 409. */
export class ConflictError extends ApiError {}
/** A 429 that waiting will cure. */
export class RateLimitedError extends ApiError {}
/** A budget of tokens or dollars is spent. */
export class BudgetExceededError extends ApiError {}
/** 5xx. */
export class ServerError extends ApiError {}

/** A Guard gave up on the server. */
export class Unreachable extends Error {
  override name = "Unreachable";

  constructor(what: string, cause: unknown) {
    super(
      `Could not reach Countersign to ${what} (${cause}). No action runs without it. Say so, and try again later.`,
      { cause },
    );
  }
}

function classOf(status: number, type?: string): typeof ApiError {
  if (type === "budget.exceeded") return BudgetExceededError;
  if ([400, 405, 413, 422].includes(status)) return InvalidRequestError;
  if (status === 401 || status === 403) return AuthError;
  if (status === 404) return NotFoundError;
  if (status === 409) return ConflictError;
  if (status === 429) return RateLimitedError;
  return status >= 500 ? ServerError : ApiError;
}

function detailOf(text: string): Partial<ErrorDetail> {
  try {
    return JSON.parse(text).error ?? {};
  } catch {
    return {};
  }
}

export function errorFrom(
  status: number,
  text: string,
  retryAfter?: string | null,
): ApiError {
  const { type, message, more } = detailOf(text);
  const seconds = retryAfter ?? "";
  return new (classOf(status, type))(
    message ?? `HTTP ${status}: ${text.slice(0, 200)}`,
    status,
    type,
    more,
    /^\d+$/.test(seconds) ? Number(seconds) : undefined,
  );
}
