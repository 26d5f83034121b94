/** Picking and editing the row whose path is shown. Python routes it and explains it. */

import type { Explanation, Row } from "./contract";
import { button, type Child, fill, html, note, whenChanged } from "./dom";
import type { Session } from "./session";

export class RowPanel {
  private readonly source = html("select", { "aria-label": "Table to pick a row from" });
  private readonly index = html("input", {
    type: "number",
    min: 0,
    placeholder: "row",
    "aria-label": "Row index",
    change: () => this.index.value && this.ask("pick", { index: this.index.valueAsNumber }),
  });
  private readonly explanation = html("div");
  private readonly fields = html("div", { class: "tve-fields" });
  private readonly inputs = new Map<number, HTMLInputElement | HTMLSelectElement>();
  readonly element: HTMLElement;
  private readonly paintExplanation = whenChanged(() => this.explain());
  private readonly paint = whenChanged(() => this.draw(this.session.row));

  constructor(private readonly session: Session) {
    const { sources, saved } = session.contents;
    fill(this.source, ...sources.map(({ key, name }) => html("option", { value: key }, name)));
    const mistakes = [
      button("◂", () => this.ask("mistake", { step: -1 }), "Previous wrong prediction"),
      html("span", {}, "wrong predictions"),
      button("▸", () => this.ask("mistake", { step: 1 }), "Next wrong prediction"),
    ];
    const picker = html(
      "fieldset",
      { disabled: Boolean(saved) },
      sources.length > 0 && html("div", { class: "tve-pick" }, this.source, this.index),
      html(
        "div",
        { class: "tve-pick" },
        ...(sources.some(({ has_targets }) => has_targets) ? mistakes : []),
        button("Clear", () => this.ask("pick", { index: null }), "Show no row"),
      ),
    );
    this.element = html(
      "div",
      {},
      saved
        ? note("Picking or editing a row needs a running Python kernel, and this file has none.")
        : picker,
      this.explanation,
      html("fieldset", { disabled: Boolean(saved) }, this.fields),
    );
  }

  update(): void {
    this.paint(this.session.row);
    this.paintExplanation(this.session.row, this.session.path.size);
  }

  private ask(question: string, about: object): void {
    this.session.page.say("");
    this.session.request(question, { source: this.source.value, ...about });
  }

  private explain(): void {
    const { row, path } = this.session;
    const { sources, saved } = this.session.contents;
    const hint = sources.length
      ? "Pick a row to follow it down the tree."
      : "Set .row in Python, or pass X, to follow a row down the tree.";
    fill(
      this.explanation,
      ...(row
        ? explanationView(row.title, row.explanations[path.size - 1] ?? row.explanations[0])
        : [note(saved ? "No row was saved." : hint)]),
    );
  }

  private draw(row: Row | null): void {
    this.index.value = String(row?.index ?? "");
    if (row?.source) this.source.value = row.source;
    const fields = row?.fields ?? [];
    // The inputs outlive an edit, so that the keyboard's focus stays where it is.
    if (
      fields.length !== this.inputs.size ||
      fields.some(({ feature }) => !this.inputs.has(feature))
    ) {
      this.inputs.clear();
      fill(
        this.fields,
        row && html("h4", {}, "Its values"),
        ...fields.map((field) => this.fieldView(field)),
      );
    }
    for (const { feature, value } of fields) {
      const input = this.inputs.get(feature);
      if (input) input.value = value;
    }
  }

  private fieldView({ feature, name, options }: Row["fields"][number]): HTMLElement {
    const change = () => this.ask("edit", { feature, text: input.value });
    const input: HTMLInputElement | HTMLSelectElement = options.length
      ? html(
          "select",
          { change, "aria-label": name },
          ...options.map((value) => html("option", { value }, value || "missing")),
        )
      : html("input", { change, "aria-label": name, type: "text", placeholder: "missing" });
    this.inputs.set(feature, input);
    return html("label", {}, html("span", { title: name }, name), input);
  }
}

function explanationView(title: string, explanation: Explanation): Child[] {
  const largest = Math.max(...explanation.terms.map(([, , size]) => Math.abs(size ?? 0))) || 1;
  const terms = explanation.terms.map(([name, text, size]) => {
    const reach = (50 * Math.abs(size ?? 0)) / largest;
    const bar = html("i", {
      style: `width:${reach}%;margin-left:${(size ?? 0) < 0 ? 50 - reach : 50}%`,
    });
    return html(
      "div",
      { class: size === null ? "tve-term tve-total" : "tve-term" },
      html("span", { title: name }, name),
      html("div", {}, bar),
      html("b", {}, text),
    );
  });
  return [html("h3", {}, title), note(explanation.title), ...terms];
}
