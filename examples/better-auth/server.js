import { randomUUID } from "node:crypto";
import { isAPIError } from "better-auth/api";
import { fromNodeHeaders, toNodeHandler } from "better-auth/node";
import cookieParser from "cookie-parser";
import express from "express";
import { appUrl, auth, passwords, setPasswordOnce } from "./auth.js";
import { counterfoilUrl } from "./counterfoil.js";
import * as pages from "./pages.js";
import { askForProof, maySetPassword, redeem, stateOf } from "./proof.js";

/** @type {import("express").CookieOptions} */
const cookieOptions = { httpOnly: true, sameSite: "lax", secure: appUrl.startsWith("https:") };
const counterfoilOrigin = new URL(counterfoilUrl).origin;
const policy = `default-src 'self'; script-src 'self' ${counterfoilOrigin}; frame-src ${counterfoilOrigin}; frame-ancestors 'none'`;

const app = express();
app.all("/api/auth/*rest", toNodeHandler(auth));
app.use(express.static(`${import.meta.dirname}/public`), express.urlencoded(), cookieParser());

app.use((req, res, next) => {
  res.set({ "Content-Security-Policy": policy, "Cache-Control": "no-store", "Referrer-Policy": "same-origin" });
  if (req.method === "POST" && req.get("Origin") !== appUrl) return res.sendStatus(403);
  if (req.cookies.browser) return next();

  // A new browser, such as a phone that follows the mail's link, must hold its cookie before a result is redeemed with it.
  res.cookie("browser", randomUUID(), cookieOptions);
  if (req.query.cookie) return res.status(400).send(pages.message("Allow cookies for this site, and reload the page."));
  const again = new URL(appUrl + req.originalUrl);
  again.searchParams.set("cookie", "set");
  res.redirect(303, again.href);
});

app.get("/", async (req, res) => {
  const session = await auth.api.getSession({ headers: fromNodeHeaders(req.headers) });
  res.send(session ? pages.home(session.user.email) : pages.signIn());
});

app.post("/sign-in", (req, res) => signIn(req, res));

app.post("/sign-out", async (req, res) => {
  const { headers } = await auth.api.signOut({ headers: fromNodeHeaders(req.headers), returnHeaders: true });
  res.append("Set-Cookie", headers.getSetCookie()).redirect(303, "/");
});

// The purpose comes from the route and never from the request, so a sign-up's proof cannot reset a password.
for (const purpose of /** @type {const} */ (["verify", "reset"])) {
  app.get(`/${purpose}`, (req, res) => res.send(pages.address(purpose)));

  app.post(`/${purpose}`, async (req, res) => {
    const { pageUrl, suggestion } = await askForProof(req, purpose);
    if (!pageUrl) return res.status(422).send(pages.address(purpose, req.body.email, pages.refusal(suggestion)));
    res.cookie(`${purpose}_page`, pageUrl, cookieOptions).redirect(303, `/${purpose}/inbox`);
  });

  app.get(`/${purpose}/inbox`, (req, res) => {
    const pageUrl = req.cookies[`${purpose}_page`];
    if (!pageUrl) return res.redirect(`/${purpose}`);
    res.send(pages.inbox(purpose, pageUrl));
  });

  // Both the embedded form and the mail's link bring the person here, with a result and a state.
  app.get(`/${purpose}/password`, async (req, res) => {
    const proof = await redeem(req, purpose);
    if (!proof) return res.status(410).send(pages.expired(purpose));
    if (!(await maySetPassword(proof, purpose))) return res.send(pages.wrongForm(purpose));
    // Another browser's state means a second device, or a stranger who sent their own result to lure
    // the person into the stranger's account. The person then has to type the address that they expect.
    const askedHere = req.query.state === stateOf(req);
    res.send(pages.password(askedHere ? proof.email : ""));
  });

  app.post(`/${purpose}/password`, async (req, res) => {
    const { email = "", password = "" } = req.body;
    const proof = await redeem(req, purpose);
    if (!proof) return res.status(410).send(pages.expired(purpose));
    if (email.toLowerCase() !== proof.email) {
      return res.status(422).send(pages.password("", "That is not the address that the mail went to."));
    }
    const { minPasswordLength: min, maxPasswordLength: max } = passwords.config;
    if (password.length < min || password.length > max) {
      return res.status(422).send(pages.password(email, `A password needs ${min} to ${max} characters.`));
    }
    if (await maySetPassword(proof, purpose)) await setPasswordOnce(proof, password);
    // Only the password signs in. So the second half of a double click succeeds, and a used proof opens nothing.
    await signIn(req, res);
  });
}

/**
 * @param {import("express").Request} req
 * @param {import("express").Response} res
 */
async function signIn(req, res) {
  const body = { email: req.body.email, password: req.body.password };
  try {
    const { headers } = await auth.api.signInEmail({ body, headers: fromNodeHeaders(req.headers), returnHeaders: true });
    res.append("Set-Cookie", headers.getSetCookie());
  } catch (error) {
    if (!isAPIError(error)) throw error;
    res.status(401).send(pages.signIn("The address or the password is wrong."));
    return;
  }
  // With a new cookie, a result in this browser's history can no longer be redeemed.
  res.cookie("browser", randomUUID(), cookieOptions).redirect(303, "/");
}

/** @type {import("express").ErrorRequestHandler} */
const showFailure = (error, req, res, next) => {
  console.error(error);
  // A reload repeats the request with its idempotency key, so nothing happens twice.
  return res.status(503).send(pages.message("Something went wrong. Reload this page to try again."));
};
app.use(showFailure);

app.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", (error) => {
  if (error) throw error;
  console.log(`The app is at ${appUrl}`);
});
