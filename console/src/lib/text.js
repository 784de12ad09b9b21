import { h } from "./dom.js";

// Characters that draw nothing, or that reorder their neighbours, and so could make one key look like another.
const UNSEEN = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

/** @param {string} character */
function codePoint(character) {
  const digits = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  return h("span", { class: "unseen" }, `U+${digits}`);
}

/**
 * Somebody else's text, with unseen characters spelled out and its direction kept from its surroundings.
 * @param {string} text
 * @param {{lines?: boolean}} options With `lines`, line ends and tabs keep their meaning.
 */
export function asText(text, { lines = false } = {}) {
  const element = h("bdi", { dir: "ltr" });
  const parts = text.split(UNSEEN);
  for (const [index, part] of parts.entries()) {
    const endsLine = part === "\n" || (part === "\r" && parts[index + 1] === "" && parts[index + 2] === "\n");
    const plain = index % 2 === 0 || (lines && (endsLine || part === "\t"));
    if (part) element.append(plain ? part : codePoint(part));
  }
  return element;
}

/** @param {string} text */
export function asCode(text) {
  return h("code", {}, asText(text));
}
