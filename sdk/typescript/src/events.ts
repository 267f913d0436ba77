import type { Event } from "./generated/types.gen.js";

/** Yields a stream's whole events, until it closes, breaks or is aborted. */
export async function* readEvents(
  response: Response,
  signal?: AbortSignal,
): AsyncGenerator<Event, void> {
  if (!response.body) return;
  const reader = response.body
    .pipeThrough(new TextDecoderStream(), { signal })
    .getReader();
  let partialLine = "";
  let data: string[] = [];
  try {
    for (;;) {
      const chunk = await reader.read().catch(() => undefined);
      if (!chunk || chunk.done) return;
      const lines = (partialLine + chunk.value).split("\n");
      partialLine = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("data:")) {
          data.push(line.slice("data:".length));
        } else if (!line.trim() && data.length) {
          const frame = JSON.parse(data.join("\n"));
          if (frame.type !== "reply.fragment") yield frame;
          data = [];
        }
      }
    }
  } finally {
    // This hangs up. It rejects if the stream has already broken.
    await reader.cancel().catch(() => undefined);
  }
}
