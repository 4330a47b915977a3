import { randomUUID } from "node:crypto";
import { counterfoilUrl } from "./counterfoil.js";

/** @typedef {import("./proof.js").Purpose} Purpose */

const titles = { verify: "Sign up", reset: "Reset your password" };

/** @param {string} text */
const escape = (text) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

const page = (title = "", body = "", problem = "") => `<!doctype html>
  <html lang="en">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title}</title>
  <link rel="stylesheet" href="/style.css">
  <main>
    <h1>${title}</h1>
    ${problem && `<p role="alert">${problem}</p>`}
    ${body}
  </main>`;

const emailField = (email = "") => `
  <label>Email address <input name="email" type="email" value="${escape(email)}" autocomplete="username" required></label>`;

/** @param {Purpose} purpose */
export const inbox = (purpose, pageUrl = "") => page(titles[purpose], `
  <script src="${counterfoilUrl}/embed.js" defer></script>
  <script src="/inbox.js" type="module"></script>
  <counterfoil-verify page-url="${escape(pageUrl)}" data-purpose="${purpose}">
    Open the link in our mail, or reload this page.
  </counterfoil-verify>
  <p><a href="/${purpose}">Start again</a></p>`);

/** @param {Purpose} purpose */
export const address = (purpose, email = "", problem = "") => page(titles[purpose], `
  <form method="post">
    <input type="hidden" name="key" value="${randomUUID()}">
    ${emailField(email)}
    <button>Send me a mail</button>
  </form>`, problem);

/** @param {string | null} [suggestion] */
export const refusal = (suggestion) => `${suggestion ? `Did you mean ${escape(suggestion)}? ` : ""}We can’t use that address.`;

export const password = (email = "", problem = "") => page("Choose a password", `
  <form method="post">
    ${emailField(email)}
    <label>New password <input name="password" type="password" autocomplete="new-password" required></label>
    <button>Save and sign in</button>
  </form>`, problem);

export const signIn = (problem = "") => page("Sign in", `
  <form method="post" action="/sign-in">
    ${emailField()}
    <label>Password <input name="password" type="password" autocomplete="current-password" required></label>
    <button>Sign in</button>
  </form>
  <p><a href="/verify">Sign up</a> or <a href="/reset">reset your password</a>.</p>`, problem);

export const home = (email = "") => page(`Signed in as ${escape(email)}`, `
  <form method="post" action="/sign-out"><button>Sign out</button></form>`);

export const message = (text = "") => page("Sorry", `<p>${text}</p>`);

/** @param {Purpose} purpose */
export const expired = (purpose) => message(`That link no longer works. <a href="/${purpose}">Start again</a>.`);

/**
 * Only someone who has read the address's mail learns whether it has an account.
 * @param {Purpose} purpose
 */
export const wrongForm = (purpose) => signIn(purpose === "verify" ? "You already have an account." : "You have no account yet.");
