// The least app and the least person around the code in docs/guides.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const accounts = [], invitations = [], subscriptions = [], usedProofs = new Set();
/** What the app has done, in order. */
const done = [];

const add = (table, row) => table[table.push(row) - 1];
const db = {
  accountByEmail: (email) => accounts.find((a) => a.email === email.toLowerCase()),
  accountById: (id) => accounts.find((a) => a.id === id),
  findOrCreateAccount: (id, email) => db.accountById(id) ?? db.accountByEmail(email) ?? add(accounts, { id, email }),
  setEmail: (id, email) => (db.accountById(id).email = email),
  setPassword: (id, password) => done.push(`password ${password}`),
  endSessions: () => done.push("sessions ended"),
  deleteProject: (id) => done.push(`deleted ${id}`),
  saveInvitation: (teamId, email) =>
    invitations.find((i) => i.teamId === teamId && i.email === email) ??
    add(invitations, { teamId, email, userId: db.accountByEmail(email)?.id ?? randomUUID() }),
  findInvitation: (teamId, userId) => invitations.find((i) => i.teamId === teamId && i.userId === userId),
  addMember: (teamId, id) => done.push(`${db.accountById(id).email} joined ${teamId}`),
  saveSubscription: (list, email) => subscriptions.find((s) => s.email === email) ?? add(subscriptions, { id: randomUUID(), email }),
  subscriptionById: (id) => subscriptions.find((s) => s.id === id),
  activate: (id, { email }) => done.push(`${email} subscribed`),
  wasDone: (id) => usedProofs.has(id),
  async once(id, act) {
    if (usedProofs.has(id)) return false;
    usedProofs.add(id);
    await act();
    return true;
  },
};

const newAccount = (email) => add(accounts, { id: randomUUID(), email });
const newBrowser = () => ({ id: randomUUID() });
const newForm = (fields) => ({ key: randomUUID(), ip: "192.0.2.1", ...fields });

/** Waits for an address's Nth mail. */
async function mailTo(email, n = 1) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(25)) {
    const { messages } = await (await fetch(`${process.env.COUNTERFOIL_PUBLIC_URL}/dev/inbox/messages?to=${email}`)).json();
    if (messages.length >= n) return messages[n - 1];
  }
  assert.fail(`mail ${n} to ${email} never came`);
}

/** Confirms on the link's page, and returns the query with which the browser reaches the app. */
async function follow(mail) {
  const response = await fetch(mail.link, { method: "POST", body: new URLSearchParams({ email: mail.to }), redirect: "manual" });
  assert.equal(response.status, 303);
  return Object.fromEntries(new URL(response.headers.get("Location")).searchParams);
}
