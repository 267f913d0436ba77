/** Takes the images out of what a function returns, so that they travel beside its JSON. */

const MOST_IMAGES = 4;
const MOST_BYTES = 3 * 1024 * 1024;
const LEFT_OUT =
  "[An image is left out. A result can have 4, of 3 MiB in all.]";
/** Few enough to pass as a function's arguments. */
const CHUNK_BYTES = 8192;

/** A PNG, JPEG, GIF or WebP for the model to see. Return it, alone or inside the output. */
export class ToolImage {
  readonly content: Uint8Array;

  constructor(content: Uint8Array | ArrayBuffer) {
    this.content = new Uint8Array(content);
  }
}

/** Gives the output's JSON, with a stand-in for each image, and the images as MCP has them. */
export function separateImages(output: unknown) {
  const images: ToolImage[] = [];
  let bytes = 0;
  const json: string | undefined = JSON.stringify(output, (_, value) => {
    if (!(value instanceof ToolImage)) return value;
    const total = bytes + value.content.length;
    if (images.length === MOST_IMAGES || total > MOST_BYTES) return LEFT_OUT;
    bytes = total;
    return `[image ${images.push(value)}]`;
  });
  const parts = images.map(({ content }) => ({
    type: "image",
    data: base64(content),
  }));
  return { json, parts };
}

function base64(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    text += String.fromCharCode(...bytes.subarray(at, at + CHUNK_BYTES));
  }
  return btoa(text);
}
