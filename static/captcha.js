// @ts-check
// Shows the CAPTCHA's widget, or a notice if the provider's script does not load. Turnstile and hCaptcha have the same API.

/** After this long with no widget, the page says so. The notice goes away if the widget comes later. */
const LOAD_TIMEOUT_MS = 10000;
/** A widget of the normal size is up to this wide, which is more than a small phone has room for. */
const NORMAL_WIDTH_PX = 303;
const READY_CALLBACK = "onCaptchaReady";

const box = /** @type {HTMLElement} */ (document.getElementById("captcha"));
const notice = /** @type {HTMLElement} */ (document.getElementById("captcha-not-loaded"));
const { provider = "", script: scriptURL, siteKey, language } = box.dataset;
const globals = /** @type {Record<string, any>} */ (window);

const showNotice = () => (notice.hidden = false);
const loadTimer = setTimeout(showNotice, LOAD_TIMEOUT_MS);

globals[READY_CALLBACK] = () => {
  const widget = globals[provider].render(box, {
    sitekey: siteKey,
    size: box.clientWidth < NORMAL_WIDTH_PX ? "compact" : "normal",
    theme: matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light",
    [provider === "hcaptcha" ? "hl" : "language"]: language,
  });
  clearTimeout(loadTimer);
  notice.hidden = true;
  // The Back button may restore this page with a token that has been spent.
  window.addEventListener("pageshow", (event) => event.persisted && globals[provider].reset(widget));
};

const script = document.createElement("script");
script.src = `${scriptURL}&onload=${READY_CALLBACK}`;
script.addEventListener("error", showNotice);
document.head.append(script);
