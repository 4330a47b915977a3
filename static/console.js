// @ts-check
// Optional enhancements for the console: the operator's time zone, copy buttons, checks of the logo and of uploads,
// a task's progress, and guards against double clicks, the Back button and leaving unsaved settings.

const YEAR_IN_SECONDS = 365 * 24 * 60 * 60;
const TASK_POLL_MS = 2000;

/**
 * Tells the server the reader's time zone in a cookie, and reloads a page that was rendered in another zone.
 * @returns {void}
 */
function shareTimeZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `counterfoil_zone=${zone}`;
  if (document.cookie.split("; ").includes(cookie)) return;
  document.cookie = `${cookie}; path=/admin; max-age=${YEAR_IN_SECONDS}; samesite=lax`;

  // The server sets data-zone only on pages that answer a GET, because reloading any other page would post its form again.
  const renderedZone = document.body.dataset.zone;
  if (!renderedZone || renderedZone === zone) return;

  // If the browser didn't keep the cookie, the page would come back the same and reload for ever.
  if (document.cookie.includes(cookie)) location.reload();
}

/**
 * Makes a button copy the text of the element whose id is in its data-copy attribute. The button stays hidden
 * where there is no clipboard, as on plain http.
 * @param {Element} button
 * @returns {void}
 */
function enableCopyButton(button) {
  if (!navigator.clipboard) return;
  const source = document.getElementById(button.getAttribute("data-copy") ?? "");
  if (!source) return;

  button.removeAttribute("hidden");
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(source instanceof HTMLTextAreaElement ? source.value : source.innerText);
    button.textContent = "Copied";
  });
}

/**
 * Keeps a double click from sending a sign-in form twice. That would do no harm, but it would count a
 * wrong password twice. Other forms need no guard, because the server recognizes a repeated post by its request_key.
 * @param {Element} form
 * @returns {void}
 */
function sendOnce(form) {
  const button = form.querySelector("button");
  if (!button) return;
  form.addEventListener("submit", () => (button.disabled = true));
  // The Back button may restore the page with the button still disabled.
  addEventListener("pageshow", () => (button.disabled = false));
}

/**
 * Reloads a page that the Back button restored from the browser's cache, if one of its forms was posted or it showed a secret.
 * The cached page may still show the form as not done, and only the server knows whether the secret still works.
 * Secrets and typed passwords are taken off the page before the browser caches it.
 * @returns {void}
 */
function refreshAfterBack() {
  const canReload = Boolean(document.body.dataset.zone);
  const secrets = canReload ? document.querySelectorAll("[data-secret]") : [];
  let isOutdated = secrets.length > 0;
  addEventListener("submit", (event) => {
    isOutdated ||= event.target instanceof HTMLFormElement && event.target.method === "post";
  });
  addEventListener("pagehide", () => {
    for (const secret of secrets) secret.remove();
    for (const field of document.querySelectorAll("input")) {
      if (field.type === "password") field.value = "";
    }
  });
  addEventListener("pageshow", (event) => {
    if (event.persisted && isOutdated && canReload) location.reload();
  });
}

/**
 * Shows a warning if the app's logo fails to load. The browser must check this, because the server never fetches the logo's URL.
 * @returns {void}
 */
function warnOfBrokenLogo() {
  const logo = document.getElementById("logo-check");
  if (!(logo instanceof HTMLImageElement)) return;
  logo.decode().catch(() => document.getElementById("logo-warning")?.removeAttribute("hidden"));
}

/**
 * Returns a settings form's values as one string, without the fields that only choose what to preview.
 * @param {HTMLFormElement} form
 * @returns {string}
 */
function draftOf(form) {
  const fields = [...new FormData(form)].filter(([name]) => name !== "language" && !name.startsWith("sample_"));
  return JSON.stringify(fields.map(([name, value]) => [name, value instanceof File ? value.name : value]));
}

/**
 * Reports whether a click replaces this page. A download, a link within the page and a link to a new tab do not.
 * @param {MouseEvent} click
 * @returns {boolean}
 */
function leavesPage(click) {
  const link = click.target instanceof Element ? click.target.closest("a") : null;
  if (!link || click.ctrlKey || click.metaKey || click.shiftKey) return false;
  return !link.hasAttribute("download") && !link.getAttribute("href")?.startsWith("#");
}

/**
 * Asks for confirmation before a link or another form leaves a settings page that has unsaved changes.
 * @returns {void}
 */
function askBeforeLeavingDraft() {
  const form = document.getElementById("settings");
  if (!(form instanceof HTMLFormElement)) return;
  const rendered = draftOf(form);

  /** @param {Event} event */
  const ask = (event) => {
    const isUnsaved = draftOf(form) !== rendered || form.querySelector("#unsaved, [aria-invalid]");
    if (isUnsaved && !confirm("This page has changes that are not saved. Leave them?")) event.preventDefault();
  };
  addEventListener("click", (event) => {
    if (leavesPage(event)) ask(event);
  });
  addEventListener("submit", (event) => {
    if (event.target !== form) ask(event);
  });
}

/**
 * Clears a file input and shows a warning as soon as too large a file is chosen. Otherwise the server would refuse
 * the whole form, and everything typed into it would be lost.
 * @param {Element} warning Its data-guards attribute has the id of the file's field.
 * @returns {void}
 */
function dropHugeFile(warning) {
  const field = document.getElementById(warning.getAttribute("data-guards") ?? "");
  if (!(field instanceof HTMLInputElement)) return;
  field.addEventListener("change", () => {
    const size = field.files?.[0]?.size ?? 0;
    const isHuge = size > Number(warning.getAttribute("data-most-bytes"));
    warning.toggleAttribute("hidden", !isHuge);
    if (isHuge) field.value = "";
  });
}

/**
 * Keeps a running task's page current, by fetching the page again and taking over its progress and its outcomes.
 * It changes nothing else, so the reader keeps their place.
 * @returns {Promise<void>}
 */
async function followTask() {
  while (document.querySelector("#task-progress [data-running]")) {
    await new Promise((resolve) => setTimeout(resolve, TASK_POLL_MS));
    if (document.hidden) continue;
    const html = await fetch(location.href).then((response) => response.text(), () => undefined);
    if (html === undefined) continue; // The network is away, so try again.
    const fresh = new DOMParser().parseFromString(html, "text/html");
    if (fresh.body.classList.contains("public")) return location.reload(); // The session has ended.
    for (const id of ["task-progress", "task-outcomes"]) {
      const [shown, latest] = [document.getElementById(id), fresh.getElementById(id)];
      if (shown && latest && shown.innerHTML !== latest.innerHTML) shown.replaceChildren(...latest.childNodes);
    }
  }
}

shareTimeZone();
followTask();
warnOfBrokenLogo();
refreshAfterBack();
askBeforeLeavingDraft();
for (const form of document.querySelectorAll("form[data-once]")) {
  sendOnce(form);
}
for (const warning of document.querySelectorAll("[data-guards]")) {
  dropHugeFile(warning);
}
for (const button of document.querySelectorAll("button[data-copy]")) {
  enableCopyButton(button);
}
