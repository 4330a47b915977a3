const ana = newAccount("sign-in@example.com"), laptop = newBrowser(), stranger = newBrowser();

await startSignIn(stranger, newForm({ email: "unknown@example.com" }));
assert.equal(await signInByCode(stranger, "00000000"), null);

// The second request is suppressed, and the first mail's code still works.
await startSignIn(laptop, newForm({ email: ana.email }));
await startSignIn(laptop, newForm({ email: ana.email }));
assert.equal(await signInByCode(laptop, "00000000"), null);
assert.equal(await signInByCode(laptop, (await mailTo(ana.email)).code), ana);

await startSignIn(laptop, newForm({ email: ana.email }));
assert.equal(await signInByLink(laptop, await follow(await mailTo(ana.email, 2))), ana);

// A stranger asks first, so the link returns with the stranger's state.
await startSignIn(stranger, newForm({ email: ana.email }));
await startSignIn(laptop, newForm({ email: ana.email }));
const query = await follow(await mailTo(ana.email, 3));
assert.equal(query.state, hash(stranger.id));
assert.equal(await signInByLink(laptop, query), "ask");
assert.equal(await signInByLink(laptop, query, "other@example.com"), null);
assert.equal(await signInByLink(laptop, query, ana.email), ana);
assert.equal(await signInByLink(stranger, query), null);

// The account has left the address that the mail went to.
await startSignIn(laptop, newForm({ email: ana.email }));
const { code } = await mailTo(ana.email, 4);
ana.email = "moved@example.com";
assert.equal(await signInByCode(laptop, code), null);
