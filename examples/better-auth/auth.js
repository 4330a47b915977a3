// Better Auth keeps the users, their passwords and their sessions.
import { betterAuth } from "better-auth";
import { memoryAdapter } from "better-auth/adapters/memory";

export const appUrl = process.env.BETTER_AUTH_URL ?? "http://localhost:3000";

export const auth = betterAuth({
  baseURL: appUrl,
  database: memoryAdapter({ user: [], session: [], account: [], verification: [] }),
  // Better Auth's own sign-up is off, because it takes a password before the address is proven.
  emailAndPassword: { enabled: true, disableSignUp: true, requireEmailVerification: true },
  telemetry: { enabled: false },
});

export const { internalAdapter: store, password: passwords } = await auth.$context;

/**
 * Sets the password of a user who has proven their address, and ends all their sessions.
 * A proof does this once. When it comes again, nothing changes.
 * @param {import("./counterfoil.js").Proof} proof
 * @param {string} password
 */
export async function setPasswordOnce(proof, password) {
  const userId = proof.user_id;
  const hash = await passwords.hash(password);

  // The reservation settles a race by the table's primary key. The memory adapter has no keys, so look first.
  const used = { identifier: `counterfoil:${proof.id}`, value: userId, expiresAt: new Date(Date.now() + 86_400_000) };
  if (await store.findVerificationValue(used.identifier)) return;
  if (!(await store.reserveVerificationValue(used))) return;

  if (await store.findCredentialAccount(userId)) {
    await store.updatePassword(userId, hash);
  } else {
    await store.createAccount({ userId, accountId: userId, providerId: "credential", password: hash });
  }
  await store.deleteUserSessions(userId);
  await store.updateUser(userId, { emailVerified: true });
}
