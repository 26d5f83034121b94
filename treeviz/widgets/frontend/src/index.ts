/** The bundle's two ways in: `render` for anywidget, and `open` for a saved file. */

import type { Model, Traits } from "./contract";
import { Explorer } from "./explorer";
import { NO_KERNEL } from "./kernel";

async function render({ model, el }: { model: Model; el: HTMLElement }): Promise<() => void> {
  const explorer = new Explorer(model);
  el.append(explorer.element);
  await explorer.start();
  return () => explorer.close();
}

function open(traits: Traits, el: HTMLElement): Promise<unknown> {
  const events = new EventTarget();
  const model: Model = {
    get: (key) => traits[key],
    set(key, value) {
      traits[key] = value;
      events.dispatchEvent(new Event(`change:${key}`));
    },
    on: (event, callback) => events.addEventListener(event, callback as EventListener),
    off: (event, callback) => events.removeEventListener(event, callback as EventListener),
    save_changes() {},
    send() {
      throw new Error(NO_KERNEL);
    },
  };
  return render({ model, el });
}

// A saved file has the bundle inline, where nothing can import from it.
const saved = document.querySelector<HTMLElement>("body > [data-treeviz-traits]");
if (saved) open(JSON.parse(saved.dataset.treevizTraits ?? ""), saved);

export default { render };
