// A browser's translation swaps each text node for <font> elements, and Preact would go on
// updating the nodes that are gone. So on such a page each text gets an element of its own, which
// is replaced whole when the text changes.
import { type ComponentChildren, createElement, options } from "preact";

/** These hold text and no elements. */
const PLAIN = ["x-text", "text", "title", "option", "textarea"];

function wrapped(children: ComponentChildren, place = 0): ComponentChildren {
  if (Array.isArray(children)) return children.map(wrapped);
  const isText = typeof children === "number" || (typeof children === "string" && children);
  return isText ? createElement("x-text", { key: `${place} ${children}` }, children) : children;
}

export function surviveTranslation(root: HTMLElement, redraw: () => void): void {
  const translated = root.getElementsByTagName("font");
  const watcher = new MutationObserver(() => {
    if (!translated.length) return;
    watcher.disconnect();
    const before = options.vnode;
    options.vnode = (node) => {
      if (typeof node.type === "string" && !PLAIN.includes(node.type))
        node.props.children = wrapped(node.props.children);
      before?.(node);
    };
    // The browser translates the new elements as they come.
    for (const stale of [...translated]) stale.remove();
    redraw();
  });
  watcher.observe(root, { subtree: true, childList: true });
}
