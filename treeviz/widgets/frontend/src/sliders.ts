/** The three sliders that cut the tree, and the button that grows it split by split. */

import type { Limits } from "./contract";
import { button, html, set, whole } from "./dom";
import type { Session } from "./session";

export type Limit = keyof Limits;
export const LIMITS: Limit[] = ["max_depth", "max_leaf_nodes", "ccp_alpha"];
const PACE_MS = { first: 700, least: 250, quickening: 0.92 };

export function spell(limit: Limit, value: number): string {
  return limit === "ccp_alpha" ? String(Number(value.toPrecision(6))) : whole(value);
}

/** The last stop that does not exceed a value, which Python may have set between two stops. */
export function stopOf(stops: number[], value: number): number {
  return Math.max(
    0,
    stops.findLastIndex((stop) => stop <= value),
  );
}

export class Sliders {
  readonly element = html("div", { class: "tve-sliders" });
  private readonly updates: (() => void)[] = [];
  private readonly play = button("▶ Grow", () => (this.timer ? this.stop() : this.grow()));
  private timer = 0;

  constructor(
    private readonly session: Session,
    private readonly onUse: (limit: Limit) => void,
  ) {
    const { stops } = session.contents;
    if (stops) {
      this.element.append(...LIMITS.map((limit) => this.slider(limit, stops[limit])), this.play);
    } else {
      const why = "One term of a sum has no smaller version: this tree folds, and is never cut.";
      this.element.append(html("span", { class: "tve-note" }, why));
    }
  }

  update(): void {
    for (const update of this.updates) update();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = 0;
    this.play.textContent = "▶ Grow";
  }

  private slider(limit: Limit, stops: number[]): HTMLElement {
    // Counting from the first stop makes the input's own value the real one for small counts.
    const min = stops[0];
    const input = html("input", {
      type: "range",
      "aria-label": limit,
      min,
      max: min + stops.length - 1,
      input: () => {
        this.stop();
        this.onUse(limit);
        this.session.set({ [limit]: stops[input.valueAsNumber - min] });
      },
    });
    const readout = html("b", { "aria-hidden": "true" });
    readout.style.width = `${Math.max(...stops.map((stop) => spell(limit, stop).length))}ch`;
    this.updates.push(() => {
      const value = this.session.limits[limit];
      const stop = stopOf(stops, value);
      input.value = String(min + stop);
      input.style.setProperty("--tv-filled", `${(100 * stop) / (stops.length - 1 || 1)}%`);
      readout.textContent = spell(limit, value);
      set(input, { "aria-valuetext": readout.textContent });
    });
    return html("div", { class: "tve-slider" }, html("span", {}, limit), input, readout);
  }

  /** Carry on from the present size, or start again from the root if there is no more to add. */
  private grow(): void {
    const { session } = this;
    const most = session.mostLeaves();
    const step = (max_leaf_nodes: number, pause: number) => {
      session.set({ max_leaf_nodes, ccp_alpha: 0 });
      if (max_leaf_nodes >= most) return this.stop();
      const next = Math.max(PACE_MS.least, pause * PACE_MS.quickening);
      this.timer = window.setTimeout(() => step(max_leaf_nodes + 1, next), pause);
    };
    this.onUse("max_leaf_nodes");
    this.play.textContent = "■ Stop";
    const { max_leaf_nodes } = session.limits;
    step(max_leaf_nodes < most ? max_leaf_nodes + 1 : 1, PACE_MS.first);
  }
}
