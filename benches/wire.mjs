// Just enough of an HTTP/1.1 server for the stub. `node:http` would cost as much as a system under test.
import { createServer } from "node:net";

/** @typedef {{ path: string, head: string, body: string, answer: (status: number, json: string) => void }} Request */

const LENGTH = /\r\ncontent-length: *(\d+)/i;

/**
 * Bodies must have a Content-Length. They are read as Latin-1, so that a character is a byte.
 * @type {(port: number, handle: (request: Request) => void) => void}
 */
export function serve(port, handle) {
  createServer({ noDelay: true }, (socket) => {
    let unread = "";
    /** @type {Request["answer"]} */
    const answer = (status, json) => {
      const head = `HTTP/1.1 ${status} \r\ncontent-type: application/json\r\ncontent-length: ${json.length}`;
      socket.write(`${head}\r\n\r\n${json}`, "latin1");
    };
    // Clients are killed with their connections open.
    socket.on("error", () => {});
    socket.on("data", (chunk) => {
      unread += chunk.toString("latin1");
      const start = unread.indexOf("\r\n\r\n") + 4;
      if (start < 4) return;
      const head = unread.slice(0, start);
      const end = start + Number(LENGTH.exec(head)?.[1] ?? 0);
      if (unread.length < end) return;
      const body = unread.slice(start, end);
      unread = unread.slice(end);
      const from = head.indexOf(" ") + 1;
      handle({ path: head.slice(from, head.indexOf(" ", from)), head, body, answer });
    });
  }).listen({ port, host: "127.0.0.1", backlog: 4096 });
}
