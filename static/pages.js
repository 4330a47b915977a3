// @ts-check
// What script adds to the public pages: one press at a time, a countdown, live status and safe retries.

const POLL_MS = 2000;
/** A press that was stopped or hangs may be repeated after this long. It has the same key, so that is safe. */
const PRESS_AGAIN_MS = 20000;
const RESEND_PAUSES_MS = [0, 500, 1500, 3000];
const RESEND_TIMEOUT_MS = 8000;

/** When the person last pressed something that leaves this page. From then on, script doesn't navigate. */
let leftAt = 0;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Loads a page unless the person is on their way to another, which this would cancel.
 * @param {string} page
 */
function moveOn(page) {
  if (!leftAt) location.replace(page);
}

/**
 * @param {HTMLFormElement} form
 * @param {boolean} busy
 */
function showBusy(form, busy) {
  form.querySelector("button")?.setAttribute("aria-disabled", String(busy));
}

/** @param {HTMLFormElement} form */
const isBusy = (form) => form.querySelector("button[aria-disabled=true]") !== null;

/**
 * Lets the first press through. A second would cancel its answer, though the server has acted on it.
 * @param {SubmitEvent} event
 */
function onSubmit(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (isBusy(form) || Date.now() - leftAt < PRESS_AGAIN_MS) {
    event.preventDefault();
  } else if (form.hasAttribute("data-retry")) {
    event.preventDefault();
    resend(form);
  } else {
    leave(form);
  }
}

/** @param {HTMLFormElement} form */
function leave(form) {
  leftAt = Date.now();
  showBusy(form, true);
  setTimeout(() => showBusy(form, false), PRESS_AGAIN_MS);
}

/** @param {MouseEvent} event */
function onClick(event) {
  const pressed = event.target instanceof Element ? event.target.closest("main button, main a") : null;
  if (!pressed) return;
  // The second half of a double click may land on the next page, and on a button that nobody meant.
  if (event.detail > 1) return event.preventDefault();
  const opensAnotherTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (pressed instanceof HTMLAnchorElement && !opensAnotherTab) leftAt = Date.now();
}

/**
 * Back may bring a page back as it was left: with a press under way, and with news that is out of date.
 * @param {PageTransitionEvent} event
 */
function onPageShow(event) {
  if (!event.persisted) return;
  leftAt = 0;
  for (const form of document.forms) showBusy(form, false);
  // The signup form has no news, and a reload would lose the address that the person came back to correct.
  if (!document.getElementById("signup")) location.reload();
}

/**
 * Sends one press, with the same key however often the network fails.
 * @param {HTMLFormElement} form
 */
async function resend(form) {
  const body = new URLSearchParams([...form.querySelectorAll("input")].map((input) => [input.name, input.value]));
  const headers = { Accept: "application/json", "X-Request-Key": body.get("request_key") ?? "" };
  showBusy(form, true);
  for (const pause of RESEND_PAUSES_MS) {
    await sleep(pause);
    const timeout = new AbortController();
    setTimeout(() => timeout.abort(), RESEND_TIMEOUT_MS);
    const response = await fetch(form.action, { method: "POST", headers, body, signal: timeout.signal }).catch(() => null);
    if (leftAt) return showBusy(form, false);
    if (response?.ok) return moveOn(form.dataset.page ?? "");
    // The server has a page that explains a refusal.
    if (response && response.status < 500) {
      leave(form);
      return form.submit();
    }
  }
  showBusy(form, false);
  form.querySelector("[role=alert]")?.removeAttribute("hidden");
}

/**
 * Counts on the browser's own clock from the server's figure, so a wrong date on the device does no harm.
 * @param {HTMLElement} timer
 */
async function countDown(timer) {
  const { seconds, wait = "", ready = "" } = timer.dataset;
  const end = Date.now() + Number(seconds) * 1000;
  while (Date.now() < end) {
    const left = Math.ceil((end - Date.now()) / 1000);
    const [unit, size] = left > 7200 ? ["hour", 3600] : left > 120 ? ["minute", 60] : ["second", 1];
    const format = new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit, unitDisplay: "long" });
    const text = wait.replace("{}", format.format(Math.ceil(left / size)));
    if (timer.textContent !== text) timer.textContent = text;
    await sleep(250);
  }
  timer.textContent = ready;
}

/**
 * Returns the verification's phase, "gone" if this browser can no longer see it, or null if there is no answer.
 * @param {string} page
 * @returns {Promise<string | null>}
 */
async function askPhase(page) {
  try {
    const response = await fetch(`${page}/status`, { headers: { Accept: "application/json" } });
    if (response.status === 404 || response.status === 400) return "gone";
    /** @type {{phase?: string}} */
    const status = await response.json();
    return status.phase ?? null;
  } catch {
    return null;
  }
}

/**
 * Shows what has changed, and leaves the forms with what is typed in them.
 * @param {HTMLElement} waiting
 * @param {string} page
 */
async function renewNews(waiting, page) {
  const html = await fetch(page).then((response) => response.text()).catch(() => "");
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const news = fresh.getElementById("news");
  if (!news || leftAt) return;
  document.title = fresh.title;
  document.getElementById("news")?.replaceChildren(...news.childNodes);
  if (fresh.querySelector("details[open]")) waiting.querySelector("details")?.setAttribute("open", "");
  waiting.dataset.phase = fresh.getElementById("waiting")?.dataset.phase;
}

/**
 * Follows the verification until it moves on.
 * @param {HTMLElement} waiting
 */
async function watch(waiting) {
  const page = waiting.dataset.page ?? "";
  while (!leftAt) {
    await sleep(POLL_MS);
    const phase = await askPhase(page);
    if (!phase || phase === waiting.dataset.phase || [...document.forms].some(isBusy)) continue;
    const finished = ["verified", "cancelled", "gone"].includes(phase);
    const typing = [...waiting.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
    if (finished || !typing) return moveOn(page);
    await renewNews(waiting, page);
  }
}

document.addEventListener("submit", onSubmit);
document.addEventListener("click", onClick);
window.addEventListener("pageshow", onPageShow);

const timer = document.getElementById("countdown");
if (timer) countDown(timer);

const waiting = document.getElementById("waiting");
if (waiting) watch(waiting);

// So that typing replaces a refused code.
const refused = document.querySelector("#code[aria-invalid]");
if (refused instanceof HTMLInputElement) refused.select();

// Marked only for the browser that began the signup, which no scanner is.
const confirmButton = document.querySelector("form[data-press] button");
if (confirmButton instanceof HTMLButtonElement) confirmButton.click();
