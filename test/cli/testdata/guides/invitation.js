const email = "invitation@example.com", phone = newBrowser();

assert.equal(await invite(newForm({ email }), { id: "red", name: "Red" }), true);
const query = await follow(await mailTo(email));
assert.equal((await acceptInvitation(phone, query)).teamId, "red");
assert.equal((await acceptInvitation(phone, query)).teamId, "red");

// This invitation is withdrawn.
assert.equal(await invite(newForm({ email }), { id: "blue", name: "Blue" }), true);
invitations.pop();
assert.equal(await acceptInvitation(phone, await follow(await mailTo(email, 2))), null);
assert.deepEqual(done, [`${email} joined red`]);
