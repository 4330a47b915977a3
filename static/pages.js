// @ts-check
// The public pages work without this script. It adds protection from double submits, a countdown, live status and safe retries.

/** Most people confirm within this time, so the page asks for its status often at first. */
const EAGER_MS = 120000;
const EAGER_PAUSE_MS = 2000;
/** After EAGER_MS, each pause between polls is this share of the page's age, up to LONGEST_PAUSE_MS. */
const PAUSE_SHARE = 1 / 20;
const LONGEST_PAUSE_MS = 60000;
/** However often the person switches windows, the page asks no more often than this. */
const SHORTEST_PAUSE_MS = 500;
/** A form whose submit hangs may be submitted again after this long. That is safe, as it has the same idempotency key. */
const RESUBMIT_MS = 20000;
const SAME_MOMENT_MS = 50;
export const RETRY_PAUSES_MS = [0, 500, 1500, 3000];
const HAND_OVER_PAUSES_MS = [1000, 2000, 4000, 8000];
const REQUEST_TIMEOUT_MS = 8000;

/** When the person last submitted a form or followed a link, or 0. While it is set, polling never reloads the page. */
let leftAt = 0;
/** Whether the person has typed since the last submit. If so, the next submit is not a duplicate. */
let typedSince = false;

const isSubmitting = () => Date.now() - leftAt < RESUBMIT_MS;

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Returns a signal that aborts after REQUEST_TIMEOUT_MS. AbortSignal.timeout is too new for some phones. */
export function timeLimit() {
  const limit = new AbortController();
  setTimeout(() => limit.abort(), REQUEST_TIMEOUT_MS);
  return limit.signal;
}

/**
 * @param {HTMLFormElement} form
 * @param {boolean} busy
 */
export function showBusy(form, busy) {
  form.querySelector("button")?.setAttribute("aria-disabled", String(busy));
}

/** @param {HTMLFormElement} form */
const isBusy = (form) => form.querySelector("button[aria-disabled=true]") !== null;

/**
 * Lets a form's first submit through, and blocks repeats. A repeat would make the browser discard the response to the
 * first submit, which the server has already acted on.
 * @param {SubmitEvent} event
 */
function onSubmit(event) {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.closest("#language")) {
    // Choosing a language twice is harmless, so this form is never blocked.
    leftAt = Date.now();
    keepTyped();
  } else if (!typedSince && isSubmitting() || form.hasAttribute("data-retry") && isBusy(form)) {
    event.preventDefault();
  } else if (form.hasAttribute("data-retry")) {
    event.preventDefault();
    resend(form);
  } else {
    leave(form);
  }
}

/** The fields that a person types into. */
const typedFields = () => [...document.querySelectorAll("input")].filter((input) => input.id);

/** Saves the typed values in sessionStorage, so that they survive a change of language without appearing in the URL. */
function keepTyped() {
  withStorage((storage) => typedFields().forEach((input) => storage.setItem(`counterfoil-${input.id}`, input.value)));
}

function restoreTyped() {
  withStorage((storage) => {
    for (const input of typedFields()) {
      input.value = storage.getItem(`counterfoil-${input.id}`) ?? input.value;
      storage.removeItem(`counterfoil-${input.id}`);
    }
  });
}

/**
 * Keeps the signup form's id in its history entry. The Back button usually loads the form afresh, with a new id. With the earlier
 * id, the server takes another address for a correction of the first.
 */
function keepFormID() {
  const field = document.querySelector("input[name=form_id]");
  if (!(field instanceof HTMLInputElement)) return;
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (load?.type === "back_forward") field.value = history.state?.formID ?? field.value;
  history.replaceState({ formID: field.value }, "");
}

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // A browser that refuses cookies also refuses sessionStorage. The page works without it.
  }
}

/** @param {HTMLFormElement} form */
function leave(form) {
  leftAt = Date.now();
  typedSince = false;
  showBusy(form, true);
  setTimeout(() => showBusy(form, false), RESUBMIT_MS);
  if (document.body.hasAttribute("data-hands-over")) renewAfterHandOver(form.dataset.outcome ?? location.href);
}

/**
 * Polls `page` until the verification is finished, and then shows that page's content, with its button that opens the app.
 * A redirect to a mobile app's own scheme loads no new page, so the old form would otherwise stay on the screen.
 * @param {string} page
 */
async function renewAfterHandOver(page) {
  for (const pause of HAND_OVER_PAUSES_MS) {
    await sleep(pause);
    const fresh = await fetchPage(page);
    const main = fresh.querySelector("main");
    const isFinished = main && !main.querySelector("#confirm, #waiting");
    if (!isFinished) continue;
    document.title = fresh.title;
    document.querySelector("main")?.replaceChildren(...main.childNodes);
    stay();
    return;
  }
}

/**
 * Fetches and parses a page. Returns an empty document if the request fails.
 * @param {string} page
 */
async function fetchPage(page) {
  const html = await fetch(page).then((response) => response.text()).catch(() => "");
  return new DOMParser().parseFromString(html, "text/html");
}

/** Enables the forms again, after a navigation that did not leave this page or that came back to it. */
function stay() {
  leftAt = 0;
  for (const form of document.forms) showBusy(form, false);
}

/** Enables the forms if the person stopped a page load. Ignores the event when a new submit has just replaced an earlier load. */
function onLoadStopped() {
  if (Date.now() - leftAt > SAME_MOMENT_MS) stay();
}

/** @param {MouseEvent} event */
function onClick(event) {
  const pressed = event.target instanceof Element ? event.target.closest("main button, main a") : null;
  if (!pressed) return;
  // The second half of a double click may land on the next page, and on a button that nobody meant.
  if (event.detail > 1) return event.preventDefault();
  const opensAnotherTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (pressed instanceof HTMLAnchorElement && !opensAnotherTab && pressed.target !== "_blank") leftAt = Date.now();
}

/**
 * Resets and reloads a page that the Back button restored from the cache, with its forms still busy and its status out of date.
 * @param {PageTransitionEvent} event
 */
function onPageShow(event) {
  if (!event.persisted) return;
  stay();
  // The signup form shows no status, and a reload would lose the address that the person came back to correct.
  if (!document.getElementById("signup")) location.reload();
}

/**
 * Posts the resend form in the background. After a network or server error, it retries with the same idempotency key.
 * @param {HTMLFormElement} form
 */
async function resend(form) {
  const body = new URLSearchParams([...form.querySelectorAll("input")].map((input) => [input.name, input.value]));
  const headers = { Accept: "application/json", "X-Request-Key": body.get("request_key") ?? "" };
  const leftBefore = leftAt;
  showBusy(form, true);
  for (const pause of RETRY_PAUSES_MS) {
    await sleep(pause);
    const response = await fetch(form.action, { method: "POST", headers, body, signal: timeLimit() }).catch(() => null);
    if (leftAt > leftBefore) return showBusy(form, false);
    if (response?.ok) return location.replace(form.dataset.page ?? "");
    // The request was refused. Submit the form normally, so that the server shows a page with the reason.
    if (response && response.status < 500) {
      leave(form);
      return form.submit();
    }
  }
  showBusy(form, false);
  form.querySelector("[role=alert]")?.removeAttribute("hidden");
}

/**
 * Shows the time left until a resend is allowed. The server gives a number of seconds, so a wrong device clock does no harm.
 * @param {HTMLElement} timer
 */
export async function countDown(timer) {
  const { seconds, wait = "", ready = "" } = timer.dataset;
  /** @type {Record<string, Record<string, string>>} Each unit's words, by plural form. */
  const units = JSON.parse(timer.dataset.units ?? "{}");
  const plurals = new Intl.PluralRules(document.documentElement.lang);
  const end = Date.now() + Number(seconds) * 1000;
  while (timer.isConnected && Date.now() < end) {
    const left = Math.ceil((end - Date.now()) / 1000);
    const [unit, size] = left > 7200 ? ["hours", 3600] : left > 120 ? ["minutes", 60] : ["seconds", 1];
    const count = Math.ceil(left / size);
    const time = units[unit][plurals.select(count)] ?? units[unit].other;
    const text = wait.split("{time}").join(time.split("{count}").join(String(count)));
    if (timer.textContent !== text) timer.textContent = text;
    await sleep(250);
  }
  timer.textContent = ready;
}

/**
 * @typedef {object} Status
 * @property {string} [phase] "gone" if this browser can no longer see the verification. Missing if there was no answer.
 * @property {boolean} [live] False if there is no mail whose link still works.
 * @property {number} [retryAfterMs] How long the server asks us to wait before the next poll.
 */

/**
 * @param {string} page
 * @returns {Promise<Status>}
 */
async function askStatus(page) {
  try {
    const response = await fetch(`${page}/status`, { headers: { Accept: "application/json" }, signal: timeLimit() });
    // Trust a 404 only if it has our error format, since a proxy with no backend may answer 404 too.
    const isOurRefusal = response.headers.get("Content-Type")?.startsWith("application/problem+json");
    if (isOurRefusal && (response.status === 404 || response.status === 400)) return { phase: "gone" };
    if (!response.ok) return { retryAfterMs: retryAfterOf(response) };
    return await response.json();
  } catch {
    return {};
  }
}

/**
 * Returns the Retry-After header in milliseconds, or 0. The header holds seconds or, from some proxies, a date.
 * @param {Response} response
 */
function retryAfterOf(response) {
  const value = response.headers.get("Retry-After") ?? "";
  return (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()) || 0;
}

/**
 * Returns the pause before the next poll in milliseconds, or Infinity if nothing can change until someone asks for a new mail.
 * @param {number} age How long the page has been open.
 * @param {Status} status
 * @param {number} failures How many polls in a row have had no answer. The first retries come sooner, as the device may just have woken.
 */
function pauseAfter(age, status, failures) {
  if (age < EAGER_MS) return EAGER_PAUSE_MS;
  if (status.live === false) return Infinity;
  const usual = Math.min(age * PAUSE_SHARE, LONGEST_PAUSE_MS);
  return failures > 0 ? Math.min(usual, EAGER_PAUSE_MS * 2 ** (failures - 1)) : usual;
}

/**
 * Resolves after `ms`, or sooner if the page regains focus or the network. It never resolves while the page is hidden.
 * @param {number} ms
 * @returns {Promise<void>}
 */
function rest(ms) {
  return new Promise((resolve) => {
    const listening = new AbortController();
    const timer = ms < Infinity ? setTimeout(wake, ms) : undefined;
    function wake() {
      if (document.hidden) return;
      listening.abort();
      clearTimeout(timer);
      resolve();
    }
    document.addEventListener("visibilitychange", wake, { signal: listening.signal });
    window.addEventListener("focus", wake, { signal: listening.signal });
    window.addEventListener("online", wake, { signal: listening.signal });
  });
}

/**
 * Fetches the page again and updates it in place. While the verification is open, only its status is replaced, so typed input stays.
 * @param {HTMLElement} waiting
 * @param {string} page
 */
async function renewInPlace(waiting, page) {
  const fresh = await fetchPage(page);
  const part = fresh.getElementById("news") ? "#news" : "main";
  const renewed = fresh.querySelector(part);
  if (!renewed || isSubmitting()) return;
  document.title = fresh.title;
  waiting.dataset.phase = fresh.getElementById("waiting")?.dataset.phase;
  if (fresh.querySelector("details[open]")) waiting.querySelector("details")?.setAttribute("open", "");
  document.querySelector(part)?.replaceChildren(...renewed.childNodes);
}

/**
 * Reloads the waiting page, or updates it in place if a reload would lose something.
 * @param {HTMLElement} waiting
 * @param {string} phase
 */
async function showPhase(waiting, phase) {
  const page = waiting.dataset.page ?? "";
  const finished = ["verified", "cancelled", "gone"].includes(phase);
  const typing = [...waiting.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
  // Never reload after a submit, however old: it may still be waiting for a slow app, and a reload would cancel it.
  if (leftAt || (typing && !finished)) return renewInPlace(waiting, page);
  location.replace(page);
  await new Promise(() => {}); // another poll could restart a slow reload
}

/**
 * Polls the verification's status, and calls onChange whenever the phase is not the one that the page shows.
 * @param {HTMLElement} waiting
 * @param {(phase: string) => Promise<void>} onChange
 */
export async function watch(waiting, onChange) {
  const page = waiting.dataset.page ?? "";
  const openedAt = Date.now();
  let askedAt = openedAt;
  /** @type {Status} */
  let status = {};
  let failures = 0;
  while (waiting.isConnected) {
    // Measure the pause from the start of the last poll, so that a slow network doesn't lengthen the interval.
    const pause = pauseAfter(Date.now() - openedAt, status, failures) - (Date.now() - askedAt);
    await Promise.all([rest(pause), sleep(Math.max(status.retryAfterMs ?? 0, SHORTEST_PAUSE_MS))]);
    if (!waiting.isConnected) return;
    askedAt = Date.now();
    status = await askStatus(page);
    const { phase } = status;
    failures = phase ? 0 : failures + 1;
    const busy = isSubmitting() || [...document.forms].some(isBusy);
    if (phase && phase !== waiting.dataset.phase && !busy && waiting.isConnected) await onChange(phase);
  }
}

function start() {
  document.addEventListener("submit", onSubmit);
  document.addEventListener("click", onClick);
  document.addEventListener("input", () => (typedSince = true));
  window.addEventListener("pageshow", onPageShow);
  // Only recent browsers say that a load was stopped. In the others, the page recovers after RESUBMIT_MS.
  /** @type {{navigation?: EventTarget}} */ (window).navigation?.addEventListener("navigateerror", onLoadStopped);

  restoreTyped();
  keepFormID();

  const timer = document.getElementById("countdown");
  if (timer) countDown(timer);

  const waiting = document.getElementById("waiting");
  if (waiting) watch(waiting, (phase) => showPhase(waiting, phase));

  // Select a refused code, so that typing replaces it.
  const refused = document.querySelector("#code[aria-invalid]");
  if (refused instanceof HTMLInputElement) refused.select();

  // Click Confirm automatically. The server sets data-press only for the browser that began the signup, never for a mail scanner.
  const confirmButton = document.querySelector("form[data-press] button");
  if (confirmButton instanceof HTMLButtonElement) confirmButton.click();
}

// Inside <counterfoil-verify>, frame.js runs the page, and only imports from this script.
if (!document.body.hasAttribute("data-host")) start();
