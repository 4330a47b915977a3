const email = "opt-in@example.com", phone = newBrowser();

await subscribe(newForm({ email }));
const mail = await mailTo(email);
assert.ok((await (await fetch(mail.link)).text()).includes(consent));
const query = await follow(mail);
assert.equal(await confirmSubscription(phone, query), true);
assert.equal(await confirmSubscription(phone, query), true);
assert.deepEqual(done, [`${email} subscribed`]);

const headers = { Authorization: `Bearer ${process.env.COUNTERFOIL_API_KEY}` };
const exported = await fetch(`${process.env.COUNTERFOIL_PUBLIC_URL}/v1/users/${subscriptions[0].id}/export`, { headers });
assert.ok((await exported.text()).includes(consent));
