/** The tree on screen: a sprite for each node on show, moved smoothly to where the layout says. */

import type { ZoomTransform } from "d3-zoom";
import { between, Camera } from "./camera";
import { set, svg } from "./dom";
import { type Layout, LEGIBLE, layOut, layOutIn, type Place, type Size } from "./layout";
import { Minimap } from "./minimap";
import type { Session } from "./session";
import { Sprite } from "./sprite";

const DURATION_MS = 220;
/** With more nodes than this, motion would stutter and nobody could follow it. */
const MOST_ANIMATED = 150;

export class Stage {
  private readonly ribbons = svg("g");
  private readonly nodes = svg("g");
  readonly scene = svg("g", {}, this.ribbons, this.nodes);
  readonly element = svg("svg", { class: "tve-tree", role: "tree", tabindex: 0 }, this.scene);
  readonly camera: Camera;
  readonly minimap: Minimap;
  layout!: Layout;
  private session!: Session;
  private sprites = new Map<number, Sprite>();
  private leaving: Sprite[] = [];
  private animation = 0;
  private readonly name = `tv${Math.random().toString(36).slice(2)}`;

  constructor(frame: Size) {
    this.camera = new Camera(this.element, frame, (byUser) => {
      this.scene.setAttribute("transform", String(this.camera.now));
      if (!this.layout) return;
      if (byUser) this.dress(this.camera.now.k);
      this.minimap.update(this.layout, this.session.shape());
    });
    this.minimap = new Minimap(this.camera);
  }

  show(session: Session, smoothly = true): void {
    const { camera } = this;
    const isNew = session !== this.session;
    if (isNew) {
      this.ribbons.replaceChildren();
      this.nodes.replaceChildren();
      this.sprites.clear();
    }
    if (isNew || session.root !== this.layout.places.keys().next().value) camera.isFitting = true;
    this.session = session;
    const before = this.layout;
    this.layout = camera.isFitting
      ? layOutIn(session.shape(), camera.frame)
      : layOut(session.shape(), before.taper, before.stretch);
    this.cast();
    const chosen = this.sprites.get(session.selected ?? -1);
    set(this.element, { "aria-activedescendant": chosen?.node.id ?? null });
    this.travel(camera.isFitting ? camera.fitting(this.layout) : this.steady(before), smoothly);
  }

  fit(): void {
    this.camera.isFitting = true;
    this.show(this.session);
  }

  zoom(factor: number): void {
    this.camera.isFitting = false;
    this.travel(this.camera.zoomedBy(factor));
  }

  /** Bring a node where it can be read, unless it is there already. */
  approach(at: number): void {
    const { camera } = this;
    const place = this.layout.places.get(at);
    if (!place) return;
    const k = camera.isFitting ? camera.fitting(this.layout).k : camera.now.k;
    const middle = place.y + (this.session.face(at).height * place.scale) / 2;
    const isLegible = k * place.scale >= LEGIBLE;
    if (isLegible && (camera.isFitting || camera.sees(place.x, middle))) return;
    camera.isFitting = false;
    this.travel(camera.centredOn(place.x, middle, isLegible ? k : 0.9 / place.scale));
  }

  stop(): void {
    cancelAnimationFrame(this.animation);
  }

  /** New nodes grow out of their parents, and old ones shrink into the ancestor that stays. */
  private cast(): void {
    const { places } = this.layout;
    const { tree, contents, root } = this.session;
    const gone = [...this.sprites.values()].filter(({ at }) => !places.has(at));
    for (const sprite of gone) {
      const heir = tree.ancestors(sprite.at).find((at) => places.has(at)) ?? root;
      sprite.to = { ...(places.get(heir) as Place), scale: 0 };
      set(sprite.node, { "data-node": null, id: null, role: null, class: "tve-leaving" });
      sprite.ribbon.remove();
      this.sprites.delete(sprite.at);
    }
    this.leaving.push(...gone);
    for (const [at, place] of places) {
      let sprite = this.sprites.get(at);
      if (!sprite) {
        const parent = this.sprites.get(tree.parent[at]);
        sprite = new Sprite(at, parent ? { ...parent.now, scale: place.scale / 2 } : place);
        const named = { "data-node": contents.id[at], id: `${this.name}-${at}` };
        this.nodes.prepend(set(sprite.node, { ...named, "aria-level": tree.depth[at] + 1 }));
        this.ribbons.append(sprite.ribbon);
        this.sprites.set(at, sprite);
      }
      sprite.to = place;
      sprite.ribbon.style.display = at === root ? "none" : "";
    }
  }

  /** The camera that keeps the selected node, or else the root, where it was on screen. */
  private steady(before: Layout): ZoomTransform {
    const anchor = this.session.selected ?? this.session.root;
    const [old, now] = [before.places.get(anchor), this.layout.places.get(anchor)];
    return old && now ? this.camera.now.translate(old.x - now.x, old.y - now.y) : this.camera.now;
  }

  private dress(zoom: number): void {
    for (const sprite of this.sprites.values()) sprite.dress(this.session, zoom);
  }

  private travel(goal: ZoomTransform, smoothly = true): void {
    this.stop();
    this.dress(goal.k);
    const cast = [...this.sprites.values(), ...this.leaving];
    for (const sprite of cast) sprite.from = sprite.now;
    const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    const duration = smoothly && !isCalm && cast.length <= MOST_ANIMATED ? DURATION_MS : 0;
    const [start, origin] = [performance.now(), this.camera.now];
    const step = () => {
      const time = duration ? Math.min(1, (performance.now() - start) / duration) : 1;
      const progress = 1 - (1 - time) ** 3;
      for (const sprite of cast) sprite.move(progress);
      this.link();
      this.camera.jump(between(origin, goal, progress));
      if (time < 1) this.animation = requestAnimationFrame(step);
      else for (const sprite of this.leaving.splice(0)) sprite.node.remove();
    };
    step();
  }

  private link(): void {
    const { tree, contents } = this.session;
    for (const [at, sprite] of this.sprites) {
      const parent = this.sprites.get(tree.parent[at]);
      if (parent) sprite.link(parent, contents.left[parent.at] === at);
    }
  }
}
