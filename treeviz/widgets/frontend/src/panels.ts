/** Everything around the tree that belongs to one tree: the toolbar, the heading, the side. */

import { button, fill, html, set, whole } from "./dom";
import { Heading } from "./heading";
import { ZOOM_STEP } from "./navigation";
import { NodePanel } from "./node-panel";
import { savePicture } from "./picture";
import { RowPanel } from "./row-panel";
import { ScorePanel } from "./score-panel";
import { Search } from "./search";
import type { Session } from "./session";
import { Sliders } from "./sliders";
import type { Stage } from "./stage";

export type Tab = "Node" | "Row";

export class Panels {
  readonly sliders: Sliders;
  readonly search: Search;
  readonly heading: Heading;
  readonly side: HTMLElement;
  private readonly scores: ScorePanel | null;
  private readonly pages: Record<Tab, NodePanel | RowPanel>;
  private readonly tabs: HTMLElement[];
  private readonly page = html("div", { class: "tve-page", role: "tabpanel" });
  private selected: number | null = null;

  constructor(
    private readonly session: Session,
    stage: Stage,
    public tab: Tab,
  ) {
    const { scores, stops } = session.contents;
    this.scores = scores && stops && new ScorePanel(session, scores, stops);
    this.sliders = new Sliders(session, (limit) => {
      if (this.scores) this.scores.along = limit;
    });
    this.search = new Search(session, stage);
    this.heading = new Heading(session, viewTools(session, stage));
    this.pages = { Node: new NodePanel(session), Row: new RowPanel(session) };
    this.tabs = (["Node", "Row"] as const).map((name) =>
      set(
        button(name, () => this.turnTo(name)),
        { role: "tab" },
      ),
    );
    const tabs = html("div", { class: "tve-tabs", role: "tablist" }, ...this.tabs);
    this.side = html(
      "div",
      { class: "tve-panels" },
      html("section", { class: "tve-details" }, tabs, this.page),
      this.scores?.element ?? null,
    );
    this.turnTo(tab);
  }

  update(): void {
    const { selected } = this.session;
    if (selected !== null && selected !== this.selected) this.turnTo("Node");
    this.selected = selected;
    for (const part of [
      this.sliders,
      this.search,
      this.heading,
      this.scores,
      this.pages.Node,
      this.pages.Row,
    ]) {
      part?.update();
    }
  }

  measure(): void {
    if (this.scores) this.scores.isBeside = getComputedStyle(this.side).flexDirection === "row";
  }

  private turnTo(tab: Tab): void {
    this.tab = tab;
    for (const each of this.tabs) set(each, { "aria-selected": String(each.textContent === tab) });
    fill(this.page, this.pages[tab].element);
  }
}

function viewTools(session: Session, stage: Stage): HTMLElement {
  return html(
    "div",
    { class: "tve-tools" },
    button("−", () => stage.zoom(1 / ZOOM_STEP), "Zoom out"),
    button("+", () => stage.zoom(ZOOM_STEP), "Zoom in (or Ctrl and the wheel)"),
    button("Fit", () => stage.fit(), "Fit to view"),
    button("SVG", () => savePicture(session, "svg"), "Save as SVG"),
    button("PNG", () => savePicture(session, "png"), "Save as PNG"),
  );
}

/** Picks an ensemble's tree. It outlives each tree, so that the keyboard can step through them. */
export class TreePicker {
  private readonly input = html("input", {
    type: "number",
    min: 0,
    "aria-label": "Tree of the ensemble",
  });
  private readonly total = html("span");
  readonly element = html(
    "div",
    { class: "tve-picker" },
    html("span", {}, "tree"),
    this.input,
    this.total,
  );

  constructor(current: () => Session) {
    set(this.input, {
      change: () => current().request("member", { index: this.input.valueAsNumber }),
    });
  }

  show({ contents: { member } }: Session): void {
    this.element.hidden = member.count === 1;
    set(this.input, { max: member.count - 1 }).value = String(member.index);
    this.total.textContent = `of ${whole(member.count)}`;
  }
}
