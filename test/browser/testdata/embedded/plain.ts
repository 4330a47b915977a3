document.querySelector("counterfoil-verify")?.addEventListener("counterfoil-verified", (event) => event.detail.result.length);
addEventListener("counterfoil-error", (event) => event.detail.reason === "unavailable");
// @ts-expect-error There is no such reason.
addEventListener("counterfoil-error", (event) => event.detail.reason === "offline");
