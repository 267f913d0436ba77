// Starts server-everything. Left alone, it would take a fixed port on every interface.
import { Server } from "node:http";

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () =>
    console.log(`listening on http://127.0.0.1:${this.address().port}`),
  );
};
await import("@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js");
