/** One view of an explorer: it builds the page, and redraws it whenever a trait changes. */

import { type Model, type Traits, unpack } from "./contract";
import { button, fill, html } from "./dom";
import { Kernel, type Reply } from "./kernel";
import { navigate } from "./navigation";
import { Panels, TreePicker } from "./panels";
import { type Page, Session } from "./session";
import { Stage } from "./stage";
import { STYLE } from "./styles";
import { applyTheme, watchTheme } from "./theme";

const REDRAWN_BY: (keyof Traits)[] = [
  "max_depth",
  "max_leaf_nodes",
  "ccp_alpha",
  "max_nodes",
  "selected",
  "focused",
  "folded",
  "unfolded",
  "height",
  "_row",
];

export class Explorer implements Page {
  readonly kernel: Kernel;
  private readonly frame = { width: 800, height: 500 };
  private readonly stage = new Stage(this.frame);
  private readonly picker = new TreePicker(() => this.session);
  private readonly message = html("div", { class: "tve-message", role: "alert", hidden: true });
  private readonly cardStyle = html("style");
  private readonly controls = html("div", { class: "tve-controls" });
  private readonly canvas = html("div", { class: "tve-canvas" });
  private readonly main = html("div", { class: "tve-main" });
  private readonly body = html("div", { class: "tve-body" });
  readonly element = html("div", { class: "tve", keydown: keepFromHost });
  private readonly life = new AbortController();
  private session!: Session;
  private panels: Panels | undefined;
  private isStale = false;

  constructor(readonly model: Model) {
    this.kernel = new Kernel(model);
    const { stage } = this;
    fill(this.canvas, stage.element, stage.minimap.element, this.message);
    const toolbar = html("div", { class: "tve-toolbar" }, this.picker.element, this.controls);
    fill(this.element, html("style", {}, STYLE), this.cardStyle, toolbar, this.body);
    navigate(stage, () => this.session);
  }

  async start(): Promise<void> {
    this.listen("change:_contents", () => this.load());
    this.listen("msg:custom", (reply: Reply) =>
      reply.id ? this.kernel.hear(reply) : this.say(reply.error ?? ""),
    );
    for (const trait of REDRAWN_BY) this.listen(`change:${trait}`, () => this.refresh());
    await this.load();
    const resizing = new ResizeObserver(([{ contentRect }]) => {
      if (!contentRect.width || !this.panels) return;
      Object.assign(this.frame, { width: contentRect.width, height: contentRect.height });
      this.settle();
    });
    resizing.observe(this.canvas);
    this.life.signal.addEventListener("abort", () => resizing.disconnect());
    watchTheme(() => this.paintTheme(), this.life.signal);
  }

  close(): void {
    this.life.abort();
    this.stage.stop();
    this.panels?.sliders.stop();
    this.panels = undefined;
    this.element.remove();
  }

  say(text: string): void {
    this.message.hidden = !text;
    fill(
      this.message,
      html("span", {}, text),
      button("✕", () => this.say(""), "Dismiss"),
    );
  }

  /** Traits change one at a time, and are drawn together. */
  refresh(): void {
    if (this.isStale) return;
    this.isStale = true;
    queueMicrotask(() => {
      this.isStale = false;
      this.draw(true);
    });
  }

  private draw(smoothly: boolean): void {
    if (!this.panels) return;
    this.element.style.setProperty("--tv-height", `${this.model.get("height")}px`);
    this.session.read(this.frame);
    this.panels.update();
    this.stage.show(this.session, smoothly);
  }

  private async load(): Promise<void> {
    const packed = this.model.get("_contents");
    const contents = await unpack(packed);
    if (this.life.signal.aborted || packed !== this.model.get("_contents")) return;
    this.panels?.sliders.stop();
    this.session = new Session(contents, this);
    this.panels = new Panels(this.session, this.stage, this.panels?.tab ?? "Node");
    const { sliders, search, heading, side } = this.panels;
    this.cardStyle.textContent = `.tve-tree {${contents.style}}`;
    this.picker.show(this.session);
    fill(this.controls, sliders.element, search.element);
    fill(this.body, fill(this.main, heading.above, this.canvas, heading.below), side);
    this.settle();
  }

  /** Fit in with the page's size and theme, and draw without motion. */
  private settle(): void {
    this.paintTheme();
    this.panels?.measure();
    this.draw(false);
  }

  private paintTheme(): void {
    applyTheme(this.element, this.session.contents.themes);
  }

  private listen(event: string, callback: (message: never) => void): void {
    this.model.on(event, callback);
    this.life.signal.addEventListener("abort", () => this.model.off(event, callback));
  }
}

/** A notebook would take plain keys for commands, such as X to cut the cell. Ctrl+S is its own. */
function keepFromHost(event: KeyboardEvent): void {
  const runsCell = event.key === "Enter" && event.shiftKey;
  if (!event.ctrlKey && !event.metaKey && !runsCell) event.stopPropagation();
}
