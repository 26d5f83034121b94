/** What the mouse and the keyboard do on the tree. */

import { set } from "./dom";
import type { Session } from "./session";
import type { Stage } from "./stage";

export const ZOOM_STEP = 1.5;
const HELP =
  "Decision tree. Arrow keys move between nodes, Enter folds, F focuses on a subtree, " +
  "plus and minus zoom, 0 fits, Escape goes back.";

export function navigate(stage: Stage, current: () => Session): void {
  const nodeOf = ({ target }: Event) => {
    const node = (target as Element).closest("[data-node]")?.getAttribute("data-node");
    return node ? current().tree.position.get(Number(node)) : undefined;
  };
  const isOnHandle = ({ target }: Event) => (target as Element).closest(".tve-handle") !== null;
  set(stage.element, {
    "aria-label": HELP,
    click: (event: MouseEvent) => {
      const at = nodeOf(event);
      stage.element.focus({ preventScroll: true });
      current().select(at ?? null);
      if (at !== undefined && isOnHandle(event)) current().toggle(at);
    },
    dblclick: (event: MouseEvent) => {
      const at = nodeOf(event);
      if (at !== undefined && !isOnHandle(event)) stage.approach(at);
    },
    keydown: (event: KeyboardEvent) => {
      const action = actions(stage, current())[event.key];
      if (
        !action ||
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        (event.shiftKey && event.key === "Enter")
      )
        return;
      event.preventDefault();
      action();
    },
  });
}

function actions(stage: Stage, session: Session): Record<string, () => void> {
  const { tree, selected, root } = session;
  const at = selected ?? root;
  const go = (to: number | undefined) => () => {
    const goal = selected === null ? root : (to ?? at);
    session.reveal(goal);
    queueMicrotask(() => stage.approach(goal));
  };
  const level = [...stage.layout.places.keys()].filter(
    (node) => tree.depth[node] === tree.depth[at],
  );
  return {
    ArrowUp: go(at === root ? at : tree.parent[at]),
    ArrowDown: go(session.open.has(at) ? tree.children(at)[0] : at),
    ArrowLeft: go(level[level.indexOf(at) - 1]),
    ArrowRight: go(level[level.indexOf(at) + 1]),
    Enter: () => session.toggle(at),
    " ": () => session.toggle(at),
    f: () => session.focus(at),
    Escape: () => (selected === null ? session.focus(0) : session.select(null)),
    "+": () => stage.zoom(ZOOM_STEP),
    "=": () => stage.zoom(ZOOM_STEP),
    "-": () => stage.zoom(1 / ZOOM_STEP),
    "0": () => stage.fit(),
  };
}
