// Keeps the page current, and sends its forms.
import { listenForComments } from "./comments.js";
import { listenToForms } from "./forms.js";
import { morph } from "./morph.js";

/** How long to wait before asking again, in milliseconds, when the server did not hold the request or has gone. */
const pause = 500;

const page = /** @type {HTMLElement} */ (document.getElementById("page"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
const address = document.body.dataset.address ?? "";

/** Writes into each time how long ago it was. */
function showAges() {
  for (const time of document.querySelectorAll("time[data-since]")) {
    const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(time.getAttribute("datetime") ?? "")) / 1000));
    const minutes = Math.floor(seconds / 60);
    const hours = Math.floor(minutes / 60);
    const age = hours > 0 ? `${hours}h ${minutes % 60}m` : minutes > 0 ? `${minutes}m` : `${seconds}s`;
    if (time.textContent !== age) time.textContent = age;
  }
}

/** @param {string} html A newer version of this page. */
function show(html) {
  const next = new DOMParser().parseFromString(html, "text/html");
  const end = document.documentElement.scrollHeight - innerHeight;
  const followsOutput = page.querySelector("#stdout, #stderr") !== null && scrollY > 0 && scrollY >= end - 4;
  morph(page, /** @type {HTMLElement} */ (next.getElementById("page")));
  document.title = next.title;
  showAges();
  if (followsOutput) scrollTo(0, document.documentElement.scrollHeight);
}

/** Asks for the page for ever. The server answers when it has changed. */
async function follow() {
  let version = document.body.dataset.version ?? "";
  for (;;) {
    const asked = Date.now();
    let changed = false;
    try {
      // Through its cache, Chromium would make a reload or another tab wait up to 20 s for this request.
      const response = await fetch(address, { cache: "no-store", headers: { "Lds-Version": version } });
      const next = response.headers.get("Lds-Version");
      if (next === null && response.status !== 204) throw new Error("another server has this port");
      if (next !== null) {
        show(await response.text());
        version = next;
        changed = true;
      }
      offline.hidden = true;
    } catch {
      offline.hidden = false;
      document.title = "Stopped · lds";
      version = "none";
    }
    if (!changed && Date.now() - asked < pause) await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

// The address that let the browser in holds the key, which must not stay in view.
history.replaceState(null, "", address + location.hash);
listenToForms();
listenForComments();
showAges();
setInterval(() => document.hidden || showAges(), 1000);
void follow();
