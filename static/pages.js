// @ts-check
// What script adds to the public pages: one press at a time, a countdown, live status and safe retries.

/** Most people confirm within this time, so the page asks for its status often at first. */
const EAGER_MS = 120000;
const EAGER_PAUSE_MS = 2000;
/** Later, each pause is this share of the page's age, up to the longest. */
const PAUSE_SHARE = 1 / 20;
const LONGEST_PAUSE_MS = 60000;
/** However often the person switches windows, the page asks no more often than this. */
const SHORTEST_PAUSE_MS = 500;
/** A press that was stopped or hangs may be repeated after this long. It has the same key, so that is safe. */
const PRESS_AGAIN_MS = 20000;
const SAME_MOMENT_MS = 50;
const RESEND_PAUSES_MS = [0, 500, 1500, 3000];
const HAND_OVER_PAUSES_MS = [1000, 2000, 4000, 8000];
const REQUEST_TIMEOUT_MS = 8000;

/** When the person last pressed something that leaves this page. From then on, script doesn't navigate. */
let leftAt = 0;
/** Whether the person has typed since then, which makes their next press a new one. */
let typedSince = false;

const isPressUnderWay = () => Date.now() - leftAt < PRESS_AGAIN_MS;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** AbortSignal.timeout is too new for some phones. */
function timeLimit() {
  const limit = new AbortController();
  setTimeout(() => limit.abort(), REQUEST_TIMEOUT_MS);
  return limit.signal;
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
  if (form.closest("#language")) {
    // It changes nothing that a second press could repeat.
    leftAt = Date.now();
    keepTyped();
  } else if (!typedSince && isPressUnderWay() || form.hasAttribute("data-retry") && isBusy(form)) {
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

/** The language switch loads the page again. What was typed waits in this tab, and so stays out of the URL. */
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

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // A browser that refuses cookies refuses this too, and the page works without it.
  }
}

/** @param {HTMLFormElement} form */
function leave(form) {
  leftAt = Date.now();
  typedSince = false;
  showBusy(form, true);
  setTimeout(() => showBusy(form, false), PRESS_AGAIN_MS);
  if (document.body.hasAttribute("data-hands-over")) renewAfterHandOver(form.dataset.outcome ?? location.href);
}

/**
 * A redirect to a mobile app's own scheme loads no page, so this one stays, and must come to say what happened.
 * It then has the button that opens the app again.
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
 * Gives an empty document if there is no answer.
 * @param {string} page
 */
async function fetchPage(page) {
  const html = await fetch(page).then((response) => response.text()).catch(() => "");
  return new DOMParser().parseFromString(html, "text/html");
}

/** The person is on this page after all. */
function stay() {
  leftAt = 0;
  for (const form of document.forms) showBusy(form, false);
}

/** The person stopped the load. A new press also stops an earlier load, at once, and that is no reason to stay. */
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
 * Back may bring a page back as it was left: with a press under way, and with news that is out of date.
 * @param {PageTransitionEvent} event
 */
function onPageShow(event) {
  if (!event.persisted) return;
  stay();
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
  const leftBefore = leftAt;
  showBusy(form, true);
  for (const pause of RESEND_PAUSES_MS) {
    await sleep(pause);
    const response = await fetch(form.action, { method: "POST", headers, body, signal: timeLimit() }).catch(() => null);
    if (leftAt > leftBefore) return showBusy(form, false);
    if (response?.ok) return location.replace(form.dataset.page ?? "");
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
  /** @type {Record<string, Record<string, string>>} Each unit's words, by plural form. */
  const units = JSON.parse(timer.dataset.units ?? "{}");
  const plurals = new Intl.PluralRules(document.documentElement.lang);
  const end = Date.now() + Number(seconds) * 1000;
  while (Date.now() < end) {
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
 * @property {boolean} [live] False while no link is out that works.
 * @property {number} [retryAfterMs] How long the server wants to be left alone.
 */

/**
 * @param {string} page
 * @returns {Promise<Status>}
 */
async function askStatus(page) {
  try {
    const response = await fetch(`${page}/status`, { headers: { Accept: "application/json" }, signal: timeLimit() });
    // A proxy that has lost its servers may answer 404 too.
    const isOurRefusal = response.headers.get("Content-Type")?.startsWith("application/problem+json");
    if (isOurRefusal && (response.status === 404 || response.status === 400)) return { phase: "gone" };
    if (!response.ok) return { retryAfterMs: retryAfterOf(response) };
    return await response.json();
  } catch {
    return {};
  }
}

/**
 * The header has seconds or, from some proxies, a date.
 * @param {Response} response
 */
function retryAfterOf(response) {
  const value = response.headers.get("Retry-After") ?? "";
  return (/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now()) || 0;
}

/**
 * Is Infinity where nothing can change until someone asks for a new mail.
 * @param {number} age How long the page has been open.
 * @param {Status} status
 * @param {number} failures How many polls in a row have had no answer. The person may just have come back.
 */
function pauseAfter(age, status, failures) {
  if (age < EAGER_MS) return EAGER_PAUSE_MS;
  if (status.live === false) return Infinity;
  const usual = Math.min(age * PAUSE_SHARE, LONGEST_PAUSE_MS);
  return failures > 0 ? Math.min(usual, EAGER_PAUSE_MS * 2 ** (failures - 1)) : usual;
}

/**
 * Ends after a pause, or sooner if the person comes back to the page. It never ends while the page is hidden.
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
 * Shows what has changed without navigating. While the verification is open, the forms keep what is typed in them.
 * @param {HTMLElement} waiting
 * @param {string} page
 */
async function renewInPlace(waiting, page) {
  const fresh = await fetchPage(page);
  const part = fresh.getElementById("news") ? "#news" : "main";
  const renewed = fresh.querySelector(part);
  if (!renewed || isPressUnderWay()) return;
  document.title = fresh.title;
  waiting.dataset.phase = fresh.getElementById("waiting")?.dataset.phase;
  if (fresh.querySelector("details[open]")) waiting.querySelector("details")?.setAttribute("open", "");
  document.querySelector(part)?.replaceChildren(...renewed.childNodes);
}

/**
 * Follows the verification until it moves on.
 * @param {HTMLElement} waiting
 */
async function watch(waiting) {
  const page = waiting.dataset.page ?? "";
  const openedAt = Date.now();
  let askedAt = openedAt;
  /** @type {Status} */
  let status = {};
  let failures = 0;
  while (waiting.isConnected) {
    // From the last question and not its answer, so that a slow network doesn't stretch the pauses.
    const pause = pauseAfter(Date.now() - openedAt, status, failures) - (Date.now() - askedAt);
    await Promise.all([rest(pause), sleep(Math.max(status.retryAfterMs ?? 0, SHORTEST_PAUSE_MS))]);
    askedAt = Date.now();
    status = await askStatus(page);
    const { phase } = status;
    failures = phase ? 0 : failures + 1;
    const busy = isPressUnderWay() || [...document.forms].some(isBusy);
    if (!phase || phase === waiting.dataset.phase || busy) continue;
    const finished = ["verified", "cancelled", "gone"].includes(phase);
    const typing = [...waiting.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
    // Even an old press may still be waiting for a slow app, and navigating would cancel it.
    if (!leftAt && (finished || !typing)) return location.replace(page);
    await renewInPlace(waiting, page);
  }
}

document.addEventListener("submit", onSubmit);
document.addEventListener("click", onClick);
document.addEventListener("input", () => (typedSince = true));
window.addEventListener("pageshow", onPageShow);
// Only recent browsers say that a load was stopped. In the others, the page recovers after PRESS_AGAIN_MS.
/** @type {{navigation?: EventTarget}} */ (window).navigation?.addEventListener("navigateerror", onLoadStopped);

restoreTyped();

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
