const ana = newAccount("approval@example.com"), laptop = newBrowser();

assert.equal(await finishDeletion(laptop, ana, 17, "00000000"), false);
assert.equal(await startDeletion(laptop, newForm(), ana, 17), true);
const { code } = await mailTo(ana.email);
assert.equal(await finishDeletion(laptop, ana, 18, code), false);
assert.equal(await finishDeletion(laptop, newAccount("other@example.com"), 17, code), false);
assert.equal(await finishDeletion(laptop, ana, 17, code), true);
assert.equal(await finishDeletion(laptop, ana, 17, code), true);
assert.deepEqual(done, ["deleted 17"]);
