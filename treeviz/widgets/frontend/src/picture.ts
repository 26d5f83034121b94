/** The nodes on show as a file: all of them at full size, under the heading, in today's colours. */

import { html, set, svg } from "./dom";
import { layOut } from "./layout";
import type { Session } from "./session";
import { Sprite } from "./sprite";
import sceneStyle from "./styles/scene.css";

const LINE = 20;
const LONGEST_SIDE = 8000;

export async function savePicture(session: Session, ending: "svg" | "png"): Promise<void> {
  const root = session.page.element;
  const picture = pictureOf(session, root);
  const markup = new XMLSerializer().serializeToString(picture);
  // Programs other than browsers do not know CSS variables.
  const plain = markup.replace(/var\((--tv-\w+)\)/g, (_, name) =>
    root.style.getPropertyValue(name),
  );
  const file =
    ending === "svg" ? new Blob([plain], { type: "image/svg+xml" }) : await raster(plain);
  const href = URL.createObjectURL(file);
  html("a", { href, download: `tree.${ending}` }).click();
  URL.revokeObjectURL(href);
}

function pictureOf(session: Session, root: HTMLElement): SVGSVGElement {
  const layout = layOut(session.shape());
  const sprites = new Map([...layout.places].map(([at, place]) => [at, new Sprite(at, place)]));
  for (const [at, sprite] of sprites) {
    sprite.dress(session, 1);
    sprite.move(1);
    set(sprite.node, { "data-node": session.contents.id[at] });
    const parent = sprites.get(session.tree.parent[at]);
    if (parent) sprite.link(parent, session.contents.left[parent.at] === at);
    for (const control of sprite.node.querySelectorAll(
      ".tve-ring, :not(.tve-folded) > .tve-handle",
    ))
      control.remove();
  }
  const lines = captions(session, root);
  const top = LINE * (lines.length + 1);
  const width = Math.max(layout.width, ...lines.map((line) => 40 + 7 * line.textContent.length));
  const size = { width: Math.ceil(width), height: Math.ceil(top + layout.height) };
  const shift = `translate(${(width - layout.width) / 2 - layout.left} ${top - layout.top})`;
  const all = [...sprites.values()];
  return svg(
    "svg",
    {
      ...size,
      viewBox: `0 0 ${size.width} ${size.height}`,
      "font-family": getComputedStyle(root).fontFamily,
    },
    svg("style", {}, session.contents.style + sceneStyle),
    svg("rect", { ...size, fill: "var(--tv-background)" }),
    ...lines.map((line, i) => set(line, { x: 20, y: LINE * (i + 1.4), "font-size": 13 })),
    svg(
      "g",
      { transform: shift },
      ...all.slice(1).map(({ ribbon }) => ribbon),
      ...all.map(({ node }) => node),
    ),
  );
}

function captions(session: Session, root: HTMLElement): SVGTextElement[] {
  const { title, facts, notes, legend } = session.contents.heading;
  const state = [...root.querySelectorAll(".tve-state > span")].map((part) => part.textContent);
  const text = (color: string, ...content: (string | Node)[]) =>
    svg("text", { fill: `var(--tv-${color})` }, ...content);
  const rule = session.card(session.root)?.rule ?? [];
  const key = legend.flatMap(([name, fill]) => [svg("tspan", { fill }, "■ "), `${name}\u2003`]);
  return [
    text("ink", [title, ...facts, ...state].filter(Boolean).join(" · ")),
    text("ink", ...key),
    ...(rule.length ? [text("ink", `Where ${rule.join(" and ")}`)] : []),
    ...notes.map((each) => text("muted", each)),
    ...(session.row ? [text("highlight", session.row.reasons[session.path.size - 1])] : []),
  ];
}

async function raster(markup: string): Promise<Blob> {
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(markup)}` });
  await image.decode();
  const scale = Math.min(2, LONGEST_SIDE / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}
