// @ts-check
// This script runs the waiting page inside <counterfoil-verify>, and talks to embed.js on the app's page, the host.
//
// The frame never navigates. It fetches each page that the server renders, and shows it in place. A navigation would add to
// the host's history, and a lost response would leave the browser's error page in the frame and the result out of reach.
import { RETRY_PAUSES_MS, countDown, showBusy, sleep, timeLimit, watch } from "./pages.js";

const host = document.body.dataset.host;

/** Whether a form's post or a link's page is on its way. Only one is at a time, so a double click acts once. */
let isLoading = false;
/** Counts those requests, so that a background refresh can tell that it has been overtaken. */
let loads = 0;
/** @type {PageRequest | undefined} A post of a code that got no answer, although the server may have accepted it. */
let unansweredCode;
/** Whether the host has been told how the verification finished. */
let isFinished = false;
/** The last size and title that the host was told, as JSON. */
let toldSize = "";

/** @typedef {{url: string, body?: URLSearchParams}} PageRequest A post if it has a body. */

/** @param {object} message */
function tell(message) {
  if (host) parent.postMessage(message, host);
}

const codeField = () => document.querySelector("input#code");

/** Tells the host the content's height if it has changed. The first height makes the frame visible, so it waits for the colour scheme. */
function tellSize() {
  if (!document.documentElement.style.colorScheme) return;
  const height = Math.ceil(document.body.getBoundingClientRect().height);
  const size = { height, title: document.title, hasField: codeField() !== null };
  if (JSON.stringify(size) === toldSize) return;
  toldSize = JSON.stringify(size);
  tell(size);
}

/** The rules of our style sheet and the app's that depend on the colour scheme, each with its original condition. */
const schemeRules = () =>
  [...document.styleSheets]
    .flatMap((sheet) => [...sheet.cssRules])
    .filter((rule) => rule instanceof CSSMediaRule)
    .map((rule) => ({ media: rule.media, condition: rule.media.mediaText }))
    .filter(({ condition }) => condition.includes("prefers-color-scheme"));

/** @type {ReturnType<typeof schemeRules> | undefined} */
let knownSchemeRules;

/**
 * Makes prefers-color-scheme mean the host's scheme. In some browsers it would mean the device's.
 * @param {"light" | "dark"} scheme
 */
function useScheme(scheme) {
  if (document.documentElement.style.colorScheme === scheme) return;
  document.documentElement.style.colorScheme = scheme;
  const always = "(min-width: 0px)";
  const never = "(max-width: 0px)";
  knownSchemeRules ??= schemeRules();
  for (const { media, condition } of knownSchemeRules) {
    media.mediaText = condition.replace(/\(prefers-color-scheme: (\w+)\)/g, (_, wanted) => (wanted === scheme ? always : never));
  }
}

/** @param {MessageEvent} message */
function onMessage({ source, origin, data }) {
  if (source !== parent || origin !== host) return;
  if (typeof data?.isDark === "boolean") useScheme(data.isDark ? "dark" : "light");
  if (data?.focus) focusOn(codeField());
  tellSize(); // a browser may suspend the ResizeObserver of a frame that is hidden or out of view
}

/** @param {Element | null} element */
function focusOn(element) {
  if (!(element instanceof HTMLElement)) return;
  if (element.tabIndex < 0) element.tabIndex = -1; // a heading can't take the focus without the attribute
  element.focus({ preventScroll: true });
}

/**
 * Fetches one of the frame's pages. Returns undefined if there is no answer, or if the answer is a proxy's.
 * @param {PageRequest} request
 */
async function fetchPage({ url, body }) {
  // An error page can't look up the verification's language.
  const headers = { "Accept-Language": document.documentElement.lang };
  try {
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, signal: timeLimit() });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return page.body.hasAttribute("data-host") ? { page, isFault: response.status >= 500 || response.status === 429 } : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Fetches a page as fetchPage does. If the page says that the proof happened elsewhere, the proof may be this frame's own,
 * whose answer was lost. Repeating that post then gets the result.
 * @param {PageRequest} request
 */
async function fetchPageOrLostResult(request) {
  const answer = await fetchPage(request);
  return unansweredCode && answer?.page.body.dataset.event === "elsewhere" ? fetchPage(unansweredCode) : answer;
}

/**
 * Shows a page in place of the current one. It keeps the typed code, and keeps the focus if the frame has it.
 * @param {Document} page
 */
function show(page) {
  const hadFocus = document.hasFocus();
  const focusedPart = document.activeElement?.closest("#resend, #language")?.id;
  const oldField = codeField();
  document.title = page.title;
  document.documentElement.lang = page.documentElement.lang;
  document.documentElement.dir = page.documentElement.dir;
  for (const part of ["main", "footer"]) document.querySelector(part)?.replaceChildren(...(page.querySelector(part)?.childNodes ?? []));
  // A screen reader announces a change only in a live region that was there before.
  const news = document.querySelector("main .notice[role=status]") ?? document.querySelector("h1");
  document.getElementById("announcement")?.replaceChildren(news?.textContent ?? "");

  const field = codeField();
  if (field instanceof HTMLInputElement && oldField instanceof HTMLInputElement) field.value = oldField.value;
  if (hadFocus) {
    const samePart = focusedPart ? document.querySelector(`#${focusedPart} :is(summary, button)`) : null;
    focusOn(samePart ?? field ?? document.querySelector("h1"));
    // Select a refused code, so that typing replaces it.
    if (field instanceof HTMLInputElement && field.hasAttribute("aria-invalid")) field.select();
  }
  start(page.body.dataset);
}

/**
 * Starts the countdown and the polling of the page that is now shown, and passes its event to the host.
 * @param {DOMStringMap} data The data attributes of the page's body.
 */
function start({ event, result, state }) {
  const timer = document.getElementById("countdown");
  if (timer) countDown(timer);
  const waiting = document.getElementById("waiting");
  if (waiting) watch(waiting, () => refresh(waiting));
  tellSize();
  if (!event || isFinished) return;
  isFinished = true;
  tell({ event, detail: result ? { result, state } : null });
}

/**
 * Shows the waiting page again, because the verification's phase has changed. If that fails, the next poll tries again.
 * @param {HTMLElement} waiting
 */
async function refresh(waiting) {
  if (isLoading) return;
  const loadsBefore = loads;
  const answer = await fetchPageOrLostResult({ url: waiting.dataset.page ?? "" });
  if (answer && !answer.isFault && loads === loadsBefore) show(answer.page);
}

/**
 * Fetches and shows the page that the person asked for. A post is retried with the same idempotency key.
 * @param {PageRequest} request
 * @param {HTMLFormElement} [form]
 */
async function load(request, form) {
  if (isLoading) return;
  isLoading = true;
  loads++;
  const offline = document.getElementById("offline");
  offline?.setAttribute("hidden", "");
  if (form) showBusy(form, true);
  let answer;
  for (const pause of RETRY_PAUSES_MS) {
    await sleep(pause);
    answer = await fetchPageOrLostResult(request);
    if (answer) break;
  }
  isLoading = false;
  if (request.body?.has("code") && (!answer || answer.isFault)) unansweredCode = request;
  if (answer) return show(answer.page);
  if (form) showBusy(form, false);
  offline?.removeAttribute("hidden");
}

/** @param {SubmitEvent} event */
function onSubmit(event) {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const body = new URLSearchParams([...form.querySelectorAll("input")].map((input) => [input.name, input.value]));
  if (event.submitter instanceof HTMLButtonElement && event.submitter.name) body.set(event.submitter.name, event.submitter.value);
  load({ url: form.action, body }, form);
}

/**
 * Handles the links that stay in the frame. Any other link opens in the host's tab or in a new one.
 * @param {MouseEvent} event
 */
function onClick(event) {
  const pressed = event.target instanceof Element ? event.target.closest("main button, main a") : null;
  // The second half of a double click may land on the next page, and on a button that nobody meant.
  if (pressed && event.detail > 1) return event.preventDefault();
  if (!(pressed instanceof HTMLAnchorElement)) return;
  if (pressed.hasAttribute("data-correct")) {
    event.preventDefault();
    tell({ event: "correct" });
    // A host that ignores the event still leaves the person a way forward.
    document.getElementById("correct-in-app")?.removeAttribute("hidden");
  } else if (pressed.origin === location.origin && pressed.pathname === location.pathname) {
    event.preventDefault();
    load({ url: pressed.href });
  }
}

document.addEventListener("submit", onSubmit);
document.addEventListener("click", onClick);
window.addEventListener("message", onMessage);
new ResizeObserver(tellSize).observe(document.body);
tell({}); // the host answers with its colour scheme
start(document.body.dataset);
