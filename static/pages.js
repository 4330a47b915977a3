// @ts-check
// What script adds to the public pages: a countdown, live status and safe retries.

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Counts on the browser's own clock from the server's figure, so a wrong date on the device does no harm.
 * @param {HTMLElement} timer
 */
async function countDown(timer) {
  const { seconds, wait = "", ready = "" } = timer.dataset;
  const end = Date.now() + Number(seconds) * 1000;
  for (let left; (left = Math.ceil((end - Date.now()) / 1000)) > 0; await sleep(250)) {
    const [unit, size] = left > 7200 ? ["hour", 3600] : left > 120 ? ["minute", 60] : ["second", 1];
    const format = new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit, unitDisplay: "long" });
    const text = wait.replace("{}", format.format(Math.ceil(left / size)));
    if (timer.textContent !== text) timer.textContent = text;
  }
  timer.textContent = ready;
}

/**
 * Loads the page again when the verification moves on.
 * @param {HTMLElement} waiting
 */
async function watch(waiting) {
  const { page = "", phase } = waiting.dataset;
  for (;;) {
    await sleep(2000);
    const response = await fetch(`${page}/status`, { headers: { Accept: "application/json" } }).catch(() => null);
    if (response?.status === 404) return location.replace(page);
    /** @type {{phase: string} | null} */
    const status = response?.ok ? await response.json().catch(() => null) : null;
    if (!status || status.phase === phase) continue;
    // A change of wording isn't worth what someone is typing.
    const typing = [...waiting.querySelectorAll("input")].some((input) => input.value !== input.defaultValue);
    if (!typing || ["verified", "cancelled"].includes(status.phase)) return location.replace(page);
  }
}

/**
 * Sends one press, with the same key however often the network fails.
 * @param {HTMLFormElement} form
 * @param {HTMLButtonElement} button
 */
async function press(form, button) {
  const body = new URLSearchParams([...form.querySelectorAll("input")].map((input) => [input.name, input.value]));
  const headers = { Accept: "application/json", "X-Request-Key": body.get("request_key") ?? "" };
  button.ariaDisabled = "true";
  for (const pause of [0, 500, 1500, 3000]) {
    await sleep(pause);
    const response = await fetch(form.action, { method: "POST", headers, body, signal: AbortSignal.timeout(8000) }).catch(() => null);
    if (response?.ok) return location.replace(form.dataset.page ?? "");
    // The server has a page that explains a refusal.
    if (response && response.status < 500) return form.submit();
  }
  button.ariaDisabled = null;
  form.querySelector("[role=alert]")?.removeAttribute("hidden");
}

/** @param {HTMLFormElement} form */
function retrySafely(form) {
  const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
  // The second half of a double click may land on the next page, which has a new key.
  button.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!button.ariaDisabled) press(form, button);
  });
}

const timer = document.getElementById("countdown");
if (timer) countDown(timer);

const waiting = document.getElementById("waiting");
if (waiting) watch(waiting);

const resend = document.getElementById("resend");
if (resend instanceof HTMLFormElement) retrySafely(resend);

// So that typing replaces a refused code.
const refused = document.querySelector("#code[aria-invalid]");
if (refused instanceof HTMLInputElement) refused.select();

// Marked only for the browser that began the signup, which no scanner is.
const own = document.querySelector("form[data-press]");
if (own instanceof HTMLFormElement) own.requestSubmit();
