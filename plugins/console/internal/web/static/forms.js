// Sends each form once, and says what came of it.

const toast = /** @type {HTMLElement} */ (document.getElementById("toast"));
let toastTimer = 0;

/**
 * The forms that are being sent, and the token of each whose reply has not come.
 * The server acts once for a token, so a form can be sent again safely.
 */
const sending = new WeakSet();
/** @type {WeakMap<HTMLFormElement, string>} */
const tokens = new WeakMap();

/**
 * @param {string} message
 * @param {boolean} failed
 */
function say(message, failed) {
  toast.textContent = message;
  toast.className = failed ? "failed" : "done";
  window.clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => (toast.textContent = ""), failed ? 12000 : 4000);
}

/** @param {SubmitEvent} event */
async function send(event) {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (sending.has(form)) return;
  sending.add(form);
  const once = tokens.get(form) ?? crypto.randomUUID();
  tokens.set(form, once);
  const body = new URLSearchParams({ once });
  new FormData(form, event.submitter).forEach((value, name) => body.append(name, String(value)));
  try {
    const response = await fetch(form.action, { method: "POST", body });
    /** @type {{message: string, next?: string}} */
    const reply = await response.json();
    tokens.delete(form);
    say(reply.message, !response.ok);
    if (response.ok) form.reset();
    if (reply.next) location.assign(reply.next);
  } catch {
    say("lds ui did not answer.", true);
  } finally {
    sending.delete(form);
  }
}

/** Makes every form of the page, now or later, one that is sent in the background. */
export function listenToForms() {
  document.addEventListener("submit", send);
  document.addEventListener("input", ({ target }) => {
    const form = target instanceof Element ? target.closest("form") : null;
    if (form) tokens.delete(form);
  });
  // By the second click of a double one, another button may have taken the first one's place.
  document.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target instanceof Element && event.target.closest("form button")) event.preventDefault();
  });
}
