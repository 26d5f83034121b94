/** The score at each stop of the slider last used, with the other two sliders held. */

import { chart, label, line, PLOT, pickable } from "./chart";
import type { Limits, Scores } from "./contract";
import { fill, html, set, svg, whenChanged } from "./dom";
import type { Session } from "./session";
import { LIMITS, type Limit, spell, stopOf } from "./sliders";

const AXES = { max_depth: "depth", max_leaf_nodes: "leaves", ccp_alpha: "alpha" };
const HEIGHT = { under: 122, beside: 330 };

export class ScorePanel {
  readonly element = html("section", { class: "tve-scores" });
  along: Limit = "max_leaf_nodes";
  /** Whether the panel stands beside the details, as it does in a narrow cell, and so is tall. */
  isBeside = false;
  private mark = () => {};
  private readonly paint = whenChanged(() => this.draw());

  constructor(
    private readonly session: Session,
    private readonly scores: Scores,
    private readonly stops: Record<keyof Limits, number[]>,
  ) {}

  update(): void {
    const held = LIMITS.filter((limit) => limit !== this.along);
    this.paint(this.along, this.isBeside, ...held.map((limit) => this.session.limits[limit]));
    this.mark();
  }

  private score(splits: number[]): number[] {
    return this.scores.series.map(({ root, step }) =>
      splits.reduce((sum, at) => sum + step[at], root),
    );
  }

  /** Past the leaves that the depth allows, the curve would only be flat. */
  private reachableStops(): number[] {
    const stops = this.stops[this.along];
    if (this.along !== "max_leaf_nodes") return stops;
    const most = this.session.mostLeaves();
    return stops.slice(0, stops.findIndex((stop) => stop >= most) + 1);
  }

  private draw(): void {
    const { session, along } = this;
    const { series, name, is_share } = this.scores;
    const stops = this.reachableStops();
    const table = stops.map((stop) =>
      this.score(session.tree.splits({ ...session.limits, [along]: stop })),
    );
    const { element, y, bottom } = chart(
      this.isBeside ? HEIGHT.beside : HEIGHT.under,
      table.flat().map((score) => Number(score.toFixed(6))),
      is_share ? "%" : undefined,
    );
    const xs = stops.map(
      (_, i) => PLOT.left + ((PLOT.right - PLOT.left) * i) / Math.max(1, stops.length - 1),
    );
    const ticks = new Set(
      [0, 1, 2, 3].map((third) => Math.round((third * (stops.length - 1)) / 3)),
    );
    const cursor = svg("path", { class: "tve-cursor" });
    const dots = series.map((each) => svg("circle", { class: `tve-${each.name}`, r: 4 }));
    const readouts = series.map(() => html("b"));
    element.append(
      cursor,
      ...series.map((each, k) =>
        line(
          xs,
          table.map((row) => y(row[k])),
          `tve-${each.name}`,
        ),
      ),
      ...[...ticks].map((i) =>
        label(
          spell(along, stops[i]),
          xs[i],
          bottom + 15,
          i && i === stops.length - 1 ? "end" : "middle",
        ),
      ),
      ...dots,
    );
    pickable(element, `${name} by size`, xs, (i) => session.set({ [along]: stops[i] }));
    this.mark = () => {
      const i = stopOf(stops, session.limits[along]);
      set(cursor, { d: `M${xs[i]} ${PLOT.top - 6}V${bottom}` });
      set(element, { "aria-valuenow": i, "aria-valuetext": spell(along, stops[i]) });
      this.score(session.cut.splits).forEach((score, k) => {
        set(dots[k], { cx: xs[i], cy: y(score) });
        readouts[k].textContent = is_share ? `${(100 * score).toFixed(1)}%` : score.toFixed(3);
      });
    };
    const key = series.map((each, k) =>
      html("span", { class: `tve-key tve-${each.name}` }, `${each.name} `, readouts[k]),
    );
    fill(
      this.element,
      html("div", { class: "tve-between" }, html("h3", {}, "Is bigger better?"), this.axes()),
      html("div", { class: "tve-keys" }, html("span", {}, name), ...key),
      element,
    );
  }

  private axes(): HTMLElement {
    const options = LIMITS.map((limit) =>
      html("option", { value: limit, selected: limit === this.along }, `by ${AXES[limit]}`),
    );
    const change = () => {
      this.along = menu.value as Limit;
      this.update();
      this.element.querySelector("select")?.focus();
    };
    const menu = html("select", { "aria-label": "Axis of the score curve", change }, ...options);
    return menu;
  }
}
