// A service whose OpenAPI 3.0 document Fastify generates. Each route answers with what it understood.
import formbody from "@fastify/formbody";
import swagger from "@fastify/swagger";
import Fastify from "fastify";

const app = Fastify();
await app.register(formbody);
await app.register(swagger, {
  openapi: {
    openapi: "3.0.3",
    info: { title: "Library", version: "1" },
    security: [{ key: [] }],
    components: { securitySchemes: { key: { type: "apiKey", in: "query", name: "api_key" } } },
  },
});
const object = (properties, required = []) => ({ type: "object", properties, required });
app.addSchema({
  $id: "Shelf",
  ...object(
    {
      name: { type: "string" },
      note: { type: "string", nullable: true },
      shelves: { type: "array", items: { $ref: "Shelf#" } },
    },
    ["name"],
  ),
});

const echo = async ({ params, query, body, headers }) => ({
  params,
  query,
  body,
  branch: headers["x-branch"],
});
const params = object({ id: { type: "string" } });
const querystring = object({ tag: { type: "array", items: { type: "string" } } });
const headers = object({ "x-branch": { type: "string" } }, ["x-branch"]);
app.get("/books/:id", { schema: { operationId: "getBook", params, querystring, headers } }, echo);
app.put("/shelves/:id", { schema: { operationId: "putShelf", params, body: { $ref: "Shelf#" } } }, echo);
app.delete("/shelves/:id", { schema: { params } }, echo);
const form = {
  consumes: ["application/x-www-form-urlencoded"],
  body: object({ days: { type: "integer" } }, ["days"]),
};
app.post("/loans", { schema: { operationId: "lend", ...form } }, echo);
app.get("/openapi.json", { schema: { hide: true } }, async () => app.swagger());

console.log(`listening on ${await app.listen({ host: "127.0.0.1", port: 0 })}`);
