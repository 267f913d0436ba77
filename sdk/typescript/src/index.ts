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
} from "./errors.js";
export type * from "./generated/types.gen.js";
export { API_VERSION } from "./generated/version.js";
export { paginate } from "./paging.js";
