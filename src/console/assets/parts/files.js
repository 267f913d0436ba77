// Shows the files that go with a message.

import { can } from "../core/access.js";
import { path } from "../core/api.js";
import { h } from "../core/dom.js";
import { icon } from "./icons.js";

const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** @param {string} name @param {number} bytes */
export const fileLabel = (name, bytes) => [
  icon("file"),
  h("strong", name),
  h("small", bytes > 999_000 ? `${(bytes / 1e6).toFixed(1)} MB` : `${Math.ceil(bytes / 1000)} kB`),
];

/** @param {Api.Artifact} artifact */
function artifactView({ id, name, media_type, bytes }) {
  if (!can("download_artifact")) return h("p.muted", name);
  const href = path`/console/api/artifacts/${id}`;
  const download = h("a.file", { href, target: "_blank", download: name }, fileLabel(name, bytes));
  if (!PICTURES.includes(media_type)) return download;
  const image = h("img", { src: href, alt: name });
  const picture = h("a.picture", { href, target: "_blank", title: name }, image);
  // An upload's type comes from its name, which may be wrong.
  image.onerror = () => picture.replaceWith(download);
  return picture;
}

/** For a file of which only the id is known. @param {string} id */
export const fileLink = (id) =>
  can("download_artifact")
    ? h("a", { href: path`/console/api/artifacts/${id}`, target: "_blank", download: true }, id)
    : id;

/** @param {Api.Artifact[]} [artifacts] */
export const files = (artifacts = []) => artifacts.length > 0 && h("div.files", artifacts.map(artifactView));
