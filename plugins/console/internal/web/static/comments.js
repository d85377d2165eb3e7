// The message box, and the lines of a diff that it can be about.

const form = /** @type {HTMLFormElement | null} */ (document.querySelector(".composer"));
const fieldNames = ["text", "path", "line", "code"];

/** @param {string} name */
function field(name) {
  return /** @type {HTMLInputElement} */ (form?.elements.namedItem(name));
}

/** Shows which line the message is about, and keeps the message for the tab's other pages. */
function noteDraft() {
  const about = /** @type {HTMLElement} */ (form?.querySelector(".about"));
  about.hidden = field("path").value === "";
  field("about").value = `${field("path").value}, ${field("line").value}: ${field("code").value}`;
  sessionStorage.setItem(form?.id ?? "", JSON.stringify(fieldNames.map((name) => field(name).value)));
}

/** @param {HTMLTableRowElement | null} row The line to comment on, or null for a plain message. */
function choose(row) {
  const [oldLine, newLine, code] = [...(row?.cells ?? [])].map((cell) => cell.textContent);
  field("path").value = row?.closest("details")?.dataset.path ?? "";
  field("line").value = newLine ? `line ${newLine}` : `removed line ${oldLine}`;
  field("code").value = code?.trim() ?? "";
  noteDraft();
}

/** @param {MouseEvent} event */
function onClick({ target }) {
  if (!(target instanceof Element)) return;
  const number = target.closest("[data-commentable] tr:not(.hunk) td:not(:last-child)");
  if (number || target.closest("[data-forget-line]")) {
    choose(number?.closest("tr") ?? null);
    field("text").focus();
  }
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { target, key } = event;
  if (target === field("text") && key === "Enter" && (event.ctrlKey || event.metaKey)) {
    form?.requestSubmit();
  } else if (target instanceof Element && target.matches("td button") && (key === "ArrowDown" || key === "ArrowUp")) {
    // Tab goes from hunk to hunk, and the arrows from line to line.
    const buttons = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("td button")]);
    buttons[buttons.findIndex((button) => button === target) + (key === "ArrowDown" ? 1 : -1)]?.focus();
    event.preventDefault();
  }
}

/** Does nothing on a page that has no message box. */
export function listenForComments() {
  if (!form) return;
  /** @type {string[]} */
  const draft = JSON.parse(sessionStorage.getItem(form.id) ?? "[]");
  draft.forEach((value, i) => (field(fieldNames[i]).value = value));
  noteDraft();
  form.addEventListener("input", noteDraft);
  form.addEventListener("reset", () => {
    field("text").value = "";
    choose(null);
  });
  document.addEventListener("click", onClick);
  document.addEventListener("keydown", onKey);
}
