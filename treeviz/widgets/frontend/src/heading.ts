/** The lines above and below the tree: what it is, whether it is cut, and the row's reason. */

import { button, fill, html, leaves, whenChanged, whole } from "./dom";
import type { Session } from "./session";

const MOST_LEGEND_ENTRIES = 12;

export class Heading {
  private readonly state = html("div", { class: "tve-state" });
  private readonly reason = html("p", { class: "tve-reason", role: "status" });
  readonly above: HTMLElement;
  readonly below: HTMLElement;
  private readonly paintState = whenChanged(() => fill(this.state, ...this.states()));

  constructor(
    private readonly session: Session,
    tools: HTMLElement,
  ) {
    const { heading, saved } = session.contents;
    const legend = heading.legend.slice(0, MOST_LEGEND_ENTRIES).map(([name, background]) => {
      const swatch = html("i");
      swatch.style.background = background;
      return html("span", { title: name }, swatch, name);
    });
    const more = heading.legend.length - legend.length;
    const title = html(
      "div",
      { class: "tve-title" },
      heading.title !== "" && html("h2", { title: heading.title }, heading.title),
      html("span", {}, heading.facts.join(" · ")),
    );
    const key = html(
      "div",
      { class: "tve-legend" },
      ...legend,
      more > 0 && `and ${whole(more)} more`,
    );
    this.above = html(
      "div",
      { class: "tve-header" },
      html("div", {}, title, tools),
      html("div", {}, this.state, key),
    );
    const notes = [...heading.notes, ...(saved ? [saved.note] : [])].join(" ");
    this.below = html(
      "div",
      { class: "tve-footer" },
      this.reason,
      notes !== "" && html("p", { class: "tve-note" }, notes),
    );
  }

  update(): void {
    const { cut, root, open, row, path } = this.session;
    this.paintState(cut, root, open.size);
    this.reason.hidden = !row;
    this.reason.title = this.reason.textContent = row?.reasons[path.size - 1] ?? "";
  }

  private states(): HTMLElement[] {
    const { session } = this;
    const { fitted_leaves, id } = session.contents;
    const size = session.cut.leaves[0];
    const cut = `Cut to ${whole(size)} of ${leaves(fitted_leaves)}: not the fitted model`;
    const states: HTMLElement[] = [
      size < fitted_leaves
        ? html("span", { class: "tve-cut" }, cut)
        : html("span", {}, `As fitted: ${leaves(size)}`),
    ];
    const hidden = 2 * (size - 1 - session.open.size);
    if (hidden) states.push(html("span", {}, `${whole(hidden)} nodes folded away`));
    if (session.root) {
      const back = () => session.focus(0);
      states.push(button(`Under node ${id[session.root]} ✕`, back, "Show the whole tree"));
    }
    return states;
  }
}
