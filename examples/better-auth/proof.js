// Signing up and resetting a password take the same steps: give an address, prove it, and choose a password.
import { createHash } from "node:crypto";
import { appUrl, store } from "./auth.js";
import { post, Refusal } from "./counterfoil.js";

/** @typedef {"verify" | "reset"} Purpose */

const timeToChoosePassword = 15 * 60_000;

/** @param {string} text */
const hash = (text) => createHash("sha256").update(text).digest("hex");

/**
 * The state names the browser that asked for a mail, and does not give away its cookie.
 * @param {import("express").Request} req
 */
export const stateOf = (req) => hash(req.cookies.browser);

/**
 * Asks for a mail, and returns the URL of its waiting page. A refused address has none, but may have a suggestion.
 * An address gets a mail whether or not it has an account, so the page does not tell who has one.
 * @param {import("express").Request} req
 * @param {Purpose} purpose
 * @returns {Promise<{ pageUrl?: string, suggestion?: string | null }>}
 */
export async function askForProof(req, purpose) {
  const checked = await post("addresses/check", { email: req.body.email });
  // The rules about domains are for new users. Someone who has an account may always reset its password.
  const refused = purpose === "verify" ? !checked.valid : checked.reason === "syntax";
  if (refused) return { suggestion: checked.suggested_email };

  const email = checked.email.toLowerCase();
  let user = (await store.findUserByEmail(email))?.user;
  if (!user && purpose === "verify") {
    // This user has no password yet, so a stranger who types the address gains nothing when its owner proves it.
    user = await store.createUser({ email, name: "" }, { method: "email-password" });
  }
  const fields = {
    purpose,
    user_id: user?.id ?? `unknown-${hash(email)}`,
    email: user?.email ?? email,
    reverify: purpose === "verify",
    return_url: `${appUrl}/${purpose}/password`,
    state: stateOf(req),
    client_ip: req.ip,
  };
  const receipt = await post("email-verifications", fields, req.body.key);
  return { pageUrl: receipt.page_url };
}

/**
 * Returns the proof behind the request's result, or null. The browser's cookie is the idempotency key,
 * so this browser can redeem the result again when it posts the password, and no other browser can.
 * @param {import("express").Request} req
 * @param {Purpose} purpose
 * @returns {Promise<import("./counterfoil.js").Proof | null>}
 */
export async function redeem(req, purpose) {
  try {
    const proof = await post("results/redeem", { purpose, result: req.query.result }, req.cookies.browser);
    return Date.now() - Date.parse(proof.verified_at) < timeToChoosePassword ? proof : null;
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

/**
 * A sign-up gives a user their first password, and only a reset replaces it.
 * @param {import("./counterfoil.js").Proof} proof
 * @param {Purpose} purpose
 */
export async function maySetPassword(proof, purpose) {
  const user = await store.findUserById(proof.user_id);
  if (user?.email !== proof.email) return false;
  return purpose === "verify" ? !user.emailVerified : user.emailVerified;
}
