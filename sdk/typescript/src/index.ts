export { Countersign, type CountersignOptions } from "./client.js";
export {
  ApiError,
  AuthError,
  BudgetExceededError,
  ConflictError,
  InvalidRequestError,
  NotFoundError,
  RateLimitedError,
  ServerError,
  Unreachable,
} from "./errors.js";
export type * from "./generated/types.gen.js";
export { API_VERSION } from "./generated/version.js";
export { Guard, type GuardOptions } from "./guard/guard.js";
export type { CallOptions } from "./guard/proposal.js";
export { Denied, Failed, Held, OutcomeUnknown } from "./guard/verdicts.js";
export { type Attachment, LocalFile } from "./message/attachments.js";
export { InvalidOutput, type TypedRun } from "./message/output.js";
export { type List, paginate } from "./paging.js";
export type { RequestOptions } from "./resource.js";
export { type ActionOptions, type Call, Refused } from "./runner/actions.js";
export { ToolImage } from "./runner/image.js";
export { Runner, type RunnerOptions } from "./runner/runner.js";
