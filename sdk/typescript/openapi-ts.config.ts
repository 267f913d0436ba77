import { defineConfig } from "@hey-api/openapi-ts";

export default defineConfig({
  input: process.env.DOCUMENT!,
  output: { path: "src/generated", module: { extension: ".js" } },
  plugins: [
    "@hey-api/typescript",
    { name: "@hey-api/client-fetch", baseUrl: false, throwOnError: true },
    {
      name: "@hey-api/sdk",
      client: false,
      responseStyle: "data",
      operations: { strategy: "single", containerName: "Operations" },
    },
  ],
});
