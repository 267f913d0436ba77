import type { AsyncLocalStorage } from "node:async_hooks";
import type { Manifest } from "../generated/types.gen.js";
import type { ActionOptions, Handler } from "../runner/actions.js";
import { Core, type GuardOptions } from "./core.js";
import type { Callee } from "./invocation.js";
import { type CallOptions, canonical, type Proposal } from "./proposal.js";
import { Denied, Failed, OutcomeUnknown } from "./verdicts.js";

export type { GuardOptions };

/** The adapters' way in. The package does not export it. */
export const CORE = Symbol();

interface Block {
  options: CallOptions;
  /** The calls that have been made under the block's `callId`. */
  made: Set<string>;
}

interface InvocationOptions extends CallOptions {
  /** Told of the arguments that were used, if a reviewer edited them. */
  onEdit?: (edited: Record<string, unknown>) => unknown;
}

/** Puts your own agent's functions under a deployment's policy and approvals. */
export class Guard {
  readonly [CORE]: Core;
  #blocks?: AsyncLocalStorage<Block>;

  constructor(deployment: string, options: GuardOptions = {}) {
    this[CORE] = new Core(deployment, options);
  }

  /** Gives a function that runs `handler` only as Countersign allows, with the approved arguments. */
  action<Output, Args = Record<string, never>, Input = Args>(
    name: string,
    options: ActionOptions<Args, Input>,
    handler: Handler<Args, Output>,
  ): (args: Input, options?: InvocationOptions) => Promise<Awaited<Output>> {
    const core = this[CORE];
    core.actions.add(name, options, handler);
    const callee = {
      actions: core.actions,
      handler: this.#nesting(handler as Handler<unknown>),
    };
    core.functions.set(name, callee);
    core.forgetSetup();
    return (args, given) =>
      this.#invoke(name, args ?? {}, callee, given) as Promise<Awaited<Output>>;
  }

  /** Gives `options` to each guarded call that `work` makes. */
  conversation<Result>(
    name: string,
    options: Omit<CallOptions, "conversation">,
    work: () => Result,
  ): Result {
    const hooks = globalThis.process?.getBuiltinModule?.("node:async_hooks");
    if (!hooks) {
      throw new TypeError(
        "This needs Node 20.16. Give `conversation` to each call instead.",
      );
    }
    this.#blocks ??= new hooks.AsyncLocalStorage();
    const block = {
      options: { ...options, conversation: name },
      made: new Set<string>(),
    };
    return this.#blocks.run(block, work);
  }

  /** Does now what the first call would: with an admin key, registers and binds the actions. */
  async setup(): Promise<void> {
    this[CORE].forgetSetup();
    await this[CORE].setUp();
  }

  /** As JSON, this is a Skill that `countersign apply` takes. */
  manifest(): Manifest {
    return this[CORE].manifest();
  }

  /** A replay skips the calls that the function makes, so the block must not count them. */
  #nesting(handler: Handler<unknown>): Handler<unknown> {
    return (args, call) => {
      const block = this.#blocks?.getStore();
      if (!block) return handler(args, call);
      const options = {
        ...block.options,
        callId: call.idempotencyKey,
        // `Held` would end the function halfway.
        wait: true,
      };
      return this.#blocks!.run(
        { options, made: new Set() },
        handler,
        args,
        call,
      );
    };
  }

  async #invoke(
    action: string,
    args: unknown,
    callee: Callee,
    given: InvocationOptions = {},
  ): Promise<unknown> {
    const core = this[CORE];
    const block = this.#blocks?.getStore();
    const options = { ...block?.options, ...given };
    const proposal: Proposal = {
      ...options,
      action,
      // A copy, since the caller may change them while this waits.
      arguments: JSON.parse(canonical(args)),
      callId: options.callId || crypto.randomUUID(),
    };
    const release =
      block?.options.callId && !given.callId
        ? number(proposal, block.made)
        : undefined;
    const { output, edited } = await core
      .prepare(proposal)
      .then((invocation) =>
        invocation.complete(callee, (name) => core.functions.get(name)),
      )
      .catch((error) => {
        const hasEnded = [Denied, Failed, OutcomeUnknown].some(
          (kind) => error instanceof kind,
        );
        if (!hasEnded) release?.();
        throw error;
      });
    if (edited) await given.onEdit?.(edited);
    return output;
  }
}

/** Sets a call apart from equal ones in its block. Returns what lets the next one resume it. */
function number(proposal: Proposal, made: Set<string>): () => void {
  const call = canonical([proposal.action, proposal.arguments, proposal.step]);
  let repeat = 0;
  while (made.has(repeat + call)) repeat++;
  made.add(repeat + call);
  proposal.repeat = repeat;
  return () => made.delete(repeat + call);
}
