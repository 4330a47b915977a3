const ana = newAccount("reset@example.com"), laptop = newBrowser(), other = newBrowser();

await startReset(newForm({ email: "unknown@example.com" }));
await startReset(newForm({ email: ana.email }));
const query = await follow(await mailTo(ana.email));
assert.equal(await openReset(laptop, query), ana);
assert.equal(await openReset(other, query), null);
assert.equal(await finishReset(other, "stolen"), false);
assert.equal(await finishReset(laptop, "new"), true);

// The URL in the browser's history shows no form, and sets no second password.
assert.equal(await openReset(laptop, query), null);
assert.equal(await finishReset(laptop, "again"), false);
assert.deepEqual(done, ["password new", "sessions ended"]);
