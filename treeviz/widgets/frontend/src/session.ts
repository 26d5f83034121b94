/** One view's state: what the traits mean for this tree, and the actions that change them. */

import type { Card, Contents, Face, Limits, Model, Row, Traits } from "./contract";
import { type Kernel, WAITING } from "./kernel";
import { fitScale, LEGIBLE, layOut, type Shape, type Size } from "./layout";
import { type Cut, Tree } from "./tree";

export const BLANK: Face = { svg: "", chip: "", width: 140, height: 96, rise: 0 };
const FEWEST_NODES = 7;

export interface Page {
  element: HTMLElement;
  model: Model;
  kernel: Kernel;
  say(message: string): void;
  refresh(): void;
}

export class Session {
  readonly tree: Tree;
  limits!: Limits;
  cut!: Cut;
  /** The top node on show, and the splits whose children are on show. */
  root = 0;
  open = new Set<number>();
  selected: number | null = null;
  row: Row | null = null;
  path = new Set<number>();
  matches = new Set<number>();
  /** A tree that has to be folded opens on what can be read, until a slider moves. */
  private isOpening = true;
  private readonly requested = new Set<number>();

  constructor(
    readonly contents: Contents,
    readonly page: Page,
  ) {
    this.tree = new Tree(contents);
  }

  /** Take in the traits as they are now. */
  read(frame: Size): void {
    const { model } = this.page;
    const limits = {
      max_depth: model.get("max_depth"),
      max_leaf_nodes: model.get("max_leaf_nodes"),
      ccp_alpha: model.get("ccp_alpha"),
    };
    if (JSON.stringify(limits) !== JSON.stringify(this.limits)) {
      this.isOpening = !this.limits;
      [this.limits, this.cut] = [limits, this.tree.cut(limits)];
    }
    const row = model.get("_row");
    this.row = row?.key === this.contents.key ? row : null;
    this.path = new Set(this.row?.path.filter((at) => this.isInCut(at)));
    this.selected = this.find(model.get("selected"));
    this.root = this.find(model.get("focused")) ?? 0;
    this.fold(frame);
    this.fetchCards();
  }

  /** The leaves of the tree that only `max_depth` has cut. */
  mostLeaves(): number {
    return this.tree.splits({ ...this.limits, max_leaf_nodes: Infinity, ccp_alpha: 0 }).length + 1;
  }

  isSplit(at: number): boolean {
    return this.cut.leaves[at] > 1;
  }

  isInCut(at: number): boolean {
    return at === 0 || this.isSplit(this.tree.parent[at]);
  }

  card(at: number): Card | undefined {
    return this.row?.cards[at] ?? this.contents.cards[at];
  }

  face(at: number): Face {
    return this.card(at)?.[this.isSplit(at) ? "split" : "leaf"] ?? BLANK;
  }

  shape(open = this.open): Shape {
    const children = (at: number) => (open.has(at) ? this.tree.children(at) : undefined);
    return { root: this.root, children, size: (at) => this.face(at) };
  }

  set(changes: Partial<Traits>): void {
    for (const [name, value] of Object.entries(changes)) {
      this.page.model.set(name as keyof Traits, value);
    }
    this.page.model.save_changes();
  }

  select(at: number | null): void {
    this.set({ selected: at === null ? null : this.contents.id[at] });
  }

  focus(at: number): void {
    this.set({ focused: at === 0 ? null : this.contents.id[at] });
  }

  toggle(at: number): void {
    if (!this.isSplit(at)) return;
    if (!this.canOpen(at)) {
      this.page.say("What is under this node was left out of this file.");
      return;
    }
    const node = this.contents.id[at];
    const [from, to] = this.open.has(at)
      ? (["unfolded", "folded"] as const)
      : (["folded", "unfolded"] as const);
    const { model } = this.page;
    this.set({
      [from]: model.get(from).filter((other) => other !== node),
      [to]: [...model.get(to), node],
    });
  }

  /** Select a node, and undo the folding and focus that hide it. */
  reveal(at: number): void {
    const above = this.tree.ancestors(at);
    const closed = above.filter((up) => !this.open.has(up)).map((up) => this.contents.id[up]);
    const ids = new Set(above.map((up) => this.contents.id[up]));
    const { model } = this.page;
    this.set({
      folded: model.get("folded").filter((node) => !ids.has(node)),
      unfolded: [...new Set([...model.get("unfolded"), ...closed])],
      focused: at === this.root || above.includes(this.root) ? model.get("focused") : null,
      selected: this.contents.id[at],
    });
  }

  /** Ask Python for something, with the wait or the failure shown as a message. */
  async request<T>(question: string, about: object): Promise<T | undefined> {
    const { page } = this;
    let waited = false;
    try {
      const answer = await page.kernel.ask<T>(
        question,
        { key: this.contents.key, ...about },
        () => {
          waited = true;
          page.say(WAITING);
        },
      );
      if (waited) page.say("");
      return answer;
    } catch (error) {
      page.say((error as Error).message);
    }
  }

  private find(node: number | null): number | null {
    const at = this.tree.position.get(node ?? -1);
    return at !== undefined && this.isInCut(at) ? at : null;
  }

  private canOpen(at: number): boolean {
    return !this.contents.saved || this.card(this.contents.left[at]) !== undefined;
  }

  private fold(frame: Size): void {
    const { model } = this.page;
    const positions = (nodes: number[]) => nodes.flatMap((node) => this.find(node) ?? []);
    const toSelected = this.selected === null ? [] : this.tree.ancestors(this.selected);
    const byHand = {
      folded: new Set(positions(model.get("folded"))),
      unfolded: new Set([...positions(model.get("unfolded")), ...this.path, ...toSelected]),
    };
    const none = { folded: new Set<number>(), unfolded: new Set<number>() };
    const within = (budget: number, wishes: typeof byHand) =>
      this.tree.open(this.cut, { root: this.root, budget, ...wishes }, (at) => this.canOpen(at));
    const isLegible = (budget: number) =>
      fitScale(layOut(this.shape(within(budget, none))), frame) >= LEGIBLE;

    const asked = model.get("max_nodes") ?? Infinity;
    let budget = asked === "auto" ? this.contents.auto_nodes : asked;
    if (asked === "auto" && this.isOpening && 2 * this.cut.leaves[this.root] - 1 > budget) {
      const most = budget;
      for (budget = FEWEST_NODES; budget < most && isLegible(budget + 2); ) budget += 2;
    }
    this.open = within(budget, byHand);
  }

  private async fetchCards(): Promise<void> {
    const shown = [this.root, ...[...this.open].flatMap((at) => this.tree.children(at))];
    const positions = shown.filter((at) => !this.card(at) && !this.requested.has(at));
    if (!positions.length) return;
    for (const at of positions) this.requested.add(at);
    Object.assign(this.contents.cards, await this.request("cards", { positions }));
    this.page.refresh();
  }
}
