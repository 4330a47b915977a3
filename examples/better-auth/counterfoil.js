// Counterfoil sends the mail, and checks its link and its code.
export const counterfoilUrl = process.env.COUNTERFOIL_PUBLIC_URL ?? "";

/** @typedef {{ id: string, user_id: string, email: string, verified_at: string }} Proof */

/** A request that Counterfoil refused. After any other error, the same request is worth another try. */
export class Refusal extends Error {}

/**
 * @param {string} route
 * @param {object} body
 * @param {string} [key] The idempotency key, with which a repeated request gets the first answer.
 */
export async function post(route, body, key) {
  const response = await fetch(`${counterfoilUrl}/v1/${route}`, {
    method: "POST",
    headers: {
      Authorization: `Bearer ${process.env.COUNTERFOIL_API_KEY}`,
      "Content-Type": "application/json",
      ...(key && { "Idempotency-Key": key }),
    },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(10_000),
  });
  if (response.status >= 500) throw new Error(`Counterfoil answered ${response.status} to ${route}`);
  const answer = await response.json();
  if (!response.ok) throw new Refusal(`Counterfoil refused ${route}: ${answer.detail}`);
  return answer;
}
