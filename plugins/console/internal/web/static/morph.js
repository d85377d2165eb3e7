/**
 * Makes the children of shown like those of next. Elements that stay are not replaced,
 * so they keep their focus, what was typed in them, and the reader's place on the page.
 * @param {Element} shown
 * @param {Element} next
 */
export function morph(shown, next) {
  const wanted = [...next.childNodes];
  const wantedIds = new Set(wanted.map(idOf));
  for (const child of [...shown.children]) {
    if (child.id && !wantedIds.has(child.id)) child.remove();
  }
  const shownIds = new Set([...shown.children].map(idOf));

  /** @type {ChildNode | null} */
  let current = shown.firstChild;
  for (const node of wanted) {
    // Moving an element would take its focus away, so what lies before it is removed.
    while (current && idOf(node) && shownIds.has(idOf(node)) && idOf(current) !== idOf(node)) {
      /** @type {ChildNode} */
      const passed = current;
      current = current.nextSibling;
      shownIds.delete(idOf(passed));
      passed.remove();
    }
    if (current && current.nodeName === node.nodeName && idOf(current) === idOf(node)) {
      update(current, node);
      current = current.nextSibling;
    } else {
      shown.insertBefore(node, current);
    }
  }
  while (current) {
    /** @type {ChildNode} */
    const extra = current;
    current = current.nextSibling;
    extra.remove();
  }
}

/** @param {Node} node */
function idOf(node) {
  return node instanceof Element ? (node.getAttribute("id") ?? "") : "";
}

/**
 * @param {Node} shown
 * @param {Node} next A node of the same kind.
 */
function update(shown, next) {
  if (shown.isEqualNode(next)) return;
  if (!(shown instanceof Element && next instanceof Element)) {
    shown.nodeValue = next.nodeValue;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    // The reader decides what is folded.
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  morph(shown, next);
}
