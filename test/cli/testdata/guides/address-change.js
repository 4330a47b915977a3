const ana = newAccount("change@example.com"), laptop = newBrowser(), email = "change@www.example.org";

assert.equal(await startChange(laptop, newForm({ email }), ana), true);
assert.equal(await finishChange(laptop, ana, "000000"), false);
assert.equal(await approveChange(laptop, newForm({ code: "00000000" }), ana), false);
assert.equal(await approveChange(laptop, newForm({ code: (await mailTo(ana.email)).code }), ana), true);
assert.equal(await finishChange(laptop, ana, (await mailTo(email)).code), true);
assert.equal(ana.email, email);
