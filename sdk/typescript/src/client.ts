import { readEvents } from "./events.js";
import { createClient } from "./generated/client/index.js";
import { Operations } from "./generated/sdk.gen.js";
import type { Event } from "./generated/types.gen.js";
import { API_VERSION } from "./generated/version.js";
import {
  EVENT_STREAM,
  send,
  sleep,
  type TransportOptions,
} from "./transport.js";

export interface CountersignOptions extends Partial<TransportOptions> {
  url: string;
  key: string;
  onBehalfOf?: string;
}

/** Has a method for each of the API's operations. */
export class Countersign extends Operations {
  readonly #options: CountersignOptions;
  readonly #transport: TransportOptions;

  constructor(options: CountersignOptions) {
    const transport = {
      timeoutMs: options.timeoutMs ?? 150_000,
      maxRetries: options.maxRetries ?? 4,
      pauseMs: options.pauseMs ?? 500,
      fetch: options.fetch ?? fetch,
    };
    super({
      client: createClient({
        baseUrl: baseUrl(options),
        throwOnError: true,
        // Not the `headers` option, which would show the key when a client is logged.
        fetch: (request) => send(sign(request as Request, options), transport),
      }),
    });
    this.#options = options;
    this.#transport = transport;
  }

  /** A client that acts for `principal`. */
  onBehalfOf(principal: string): Countersign {
    return new Countersign({ ...this.#options, onBehalfOf: principal });
  }

  /** Yields each event whose `seq` is past `after`, once, until you stop. */
  async *follow(
    session: string,
    { after = 0, signal }: { after?: number; signal?: AbortSignal } = {},
  ): AsyncGenerator<Event, void> {
    const url = `${baseUrl(this.#options)}/v1/sessions/${encodeURIComponent(session)}/stream`;
    for (;;) {
      signal?.throwIfAborted();
      const headers = { accept: EVENT_STREAM, "last-event-id": String(after) };
      const request = sign(
        new Request(url, { headers, signal }),
        this.#options,
      );
      const response = await send(request, this.#transport);
      let idle = true;
      for await (const event of readEvents(response, signal)) {
        idle = false;
        after = event.seq;
        yield event;
      }
      // On Lambda a stream closes after each batch, and more may be waiting.
      if (idle) await sleep(this.#transport.pauseMs, signal);
    }
  }
}

function baseUrl({ url }: CountersignOptions): string {
  return url.replace(/\/+$/, "");
}

function sign(request: Request, options: CountersignOptions): Request {
  request.headers.set("authorization", `Bearer ${options.key}`);
  request.headers.set("countersign-version", API_VERSION);
  if (options.onBehalfOf !== undefined) {
    request.headers.set("countersign-on-behalf-of", options.onBehalfOf);
  }
  return request;
}
