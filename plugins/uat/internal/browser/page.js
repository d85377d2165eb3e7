// Runs in the page under test, and leaves nothing in it.

/**
 * @typedef {{op: keyof typeof operations, target: string, value: string}} Request
 *
 * @typedef {object} Answer
 * @property {string} [problem] Why the request cannot be met yet.
 * @property {string} [found] The element or URL that met it.
 * @property {number} [x] Where to click.
 * @property {number} [y]
 * @property {boolean} [secret] The field takes a password.
 * @property {boolean} [filled] The field has content, which is now selected.
 * @property {boolean} [done] The field takes no keys, and was set directly.
 */

const CLICKABLE =
  "a, button, summary, label, input[type=submit], input[type=button], [role=button], [role=link], [role=tab], [role=menuitem]";
const FIELDS = "input, textarea, select, [contenteditable]";
const PICKERS = ["date", "time", "datetime-local", "month", "week", "color", "range"];
const NOT_TYPED = ["checkbox", "radio", "file", "submit", "button", "reset", "image"];

class Problem extends Error {}

/** @param {string | null | undefined} text */
const squeeze = (text) => (text ?? "").replace(/\s+/g, " ").trim();

/** @type {(text: string | null | undefined, part: string) => boolean} */
const mentions = (text, part) => squeeze(text).toLowerCase().includes(squeeze(part).toLowerCase());

/** @param {Element} element */
const nameOf = (element) => `<${element.localName}${element.id ? "#" + element.id : ""}>`;

/** @param {Element} element */
const isPassword = (element) =>
  element instanceof HTMLInputElement && (element.type === "password" || element.autocomplete.includes("password"));

/** @param {Element} element */
function textOf(element) {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    return isPassword(element) ? "" : squeeze(element.value);
  }
  if (element instanceof HTMLSelectElement) return squeeze(element.selectedOptions[0]?.text);
  return squeeze(element instanceof HTMLElement ? element.innerText : element.textContent);
}

/** @param {Element} element */
function isVisible(element) {
  const box = element.getBoundingClientRect();
  return box.width > 0 && box.height > 0 && element.checkVisibility({ visibilityProperty: true });
}

/** @param {string} selector */
function visible(selector) {
  try {
    return [...document.querySelectorAll(selector)].filter(isVisible);
  } catch {
    return []; // not CSS, so it is text
  }
}

/**
 * The element with the shortest text that mentions target; of equals, the innermost.
 * @type {(selector: string, target: string) => Element | undefined}
 */
function byText(selector, target) {
  /** @type {Element | undefined} */
  let best;
  let shortest = Infinity;
  for (const element of visible(selector)) {
    const text = textOf(element) || squeeze(element.getAttribute("aria-label"));
    if (mentions(text, target) && (text.length < shortest || (text.length === shortest && best?.contains(element)))) {
      best = element;
      shortest = text.length;
    }
  }
  return best;
}

/** @param {string} target */
function byLabel(target) {
  const label = byText("label", target);
  if (label instanceof HTMLLabelElement && label.control && isVisible(label.control)) return label.control;
  const fields = visible(FIELDS);
  return ["placeholder", "name", "id", "aria-label"]
    .map((attribute) => fields.find((field) => mentions(field.getAttribute(attribute), target)))
    .find(Boolean);
}

/**
 * @param {string} target
 * @param {(text: string) => Element | undefined} fallback
 */
function find(target, fallback = (text) => byText("body, body *", text)) {
  const element = visible(target)[0] ?? fallback(target);
  if (!element) throw new Problem(`nothing visible matches "${target}"`);
  return element;
}

/** @param {Element} element */
function centre(element) {
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return element;
}

/** @param {Element} element */
function usable(element) {
  const control = element instanceof HTMLLabelElement ? element.control : element.closest("button") ?? element;
  if (control?.matches(":disabled") || element.closest("[aria-disabled=true], [inert]")) {
    throw new Problem(`${nameOf(element)} is disabled`);
  }
  return centre(element);
}

/** @type {(element: Element | null, ...types: string[]) => void} */
function fire(element, ...types) {
  for (const type of types) element?.dispatchEvent(new Event(type, { bubbles: true }));
}

/** @type {(field: HTMLInputElement, value: string) => Answer} */
function pick(field, value) {
  // React watches the element's own setter, and would take the change for its own.
  Reflect.set(HTMLInputElement.prototype, "value", value, field);
  if (field.value.toLowerCase() !== value.toLowerCase()) {
    throw new Problem(`${nameOf(field)} does not take that as a ${field.type}`);
  }
  fire(field, "input", "change");
  return { found: nameOf(field), done: true };
}

/** @satisfies {Record<string, (target: string, value: string) => Answer>} */
const operations = {
  loaded: () => (document.readyState === "complete" ? { found: location.href } : { problem: "the page is still loading" }),

  find: (target) => ({ found: nameOf(find(target)) }),

  scroll: (target) => ({ found: nameOf(centre(find(target))) }),

  reveal: (target) => ({ found: nameOf(centre(find(target, (text) => byText("body *", text) ?? byLabel(text)))) }),

  scrollBy(_, pixels) {
    window.scrollBy({ top: Number(pixels), behavior: "instant" });
    return {};
  },

  url: (_, part) =>
    location.href.includes(part) ? { found: location.href } : { problem: `the URL lacks "${part}": it is ${location.href}` },

  text(target, part) {
    const element = target ? find(target) : (document.body ?? document.documentElement);
    const text = textOf(element);
    if (squeeze(part) && text.includes(squeeze(part))) return { found: nameOf(element) };
    throw new Problem(`${nameOf(element)} lacks "${part}": it reads "${text.slice(0, 5000)}"`);
  },

  click(target) {
    const element = usable(find(target, (text) => byText(CLICKABLE, text)));
    let cover = null;
    // A link that wraps has a box for each line, and may have nothing at its centre.
    for (const box of element.getClientRects()) {
      const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
      const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
      cover = document.elementFromPoint(x, y);
      if (element.contains(cover) || cover?.closest("label")?.control === element) return { found: nameOf(element), x, y };
    }
    throw new Problem(`${nameOf(element)} is ${cover ? "covered by " + nameOf(cover) : "outside the viewport"}`);
  },

  focus(target, value) {
    const field = usable(find(target, byLabel));
    const isInput = field instanceof HTMLInputElement;
    if ((isInput && !NOT_TYPED.includes(field.type)) || field instanceof HTMLTextAreaElement) {
      if (field.readOnly) throw new Problem(`${nameOf(field)} is read-only`);
      if (isInput && PICKERS.includes(field.type)) return pick(field, value);
      field.focus();
      field.select();
    } else if (field instanceof HTMLElement && field.isContentEditable) {
      field.focus();
      getSelection()?.selectAllChildren(field);
    } else {
      throw new Problem(`${nameOf(field)} takes no text`);
    }
    const focused = document.activeElement;
    if (focused !== field && !(focused instanceof HTMLElement && focused.isContentEditable && focused.contains(field))) {
      throw new Problem(`${nameOf(field)} does not take the focus`);
    }
    return { found: nameOf(field), secret: isPassword(field), filled: Boolean(isInput ? field.value : textOf(field)) };
  },

  commit() {
    fire(document.activeElement, "change");
    return {};
  },

  select(target, value) {
    const list = usable(find(target, byLabel));
    if (!(list instanceof HTMLSelectElement)) throw new Problem(`${nameOf(list)} is not a <select>`);
    const option = [...list.options].find((o) => o.value === value || squeeze(o.text) === squeeze(value));
    if (!option || option.matches(":disabled")) throw new Problem(`${nameOf(list)} offers no option "${value}"`);
    list.selectedIndex = option.index;
    fire(list, "input", "change");
    return { found: `"${squeeze(option.text)}" in ${nameOf(list)}` };
  },
};

/** @type {(request: Request) => Answer} */
export function answer({ op, target, value }) {
  try {
    return operations[op](target, value);
  } catch (error) {
    if (error instanceof Problem) return { problem: error.message };
    throw error;
  }
}
