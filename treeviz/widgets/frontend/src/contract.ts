/** What Python sends. Nodes are known by position (`at`); only `Traits` speak of public ids. */

export interface Limits {
  max_depth: number;
  max_leaf_nodes: number;
  ccp_alpha: number;
}

export interface Traits extends Limits {
  max_nodes: number | "auto" | null;
  selected: number | null;
  focused: number | null;
  folded: number[];
  unfolded: number[];
  height: number;
  /** `Contents`, as JSON in gzip in base64. */
  _contents: string;
  _row: Row | null;
}

export interface Contents {
  /** Tells apart the trees that one explorer shows in turn. */
  key: number;
  id: number[];
  left: number[];
  right: number[];
  feature: number[];
  gain: number[];
  /** The splits in best-first order. */
  by_rank: number[];
  /** The splits in the order in which a growing budget of nodes unfolds them. */
  by_importance: number[];
  auto_nodes: number;
  features: string[];
  /** The values that each slider offers; null if the tree cannot be cut. */
  stops: Record<keyof Limits, number[]> | null;
  fitted_leaves: number;
  heading: Heading;
  scores: Scores | null;
  member: { index: number; count: number };
  /** The tables that a row can be picked from. */
  sources: { key: string; name: string; has_targets: boolean }[];
  can_force: boolean;
  themes: Record<"light" | "dark", Record<string, string>>;
  /** The CSS of the cards. */
  style: string;
  cards: Record<number, Card>;
  /** Only a saved file has these. */
  saved?: { why: Record<number, Why>; note: string; no_curves: string };
}

export interface Heading {
  title: string;
  facts: string[];
  notes: string[];
  /** A name and a CSS background for each entry. */
  legend: [string, string][];
  colors: string[];
}

export interface Scores {
  name: string;
  is_share: boolean;
  /** A cut's score is `root` plus the `step` of each of its splits. */
  series: { name: string; root: number; step: number[] }[];
}

export interface Face {
  svg: string;
  width: number;
  height: number;
  /** How far the label of its branch stands out above it. */
  rise: number;
  /** What is left of the card when it is too small to read. */
  chip: string;
}

export interface Card {
  leaf: Face;
  split: Face | null;
  color: string;
  /** The colour and width of each strand of the ribbon that leads here. */
  ribbon: [string, number][];
  rule: string[];
  facts: string[];
  stop: string;
}

export interface Why {
  impurity: number;
  before: string;
  notes: string[];
  curves: Curve[];
}

export interface Curve {
  feature: number;
  name: string;
  /** Points: the feature's best split, and the model's if it is on this feature. */
  best: number;
  own: number | null;
  /** Whether it gains as much as the feature that is ranked before it. */
  tied: boolean;
  summary: [condition: string, gain: string];
  axis: [low: string, hint: string, high: string];
  /** From 0 to 1, and as shares of the node's impurity. */
  x: number[];
  y: number[];
  /** Words for each point, which Python sends for one curve at a time. */
  trials: [after: string, gain: string, left: Side, right: Side][] | null;
}

export type Side = [test: string, facts: string, shares: [color: number, share: number][]];

export interface Row {
  key: number;
  source: string | null;
  index: number | null;
  title: string;
  path: number[];
  /** The explanation for a tree that ends at each node of the path. */
  reasons: string[];
  fields: { feature: number; name: string; value: string; options: string[] }[];
  /** Likewise, or a single one that holds whatever the cut. */
  explanations: Explanation[];
  /** Cards that differ because of this row. */
  cards: Record<number, Card>;
}

export interface Explanation {
  title: string;
  terms: [name: string, text: string, size: number | null][];
}

/** The part of anywidget's model that is used here, which a saved file imitates. */
export interface Model {
  get<K extends keyof Traits>(key: K): Traits[K];
  set<K extends keyof Traits>(key: K, value: Traits[K]): void;
  save_changes(): void;
  on(event: string, callback: (message: never) => void): void;
  off(event: string, callback: (message: never) => void): void;
  send(message: object): void;
}

export async function unpack(packed: string): Promise<Contents> {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}
